#include "write/parts.h"

/* For each field of a part. Parts that are joined have up to twice their size in spare room. */
enum {
  SMALL_PART_BYTES = 4 << 10,
  JOINED_PART_BYTES = 64 << 10,
  JOINED_PART_SLOTS = 1 << 20 /* slots may take no bytes, but 32-bit offsets must reach them */
};

typedef struct mini_part_copy {
  mini_array *array;
  mini_view views[];
} part_copy;

/* Counts the dictionary fields, and with `out` also lists them. */
static size_t list_dictionaries(const mini_field *field, mini_dictionaries *out) {
  if (field->kind == MINI_KIND_DICTIONARY) {
    if (out) out->field = field;
    return 1;
  }
  size_t count = 0;
  for (uint32_t i = 0; i < field->child_count; i++)
    count += list_dictionaries(&field->children[i], out ? out + count : NULL);
  return count;
}

mini_status mini_parts_init(mini_parts *parts, const mini_field *field, mini_arena *arena) {
  parts->items = mini_buffer_empty(arena->context);
  size_t count = list_dictionaries(field, NULL);
  if (count == 0) return MINI_OK;
  parts->dictionaries = mini_arena_array(arena, count, sizeof *parts->dictionaries);
  if (!parts->dictionaries) return mini_arena_failure(arena);
  parts->dictionary_count = list_dictionaries(field, parts->dictionaries);
  return MINI_OK;
}

/* A walk over the views of a new part. */
typedef struct intake {
  mini_context *context;
  mini_dictionaries *next;
  bool source_intact;
  uint64_t slots;
  uint64_t added;
  mini_error *err;
} intake;

static mini_status take_in(intake *self, mini_view *view, mini_range slots) {
  self->slots = mini_add(self->slots, mini_range_size(slots));
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    return mini_dictionaries_take(self->context, self->next++, view, slots, self->source_intact,
                                  &self->added, self->err);
  }
  if (view->field->child_count && slots.start < slots.stop)
    slots = mini_view_child_range(view, slots);
  for (uint32_t i = 0; i < view->field->child_count; i++)
    MINI_TRY(take_in(self, &view->children[i], slots));
  return MINI_OK;
}

mini_status mini_parts_add(mini_parts *parts, mini_view *view, mini_range rows, bool source_intact,
                           uint64_t *added, mini_error *err) {
  intake self = {.context = parts->items.context,
                 .next = parts->dictionaries,
                 .source_intact = source_intact,
                 .err = err};
  MINI_TRY(take_in(&self, view, rows));
  *added += self.added;
  mini_part part = {
      .segment = {view, rows}, .bytes = mini_view_size(view, rows), .slots = self.slots};
  return mini_buffer_append(&parts->items, &part, sizeof part);
}

static uint64_t fields_of(const mini_part *part) { return part->segment.batch->field->node_count; }

bool mini_part_is_small(const mini_part *part) {
  return part->bytes < SMALL_PART_BYTES * fields_of(part);
}

static bool same_dictionaries(const mini_view *a, const mini_view *b) {
  if (a->field->kind == MINI_KIND_DICTIONARY) return a->children == b->children;
  for (uint32_t i = 0; i < a->field->child_count; i++) {
    if (!same_dictionaries(&a->children[i], &b->children[i])) return false;
  }
  return true;
}

static void share_dictionaries(mini_view *view, const mini_view *from) {
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    view->children = from->children;
    return;
  }
  for (uint32_t i = 0; i < view->field->child_count; i++)
    share_dictionaries(&view->children[i], &from->children[i]);
}

static bool can_join(const mini_part *before, const mini_part *part) {
  return before->copy && mini_part_is_small(part) &&
         before->bytes < JOINED_PART_BYTES * fields_of(part) &&
         mini_add(before->slots, part->slots) < JOINED_PART_SLOTS &&
         same_dictionaries(before->segment.batch, part->segment.batch);
}

static mini_status append_rows(part_copy *copy, mini_segment from, mini_segment *out) {
  MINI_TRY(mini_array_append(copy->array, from.batch, from.rows));
  share_dictionaries(mini_array_view(copy->array, copy->views), from.batch);
  *out = (mini_segment){copy->views, {0, copy->array->length}};
  return MINI_OK;
}

static uint64_t copy_size(const mini_field *field) {
  return sizeof(part_copy) + field->node_count * sizeof(mini_view);
}

static void free_copy(mini_context *context, const mini_field *field, part_copy *copy) {
  if (!copy) return;
  mini_array_free(copy->array);
  mini_free(context, copy, copy_size(field));
}

static mini_status copy_alone(mini_context *context, mini_part *part) {
  const mini_field *field = part->segment.batch->field;
  mini_status status = MINI_OK;
  part_copy *copy = mini_alloc(context, copy_size(field), &status);
  if (!copy) return status;
  status = mini_array_create(context, field, NULL, &copy->array);
  if (status == MINI_OK) status = append_rows(copy, part->segment, &part->segment);
  if (status == MINI_OK) {
    part->copy = copy;
  } else {
    free_copy(context, field, copy);
  }
  return status;
}

mini_status mini_parts_copy(mini_parts *parts, size_t i) {
  mini_part *part = mini_part_at(parts, i);
  assert(!part->copy && i + 2 >= mini_parts_count(parts));
  if (i == 0 || !can_join(part - 1, part)) return copy_alone(parts->items.context, part);
  mini_part *before = part - 1;
  MINI_TRY(append_rows(before->copy, part->segment, &before->segment));
  before->bytes += part->bytes;
  before->slots += part->slots;
  if (i + 1 < mini_parts_count(parts)) *part = part[1];
  parts->items.size -= sizeof *part;
  return MINI_OK;
}

/* Depth-first order is that of the columns. */
mini_dictionaries *mini_parts_dictionaries(const mini_parts *parts, const mini_field *leaf) {
  mini_dictionaries *found = parts->dictionaries;
  for (size_t span = parts->dictionary_count; span > 1; span -= span / 2) {
    if (found[span / 2].field->column <= leaf->column) found += span / 2;
  }
  assert(found->field == leaf);
  return found;
}

void mini_parts_clear(mini_parts *parts) {
  mini_context *context = parts->items.context;
  for (size_t i = 0; i < mini_parts_count(parts); i++) {
    const mini_part *part = mini_part_at(parts, i);
    if (part->copy) free_copy(context, part->copy->array->field, part->copy);
  }
  mini_buffer_free(&parts->items);
  for (size_t i = 0; i < parts->dictionary_count; i++)
    mini_dictionaries_trim(context, &parts->dictionaries[i]);
}

void mini_parts_free(mini_parts *parts) {
  mini_parts_clear(parts);
  for (size_t i = 0; i < parts->dictionary_count; i++)
    mini_dictionaries_free(parts->items.context, &parts->dictionaries[i]);
}
