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

/* Appends the number of each stored column that a projected field needs, as a u32. */
mini_status mini_projection_columns(const mini_file *file, const mini_field *field,
                                    mini_buffer *out);

#endif
