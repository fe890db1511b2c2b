#include "page/rekey.h"

mini_status mini_keys_share(mini_workspace *work, mini_shared_array *dictionary, mini_array *out,
                            bool *shares) {
  if (!out->shared && out->children->length == 0)
    out->shared = mini_shared_array_retain(dictionary);
  *shares = out->shared == dictionary;
  if (*shares || !out->shared) return MINI_OK;
  mini_view first = mini_array_flat_view(&out->shared->array);
  mini_view entries = mini_array_flat_view(&dictionary->array);
  MINI_TRY(mini_workspace_spend(work, entries.length));
  *shares = mini_view_equal(&first, &entries);
  return MINI_OK;
}

mini_status mini_keys_unshare(mini_read_worker *worker, mini_interner *interner, uint64_t count,
                              mini_array *out) {
  if (!out->shared) return MINI_OK;
  mini_view entries = mini_array_flat_view(&out->shared->array);
  MINI_TRY(out->field->ordered
               ? mini_array_append(out->children, &entries, (mini_range){0, entries.length})
               : mini_keys_remap(worker, interner, &entries, (mini_range){0, count}, out));
  mini_shared_array_release(out->shared);
  out->shared = NULL;
  return MINI_OK;
}

mini_status mini_key_for(mini_interner *interner, const mini_array *out, const mini_view *values,
                         uint64_t slot, uint64_t *key) {
  MINI_TRY(mini_intern(interner, values, slot, key));
  return *key < mini_field_key_capacity(out->field) ? MINI_OK : MINI_TOO_BIG;
}

mini_status mini_keys_remap(mini_read_worker *worker, mini_interner *interner,
                            const mini_view *entries, mini_range slots, mini_array *out) {
  MINI_TRY(mini_workspace_spend(&worker->work, entries->length * sizeof(uint64_t)));
  worker->masks.size = 0;
  MINI_TRY(mini_buffer_append_zeros(&worker->masks, entries->length * sizeof(uint64_t)));
  uint64_t *known = (uint64_t *)worker->masks.data; /* 1 + each entry's new key */
  const uint8_t *valid = mini_validity_bits(&out->validity);
  size_t width = out->field->width;
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    uint8_t *at = out->data.data + slot * width;
    uint64_t key = 0;
    if (!valid || mini_bit(valid, slot)) {
      uint64_t index = mini_load_uint(at, width);
      if (!known[index]) {
        MINI_TRY(mini_key_for(interner, out, entries, index, &key));
        known[index] = key + 1;
      }
      key = known[index] - 1;
    }
    mini_store_uint(at, width, key);
  }
  return MINI_OK;
}
