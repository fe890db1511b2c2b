#include "scan/selection.h"

#include "base/bits.h"

enum {
  COUNTED_BITS = 16384, /* at a time, so that a stride does not count a long run to its end */
  /* Runs that come more often than once in this many rows are turned into a bitmap, which then
   * chooses its own form. */
  ROWS_PER_RUN_WORTH_A_BITMAP = 128,
  RUNS_WORTH_A_BITMAP = 32
};

size_t mini_rows_find(mini_rows rows, uint64_t row) {
  size_t low = 0;
  for (size_t high = rows.count; low < high;) {
    size_t middle = low + (high - low) / 2;
    if (rows.ranges[middle].stop <= row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

static mini_range overlap(mini_range a, mini_range b) {
  return (mini_range){mini_max(a.start, b.start), mini_min(a.stop, b.stop)};
}

/* The runs that reach into `within`, which is not empty; the first and last may stick out. */
static mini_rows runs_within(mini_rows rows, mini_range within) {
  size_t first = mini_rows_find(rows, within.start);
  size_t stop = mini_rows_find(rows, within.stop);
  stop += stop < rows.count && rows.ranges[stop].start < within.stop;
  if (first) rows.ranges += first;
  rows.count = stop - first;
  return rows;
}

/* Adds members of one run to the stride, until it has `most`. */
static void stride_over(mini_rows rows, mini_range run, uint64_t most, mini_stride *stride) {
  uint64_t origin = rows.mask_start;
  if (rows.mask && stride->count == 0)
    run.start = origin + mini_bits_find(rows.mask, run.start - origin, run.stop - origin, true);
  if (stride->count == 0) stride->span.start = run.start;
  while (run.start < run.stop) {
    uint64_t size = mini_min(mini_range_size(run), rows.mask ? COUNTED_BITS : UINT64_MAX);
    uint64_t found = rows.mask ? mini_bits_count(rows.mask, run.start - origin, size) : size;
    uint64_t lacking = most - stride->count;
    if (found >= lacking) {
      uint64_t first = run.start - origin;
      stride->span.stop =
          rows.mask ? origin + mini_bits_select(rows.mask, first, first + size, lacking - 1) + 1
                    : run.start + lacking;
      stride->count = most;
      return;
    }
    stride->count += found;
    run.start += size;
  }
}

mini_stride mini_rows_stride(mini_rows rows, mini_range within, uint64_t most) {
  assert(most > 0);
  mini_stride stride = {within, 0};
  for (size_t i = mini_rows_find(rows, within.start); i < rows.count && stride.count < most; i++) {
    mini_range run = overlap(rows.ranges[i], within);
    if (run.start >= run.stop) break;
    stride_over(rows, run, most, &stride);
  }
  if (stride.count == 0) stride.span.start = within.stop;
  return stride;
}

mini_status mini_runs_clip(mini_rows from, mini_range within, uint64_t origin, mini_buffer *out) {
  if (within.start >= within.stop) return MINI_OK;
  from = runs_within(from, within);
  MINI_TRY(mini_buffer_reserve(out, from.count * sizeof(mini_range)));
  mini_range *clipped = (mini_range *)mini_buffer_end(out);
  for (size_t i = 0; i < from.count; i++) {
    mini_range run = overlap(from.ranges[i], within);
    clipped[i] = (mini_range){run.start - origin, run.stop - origin};
  }
  out->size += from.count * sizeof(mini_range);
  return MINI_OK;
}

mini_status mini_bitmap_reset(mini_buffer *bits, uint64_t count) {
  bits->size = 0;
  return mini_buffer_append_zeros(bits, mini_ceil_div(count, 64) * sizeof(uint64_t));
}

void mini_rows_mark_within(mini_rows from, mini_range within, uint64_t start, uint64_t *bits) {
  if (within.start >= within.stop) return;
  from = runs_within(from, within);
  for (size_t i = 0; i < from.count; i++) {
    mini_range run = overlap(from.ranges[i], within);
    mini_rows_mark((mini_rows){&run, 1, from.mask, from.mask_start}, start, bits);
  }
}

void mini_rowset_free(mini_rowset *set) {
  mini_buffer_free(&set->runs);
  mini_buffer_free(&set->bits);
  set->rows = (mini_rows){0};
}

/* Whether the runs are so close that a bitmap of their span costs no more than they do. */
static bool suits_a_bitmap(mini_rows runs, mini_range span) {
  uint64_t worth = runs.count * ROWS_PER_RUN_WORTH_A_BITMAP;
  if (!runs.mask) return runs.count >= RUNS_WORTH_A_BITMAP && mini_range_size(span) < worth;
  uint64_t covered = mini_rows_total((mini_rows){.ranges = runs.ranges, .count = runs.count});
  return mini_range_size(span) / 64 < covered + runs.count;
}

mini_status mini_rowset_cut(mini_rowset *set, mini_rows from, mini_range within) {
  set->rows = (mini_rows){0};
  set->runs.size = set->bits.size = 0;
  if (within.start >= within.stop) return MINI_OK;
  from = runs_within(from, within);
  if (from.count == 0) return MINI_OK;
  mini_range span = overlap(mini_rows_span(from), within);
  if (from.mask && from.count == 1)
    return mini_rows_from_bits(from.mask, from.mask_start, span, &set->runs, &set->rows);
  if (suits_a_bitmap(from, span)) {
    MINI_TRY(mini_bitmap_reset(&set->bits, mini_range_size(span)));
    mini_rows_mark_within(from, span, span.start, (uint64_t *)set->bits.data);
    return mini_rows_from_bits(set->bits.data, span.start, span, &set->runs, &set->rows);
  }
  mini_buffer *clipped = from.mask ? &set->bits : &set->runs;
  MINI_TRY(mini_runs_clip(from, span, 0, clipped));
  from.ranges = (const mini_range *)clipped->data;
  return mini_rows_unmask(from, &set->runs, &set->rows);
}
