/* A page that is ready to be read, whatever its layout. */
#ifndef MINI_PRIMITIVE_OPEN_PAGE_H
#define MINI_PRIMITIVE_OPEN_PAGE_H

#include "constant/constant.h"
#include "fullzip/fullzip.h"
#include "miniblock/miniblock.h"
#include "primitive/descriptors.h"

typedef struct mini_open_page {
  mini_cache_entry state;
  mini_arena arena;        /* holds all of this */
  mini_stored_page stored; /* of a blob page: that of its descriptors */
  /* One of: */
  mini_miniblock_reader *miniblock;
  mini_fullzip_reader *fullzip;
  mini_constant_reader *constant;
  /* Of a blob page: */
  mini_descriptor_schema *descriptors; /* else NULL */
  mini_nesting blob_nesting;
  bool blob_checksums;
  uint32_t blob_tag;
} mini_open_page;

/* Finds the page in the worker's cache, or opens it and puts it there. `field` is the file's. */
mini_status mini_page_open(mini_read_worker *worker, const mini_field *field,
                           const mini_column *column, mini_page *page, const mini_open_page **out);

/* Routes a read to the page's layout. Of a blob page it reads the descriptors. */
mini_status mini_page_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                           const mini_target *target);

#endif
