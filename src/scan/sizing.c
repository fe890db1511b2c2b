#include "scan/sizing.h"

enum {
  KIB = 1 << 10,
  MIB = 1 << 20,

  /* Batches. Without a limit from the host one aims at a size, and is made again only if far over
   * it. A take's are larger, as its caller mostly wants one. */
  SCAN_BATCH_ROWS = 65536,
  SCAN_TARGET_BYTES = 16 * MIB,
  TAKE_TARGET_BYTES = 64 * MIB,
  TARGET_BYTES_PER_FIELD = 256 * KIB, /* so that wide tables do not get slivers of each column */
  LARGEST_TARGET_BYTES = 256 * MIB,
  TOLERATED_OVERSHOOT = 4,
  BUDGET_BYTES_PER_ARRAY = 4096, /* what is reserved and never filled */
  STEEP_CUT = 16,

  /* Batches that are cut smaller for the sake of threads. With more of them, less time is lost at
   * the end of a call, where one thread may have the last one alone. */
  SHARED_BATCHES = 32,
  LEAST_SHARED_PART_BYTES = 512 * KIB,
  LEAST_SHARED_ROW_BYTES =
      128, /* of a scan's part: with less, a whole batch of it takes little time */

  /* Batches under way. Threads work only inside a call, and idle while it ends and the next begins,
   * so a call decodes more batches as the scan goes on. More would leave the CPU's cache before the
   * host saw them. */
  FIRST_LOOKAHEAD = 4,
  MOST_LOOKAHEAD = 64,
  LOOKAHEAD_BYTES = 24 * MIB,

  /* Windows. A larger one needs fewer round trips, and a smaller one wastes less if the host stops.
   */
  FETCH_BYTES = 64 * MIB,
  OVERLAPPED_FETCH_BYTES = 4 * MIB, /* where only whole windows can overlap */
  FIRST_SMALL_FETCH_BYTES = 1 * MIB,
  FIRST_SMALL_TESTED_ROWS = 8192,
  MOST_TESTED_ROWS = 1 << 20, /* two bitmaps of them stay in the CPU's cache */
  GROWTH_BITS = 2,            /* each window of a small start is 4 times the last */
  LOCAL_WINDOWS_IN_FRAGMENT = 3,
  MOST_WINDOWS = 256,

  /* Fragments under way. Local ones hold descriptors, and remote ones the tails of their files. */
  LOCAL_FRAGMENTS = 32,
  REMOTE_FRAGMENTS = 128,
  LIMIT_BYTES_PER_FRAGMENT = 8 * MIB,

  /* Shares of a memory limit. Batches under way may take three times their size while their buffers
   * grow, and must leave room for a writer that shares the context. */
  BATCH_SHARE = 16,
  LOOKAHEAD_SHARE = 8,
  FETCH_SHARE = 4,
  LIMIT_BYTES_PER_TESTED_ROW = 64,
  CUT_AT_THE_LIMIT = 4,

  PASSES_OVER_A_BYTE = 4,         /* a dictionary is fetched, decompressed, unpacked and kept */
  ALLOWANCE_PER_FIELD = 128 * KIB /* one row costs a chunk and an opened page in every column */
};

static void size_batches(mini_sizing *sizing, const mini_table *table,
                         const mini_read_options *options) {
  uint64_t rows = options->batch_rows;
  if (rows == 0) rows = sizing->is_take ? INT64_MAX : SCAN_BATCH_ROWS;
  sizing->batch_rows = mini_min(rows, INT64_MAX);
  uint64_t asked = options->batch_bytes;
  uint64_t for_fields = (uint64_t)table->schema->node_count * TARGET_BYTES_PER_FIELD;
  uint64_t target = mini_max(sizing->is_take ? TAKE_TARGET_BYTES : SCAN_TARGET_BYTES,
                             mini_min(for_fields, LARGEST_TARGET_BYTES));
  if (sizing->memory_limit) target = mini_min(target, sizing->memory_limit / BATCH_SHARE);
  target = mini_min(target, table->max_decoded_bytes / TOLERATED_OVERSHOOT);
  sizing->operand_bytes = 2 * mini_min(target, SCAN_TARGET_BYTES);
  sizing->target_bytes = asked ? asked - asked / 8 : target;
  sizing->most_bytes = asked ? asked : target * TOLERATED_OVERSHOOT;
}

static uint32_t first_lookahead(const mini_sizing *sizing) {
  return sizing->threads == 1 ? 1 : (uint32_t)mini_max(FIRST_LOOKAHEAD, sizing->threads);
}

void mini_sizing_init(mini_sizing *sizing, const mini_table *table,
                      const mini_read_options *options, bool is_take) {
  *sizing = (mini_sizing){.fetch_bytes = options->read_ahead_bytes,
                          .memory_limit = options->context->memory_limit,
                          .threads = options->context->threads,
                          .is_take = is_take};
  size_batches(sizing, table, options);
  mini_sizing_forgive(sizing);
  sizing->lookahead = first_lookahead(sizing);
  bool small_batches = sizing->batch_rows < SCAN_BATCH_ROWS ||
                       (options->batch_bytes && options->batch_bytes < SCAN_TARGET_BYTES);
  sizing->starts_small = !is_take && ((small_batches && !options->read_ahead_bytes) ||
                                      (options->limit && table->condition));
  if (sizing->fetch_bytes) return;
  sizing->fetch_bytes = is_take ? UINT64_MAX : FETCH_BYTES;
  if (sizing->memory_limit)
    sizing->fetch_bytes = mini_min(sizing->fetch_bytes, sizing->memory_limit / FETCH_SHARE);
}

uint64_t mini_rows_that_fit(double row_bytes, uint64_t bytes, uint64_t batch_rows, uint64_t most) {
  uint64_t rows = most;
  if (row_bytes > 0 && (double)bytes / row_bytes < (double)most) {
    rows = (uint64_t)((double)bytes / row_bytes);
    if (rows > batch_rows) rows -= rows % batch_rows;
  }
  return mini_max(rows, 1);
}

uint64_t mini_sizing_batch_rows(const mini_sizing *sizing, mini_row_size size) {
  double row_bytes = sizing->decoded_row_bytes > 0 ? sizing->decoded_row_bytes : size.decoded;
  return mini_rows_that_fit(row_bytes, sizing->target_bytes, 1,
                            mini_min(sizing->batch_rows, sizing->batch_cap));
}

uint64_t mini_sizing_shared_rows(const mini_sizing *sizing, const mini_assembly *output,
                                 uint64_t rows) {
  double heaviest = 0;
  double total = 0;
  for (uint32_t r = 0; r < output->reader_count; r++) {
    const mini_reader *reader = &output->readers[r];
    for (const mini_part *part = reader->parts; part < reader->parts + reader->part_count; part++) {
      total += part->row_size.decoded;
      if (part->row_size.decoded > heaviest) heaviest = part->row_size.decoded;
    }
  }
  /* A take's pieces are joined again. But the host sees a scan's batches, and may write them, so
   * those do not follow the number of threads. */
  bool outweighs = sizing->is_take ? heaviest * sizing->threads > total
                                   : heaviest * 2 > total && heaviest >= LEAST_SHARED_ROW_BYTES;
  if (!outweighs || heaviest * (double)rows < 2 * LEAST_SHARED_PART_BYTES) return UINT64_MAX;
  return mini_max(mini_ceil_div(rows, SHARED_BATCHES),
                  mini_rows_that_fit(heaviest, LEAST_SHARED_PART_BYTES, 1, rows));
}

bool mini_sizing_rows_are_heavy(const mini_sizing *sizing) {
  double learnt = sizing->decoded_row_bytes;
  return sizing->is_take || learnt == 0 || learnt >= LEAST_SHARED_ROW_BYTES;
}

void mini_sizing_share_by_batches(mini_sizing *sizing) {
  if (sizing->threads == 1 || sizing->starts_small || sizing->shares_by_batches) return;
  sizing->shares_by_batches = true;
  sizing->lookahead = (uint32_t)mini_max(sizing->lookahead, MOST_LOOKAHEAD);
}

/* What a small start has grown to from `first`. */
static uint64_t grown(const mini_sizing *sizing, uint64_t first) {
  enum { STEPS_TO_ANY_SIZE = 16 };
  if (!sizing->starts_small || sizing->windows_done >= STEPS_TO_ANY_SIZE) return UINT64_MAX;
  return first << (GROWTH_BITS * sizing->windows_done);
}

uint64_t mini_sizing_fetch_bytes(const mini_sizing *sizing) {
  uint64_t bytes = mini_min(sizing->fetch_bytes, grown(sizing, FIRST_SMALL_FETCH_BYTES));
  bool overlaps = sizing->rounds_end_whole && sizing->threads > 1 && !sizing->is_take;
  return overlaps ? mini_min(bytes, OVERLAPPED_FETCH_BYTES) : bytes;
}

uint64_t mini_sizing_window_rows(const mini_sizing *sizing, mini_row_size size, bool local,
                                 bool tested, uint64_t batch_rows) {
  uint64_t most = sizing->window_cap;
  if (tested) {
    most = mini_min(most, grown(sizing, FIRST_SMALL_TESTED_ROWS));
    if (local) most = mini_min(most, MOST_TESTED_ROWS);
    if (sizing->memory_limit)
      most = mini_min(most, sizing->memory_limit / LIMIT_BYTES_PER_TESTED_ROW);
  }
  /* A local window fetches nothing: it only bounds what is asked of the disk after a miss. */
  uint64_t bytes = mini_sizing_fetch_bytes(sizing);
  if (!local) return mini_rows_that_fit(size.stored, bytes - bytes / 8, batch_rows, most);
  bytes =
      sizing->is_take ? UINT64_MAX : mini_min(FETCH_BYTES, grown(sizing, FIRST_SMALL_FETCH_BYTES));
  uint64_t rows = mini_rows_that_fit(size.stored, bytes, batch_rows, most);
  return mini_max(rows, mini_min(batch_rows, mini_max(most, 1)));
}

bool mini_sizing_allows_fragment(const mini_sizing *sizing, size_t count, bool local) {
  uint64_t most = local ? mini_min(sizing->lookahead, LOCAL_FRAGMENTS) : REMOTE_FRAGMENTS;
  if (local && sizing->threads > 1) most = mini_max(most, 2 * (uint64_t)sizing->threads);
  most = mini_min(most, grown(sizing, 1));
  if (sizing->memory_limit) most = mini_min(most, sizing->memory_limit / LIMIT_BYTES_PER_FRAGMENT);
  return count == 0 || (!sizing->frugal && count < most);
}

/* Two full windows let one be fetched while the other is decoded. A memory limit has room for one,
 * or for several that are smaller together. A small start runs ahead only as far as it has come. */
bool mini_sizing_allows_window(const mini_sizing *sizing, size_t count, size_t in_fragment,
                               uint64_t bytes, bool local) {
  if (sizing->frugal || count >= mini_min(MOST_WINDOWS, grown(sizing, 1))) return false;
  if (local) return sizing->threads > 1 && in_fragment < LOCAL_WINDOWS_IN_FRAGMENT;
  uint64_t most = sizing->memory_limit ? sizing->fetch_bytes / 2 : sizing->fetch_bytes;
  if (sizing->starts_small) most = mini_min(most, mini_mul(sizing->bytes_done, 8));
  return bytes <= most || (count == 1 && !sizing->memory_limit && !sizing->starts_small);
}

bool mini_sizing_allows_batch(const mini_sizing *sizing, size_t count, uint64_t bytes) {
  if (count == 0) return true;
  if (sizing->frugal || count >= sizing->lookahead) return false;
  if (sizing->memory_limit &&
      mini_add(bytes, sizing->target_bytes) > sizing->memory_limit / LOOKAHEAD_SHARE) {
    return false;
  }
  uint64_t first = first_lookahead(sizing);
  return bytes < LOOKAHEAD_BYTES ||
         ((count < first || sizing->shares_by_batches) &&
          bytes < mini_max(first * SCAN_TARGET_BYTES, sizing->target_bytes / 2));
}

/* Each failure at the memory limit costs all that was under way, so it is approached slowly. */
static uint64_t relaxed(const mini_sizing *sizing, uint64_t cap) {
  return mini_add(cap, sizing->frugal ? cap / 4 + 1 : cap);
}

void mini_sizing_batch_done(mini_sizing *sizing, uint64_t rows, uint64_t bytes) {
  sizing->decoded_row_bytes = (double)bytes / (double)rows;
  sizing->batch_cap = relaxed(sizing, sizing->batch_cap);
  if (sizing->threads > 1 && sizing->lookahead < MOST_LOOKAHEAD) sizing->lookahead++;
}

void mini_sizing_window_done(mini_sizing *sizing, uint64_t bytes) {
  sizing->windows_done += sizing->windows_done < UINT32_MAX;
  sizing->bytes_done = mini_add(sizing->bytes_done, bytes);
  sizing->window_cap = relaxed(sizing, sizing->window_cap);
  if (sizing->threads > 1 && sizing->lookahead < MOST_LOOKAHEAD) sizing->lookahead++;
}

void mini_sizing_batch_too_big(mini_sizing *sizing, uint64_t rows, bool overspent) {
  assert(rows > 1);
  sizing->batch_cap = mini_max(rows / (overspent ? 2 * STEEP_CUT : 2), 1);
  sizing->lookahead = sizing->threads; /* those behind it may be wasted too */
}

/* Rows may be far larger than the average, or need many dictionaries at once. So a spent limit is
 * reported only once a single row has met it with nothing else held. */
bool mini_sizing_ask_for_less(mini_sizing *sizing, uint64_t window_rows, uint64_t batch_rows) {
  bool was_frugal = sizing->frugal;
  sizing->frugal = true;
  if (!was_frugal) return true;
  if (batch_rows > 1) {
    sizing->batch_cap = mini_ceil_div(batch_rows, CUT_AT_THE_LIMIT);
    if (window_rows > batch_rows) sizing->window_cap = mini_max(window_rows / 2, batch_rows);
  } else if (window_rows > 1) {
    sizing->window_cap = mini_ceil_div(window_rows, CUT_AT_THE_LIMIT);
  } else if (sizing->window_cap > 1 || sizing->batch_cap > 1) {
    sizing->window_cap = sizing->batch_cap = 1; /* one last attempt, begun with nothing held */
  } else {
    return false;
  }
  return true;
}

void mini_sizing_forgive(mini_sizing *sizing) {
  sizing->frugal = false;
  sizing->batch_cap = sizing->window_cap = UINT64_MAX;
}

/* Buffers grow by doubling, so the budget for their capacity is looser than the limit on their
 * size.
 */
void mini_sizing_fill_budget(mini_budget *budget, uint64_t most_bytes, uint64_t nodes) {
  uint64_t spare = mini_min(most_bytes, LARGEST_TARGET_BYTES) + nodes * BUDGET_BYTES_PER_ARRAY;
  atomic_init(&budget->left, (int_fast64_t)mini_min(mini_add(most_bytes, spare), INT64_MAX));
}

uint64_t mini_sizing_allowance(const mini_table *table) {
  return mini_add(mini_mul(table->max_decoded_bytes, PASSES_OVER_A_BYTE),
                  (uint64_t)table->schema->node_count * ALLOWANCE_PER_FIELD);
}
