/* Bit-packing, included once for each instruction set. Define first:
 *   KERNEL_TARGET  the attributes of every function
 *   VECTOR_BYTES   the size of a register
 *
 * A group of 1024 values of T bits is T rows of 128 bytes; packed to W bits it is W stripes of 128
 * bytes. Each T-bit lane of the stripes is a stream of its own, low bit first, in which row r has
 * bits [r * W, (r + 1) * W). All lanes of a row therefore shift alike, and 64-bit shifts serve
 * every T, given masks that drop what crosses over from the next lane. */
#include "base/bits.h"
#include "codec/kernels.h"

typedef uint64_t vector __attribute__((vector_size(VECTOR_BYTES)));

enum { STRIPE_BYTES = 128, STRIPE_VECTORS = STRIPE_BYTES / VECTOR_BYTES };

#define KERNEL_INLINE KERNEL_TARGET MINI_INLINE
#define UNROLLED _Pragma("GCC unroll 8")

/* Reverses three bits, so it is its own inverse. */
static const uint8_t row_order[8] = {0, 4, 2, 6, 1, 5, 3, 7};

KERNEL_INLINE vector load_vector(const uint8_t *stripe, size_t i) {
  vector value;
  memcpy(&value, stripe + i * VECTOR_BYTES, sizeof value);
  return value;
}

KERNEL_INLINE void store_vector(uint8_t *stripe, size_t i, vector value) {
  memcpy(stripe + i * VECTOR_BYTES, &value, sizeof value);
}

/* The low `bits` bits of every lane; `bits` is 1 to `width`. */
KERNEL_INLINE uint64_t lane_mask(size_t bits, size_t width) {
  return (UINT64_MAX >> (64 - bits)) * (UINT64_MAX / mini_low_bits(width));
}

/* The row that lies `place` rows into the unpacked values. */
KERNEL_INLINE size_t row_at(size_t place, size_t width) {
  size_t per_128_values = width / 8;
  return 8 * (size_t)row_order[place % per_128_values * (64 / width)] + place / per_128_values;
}

/* Where a row lies in the unpacked values, in bytes. */
KERNEL_INLINE size_t row_start(size_t row, size_t width) {
  return (16 * (size_t)row_order[row / 8] + 128 * (row % 8)) * (width / 8);
}

/* Goes through the output in the order of its addresses, since that is the side that is not yet in
 * the cache. */
KERNEL_INLINE void unpack_group(const uint8_t *packed, size_t bits, uint8_t *values, size_t width) {
  if (bits == 0) {
    memset(values, 0, width * STRIPE_BYTES);
    return;
  }
  uint64_t mask = lane_mask(bits, width);
  for (size_t place = 0; place < width; place++, values += STRIPE_BYTES) {
    size_t first_bit = row_at(place, width) * bits;
    const uint8_t *stripe = packed + first_bit / width * STRIPE_BYTES;
    size_t shift = first_bit % width;
    size_t here = width - shift;
    if (bits <= here) {
      UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
        store_vector(values, i, (load_vector(stripe, i) >> shift) & mask);
      }
      continue;
    }
    uint64_t low_mask = width == 64 ? UINT64_MAX : lane_mask(here, width);
    uint64_t high_mask = width == 64 ? mask : mask & ~low_mask;
    UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
      vector low = load_vector(stripe, i) >> shift;
      vector high = load_vector(stripe + STRIPE_BYTES, i) << here;
      store_vector(values, i, (low & low_mask) | (high & high_mask));
    }
  }
}

KERNEL_INLINE void pack_group(const uint8_t *values, size_t bits, uint8_t *packed, size_t width) {
  if (bits == 0) return;
  uint64_t mask = lane_mask(bits, width);
  vector stripe[STRIPE_VECTORS] = {0};
  for (size_t row = 0; row < width; row++) {
    const uint8_t *from = values + row_start(row, width);
    size_t shift = row * bits % width;
    size_t here = width - shift;
    if (bits < here) {
      UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
        stripe[i] |= (load_vector(from, i) & mask) << shift;
      }
      continue;
    }
    uint64_t low_mask = lane_mask(here, width);
    uint64_t high_mask = mask & ~low_mask;
    UNROLLED for (size_t i = 0; i < STRIPE_VECTORS; i++) {
      vector lanes = load_vector(from, i);
      store_vector(packed, i, stripe[i] | (lanes & low_mask) << shift);
      stripe[i] = (lanes & high_mask) >> (here % 64); /* at 64 the mask is empty */
    }
    packed += STRIPE_BYTES;
  }
}

#define DEFINE_BITPACKING(width)                                                                   \
  KERNEL_TARGET static void pack##width(const uint8_t *values, unsigned bits, uint8_t *packed) {   \
    pack_group(values, bits, packed, width);                                                       \
  }                                                                                                \
  KERNEL_TARGET static void unpack##width(const uint8_t *packed, unsigned bits, uint8_t *values) { \
    unpack_group(packed, bits, values, width);                                                     \
  }
DEFINE_BITPACKING(8)
DEFINE_BITPACKING(16)
DEFINE_BITPACKING(32)
DEFINE_BITPACKING(64)
