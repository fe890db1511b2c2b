/* Field trees from and to Lance's Schema message. */
#ifndef MINI_META_SCHEMA_MESSAGE_H
#define MINI_META_SCHEMA_MESSAGE_H

#include "file.pb-c.h"
#include "meta/catalog.h"
#include "meta/protobuf.h"

/* As mini_protobuf_unpack(), but the result may point into `bytes`. */
mini_status mini_schema_unpack_message(mini_bytes bytes, uint32_t max_depth, mini_arena *arena,
                                       Mini__File__Schema **out, mini_error *err);

/* Sets the catalog's `schema`, `fields` and `field_count` to what Lance sees in `message`. */
mini_status mini_schema_from_message(const Mini__File__Schema *message, mini_catalog *catalog,
                                     mini_arena *scratch, mini_error *err);

/* Then puts back what our own fields of the message hold. Keys that were hidden from Lance must not
 * decide how fields are stored, so that is settled in between. */
mini_status mini_schema_restore(const Mini__File__Schema *message, mini_catalog *catalog,
                                mini_error *err);

/* `root` has been through mini_schema_prepare(). The message shares its text. */
mini_status mini_schema_to_message(const mini_field *root, mini_arena *arena,
                                   Mini__File__Schema *out);

#endif
