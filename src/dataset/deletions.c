#include "dataset/deletions.h"

#include "base/bits.h"
#include "base/error.h"
#include "dataset/arrow_deletions.h"
#include "dataset/roaring.h"

static void destroy(mini_cached *cached) {
  mini_live_rows *self = (mini_live_rows *)cached;
  mini_context *context = self->bits.context;
  mini_buffer_free(&self->bits);
  mini_free(context, self, sizeof *self);
}

/* Marks the deleted rows, and then turns every bit over. */
static mini_status decode(const mini_fragment_entry *fragment, mini_bytes stored, bool roaring,
                          mini_live_rows *out, mini_error *err) {
  uint64_t rows = fragment->physical_rows;
  uint64_t count = mini_ceil_div(rows, 64);
  MINI_TRY(mini_buffer_append_zeros(&out->bits, count * 8));
  uint64_t *words = (uint64_t *)out->bits.data;
  MINI_TRY(roaring ? mini_roaring_mark(stored, rows, words, err)
                   : mini_arrow_deletions_mark(out->bits.context, stored, rows, words, err));
  out->deleted = mini_bits_count(out->bits.data, 0, rows);
  for (uint64_t i = 0; i < count; i++) words[i] = ~words[i];
  if (rows % 64) words[count - 1] &= mini_low_bits(rows % 64);
  if (fragment->deleted_rows == 0 || fragment->deleted_rows == out->deleted) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "it deletes %" PRIu64 " rows, but the manifest says %" PRIu64,
                   out->deleted, fragment->deleted_rows);
}

static mini_status create(const mini_dataset *dataset, const mini_fragment_entry *fragment,
                          mini_bytes stored, bool roaring, mini_live_rows **out, mini_error *err) {
  if (fragment->physical_rows / 8 > dataset->repository->max_metadata_bytes) {
    return mini_fail(err, MINI_LIMIT,
                     "a bit for each of %" PRIu64 " rows is over max_metadata_bytes",
                     fragment->physical_rows);
  }
  mini_status status = MINI_OK;
  mini_live_rows *self = mini_alloc(dataset->context, sizeof *self, &status);
  if (!self) return status;
  *self = (mini_live_rows){.cached = {.references = 1, .destroy = destroy},
                           .bits = mini_buffer_empty(dataset->context)};
  status = decode(fragment, stored, roaring, self, err);
  self->cached.bytes = sizeof *self + self->bits.capacity;
  if (status == MINI_OK) *out = self;
  if (status != MINI_OK) destroy(&self->cached);
  return status;
}

static mini_status read_file(const mini_dataset *dataset, const mini_fragment_entry *fragment,
                             mini_input *input, mini_fetcher *fetcher, mini_live_rows **out,
                             mini_error *err) {
  uint64_t size = input->source.size;
  if (size > dataset->repository->max_metadata_bytes) {
    return mini_fail(err, MINI_LIMIT, "its %" PRIu64 " bytes are over max_metadata_bytes", size);
  }
  mini_buffer scratch = mini_buffer_empty(dataset->context);
  mini_bytes stored;
  mini_status status = mini_fetch(fetcher, 0, size, &scratch, &stored, err);
  if (status == MINI_OK)
    status = create(dataset, fragment, stored, fragment->deletions.roaring, out, err);
  mini_buffer_free(&scratch);
  return status;
}

static mini_status open_file(mini_dataset *dataset, const mini_fragment_entry *fragment,
                             mini_fetch_group *group, mini_live_rows **out, mini_error *err) {
  mini_place place;
  MINI_TRY(mini_deletion_file_place(dataset, fragment, &place, err));
  mini_input *input = NULL;
  MINI_TRY(mini_dataset_open_object(dataset, &place, MINI_SIZE_UNKNOWN, MINI_OPEN_WHOLE, group,
                                    &input, err));
  mini_fetcher spare;
  mini_fetcher *fetcher = NULL;
  mini_status status = mini_brief_fetcher(group, input, dataset->context, &spare, &fetcher);
  if (status == MINI_OK) status = read_file(dataset, fragment, input, fetcher, out, err);
  status = mini_input_locate(input, status, err);
  mini_input_release(input);
  return status;
}

mini_status mini_live_rows_open(mini_dataset *dataset, size_t fragment, mini_fetch_group *group,
                                mini_live_rows **out, mini_error *err) {
  const mini_fragment_entry *entry = &dataset->manifest.fragments[fragment];
  *out = NULL;
  if (!entry->deletions.message.data) return MINI_OK;
  size_t slot = dataset->manifest.file_count + fragment;
  *out = (mini_live_rows *)mini_fragment_cache_find(&dataset->cache, slot);
  if (*out) return MINI_OK;
  if (entry->deletions.bitmap.data) {
    mini_status status = create(dataset, entry, entry->deletions.bitmap, true, out, err);
    MINI_TRY(mini_locate_fragment(dataset, entry, status, err));
  } else {
    MINI_TRY(open_file(dataset, entry, group, out, err));
  }
  mini_fragment_cache_add(&dataset->cache, slot, &(*out)->cached);
  return MINI_OK;
}

void mini_live_rows_release(mini_live_rows *live) { mini_cached_release((mini_cached *)live); }

typedef struct loading {
  mini_dataset *dataset;
  size_t fragment;
  mini_live_rows **out;
} loading;

static mini_status load(void *state, mini_fetch_group *group, mini_error *err) {
  loading *self = state;
  return mini_live_rows_open(self->dataset, self->fragment, group, self->out, err);
}

mini_status mini_live_rows_load(mini_dataset *dataset, size_t fragment, const mini_cancel *cancel,
                                mini_live_rows **out, mini_error *err) {
  *out = NULL;
  return mini_run_fetching(dataset->context, cancel, load, &(loading){dataset, fragment, out}, err);
}
