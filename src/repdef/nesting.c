#include "repdef/nesting.h"

#include "base/error.h"

size_t mini_nesting_depth(const mini_field *leaf) {
  size_t depth = 0;
  for (const mini_field *field = leaf; field->parent; field = field->parent) depth++;
  return depth;
}

static uint64_t own_spread(const mini_field *field) {
  return field->kind == MINI_KIND_FIXED_LIST && field->storage == MINI_STORED_NESTED ? field->width
                                                                                     : 1;
}

uint64_t mini_nesting_spread(const mini_field *leaf) {
  uint64_t spread = 1;
  for (const mini_field *field = leaf; field->parent; field = field->parent) {
    spread = mini_mul(spread, own_spread(field));
  }
  return spread;
}

static bool is_list(uint8_t kind) {
  return kind != MINI_LAYER_VALID_ITEM && kind != MINI_LAYER_NULLABLE_ITEM;
}

static bool has_nulls(uint8_t kind) {
  return kind == MINI_LAYER_NULLABLE_ITEM || kind == MINI_LAYER_NULLABLE_LIST ||
         kind == MINI_LAYER_NULL_AND_EMPTY_LIST;
}

static bool has_empties(uint8_t kind) {
  return kind == MINI_LAYER_EMPTYABLE_LIST || kind == MINI_LAYER_NULL_AND_EMPTY_LIST;
}

static mini_status check_path(const mini_field *leaf, const uint8_t *kinds, size_t count,
                              mini_error *err) {
  if (count != mini_nesting_depth(leaf)) {
    return mini_fail(err, MINI_CORRUPT, "the page has %zu layers where the schema has %zu", count,
                     mini_nesting_depth(leaf));
  }
  for (size_t i = 0; i < count; i++, leaf = leaf->parent) {
    if (is_list(kinds[i]) != (leaf->kind == MINI_KIND_LIST)) {
      return mini_fail(err, MINI_CORRUPT,
                       "the page and the schema differ on whether layer %zu is a list", i);
    }
  }
  return MINI_OK;
}

mini_status mini_nesting_create(const mini_field *leaf, const uint8_t *kinds, size_t count,
                                mini_arena *arena, mini_nesting *out, mini_error *err) {
  MINI_TRY(check_path(leaf, kinds, count, err));
  mini_layer *layers = mini_arena_array(arena, count, sizeof *layers);
  if (!layers) return mini_arena_failure(arena);
  *out = (mini_nesting){.layers = layers, .kinds = kinds, .count = count};
  uint64_t spread = 1;
  for (size_t i = 0; i < count; i++, leaf = leaf->parent) {
    mini_layer *layer = &layers[i];
    layer->is_list = is_list(kinds[i]);
    if (layer->is_list) out->max_rep++;
    layer->depth = out->max_rep;
    layer->base = out->max_def;
    if (has_nulls(kinds[i])) layer->null_code = ++out->max_def;
    if (has_empties(kinds[i])) layer->empty_code = ++out->max_def;
    spread = mini_mul(spread, own_spread(leaf));
    layer->spread = spread;
  }
  uint16_t reach = out->max_def;
  for (size_t i = count; i-- > 0;) {
    layers[i].reach = reach;
    if (layers[i].is_list) reach = layers[i].base;
  }
  return MINI_OK;
}
