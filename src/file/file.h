/* An open file. */
#ifndef MINI_FILE_FILE_H
#define MINI_FILE_FILE_H

#include "file/format.h"
#include "io/fetch_group.h"
#include "meta/catalog.h"
#include "page/cache.h"

struct mini_file {
  atomic_uint_fast64_t references;
  mini_context *context;
  mini_input *input;
  mini_catalog catalog;
  const mini_format *format;
  mini_cache_owner cached;                       /* its opened pages and statistics */
  _Atomic(struct mini_summary_slot *) summaries; /* see file/summary.h */
};

/* Opens a file of a dataset without blocking: see io/fetch_group.h. `options` has been through
 * mini_versioned_read() and names a context. The file shares `cache`, which is of that context.
 * `tail_hint` is a guess at the size of its metadata, or 0. A failure names the input. */
mini_status mini_file_open_input(mini_input *input, const mini_file_options *options,
                                 mini_cache *cache, uint64_t tail_hint, mini_fetch_group *group,
                                 mini_file **out, mini_error *err);

/* Copies and checks a caller's options, which may be NULL. Even after a failure the copy names a
 * context: `otherwise`, unless the caller chose one. */
mini_status mini_read_options_check(const mini_read_options *given, mini_context *otherwise,
                                    mini_read_options *out, mini_error *err);

/* Holds `crc` against the checksum of a global buffer of the host's, in a file that has them. */
mini_status mini_file_check_buffer(const mini_file *file, uint32_t index, uint32_t crc,
                                   mini_error *err);

/* Describes a page by its layout: all but its rows and bytes. */
mini_status mini_file_page_layout(mini_file *file, const mini_page *page, mini_page_info *info,
                                  mini_error *err);

#endif
