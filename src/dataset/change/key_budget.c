#include "dataset/change/key_budget.h"

#include "arrow/import.h"
#include "codec/interner.h"

typedef struct mini_key_count {
  mini_array *entries;
  mini_interner interner;
  uint64_t booleans; /* Lance strings dictionaries of these together, and merges nothing */
} key_count;

static bool has_narrow_keys(const mini_field *field) {
  return field->kind == MINI_KIND_DICTIONARY && field->width <= 2;
}

static mini_status add_counts(mini_key_budget *budget, const mini_field *field,
                              mini_context *context) {
  if (has_narrow_keys(field)) {
    key_count *count = &budget->counts[budget->count++];
    MINI_TRY(mini_array_create(context, field->children, NULL, &count->entries));
    mini_interner_init(&count->interner, count->entries);
  }
  for (uint32_t i = 0; i < field->child_count; i++)
    MINI_TRY(add_counts(budget, &field->children[i], context));
  return MINI_OK;
}

mini_status mini_key_budget_init(mini_key_budget *budget, const mini_field *root,
                                 mini_arena *arena) {
  budget->counts = mini_arena_array(arena, root->node_count, sizeof *budget->counts);
  return budget->counts ? add_counts(budget, root, arena->context) : mini_arena_failure(arena);
}

static mini_status count_entries(key_count *count, const mini_view *entries, mini_error *err) {
  if (entries->field->kind == MINI_KIND_BOOL) {
    count->booleans += entries->length;
    return MINI_OK;
  }
  const mini_field *packed = NULL;
  uint32_t cpu = count->entries->data.context->cpu;
  MINI_TRY(mini_view_check(cpu, entries, (mini_range){0, entries->length}, &packed, err));
  mini_view known = mini_array_flat_view(count->entries);
  known = mini_view_slice(&known, 0, mini_min(known.length, entries->length));
  if (mini_view_equal(&known, entries)) return MINI_OK; /* the usual case: the same again */
  for (uint64_t i = 0, number = 0; i < entries->length; i++) {
    if (mini_view_is_valid(entries, i))
      MINI_TRY(mini_intern(&count->interner, entries, i, &number));
  }
  return MINI_OK;
}

static mini_status count_below(key_count **next, const mini_view *view, const mini_field **full,
                               mini_error *err) {
  if (!has_narrow_keys(view->field)) {
    for (uint32_t i = 0; i < view->field->child_count; i++)
      MINI_TRY(count_below(next, &view->children[i], full, err));
    return MINI_OK;
  }
  key_count *count = (*next)++;
  uint64_t capacity = mini_field_key_capacity(view->field);
  mini_view entries =
      mini_view_slice(view->children, 0, mini_min(view->children->length, capacity));
  MINI_TRY(count_entries(count, &entries, err));
  if (count->entries->length + count->booleans > capacity) *full = view->field;
  return MINI_OK;
}

mini_status mini_key_budget_add(mini_key_budget *budget, const mini_view *batch,
                                const mini_field **full, mini_error *err) {
  *full = NULL;
  key_count *next = budget->counts;
  return budget->count ? count_below(&next, batch, full, err) : MINI_OK;
}

void mini_key_budget_reset(mini_key_budget *budget) {
  for (size_t i = 0; i < budget->count; i++) {
    mini_interner_free(&budget->counts[i].interner);
    mini_array_clear(budget->counts[i].entries);
    budget->counts[i].booleans = 0;
  }
}

void mini_key_budget_free(mini_key_budget *budget) {
  for (size_t i = 0; i < budget->count; i++) {
    mini_interner_free(&budget->counts[i].interner);
    mini_array_free(budget->counts[i].entries);
  }
  budget->count = 0;
}
