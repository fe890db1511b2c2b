/* Copies runs of fixed-width values out of a buffer. A run by itself is read straight into its
 * place; runs that lie close together share one read. */
#include "v2_0/page.h"

/* Copying this gap costs about as much as one more local read. */
enum { SHARED_READ_BYTES = 128 << 10 };

typedef struct copier {
  mini_read_worker *worker;
  mini_extent extent;
  const uint8_t *expanded; /* the bytes of the extent, if they are in memory */
  uint64_t bits;
  mini_buffer *out;
  uint64_t have;
} copier;

static mini_range bytes_of(const copier *c, mini_range run) {
  if (c->bits == 1) return (mini_range){run.start / 8, mini_bytes_for_bits(run.stop)};
  return (mini_range){mini_mul(run.start, c->bits / 8), mini_mul(run.stop, c->bits / 8)};
}

static mini_status check_runs(const copier *c, mini_rows runs) {
  for (size_t i = 0; i < runs.count; i++) {
    uint64_t needed = bytes_of(c, runs.ranges[i]).stop;
    if (needed <= c->extent.size) continue;
    return mini_fail(c->worker->work.err, MINI_CORRUPT,
                     "values end at byte %" PRIu64 " of only %" PRIu64, needed, c->extent.size);
  }
  return MINI_OK;
}

/* `window` holds the extent's bytes from `window_start` on. */
static mini_status append_runs(copier *c, mini_rows runs, const uint8_t *window,
                               uint64_t window_start) {
  for (size_t i = 0; i < runs.count; i++) {
    mini_range run = runs.ranges[i];
    mini_range bytes = bytes_of(c, run);
    const uint8_t *from = window + (bytes.start - window_start);
    if (c->bits == 1) {
      MINI_TRY(mini_bits_append(c->out, c->have, from, run.start % 8, mini_range_size(run)));
      c->have += mini_range_size(run);
    } else {
      MINI_TRY(mini_buffer_append(c->out, from, mini_range_size(bytes)));
    }
  }
  return MINI_OK;
}

/* How many of the first runs one read should serve. Rounds are coalesced by the fetcher instead. */
static size_t plan_read(const copier *c, mini_rows runs, mini_range *window) {
  *window = bytes_of(c, runs.ranges[0]);
  size_t count = 1;
  for (; count < runs.count && !c->worker->fetcher->gathering; count++) {
    mini_range next = bytes_of(c, runs.ranges[count]);
    uint64_t stop = mini_max(window->stop, next.stop);
    if (next.start < window->start || next.start > window->stop + MINI_LOCAL_GAP_BYTES ||
        stop - window->start > SHARED_READ_BYTES) {
      break;
    }
    window->stop = stop;
  }
  return count;
}

static mini_status read_window(copier *c, mini_rows runs, mini_range window) {
  mini_read_worker *worker = c->worker;
  uint64_t offset = c->extent.offset + window.start;
  uint64_t size = mini_range_size(window);
  if (!c->out) return mini_fetch_later(worker->fetcher, offset, size, worker->work.err);
  if (runs.count == 1 && c->bits != 1) {
    MINI_TRY(
        mini_fetch_into(worker->fetcher, offset, size, mini_buffer_end(c->out), worker->work.err));
    c->out->size += size;
    return MINI_OK;
  }
  mini_bytes bytes;
  MINI_TRY(mini_fetch(worker->fetcher, offset, size, &worker->fetched, &bytes, worker->work.err));
  return append_runs(c, runs, bytes.data, window.start);
}

static mini_status copy_runs(copier *c, mini_rows runs) {
  MINI_TRY(check_runs(c, runs));
  if (c->out)
    MINI_TRY(mini_buffer_reserve(c->out, bytes_of(c, (mini_range){0, mini_v2_count(runs)}).stop));
  if (c->expanded) return c->out ? append_runs(c, runs, c->expanded, 0) : MINI_OK;
  bool pending = false;
  while (runs.count > 0) {
    mini_range window;
    size_t count = plan_read(c, runs, &window);
    MINI_TRY(mini_defer_pending(
        read_window(c, (mini_rows){.ranges = runs.ranges, .count = count}, window), &pending));
    runs = (mini_rows){.ranges = runs.ranges + count, .count = runs.count - count};
  }
  return pending ? MINI_PENDING : MINI_OK;
}

mini_status mini_v2_copy(const mini_v2_page *page, const mini_node *node, uint64_t bits,
                         mini_rows rows, mini_buffer *out, uint64_t have) {
  copier c = {page->worker, page->page->buffers[node->buffer], NULL, bits, out, have};
  if (node->scheme || node->packed_bits) {
    if (!node->expanded.data) return MINI_PENDING;
    c.expanded = node->expanded.data;
    c.extent.size = node->expanded.size;
  }
  return copy_runs(&c, rows);
}

mini_status mini_v2_copy_from_file(mini_read_worker *worker, mini_rows bytes, mini_buffer *out) {
  copier c = {worker, {0, worker->fetcher->input->source.size}, NULL, 8, out, 0};
  return copy_runs(&c, bytes);
}
