/* Stable ids are in no order, and an updated row's id stays in its old fragment too, deleted. So
 * the wanted ids are sorted, each fragment's ids are held against them, and only a fragment that
 * has one of them has its deleted rows read. Ids that lie in data files are scanned last, if any is
 * still missing. */
#include "dataset/keys.h"

#include <stdlib.h>

#include "base/bits.h"
#include "base/error.h"
#include "base/sort.h"
#include "dataset/deletions.h"
#include "dataset/sequence.h"

/* ---- Addresses ---- */

typedef struct numbered {
  uint64_t id;
  size_t fragment;
} numbered;

mini_status mini_keys_of_addresses(const mini_dataset *dataset, const uint64_t *addresses,
                                   size_t count, mini_arena *scratch, uint64_t *keys,
                                   mini_error *err) {
  const mini_manifest *manifest = &dataset->manifest;
  numbered *by_id = mini_arena_alloc(scratch, manifest->fragment_count * sizeof *by_id);
  if (!by_id) return mini_arena_failure(scratch);
  for (size_t i = 0; i < manifest->fragment_count; i++)
    by_id[i] = (numbered){manifest->fragments[i].id, i};
  MINI_TRY(mini_sort(scratch->context, by_id, manifest->fragment_count, sizeof *by_id,
                     mini_compare_leading_u64));
  for (size_t i = 0; i < count; i++) {
    uint64_t id = addresses[i] >> 32;
    uint64_t row = addresses[i] & UINT32_MAX;
    const numbered *found =
        bsearch(&id, by_id, manifest->fragment_count, sizeof *by_id, mini_compare_leading_u64);
    if (!found || row >= manifest->fragments[found->fragment].physical_rows) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "version %" PRIu64 " has no row at the address %" PRIu64
                       " (fragment %" PRIu64 ", row %" PRIu64 ")",
                       manifest->version, addresses[i], id, row);
    }
    keys[i] = dataset->physical_before[found->fragment] + row;
  }
  return MINI_OK;
}

/* ---- Stable ids ---- */

#define NOT_FOUND UINT64_MAX

typedef struct search {
  mini_dataset *dataset;
  uint64_t *ids;       /* ascending and distinct */
  uint64_t *addresses; /* for each, or NOT_FOUND */
  size_t count;
  size_t missing;
  /* Of the fragment that is being searched: */
  size_t fragment;
  mini_sequence sequence;
  mini_live_rows *live;
  mini_fetch_group *group;
  mini_error *err;
} search;

static void note_address(search *s, size_t index, uint64_t address) {
  s->missing -= s->addresses[index] == NOT_FOUND;
  s->addresses[index] = address;
}

static mini_status note_hit(void *state, size_t index, uint64_t row) {
  search *s = state;
  if (!s->live) MINI_TRY(mini_live_rows_open(s->dataset, s->fragment, s->group, &s->live, s->err));
  if (!s->live || mini_bit(s->live->bits.data, row))
    note_address(s, index, s->dataset->manifest.fragments[s->fragment].id << 32 | row);
  return MINI_OK;
}

static mini_status search_fragment(void *state, size_t fragment, mini_fetch_group *group,
                                   mini_error *err) {
  search *s = state;
  const mini_fragment_entry *entry = &s->dataset->manifest.fragments[fragment];
  if (s->missing == 0 || entry->lineage_in_column[MINI_LINEAGE_ROW_ID]) return MINI_OK;
  mini_status status = mini_sequence_parse(MINI_LINEAGE_ROW_ID, entry->lineage[MINI_LINEAGE_ROW_ID],
                                           entry->physical_rows, &s->sequence, err);
  MINI_TRY(mini_locate_fragment(s->dataset, entry, status, err));
  s->fragment = fragment;
  s->group = group;
  status = mini_sequence_find(&s->sequence, s->ids, s->count, note_hit, s);
  mini_live_rows_release(s->live);
  s->live = NULL;
  return status;
}

static mini_status search_scan(search *s, mini_scan *scan) {
  while (s->missing > 0) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, s->err));
    if (!batch.release) break;
    const uint64_t *ids = batch.children[0]->buffers[1];
    const uint64_t *addresses = batch.children[1]->buffers[1];
    for (int64_t row = 0; row < batch.length; row++) {
      size_t i = mini_lower_bound(s->ids, s->count, ids[row]);
      if (i < s->count && s->ids[i] == ids[row]) note_address(s, i, addresses[row]);
    }
    batch.release(&batch);
  }
  return MINI_OK;
}

static mini_status search_columns(search *s, const mini_read_options *given, mini_arena *scratch) {
  const mini_manifest *manifest = &s->dataset->manifest;
  size_t *fragments = mini_arena_array(scratch, manifest->fragment_count, sizeof *fragments);
  if (!fragments) return mini_arena_failure(scratch);
  size_t count = 0;
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    if (manifest->fragments[i].lineage_in_column[MINI_LINEAGE_ROW_ID]) fragments[count++] = i;
  }
  mini_read_options options = {.struct_size = sizeof options,
                               .context = given->context,
                               .columns = &(mini_columns){0},
                               .cancel = given->cancel,
                               .flags = MINI_READ_ROW_ID | MINI_READ_ROW_ADDRESS,
                               .user_data = given->user_data};
  mini_scan *scan = NULL;
  MINI_TRY(
      mini_dataset_scan_fragments(s->dataset, fragments, count, &options, true, &scan, s->err));
  mini_status status = search_scan(s, scan);
  mini_scan_close(scan);
  return status;
}

static mini_status begin_search(search *s, const uint64_t *ids, size_t count, mini_arena *scratch) {
  s->ids = mini_arena_copy(scratch, ids, count * sizeof *ids);
  s->addresses = mini_arena_alloc(scratch, count * sizeof *ids);
  if (!s->ids || !s->addresses) return mini_arena_failure(scratch);
  MINI_TRY(mini_sort(scratch->context, s->ids, count, sizeof *ids, mini_compare_leading_u64));
  for (size_t i = 0; i < count; i++) {
    if (s->count == 0 || s->ids[i] != s->ids[s->count - 1]) s->ids[s->count++] = s->ids[i];
    s->addresses[i] = NOT_FOUND;
  }
  s->missing = s->count;
  return MINI_OK;
}

mini_status mini_keys_of_ids(mini_dataset *dataset, const uint64_t *ids, size_t count,
                             const mini_read_options *options, mini_arena *scratch, uint64_t *keys,
                             mini_error *err) {
  search s = {
      .dataset = dataset, .sequence.segments = mini_buffer_empty(options->context), .err = err};
  MINI_TRY(begin_search(&s, ids, count, scratch));
  mini_status status = mini_for_each_fragment(dataset, &options->cancel, search_fragment, &s, err);
  mini_sequence_free(&s.sequence);
  MINI_TRY(status);
  if (s.missing > 0) MINI_TRY(search_columns(&s, options, scratch));
  for (size_t i = 0; i < count; i++) {
    keys[i] = s.addresses[mini_lower_bound(s.ids, s.count, ids[i])];
    if (keys[i] != NOT_FOUND) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "version %" PRIu64 " has no row with the id %" PRIu64
                     ": it is unknown or deleted",
                     dataset->entry.version, ids[i]);
  }
  return mini_keys_of_addresses(dataset, keys, count, scratch, keys, err);
}
