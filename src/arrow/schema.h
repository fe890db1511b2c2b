/* Field trees from and to the Arrow C Data interface. */
#ifndef MINI_ARROW_SCHEMA_H
#define MINI_ARROW_SCHEMA_H

#include "arrow/field.h"

/* Builds a linked tree of the stored types for `schema`, a struct, which stays the caller's. It
 * fills in the Arrow side only: not `logical_type`, `storage`, `id` or `column`. A type that cannot
 * be stored gives MINI_UNSUPPORTED with the field and the cast that would work. */
mini_status mini_schema_import(const struct ArrowSchema *schema, mini_arena *arena,
                               mini_field **out, mini_error *err);

/* The same with the types as they are given, for a cast to start from. */
mini_status mini_schema_import_given(const struct ArrowSchema *schema, mini_arena *arena,
                                     mini_field **out, mini_error *err);

/* Whether `schema` has just the names and types of `root`, and none of those has an original type.
 * Nullability, metadata and the names of list items and map parts do not count. It is called for
 * every batch, so it allocates nothing. */
bool mini_schema_is_stored(const mini_field *root, const struct ArrowSchema *schema);

/* Exports a copy that keeps `context` alive, and whose children may be moved out and released
 * apart. It is called for every take, so it makes one allocation however many fields there are. */
mini_status mini_schema_export(mini_context *context, const mini_field *root,
                               struct ArrowSchema *out);

/* The same with the stored types and their notes, which a writer stores as they are. */
mini_status mini_schema_export_stored(mini_context *context, const mini_field *root,
                                      struct ArrowSchema *out);

#endif
