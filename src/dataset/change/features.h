/* Which datasets can be changed without losing anything, and what a change needs to know of their
 * indices. An index is never read, only carried from one manifest to the next. */
#ifndef MINI_DATASET_CHANGE_FEATURES_H
#define MINI_DATASET_CHANGE_FEATURES_H

#include "dataset/manifest.h"

/* Bits of the writer's word of feature flags. */
enum {
  MINI_FEATURE_UNIQUE_FIELD_IDS = 1 << 15, /* a dropped field's id is never used again */
  MINI_FEATURE_ADDRESS_INDICES = 1 << 18   /* set while there are indices of certain kinds */
};

/* MINI_UNSUPPORTED, with the cause, unless a commit on top of this version preserves all of it. */
mini_status mini_check_changeable(const mini_manifest *manifest, mini_error *err);

/* The highest field id that was ever used, if the manifest records it; else -1. */
int32_t mini_max_allocated_field_id(const mini_manifest *manifest);

typedef struct mini_index_entry {
  mini_bytes message;
  mini_bytes uuid; /* 16 bytes */
  mini_bytes name;
  mini_bytes fragments; /* a Roaring bitmap of the ids that it covers; empty if it does not tell */
} mini_index_entry;

/* Steps through the index section of a manifest that mini_check_changeable() accepts. */
bool mini_next_index(mini_bytes *section, mini_index_entry *out);

/* Whether an index is on a field for which `test` is true. */
bool mini_index_uses(const mini_index_entry *index, bool (*test)(const void *state, int32_t id),
                     const void *state);

#endif
