/* CAST, and literals with their type in front. A cast never changes a value: it checks that the
 * type can hold it, and so decides how the literal is treated. */
#ifndef MINI_FILTER_SQL_TYPE_H
#define MINI_FILTER_SQL_TYPE_H

#include "filter/literal.h"

/* A type as SQL names it. */
typedef struct mini_sql_type {
  char name[12];
  mini_type type;
  uint8_t width; /* bytes of an integer or a float */
  bool is_unsigned;
  /* The numbers in parentheses after the name: a precision or a length, then a scale. */
  uint8_t parameter_count;
  int32_t parameters[2];
} mini_sql_type;

/* Finds a type by its name, in any case. */
bool mini_sql_type_named(mini_bytes name, mini_sql_type *out);

/* Converts `literal` in place. */
mini_status mini_literal_cast(const mini_sql_type *cast, mini_arena *arena, mini_literal *literal,
                              mini_error *err);

/* Makes a string the UUID that it spells. */
mini_status mini_literal_to_uuid(mini_arena *arena, mini_literal *literal, mini_error *err);

#endif
