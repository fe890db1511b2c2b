#include "write/dictionaries.h"

#include "arrow/import.h"
#include "base/error.h"

/* From this many entries to a key on, looking each key's entry up is quicker than comparing all. */
enum { ENTRIES_PER_KEY = 16 };

static mini_status check_entries(uint32_t cpu, const mini_view *entries, mini_range range,
                                 mini_error *err) {
  return mini_view_check(cpu, entries, range, &(const mini_field *){NULL}, err);
}

/* The host's offsets need no check of their own: if they keep step with ours, they are in order. */
static bool same_strings(const mini_view *given, const mini_view *ours, mini_range range) {
  uint64_t first = mini_view_offset(given, range.start);
  uint64_t our_first = mini_view_offset(ours, range.start);
  uint64_t size = mini_view_offset(ours, range.stop) - our_first;
  uint64_t reach = given->field->width == 4 ? INT32_MAX : INT64_MAX;
  uint64_t differences = first > reach - size;
  for (uint64_t i = range.start + 1; i <= range.stop; i++) {
    differences |= (mini_view_offset(given, i) - first) ^ (mini_view_offset(ours, i) - our_first);
  }
  return !differences && mini_bytes_equal((mini_bytes){given->data + first, size},
                                          (mini_bytes){ours->data + our_first, size});
}

/* `given` has not been checked. */
static bool same_entries(uint32_t cpu, const mini_view *given, const mini_view *ours,
                         mini_range range) {
  uint64_t count = mini_range_size(range);
  if (count == 0) return true;
  if (!given->validity && !ours->validity) {
    if (given->offsets) return same_strings(given, ours, range);
    if (given->field->kind == MINI_KIND_FIXED) {
      uint64_t size = count * given->field->width;
      return mini_bytes_equal((mini_bytes){mini_view_fixed(given, range.start), size},
                              (mini_bytes){mini_view_fixed(ours, range.start), size});
    }
  }
  mini_error ignored;
  mini_error_clear(&ignored);
  mini_view a = mini_view_slice(given, range.start, count);
  mini_view b = mini_view_slice(ours, range.start, count);
  return check_entries(cpu, given, range, &ignored) == MINI_OK && mini_view_equal(&a, &b);
}

static bool same_used_entries(uint32_t cpu, const mini_view *keys, mini_range slots,
                              const mini_view *ours) {
  for (uint64_t slot = slots.start; slot < slots.stop; slot++) {
    uint64_t key = mini_load_uint(mini_view_fixed(keys, slot), keys->field->width);
    if (key < ours->length && !same_entries(cpu, keys->children, ours, (mini_range){key, key + 1}))
      return false;
  }
  return true;
}

static bool same_start(const mini_view *a, const mini_view *b) {
  return a->offset == b->offset && a->validity == b->validity && a->offsets == b->offsets &&
         a->data == b->data;
}

/* Whether the latest copy can stand for the start of the dictionary of `keys`.
 *
 * The same address proves nothing, unless the host has left that memory alone. But to compare a
 * large dictionary for each small batch would take time in proportion to their product. So at the
 * same address, only the entries that the keys use are compared. Every row is then right; an unused
 * entry that was overwritten in place is noticed when a row first uses it. */
static bool continues_latest(uint32_t cpu, const mini_dictionaries *self, const mini_view *keys,
                             mini_range slots, bool source_intact) {
  const mini_view *given = keys->children;
  if (!self->latest || given->length < self->latest->view.length) return false;
  const mini_view *ours = &self->latest->view;
  if (same_start(given, &self->source)) {
    if (source_intact && given->view_buffers == self->source.view_buffers) return true;
    if (ours->length / ENTRIES_PER_KEY > mini_range_size(slots))
      return same_used_entries(cpu, keys, slots, ours);
  }
  return same_entries(cpu, given, ours, (mini_range){0, ours->length});
}

static mini_status begin_copy(mini_context *context, mini_dictionaries *self) {
  mini_status status = MINI_OK;
  mini_dictionary_copy *copy = mini_alloc_zeroed(context, sizeof *copy, &status);
  if (!copy) return status;
  copy->older = self->latest;
  self->latest = copy;
  return mini_array_create(context, self->field->children, NULL, &copy->array);
}

mini_status mini_dictionaries_take(mini_context *context, mini_dictionaries *self, mini_view *keys,
                                   mini_range slots, bool source_intact, uint64_t *added,
                                   mini_error *err) {
  const mini_view *given = keys->children;
  if (!continues_latest(context->cpu, self, keys, slots, source_intact)) {
    MINI_TRY(begin_copy(context, self));
    *added += sizeof(mini_dictionary_copy) + sizeof(mini_array);
  }
  mini_dictionary_copy *copy = self->latest;
  mini_range fresh = {copy->array->length, given->length};
  MINI_TRY(check_entries(context->cpu, given, fresh, err));
  mini_status status = mini_array_append(copy->array, given, fresh);
  if (status == MINI_TOO_BIG) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "the dictionary of field \"%s\" passes 2 GiB of strings; cast to a large type",
                     mini_field_path(self->field).text);
  }
  *added += mini_view_size(given, fresh);
  copy->view = mini_array_flat_view(copy->array);
  self->source = *given;
  keys->children = &copy->view;
  return status;
}

uint64_t mini_dictionaries_size(const mini_dictionaries *self) {
  return self->latest ? mini_array_size(self->latest->array) : 0;
}

static void free_copies(mini_context *context, mini_dictionary_copy **link,
                        const mini_view *spared) {
  while (*link) {
    mini_dictionary_copy *copy = *link;
    if (&copy->view == spared) {
      link = &copy->older;
      continue;
    }
    *link = copy->older;
    mini_array_free(copy->array);
    mini_free(context, copy, sizeof *copy);
  }
}

void mini_dictionaries_trim(mini_context *context, mini_dictionaries *self) {
  if (self->latest) free_copies(context, &self->latest->older, self->stored.entries);
}

void mini_dictionaries_free(mini_context *context, mini_dictionaries *self) {
  free_copies(context, &self->latest, NULL);
  self->stored = (mini_stored_entries){0};
}
