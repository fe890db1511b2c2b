/* Row addresses, positions, ids and versions. */
#include "base/error.h"
#include "dataset/table.h"

static void count_up(uint64_t first, uint64_t count, uint64_t *out) {
  for (uint64_t i = 0; i < count; i++) out[i] = first + i;
}

/* The rows are live, so only the gaps between them can hold deleted ones. */
static void write_positions(const mini_fragment *fragment, uint64_t position, mini_rows rows,
                            uint64_t *out) {
  uint64_t passed = 0;
  for (size_t i = 0; i < rows.count; i++) {
    mini_range run = rows.ranges[i];
    uint64_t gap = run.start - passed;
    position += fragment->live ? mini_bits_count(fragment->live, passed, gap) : gap;
    count_up(position, mini_range_size(run), out);
    position += mini_range_size(run);
    out += mini_range_size(run);
    passed = run.stop;
  }
}

static void write_values(const mini_dataset *dataset, const mini_dataset_fragment *fragment,
                         mini_system_column column, mini_rows rows, uint64_t *out) {
  if (column == MINI_SYSTEM_POSITION) {
    uint64_t first = dataset->live_before[fragment->entry - dataset->manifest.fragments];
    write_positions(&fragment->base, first, rows, out);
    return;
  }
  for (size_t i = 0; i < rows.count; out += mini_range_size(rows.ranges[i++])) {
    mini_range run = rows.ranges[i];
    if (column == MINI_SYSTEM_ADDRESS) {
      count_up(fragment->base.address + run.start, mini_range_size(run), out);
    } else {
      mini_sequence_read(&fragment->sequences[column], run, out);
    }
  }
}

mini_status mini_compute_system_column(const mini_dataset *dataset,
                                       const mini_dataset_fragment *fragment,
                                       mini_system_column column, mini_rows rows, mini_array *out,
                                       mini_error *err) {
  if (column == MINI_SYSTEM_ROW_ID && !mini_dataset_has_stable_ids(dataset))
    column = MINI_SYSTEM_ADDRESS;
  if ((int)column < MINI_LINEAGE_KINDS && fragment->entry->lineage_in_column[column])
    return mini_fail(err, MINI_CORRUPT, "none of its data files holds %s", out->field->name);
  uint64_t count = mini_rows_total(rows);
  MINI_TRY(mini_buffer_reserve(&out->data, count * sizeof(uint64_t)));
  mini_buffer runs = mini_buffer_empty(out->data.context);
  mini_status status = mini_rows_unmask(rows, &runs, &rows);
  if (status == MINI_OK) {
    write_values(dataset, fragment, column, rows, (uint64_t *)out->data.data);
    out->data.size = count * sizeof(uint64_t);
    out->length = out->validity.count = count;
  }
  mini_buffer_free(&runs);
  return status;
}
