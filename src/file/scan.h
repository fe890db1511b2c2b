/* What the parts of a scan share. A take is a scan whose rows may come in any order.
 *
 * Decoding keeps no position: a batch is just some rows, read afresh from each column. So batches
 * and columns can be decoded on any threads, and a batch that proves too large can be tried again
 * with fewer rows. A scan decodes a *wave* of batches at a time, and hands them out one by one. */
#ifndef MINI_FILE_SCAN_H
#define MINI_FILE_SCAN_H

#include "arrow/array.h"
#include "file/projection.h"
#include "file/selection.h"

/* What one task decodes: a leaf, or in format 2.0 a top-level field. */
typedef struct mini_part {
  const mini_field *field;
  mini_page_cache cache;
  unsigned weight; /* the number of bits in a guess at its decoded size */
} mini_part;

typedef struct mini_batch {
  mini_slice slice;
  mini_budget budget;
  mini_array *arrays;
  mini_array **targets; /* the array of each part */
  atomic_size_t parts_done;
} mini_batch;

/* Bytes for each row of the file, over the projected columns. */
typedef struct mini_row_size {
  double stored;
  double decoded;
} mini_row_size;

struct mini_scan {
  mini_file *file;
  mini_context *context;
  mini_arena arena; /* holds this */
  mini_read_options options;
  bool is_take;
  bool verifying;
  atomic_bool cancelled;
  mini_projection projection;
  mini_part *parts;
  uint32_t *part_order; /* in which a batch's parts are decoded */
  size_t part_count;
  mini_selection selection;
  mini_position position; /* of the next batch to hand out */
  mini_reading *readings; /* one for each thread, made when first needed */
  uint32_t reading_count;
  /* The wave: */
  mini_batch *batches;
  size_t batch_capacity;
  size_t batch_count;
  size_t next_batch;
  const mini_slice *last; /* of the batch last handed out */
  /* What decides the size of a batch: */
  bool row_size_known;
  mini_row_size row_size;
  uint64_t row_cap;     /* after a batch that was too large */
  bool short_of_memory; /* the limit has been met, so a wave is one batch */
  /* For a source that is not local: */
  mini_fetcher fetcher;
  uint64_t fetched_rows; /* of the selection, up to which all that is needed is at hand */
  uint64_t window_rows;  /* that were fetched for last */
  uint64_t window_cap;   /* after a window that left no memory to decode in */
  /* As an Arrow stream: */
  mini_status stream_status;
  mini_error *stream_error;
};

/* Makes a scan that has selected no rows yet. */
mini_status mini_scan_create(mini_file *file, const mini_read_options *options, bool is_take,
                             mini_scan **out, mini_error *err);

/* Sees that the first `threads` readings exist, that each has a full allowance, and that the first
 * reports to `err`. */
mini_status mini_scan_readings(mini_scan *scan, uint32_t threads, mini_error *err);

/* What one thread may spend on a wave or a rehearsal: see mini_workspace_spend(). */
uint64_t mini_scan_allowance(const mini_scan *scan);

/* Frees all that the scan can do without: page states, scratch memory and fetched bytes. */
void mini_scan_let_go(mini_scan *scan);

/* If a reading has spent its allowance, drops the page states, which would otherwise pile up from
 * one attempt to the next, and cuts `*rows` steeply, as each attempt takes long. */
bool mini_scan_retreat(mini_scan *scan, uint64_t *rows);

/* Gives MINI_LIMIT for the next row. */
mini_status mini_scan_refuse_row(const mini_scan *scan, mini_error *err);

/* Decodes `rows` of one part into `out`, or with NULL rehearses them. */
mini_status mini_scan_read_part(mini_scan *scan, mini_reading *reading, size_t part, mini_rows rows,
                                mini_array *out);

/* Sets `row_size` and `part_order` from the metadata, unless that has been done. */
mini_status mini_scan_estimate(mini_scan *scan);

/* Fetches all that the next rows need, as many as the budget allows and if possible a multiple of
 * `batch_rows`, and sets `fetched_rows`. */
mini_status mini_scan_read_ahead(mini_scan *scan, uint64_t batch_rows, mini_error *err);

/* Decodes the next wave, of at least one batch. There are rows left, and no batches. */
mini_status mini_scan_decode_wave(mini_scan *scan, mini_error *err);

/* Moves past the next batch of the wave, and frees its arrays. */
void mini_scan_advance(mini_scan *scan);

#endif
