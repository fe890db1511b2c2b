#include "primitive/dictionary.h"

#include "page/rekey.h"

static bool is_valid(const mini_array *out, uint64_t slot) {
  return !out->validity.nulls || mini_bit(out->validity.bits.data, slot);
}

static mini_status read_indices(mini_read_worker *worker, const mini_open_page *page,
                                mini_rows rows, mini_interner *interner, mini_array *out) {
  mini_shared_array *dictionary = mini_miniblock_dictionary(page->miniblock);
  uint64_t start = out->length;
  MINI_TRY(mini_page_read(worker, page, rows, &(mini_target){out, out, 0}));
  bool shares = false;
  MINI_TRY(mini_keys_share(&worker->work, dictionary, out, &shares));
  if (shares) return MINI_OK;
  if (out->field->ordered) return MINI_TOO_BIG;
  MINI_TRY(mini_keys_unshare(worker, interner, start, out));
  mini_view entries = mini_array_flat_view(&dictionary->array);
  return mini_keys_remap(worker, interner, &entries, (mini_range){start, out->length}, out);
}

static mini_status intern_values(mini_read_worker *worker, const mini_array *plain,
                                 mini_interner *interner, mini_array *out) {
  uint64_t start = out->length;
  MINI_TRY(mini_keys_unshare(worker, interner, start, out));
  MINI_TRY(mini_array_append_filler(out, plain->length));
  mini_view values = mini_array_flat_view(plain);
  size_t width = out->field->width;
  for (uint64_t i = 0; i < values.length; i++) {
    uint64_t key = 0;
    if (is_valid(out, start + i)) MINI_TRY(mini_key_for(interner, out, &values, i, &key));
    mini_store_uint(out->data.data + (start + i) * width, width, key);
  }
  return MINI_OK;
}

mini_status mini_dictionary_read(mini_read_worker *worker, const mini_open_page *page,
                                 mini_rows rows, mini_interner *interner, mini_array *out) {
  if (page->miniblock && mini_miniblock_dictionary(page->miniblock)) {
    return read_indices(worker, page, rows, interner, out);
  }
  /* A dictionary field has no other pages with values: their decoders have refused it. */
  if (page->constant && !mini_constant_has_value(&page->stored.layout, page->stored.page)) {
    return mini_page_read(worker, page, rows, &(mini_target){out, out, 0});
  }
  mini_array *plain = NULL;
  mini_status status =
      mini_array_create(worker->work.context, out->children->field, out->data.budget, &plain);
  if (status == MINI_OK) status = mini_page_read(worker, page, rows, &(mini_target){out, plain, 0});
  if (status == MINI_OK) status = intern_values(worker, plain, interner, out);
  mini_array_free(plain);
  return status;
}
