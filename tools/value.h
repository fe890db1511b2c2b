/* One value of an Arrow array, as text. */
#ifndef MINI_TOOLS_VALUE_H
#define MINI_TOOLS_VALUE_H

#include "type.h"

void add_json_value(text *out, const type *of, const struct ArrowArray *array, size_t row);

/* As JSON, but with no quotes around a value that is not nested. */
void add_plain_value(text *out, const type *of, const struct ArrowArray *array, size_t row);

#endif
