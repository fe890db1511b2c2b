/* A descriptor is a kind, a position, a size, an id and a URI:
 *
 *   0 inline     in the data file
 *   1 packed     in side file `id` of the data file "<name>.lance": "<name>/<id>.blob"
 *   2 dedicated  the whole of such a side file
 *   3 external   at the absolute URI if `id` is 0, else at that path under base `id`. A size of 0
 *                means the whole object
 *   4 managed    at that path under the data file's root or base
 *   5 managed    at that path under base `id`
 *
 * One object is open at a time, so a batch of dedicated blobs cannot use up the descriptors. */
#include "dataset/blobs.h"

#include "base/error.h"

enum { KIND, POSITION, SIZE, BLOB_ID, BLOB_URI };
enum { INLINE, PACKED, DEDICATED, EXTERNAL, MANAGED, MANAGED_IN_BASE };

typedef struct descriptor {
  uint64_t kind;
  uint64_t position;
  uint64_t size;
  uint64_t id;
  mini_bytes uri;
} descriptor;

static uint64_t part_of(const mini_array *descriptors, size_t part, uint64_t slot) {
  const mini_array *child = &descriptors->children[part];
  return mini_load_uint(child->data.data + slot * child->field->width, child->field->width);
}

/* A null is an empty value in the data file. */
static descriptor descriptor_at(const mini_array *descriptors, uint64_t slot) {
  if (mini_array_is_null(descriptors, slot)) return (descriptor){0};
  mini_view uris = mini_array_flat_view(&descriptors->children[BLOB_URI]);
  uint64_t kind = part_of(descriptors, KIND, slot);
  return (descriptor){.kind = kind,
                      .position = kind == DEDICATED ? 0 : part_of(descriptors, POSITION, slot),
                      .size = part_of(descriptors, SIZE, slot),
                      .id = part_of(descriptors, BLOB_ID, slot),
                      .uri = mini_view_bytes(&uris, slot)};
}

static bool is_whole_object(const descriptor *blob) {
  return blob->kind == EXTERNAL && blob->size == 0;
}

static bool is_empty(const descriptor *blob) { return blob->size == 0 && !is_whole_object(blob); }

/* ---- Where a value lies ---- */

/* The id is written as 32 binary digits, the lowest first. */
static mini_status locate_side_file(const mini_blob_job *job, uint64_t id, mini_place *out,
                                    mini_error *err) {
  static const char suffix[] = ".lance";
  const char *name = job->entry->name;
  size_t size = strlen(name);
  if (size > strlen(suffix) && strcmp(name + size - strlen(suffix), suffix) == 0)
    size -= strlen(suffix);
  if (!mini_is_path_part((mini_bytes){(const uint8_t *)name, size}))
    return mini_fail(err, MINI_CORRUPT, "a data file of its name can have no side files");
  char digits[33] = {0};
  for (unsigned i = 0; i < 32; i++) digits[i] = (char)('0' + (id >> i & 1));
  mini_place relative;
  relative.path[0] = '\0';
  MINI_TRY(mini_place_append(&relative, err, "%.*s/%s.blob", (int)mini_min(size, MINI_MAX_PATH),
                             name, digits));
  return mini_data_folder_place(job->dataset, job->entry->base, relative.path, out, err);
}

static mini_status locate_relative(const mini_blob_job *job, int64_t base, mini_bytes uri,
                                   mini_place *out, mini_error *err) {
  int size = (int)mini_min(uri.size, MINI_MAX_PATH);
  if (!mini_is_relative_path(uri)) {
    return mini_fail(err, MINI_CORRUPT, "the path of a blob, \"%.*s\", does not stay in its folder",
                     size < 200 ? size : 200, (const char *)uri.data);
  }
  mini_place relative;
  relative.path[0] = '\0';
  MINI_TRY(mini_place_append(&relative, err, "%.*s", size, (const char *)uri.data));
  return mini_dataset_locate(job->dataset, base, relative.path, out, err);
}

static mini_status locate(const mini_blob_job *job, const descriptor *blob, mini_place *out,
                          mini_error *err) {
  switch (blob->kind) {
    case PACKED:
    case DEDICATED: return locate_side_file(job, blob->id, out, err);
    case EXTERNAL:
      if (blob->id) return locate_relative(job, (int64_t)blob->id, blob->uri, out, err);
      return mini_repository_locate(job->dataset->repository, blob->uri, "", out, err);
    case MANAGED: return locate_relative(job, job->entry->base, blob->uri, out, err);
    case MANAGED_IN_BASE: return locate_relative(job, (int64_t)blob->id, blob->uri, out, err);
    default:
      return mini_fail(err, MINI_UNSUPPORTED, "blobs of kind %" PRIu64 " are not supported",
                       blob->kind);
  }
}

/* ---- Walking the descriptors ---- */

typedef struct walk {
  const mini_blob_job *job;
  bool skip_local;   /* objects that need no planning are not opened */
  descriptor opened; /* what led to `input` */
  mini_input *input; /* NULL if it was skipped, or is pending */
  bool has_object;
  bool pending;
  uint64_t total;
  mini_array *out;
  mini_error *err;
} walk;

static mini_status open_object(walk *w, const descriptor *blob) {
  const mini_blob_job *job = w->job;
  if (w->has_object && blob->kind == w->opened.kind && blob->id == w->opened.id &&
      mini_bytes_equal(blob->uri, w->opened.uri)) {
    return MINI_OK;
  }
  mini_input_release(w->input);
  w->input = blob->kind == INLINE ? mini_input_retain(job->input) : NULL;
  w->opened = *blob;
  w->has_object = true;
  if (w->input) return MINI_OK;
  mini_place place;
  mini_status status = locate(job, blob, &place, w->err);
  if (status != MINI_OK) return mini_input_locate(job->input, status, w->err);
  if (w->skip_local && (place.store->host.flags & MINI_STORE_LOCAL)) return MINI_OK;
  uint64_t size = blob->kind == DEDICATED ? blob->size : MINI_SIZE_UNKNOWN;
  return mini_defer_pending(
      mini_dataset_open_object(job->dataset, &place, size, 0, job->group, &w->input, w->err),
      &w->pending);
}

/* Opens the value's object, and settles its size if that is open. */
static mini_status find_value(walk *w, descriptor *blob) {
  MINI_TRY(open_object(w, blob));
  if (!w->input) return MINI_OK;
  uint64_t size = w->input->source.size;
  if (is_whole_object(blob)) blob->size = size - mini_min(blob->position, size);
  return mini_input_locate(w->input, mini_input_check(w->input, blob->position, blob->size, w->err),
                           w->err);
}

static mini_status measure_value(walk *w, descriptor blob) {
  if (is_whole_object(&blob)) MINI_TRY(find_value(w, &blob));
  w->total = mini_add(w->total, blob.size);
  return MINI_OK;
}

static mini_status plan_value(walk *w, descriptor blob) {
  if (is_empty(&blob)) return MINI_OK;
  MINI_TRY(find_value(w, &blob));
  if (!w->input || mini_input_is_local(w->input)) return MINI_OK;
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_group_fetcher(w->job->group, w->input, &fetcher));
  MINI_TRY(
      mini_defer_pending(mini_fetch_later(fetcher, blob.position, blob.size, w->err), &w->pending));
  w->pending |= mini_fetcher_has_wants(fetcher);
  return MINI_OK;
}

static mini_status read_value(walk *w, descriptor blob) {
  mini_array *out = w->out;
  MINI_TRY(mini_array_append_filler(out, 1));
  if (is_empty(&blob)) return MINI_OK;
  MINI_TRY(find_value(w, &blob));
  assert(w->input); /* it was planned */
  MINI_TRY(mini_buffer_reserve(&out->data, blob.size));
  mini_fetcher spare;
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_brief_fetcher(w->job->group, w->input, out->data.context, &spare, &fetcher));
  mini_status status =
      mini_fetch_into(fetcher, blob.position, blob.size, mini_buffer_end(&out->data), w->err);
  MINI_TRY(mini_input_locate(w->input, status, w->err));
  out->data.size += blob.size;
  mini_store64(mini_buffer_end(&out->offsets) - sizeof(uint64_t), out->data.size);
  return MINI_OK;
}

static mini_status walk_values(walk *w, mini_status (*visit)(walk *, descriptor)) {
  const mini_array *descriptors = w->job->descriptors;
  mini_status status = MINI_OK;
  for (uint64_t i = 0; i < descriptors->length && status == MINI_OK; i++)
    status = visit(w, descriptor_at(descriptors, i));
  mini_input_release(w->input);
  return status == MINI_OK && w->pending ? MINI_PENDING : status;
}

mini_status mini_blobs_measure(const mini_blob_job *job, uint64_t *total, mini_error *err) {
  walk w = {.job = job, .total = *total, .err = err};
  mini_status status = walk_values(&w, measure_value);
  *total = w.total;
  return status;
}

mini_status mini_blobs_plan(const mini_blob_job *job, mini_error *err) {
  return walk_values(&(walk){.job = job, .skip_local = true, .err = err}, plan_value);
}

mini_status mini_blobs_read(const mini_blob_job *job, mini_array *out, mini_error *err) {
  assert(out->field->kind == MINI_KIND_BINARY && out->field->width == 8);
  uint64_t total = 0;
  MINI_TRY(mini_blobs_measure(job, &total, err));
  MINI_TRY(mini_buffer_reserve(&out->data, total));
  return walk_values(&(walk){.job = job, .out = out, .err = err}, read_value);
}
