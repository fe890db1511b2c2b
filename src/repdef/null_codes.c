#include "repdef/null_codes.h"

static bool has_null_entries(const mini_view *view) {
  if (view->field->kind != MINI_KIND_DICTIONARY) return false;
  const mini_view *entries = view->children;
  return mini_view_nulls(entries, (mini_range){0, entries->length}) != 0;
}

bool mini_view_may_have_nulls(const mini_view *view, mini_range slots) {
  if (view->field->kind == MINI_KIND_NULL || has_null_entries(view)) return true;
  uint64_t stop = view->offset + slots.stop;
  return view->validity &&
         mini_bits_find(view->validity, view->offset + slots.start, stop, false) < stop;
}

mini_range mini_stretch_inner_slots(const mini_stretch *stretch, mini_range slots) {
  for (size_t i = stretch->outer; i > stretch->inner; i--) {
    slots = mini_view_child_range(stretch->views[i], slots);
  }
  return slots;
}

static void fill(uint16_t *codes, uint64_t count, uint16_t code) {
  for (uint64_t i = 0; i < count; i++) codes[i] = code;
}

/* Eight codes at a time, each in a lane that tests one bit. It may rewrite up to 7 codes behind the
 * last null as they were. */
static void mark_word(uint16_t *codes, uint64_t nulls, uint16_t code) {
  typedef uint16_t lanes __attribute__((vector_size(16)));
  const lanes bits = {1, 2, 4, 8, 16, 32, 64, 128};
  for (; nulls; nulls >>= 8, codes += 8) {
    lanes is_null = (lanes)((bits & (uint16_t)nulls) == bits);
    lanes some;
    memcpy(&some, codes, sizeof some);
    some = (some & ~is_null) | (is_null & code);
    memcpy(codes, &some, sizeof some);
  }
}

static void mark_nulls(const mini_view *view, mini_range slots, uint64_t each, uint16_t code,
                       uint16_t *codes) {
  uint64_t first = view->offset + slots.start;
  uint64_t count = mini_range_size(slots);
  if (each > 1) {
    for (mini_range run = {first, first};
         mini_bits_next_run(view->validity, first + count, false, &run);) {
      fill(codes + (run.start - first) * each, mini_range_size(run) * each, code);
    }
    return;
  }
  for (uint64_t i = 0; i < count; i += 64) {
    uint64_t size = mini_min(64, count - i);
    uint64_t nulls = ~mini_bits_word(view->validity, first + i, size) & mini_low_bits(size);
    if (nulls == UINT64_MAX) {
      fill(codes + i, 64, code);
    } else {
      mark_word(codes + i, nulls, code);
    }
  }
}

/* A key under a null of an outer layer has not been checked, and may be anything. */
static void mark_null_entries(const mini_view *view, mini_range slots, uint16_t code,
                              uint16_t *codes) {
  const mini_view *entries = view->children;
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    uint64_t key = mini_load_uint(mini_view_fixed(view, slot), view->field->width);
    if (key >= entries->length || !mini_view_is_valid(entries, key) ||
        entries->field->kind == MINI_KIND_NULL) {
      codes[slot - slots.start] = code;
    }
  }
}

/* Inner layers first, so that outer ones overwrite them. */
static void mark_layer(const mini_stretch *stretch, size_t at, mini_range slots, uint16_t *codes) {
  const mini_view *view = stretch->views[at];
  const mini_layer *layer = &stretch->layers[at];
  if (at > stretch->inner) {
    mark_layer(stretch, at - 1, mini_view_child_range(view, slots), codes);
  } else {
    fill(codes, mini_range_size(slots), view->field->kind == MINI_KIND_NULL ? layer->null_code : 0);
  }
  if (layer->null_code == 0) return;
  if (view->field->kind == MINI_KIND_DICTIONARY &&
      (view->children->validity || view->children->field->kind == MINI_KIND_NULL)) {
    mark_null_entries(view, slots, layer->null_code, codes);
  }
  uint64_t each = layer->spread / stretch->layers[stretch->inner].spread;
  if (view->validity) mark_nulls(view, slots, each, layer->null_code, codes);
}

void mini_stretch_null_codes(const mini_stretch *stretch, mini_range slots, uint16_t *codes) {
  mark_layer(stretch, stretch->outer, slots, codes);
}
