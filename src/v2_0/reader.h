/* Reads the pages of format 2.0, where lists and structs have columns of their own. */
#ifndef MINI_V2_0_READER_H
#define MINI_V2_0_READER_H

#include "arrow/array.h"
#include "page/worker.h"

/* Sets `storage` and `column` throughout the catalog's schema. Called once, when the file opens. */
mini_status mini_v2_0_map_columns(mini_catalog *catalog, mini_error *err);

/* Appends `rows` of a top-level field to `out`, whole: validity, values and children.
 *
 * `field` may be a projection (see `stored`): it may lack children of a nested struct, give a
 * string as a dictionary with int32 keys, or give a blob as struct<position, size>. A packed struct
 * is always whole. A dictionary array shares its page's values, or has them merged (page/rekey.h).
 *
 * With `out` NULL it only plans them (io/fetch.h), which gives MINI_PENDING until it has named all
 * that a real read would fetch. UTF-8, and nulls where the schema allows none, are left to the
 * caller. */
mini_status mini_v2_0_read(mini_read_worker *worker, const mini_field *field, mini_rows rows,
                           mini_array *out);

/* How many stored columns a field takes, those below it included. They start at its `column`. */
uint32_t mini_v2_0_column_count(const mini_field *field, const mini_catalog *catalog);

/* Fills in `layout`, `dictionary_items` and the codec names. */
mini_status mini_v2_0_describe_page(mini_catalog *catalog, const mini_page *page,
                                    mini_page_info *info, mini_error *err);

#endif
