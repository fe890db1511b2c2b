/* Values as text. */
#ifndef MINI_TOOLS_VALUE_H
#define MINI_TOOLS_VALUE_H

#include "mini.h"
#include "text.h"

/* A plain value is as in JSON, but has no quotes around it unless a string needs them. */
typedef enum value_style { VALUE_PLAIN, VALUE_JSON } value_style;

/* The names of a field and of all below it, escaped once for all rows. */
typedef struct json_keys {
  text own; /* a JSON string and a colon; empty for the key and value of a map, which make a pair */
  struct json_keys *children;
  size_t child_count;
} json_keys;

json_keys json_keys_of(const struct ArrowSchema *field);
void json_keys_free(json_keys *keys);

/* Numbers and times are never cut short: what was left would read as another value. */
bool may_be_cut(const struct ArrowSchema *field);

/* `keys` are those of the cell's field. */
void add_cell(text *out, const mini_cell *cell, const json_keys *keys, value_style style);

/* A bound from the statistics of `field`, spelled as the field's values are. */
void add_bound(text *out, const mini_value *bound, const struct ArrowSchema *field,
               value_style style);

#endif
