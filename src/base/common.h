/* What every source file needs: small macros, unaligned loads and size arithmetic. */
#ifndef MINI_BASE_COMMON_H
#define MINI_BASE_COMMON_H

#include <assert.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "mini.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ || __SIZEOF_POINTER__ != 8
#error "libmini needs a 64-bit little-endian platform"
#endif

#define MINI_INLINE static inline __attribute__((always_inline))
#define MINI_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define MINI_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define MINI_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MINI_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#if defined(__SANITIZE_ADDRESS__)
#define MINI_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define MINI_ASAN 1
#endif
#endif

/* Returns from the calling function unless `call` gives MINI_OK. */
#define MINI_TRY(call)                                   \
  do {                                                   \
    mini_status tried_ = (call);                         \
    if (MINI_UNLIKELY(tried_ != MINI_OK)) return tried_; \
  } while (0)

/* Statuses that never leave the library. */
enum {
  MINI_PENDING = -1, /* bytes were asked for that have not come yet: try again after the round */
  MINI_TOO_BIG = -2  /* the batch outgrew its budget, an offset or a key: try fewer rows */
};

enum {
  MINI_MAX_DEPTH = 128, /* fields on one path; bounds every recursion over a schema */
  /* Kernels may read this far past their input and write this far past their output. Every
   * mini_buffer, arena block and fetched range has that much room behind it. */
  MINI_SLACK = 64
};

static inline uint64_t mini_min(uint64_t a, uint64_t b) { return a < b ? a : b; }
static inline uint64_t mini_max(uint64_t a, uint64_t b) { return a > b ? a : b; }
static inline uint64_t mini_ceil_div(uint64_t a, uint64_t b) { return a / b + (a % b != 0); }

/* `multiple` is a power of two. */
static inline uint64_t mini_round_up(uint64_t n, uint64_t multiple) {
  return (n + multiple - 1) & ~(multiple - 1);
}

static inline unsigned mini_bit_length(uint64_t n) {
  return n ? 64U - (unsigned)__builtin_clzll(n) : 0;
}

/* The largest power of two not above `n`, or 0. */
static inline uint64_t mini_floor_pow2(uint64_t n) {
  return n ? (uint64_t)1 << (mini_bit_length(n) - 1) : 0;
}

/* Sums and products that stick at UINT64_MAX, which then fails any bounds check. */
static inline uint64_t mini_add(uint64_t a, uint64_t b) {
  uint64_t sum;
  return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}
static inline uint64_t mini_mul(uint64_t a, uint64_t b) {
  uint64_t product;
  return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* A time since 1970 in nanoseconds, kept within what those can count. */
static inline int64_t mini_nanoseconds(int64_t seconds, int64_t nanoseconds) {
  if (seconds < 0 || nanoseconds < 0) return 0;
  uint64_t total = mini_add(mini_mul((uint64_t)seconds, 1000000000), (uint64_t)nanoseconds);
  return (int64_t)mini_min(total, INT64_MAX);
}

#define MINI_DEFINE_ACCESS(bits)                                        \
  static inline uint##bits##_t mini_load##bits(const void *at) {        \
    uint##bits##_t value;                                               \
    memcpy(&value, at, sizeof value);                                   \
    return value;                                                       \
  }                                                                     \
  static inline void mini_store##bits(void *at, uint##bits##_t value) { \
    memcpy(at, &value, sizeof value);                                   \
  }
MINI_DEFINE_ACCESS(16)
MINI_DEFINE_ACCESS(32)
MINI_DEFINE_ACCESS(64)
#undef MINI_DEFINE_ACCESS

/* An unsigned integer of 0, 1, 2, 4 or 8 bytes. */
MINI_INLINE uint64_t mini_load_uint(const uint8_t *at, size_t width) {
  switch (width) {
    case 0: return 0;
    case 1: return *at;
    case 2: return mini_load16(at);
    case 4: return mini_load32(at);
    default: return mini_load64(at);
  }
}

MINI_INLINE void mini_store_uint(uint8_t *at, size_t width, uint64_t value) {
  switch (width) {
    case 0: break;
    case 1: *at = (uint8_t)value; break;
    case 2: mini_store16(at, (uint16_t)value); break;
    case 4: mini_store32(at, (uint32_t)value); break;
    default: mini_store64(at, value);
  }
}

/* memcpy and memcmp for sizes that may be 0, where a pointer may be NULL. */
static inline void mini_copy(void *to, const void *from, size_t size) {
  if (size) memcpy(to, from, size);
}
static inline bool mini_bytes_equal(mini_bytes a, mini_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline uint64_t mini_range_size(mini_range range) { return range.stop - range.start; }

#endif
