/* Field trees from and to the Arrow C Data interface. */
#ifndef MINI_ARROW_SCHEMA_H
#define MINI_ARROW_SCHEMA_H

#include "arrow/field.h"

/* Builds a linked tree from `schema`, a struct, which stays the caller's. It fills in the Arrow
 * side only: not `logical_type`, `storage`, `id` or `column`. A type that has no mini_kind, or that
 * Lance has no name for, gives MINI_UNSUPPORTED with the field and the cast that would work. */
mini_status mini_schema_import(const struct ArrowSchema *schema, mini_arena *arena,
                               mini_field **out, mini_error *err);

/* Checks that `schema` has the names and types of `root`; else MINI_INVALID_ARGUMENT, naming the
 * field. Nullability, metadata and the names of list items and map parts do not count. */
mini_status mini_schema_match(const mini_field *root, const struct ArrowSchema *schema,
                              mini_error *err);

/* Exports a copy that keeps `context` alive, and whose children may be moved out and released
 * apart. It is called for every take, so it makes one allocation however many fields there are. */
mini_status mini_schema_export(mini_context *context, const mini_field *root,
                               struct ArrowSchema *out);

#endif
