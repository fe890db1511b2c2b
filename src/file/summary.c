/* Folds a column's zones into one summary, when the host first asks for it. Like the rest of an
 * open file this takes no lock: two threads may both make a summary, and the loser frees its own.
 */
#include "file/summary.h"

#include "base/error.h"
#include "base/versioned.h"
#include "file/zones.h"
#include "stats/statistics.h"

typedef struct summary {
  mini_arena arena; /* holds this struct */
  mini_column_statistics statistics;
} summary;

typedef struct mini_summary_slot {
  _Atomic(summary *) made;
} slot;

static uint64_t bytes_of_slots(const mini_file *file) {
  return (uint64_t)file->catalog.column_count * sizeof(slot);
}

void mini_file_free_summaries(mini_file *file) {
  slot *slots = atomic_load(&file->summaries);
  for (uint32_t i = 0; slots && i < file->catalog.column_count; i++) {
    summary *made = atomic_load(&slots[i].made);
    if (made) mini_arena_free(&made->arena);
  }
  mini_free(file->context, slots, bytes_of_slots(file));
}

static mini_status find_slot(mini_file *file, uint32_t column, slot **out) {
  slot *slots = atomic_load(&file->summaries);
  if (!slots) {
    mini_status status = MINI_NO_MEMORY;
    slot *fresh = mini_alloc_zeroed(file->context, bytes_of_slots(file), &status);
    if (!fresh) return status;
    if (atomic_compare_exchange_strong(&file->summaries, &slots, fresh)) {
      slots = fresh;
    } else {
      mini_free(file->context, fresh, bytes_of_slots(file));
    }
  }
  *out = &slots[column];
  return MINI_OK;
}

typedef struct summing {
  mini_file *file;
  const mini_field *leaf;
  mini_pins pins;
  mini_bytes zones;
  mini_arena arena;
} summing;

static mini_status fetch_zones(void *state, mini_fetch_group *group, mini_error *err) {
  summing *s = state;
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_group_fetcher(group, s->file->input, &fetcher));
  return mini_file_zones(s->file, s->leaf, fetcher, &s->pins, &s->zones, err);
}

static mini_status sum_up(summing *s, mini_column_statistics *out, mini_error *err) {
  MINI_TRY(mini_zones_summarize(s->leaf, s->zones, &s->arena, out, err));
  if (out->values != s->file->catalog.rows) {
    return mini_fail(err, MINI_CORRUPT, "the statistics cover %" PRIu64 " rows of %" PRIu64,
                     out->values, s->file->catalog.rows);
  }
  out->field_id = s->leaf->id;
  out->path = mini_field_quoted_path(s->leaf, &s->arena);
  return out->path ? MINI_OK : mini_arena_failure(&s->arena);
}

static mini_status make_summary(summing *s, const mini_read_options *options, uint64_t bytes,
                                slot *into, mini_error *err) {
  MINI_TRY(mini_check_cancel(&options->cancel));
  MINI_TRY(mini_run_fetching(options->context, &options->cancel, fetch_zones, s, err));
  if (!s->zones.data) return MINI_NOT_FOUND;
  summary *made = mini_arena_array(&s->arena, 1, sizeof *made);
  if (!made) return mini_arena_failure(&s->arena);
  made->statistics.bytes = bytes;
  mini_status status = sum_up(s, &made->statistics, err);
  mini_error_locate(err, status, "column \"%s\"", mini_field_path(s->leaf).text);
  MINI_TRY(status);
  made->arena = s->arena;
  summary *none = NULL;
  if (atomic_compare_exchange_strong(&into->made, &none, made)) s->arena = mini_arena_empty(NULL);
  return MINI_OK;
}

static mini_status find_summary(mini_file *file, uint32_t column, const mini_read_options *given,
                                const summary **out, mini_error *err) {
  mini_read_options options;
  mini_column_info info = MINI_INIT(mini_column_info);
  MINI_TRY(mini_read_options_check(given, file->context, &options, err));
  MINI_TRY(mini_file_describe_column(file, column, &info, err));
  if (!info.has_statistics || !file->catalog.leaves) return MINI_NOT_FOUND;
  slot *own = NULL;
  MINI_TRY(find_slot(file, column, &own));
  mini_status status = MINI_OK;
  if (!atomic_load(&own->made)) {
    summing s = {.file = file,
                 .leaf = file->catalog.leaves[column],
                 .pins = mini_pins_empty(options.context),
                 .arena = mini_arena_empty(file->context)};
    status = make_summary(&s, &options, info.bytes, own, err);
    mini_pins_free(&s.pins, false);
    mini_arena_free(&s.arena);
  }
  *out = atomic_load(&own->made);
  return status;
}

mini_status mini_file_statistics(mini_file *file, uint32_t column, const mini_read_options *options,
                                 mini_column_statistics *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  const summary *found = NULL;
  mini_status status = find_summary(file, column, options, &found, err);
  if (status == MINI_OK) mini_versioned_write(out, &found->statistics, sizeof *out);
  if (status == MINI_NOT_FOUND && !err->message[0]) {
    mini_error_set(err, "the file holds no statistics for column %" PRIu32, column);
  }
  return mini_error_end(err, status);
}
