/* Polars lists the categories of an Enum in its field's metadata, and reads any other value as
 * null. A dataset keeps the metadata that it began with, so such a value is refused. */
#ifndef MINI_DATASET_CHANGE_ENUMS_H
#define MINI_DATASET_CHANGE_ENUMS_H

#include "arrow/field.h"

bool mini_field_is_enum(const mini_field *field);

/* Checks every Enum of a batch, at any depth. */
mini_status mini_check_enums(mini_context *context, const mini_field *root,
                             const struct ArrowArray *batch, mini_error *err);

#endif
