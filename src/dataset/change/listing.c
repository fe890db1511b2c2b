#include "dataset/change/listing.h"

#include <stdlib.h>

#include "base/sort.h"

typedef struct gatherer {
  mini_arena *arena;
  mini_buffer items;
} gatherer;

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a mini_store_visit */
static mini_status gather(void *state, const mini_store_entry *entry, bool *stop, mini_error *err) {
  (void)stop;
  (void)err;
  gatherer *self = state;
  mini_listed item = {.name = mini_arena_copy(self->arena, entry->name, strlen(entry->name)),
                      .size = entry->size == MINI_SIZE_UNKNOWN ? 0 : entry->size,
                      .modified_ns = entry->modified_ns,
                      .is_folder = entry->is_folder};
  if (!item.name) return mini_arena_failure(self->arena);
  return mini_buffer_append(&self->items, &item, sizeof item);
}

static int compare_items(const void *a, const void *b) {
  return strcmp(((const mini_listed *)a)->name, ((const mini_listed *)b)->name);
}

mini_status mini_listing_sort(mini_context *context, mini_listing *listing) {
  return mini_sort(context, listing->items, listing->count, sizeof *listing->items, compare_items);
}

mini_status mini_listing_load(const mini_change *change, const char *folder, uint64_t flags,
                              mini_arena *arena, mini_listing *out) {
  *out = (mini_listing){0};
  mini_place place;
  MINI_TRY(mini_change_place(change, folder, &place));
  gatherer self = {arena, mini_buffer_empty(change->context)};
  mini_status status = mini_store_list(place.store, place.path, flags, gather, &self,
                                       &change->options.cancel, change->err);
  if (status == MINI_OK) {
    out->items = mini_arena_copy(arena, self.items.data, self.items.size);
    if (!out->items) status = mini_arena_failure(arena);
  }
  if (status == MINI_OK) out->count = self.items.size / sizeof *out->items;
  mini_buffer_free(&self.items);
  return status == MINI_OK ? mini_listing_sort(change->context, out) : status;
}

static int compare_name(const void *key, const void *item) {
  const mini_bytes *wanted = key;
  const char *name = ((const mini_listed *)item)->name;
  size_t size = strlen(name);
  int order = memcmp(wanted->data, name, mini_min(wanted->size, size));
  return order ? order : mini_compare(wanted->size, size);
}

mini_listed *mini_listing_find(const mini_listing *listing, mini_bytes name) {
  if (listing->count == 0 || name.size == 0) return NULL;
  return bsearch(&name, listing->items, listing->count, sizeof *listing->items, compare_name);
}
