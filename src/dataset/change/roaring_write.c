/* The form without runs, which is the one that Lance writes: a cookie and a count; a key and a size
 * for each container of 65,536 bits that is not empty; their positions; and then the containers. */
#include "dataset/change/roaring_write.h"

#include "base/bits.h"

enum {
  COOKIE_WITHOUT_RUNS = 12346,
  CONTAINER_WORDS = 1024,
  MOST_IN_ARRAY = 4096, /* more members take less room as a bitmap */
  ENTRY_BYTES = 4       /* of the cookie, the count, a key with its size, and a position */
};

static uint64_t count_members(const uint64_t *words, uint64_t count) {
  return mini_bits_count((const uint8_t *)words, 0, 64 * count);
}

static void put_container(mini_packer *to, const uint64_t *words, uint64_t count,
                          uint64_t members) {
  if (members > MOST_IN_ARRAY) {
    mini_put_raw(to, words, count * sizeof *words);
    mini_put_zeros(to, (CONTAINER_WORDS - count) * sizeof *words);
    return;
  }
  for (uint64_t i = 0; i < count; i++) {
    for (uint64_t word = words[i]; word; word &= word - 1)
      mini_put_raw(to, &(uint16_t){(uint16_t)(64 * i + (unsigned)__builtin_ctzll(word))}, 2);
  }
}

void mini_put_roaring(mini_packer *to, const uint64_t *words, uint64_t count) {
  assert(to->buffer.size == 0); /* positions count from the start */
  uint32_t start[2] = {COOKIE_WITHOUT_RUNS, 0};
  for (uint64_t at = 0; at < count; at += CONTAINER_WORDS)
    start[1] += count_members(words + at, mini_min(count - at, CONTAINER_WORDS)) > 0;
  uint64_t entries_bytes = (uint64_t)start[1] * ENTRY_BYTES;
  mini_put_raw(to, start, sizeof start);
  mini_put_zeros(to, 2 * entries_bytes);
  uint64_t entry = sizeof start;
  for (uint64_t at = 0; at < count && to->status == MINI_OK; at += CONTAINER_WORDS) {
    uint64_t size = mini_min(count - at, CONTAINER_WORDS);
    uint64_t members = count_members(words + at, size);
    if (members == 0) continue;
    mini_store16(to->buffer.data + entry, (uint16_t)(at / CONTAINER_WORDS));
    mini_store16(to->buffer.data + entry + 2, (uint16_t)(members - 1));
    mini_store32(to->buffer.data + entry + entries_bytes, (uint32_t)to->buffer.size);
    entry += ENTRY_BYTES;
    put_container(to, words + at, size, members);
  }
}
