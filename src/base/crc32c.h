/* CRC-32C (Castagnoli). */
#ifndef MINI_BASE_CRC32C_H
#define MINI_BASE_CRC32C_H

#include "base/common.h"

/* Continues `crc`, which is 0 at the start, over `size` more bytes. `cpu` is a mask of MINI_CPU_*.
 */
uint32_t mini_crc32c(uint32_t cpu, uint32_t crc, const void *data, size_t size);

#endif
