#include "primitive/blob.h"

#include "base/error.h"

static uint64_t part_of(const mini_array *descriptors, size_t part, uint64_t slot) {
  const mini_array *child = &descriptors->children[part];
  return mini_load_uint(child->data.data + slot * child->field->width, child->field->width);
}

static mini_status check_blob(mini_read_worker *worker, uint32_t tag, mini_extent blob,
                              const uint8_t *data) {
  uint32_t crc = mini_load32(data + blob.size);
  MINI_TRY(mini_check_checksum(worker, (mini_bytes){data, blob.size}, 0, crc, "a blob"));
  if (!tag) return MINI_OK;
  uint32_t seal = mini_load32(data + blob.size + MINI_BLOB_CHECKSUM_BYTES);
  if (seal == mini_blob_seal(worker->work.context->cpu, tag, crc, blob.offset)) return MINI_OK;
  return mini_refuse_stray(worker, "a blob");
}

/* Appends one value, whose checksum may follow it in the file. */
static mini_status append_blob(mini_read_worker *worker, const mini_open_page *page,
                               mini_extent blob, mini_array *out) {
  mini_error *err = worker->work.err;
  bool checksummed = page->blob_checksums && worker->checksums && blob.size;
  uint64_t trailer = MINI_BLOB_CHECKSUM_BYTES + (page->blob_tag ? MINI_BLOB_SEAL_BYTES : 0);
  uint64_t size = mini_add(blob.size, checksummed ? trailer : 0);
  if (size && mini_add(blob.offset, size) > worker->catalog->input->source.size) {
    return mini_fail(err, MINI_CORRUPT,
                     "a blob of %" PRIu64 " bytes at %" PRIu64 " lies outside the file", blob.size,
                     blob.offset);
  }
  if (!out) return size ? mini_fetch_later(worker->fetcher, blob.offset, size, err) : MINI_OK;
  MINI_TRY(mini_check_cancel(&worker->cancel));
  MINI_TRY(mini_array_check_reach(out, out->data.size + blob.size));
  MINI_TRY(mini_array_append_filler(out, 1));
  MINI_TRY(mini_buffer_reserve(&out->data, size));
  uint8_t *into = mini_buffer_end(&out->data);
  if (size) MINI_TRY(mini_fetch_into(worker->fetcher, blob.offset, size, into, err));
  out->data.size += blob.size;
  mini_store_uint(mini_buffer_end(&out->offsets) - out->field->width, out->field->width,
                  out->data.size);
  return checksummed ? check_blob(worker, page->blob_tag, blob, into) : MINI_OK;
}

/* A plan has to see the descriptors too, so it first asks for all of them, and goes on only if
 * they are at hand. It has no batch whose budget would bound them, and gives them their own, which
 * ends with this call: the table must not grow afterwards. */
static mini_status plan_descriptors(mini_read_worker *worker, const mini_open_page *page,
                                    mini_rows rows, mini_array **table) {
  uint64_t wanted = worker->fetcher->wanted.size;
  MINI_TRY(mini_page_read(worker, page, rows, NULL));
  if (worker->fetcher->wanted.size > wanted) return MINI_PENDING;
  mini_budget budget;
  atomic_init(&budget.left, (int_fast64_t)mini_min(worker->work.allowance / 4, INT64_MAX));
  MINI_TRY(mini_array_create(worker->work.context, page->stored.field, &budget, table));
  mini_status status = mini_page_read(worker, page, rows, &(mini_target){*table, *table, 0});
  if (status != MINI_OK && status != MINI_TOO_BIG) return status;
  return mini_workspace_spend(&worker->work,
                              status == MINI_OK ? mini_array_size(*table) : UINT64_MAX);
}

/* Decodes descriptors into a table of their own. */
static mini_status read_descriptors(mini_read_worker *worker, const mini_open_page *page,
                                    mini_rows rows, mini_array *out, bool own_levels,
                                    mini_array **descriptors) {
  if (!out) return plan_descriptors(worker, page, rows, descriptors);
  MINI_TRY(
      mini_array_create(worker->work.context, page->stored.field, out->data.budget, descriptors));
  mini_target target = {own_levels ? *descriptors : out, *descriptors, 0};
  return mini_page_read(worker, page, rows, &target);
}

/* The file row of the descriptor in `slot`, for a message; outside lists, slots are rows. */
static mini_status locate_slot(const mini_read_worker *worker, const mini_open_page *page,
                               mini_rows rows, uint64_t slot, mini_status status) {
  if (status == MINI_OK || page->stored.nesting.max_rep) return status;
  for (; slot >= mini_range_size(*rows.ranges); rows.ranges++)
    slot -= mini_range_size(*rows.ranges);
  uint64_t row = rows.ranges->start + slot;
  return mini_page_locate(&page->stored, (mini_range){row, row + 1}, status, worker->work.err);
}

static mini_status append_nesting(mini_read_worker *worker, const mini_open_page *page,
                                  const mini_array *descriptors, mini_array *out) {
  uint64_t count = descriptors->length;
  worker->def.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&worker->def, (count + 64) * sizeof(uint16_t)));
  uint16_t *def = (uint16_t *)worker->def.data;
  mini_nesting nesting = page->blob_nesting;
  for (uint64_t i = 0; i < count; i++) {
    if (part_of(descriptors, 1, i) == 0)
      def[i] = (uint16_t)(part_of(descriptors, 0, i) >> MINI_BLOB_DEF_SHIFT);
  }
  /* Lance 0.38 can give a page the layers of another, which declare no nulls. */
  mini_layer nullable = {.null_code = 1, .reach = 1, .spread = 1};
  if (nesting.count == 1) nesting = (mini_nesting){.layers = &nullable, .count = 1, .max_def = 1};
  return mini_unshred(&worker->work, &nesting, NULL, def, count, out);
}

static mini_status resolve(mini_read_worker *worker, const mini_field *field,
                           const mini_open_page *page, mini_rows rows,
                           const mini_array *descriptors, mini_array *out) {
  if (out) MINI_TRY(append_nesting(worker, page, descriptors, out));
  if (field->kind == MINI_KIND_STRUCT) {
    mini_view views[3];
    return mini_array_append_values(out, mini_array_view(descriptors, views),
                                    (mini_range){0, descriptors->length});
  }
  for (uint64_t i = 0; i < descriptors->length; i++) {
    mini_extent blob = {part_of(descriptors, 0, i), part_of(descriptors, 1, i)};
    MINI_TRY(locate_slot(worker, page, rows, i, append_blob(worker, page, blob, out)));
  }
  return MINI_OK;
}

mini_status mini_blob_read(mini_read_worker *worker, const mini_field *field,
                           const mini_open_page *page, mini_rows rows, mini_array *out) {
  if (!out && field->kind == MINI_KIND_STRUCT) return mini_page_read(worker, page, rows, NULL);
  mini_array *descriptors = NULL;
  mini_status status = read_descriptors(worker, page, rows, out, true, &descriptors);
  if (status == MINI_OK) status = resolve(worker, field, page, rows, descriptors, out);
  mini_array_free(descriptors);
  return status;
}

enum { KIND, POSITION, SIZE, BLOB_ID, BLOB_URI };

static mini_status refuse_outside(const mini_array *descriptors, uint64_t slot, mini_error *err) {
  mini_view uris = mini_array_flat_view(&descriptors->children[BLOB_URI]);
  mini_bytes uri = mini_view_bytes(&uris, slot);
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the blob lies outside this file (kind %" PRIu64 ", position %" PRIu64
                   ", size %" PRIu64 ", blob_id %" PRIu64
                   ", blob_uri \"%.*s\"); read the column as descriptors",
                   part_of(descriptors, KIND, slot), part_of(descriptors, POSITION, slot),
                   part_of(descriptors, SIZE, slot), part_of(descriptors, BLOB_ID, slot),
                   (int)mini_min(uri.size, 300), (const char *)uri.data);
}

/* A null's descriptor is filler: zeros, which mean an empty value in this file. */
static mini_status resolve_v2(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                              const mini_array *descriptors, mini_array *out) {
  for (uint64_t i = 0; i < descriptors->length; i++) {
    mini_extent blob = {part_of(descriptors, POSITION, i), part_of(descriptors, SIZE, i)};
    mini_status status = part_of(descriptors, KIND, i) == 0
                             ? append_blob(worker, page, blob, out)
                             : refuse_outside(descriptors, i, worker->work.err);
    MINI_TRY(locate_slot(worker, page, rows, i, status));
  }
  return MINI_OK;
}

mini_status mini_blob_v2_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                              mini_array *out) {
  mini_array *descriptors = NULL;
  mini_status status = read_descriptors(worker, page, rows, out, false, &descriptors);
  if (status == MINI_OK) status = resolve_v2(worker, page, rows, descriptors, out);
  mini_array_free(descriptors);
  return status;
}
