/* A lone file as a table: one fragment, with nothing deleted. */
#ifndef MINI_SCAN_FILE_TABLE_H
#define MINI_SCAN_FILE_TABLE_H

#include "scan/table.h"

/* `options` have been through mini_read_options_check(). It uses their `context`, `columns`,
 * `blobs`, `flags` and `filter`. The table keeps the file open. */
mini_status mini_file_table_create(mini_file *file, const mini_read_options *options,
                                   mini_table **out, mini_error *err);

/* Its fragment, which is always open. */
mini_fragment *mini_file_table_fragment(mini_table *table);

#endif
