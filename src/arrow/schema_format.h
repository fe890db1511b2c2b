/* Arrow's format strings. */
#ifndef MINI_ARROW_SCHEMA_FORMAT_H
#define MINI_ARROW_SCHEMA_FORMAT_H

#include "arrow/field.h"

/* A type without parameters. */
typedef struct mini_simple_type {
  const char *format;
  const char *logical_type;
  mini_kind kind;
  mini_number number;
  uint32_t width;
} mini_simple_type;

/* Each gives NULL if Lance has no such type. */
const mini_simple_type *mini_simple_type_by_format(const char *format);
const mini_simple_type *mini_simple_type_by_name(mini_bytes logical_type);

/* Sets `format`, `kind`, `number`, `width`, `utf8` and `map`. */
void mini_simple_type_apply(const mini_simple_type *type, mini_field *field);

typedef struct mini_format_text {
  char text[32];
} mini_format_text;

/* Sets those, `scale` and `view` for any format string. `field->format` is then the one spelling of
 * the type, which may be `format` itself or lie in `spare`. A malformed string gives
 * MINI_INVALID_ARGUMENT, and a type that cannot be stored MINI_UNSUPPORTED with the cast to make.
 */
mini_status mini_format_parse(const char *format, mini_field *field, mini_format_text *spare,
                              mini_error *err);

/* Reads a decimal number with an optional sign off the front of `*text`. */
bool mini_parse_int32(const char **text, int32_t *out);

/* The precision of a field whose `number` is MINI_NUMBER_DECIMAL. */
int32_t mini_decimal_precision(const mini_field *field);

#endif
