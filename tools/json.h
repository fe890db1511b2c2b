/* Members of a JSON object. Each `key` holds the punctuation before the value too. */
#ifndef MINI_TOOLS_JSON_H
#define MINI_TOOLS_JSON_H

#include "text.h"

void put_number(text *out, const char *key, uint64_t value);
void put_known_number(text *out, const char *key, uint64_t value); /* MINI_SIZE_UNKNOWN is null */
void put_flag(text *out, const char *key, uint32_t value);
void put_string(text *out, const char *key, const char *value); /* NULL is null */
void put_instant(text *out, const char *key, int64_t nanoseconds);

#endif
