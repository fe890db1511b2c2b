/* What a page decoder is given, whatever the layout or format version: one thread's means to read
 * for one scan. */
#ifndef MINI_PAGE_WORKER_H
#define MINI_PAGE_WORKER_H

#include "base/rowset.h"
#include "codec/workspace.h"
#include "io/fetch.h"
#include "meta/catalog.h"
#include "page/cache.h"

typedef struct mini_read_worker {
  mini_workspace work; /* with the scan's context, and the task's `err` */
  mini_cancel cancel;
  bool verifying; /* also check what a read would pass over */
  /* Of the file that is being read: */
  mini_catalog *catalog;
  mini_fetcher *fetcher;
  bool checksums;              /* check those that it has */
  mini_cache_owner *pages;     /* where its opened pages are kept */
  mini_context *pages_context; /* that they lie in */
  mini_pins pins;              /* on the pages used; a page may be freed once they are dropped */
  /* Scratch for the layouts. */
  mini_buffer fetched;
  mini_buffer fetched_index;
  mini_buffer rep;
  mini_buffer def;
  mini_buffer masks;
  mini_buffer list;
  mini_buffer page_rows;  /* src/primitive's */
  mini_buffer exact_rows; /* the runs of a masked set, for readers that need them */
  mini_buffer verdicts;   /* see page/page_test.h; they name the scan's tests by their addresses */
} mini_read_worker;

/* `context` is the scan's. The caller sets the members that this leaves zero, and the process of
 * the pins. */
void mini_read_worker_init(mini_read_worker *worker, mini_context *context);

/* Leaves it usable. Harmless on a zeroed one. */
void mini_read_worker_free(mini_read_worker *worker);

#endif
