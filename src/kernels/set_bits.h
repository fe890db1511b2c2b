/* The shuffles with which an instruction set that cannot compress lanes compacts 8 of them. */
#ifndef MINI_KERNELS_SET_BITS_H
#define MINI_KERNELS_SET_BITS_H

#include <stdint.h>

/* For each mask of 8 bits, the numbers of its set bits in ascending order, one in each byte. */
#define PLACE(mask, bit) \
  ((uint64_t)((mask) >> (bit)&1) * (bit) << 8 * __builtin_popcount((mask) & ((1 << (bit)) - 1)))
#define ORDER(m) \
  (PLACE(m, 1) | PLACE(m, 2) | PLACE(m, 3) | PLACE(m, 4) | PLACE(m, 5) | PLACE(m, 6) | PLACE(m, 7))
#define ORDERS4(m) ORDER(m), ORDER((m) + 1), ORDER((m) + 2), ORDER((m) + 3)
#define ORDERS16(m) ORDERS4(m), ORDERS4((m) + 4), ORDERS4((m) + 8), ORDERS4((m) + 12)
#define ORDERS64(m) ORDERS16(m), ORDERS16((m) + 16), ORDERS16((m) + 32), ORDERS16((m) + 48)
static const uint64_t set_bits[256] = {ORDERS64(0), ORDERS64(64), ORDERS64(128), ORDERS64(192)};

#endif
