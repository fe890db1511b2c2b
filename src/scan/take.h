/* A take whose rows are out of order, or lie in several fragments.
 *
 * The driver reads only ascending rows. So the take sorts a *group* of its keys, has the driver
 * decode each of them once, holds the resulting pieces, and gathers its own batches from those. A
 * group is as large as memory reasonably allows, usually the whole take, since each group may have
 * to read every chunk of the table again. */
#ifndef MINI_SCAN_TAKE_H
#define MINI_SCAN_TAKE_H

#include "scan/driver.h"

typedef struct mini_take {
  mini_driver *driver;
  mini_sizing sizing; /* of the gathered batches */
  mini_buffer keys;   /* u64, in the order asked */
  uint64_t count;
  uint64_t given;
  uint64_t group_cap; /* keys */
  /* The group, if `group.stop` is past `given`: */
  mini_range group;
  mini_buffer sorted; /* mini_range: its keys, each once */
  mini_buffer ranks;  /* u64: for each of its keys, how many distinct ones are less */
  bool decoded;
  mini_buffer pieces;     /* mini_array pointers */
  mini_buffer piece_ends; /* u64: the rank past each piece */
  mini_buffer addresses;  /* u64, by rank, unless the keys are the addresses */
  uint64_t held_bytes;
  mini_buffer picks;
  mini_range last; /* the keys of the batch last given */
} mini_take;

/* Copies the keys, and sets the driver up for itself. Free it after a failure too. */
mini_status mini_take_init(mini_take *take, mini_driver *driver, const uint64_t *keys, size_t count,
                           const mini_read_options *options);
void mini_take_free(mini_take *take);

/* Ends the take, and gives the number of rows that were left. */
uint64_t mini_take_skip_all(mini_take *take);

/* As mini_scan_poll(); `waker` may be NULL. It makes room in `ranges` for one a row of the batch.
 */
mini_status mini_take_next(mini_take *take, const mini_waker *waker, mini_buffer *ranges,
                           struct ArrowArray *out, mini_error *err);

/* Writes the addresses of the batch last given, as runs, and gives their number. `out` has room for
 * one a row. */
size_t mini_take_last_ranges(const mini_take *take, mini_range *out);

/* Fills `out` with the runs of some keys, ascending and each once. */
mini_status mini_sort_keys(const uint64_t *keys, size_t count, mini_buffer *out);

#endif
