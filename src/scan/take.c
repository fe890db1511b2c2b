#include "scan/take.h"

#include "arrow/export.h"
#include "base/bits.h"
#include "base/error.h"
#include "scan/gather.h"

enum {
  /* A group's decoded rows are held beside the batches made of them. A host that bounds its batches
   * gets groups of some batches; another would hold the whole result anyway. */
  GROUP_BYTES = 1 << 30,
  BATCHES_IN_A_BOUNDED_GROUP = 16,
  LEAST_BOUNDED_GROUP_BYTES = 64 << 20,
  GROUP_SHARE_OF_LIMIT = 8,
  CUT_AT_THE_LIMIT = 4,
  SPAN_PER_KEY_WHEN_DENSE = 256, /* up to here a bitmap sorts faster than comparisons do */
  PIECES_PER_THREAD = 2,
  ROWS_WORTH_A_PIECE = 128
};

static uint64_t *numbers_in(const mini_buffer *buffer) { return (uint64_t *)buffer->data; }

static uint64_t holdable_bytes(const mini_sizing *sizing, bool bounded) {
  uint64_t bytes = GROUP_BYTES;
  if (bounded)
    bytes = mini_max(mini_mul(sizing->most_bytes, BATCHES_IN_A_BOUNDED_GROUP),
                     LEAST_BOUNDED_GROUP_BYTES);
  if (sizing->memory_limit) bytes = mini_min(bytes, sizing->memory_limit / GROUP_SHARE_OF_LIMIT);
  return mini_max(bytes, 1);
}

mini_status mini_take_init(mini_take *take, mini_driver *driver, const uint64_t *keys, size_t count,
                           const mini_read_options *options) {
  mini_buffer empty = mini_buffer_empty(driver->context);
  *take = (mini_take){.driver = driver,
                      .sizing = driver->sizing,
                      .keys = empty,
                      .count = count,
                      .group_cap = UINT64_MAX,
                      .sorted = empty,
                      .ranks = empty,
                      .pieces = empty,
                      .piece_ends = empty,
                      .addresses = empty,
                      .picks = empty};
  mini_read_options for_pieces = {.context = driver->context,
                                  .read_ahead_bytes = options->read_ahead_bytes};
  mini_sizing_init(&driver->sizing, driver->table, &for_pieces, true);
  driver->delivery = MINI_DELIVER_ARRAYS;
  driver->holdable_bytes = holdable_bytes(&take->sizing, options->batch_bytes != 0);
  return mini_buffer_append(&take->keys, keys, count * sizeof *keys);
}

static void drop_group(mini_take *take) {
  mini_driver_select(take->driver, (mini_rows){0}, 0, (mini_quota){0, 0});
  mini_array **pieces = (mini_array **)take->pieces.data;
  for (size_t i = 0; i < take->pieces.size / sizeof(mini_array *); i++) mini_array_free(pieces[i]);
  mini_buffer *lists[] = {&take->sorted,     &take->ranks,     &take->pieces,
                          &take->piece_ends, &take->addresses, &take->picks};
  for (size_t i = 0; i < MINI_COUNT_OF(lists); i++) mini_buffer_free(lists[i]);
  take->group = (mini_range){take->given, take->given};
  take->held_bytes = 0;
  take->decoded = false;
}

void mini_take_free(mini_take *take) {
  drop_group(take);
  mini_buffer_free(&take->keys);
}

/* ---- Sorting a group ---- */

mini_status mini_sort_keys(const uint64_t *keys, size_t count, mini_buffer *out) {
  out->size = 0;
  for (size_t i = 0; i < count; i++)
    MINI_TRY(mini_ranges_push(out, (mini_range){keys[i], keys[i] + 1}));
  out->size = mini_ranges_coalesce((mini_range *)out->data, mini_rows_in(out).count, 0) *
              sizeof(mini_range);
  return MINI_OK;
}

/* `scratch` gets the rank of each run's first key. */
static mini_status rank_by_search(mini_take *take, const uint64_t *keys, size_t count,
                                  mini_buffer *scratch) {
  MINI_TRY(mini_sort_keys(keys, count, &take->sorted));
  mini_rows sorted = mini_rows_in(&take->sorted);
  MINI_TRY(mini_buffer_reserve(scratch, sorted.count * sizeof(uint64_t)));
  uint64_t *firsts = numbers_in(scratch);
  uint64_t total = 0;
  for (size_t i = 0; i < sorted.count; total += mini_range_size(sorted.ranges[i++]))
    firsts[i] = total;
  for (size_t i = 0; i < count; i++) {
    size_t run = mini_rows_find(sorted, keys[i]);
    numbers_in(&take->ranks)[i] = firsts[run] + (keys[i] - sorted.ranges[run].start);
  }
  return MINI_OK;
}

/* `scratch` gets a bitmap of the span, and then the number of bits set before each word. */
static mini_status rank_by_bitmap(mini_take *take, const uint64_t *keys, size_t count,
                                  mini_range span, mini_buffer *scratch) {
  uint64_t words = mini_ceil_div(mini_range_size(span), 64);
  MINI_TRY(mini_bitmap_reset(scratch, 2 * 64 * words));
  uint64_t *bits = numbers_in(scratch);
  uint64_t *before = bits + words;
  for (size_t i = 0; i < count; i++) {
    uint64_t bit = keys[i] - span.start;
    bits[bit / 64] |= (uint64_t)1 << (bit % 64);
  }
  for (uint64_t i = 1; i < words; i++) before[i] = before[i - 1] + mini_popcount(bits[i - 1]);
  for (size_t i = 0; i < count; i++) {
    uint64_t bit = keys[i] - span.start;
    numbers_in(&take->ranks)[i] =
        before[bit / 64] + mini_popcount(bits[bit / 64] & mini_low_bits(bit % 64));
  }
  mini_rows sorted;
  return mini_rows_unmask((mini_rows){&span, 1, scratch->data, span.start}, &take->sorted, &sorted);
}

static mini_status sort_group(mini_take *take, size_t count) {
  const uint64_t *keys = numbers_in(&take->keys) + take->given;
  mini_range span = {UINT64_MAX, 0};
  for (size_t i = 0; i < count; i++)
    span = (mini_range){mini_min(span.start, keys[i]), mini_max(span.stop, keys[i] + 1)};
  MINI_TRY(mini_buffer_reset(&take->ranks, count * sizeof(uint64_t)));
  mini_buffer scratch = mini_buffer_empty(take->driver->context);
  mini_status status = mini_range_size(span) / SPAN_PER_KEY_WHEN_DENSE < count
                           ? rank_by_bitmap(take, keys, count, span, &scratch)
                           : rank_by_search(take, keys, count, &scratch);
  mini_buffer_free(&scratch);
  return status;
}

/* Several pieces keep the threads busy even if one column outweighs the rest. */
static uint64_t piece_rows(const mini_driver *driver, uint64_t rows) {
  uint64_t pieces = (uint64_t)driver->context->threads * PIECES_PER_THREAD;
  if (driver->context->threads == 1) return INT64_MAX;
  return mini_max(mini_ceil_div(rows, pieces), ROWS_WORTH_A_PIECE);
}

static mini_status begin_group(mini_take *take) {
  drop_group(take);
  uint64_t count = mini_min(take->count - take->given, take->group_cap);
  take->group.stop += count;
  MINI_TRY(sort_group(take, count));
  mini_rows sorted = mini_rows_in(&take->sorted);
  uint64_t rows = mini_rows_total(sorted);
  take->driver->sizing.batch_rows = piece_rows(take->driver, rows);
  mini_driver_select(take->driver, sorted, rows, (mini_quota){0, rows});
  return MINI_OK;
}

/* ---- Decoding it ---- */

static mini_status note_addresses(mini_take *take, const mini_batch *batch) {
  mini_rows rows;
  MINI_TRY(mini_rows_unmask(batch->rows.rows, &take->picks, &rows));
  MINI_TRY(mini_buffer_reserve(&take->addresses, batch->count * sizeof(uint64_t)));
  uint64_t *address = (uint64_t *)mini_buffer_end(&take->addresses);
  uint64_t first = batch->window->fragment->open->address;
  for (size_t i = 0; i < rows.count; i++) {
    for (uint64_t row = rows.ranges[i].start; row < rows.ranges[i].stop; row++)
      *address++ = first + row;
  }
  take->addresses.size += batch->count * sizeof(uint64_t);
  return MINI_OK;
}

static uint64_t rows_held(const mini_take *take) {
  return take->piece_ends.size ? mini_load64(mini_buffer_end(&take->piece_ends) - sizeof(uint64_t))
                               : 0;
}

static mini_status hold_piece(mini_take *take, mini_batch *batch) {
  uint64_t end = rows_held(take) + batch->count;
  MINI_TRY(mini_buffer_reserve(&take->pieces, sizeof(mini_array *)));
  MINI_TRY(mini_buffer_reserve(&take->piece_ends, sizeof end));
  if (!take->driver->table->file) MINI_TRY(note_addresses(take, batch));
  MINI_TRY(mini_buffer_append(&take->pieces, &batch->arrays, sizeof(mini_array *)));
  MINI_TRY(mini_buffer_append(&take->piece_ends, &end, sizeof end));
  batch->arrays = NULL;
  take->held_bytes += batch->bytes;
  mini_driver_accept(take->driver, batch);
  return MINI_OK;
}

/* MINI_TOO_BIG asks for a smaller group. */
static mini_status decode_group(mini_take *take, const mini_waker *waker, mini_error *err) {
  mini_driver *driver = take->driver;
  while (!take->decoded) {
    mini_batch *batch = NULL;
    MINI_TRY(mini_driver_next(driver, waker, &batch, err));
    if (batch) MINI_TRY(hold_piece(take, batch));
    take->decoded = !batch;
    if (driver->position.quota.give && take->held_bytes / 2 > driver->holdable_bytes) {
      driver->sizing.decoded_row_bytes = (double)take->held_bytes / (double)rows_held(take);
      return MINI_TOO_BIG;
    }
  }
  assert(rows_held(take) == driver->selected);
  return MINI_OK;
}

/* ---- Gathering batches ---- */

static const uint64_t *ranks_from(const mini_take *take, uint64_t key) {
  return numbers_in(&take->ranks) + (key - take->group.start);
}

static mini_status list_picks(mini_take *take, uint64_t count) {
  MINI_TRY(mini_buffer_reset(&take->picks, count * sizeof(mini_pick)));
  mini_pick *picks = (mini_pick *)take->picks.data;
  const uint64_t *ranks = ranks_from(take, take->given);
  const uint64_t *ends = numbers_in(&take->piece_ends);
  size_t listed = 0;
  for (uint64_t i = 0; i < count; i++) {
    size_t piece = 0;
    for (size_t left = take->piece_ends.size / sizeof *ends; left > 1; left -= left / 2) {
      piece += ends[piece + left / 2 - 1] <= ranks[i] ? left / 2 : 0;
    }
    uint64_t slot = ranks[i] - (piece ? ends[piece - 1] : 0);
    if (listed && picks[listed - 1].source == piece && picks[listed - 1].slots.stop == slot) {
      picks[listed - 1].slots.stop++;
    } else {
      picks[listed++] = (mini_pick){piece, {slot, slot + 1}};
    }
  }
  take->picks.size = listed * sizeof *picks;
  return MINI_OK;
}

static mini_status gather_batch(mini_take *take, uint64_t count, struct ArrowArray *out,
                                mini_error *err) {
  const mini_driver *driver = take->driver;
  const mini_table *table = driver->table;
  MINI_TRY(list_picks(take, count));
  mini_gathering gathering = {(mini_array *const *)take->pieces.data,
                              take->pieces.size / sizeof(mini_array *),
                              (const mini_pick *)take->picks.data,
                              take->picks.size / sizeof(mini_pick), table->file != NULL};
  uint64_t most = count == 1 ? table->max_decoded_bytes : take->sizing.most_bytes;
  mini_budget budget;
  mini_sizing_fill_budget(&budget, most, table->schema->node_count);
  mini_array *arrays = NULL;
  MINI_TRY(mini_array_create(driver->context, table->schema, &budget, &arrays));
  mini_status status = mini_gather_batch(&gathering, &driver->cancel, arrays, err);
  uint64_t bytes = mini_array_size(arrays);
  mini_sizing_fill_budget(&budget, most, table->schema->node_count); /* for restoring types */
  if (status == MINI_OK)
    status = bytes <= most ? mini_array_export(arrays, out, err) : MINI_TOO_BIG;
  if (status == MINI_OK) mini_sizing_batch_done(&take->sizing, count, bytes);
  mini_array_free(arrays);
  return status;
}

static mini_status give_batch(mini_take *take, mini_buffer *ranges, struct ArrowArray *out,
                              mini_error *err) {
  mini_row_size size = {0, (double)take->held_bytes / (double)rows_held(take)};
  for (;;) {
    uint64_t count =
        mini_min(mini_sizing_batch_rows(&take->sizing, size), take->group.stop - take->given);
    mini_status status = mini_buffer_reset(ranges, count * sizeof(mini_range));
    if (status == MINI_OK) status = gather_batch(take, count, out, err);
    if (status == MINI_OK) {
      take->last = (mini_range){take->given, take->given + count};
      take->given += count;
    }
    if (status == MINI_TOO_BIG && count == 1)
      return mini_refuse_row(take->driver->table, numbers_in(&take->keys)[take->given], err);
    if (count == 1 || (status != MINI_TOO_BIG && status != MINI_MEMORY_LIMIT)) return status;
    mini_error_clear(err);
    mini_sizing_batch_too_big(&take->sizing, count, false);
  }
}

static mini_status try_next(mini_take *take, const mini_waker *waker, mini_buffer *ranges,
                            struct ArrowArray *out, mini_error *err) {
  if (take->given == take->group.stop) {
    if (take->decoded) take->group_cap = mini_mul(take->group_cap, 2);
    MINI_TRY(begin_group(take));
  }
  MINI_TRY(decode_group(take, waker, err));
  return give_batch(take, ranges, out, err);
}

mini_status mini_take_next(mini_take *take, const mini_waker *waker, mini_buffer *ranges,
                           struct ArrowArray *out, mini_error *err) {
  mini_driver *driver = take->driver;
  take->last = (mini_range){0, 0};
  MINI_TRY(mini_driver_resume(driver));
  if (mini_check_cancel(&driver->cancel) != MINI_OK) {
    mini_driver_rewind(driver);
    return MINI_CANCELLED;
  }
  if (take->given == take->count) drop_group(take);
  while (take->given < take->count) {
    mini_status status = try_next(take, waker, ranges, out, err);
    uint64_t count = mini_range_size(take->group);
    if (status == MINI_OK || status == MINI_NOT_READY) return status;
    bool again = status == MINI_TOO_BIG ||
                 (status == MINI_MEMORY_LIMIT && count > 1 && !driver->host_failed);
    if (!again && take->decoded && status != MINI_MEMORY_LIMIT) return status;
    drop_group(take);
    take->group_cap = again ? mini_ceil_div(count, CUT_AT_THE_LIMIT) : UINT64_MAX;
    if (!again) return status;
    if (status == MINI_MEMORY_LIMIT) {
      mini_driver_shed(driver);
    } else {
      take->group_cap = mini_rows_that_fit(driver->sizing.decoded_row_bytes, driver->holdable_bytes,
                                           1, count - 1);
    }
    mini_error_clear(err);
  }
  return MINI_OK;
}

uint64_t mini_take_skip_all(mini_take *take) {
  uint64_t left = take->count - take->given;
  take->given = take->count;
  take->last = (mini_range){0, 0};
  drop_group(take);
  return left;
}

size_t mini_take_last_ranges(const mini_take *take, mini_range *out) {
  size_t count = 0;
  for (uint64_t i = take->last.start; i < take->last.stop; i++) {
    uint64_t address = take->addresses.size ? numbers_in(&take->addresses)[*ranks_from(take, i)]
                                            : numbers_in(&take->keys)[i];
    if (count == 0 || out[count - 1].stop != address) out[count++].start = address;
    out[count - 1].stop = address + 1;
  }
  return count;
}
