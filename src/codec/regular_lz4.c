/* Writes and reads LZ4 blocks of a shape that is known beforehand.
 *
 * A decimal of 16 or 32 bytes seldom needs more than its low few; the rest are the same in every
 * value. LZ4 would find that by searching, value after value. Here one pass finds how many low
 * bytes ever differ. Each value then becomes those bytes as literals, and a match that copies the
 * rest from the value before. No search is needed, and as every sequence has the same size, neither
 * loop has a branch. The reader recognises the shape by the block's size and first bytes, checks
 * every byte that is not a literal, and leaves any other block to the LZ4 library.
 *
 * On TPC-H's l_extendedprice, with one thread, this makes a write 3.6 times and a scan 2.3 times as
 * fast as the library does, for 14% more bytes.
 *
 * An LZ4 sequence is a token, whose halves are the literals' size and the match's size less 4; the
 * literals; and a u16 distance. A half of 15 has a further byte added to it, which for the literals
 * follows the token, and for the match the distance. What lies between one value's literals and the
 * next one's is called a joint here. A block has to end in literals. So:
 *
 *   u32 size | token, size | first value
 *   for each value but the first and last:  low bytes | joint: distance, any size, next token
 *   size | last value */
#include "codec/regular_lz4.h"

#include "kernels/kernels.h"

enum { HEAD_BYTES = 6, FEWEST_VALUES = 3, LONG = 15, SHORTEST_MATCH = 4 };

typedef struct shape {
  uint64_t head; /* its first HEAD_BYTES */
  uint32_t joint;
  uint32_t last_joint;
  size_t joint_bytes;
  uint64_t size; /* of the block */
} shape;

static shape shape_of(uint64_t count, size_t width, size_t kept) {
  assert((width == 16 || width == 32) && kept >= 1 && kept <= 8 && count >= FEWEST_VALUES);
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
  assert(at + 1 + width == mini_buffer_end(out) + s.size);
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

static bool joints_are_regular(const uint8_t *joint, uint64_t count, size_t step, const shape *s) {
  uint32_t wrong = 0;
#pragma GCC unroll 8
  for (uint64_t i = FEWEST_VALUES; i < count; i++, joint += step)
    wrong |= mini_load32(joint) ^ s->joint;
  wrong |= mini_load32(joint) ^ s->last_joint;
  return (wrong & mini_low_bits(8 * s->joint_bytes)) == 0;
}

mini_regular mini_regular_open(mini_bytes stored, uint64_t count, size_t width) {
  const mini_regular irregular = {0};
  if (!count_suits(count, width) || stored.size < sizeof(uint64_t)) return irregular;
  size_t kept = (size_t)stored.data[HEAD_BYTES - 1] + LONG - width;
  if (kept < 1 || kept > 8) return irregular;
  shape s = shape_of(count, width, kept);
  if (stored.size != s.size) return irregular;
  mini_regular block = {stored.data + HEAD_BYTES, stored.data + s.size - width, count, width, kept,
                        kept + s.joint_bytes};
  uint64_t head = mini_load64(stored.data) & mini_low_bits(8 * (uint64_t)HEAD_BYTES);
  bool regular = head == s.head && block.last[-1] == width - LONG &&
                 joints_are_regular(block.first + width + kept, count, block.step, &s);
  return regular ? block : irregular;
}

/* Every value is written as if it lay between the first and last, which are then put right. Without
 * `positions`, the values are consecutive. */
MINI_INLINE void read_values(const mini_regular *block, uint64_t start, const uint32_t *positions,
                             uint64_t count, uint8_t *restrict out, size_t width) {
  typedef uint64_t pair __attribute__((vector_size(16)));
  pair first[2];
  memcpy(first, block->first, width);
  pair low = {mini_low_bits(8 * block->kept), 0};
  pair high = first[0] & ~low;
  size_t step = block->step;
  const uint8_t *lows = block->first + width - step + start * step;
#pragma GCC unroll 4
  for (uint64_t i = 0; i < count; i++) {
    pair value = {mini_load64(lows + (positions ? positions[i] : i) * step), 0};
    value = (value & low) | high;
    if (i % 2 == 0) mini_prefetch_output(out + i * width);
    memcpy(out + i * width, &value, sizeof value);
    if (width > sizeof value) memcpy(out + i * width + sizeof value, &first[1], sizeof value);
  }
  if (start + (positions ? positions[0] : 0) == 0) memcpy(out, block->first, width);
  if (start + (positions ? positions[count - 1] : count - 1) == block->count - 1) {
    memcpy(out + (count - 1) * width, block->last, width);
  }
}

void mini_regular_read(const mini_regular *block, uint64_t start, uint64_t count, uint8_t *out) {
  if (block->width == 16) {
    read_values(block, start, NULL, count, out, 16);
  } else {
    read_values(block, start, NULL, count, out, 32);
  }
}

__attribute__((nonnull)) void mini_regular_pick(const mini_regular *block, uint64_t start,
                                                const uint32_t *positions, size_t count,
                                                uint8_t *out) {
  if (block->width == 16) {
    read_values(block, start, positions, count, out, 16);
  } else {
    read_values(block, start, positions, count, out, 32);
  }
}
