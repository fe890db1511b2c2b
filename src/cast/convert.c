/* The steps that have others inside: structs, lists, dictionaries and run ends. */
#include "cast/convert.h"

#include "arrow/import.h"
#include "arrow/original.h"
#include "base/error.h"
#include "codec/interner.h"

enum { MOST_BUFFERS = 4 }; /* of a view type: validity, views, bytes and their size */

/* ---- Making arrays ---- */

mini_status mini_convert_alloc(mini_converter *self, uint64_t count, uint64_t size, void *out) {
  if (mini_add(self->arena->bytes, mini_mul(count, size)) > self->budget) return MINI_TOO_BIG;
  void *block = mini_arena_array(self->arena, count, size);
  memcpy(out, (const void *)&block, sizeof block);
  return block ? MINI_OK : mini_arena_failure(self->arena);
}

mini_status mini_convert_buffer(mini_converter *self, struct ArrowArray *array, uint64_t count,
                                uint64_t size, uint8_t **out) {
  assert(array->n_buffers < MOST_BUFFERS);
  MINI_TRY(mini_convert_alloc(self, count, size, (void *)out));
  array->buffers[array->n_buffers++] = *out;
  return MINI_OK;
}

/* The piece's root frees everything. */
static void release_part(struct ArrowArray *array) { array->release = NULL; }

mini_status mini_convert_begin(mini_converter *self, const mini_picks *picks,
                               struct ArrowArray *out) {
  uint64_t valid = picks->valid ? mini_bits_count(picks->valid, 0, picks->count) : picks->count;
  *out = (struct ArrowArray){.length = (int64_t)picks->count,
                             .null_count = (int64_t)(picks->count - valid),
                             .n_buffers = 1,
                             .buffers = mini_arena_array(self->arena, MOST_BUFFERS, sizeof(void *)),
                             .release = release_part};
  if (!out->buffers) return mini_arena_failure(self->arena);
  out->buffers[0] = picks->valid;
  return MINI_OK;
}

mini_status mini_convert_children(mini_converter *self, struct ArrowArray *array, uint32_t count) {
  struct ArrowArray *children = mini_arena_array(self->arena, count, sizeof *children);
  array->children = mini_arena_array(self->arena, count, sizeof(struct ArrowArray *));
  if (!children || !array->children) return mini_arena_failure(self->arena);
  array->n_children = count;
  for (uint32_t i = 0; i < count; i++) array->children[i] = &children[i];
  return MINI_OK;
}

static mini_status add_dictionary(mini_converter *self, struct ArrowArray *array) {
  array->dictionary = mini_arena_array(self->arena, 1, sizeof *array->dictionary);
  return array->dictionary ? MINI_OK : mini_arena_failure(self->arena);
}

static mini_status make_nulls(mini_converter *self, const mini_field *field, uint64_t count,
                              struct ArrowArray *out) {
  mini_picks none = {.count = count};
  MINI_TRY(mini_convert_alloc(self, mini_bytes_for_bits(count), 1, (void *)&none.valid));
  MINI_TRY(mini_convert_begin(self, &none, out));
  uint8_t *zeros = NULL;
  uint64_t inside = 0;
  if (field->kind == MINI_KIND_STRUCT || field->kind == MINI_KIND_FIXED_LIST) {
    inside = field->kind == MINI_KIND_STRUCT ? count : mini_mul(count, field->width);
  } else if (field->kind != MINI_KIND_NULL) {
    uint64_t width = field->view ? MINI_VIEW_BYTES : mini_max(field->width, 1);
    MINI_TRY(mini_convert_buffer(self, out, count + 1, width, &zeros));
  }
  if (field->kind == MINI_KIND_BINARY) MINI_TRY(mini_convert_buffer(self, out, 1, 1, &zeros));
  if (field->kind == MINI_KIND_DICTIONARY) {
    MINI_TRY(add_dictionary(self, out));
    return make_nulls(self, field->children, 0, out->dictionary);
  }
  MINI_TRY(mini_convert_children(self, out, field->child_count));
  for (uint32_t i = 0; i < field->child_count; i++) {
    MINI_TRY(make_nulls(self, &field->children[i], inside, out->children[i]));
  }
  return MINI_OK;
}

/* ---- Failures ---- */

static mini_status refuse_batch(mini_converter *self, const mini_cast_step *step) {
  mini_error_locate(self->err, MINI_INVALID_ARGUMENT, "field \"%s\"",
                    mini_field_path(step->to).text);
  return MINI_INVALID_ARGUMENT;
}

mini_status mini_convert_refuse(mini_converter *self, const mini_cast_step *step) {
  self->blames_row = true;
  return refuse_batch(self, step);
}

static mini_status malformed(mini_converter *self, const mini_cast_step *step, const char *what) {
  mini_error_set(self->err, "it has %s", what);
  return mini_convert_refuse(self, step);
}

/* ---- Picks ---- */

static bool picks_are_inside(const mini_picks *picks, uint64_t length) {
  if (!picks->slots) return picks->count == 0 || mini_add(picks->start, picks->count) <= length;
  for (uint64_t i = 0; i < picks->count; i++) {
    if (mini_pick_is_valid(picks, i) && mini_add(picks->start, picks->slots[i]) >= length) {
      return false;
    }
  }
  return true;
}

/* Leaves valid only the picks whose own slots are. */
static mini_status drop_nulls(mini_converter *self, const mini_view *view, mini_picks *picks) {
  bool all_null = view->field->kind == MINI_KIND_NULL;
  if (!view->validity && !all_null) return MINI_OK;
  uint8_t *valid = NULL;
  MINI_TRY(mini_convert_alloc(self, mini_bytes_for_bits(picks->count), 1, (void *)&valid));
  for (uint64_t i = 0; i < picks->count && !all_null; i++) {
    bool kept = mini_pick_is_valid(picks, i) && mini_view_is_valid(view, mini_pick_slot(picks, i));
    valid[i / 8] |= (uint8_t)((unsigned)kept << i % 8);
  }
  picks->valid = valid;
  return MINI_OK;
}

static mini_cast_source child_of(mini_cast_source source, const mini_field *child) {
  ptrdiff_t i = child - source.view->field->children;
  const struct ArrowArray *array = source.array;
  return (mini_cast_source){array->dictionary ? array->dictionary : array->children[i],
                            &source.view->children[i]};
}

/* ---- Structs ---- */

static mini_status convert_struct(mini_converter *self, const mini_cast_step *step,
                                  mini_cast_source source, mini_picks picks,
                                  struct ArrowArray *out) {
  const mini_field *to = step->to;
  if (to->original.saw_null && out->null_count > 0) *to->original.saw_null = true;
  MINI_TRY(mini_convert_children(self, out, to->child_count));
  picks.start += source.view->offset;
  for (uint32_t i = 0; i < to->child_count; i++) {
    const mini_cast_step *member = &step->inner[i];
    struct ArrowArray *child = out->children[i];
    MINI_TRY(member->from ? mini_convert(self, member, child_of(source, member->from), picks, child)
                          : make_nulls(self, member->to, picks.count, child));
  }
  return MINI_OK;
}

/* An interval that is given in its stored type. */
static mini_status check_members(mini_converter *self, const mini_cast_step *step,
                                 const mini_picks *picks, const struct ArrowArray *out) {
  for (int64_t m = 0; m < out->n_children; m++) {
    const struct ArrowArray *member = out->children[m];
    for (uint64_t i = 0; member->null_count != 0 && member->buffers[0] && i < picks->count; i++) {
      if (mini_pick_is_valid(picks, i) &&
          !mini_bit(member->buffers[0], (uint64_t)member->offset + i)) {
        return malformed(self, step, "an interval with a null member");
      }
    }
  }
  return MINI_OK;
}

/* ---- Lists ---- */

/* The items of one list, of any kind. A negative offset or size puts its end past any array. */
static mini_range items_of(const mini_view *lists, uint64_t slot) {
  const mini_field *field = lists->field;
  if (field->kind == MINI_KIND_FIXED_LIST) {
    uint64_t start = mini_mul(lists->offset + slot, field->width);
    return (mini_range){start, mini_add(start, field->width)};
  }
  uint64_t start = mini_view_offset(lists, slot);
  uint64_t stop = mini_field_is_list_view(field)
                      ? mini_add(start, mini_load_uint(mini_view_fixed(lists, slot), field->width))
                      : mini_view_offset(lists, slot + 1);
  return (mini_range){start, stop};
}

/* Checks the lists, and sets `items` to a range of as many as they hold. `*is_range` tells whether
 * that range is truly theirs. */
static mini_status measure_lists(mini_converter *self, const mini_cast_step *step,
                                 const mini_view *lists, const mini_picks *picks, mini_picks *items,
                                 bool *is_range) {
  uint32_t size = 0;
  bool sized = mini_field_list_size(step->to, &size);
  for (uint64_t i = 0; i < picks->count; i++) {
    if (!mini_pick_is_valid(picks, i)) continue;
    mini_range list = items_of(lists, mini_pick_slot(picks, i));
    if (list.start > list.stop || (list.start < list.stop && list.stop > lists->children->length)) {
      return malformed(self, step, "a list that lies outside its items");
    }
    if (sized && mini_range_size(list) != size) {
      mini_error_set(self->err, "a list has %" PRIu64 " items, but the schema's have %" PRIu32,
                     mini_range_size(list), size);
      return mini_convert_refuse(self, step);
    }
    if (list.start == list.stop) continue;
    if (items->count == 0) items->start = list.start;
    *is_range &= list.start == items->start + items->count;
    items->count = mini_add(items->count, mini_range_size(list));
  }
  return MINI_OK;
}

static mini_status write_offsets(mini_converter *self, const mini_cast_step *step,
                                 const mini_view *lists, const mini_picks *picks,
                                 struct ArrowArray *out) {
  size_t width = step->to->width;
  uint8_t *offsets = NULL;
  MINI_TRY(mini_convert_buffer(self, out, picks->count + 1, width, &offsets));
  uint64_t end = 0;
  for (uint64_t i = 0; i < picks->count; i++) {
    if (mini_pick_is_valid(picks, i)) {
      end = mini_add(end, mini_range_size(items_of(lists, mini_pick_slot(picks, i))));
    }
    mini_store_uint(offsets + (i + 1) * width, width, end);
  }
  if (end <= (width == 4 ? INT32_MAX : INT64_MAX)) return MINI_OK;
  return malformed(self, step, "more items than a list can count; the schema needs a large_list");
}

/* `gap` invalid picks stand for each list that is null. */
static mini_status list_items(mini_converter *self, const mini_view *lists, const mini_picks *picks,
                              uint64_t gap, mini_picks *items) {
  uint64_t *slots = NULL;
  uint8_t *valid = NULL;
  MINI_TRY(mini_convert_alloc(self, items->count, sizeof *slots, (void *)&slots));
  if (gap) MINI_TRY(mini_convert_alloc(self, mini_bytes_for_bits(items->count), 1, (void *)&valid));
  for (uint64_t i = 0, at = 0; i < picks->count; i++) {
    if (!mini_pick_is_valid(picks, i)) {
      at += gap;
      continue;
    }
    mini_range list = items_of(lists, mini_pick_slot(picks, i));
    for (uint64_t slot = list.start; slot < list.stop; slot++, at++) {
      slots[at] = slot;
      if (valid) valid[at / 8] |= (uint8_t)(1U << at % 8);
    }
  }
  *items = (mini_picks){.count = items->count, .slots = slots, .valid = valid};
  return MINI_OK;
}

static mini_status convert_list(mini_converter *self, const mini_cast_step *step,
                                mini_cast_source source, const mini_picks *picks,
                                struct ArrowArray *out) {
  mini_picks items = {0};
  bool is_range = true;
  MINI_TRY(measure_lists(self, step, source.view, picks, &items, &is_range));
  uint64_t gap = 0;
  if (step->to->kind == MINI_KIND_LIST) {
    MINI_TRY(write_offsets(self, step, source.view, picks, out));
  } else if (out->null_count > 0) {
    gap = step->to->width;
    items.count = mini_mul(picks->count, gap);
  }
  if (gap || !is_range) MINI_TRY(list_items(self, source.view, picks, gap, &items));
  MINI_TRY(mini_convert_children(self, out, 1));
  return mini_convert(self, step->inner, child_of(source, step->inner->from), items,
                      out->children[0]);
}

/* ---- Dictionaries and run ends ---- */

static uint64_t integer_at(const mini_view *view, uint64_t slot) {
  return mini_load_uint(mini_view_fixed(view, slot), view->field->width);
}

static mini_status read_keys(mini_converter *self, const mini_cast_step *step,
                             const mini_view *view, const mini_picks *picks, uint64_t *keys) {
  uint64_t limit = mini_min(view->children->length, mini_field_key_capacity(view->field));
  for (uint64_t i = 0; i < picks->count; i++) {
    if (!mini_pick_is_valid(picks, i)) continue;
    keys[i] = integer_at(view, mini_pick_slot(picks, i));
    if (keys[i] >= limit) return malformed(self, step, "a key outside its dictionary");
  }
  return MINI_OK;
}

/* The first run that ends after `position`, or the number of runs. */
static uint64_t find_run(const mini_view *ends, uint64_t position) {
  uint64_t low = 0;
  for (uint64_t high = ends->length; low < high;) {
    uint64_t middle = low + (high - low) / 2;
    if (integer_at(ends, middle) <= position) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Picks mostly ascend, so the run that was found last and the next are tried before a search. */
static mini_status find_runs(mini_converter *self, const mini_cast_step *step,
                             const mini_view *view, const mini_picks *picks, uint64_t *runs) {
  const mini_view *ends = view->children;
  mini_range span = {0, 0};
  for (uint64_t i = 0, run = UINT64_MAX; i < picks->count; i++) {
    if (!mini_pick_is_valid(picks, i)) continue;
    uint64_t position = view->offset + mini_pick_slot(picks, i);
    if (position < span.start || position >= span.stop) {
      run = position == span.stop ? run + 1 : find_run(ends, position);
      if (run >= ends->length) return malformed(self, step, "runs that end too soon");
      span = (mini_range){run ? integer_at(ends, run - 1) : 0, integer_at(ends, run)};
      if (position >= span.stop || span.stop >= mini_field_key_capacity(ends->field)) {
        return malformed(self, step, "run ends that are negative or out of order");
      }
    }
    runs[i] = run;
  }
  return MINI_OK;
}

static mini_status decode(mini_converter *self, const mini_cast_step *step, mini_cast_source source,
                          const mini_picks *picks, struct ArrowArray *out) {
  uint64_t *slots = NULL;
  MINI_TRY(mini_convert_alloc(self, picks->count, sizeof *slots, (void *)&slots));
  MINI_TRY(source.array->dictionary ? read_keys(self, step, source.view, picks, slots)
                                    : find_runs(self, step, source.view, picks, slots));
  mini_picks values = {.count = picks->count, .slots = slots, .valid = picks->valid};
  return mini_convert(self, step->inner, child_of(source, step->inner->from), values, out);
}

static mini_status write_keys(mini_converter *self, const mini_field *field, const uint64_t *keys,
                              struct ArrowArray *out) {
  uint8_t *data = NULL;
  MINI_TRY(mini_convert_buffer(self, out, (uint64_t)out->length, field->width, &data));
  for (uint64_t i = 0; i < (uint64_t)out->length; i++) {
    mini_store_uint(data + i * field->width, field->width, keys[i]);
  }
  return add_dictionary(self, out);
}

/* Keeps a dictionary's entries, unused ones and their order too. Fewer rows would not make them
 * smaller, so they are outside the budget, and no row is to blame for them. */
static mini_status change_keys(mini_converter *self, const mini_cast_step *step,
                               mini_cast_source source, const mini_picks *picks,
                               struct ArrowArray *out) {
  uint64_t *keys = NULL;
  MINI_TRY(mini_convert_alloc(self, picks->count, sizeof *keys, (void *)&keys));
  MINI_TRY(read_keys(self, step, source.view, picks, keys));
  MINI_TRY(write_keys(self, step->to, keys, out));
  mini_converter unbounded = {.arena = self->arena, .budget = UINT64_MAX, .err = self->err};
  uint64_t before = self->arena->bytes;
  mini_cast_source entries = child_of(source, step->from->children);
  mini_status status = mini_convert(&unbounded, step->inner->inner, entries,
                                    (mini_picks){.count = entries.view->length}, out->dictionary);
  self->budget = mini_add(self->budget, self->arena->bytes - before);
  return status;
}

/* Numbers the distinct values, and notes in `entries` a pick that has each. */
static mini_status number_values(mini_context *context, const mini_view *values, uint64_t *keys,
                                 uint64_t *entries, uint64_t *entry_count) {
  mini_field plain = *values->field;
  plain.view = false;
  if (plain.kind == MINI_KIND_BINARY) plain.width = 8;
  mini_array *distinct = NULL;
  MINI_TRY(mini_array_create(context, &plain, NULL, &distinct));
  mini_interner interner;
  mini_interner_init(&interner, distinct);
  mini_status status = MINI_OK;
  for (uint64_t i = 0; i < values->length && status == MINI_OK; i++) {
    if (mini_view_nulls(values, (mini_range){i, i + 1})) continue;
    status = mini_intern(&interner, values, i, &keys[i]);
    entries[keys[i]] = i;
  }
  *entry_count = distinct->length;
  mini_interner_free(&interner);
  mini_array_free(distinct);
  return status;
}

static mini_status convert_copy(mini_converter *self, const mini_cast_step *step,
                                mini_cast_source source, mini_picks picks, struct ArrowArray *out);

/* The values are converted twice: all of them, to be compared, and then one of each. */
static mini_status encode(mini_converter *self, const mini_cast_step *step, mini_cast_source source,
                          const mini_picks *picks, struct ArrowArray *out) {
  struct ArrowArray plain;
  mini_view values;
  MINI_TRY(convert_copy(self, step->inner, source, *picks, &plain));
  MINI_TRY(mini_view_import_array(step->to->children, &plain, &values, self->err));
  uint64_t *keys = NULL;
  MINI_TRY(mini_convert_alloc(self, picks->count, 2 * sizeof *keys, (void *)&keys));
  uint64_t *slots = keys + picks->count;
  mini_picks entries = {.slots = slots};
  MINI_TRY(number_values(self->arena->context, &values, keys, slots, &entries.count));
  if (entries.count > mini_field_key_capacity(step->to)) {
    mini_error_set(self->err, "the batch has %" PRIu64 " distinct values, too many for %s",
                   entries.count, mini_type_name(step->to).text);
    return refuse_batch(self, step);
  }
  if (entries.count > 0 && step->to->ordered) {
    mini_error_set(self->err,
                   "the schema's dictionary is ordered, so the batch needs a dictionary too, with "
                   "no more entries than the schema's keys can number");
    return refuse_batch(self, step);
  }
  for (uint64_t i = 0; i < entries.count; i++) slots[i] = mini_pick_slot(picks, slots[i]);
  out->null_count = plain.null_count;
  out->buffers[0] = plain.buffers[0];
  MINI_TRY(write_keys(self, step->to, keys, out));
  return mini_convert(self, step->inner, source, entries, out->dictionary);
}

static mini_status convert_dictionary(mini_converter *self, const mini_cast_step *step,
                                      mini_cast_source source, const mini_picks *picks,
                                      struct ArrowArray *out) {
  bool keeps_entries = source.array->dictionary && step->inner->inner->action != MINI_CAST_NULLS &&
                       source.view->children->length <= mini_field_key_capacity(step->to);
  return (keeps_entries ? change_keys : encode)(self, step, source, picks, out);
}

/* ---- Any step ---- */

static mini_status convert_nulls(mini_converter *self, const mini_cast_step *step,
                                 struct ArrowArray *out) {
  if (out->null_count == out->length) return make_nulls(self, step->to, (uint64_t)out->length, out);
  mini_error_set(self->err, "the batch has %s, but the schema has %s",
                 mini_type_name(step->from).text, mini_type_name(step->to).text);
  return mini_convert_refuse(self, step);
}

/* `picks` are inside the source. */
static mini_status convert_copy(mini_converter *self, const mini_cast_step *step,
                                mini_cast_source source, mini_picks picks, struct ArrowArray *out) {
  MINI_TRY(drop_nulls(self, source.view, &picks));
  MINI_TRY(mini_convert_begin(self, &picks, out));
  switch (step->action) {
    case MINI_CAST_NULLS: return convert_nulls(self, step, out);
    case MINI_CAST_DECODE: return decode(self, step, source, &picks, out);
    case MINI_CAST_DICTIONARY: return convert_dictionary(self, step, source, &picks, out);
    case MINI_CAST_LIST: return convert_list(self, step, source, &picks, out);
    case MINI_CAST_STRUCT:
      MINI_TRY(convert_struct(self, step, source, picks, out));
      if (mini_field_original(step->to) != MINI_ORIGINAL_INTERVAL) return MINI_OK;
      return check_members(self, step, &picks, out);
    default: return mini_convert_leaf(self, step, source.view, &picks, out);
  }
}

mini_status mini_convert(mini_converter *self, const mini_cast_step *step, mini_cast_source source,
                         mini_picks picks, struct ArrowArray *out) {
  if (!picks_are_inside(&picks, source.view->length)) {
    return malformed(self, step, "fewer values than its parent needs");
  }
  if (!step->same || picks.slots) return convert_copy(self, step, source, picks, out);
  *out = *source.array;
  out->offset += picks.count ? (int64_t)picks.start : 0;
  out->length = (int64_t)picks.count;
  out->null_count = source.view->validity ? -1 : 0;
  out->release = release_part;
  return MINI_OK;
}
