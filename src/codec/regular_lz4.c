/* An LZ4 sequence is a token, whose halves are the literals' size and the match's size less 4; the
 * literals; and a u16 distance. A half of 15 has a further byte added to it, which for the literals
 * follows the token, and for the match the distance. A block has to end in literals. So:
 *
 *   u32 size | token, size | first value
 *   for each value but the first and last:  low bytes | joint: distance, any size, next token
 *   size | last value */
#include "codec/regular_lz4.h"

enum { HEAD_BYTES = 6, FEWEST_VALUES = 3, LONG = 15, SHORTEST_MATCH = 4 };

typedef struct shape {
  uint64_t head; /* its first HEAD_BYTES */
  uint32_t joint;
  uint32_t last_joint;
  size_t joint_bytes;
  uint64_t size; /* of the block */
} shape;

static shape shape_of(uint64_t count, size_t width, size_t kept) {
  size_t match = width - kept - SHORTEST_MATCH;
  uint64_t half = mini_min(match, LONG);
  uint64_t distance = match < LONG ? width : width | (match - LONG) << 16;
  size_t joint_bytes = match < LONG ? 3 : 4;
  size_t token_shift = 8 * (joint_bytes - 1);
  return (shape){.head = count * width | (LONG << 4 | half) << 32 | (width + kept - LONG) << 40,
                 .joint = (uint32_t)(distance | (kept << 4 | half) << token_shift),
                 .last_joint = (uint32_t)(distance | (uint64_t)(LONG << 4) << token_shift),
                 .joint_bytes = joint_bytes,
                 .size = HEAD_BYTES + 2 * width + (count - 2) * (kept + joint_bytes) + 1};
}

static bool count_suits(uint64_t count, size_t width) {
  return count >= FEWEST_VALUES && count <= (1 << 30) / width;
}

MINI_INLINE size_t kept_bytes(const uint8_t *values, uint64_t count, size_t width) {
  uint64_t differences[4] = {0};
  for (uint64_t i = 1; i < count; i++) {
    for (size_t j = 0; j < width / 8; j++) {
      differences[j] |= mini_load64(values + i * width + 8 * j) ^ mini_load64(values + 8 * j);
    }
  }
  if (differences[1] | differences[2] | differences[3]) return 0;
  return mini_bytes_for_bits(mini_bit_length(differences[0] | 1));
}

size_t mini_regular_kept_bytes(const uint8_t *values, uint64_t count, size_t width) {
  if (!count_suits(count, width)) return 0;
  return width == 16 ? kept_bytes(values, count, 16) : kept_bytes(values, count, 32);
}

mini_status mini_regular_encode(const uint8_t *values, uint64_t count, size_t width, size_t kept,
                                mini_buffer *out) {
  shape s = shape_of(count, width, kept);
  MINI_TRY(mini_buffer_reserve(out, s.size));
  uint8_t *at = mini_buffer_end(out);
  mini_store64(at, s.head);
  memcpy(at + HEAD_BYTES, values, width);
  at += HEAD_BYTES + width;
  for (uint64_t i = 1; i < count - 1; i++, at += kept + s.joint_bytes) {
    mini_store64(at, mini_load64(values + i * width));
    mini_store32(at + kept, s.joint);
  }
  mini_store32(at - s.joint_bytes, s.last_joint);
  *at = (uint8_t)(width - LONG);
  memcpy(at + 1, values + (count - 1) * width, width);
  out->size += s.size;
  return MINI_OK;
}

MINI_INLINE size_t signed_kept_bytes(const uint8_t *values, uint64_t count, size_t width) {
  uint64_t low = 0;
  uint64_t high = 0;
  for (uint64_t i = 0; i < count; i++, values += width) {
    uint64_t sign = 0 - (mini_load64(values + width - 8) >> 63);
    low |= mini_load64(values) ^ sign;
    for (size_t at = 8; at < width; at += 8) high |= mini_load64(values + at) ^ sign;
  }
  return high ? 0 : mini_bytes_for_bits(mini_bit_length(low | 1));
}

size_t mini_signed_kept_bytes(const uint8_t *values, uint64_t count, size_t width) {
  if (!count_suits(count, width)) return 0;
  return width == 16 ? signed_kept_bytes(values, count, 16) : signed_kept_bytes(values, count, 32);
}

/* One value's sequence, with fewer than 15 literals. */
MINI_INLINE uint8_t *put_sequence(const uint8_t *value, size_t width, size_t literals,
                                  uint64_t distance, uint8_t *at) {
  size_t match = width - literals - SHORTEST_MATCH;
  *at = (uint8_t)(literals << 4 | mini_min(match, LONG));
  memcpy(at + 1, value, 16);
  mini_store32(at + 1 + literals, (uint32_t)(distance | (match - LONG) << 16));
  return at + literals + (match < LONG ? 3 : 4);
}

mini_status mini_signed_encode(const uint8_t *values, uint64_t count, size_t width, size_t kept,
                               mini_buffer *out) {
  MINI_TRY(mini_buffer_reserve(out, HEAD_BYTES + width + count * (kept + 5)));
  uint8_t *at = mini_buffer_end(out);
  mini_store32(at, (uint32_t)(count * width));
  at += 4;
  uint64_t last = (count - 1) * width;
  uint64_t latest[2] = {(uint64_t)INT32_MIN, (uint64_t)INT32_MIN}; /* by sign; out of reach */
  for (uint64_t start = 0; start < last; start += width) {
    size_t sign = values[start + width - 1] >> 7;
    uint64_t distance = start - latest[sign];
    latest[sign] = start;
    /* With none of its sign in reach, a value spells out one high byte and repeats that. */
    at = MINI_LIKELY(distance <= UINT16_MAX)
             ? put_sequence(values + start, width, kept, distance, at)
             : put_sequence(values + start, width, kept + 1, 1, at);
  }
  at[0] = LONG << 4;
  at[1] = (uint8_t)(width - LONG);
  memcpy(at + 2, values + last, width);
  out->size = (uint64_t)(at + 2 + width - out->data);
  return MINI_OK;
}

/* Writes all values but the last, and tells whether every joint was as it should be. */
MINI_INLINE bool expand(const uint8_t *restrict at, uint64_t count, size_t width, size_t kept,
                        const shape *s, uint8_t *restrict out) {
  uint8_t first[32];
  memcpy(first, at, width);
  memcpy(out, at, width);
  at += width;
  uint64_t low = mini_low_bits(8 * kept);
  uint64_t high = mini_load64(first) & ~low;
  size_t step = kept + s->joint_bytes;
  uint32_t wrong = 0;
#pragma GCC unroll 4
  for (uint64_t i = 1; i < count - 1; i++, at += step) {
    mini_store64(out + i * width, (mini_load64(at) & low) | high);
    memcpy(out + i * width + 8, first + 8, width - 8);
    if (i < count - 2) wrong |= mini_load32(at + kept) ^ s->joint;
  }
  wrong |= mini_load32(at - s->joint_bytes) ^ s->last_joint;
  return (wrong & mini_low_bits(8 * s->joint_bytes)) == 0;
}

mini_status mini_regular_decode(mini_bytes stored, uint64_t count, size_t width, mini_buffer *out,
                                bool *regular) {
  *regular = false;
  if (!count_suits(count, width) || stored.size < sizeof(uint64_t)) return MINI_OK;
  size_t kept = (size_t)stored.data[HEAD_BYTES - 1] + LONG - width;
  if (kept < 1 || kept > 8) return MINI_OK;
  shape s = shape_of(count, width, kept);
  if (stored.size != s.size) return MINI_OK;
  const uint8_t *last = stored.data + s.size - width;
  uint64_t head = mini_load64(stored.data) & mini_low_bits(8 * (uint64_t)HEAD_BYTES);
  if (head != s.head || last[-1] != width - LONG) return MINI_OK;

  MINI_TRY(mini_buffer_reset(out, count * width));
  const uint8_t *first = stored.data + HEAD_BYTES;
  *regular = width == 16 ? expand(first, count, 16, kept, &s, out->data)
                         : expand(first, count, 32, kept, &s, out->data);
  memcpy(out->data + (count - 1) * width, last, width);
  out->size = count * width;
  return MINI_OK;
}
