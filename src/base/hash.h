/* Hashes for the tables that find repeated values. Their high bits are the good ones. */
#ifndef MINI_BASE_HASH_H
#define MINI_BASE_HASH_H

#include "base/common.h"

static inline uint64_t mini_hash_mix(uint64_t a, uint64_t b) {
  __extension__ typedef unsigned __int128 wide;
  wide product = (wide)(a ^ 0x9e3779b97f4a7c15) * (b ^ 0xd6e8feb86659fd93);
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Reads nothing outside the bytes. Whoever does not know the salt cannot choose values that
 * collide. */
MINI_INLINE uint64_t mini_hash_salted(const uint8_t *at, size_t size, uint64_t salt) {
  uint64_t state = size ^ salt;
  uint64_t low = 0;
  uint64_t high = 0;
  if (size >= 8) {
    const uint8_t *end = at + size;
    for (; end - at > 16; at += 16) {
      state = mini_hash_mix(mini_load64(at) ^ salt, mini_load64(at + 8) ^ state);
    }
    low = mini_load64(size >= 16 ? end - 16 : at);
    high = mini_load64(end - 8);
  } else if (size >= 4) {
    low = mini_load32(at) | (uint64_t)mini_load32(at + size - 4) << 32;
  } else if (size) {
    low = at[0] | (uint64_t)at[size / 2] << 8 | (uint64_t)at[size - 1] << 16;
  }
  return mini_hash_mix(mini_hash_mix(low ^ salt, high ^ state), size);
}

static inline uint64_t mini_hash_bytes(const uint8_t *at, size_t size) {
  return mini_hash_salted(at, size, 0);
}

#endif
