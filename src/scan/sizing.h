/* How much a scan takes on at once, and how that changes as it succeeds and fails. All of the
 * driver's policy is here. Sizes start from the files' metadata, which can be far off, so they are
 * corrected by what batches turn out to be. */
#ifndef MINI_SCAN_SIZING_H
#define MINI_SCAN_SIZING_H

#include "scan/table.h"

typedef struct mini_sizing {
  /* Fixed for the scan: */
  uint64_t batch_rows;    /* most in a batch */
  uint64_t target_bytes;  /* that a batch aims at */
  uint64_t most_bytes;    /* past which a batch of several rows is made again */
  uint64_t operand_bytes; /* past which an operand of several rows is tested by halves */
  uint64_t fetch_bytes;   /* most for a window to fetch in a round */
  uint64_t memory_limit;
  uint32_t threads;
  bool is_take;
  bool starts_small; /* the caller asked for little, and may not want the rest */
  /* Learnt: */
  bool rounds_end_whole;    /* a source blocks, but on other threads: no batch can begin before its
                               window has come, though another window can be on its way */
  bool shares_by_batches;   /* see mini_sizing_shared_rows() */
  double decoded_row_bytes; /* of the last batch; 0 before the first */
  uint64_t batch_cap;       /* rows, after a batch that was too large */
  uint64_t window_cap;      /* rows, after the memory limit was met */
  bool frugal;              /* the limit was met: one fragment, window and batch at a time */
  uint32_t lookahead;       /* most batches under way */
  uint32_t windows_done;
  uint64_t bytes_done; /* that those were planned to fetch */
} mini_sizing;

void mini_sizing_init(mini_sizing *sizing, const mini_table *table,
                      const mini_read_options *options, bool is_take);

/* The rows for a batch or a window of a fragment whose rows are of about this size. A window's
 * `size` counts the operands too, and it is `tested` if the scan has a condition. */
uint64_t mini_sizing_batch_rows(const mini_sizing *sizing, mini_row_size size);
uint64_t mini_sizing_window_rows(const mini_sizing *sizing, mini_row_size size, bool local,
                                 bool tested, uint64_t batch_rows);

/* Threads share a batch by its parts, so a part that outweighs the rest leaves some of them idle.
 * This gives the rows for a batch that let them share a read of `rows` by its batches instead, or
 * UINT64_MAX if there is no need. The parts' sizes have been estimated. */
uint64_t mini_sizing_shared_rows(const mini_sizing *sizing, const mini_assembly *output,
                                 uint64_t rows);

/* False once a scan's batches show that the estimate was too high, and that cut is needless. */
bool mini_sizing_rows_are_heavy(const mini_sizing *sizing);

/* Batches are being cut that small, so more of them may be under way. */
void mini_sizing_share_by_batches(mini_sizing *sizing);

/* The most that the next window should fetch in a round. */
uint64_t mini_sizing_fetch_bytes(const mini_sizing *sizing);

/* How many rows of `row_bytes` fit `bytes`: at least 1, at most `most`, and if possible whole
 * batches. */
uint64_t mini_rows_that_fit(double row_bytes, uint64_t bytes, uint64_t batch_rows, uint64_t most);

/* Whether one more may be begun, beside those under way. `bytes` are theirs: stored for windows,
 * and decoded for batches. */
bool mini_sizing_allows_fragment(const mini_sizing *sizing, size_t count, bool local);
bool mini_sizing_allows_window(const mini_sizing *sizing, size_t count, size_t in_fragment,
                               uint64_t bytes, bool local);
bool mini_sizing_allows_batch(const mini_sizing *sizing, size_t count, uint64_t bytes);

/* Success lets the sizes grow. */
void mini_sizing_batch_done(mini_sizing *sizing, uint64_t rows, uint64_t bytes);
void mini_sizing_window_done(mini_sizing *sizing, uint64_t bytes);

/* A batch of several rows was too large. If it `overspent` its allowance of work, each attempt
 * takes long, and so the cut is steep. */
void mini_sizing_batch_too_big(mini_sizing *sizing, uint64_t rows, bool overspent);

/* The memory limit was met with a first window and batch of these rows, or 0. Gives false if less
 * cannot be asked for. */
bool mini_sizing_ask_for_less(mini_sizing *sizing, uint64_t window_rows, uint64_t batch_rows);

/* Forgets that the limit was met, since the host may free memory before it calls again. */
void mini_sizing_forgive(mini_sizing *sizing);

/* What a tree of `nodes` arrays that may hold `most_bytes` may reserve. */
void mini_sizing_fill_budget(mini_budget *budget, uint64_t most_bytes, uint64_t nodes);

/* The work that one attempt at some rows may do: see mini_workspace_spend(). */
uint64_t mini_sizing_allowance(const mini_table *table);

#endif
