/* Gathers array by array, from the top down. A list turns its picks into picks of its items. Trees
 * of one field have the same shape in memory, so an array's twin in a source lies at the same
 * index.
 *
 * In a shuffled take nearly every pick is one slot, and its source is not in the CPU's cache. So
 * the loops are plain enough for the processor to have many such loads in flight. */
#include "scan/gather.h"

#include "arrow/string_views.h"
#include "base/error.h"
#include "base/tasks.h"
#include "page/rekey.h"

enum {
  PICKS_WORTH_THREADS = 20000,
  SHORT_VALUE_BYTES = 32,
  BYTES_WORTH_THREADS = 1 << 20,
  SHARES_PER_THREAD = 4
};

typedef struct gatherer {
  const mini_gathering *all;
  const mini_cancel *cancel;
  mini_array *root;       /* of the result */
  uint32_t spare_threads; /* for one array's values, where the columns are taken in turn */
} gatherer;

typedef struct picks {
  const mini_pick *items;
  size_t count;
  uint64_t slots; /* in all */
} picks;

static const mini_array *twin(const gatherer *self, uint64_t source, const mini_array *out) {
  return self->all->sources[source] + (out - self->root);
}

static mini_status gather_bits(const gatherer *self, picks from, const mini_array *out,
                               bool validity, mini_buffer *bits) {
  MINI_TRY(mini_buffer_append_zeros(bits, mini_bytes_for_bits(from.slots)));
  uint64_t at = 0;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    const mini_array *source = twin(self, pick->source, out);
    const uint8_t *theirs = validity ? mini_validity_bits(&source->validity) : source->data.data;
    for (uint64_t slot = pick->slots.start; slot < pick->slots.stop; slot++, at++) {
      bits->data[at / 8] |= (uint8_t)((!theirs || mini_bit(theirs, slot)) << (at % 8));
    }
  }
  return MINI_OK;
}

static mini_status gather_validity(const gatherer *self, picks from, mini_array *out) {
  bool has_nulls = false;
  for (size_t i = 0; i < self->all->source_count; i++)
    has_nulls |= twin(self, i, out)->validity.nulls != 0;
  out->validity.count = from.slots;
  if (!has_nulls) return MINI_OK;
  MINI_TRY(gather_bits(self, from, out, true, &out->validity.bits));
  out->validity.nulls = from.slots - mini_bits_count(out->validity.bits.data, 0, from.slots);
  return MINI_OK;
}

/* Few picks of much data, which threads copy in equal shares of the result's bytes. */
typedef struct shared_copy {
  const gatherer *gatherer;
  picks from;
  mini_array *out;
  uint64_t width;
  uint64_t share_bytes;
} shared_copy;

static mini_status copy_share(void *state, size_t number, uint32_t thread, mini_error *err) {
  (void)thread, (void)err;
  const shared_copy *copy = state;
  mini_range share = {number * copy->share_bytes, (number + 1) * copy->share_bytes};
  uint64_t at = 0;
  for (size_t i = 0; i < copy->from.count && at < share.stop; i++) {
    const mini_pick *pick = &copy->from.items[i];
    uint64_t end = at + mini_range_size(pick->slots) * copy->width;
    mini_range part = {mini_max(at, share.start), mini_min(end, share.stop)};
    if (part.start < part.stop) {
      const uint8_t *values = twin(copy->gatherer, pick->source, copy->out)->data.data;
      memcpy(copy->out->data.data + part.start,
             values + pick->slots.start * copy->width + (part.start - at), mini_range_size(part));
    }
    at = end;
  }
  return MINI_OK;
}

static bool is_worth_sharing(const gatherer *self, uint64_t bytes) {
  return self->spare_threads > 1 && bytes >= BYTES_WORTH_THREADS;
}

/* `out` has room. */
static mini_status copy_in_shares(const gatherer *self, picks from, mini_array *out,
                                  uint64_t width) {
  size_t shares = (size_t)self->spare_threads * SHARES_PER_THREAD;
  out->data.size = from.slots * width;
  shared_copy copy = {self, from, out, width, mini_ceil_div(out->data.size, shares)};
  mini_tasks tasks = {
      .count = shares, .threads = self->spare_threads, .state = &copy, .run = copy_share};
  mini_error unused; /* no share fails */
  return mini_tasks_run(out->data.context, &tasks, mini_error_begin(NULL, &unused));
}

MINI_INLINE void copy_fixed(const gatherer *self, picks from, mini_array *out, size_t width) {
  uint8_t *to = out->data.data;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    const uint8_t *values = twin(self, pick->source, out)->data.data + pick->slots.start * width;
    uint64_t count = mini_range_size(pick->slots);
    if (MINI_LIKELY(count == 1)) {
      memcpy(to, values, width);
    } else {
      memcpy(to, values, count * width);
    }
    to += count * width;
  }
}

static mini_status gather_fixed(const gatherer *self, picks from, mini_array *out) {
  size_t width = out->field->width;
  if (width == 0) return MINI_OK;
  MINI_TRY(mini_buffer_reserve(&out->data, mini_mul(from.slots, width)));
  if (is_worth_sharing(self, from.slots * width)) return copy_in_shares(self, from, out, width);
  switch (width) {
    case 1: copy_fixed(self, from, out, 1); break;
    case 2: copy_fixed(self, from, out, 2); break;
    case 4: copy_fixed(self, from, out, 4); break;
    case 8: copy_fixed(self, from, out, 8); break;
    case 16: copy_fixed(self, from, out, 16); break;
    default: copy_fixed(self, from, out, width);
  }
  out->data.size = from.slots * width;
  return MINI_OK;
}

/* Writes the offsets of a binary array or a list, and the picks of what lies between them. */
MINI_INLINE uint64_t copy_offsets(const gatherer *self, picks from, mini_array *out, size_t width,
                                  mini_pick *inner, size_t *inner_count) {
  uint8_t *to = mini_buffer_end(&out->offsets);
  uint64_t total = 0;
  size_t count = 0;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    const uint8_t *offsets = twin(self, pick->source, out)->offsets.data;
    mini_range span = {mini_load_uint(offsets + pick->slots.start * width, width), 0};
    for (uint64_t slot = pick->slots.start; slot < pick->slots.stop; slot++, to += width) {
      span.stop = mini_load_uint(offsets + (slot + 1) * width, width);
      mini_store_uint(to, width, total + mini_range_size(span));
    }
    inner[count] = (mini_pick){pick->source, span};
    count += span.start != span.stop;
    total = mini_add(total, mini_range_size(span));
  }
  *inner_count = count;
  return total;
}

static mini_status gather_bytes(const gatherer *self, picks from, mini_array *out) {
  MINI_TRY(mini_buffer_reserve(&out->data, from.slots));
  if (is_worth_sharing(self, from.slots)) return copy_in_shares(self, from, out, 1);
  uint8_t *to = out->data.data;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    const uint8_t *bytes = twin(self, pick->source, out)->data.data + pick->slots.start;
    uint64_t size = mini_range_size(pick->slots);
    if (size <= SHORT_VALUE_BYTES) { /* both buffers have slack */
      memcpy(to, bytes, SHORT_VALUE_BYTES);
    } else {
      memcpy(to, bytes, size);
    }
    to += size;
  }
  out->data.size = from.slots;
  return MINI_OK;
}

static mini_status gather_array(const gatherer *self, picks from, mini_array *out);

static mini_status gather_variable(const gatherer *self, picks from, mini_array *out,
                                   mini_pick *inner) {
  MINI_TRY(mini_array_reserve_offsets(out, from.slots));
  picks inside = {.items = inner};
  inside.slots = out->field->width == 4 ? copy_offsets(self, from, out, 4, inner, &inside.count)
                                        : copy_offsets(self, from, out, 8, inner, &inside.count);
  out->offsets.size += from.slots * out->field->width;
  MINI_TRY(mini_array_check_reach(out, inside.slots));
  if (out->field->kind == MINI_KIND_LIST) return gather_array(self, inside, out->children);
  return gather_bytes(self, inside, out);
}

static mini_status gather_fixed_list(const gatherer *self, picks from, mini_array *out,
                                     mini_pick *inner) {
  uint64_t width = out->field->width;
  for (size_t i = 0; i < from.count; i++) {
    mini_range slots = from.items[i].slots;
    inner[i] = (mini_pick){from.items[i].source, {slots.start * width, slots.stop * width}};
  }
  return gather_array(self, (picks){inner, from.count, mini_mul(from.slots, width)}, out->children);
}

static mini_status gather_with_inner_picks(const gatherer *self, picks from, mini_array *out) {
  mini_buffer inner = mini_buffer_empty(out->data.context);
  MINI_TRY(mini_buffer_reserve(&inner, from.count * sizeof(mini_pick)));
  mini_status status = out->field->kind == MINI_KIND_FIXED_LIST
                           ? gather_fixed_list(self, from, out, (mini_pick *)inner.data)
                           : gather_variable(self, from, out, (mini_pick *)inner.data);
  mini_buffer_free(&inner);
  return status;
}

/* Strings that were decoded as views are gathered as plain ones, which the export turns back. */
static mini_status gather_views(const gatherer *self, picks from, mini_array *out) {
  out->length = 0;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    mini_view source = mini_array_flat_view(twin(self, pick->source, out));
    MINI_TRY(mini_array_append_values(out, &source, pick->slots));
  }
  return MINI_OK;
}

/* ---- Dictionaries ---- */

/* A shared dictionary's own field may have gone with its file, so the result's stands in. */
static mini_view entries_of(const gatherer *self, uint64_t source, const mini_array *out) {
  const mini_array *keys = twin(self, source, out);
  mini_array entries = keys->shared ? keys->shared->array : *keys->children;
  entries.field = out->children->field;
  return mini_array_flat_view(&entries);
}

/* For each source that is picked from, its entries and, once they are merged, 1 + the new key of
 * each. */
typedef struct merger {
  mini_arena arena;
  mini_view *entries;
  uint64_t **new_keys;
  uint64_t first; /* the first source with entries, or UINT64_MAX */
  bool alike;
} merger;

static mini_status compare_dictionaries(const gatherer *self, picks from, const mini_array *out,
                                        merger *m) {
  m->entries = mini_arena_array(&m->arena, self->all->source_count, sizeof *m->entries);
  m->new_keys = mini_arena_array(&m->arena, self->all->source_count, sizeof(uint64_t *));
  if (!m->entries || !m->new_keys) return mini_arena_failure(&m->arena);
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    mini_view *entries = &m->entries[pick->source];
    if (entries->field) continue;
    *entries = entries_of(self, pick->source, out);
    if (entries->length == 0) continue; /* its slots are all null */
    if (m->first == UINT64_MAX) m->first = pick->source;
    const mini_view *first = &m->entries[m->first];
    bool same_memory = first->data == entries->data && first->offsets == entries->offsets &&
                       first->length == entries->length;
    m->alike = m->alike && (same_memory || mini_view_equal(first, entries));
  }
  return MINI_OK;
}

static mini_status rekey(merger *m, mini_interner *interner, uint64_t source, uint8_t *key,
                         mini_array *out) {
  const mini_view *entries = &m->entries[source];
  if (!m->new_keys[source])
    m->new_keys[source] = mini_arena_array(&m->arena, entries->length, sizeof(uint64_t));
  if (!m->new_keys[source]) return mini_arena_failure(&m->arena);
  uint64_t old = mini_load_uint(key, out->field->width);
  uint64_t *known = &m->new_keys[source][old];
  if (*known == 0) {
    MINI_TRY(mini_key_for(interner, out, entries, old, known));
    ++*known;
  }
  mini_store_uint(key, out->field->width, *known - 1);
  return MINI_OK;
}

static mini_status merge_entries(merger *m, picks from, mini_interner *interner, mini_array *out) {
  const uint8_t *valid = mini_validity_bits(&out->validity);
  size_t width = out->field->width;
  uint64_t at = 0;
  for (const mini_pick *pick = from.items; pick < from.items + from.count; pick++) {
    for (uint64_t stop = at + mini_range_size(pick->slots); at < stop; at++) {
      uint8_t *key = out->data.data + at * width;
      if (valid && !mini_bit(valid, at)) {
        mini_store_uint(key, width, 0);
      } else {
        MINI_TRY(rekey(m, interner, pick->source, key, out));
      }
    }
  }
  return MINI_OK;
}

static mini_status gather_entries(const gatherer *self, picks from, mini_array *out, merger *m) {
  MINI_TRY(compare_dictionaries(self, from, out, m));
  if (m->first == UINT64_MAX) return MINI_OK;
  mini_shared_array *shared = twin(self, m->first, out)->shared;
  if (m->alike && shared && self->all->may_share) {
    out->shared = mini_shared_array_retain(shared);
    return MINI_OK;
  }
  const mini_view *first = &m->entries[m->first];
  if (m->alike) return mini_array_append(out->children, first, (mini_range){0, first->length});
  if (out->field->ordered) return MINI_TOO_BIG; /* merging would invent an order */
  mini_interner interner;
  mini_interner_init(&interner, out->children);
  mini_status status = merge_entries(m, from, &interner, out);
  mini_interner_free(&interner);
  return status;
}

static mini_status gather_dictionary(const gatherer *self, picks from, mini_array *out) {
  MINI_TRY(gather_fixed(self, from, out));
  merger m = {.arena = mini_arena_empty(out->data.context), .first = UINT64_MAX, .alike = true};
  mini_status status = gather_entries(self, from, out, &m);
  mini_arena_free(&m.arena);
  return status;
}

/* ---- Trees ---- */

static mini_status gather_array(const gatherer *self, picks from, mini_array *out) {
  if (from.slots == 0) return MINI_OK;
  if (from.slots > INT64_MAX) return MINI_TOO_BIG;
  MINI_TRY(gather_validity(self, from, out));
  out->length = from.slots;
  if (mini_field_gives_views(out->field)) return gather_views(self, from, out);
  switch (out->field->kind) {
    case MINI_KIND_NULL: return MINI_OK;
    case MINI_KIND_BOOL: return gather_bits(self, from, out, false, &out->data);
    case MINI_KIND_FIXED: return gather_fixed(self, from, out);
    case MINI_KIND_DICTIONARY: return gather_dictionary(self, from, out);
    case MINI_KIND_STRUCT:
      for (uint32_t i = 0; i < out->field->child_count; i++) {
        MINI_TRY(gather_array(self, from, &out->children[i]));
      }
      return MINI_OK;
    default: return gather_with_inner_picks(self, from, out);
  }
}

static mini_status gather_column(void *state, size_t column, uint32_t thread, mini_error *err) {
  (void)thread, (void)err;
  const gatherer *self = state;
  MINI_TRY(mini_check_cancel(self->cancel));
  picks from = {self->all->picks, self->all->pick_count, self->root->length};
  return gather_array(self, from, &self->root->children[column]);
}

mini_status mini_gather_batch(const mini_gathering *gathering, const mini_cancel *cancel,
                              mini_array *out, mini_error *err) {
  for (size_t i = 0; i < gathering->pick_count; i++)
    out->length += mini_range_size(gathering->picks[i].slots);
  out->validity.count = out->length;
  mini_context *context = out->data.context;
  bool heavy = mini_mul(gathering->pick_count, out->field->node_count) >= PICKS_WORTH_THREADS;
  uint32_t threads = context->memory_limit ? 1 : context->threads;
  gatherer self = {gathering, cancel, out, heavy ? 1 : threads};
  mini_tasks tasks = {.count = out->field->child_count,
                      .threads = heavy ? threads : 1,
                      .state = &self,
                      .run = gather_column};
  return mini_tasks_run(context, &tasks, err);
}
