/* A container holds the members that share their high 16 bits, its key.
 *
 *   without runs: u32 12346, u32 n
 *   with runs:    u16 12347, u16 n - 1, and a bit for each container that says if it has runs
 *   n x (u16 key, u16 members - 1), by ascending key
 *   n x u32 position, which is not needed; left out if there are runs and n < 4
 *   the containers: u16 count and that many (u16 start, u16 length - 1) for runs; else ascending
 * u16 for up to 4,096 members; else a bitmap of 8,192 bytes */
#include "dataset/roaring.h"

#include "base/bits.h"
#include "base/cursor.h"
#include "base/error.h"

enum {
  COOKIE_PLAIN = 12346,
  COOKIE_RUNS = 12347,
  CONTAINER_SPAN = 1 << 16,
  CONTAINER_WORDS = CONTAINER_SPAN / 64,
  MOST_IN_ARRAY = 4096,
  FEWEST_WITH_POSITIONS = 4
};

/* The part of the bitmap that one container fills. */
typedef struct container {
  uint64_t *words;
  uint64_t limit; /* 1 to CONTAINER_SPAN */
  uint64_t members;
} container;

typedef enum verdict { GOOD, MALFORMED, OUT_OF_RANGE } verdict;

static verdict mark_array(mini_bytes *rest, container into) {
  mini_bytes values;
  if (!mini_cursor_bytes(rest, 2 * into.members, &values)) return MALFORMED;
  uint64_t least = 0;
  for (size_t i = 0; i < into.members; i++) {
    uint64_t value = mini_load16(values.data + 2 * i);
    if (value < least) return MALFORMED;
    if (value >= into.limit) return OUT_OF_RANGE;
    into.words[value / 64] |= (uint64_t)1 << (value % 64);
    least = value + 1;
  }
  return GOOD;
}

static verdict mark_bitmap(mini_bytes *rest, container into) {
  mini_bytes bits;
  if (!mini_cursor_bytes(rest, CONTAINER_SPAN / 8, &bits)) return MALFORMED;
  if (mini_bits_find(bits.data, into.limit, CONTAINER_SPAN, true) < CONTAINER_SPAN)
    return OUT_OF_RANGE;
  size_t words = mini_ceil_div(into.limit, 64);
  for (size_t i = 0; i < words; i++) into.words[i] |= mini_load64(bits.data + 8 * i);
  return GOOD;
}

static void mark_run(uint64_t *words, uint64_t start, uint64_t stop) {
  while (start < stop) {
    uint64_t count = mini_min(64 - start % 64, stop - start);
    words[start / 64] |= mini_low_bits(count) << (start % 64);
    start += count;
  }
}

static verdict mark_runs(mini_bytes *rest, container into) {
  uint64_t count = 0;
  mini_bytes runs;
  if (!mini_cursor_uint(rest, 2, &count) || !mini_cursor_bytes(rest, 4 * count, &runs))
    return MALFORMED;
  uint64_t stop = 0;
  for (size_t i = 0; i < count; i++) {
    uint64_t start = mini_load16(runs.data + 4 * i);
    if (start < stop) return MALFORMED;
    stop = start + mini_load16(runs.data + 4 * i + 2) + 1;
    if (stop > into.limit) return stop > CONTAINER_SPAN ? MALFORMED : OUT_OF_RANGE;
    mark_run(into.words, start, stop);
  }
  return GOOD;
}

/* Leaves `rest` at the first container. `run_flags` stays empty if there are no runs. */
static bool take_headers(mini_bytes *rest, mini_bytes *run_flags, mini_bytes *headers) {
  uint64_t cookie = 0;
  uint64_t count = 0;
  if (!mini_cursor_uint(rest, 4, &cookie)) return false;
  bool has_runs = (cookie & 0xffff) == COOKIE_RUNS;
  if (has_runs) {
    count = (cookie >> 16) + 1;
    if (!mini_cursor_bytes(rest, mini_bytes_for_bits(count), run_flags)) return false;
  } else if (cookie != COOKIE_PLAIN || !mini_cursor_uint(rest, 4, &count)) {
    return false;
  }
  mini_bytes positions;
  bool has_positions = !has_runs || count >= FEWEST_WITH_POSITIONS;
  return mini_cursor_bytes(rest, 4 * count, headers) &&
         mini_cursor_bytes(rest, has_positions ? 4 * count : 0, &positions);
}

static verdict mark_all(mini_bytes rest, uint64_t limit, uint64_t *bits) {
  mini_bytes run_flags = {0};
  mini_bytes headers;
  if (!take_headers(&rest, &run_flags, &headers)) return MALFORMED;
  uint64_t least_key = 0;
  for (size_t i = 0; i < headers.size / 4; i++) {
    uint64_t key = mini_load16(headers.data + 4 * i);
    if (key < least_key) return MALFORMED;
    if (key * CONTAINER_SPAN >= limit) return OUT_OF_RANGE;
    least_key = key + 1;
    container into = {.limit = mini_min(limit - key * CONTAINER_SPAN, CONTAINER_SPAN),
                      .members = mini_load16(headers.data + 4 * i + 2) + 1U};
    into.words = bits + key * CONTAINER_WORDS;
    verdict found = run_flags.size && mini_bit(run_flags.data, i) ? mark_runs(&rest, into)
                    : into.members <= MOST_IN_ARRAY               ? mark_array(&rest, into)
                                                                  : mark_bitmap(&rest, into);
    if (found != GOOD) return found;
  }
  return rest.size ? MALFORMED : GOOD;
}

mini_status mini_roaring_mark(mini_bytes stored, uint64_t limit, uint64_t *bits, mini_error *err) {
  switch (mark_all(stored, limit, bits)) {
    case GOOD: return MINI_OK;
    case OUT_OF_RANGE:
      return mini_fail(err, MINI_CORRUPT, "a Roaring bitmap holds a number not below %" PRIu64,
                       limit);
    default:
      return mini_fail(err, MINI_CORRUPT, "%zu bytes are not a well-formed Roaring bitmap",
                       stored.size);
  }
}
