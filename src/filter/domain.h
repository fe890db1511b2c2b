/* The values that a column can hold, and where a literal falls among them.
 *
 * Every value of a column that has an order maps to a *key*, and keys of all types compare alike.
 * So one piece of code (set.h) serves integers, floats, decimals, times and strings. */
#ifndef MINI_FILTER_DOMAIN_H
#define MINI_FILTER_DOMAIN_H

#include "arrow/view.h"
#include "filter/literal.h"
#include "stats/order.h"

/* The type of a column, or of the result of arithmetic. For a dictionary it is that of the values.
 */
typedef struct mini_domain {
  mini_type type;
  uint32_t width; /* bytes of a value, if they are fixed */
  int32_t scale;  /* a stored integer counts 10^-scale of 1, or of a second */
  bool is_unsigned;
  bool in_days;     /* it counts days instead */
  bool ranked;      /* an ordered dictionary, whose order is not that of its values */
  const char *zone; /* of MINI_TYPE_INSTANT */
} mini_domain;

/* Whether what is stored is not what a reader is given, as with JSON, blobs and intervals. Such a
 * field can only be tested for null, since comparing what is stored would mislead. */
bool mini_field_is_encoded(const mini_field *field);

mini_domain mini_domain_of(const mini_field *field);

static inline bool mini_domain_has_keys(const mini_domain *domain) {
  return domain->type > MINI_TYPE_NULL && domain->type < MINI_TYPE_LIST;
}

/* Whether values of the two types can be compared. A string that is to be parsed must be already.
 */
bool mini_types_comparable(mini_type a, mini_type b);

/* Keys compare by `head`, and then by `tail` as unsigned bytes.
 *   integers, times, booleans   the value; if it is unsigned, less 2^63
 *   floats                      the magnitude's bits, negated if the float is; all NaNs are one
 *                               more than infinity
 *   decimals                    the value; from the ends of an int64 on, that end, with all 256
 *                               bits in big-endian order as the tail
 *   strings and bytes           the first 8 bytes as a number, with all the bytes as the tail */
typedef struct mini_key {
  int64_t head;
  mini_bytes tail;
} mini_key;

/* Where the tail of a decimal's key lies. */
typedef struct mini_key_room {
  uint8_t bytes[32];
} mini_key_room;

static inline int mini_key_compare(mini_key a, mini_key b) {
  if (a.head != b.head) return a.head < b.head ? -1 : 1;
  return a.tail.size || b.tail.size ? mini_compare_bytes(a.tail, b.tail) : 0;
}

static inline int64_t mini_nan_head(size_t width) {
  return (int64_t)mini_float_infinity(width) + 1;
}

MINI_INLINE int64_t mini_float_head(uint64_t bits, size_t width) {
  int64_t magnitude = (int64_t)(bits & mini_low_bits(8 * width - 1));
  if (magnitude >= mini_nan_head(width)) return mini_nan_head(width);
  return bits >> (8 * width - 1) ? -magnitude : magnitude;
}

/* Of a decimal of 16 or 32 bytes. */
MINI_INLINE int64_t mini_decimal_head(const uint8_t *at, size_t width) {
  int64_t low = (int64_t)mini_load64(at);
  uint64_t differing = 0;
  for (size_t i = 8; i < width; i += 8) differing |= mini_load64(at + i) ^ (uint64_t)(low >> 63);
  return differing ? ((int64_t)mini_load64(at + width - 8) >> 63) ^ INT64_MAX : low;
}

/* `first` is the first 8 bytes of a string of `size`, as they lie in memory. */
static inline int64_t mini_string_head(uint64_t first, size_t size) {
  return (int64_t)__builtin_bswap64(first & mini_low_bits(8 * mini_min(size, 8))) ^ INT64_MIN;
}

/* The key of a value's own bytes, which it may point to. A boolean is one byte. */
mini_key mini_key_of(const mini_domain *domain, mini_bytes value, mini_key_room *room);

/* The bytes of a slot that is no dictionary's key, as mini_key_of() takes them. */
mini_bytes mini_slot_bytes(const mini_view *view, uint64_t slot);

/* Where a literal falls in a domain. */
typedef struct mini_place {
  enum {
    MINI_BELOW_ALL,
    MINI_AT_KEY,
    MINI_AFTER_KEY, /* between the key and the next that the domain holds */
    MINI_ABOVE_ALL
  } where;
  mini_key key;
} mini_place;

/* Parses a string that meets a date, a time or a UUID, and gives a time without an offset that of
 * the domain's zone. Other literals stay as they are. */
mini_status mini_domain_adapt(const mini_domain *domain, mini_arena *arena, mini_literal *literal,
                              mini_error *err);

/* `literal` is adapted, and comparable with the domain. The key's tail lies in `arena`. */
mini_status mini_domain_place(const mini_domain *domain, const mini_literal *literal,
                              mini_arena *arena, mini_place *out);

#endif
