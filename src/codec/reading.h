/* What a page decoder is given, whatever the layout or format version: one thread's means to read
 * for one scan. */
#ifndef MINI_CODEC_READING_H
#define MINI_CODEC_READING_H

#include "codec/workspace.h"
#include "io/fetch.h"
#include "meta/page_cache.h"

typedef struct mini_reading {
  mini_workspace work; /* with the scan's context, and the task's `err` */
  mini_catalog *catalog;
  mini_fetcher *fetcher;
  mini_page_cache *cache; /* of the column that is being read */
  mini_cancel cancel;
  bool checksums;   /* check those that the file has */
  bool verifying;   /* also check what a read would pass over; use no state from other calls */
  bool share_state; /* offer page states to later calls; they then use the catalog's context */
  /* Scratch for the layouts. */
  mini_buffer fetched;
  mini_buffer fetched_index;
  mini_buffer rep;
  mini_buffer def;
  mini_buffer masks;
  mini_buffer list;
  mini_buffer page_rows; /* src/primitive's */
} mini_reading;

/* `context` is the scan's. The caller sets the members that this leaves zero. */
void mini_reading_init(mini_reading *reading, mini_context *context, mini_catalog *catalog);
void mini_reading_free(mini_reading *reading); /* leaves it usable; harmless on a zeroed one */

/* Rows to read: ascending, disjoint and not empty. */
typedef struct mini_rows {
  const mini_range *ranges;
  size_t count;
} mini_rows;

static inline uint64_t mini_rows_total(mini_rows rows) {
  uint64_t total = 0;
  for (size_t i = 0; i < rows.count; i++) total += mini_range_size(rows.ranges[i]);
  return total;
}

/* The context for a page state that is about to be built. */
static inline mini_context *mini_reading_state_context(const mini_reading *reading) {
  return reading->share_state ? reading->catalog->context : reading->work.context;
}

/* In a rehearsal one missing range must not hide the next, or each would cost a round trip. This
 * notes a MINI_PENDING in `*pending`, and lets the caller go on. */
static inline mini_status mini_defer_pending(mini_status status, bool *pending) {
  if (status != MINI_PENDING) return status;
  *pending = true;
  return MINI_OK;
}

#endif
