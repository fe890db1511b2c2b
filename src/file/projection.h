/* The fields that a read gives, in the forms that it asks for. */
#ifndef MINI_FILE_PROJECTION_H
#define MINI_FILE_PROJECTION_H

#include "file/file.h"

/* Both may be the file's own schema. They differ only where some children of a packed struct are
 * chosen, which has to be decoded whole. */
typedef struct mini_projection {
  const mini_field *decoded;
  const mini_field *shown;
} mini_projection;

/* Uses `columns`, `blobs` and `flags` of the options. */
mini_status mini_project(mini_file *file, const mini_read_options *options, mini_arena *arena,
                         mini_projection *out, mini_error *err);

/* One field of the file's schema, as it is stored, inside the structs around it. */
mini_status mini_project_field(mini_file *file, const mini_field *field, mini_arena *arena,
                               mini_projection *out, mini_error *err);

/* The field of a schema that one of a caller's `columns` names. */
mini_status mini_find_column(const mini_field *schema, const mini_columns *columns, size_t index,
                             const mini_field **out, mini_error *err);

/* A linked tree of copies of some fields of any schema, inside their parents, in the order that
 * mini_columns describes. Each keeps its form, and has `stored` set. */
mini_status mini_copy_fields(const mini_field *schema, const mini_field *const *fields,
                             size_t count, mini_arena *arena, mini_field **out);

#endif
