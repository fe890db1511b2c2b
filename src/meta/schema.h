/* How an Arrow schema is stored as a Lance schema. */
#ifndef MINI_META_SCHEMA_H
#define MINI_META_SCHEMA_H

#include "arrow/field.h"
#include "base/buffer.h"

/* Completes an imported tree for writing: sets `logical_type`, `id`, `storage` and `column`, and
 * gives the number of columns. What `format` cannot hold, or Lance would silently misread, gives
 * MINI_UNSUPPORTED with the field and what to do. A packed or blob hint that cannot be followed
 * yields: the field is stored the ordinary way, and its key is hidden from Lance. */
mini_status mini_schema_prepare(mini_field *root, uint32_t format, mini_arena *arena,
                                uint32_t *column_count, mini_error *err);

/* Stores a packed struct the ordinary way after all, as its children turned out to hold nulls.
 * Numbers the columns again, and gives their new count. */
uint32_t mini_schema_unpack(mini_field *root, mini_field *packed);

/* Appends the Schema message of a tree that has been through mini_schema_prepare(). */
mini_status mini_schema_serialize(const mini_field *root, mini_buffer *out);

/* A schema that stands apart from any file, as a dataset's does. */
typedef struct mini_parsed_schema {
  mini_field *root;
  mini_field **fields; /* those that Lance has a Field for, in the message's order */
  uint32_t field_count;
} mini_parsed_schema;

/* Parses an untrusted Schema message into `arena`, within the limits of `options`. `storage` and
 * `column` are set as for a file of format 2.1. */
mini_status mini_schema_parse(mini_bytes message, const mini_file_options *options,
                              mini_arena *arena, mini_parsed_schema *out, mini_error *err);

#endif
