/* Divides the held rows of a leaf into jobs, each of which makes one page, or several if its plan
 * splits it. The cuts depend on the data and the options alone, never on the threads. */
#ifndef MINI_FILE_PAGING_H
#define MINI_FILE_PAGING_H

#include "file/held.h"
#include "repdef/shred.h"

typedef struct mini_page_job {
  uint32_t column;
  size_t first_batch;
  uint64_t first_row; /* within that batch */
  uint64_t rows;
  uint64_t rows_before; /* among the held ones */
} mini_page_job;

/* About the most Arrow data in a page. */
typedef struct mini_page_sizes {
  uint64_t usual;
  uint64_t of_repeats; /* where it is a few wide strings many times over; 0: no more than others */
} mini_page_sizes;

/* Appends mini_page_job items of about equal weight. */
mini_status mini_cut_pages(const mini_held *held, const mini_field *leaf, mini_page_sizes sizes,
                           mini_buffer *jobs);

/* Fills `segments` with the mini_segment items that make up a job. */
mini_status mini_job_segments(const mini_held *held, const mini_page_job *job,
                              mini_buffer *segments);

/* About how long the column's held rows take to encode, in no unit. */
uint64_t mini_column_cost(const mini_held *held, const mini_field *leaf);

#endif
