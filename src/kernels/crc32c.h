/* CRC-32C (Castagnoli). */
#ifndef MINI_KERNELS_CRC32C_H
#define MINI_KERNELS_CRC32C_H

#include "kernels/kernels.h"

/* Continues `crc`, which is 0 at the start, over `size` more bytes. `cpu` is a mask of MINI_CPU_*.
 */
static inline uint32_t mini_crc32c(uint32_t cpu, uint32_t crc, const void *data, size_t size) {
  return ~mini_kernels_for(cpu)->crc32c(~crc, data, size);
}

/* For the tables of kernels. The second needs MINI_CPU_CRC32C, and the third MINI_CPU_WIDE_CLMUL.
 */
uint32_t mini_crc32c_by_tables(uint32_t crc, const uint8_t *at, size_t size);
uint32_t mini_crc32c_by_instruction(uint32_t crc, const uint8_t *at, size_t size);
uint32_t mini_crc32c_by_both(uint32_t crc, const uint8_t *at, size_t size);

#endif
