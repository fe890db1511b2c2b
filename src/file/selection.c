#include "file/selection.h"

#include "base/bits.h"
#include "base/error.h"

static mini_status add_run(mini_selection *selection, mini_range run) {
  selection->rows += mini_range_size(run);
  if (selection->runs.size) {
    mini_range *last = (mini_range *)mini_buffer_end(&selection->runs) - 1;
    selection->shuffled |= run.start < last->stop;
    if (run.start == last->stop) {
      last->stop = run.stop;
      return MINI_OK;
    }
  }
  return mini_buffer_append(&selection->runs, &run, sizeof run);
}

static mini_status check_range(mini_range range, uint64_t file_rows, mini_error *err) {
  if (range.start <= range.stop && range.stop <= file_rows) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "rows %" PRIu64 " to %" PRIu64 " are %s: the file has %" PRIu64 " rows",
                   range.start, range.stop, range.stop > file_rows ? "out of range" : "backwards",
                   file_rows);
}

static mini_status check_given(const void *items, uint64_t count, mini_error *err) {
  return items || count == 0 ? MINI_OK
                             : mini_fail(err, MINI_INVALID_ARGUMENT, "the rows to read are NULL");
}

mini_status mini_select_ranges(mini_selection *selection, uint64_t file_rows,
                               const mini_range *ranges, size_t count, mini_error *err) {
  MINI_TRY(check_given(ranges, count, err));
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(check_range(ranges[i], file_rows, err));
    if (ranges[i].start < ranges[i].stop) MINI_TRY(add_run(selection, ranges[i]));
    if (selection->shuffled) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "row ranges must be ascending and disjoint, but the one from %" PRIu64
                       " starts before the end of another",
                       ranges[i].start);
    }
  }
  return MINI_OK;
}

mini_status mini_select_bitmap(mini_selection *selection, uint64_t file_rows, mini_range rows,
                               const uint8_t *bitmap, mini_error *err) {
  MINI_TRY(check_range(rows, file_rows, err));
  MINI_TRY(check_given(bitmap, mini_range_size(rows), err));
  for (mini_range run = {0, 0}; mini_bits_next_run(bitmap, mini_range_size(rows), true, &run);) {
    MINI_TRY(add_run(selection, (mini_range){rows.start + run.start, rows.start + run.stop}));
  }
  return MINI_OK;
}

mini_status mini_select_rows(mini_selection *selection, uint64_t file_rows, const uint64_t *rows,
                             size_t count, mini_error *err) {
  MINI_TRY(check_given(rows, count, err));
  for (size_t i = 0; i < count; i++) {
    if (rows[i] >= file_rows) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "row %" PRIu64 " is out of range: the file has %" PRIu64 " rows", rows[i],
                       file_rows);
    }
    MINI_TRY(add_run(selection, (mini_range){rows[i], rows[i] + 1}));
  }
  return MINI_OK;
}

static mini_status sort_runs(mini_slice *slice) {
  MINI_TRY(mini_buffer_append(&slice->sorted, slice->runs.data, slice->runs.size));
  size_t count =
      mini_ranges_coalesce((mini_range *)slice->sorted.data, mini_rows_in(&slice->sorted).count, 0);
  slice->sorted.size = count * sizeof(mini_range);
  return MINI_OK;
}

mini_status mini_slice_take(mini_slice *slice, const mini_selection *selection, mini_position start,
                            uint64_t rows, uint64_t stop_row) {
  mini_rows all = mini_rows_in(&selection->runs);
  mini_position at = start;
  slice->runs.size = slice->sorted.size = slice->rows = 0;
  while (at.run < all.count && slice->rows < rows) {
    mini_range whole = all.ranges[at.run];
    mini_range run = {whole.start + at.skip, mini_min(whole.stop, stop_row)};
    if (run.start >= run.stop) break;
    run.stop = run.start + mini_min(mini_range_size(run), rows - slice->rows);
    MINI_TRY(mini_buffer_append(&slice->runs, &run, sizeof run));
    slice->rows += mini_range_size(run);
    at.skip = run.stop == whole.stop ? 0 : run.stop - whole.start;
    at.run += at.skip == 0;
  }
  at.rows += slice->rows;
  slice->end = at;
  return selection->shuffled ? sort_runs(slice) : MINI_OK;
}

void mini_slice_free(mini_slice *slice) {
  mini_buffer_free(&slice->runs);
  mini_buffer_free(&slice->sorted);
}
