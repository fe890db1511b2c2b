/* Reads blobs: first their descriptors, then the values that those point at. Both functions append
 * to `out`, the array of `field`; or with `out` NULL they plan their reads. */
#ifndef MINI_PRIMITIVE_BLOB_H
#define MINI_PRIMITIVE_BLOB_H

#include "primitive/open_page.h"

/* A page of the blob layout, as bytes or, if `field` is a struct, as descriptors. */
mini_status mini_blob_read(mini_read_worker *worker, const mini_field *field,
                           const mini_open_page *page, mini_rows rows, mini_array *out);

/* A page of the descriptors of format 2.2, as bytes. */
mini_status mini_blob_v2_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                              mini_array *out);

#endif
