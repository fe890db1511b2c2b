/* The driver takes a table's selected rows through to batches, in order.
 *
 * Work comes in three kinds of unit (scan/units.h). A *fragment* is opened and pruned. It is cut
 * into *windows*, each of which is fetched and tested as a whole. A window's surviving rows are cut
 * into *batches*, which are decoded. Several of each are under way at once, so one window is
 * fetched while another is decoded, across fragments too.
 *
 * The parts:
 *   pipeline.c   begins and ends units, as far as scan/sizing.h allows
 *   schedule.c   hands the units' tasks to threads
 *   fragment.c, window.c, window_test.c, batch.c   are those tasks
 *   driver.c     is the caller's loop: it talks to the host, gives batches, and retries
 *
 * Only the *position*, which is the first row that the host has not been given, is the scan's true
 * state. Every unit can be thrown away and made again from it. So there is one way to retry, to
 * fail, and to survive fork(): rewind to the position. */
#ifndef MINI_SCAN_DRIVER_H
#define MINI_SCAN_DRIVER_H

#include "scan/sizing.h"
#include "scan/units.h"

typedef enum mini_delivery {
  MINI_DELIVER_EXPORTED,
  MINI_DELIVER_ARRAYS,
  MINI_DELIVER_COUNT /* no batches: the rows are added to `counted` */
} mini_delivery;

/* What is left of the offset and the limit. */
typedef struct mini_quota {
  uint64_t skip;
  uint64_t give;
} mini_quota;

typedef struct mini_position {
  size_t fragment;
  uint64_t row; /* physical */
  mini_quota quota;
} mini_position;

typedef struct mini_driver {
  /* Set by the owner: */
  mini_table *table;
  mini_context *context;
  mini_cancel cancel;
  mini_sizing sizing;
  mini_delivery delivery;
  bool verifying;
  bool merges_dictionaries; /* a batch does not end where a page's dictionary does */
  /* The owner holds all that it is given. It gets MINI_TOO_BIG, with `sizing.decoded_row_bytes`
   * set, as soon as that looks like more than this; 0: it does not. */
  uint64_t holdable_bytes;

  mini_rows selection; /* keys */
  uint64_t selected;   /* how many */
  bool rationed;       /* the quota can only be applied to windows, in order */
  mini_position position;
  uint64_t counted;

  mini_requester *requester; /* whose mutex is the driver's lock */
  bool waker_set;
  atomic_bool cold;          /* a local read has missed the page cache */
  int process;               /* of the last call; 0 before the first */
  mini_read_worker *workers; /* one for each thread, made when first needed */
  uint32_t worker_count;
  mini_cache_owner private_pages; /* for pages that are not to go in their file's cache */

  /* The pipeline: */
  mini_unit_list fragments;
  size_t next_fragment;
  mini_quota unrationed; /* what is left after the windows that have had their share */
  size_t window_count;
  uint64_t window_bytes;
  size_t batch_count;
  uint64_t batch_bytes;
  mini_unit_list ended; /* for the caller's thread to free, outside the lock */
  uint64_t reports_seen;
  bool stopped_short;  /* the last pass ended at a failure, and did not look at the units past it */
  uint32_t running;    /* tasks */
  uint32_t idle;       /* threads that wait for one of them to end */
  size_t wanting;      /* units in MINI_IO_WANTED */
  mini_status failure; /* that stops all work at once; its message is in `err` */
  bool host_failed;    /* that came from a source, so asking for less would not help */
  mini_error *err;     /* of the running call */
} mini_driver;

/* ---- driver.c ---- */

/* The owner has set its members in a zeroed driver, which it frees after a failure too. */
mini_status mini_driver_init(mini_driver *driver, void *user_data);
void mini_driver_stop(mini_driver *driver); /* throws away what is under way, for good */
void mini_driver_free(mini_driver *driver); /* after that */

/* The first step of each call from the host. It takes back the last poll's waker, and notices a
 * fork(). */
mini_status mini_driver_resume(mini_driver *driver);

/* Starts over on other keys, which the owner keeps alive. */
void mini_driver_select(mini_driver *driver, mini_rows keys, uint64_t count, mini_quota quota);

/* Throws away all that is under way, cancelling its reads. */
void mini_driver_rewind(mini_driver *driver);

/* Also frees scratch memory and idle pages. */
void mini_driver_shed(mini_driver *driver);

/* After a spent memory limit: sheds, and sets up a smaller attempt. Gives MINI_MEMORY_LIMIT if
 * there is none left. */
mini_status mini_driver_ask_for_less(mini_driver *driver);

/* Gives the next batch, or NULL at the end. It is the driver's until the next call, but its `out`
 * or `arrays` may be taken. With a waker, it gives MINI_NOT_READY in place of waiting for the host.
 */
mini_status mini_driver_next(mini_driver *driver, const mini_waker *waker, mini_batch **out,
                             mini_error *err);

/* For the owner, once it has taken what it wants of the batch: moves the position past it. */
void mini_driver_accept(mini_driver *driver, mini_batch *batch);

/* Turns a worker to a reader whose fetcher is in `group`. */
mini_status mini_driver_attach(mini_driver *driver, const mini_reader *reader,
                               mini_read_worker *worker, mini_fetch_group *group);

/* Readies a worker for the scan. */
void mini_driver_init_worker(const mini_driver *driver, mini_read_worker *worker);

/* Gives MINI_LIMIT for a row that is too large by itself. */
mini_status mini_refuse_row(const mini_table *table, uint64_t row, mini_error *err);

/* ---- pipeline.c: with the lock held, or with no other thread at work ---- */

/* Ends the units that are done, notes what has arrived, and begins as many as there is room for. */
void mini_pipeline_advance(mini_driver *driver);

/* Notes a failure: on the unit if it would recur, and else on the driver. */
void mini_pipeline_fail(mini_driver *driver, mini_unit *unit, uint64_t task, mini_status status,
                        const mini_error *err);

/* Ends every unit, or only every batch. */
void mini_pipeline_clear(mini_driver *driver);
void mini_pipeline_clear_batches(mini_driver *driver);

/* Calls `visit` on the units in the order of their rows, parents first, up to the first that has
 * failed or for which it gives true. Gives that one in the second case, and else NULL. */
typedef bool (*mini_unit_visitor)(mini_unit *unit, void *state);
mini_unit *mini_pipeline_find(mini_driver *driver, mini_unit_visitor visit, void *state);

/* Lets batches be cut from a window whose rows and plan are settled. */
void mini_window_feed(mini_window *window);

/* ---- units.c ---- */

/* Frees units that have ended. It may call the host, and so runs without the lock. */
void mini_units_free(mini_driver *driver, mini_unit *first);

/* ---- schedule.c ---- */

/* Runs tasks, on as many threads as pays, until there are none; gives whether there was any. It is
 * entered and left with the lock held. */
bool mini_schedule_run(mini_driver *driver);

/* Starts the rounds that are wanted and frees the units that have ended, letting go of the lock to
 * do so. */
void mini_schedule_serve_host(mini_driver *driver);

/* ---- The tasks, which run without the lock. Each may give MINI_PENDING. ---- */

mini_status mini_fragment_open(mini_driver *driver, mini_fragment_unit *fragment, mini_error *err);
mini_status mini_fragment_apply_zones(mini_driver *driver, mini_fragment_unit *fragment,
                                      mini_error *err);

/* Names the bytes that the window's stage needs, and may shorten one that is not `sized`. MINI_OK
 * means that no round is needed after the one for what is now wanted. */
mini_status mini_window_plan(mini_window *window, mini_read_worker *worker);

/* Names to `group` what the window's operands, or else its output, need for `rows`. */
mini_status mini_window_plan_rows(mini_window *window, bool operands, mini_rows rows,
                                  mini_read_worker *worker, mini_fetch_group *group);

/* The rows that the window's stage works on. */
mini_rows mini_window_rows(const mini_window *window, bool operands);

/* A mini_miss_handler whose state is a window: has the disk start on all that the window's stage
 * will read. */
void mini_window_advise(void *state);

/* Splits the window's rows into those that the statistics accept and those to test. */
mini_status mini_window_make_bitmaps(mini_window *window);

/* Tests the doubtful rows among some of the window's bits, which start at a word. */
mini_status mini_window_test(mini_window *window, mini_read_worker *worker, mini_range bits);

/* With `arriving`, the window's last round has not ended, so its bytes are looked for first. */
mini_status mini_batch_prepare(mini_batch *batch, mini_read_worker *worker, bool arriving);
mini_status mini_batch_decode(mini_batch *batch, mini_read_worker *worker, mini_range steps);
mini_status mini_batch_assemble(mini_batch *batch, mini_error *err);

#endif
