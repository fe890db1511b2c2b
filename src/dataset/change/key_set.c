/* A key is compared as bytes. Floats are first made canonical, so that keys are equal just when a
 * filter finds them so: every NaN is the same, and so are both zeros. The parts of a composite key
 * are strung together, each behind its size. */
#include "dataset/change/key_set.h"

#include "arrow/import.h"
#include "arrow/schema.h"
#include "dataset/change/data_schema.h"

static mini_status find_key_field(const mini_field *root, const char *name, const mini_field **out,
                                  mini_error *err) {
  if (!name) return mini_fail(err, MINI_INVALID_ARGUMENT, "a key's name is NULL");
  MINI_TRY(mini_field_find(root, name, out, err));
  mini_kind kind = (*out)->kind;
  if ((*out)->parent == root && (kind == MINI_KIND_BOOL || kind == MINI_KIND_FIXED ||
                                 kind == MINI_KIND_BINARY || kind == MINI_KIND_DICTIONARY)) {
    return MINI_OK;
  }
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "\"%.200s\" cannot be a key: that must be a top-level column of plain values, "
                   "such as numbers or strings",
                   name);
}

mini_status mini_key_set_init(mini_key_set *set, mini_change *change, const mini_field *root,
                              const char *const *names, size_t count) {
  if (!names || count == 0)
    return mini_fail(change->err, MINI_INVALID_ARGUMENT, "an upsert needs a key");
  set->change = change;
  set->scratch = mini_buffer_empty(change->context);
  set->fields = mini_arena_array(&change->arena, count, sizeof(mini_field *));
  set->columns = mini_arena_array(&change->arena, count, sizeof *set->columns);
  if (!set->fields || !set->columns) return mini_arena_failure(&change->arena);
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(find_key_field(root, names[i], &set->fields[i], change->err));
    for (size_t before = 0; before < i; before++) {
      if (set->fields[before] != set->fields[i]) continue;
      return mini_fail(change->err, MINI_INVALID_ARGUMENT, "the key names \"%.200s\" twice",
                       names[i]);
    }
  }
  set->field_count = count;
  set->bytes = (mini_field){
      .name = "key", .format = "Z", .kind = MINI_KIND_BINARY, .width = 8, .node_count = 1};
  MINI_TRY(mini_array_create(change->context, &set->bytes, NULL, &set->keys));
  mini_interner_init(&set->interner, set->keys);
  return MINI_OK;
}

void mini_key_set_free(mini_key_set *set) {
  mini_interner_free(&set->interner);
  mini_array_free(set->keys);
  mini_buffer_free(&set->scratch);
}

/* ---- Keys as bytes ---- */

static uint64_t canonical_float(uint64_t bits, uint32_t width) {
  uint64_t infinity = width == 2 ? 0x7c00 : width == 4 ? 0x7f800000 : 0x7ff0000000000000;
  uint64_t magnitude = bits & mini_low_bits(8 * width - 1);
  if (magnitude > infinity) return infinity + 1;
  return magnitude == 0 ? 0 : bits;
}

/* False for a null. `*out` may point to `spare`. */
MINI_INLINE bool value_at(const mini_view *view, uint64_t slot, uint64_t *spare, mini_bytes *out) {
  if (!mini_view_is_valid(view, slot)) return false;
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    slot = mini_load_uint(mini_view_fixed(view, slot), view->field->width);
    view = view->children;
    if (!mini_view_is_valid(view, slot)) return false;
  }
  const mini_field *field = view->field;
  if (field->kind == MINI_KIND_BOOL) {
    *spare = mini_bit(view->data, view->offset + slot);
  } else if (field->number == MINI_NUMBER_FLOAT) {
    *spare =
        canonical_float(mini_load_uint(mini_view_fixed(view, slot), field->width), field->width);
  } else {
    *out = mini_view_bytes(view, slot);
    return true;
  }
  *out = (mini_bytes){(const uint8_t *)spare, sizeof *spare};
  return true;
}

/* `*null` is the first field that is null in the row, or else NULL. */
MINI_INLINE mini_status key_at(mini_key_set *set, uint64_t row, uint64_t *spare, mini_bytes *out,
                               const mini_field **null) {
  *null = NULL;
  set->scratch.size = 0;
  for (size_t i = 0; i < set->field_count; i++) {
    if (!value_at(&set->columns[i], row, spare, out)) *null = set->fields[i];
    if (*null || set->field_count == 1) return MINI_OK;
    MINI_TRY(mini_buffer_append(&set->scratch, &out->size, sizeof out->size));
    MINI_TRY(mini_buffer_append(&set->scratch, out->data, out->size));
  }
  *out = mini_buffer_bytes(&set->scratch);
  return MINI_OK;
}

/* ---- The input's keys ---- */

static mini_status add_key(mini_key_set *set, uint64_t row) {
  mini_error *err = set->change->err;
  uint64_t expected = set->keys->length;
  uint64_t spare = 0;
  mini_bytes key = {0};
  const mini_field *null = NULL;
  MINI_TRY(key_at(set, row, &spare, &key, &null));
  if (null) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "row %" PRIu64 ": its key \"%.200s\" is null",
                     expected, null->name);
  }
  uint64_t number = 0;
  MINI_TRY(mini_intern_bytes(&set->interner, key, &number));
  if (number == expected) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "row %" PRIu64 ": its key is repeated from row %" PRIu64, expected, number);
}

mini_status mini_key_set_add(mini_key_set *set, const mini_view *batch) {
  mini_range slots = mini_view_child_range(batch, (mini_range){0, batch->length});
  for (size_t i = 0; i < set->field_count; i++) {
    const mini_view *column = &batch->children[set->fields[i] - batch->field->children];
    const mini_field *packed = NULL;
    MINI_TRY(mini_view_check(set->change->context->cpu, column, slots, &packed, set->change->err));
    set->columns[i] = mini_view_slice(column, slots.start, batch->length);
  }
  for (uint64_t row = 0; row < batch->length; row++) MINI_TRY(add_key(set, row));
  return MINI_OK;
}

/* ---- The dataset's keys ---- */

/* `batch` has the key's columns, in their order. */
static mini_status search_batch(mini_key_set *set, const mini_view *batch, const mini_scan *scan,
                                mini_buffer *matches) {
  for (size_t i = 0; i < set->field_count; i++)
    set->columns[i] = mini_view_slice(&batch->children[i], batch->offset, batch->length);
  mini_view known = mini_array_flat_view(set->keys);
  size_t count = 0;
  const mini_range *addresses = mini_scan_batch_ranges(scan, &count);
  uint64_t row = 0;
  for (size_t i = 0; i < count; i++) {
    for (mini_key_match match = {addresses[i].start, 0}; match.address < addresses[i].stop;
         match.address++, row++) {
      uint64_t spare = 0;
      mini_bytes key = {0};
      const mini_field *null = NULL;
      MINI_TRY(key_at(set, row, &spare, &key, &null));
      if (!null && mini_interner_find(&set->interner, &known, key, &match.key))
        MINI_TRY(mini_buffer_append(matches, &match, sizeof match));
    }
  }
  return MINI_OK;
}

static mini_status search_scan(mini_key_set *set, mini_scan *scan, mini_arena *arena,
                               mini_buffer *matches) {
  mini_error *err = set->change->err;
  mini_field *root = NULL;
  MINI_TRY(mini_fields_of_scan(scan, arena, &root, err));
  mini_view *views = mini_arena_array(arena, root->node_count, sizeof *views);
  if (!views) return mini_arena_failure(arena);
  mini_status status = MINI_OK;
  while (status == MINI_OK && matches->size / sizeof(mini_key_match) <= set->keys->length) {
    struct ArrowArray batch;
    MINI_TRY(mini_scan_next(scan, &batch, err));
    if (!batch.release) break;
    status = mini_view_import(root, &batch, views, err);
    if (status == MINI_OK) status = search_batch(set, views, scan, matches);
    batch.release(&batch);
  }
  return status;
}

static mini_status start_scan(const mini_key_set *set, mini_dataset *dataset,
                              const size_t *fragments, size_t count, mini_arena *arena,
                              mini_scan **out) {
  int32_t *ids = mini_arena_array(arena, set->field_count, sizeof *ids);
  if (!ids) return mini_arena_failure(arena);
  for (size_t i = 0; i < set->field_count; i++) ids[i] = set->fields[i]->id;
  mini_read_options options = mini_change_reading(set->change);
  options.columns = &(mini_columns){.field_ids = ids, .count = set->field_count};
  options.blobs = MINI_BLOBS_AS_BYTES;
  return mini_dataset_scan_fragments(dataset, fragments, count, &options, true, out,
                                     set->change->err);
}

mini_status mini_key_set_search(mini_key_set *set, mini_dataset *dataset, const size_t *fragments,
                                size_t count, mini_buffer *matches) {
  if (count == 0) return MINI_OK;
  mini_arena arena = mini_arena_empty(set->change->context);
  mini_scan *scan = NULL;
  mini_status status = start_scan(set, dataset, fragments, count, &arena, &scan);
  if (status == MINI_OK) status = search_scan(set, scan, &arena, matches);
  mini_scan_close(scan);
  mini_arena_free(&arena);
  return status;
}
