/* Divides the pending rows of a leaf into jobs, each of which makes one page, or several if its
 * plan splits it. The cuts depend on the data and the options alone, never on the threads. */
#ifndef MINI_WRITE_PAGING_H
#define MINI_WRITE_PAGING_H

#include "choice/sizes.h"
#include "repdef/shred.h"
#include "write/parts.h"

typedef struct mini_page_job {
  uint32_t column;
  size_t first_part;
  uint64_t first_row; /* within that part */
  uint64_t rows;
  uint64_t rows_before;       /* among the pending ones */
  mini_stored_entries stored; /* of a dictionary field */
} mini_page_job;

typedef struct mini_page_request {
  mini_page_sizes sizes;
  const mini_hints *hints;
  uint64_t cost_of_all; /* the columns, by mini_column_cost() */
} mini_page_request;

/* Appends mini_page_job items of about equal weight. */
mini_status mini_cut_pages(const mini_parts *parts, const mini_field *leaf,
                           const mini_page_request *request, mini_buffer *jobs);

/* Fills `segments` with the mini_segment items that make up a job. */
mini_status mini_job_segments(const mini_parts *parts, const mini_page_job *job,
                              mini_buffer *segments);

/* About how long the column's pending rows take to encode, in no unit. */
uint64_t mini_column_cost(const mini_parts *parts, const mini_field *leaf);

#endif
