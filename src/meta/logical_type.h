/* Lance's names of types, such as "int32", "timestamp:us:UTC" and "fixed_size_list:float:8". */
#ifndef MINI_META_LOGICAL_TYPE_H
#define MINI_META_LOGICAL_TYPE_H

#include "arrow/field.h"

/* Sets `logical_type` from the Arrow side of a field, which Lance must be able to hold. */
mini_status mini_logical_type_name(mini_field *field, mini_arena *arena);

/* The reverse, for untrusted text: sets `logical_type` and the type, adds the metadata that the
 * name implies, and creates the children that have no Field of their own, at most `depth_left`
 * deep. Past that it gives MINI_LIMIT with no message. A fixed list of structs gets no child. */
mini_status mini_logical_type_parse(mini_bytes name, uint32_t depth_left, mini_field *field,
                                    mini_arena *arena, mini_error *err);

#endif
