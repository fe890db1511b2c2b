/* Dictionary pages. Under a string field, key 0 is null and key k is item k - 1. Under a dictionary
 * field, key k is item k, and a null is a null item or a null key. Both are first turned into
 * slots of the state's dictionary, where 0 is null. */
#include "arrow/export.h"
#include "page/rekey.h"
#include "v2_0/page.h"

enum { SHORT_STRING_BYTES = 32, SMALL_DICTIONARY = 1024 };

typedef struct slots {
  uint32_t *at;
  uint64_t count;
  mini_view dictionary;
} slots;

/* Gives the greatest key. */
MINI_INLINE uint64_t widen_keys(const uint8_t *restrict keys, uint64_t count, uint32_t bias,
                                uint32_t *restrict to, size_t width) {
  uint64_t greatest = 0;
  uint8_t greatest_byte = 0; /* kept apart, so that the common width vectorises */
  for (uint64_t i = 0; i < count; i++) {
    uint64_t key = mini_load_uint(keys + i * width, width);
    if (width == 1) greatest_byte = keys[i] > greatest_byte ? keys[i] : greatest_byte;
    if (width > 1) greatest = mini_max(greatest, key);
    to[i] = (uint32_t)key + bias;
  }
  return greatest | greatest_byte;
}

static uint64_t widen(const mini_array *keys, uint32_t bias, uint32_t *to) {
  switch (keys->field->width) {
    case 1: return widen_keys(keys->data.data, keys->length, bias, to, 1);
    case 2: return widen_keys(keys->data.data, keys->length, bias, to, 2);
    case 4: return widen_keys(keys->data.data, keys->length, bias, to, 4);
    default: return widen_keys(keys->data.data, keys->length, bias, to, 8);
  }
}

static mini_status keys_to_slots(const mini_v2_page *page, mini_array *keys, slots *out) {
  mini_buffer *room = &page->worker->rep;
  MINI_TRY(mini_buffer_reset(room, mini_mul(keys->length, sizeof(uint32_t))));
  *out =
      (slots){(uint32_t *)room->data, keys->length, mini_array_flat_view(page->state->dictionary)};
  uint32_t bias = page->field->kind == MINI_KIND_DICTIONARY;
  mini_array_blank_nulls(keys);
  uint64_t greatest = widen(keys, bias, out->at);
  if (keys->validity.nulls < keys->length && greatest >= out->dictionary.length - bias) {
    return mini_fail(page->err, MINI_CORRUPT,
                     "the key %" PRIu64 " is past a dictionary of %" PRIu64 " items", greatest,
                     out->dictionary.length - 1);
  }
  if (out->dictionary.field->kind == MINI_KIND_NULL)
    memset(out->at, 0, out->count * sizeof *out->at);
  for (uint64_t i = 0; keys->validity.nulls && i < out->count; i++) {
    out->at[i] *= mini_bit(keys->validity.bits.data, i);
  }
  for (uint64_t i = 0; out->dictionary.validity && i < out->count; i++) {
    out->at[i] *= mini_bit(out->dictionary.validity, out->at[i]);
  }
  return MINI_OK;
}

static mini_status append_validity(const mini_v2_page *page, const slots *s, mini_array *out) {
  uint32_t any_null = 0;
  for (uint64_t i = 0; i < s->count; i++) any_null |= s->at[i] == 0;
  if (!any_null) return mini_validity_append(&out->validity, NULL, 0, s->count);
  mini_buffer *bits = &page->worker->def;
  MINI_TRY(mini_buffer_reset(bits, mini_bytes_for_bits(s->count)));
  for (uint64_t first = 0; first < s->count; first += 64) {
    uint64_t valid = 0;
    for (uint64_t i = mini_min(first + 64, s->count); i-- > first;)
      valid = 2 * valid + (s->at[i] != 0);
    mini_store64(bits->data + first / 8, valid);
  }
  return mini_validity_append(&out->validity, bits->data, 0, s->count);
}

/* `width` is that of the offsets, in the dictionary as in `out`. */
MINI_INLINE mini_status gather_strings(const slots *s, mini_array *out, size_t width) {
  const uint8_t *starts = s->dictionary.offsets;
  const uint8_t *text = s->dictionary.data;
  const uint32_t *at = s->at;
  uint64_t count = s->count;
  uint64_t end = out->data.size;
  uint64_t bytes = 0;
  for (uint64_t i = 0; i < count; i++) {
    const uint8_t *start = starts + at[i] * width;
    bytes = mini_add(bytes, mini_load_uint(start + width, width) - mini_load_uint(start, width));
  }
  MINI_TRY(mini_array_check_reach(out, mini_add(end, bytes)));
  MINI_TRY(mini_array_reserve_offsets(out, count));
  MINI_TRY(mini_buffer_reserve(&out->data, bytes));
  uint8_t *offsets = mini_buffer_end(&out->offsets);
  uint8_t *data = out->data.data;
  for (uint64_t i = 0; i < count; i++) {
    uint64_t start = mini_load_uint(starts + at[i] * width, width);
    uint64_t size = mini_load_uint(starts + at[i] * width + width, width) - start;
    memcpy(data + end, text + start, SHORT_STRING_BYTES); /* both have slack */
    if (size > SHORT_STRING_BYTES) memcpy(data + end, text + start, size);
    end += size;
    mini_store_uint(offsets + i * width, width, end);
  }
  out->offsets.size += count * width;
  out->data.size = end;
  return MINI_OK;
}

static mini_status copy_valid_items(const mini_view *dictionary, mini_array *values) {
  for (uint64_t start = 1; start < dictionary->length;) {
    uint64_t stop = dictionary->validity
                        ? mini_bits_find(dictionary->validity, start, dictionary->length, false)
                        : dictionary->length;
    MINI_TRY(mini_array_append(values, dictionary, (mini_range){start, stop}));
    start = stop + 1;
  }
  return MINI_OK;
}

/* The page's items as batches share them. Threads that race make the same. */
static mini_status find_entries(const mini_v2_page *page, const mini_view *dictionary,
                                mini_shared_array **out) {
  mini_v2_state *state = page->state;
  *out = atomic_load(&state->entries);
  if (*out) return MINI_OK;
  mini_shared_array *made = NULL;
  MINI_TRY(mini_workspace_spend(&page->worker->work, mini_array_size(state->dictionary)));
  MINI_TRY(mini_shared_array_create(state->arena.context, dictionary->field, &made));
  mini_status status = copy_valid_items(dictionary, &made->array);
  if (status == MINI_OK) status = mini_array_check_text(&made->array, page->err);
  if (status == MINI_OK && atomic_compare_exchange_strong(&state->entries, out, made)) {
    *out = made;
  } else {
    mini_shared_array_release(made);
  }
  return status;
}

static mini_status try_to_share(const mini_v2_page *page, const mini_view *dictionary,
                                mini_array *out, bool *shares) {
  uint64_t items = dictionary->length - 1 - page->state->dictionary->validity.nulls;
  if (out->children->length > 0 || items > mini_field_key_capacity(out->field)) return MINI_OK;
  mini_shared_array *entries = NULL;
  MINI_TRY(find_entries(page, dictionary, &entries));
  return mini_keys_share(&page->worker->work, entries, out, shares);
}

/* Makes a table of the key for each slot, UINT64_MAX where none is given yet. It is not worth it,
 * and `*keys` stays NULL, if the rows use little of a large dictionary. */
static mini_status prepare_keys(const mini_v2_page *page, const slots *s, mini_array *out,
                                mini_interner *merged, uint64_t **keys) {
  const mini_view *dictionary = &s->dictionary;
  if (dictionary->field->kind == MINI_KIND_NULL) return MINI_OK;
  bool sparse = dictionary->length > SMALL_DICTIONARY + 8 * s->count;
  if (sparse && !out->field->ordered && !out->shared) return MINI_OK;
  bool shares = false;
  MINI_TRY(try_to_share(page, dictionary, out, &shares));
  if (!shares) MINI_TRY(mini_keys_unshare(page->worker, merged, out->length, out));
  mini_buffer *table = &page->worker->masks;
  MINI_TRY(mini_workspace_spend(&page->worker->work, dictionary->length * sizeof **keys));
  MINI_TRY(mini_buffer_reset(table, dictionary->length * sizeof **keys));
  *keys = memset(table->data, 0xff, dictionary->length * sizeof **keys);
  (*keys)[0] = 0;
  for (uint64_t slot = 1, key = 0; shares && slot < dictionary->length; slot++) {
    if (mini_view_is_valid(dictionary, slot)) (*keys)[slot] = key++;
  }
  return MINI_OK;
}

static mini_status gather_keys(const mini_v2_page *page, const slots *s, mini_array *out,
                               mini_interner *merged) {
  size_t width = out->field->width;
  uint64_t *keys = NULL;
  MINI_TRY(prepare_keys(page, s, out, merged, &keys));
  MINI_TRY(mini_buffer_reserve(&out->data, s->count * width));
  uint8_t *to = mini_buffer_end(&out->data);
  for (uint64_t i = 0; i < s->count; i++) {
    uint32_t slot = s->at[i];
    uint64_t key = keys ? keys[slot] : slot ? UINT64_MAX : 0;
    if (MINI_UNLIKELY(key == UINT64_MAX)) {
      MINI_TRY(mini_key_for(merged, out, &s->dictionary, slot, &key));
      if (keys) keys[slot] = key;
    }
    mini_store_uint(to + i * width, width, key);
  }
  out->data.size += s->count * width;
  return MINI_OK;
}

static mini_status read_through_keys(const mini_v2_page *page, mini_rows rows, mini_array *keys,
                                     mini_array *out, mini_interner *merged) {
  bool as_keys = out->field->kind == MINI_KIND_DICTIONARY;
  /* The output's budget is to stop a huge request before any scratch memory is spent on it. */
  uint64_t count = mini_v2_count(rows);
  MINI_TRY(as_keys ? mini_buffer_reserve(&out->data, mini_mul(count, out->field->width))
                   : mini_array_reserve_offsets(out, count));
  MINI_TRY(mini_v2_read_values(page, page->state->root.index, rows, keys));
  slots s;
  MINI_TRY(keys_to_slots(page, keys, &s));
  if (as_keys) {
    MINI_TRY(gather_keys(page, &s, out, merged));
  } else {
    MINI_TRY(out->field->width == 4 ? gather_strings(&s, out, 4) : gather_strings(&s, out, 8));
  }
  out->length += count;
  return append_validity(page, &s, out);
}

mini_status mini_v2_read_dictionary(const mini_v2_page *page, mini_rows rows, mini_array *out,
                                    mini_interner *merged) {
  const mini_node *index = page->state->root.index;
  if (!out) return mini_v2_read_values(page, index, rows, NULL);
  mini_field key_field = {
      .kind = MINI_KIND_FIXED, .width = (uint32_t)mini_max(index->bits / 8, 1), .node_count = 1};
  mini_array *keys = NULL;
  MINI_TRY(mini_array_create(page->worker->work.context, &key_field, NULL, &keys));
  mini_status status = read_through_keys(page, rows, keys, out, merged);
  mini_array_free(keys);
  return status;
}

static mini_status intern_values(const mini_v2_page *page, mini_rows rows, mini_array *plain,
                                 mini_array *out, mini_interner *merged) {
  MINI_TRY(mini_v2_read_values(page, &page->state->root, rows, plain));
  MINI_TRY(mini_keys_unshare(page->worker, merged, out->length, out));
  mini_view view = mini_array_flat_view(plain);
  for (uint64_t slot = 0; slot < view.length; slot++) {
    uint64_t key = 0;
    if (mini_view_is_valid(&view, slot)) MINI_TRY(mini_key_for(merged, out, &view, slot, &key));
    MINI_TRY(mini_buffer_append(&out->data, &key, out->field->width));
  }
  out->length += view.length;
  return mini_validity_append(&out->validity, view.validity, 0, view.length);
}

mini_status mini_v2_read_as_keys(const mini_v2_page *page, mini_rows rows, mini_array *out,
                                 mini_interner *merged) {
  const mini_node *root = &page->state->root;
  if (root->kind == MINI_NODE_ALL_NULL) return mini_v2_read_values(page, root, rows, out);
  mini_array *plain = NULL;
  MINI_TRY(mini_array_create(page->worker->work.context, page->field, NULL, &plain));
  mini_status status = intern_values(page, rows, plain, out, merged);
  mini_array_free(plain);
  return status;
}
