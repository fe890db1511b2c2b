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

/* Copies and checks a caller's options, which may be NULL. Even after a failure the copy names a
 * context: the file's, unless the caller chose one. */
mini_status mini_file_read_options(const mini_file *file, const mini_read_options *given,
                                   mini_read_options *out, mini_error *err);

/* The columns that store a field of the file's schema: `count` of them from `first`. */
void mini_file_field_columns(const mini_file *file, const mini_field *field, uint32_t *first,
                             uint32_t *count);

/* Holds `crc` against the checksum of a global buffer of the host's, in a file that has them. */
mini_status mini_file_check_buffer(const mini_file *file, uint32_t index, uint32_t crc,
                                   mini_error *err);

/* Describes a page by its layout: all but its rows and bytes. */
mini_status mini_file_page_layout(mini_file *file, const mini_page *page, mini_page_info *info,
                                  mini_error *err);

#endif
