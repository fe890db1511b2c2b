/* Lists and strings store a u64 for each value: where it ends, counted from the start of the page,
 * plus the page's adjustment if it is null. A value starts where the one before it ends. */
#include "v2_0/page.h"

typedef struct converter {
  const mini_v2_page *page;
  uint64_t adjustment;
  uint64_t limit; /* the furthest that a value may end */
  mini_array *out;
} converter;

static uint64_t end_at(const converter *c, const uint8_t *stored, uint64_t i) {
  uint64_t end = mini_load64(stored + 8 * i);
  return end >= c->adjustment ? end - c->adjustment : end;
}

/* In what follows, `stored` begins with the end before the first of `count` values. */

/* Gives false if a value is null or out of order. No number reaches 2^63, so the top bit of a
 * difference is a comparison, which vectorises on any CPU. */
MINI_INLINE bool convert_plain(const uint8_t *restrict stored, uint64_t count, uint64_t limit,
                               uint64_t shift, uint8_t *restrict to, size_t width) {
  uint64_t signs = 0;
  for (uint64_t i = 0; i < count; i++) {
    uint64_t end = mini_load64(stored + 8 * i + 8);
    signs |= end | (end - mini_load64(stored + 8 * i)) | (limit - end);
    mini_store_uint(to + i * width, width, end + shift);
  }
  return signs >> 63 == 0;
}

/* Converts up to 64 values and gives their validity. */
MINI_INLINE uint64_t convert_word(const converter *c, const uint8_t *stored, uint64_t count,
                                  uint64_t shift, uint8_t *restrict to, size_t width,
                                  bool *disordered) {
  uint64_t valid = 0;
  uint64_t next = UINT64_MAX;
  uint64_t adjustment = c->adjustment;
  bool falls = false;
  for (uint64_t i = count; i-- > 0;) {
    uint64_t end = mini_load64(stored + 8 * i + 8);
    valid = 2 * valid + (end < adjustment);
    end = mini_min(end, end - adjustment); /* the difference wraps unless it is a null */
    falls |= end > next;
    next = end;
    mini_store_uint(to + i * width, width, end + shift);
  }
  *disordered |= falls || end_at(c, stored, 0) > next;
  return valid;
}

static mini_status out_of_order(const converter *c) {
  return mini_fail(c->page->err, MINI_CORRUPT,
                   "offsets are out of order, or run past the page's %" PRIu64 " items or bytes",
                   c->limit);
}

static mini_status convert_with_nulls(const converter *c, const uint8_t *stored, uint64_t count,
                                      uint64_t shift, uint8_t *to) {
  enum { BLOCK = 4096 };
  size_t width = c->out->field->width;
  bool disordered = false;
  for (uint64_t first = 0; first < count; first += BLOCK) {
    uint64_t valid[BLOCK / 64];
    uint64_t stop = mini_min(count, first + BLOCK);
    for (uint64_t i = first; i < stop; i += 64) {
      uint64_t size = mini_min(64, stop - i);
      valid[(i - first) / 64] =
          width == 4 ? convert_word(c, stored + 8 * i, size, shift, to + 4 * i, 4, &disordered)
                     : convert_word(c, stored + 8 * i, size, shift, to + 8 * i, 8, &disordered);
    }
    MINI_TRY(mini_validity_append(&c->out->validity, (const uint8_t *)valid, 0, stop - first));
  }
  return disordered ? out_of_order(c) : MINI_OK;
}

/* `span` is where the values lie, and has been checked. The offsets have room. */
static mini_status append_run(const converter *c, const uint8_t *stored, uint64_t count,
                              mini_range span) {
  mini_array *out = c->out;
  size_t width = out->field->width;
  uint8_t *to = mini_buffer_end(&out->offsets);
  uint64_t last = mini_load_uint(to - width, width);
  MINI_TRY(mini_array_check_reach(out, last + mini_range_size(span)));
  uint64_t shift = last - span.start;
  /* One null foretells more, so the attempt that it would spoil is not made. */
  bool plain = out->validity.nulls == 0 && mini_load64(stored) == span.start &&
               (width == 4 ? convert_plain(stored, count, c->limit, shift, to, 4)
                           : convert_plain(stored, count, c->limit, shift, to, 8));
  MINI_TRY(plain ? mini_validity_append(&out->validity, NULL, 0, count)
                 : convert_with_nulls(c, stored, count, shift, to));
  out->offsets.size += count * width;
  out->length += count;
  return MINI_OK;
}

/* Fetches the ends of each range, after the end that comes before it. */
static mini_status fetch_ends(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                              mini_buffer *widened, mini_buffer *stored) {
  MINI_TRY(mini_buffer_append(widened, rows.ranges, rows.count * sizeof(mini_range)));
  mini_range *ranges = (mini_range *)widened->data;
  for (size_t i = 0; i < rows.count; i++) ranges[i].start -= ranges[i].start > 0;
  if (rows.ranges[0].start == 0) MINI_TRY(mini_buffer_append_zeros(stored, 8));
  return mini_v2_copy(page, node->index, 64, mini_v2_rows(widened), stored, 0);
}

static mini_status convert(const converter *c, const uint8_t *stored, mini_rows rows, uint64_t base,
                           mini_buffer *inside) {
  if (c->out) MINI_TRY(mini_array_reserve_offsets(c->out, mini_v2_count(rows)));
  uint64_t reached = 0;
  for (size_t i = 0; i < rows.count; i++) {
    uint64_t count = mini_range_size(rows.ranges[i]);
    mini_range span = {end_at(c, stored, 0), end_at(c, stored, count)};
    if (span.start < reached || span.stop < span.start || span.stop > c->limit) {
      return out_of_order(c);
    }
    if (c->out) MINI_TRY(append_run(c, stored, count, span));
    MINI_TRY(mini_ranges_push(inside, (mini_range){base + span.start, base + span.stop}));
    reached = span.stop;
    stored += 8 * (count + 1);
  }
  return MINI_OK;
}

mini_status mini_v2_read_ends(const mini_v2_page *page, const mini_node *node, mini_rows rows,
                              uint64_t base, mini_array *out, mini_buffer *inside) {
  if (rows.count == 0) return MINI_OK;
  if (node->adjustment == 0) {
    return mini_fail(page->err, MINI_CORRUPT, "offsets have a null adjustment of 0");
  }
  converter c = {page, node->adjustment, node->adjustment - 1, out};
  if (node->kind == MINI_NODE_LIST) c.limit = mini_min(c.limit, node->count);
  mini_buffer *stored = &page->worker->fetched_index;
  mini_buffer *widened = &page->worker->masks;
  stored->size = widened->size = 0;
  MINI_TRY(fetch_ends(page, node, rows, widened, stored));
  return convert(&c, stored->data, rows, base, inside);
}
