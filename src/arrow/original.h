/* Types that Lance lacks, stored as types that it has.
 *
 * Inside the library, every tree of fields or arrays has the stored types. Importing a schema
 * replaces the others, and src/cast converts their batches. The original type is noted in the
 * field's metadata, as its Arrow format string, and exporting gives it back without the note.
 *
 *   decimal32, decimal64                   decimal128
 *   month interval                         int32
 *   day-time interval                      struct<days, milliseconds>
 *   month-day-nanosecond interval          struct<months, days, nanoseconds>
 *   fixed-size list that no codec holds    list
 *   struct without fields                  struct of one placeholder
 *
 * List views, run ends and dictionaries that Lance lacks are only encodings. They are stored as
 * their plain type, with no note.
 *
 * JSON takes the same two edges, but Lance's type `json` is its note: JSONB inside, text outside.
 *
 * A note comes from the file, so it is untrusted. It counts only while the field has the very type
 * that it would be stored as, and each value is checked against it on the way out. */
#ifndef MINI_ARROW_ORIGINAL_H
#define MINI_ARROW_ORIGINAL_H

#include "arrow/field.h"

#define MINI_KEY_ORIGINAL "libmini:arrow_format"
#define MINI_EXTENSION_ARROW_JSON "arrow.json"

/* ---- Reading ---- */

/* Sets `field->original` from its note, if it has one that this release knows. */
void mini_field_read_note(mini_field *field);

/* Settles which type one field is exported as, by MINI_READ_STORED_TYPES, MINI_READ_JSON_TEXT and
 * MINI_READ_VIEWS in `flags`. A field that has not been through this gives its original type, and
 * JSONB as bytes. */
void mini_field_choose_type(mini_field *field, uint32_t flags);

/* The same throughout a tree. */
void mini_schema_choose_types(mini_field *root, uint32_t flags);

/* What the field is exported as. That is MINI_ORIGINAL_NONE unless it has the stored type of its
 * original, which an interval has not once a projection has picked among its members. */
mini_original_kind mini_field_original(const mini_field *field);

/* How many of its children an exported field keeps. */
uint32_t mini_field_exported_children(const mini_field *field);

/* Whether a list has one size, by its stored or its original type; and that size. */
bool mini_field_list_size(const mini_field *list, uint32_t *size);

/* ---- Writing ---- */

/* Replaces the types that Lance lacks throughout a linked tree, and links it again. */
mini_status mini_schema_store_types(mini_field *root, mini_arena *arena);

/* For a dataset: stores the `arrow.json` fields of an imported tree as JSONB, as Lance does. It
 * comes before mini_schema_prepare(). */
mini_status mini_schema_store_json(mini_field *root, mini_arena *arena);

/* For a file, once all its rows are cast. Lance does have a struct without fields, but only if no
 * null is in or around it. This removes the placeholders that proved needless; their columns stay,
 * since such a struct takes a column too. `node_count` stays as it was. */
void mini_schema_drop_placeholders(mini_field *root);

#endif
