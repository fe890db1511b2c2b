/* An open file. */
#ifndef MINI_FILE_FILE_H
#define MINI_FILE_FILE_H

#include "meta/catalog.h"

struct mini_file {
  atomic_uint_fast64_t references;
  mini_context *context;
  mini_input input;
  mini_catalog catalog;
};

/* The columns that store a field of the file's schema: `count` of them from `first`. */
void mini_file_field_columns(const mini_file *file, const mini_field *field, uint32_t *first,
                             uint32_t *count);

#endif
