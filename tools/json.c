#include "json.h"

#include "command.h"
#include "number.h"
#include "unicode.h"

void put_number(text *out, const char *key, uint64_t value) {
  text_add(out, key);
  add_unsigned(out, value);
}

void put_known_number(text *out, const char *key, uint64_t value) {
  if (value == MINI_SIZE_UNKNOWN) {
    put_string(out, key, NULL);
  } else {
    put_number(out, key, value);
  }
}

void put_flag(text *out, const char *key, uint32_t value) {
  text_add(out, key);
  text_add(out, value ? "true" : "false");
}

void put_string(text *out, const char *key, const char *value) {
  text_add(out, key);
  if (value) {
    add_escaped(out, value, ESCAPE_JSON);
  } else {
    text_add(out, "null");
  }
}

void put_instant(text *out, const char *key, int64_t nanoseconds) {
  text_format(out, "%s\"", key);
  add_instant(out, nanoseconds);
  text_add(out, "\"");
}
