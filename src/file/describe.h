/* What describing a file and describing a dataset share. */
#ifndef MINI_FILE_DESCRIBE_H
#define MINI_FILE_DESCRIBE_H

#include "arrow/field.h"

/* MINI_INVALID_ARGUMENT unless `number` is below `count`. `what` is a noun, such as "field". */
mini_status mini_check_number(const char *what, uint64_t number, uint64_t count, mini_error *err);

void mini_describe_field(const mini_field *field, mini_field_info *out);

#endif
