/* What a folder held at one moment, sorted by name, with room for the caller's marks. */
#ifndef MINI_DATASET_CHANGE_LISTING_H
#define MINI_DATASET_CHANGE_LISTING_H

#include "dataset/change/change.h"

typedef struct mini_listed {
  const char *name;
  uint64_t size; /* 0 if it is unknown */
  int64_t modified_ns;
  bool is_folder;
  uint8_t marks;
} mini_listed;

typedef struct mini_listing {
  mini_listed *items;
  size_t count;
} mini_listing;

/* `folder` starts at the change's root, and `flags` are MINI_LIST_*. It lies in `arena`. */
mini_status mini_listing_load(const mini_change *change, const char *folder, uint64_t flags,
                              mini_arena *arena, mini_listing *out);

mini_status mini_listing_sort(mini_context *context, mini_listing *listing);

/* NULL if there is no such entry. */
mini_listed *mini_listing_find(const mini_listing *listing, mini_bytes name);

#endif
