#include "primitive/dictionary.h"

/* Gives the array entries of its own, so that more can be added. */
static mini_status unshare(mini_array *out) {
  if (!out->shared) return MINI_OK;
  mini_view entries = mini_array_flat_view(&out->shared->array);
  MINI_TRY(mini_array_append(out->children, &entries, (mini_range){0, entries.length}));
  mini_shared_array_release(out->shared);
  out->shared = NULL;
  return MINI_OK;
}

static mini_status key_for(mini_interner *interner, const mini_array *out, const mini_view *values,
                           uint64_t slot, uint64_t *key) {
  MINI_TRY(mini_intern(interner, values, slot, key));
  return *key < mini_field_key_capacity(out->field) ? MINI_OK : MINI_TOO_BIG;
}

static bool is_valid(const mini_array *out, uint64_t slot) {
  return !out->validity.nulls || mini_bit(out->validity.bits.data, slot);
}

/* Only the entries that are used join the merged dictionary. */
static mini_status remap_keys(mini_reading *reading, const mini_view *entries, uint64_t start,
                              mini_interner *interner, mini_array *out) {
  MINI_TRY(mini_workspace_spend(&reading->work, entries->length * sizeof(uint64_t)));
  reading->masks.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&reading->masks, entries->length * sizeof(uint64_t)));
  uint64_t *known = (uint64_t *)reading->masks.data; /* 1 + each entry's new key */
  size_t width = out->field->width;
  for (uint64_t slot = start; slot < out->length; slot++) {
    uint8_t *at = out->data.data + slot * width;
    uint64_t index = mini_load(at, width);
    if (!known[index] && is_valid(out, slot)) {
      MINI_TRY(key_for(interner, out, entries, index, &known[index]));
      known[index]++;
    }
    mini_store(at, width, known[index] - (known[index] != 0));
  }
  return MINI_OK;
}

static mini_status read_indices(mini_reading *reading, const mini_open_page *page, mini_rows rows,
                                mini_interner *interner, mini_array *out) {
  mini_shared_array *dictionary = mini_miniblock_dictionary(page->miniblock);
  uint64_t start = out->length;
  MINI_TRY(mini_page_read(reading, page, rows, &(mini_target){out, out, 0}));
  if (!out->shared && out->children->length == 0) {
    out->shared = mini_shared_array_retain(dictionary);
    return MINI_OK;
  }
  mini_view entries = mini_array_flat_view(&dictionary->array);
  if (out->shared) {
    mini_view first = mini_array_flat_view(&out->shared->array);
    if (out->shared == dictionary) return MINI_OK;
    MINI_TRY(mini_workspace_spend(&reading->work, entries.length));
    if (mini_view_equal(&first, &entries)) return MINI_OK;
  }
  if (out->field->ordered) return MINI_TOO_BIG;
  MINI_TRY(unshare(out));
  return remap_keys(reading, &entries, start, interner, out);
}

static mini_status intern_values(const mini_array *plain, mini_interner *interner,
                                 mini_array *out) {
  MINI_TRY(unshare(out));
  uint64_t start = out->length;
  MINI_TRY(mini_array_append_filler(out, plain->length));
  mini_view values = mini_array_flat_view(plain);
  size_t width = out->field->width;
  for (uint64_t i = 0; i < values.length; i++) {
    uint64_t key = 0;
    if (is_valid(out, start + i)) MINI_TRY(key_for(interner, out, &values, i, &key));
    mini_store(out->data.data + (start + i) * width, width, key);
  }
  return MINI_OK;
}

mini_status mini_dictionary_read(mini_reading *reading, const mini_open_page *page, mini_rows rows,
                                 mini_interner *interner, mini_array *out) {
  if (page->miniblock && mini_miniblock_dictionary(page->miniblock)) {
    return read_indices(reading, page, rows, interner, out);
  }
  /* A dictionary field has no other pages with values: their decoders have refused it. */
  if (page->constant && !mini_constant_has_value(&page->stored.layout, page->stored.page)) {
    return mini_page_read(reading, page, rows, &(mini_target){out, out, 0});
  }
  mini_array *plain = NULL;
  mini_status status =
      mini_array_create(reading->work.context, out->children->field, out->data.budget, &plain);
  if (status == MINI_OK) status = mini_page_read(reading, page, rows, &(mini_target){out, plain, 0});
  if (status == MINI_OK) status = intern_values(plain, interner, out);
  mini_array_free(plain);
  return status;
}
