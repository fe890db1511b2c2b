#include "base/rowset.h"

#include "base/bits.h"

enum {
  /* Picking a run out of a chunk costs about as much as decoding and compacting this many rows. A
   * set with more runs than one in so many rows is therefore dense. */
  ROWS_PER_RUN_WHEN_DENSE = 128,
  /* The runs of a dense set skip gaps of this many rows, which may hold whole chunks. */
  LONG_GAP_ROWS = 1024
};

uint64_t mini_rows_total_masked(mini_rows rows) {
  uint64_t total = 0;
  for (size_t i = 0; i < rows.count; i++) {
    mini_range run = rows.ranges[i];
    total += mini_bits_count(rows.mask, run.start - rows.mask_start, mini_range_size(run));
  }
  return total;
}

/* Appends the runs of set bits among `span`, which are rows. Within a word, adding the lowest set
 * bit carries to the end of its run, so each run costs two counts of trailing zeros. */
static mini_status append_runs(const uint8_t *bits, uint64_t bits_start, mini_range span,
                               mini_buffer *runs) {
  for (uint64_t row = span.start; row < span.stop; row += 64) {
    uint64_t word = mini_bits_word(bits, row - bits_start, mini_min(64, span.stop - row));
    if (!word) continue;
    MINI_TRY(mini_buffer_reserve(runs, 32 * sizeof(mini_range)));
    mini_range *next = (mini_range *)mini_buffer_end(runs);
    uint64_t first = row + (unsigned)__builtin_ctzll(word);
    if (runs->size && next[-1].stop == first) first = (--next)->start;
    for (;;) {
      uint64_t carried = word + (word & -word);
      *next++ = (mini_range){first, row + (carried ? (unsigned)__builtin_ctzll(carried) : 64)};
      word &= carried;
      if (!word) break;
      first = row + (unsigned)__builtin_ctzll(word);
    }
    runs->size = (uint64_t)((uint8_t *)next - runs->data);
  }
  return MINI_OK;
}

mini_status mini_rows_unmask(mini_rows rows, mini_buffer *scratch, mini_rows *out) {
  *out = rows;
  if (!rows.mask) return MINI_OK;
  scratch->size = 0;
  for (size_t i = 0; i < rows.count; i++) {
    MINI_TRY(append_runs(rows.mask, rows.mask_start, rows.ranges[i], scratch));
  }
  *out = mini_rows_in(scratch);
  return MINI_OK;
}

static mini_range clip(mini_range run, mini_range span) {
  return (mini_range){mini_max(run.start, span.start), mini_min(run.stop, span.stop)};
}

/* `bits` is not empty. */
static void set_bits(uint64_t *mask, mini_range bits) {
  uint64_t first = bits.start / 64;
  uint64_t last = (bits.stop - 1) / 64;
  uint64_t head = UINT64_MAX << bits.start % 64;
  uint64_t tail = UINT64_MAX >> (63 - (bits.stop - 1) % 64);
  if (first == last) {
    mask[first] |= head & tail;
    return;
  }
  mask[first] |= head;
  for (uint64_t i = first + 1; i < last; i++) mask[i] = UINT64_MAX;
  mask[last] |= tail;
}

void mini_rows_mark(mini_rows rows, uint64_t start, uint64_t *bits) {
  for (size_t i = 0; i < rows.count; i++) {
    mini_range run = rows.ranges[i];
    if (!rows.mask) {
      set_bits(bits, (mini_range){run.start - start, run.stop - start});
      continue;
    }
    for (uint64_t row = run.start; row < run.stop;) {
      uint64_t bit = row - start;
      uint64_t count = mini_min(64 - bit % 64, run.stop - row);
      bits[bit / 64] |= (mini_bits_load(rows.mask, row - rows.mask_start) & mini_low_bits(count))
                        << bit % 64;
      row += count;
    }
  }
}

/* ANDs the rows' own mask into `mask`, which is over `span` and has bits set only in `covered`. The
 * own mask need not reach outside that. */
static void apply_mask(mini_rows rows, mini_range span, mini_range covered, uint64_t *mask) {
  uint64_t skipped = covered.start - span.start;
  mask[skipped / 64] &= mini_bits_load(rows.mask, covered.start - rows.mask_start) << skipped % 64;
  uint64_t words = mini_ceil_div(covered.stop - span.start, 64);
  uint64_t first = skipped / 64 + 1;
  uint64_t bit = span.start + 64 * first - rows.mask_start;
  for (uint64_t i = first; i < words; i++, bit += 64) mask[i] &= mini_bits_load(rows.mask, bit);
}

void mini_rows_to_mask(mini_rows rows, mini_range span, uint64_t *mask) {
  memset(mask, 0, mini_ceil_div(mini_range_size(span), 64) * sizeof *mask);
  mini_range covered = {UINT64_MAX, 0};
  for (size_t i = 0; i < rows.count && rows.ranges[i].start < span.stop; i++) {
    mini_range run = clip(rows.ranges[i], span);
    if (run.start >= run.stop) continue;
    set_bits(mask, (mini_range){run.start - span.start, run.stop - span.start});
    covered = (mini_range){mini_min(covered.start, run.start), run.stop};
  }
  if (rows.mask && covered.start < covered.stop) apply_mask(rows, span, covered, mask);
}

bool mini_rows_any_in(mini_rows rows, mini_range span) {
  if (!rows.mask) return rows.count > 0;
  for (size_t i = 0; i < rows.count; i++) {
    mini_range run = clip(rows.ranges[i], span);
    uint64_t stop = run.stop - rows.mask_start;
    if (mini_bits_find(rows.mask, run.start - rows.mask_start, stop, true) < stop) return true;
  }
  return false;
}

bool mini_rows_next_window(mini_rows *rows, uint64_t stop, uint64_t most, mini_range *window) {
  uint64_t start = window->stop;
  for (; rows->count && rows->ranges->stop <= start; rows->count--) rows->ranges++;
  if (rows->count == 0 || start >= stop || rows->ranges->start >= stop) return false;
  if (rows->ranges->start >= mini_add(start, most)) start = rows->ranges->start;
  *window = (mini_range){start, mini_min(mini_add(start, most), stop)};
  return true;
}

/* Up to 64 bits of `span`, from `row` on. */
MINI_INLINE uint64_t word_at(const uint8_t *bits, uint64_t bits_start, mini_range span,
                             uint64_t row) {
  if (MINI_LIKELY(span.stop - row > 64)) return mini_bits_load(bits, row - bits_start);
  return mini_bits_word(bits, row - bits_start, span.stop - row);
}

/* Counts the runs of set bits, but stops once there are more than `enough`. */
static uint64_t count_runs(const uint8_t *bits, uint64_t bits_start, mini_rows cover,
                           uint64_t enough) {
  uint64_t runs = 0;
  for (size_t i = 0; i < cover.count; i++) {
    uint64_t previous_bit = 0;
    for (uint64_t row = cover.ranges[i].start; row < cover.ranges[i].stop && runs <= enough;
         row += 64) {
      uint64_t word = word_at(bits, bits_start, cover.ranges[i], row);
      runs += mini_popcount(word & ~(word << 1 | previous_bit));
      previous_bit = word >> 63;
    }
  }
  return runs;
}

/* One past the last set bit of `span`, which has one. */
static uint64_t end_of_bits(const uint8_t *bits, uint64_t bits_start, mini_range span) {
  for (uint64_t stop = span.stop;;) {
    uint64_t count = mini_min(64, stop - span.start);
    stop -= count;
    uint64_t word = mini_bits_word(bits, stop - bits_start, count);
    if (word) return stop + mini_bit_length(word);
  }
}

/* Lists the runs of the dense form. A run goes on while the next LONG_GAP_ROWS have a set bit, so
 * it can leap that far and look back for the last one, and a dense set is hardly looked at. */
static mini_status list_cover(const uint8_t *bits, uint64_t bits_start, mini_range span,
                              mini_buffer *runs) {
  uint64_t end = span.stop - bits_start;
  for (uint64_t row = span.start;;) {
    row = mini_bits_find(bits, row - bits_start, end, true) + bits_start;
    if (row == span.stop) return MINI_OK;
    mini_range run = {row, row + 1};
    for (uint64_t reached = row; reached < run.stop;) {
      reached = run.stop;
      run.stop =
          end_of_bits(bits, bits_start,
                      (mini_range){reached - 1, mini_min(reached + LONG_GAP_ROWS, span.stop)});
    }
    MINI_TRY(mini_buffer_append(runs, &run, sizeof run));
    row = mini_min(run.stop + LONG_GAP_ROWS, span.stop);
  }
}

mini_status mini_rows_from_bits(const uint8_t *bits, uint64_t bits_start, mini_range span,
                                mini_buffer *runs, mini_rows *out) {
  runs->size = 0;
  MINI_TRY(list_cover(bits, bits_start, span, runs));
  *out = mini_rows_in(runs);
  uint64_t most_if_sparse =
      mini_max(mini_rows_total(*out), LONG_GAP_ROWS) / ROWS_PER_RUN_WHEN_DENSE;
  uint64_t exact_runs = count_runs(bits, bits_start, *out, mini_max(most_if_sparse, out->count));
  if (exact_runs == out->count) return MINI_OK; /* the cover is exact */
  if (exact_runs > most_if_sparse) {
    out->mask = bits;
    out->mask_start = bits_start;
    return MINI_OK;
  }
  runs->size = 0;
  MINI_TRY(append_runs(bits, bits_start, span, runs));
  *out = mini_rows_in(runs);
  return MINI_OK;
}
