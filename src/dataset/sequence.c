/* A RowIdSequence is a list of U64Segments, each of one of five kinds: a range, a range without
 * some holes, a range with a bitmap of its members, and two that are plain arrays. A sequence of
 * versions is a list of runs, each a version and a U64Segment of which only the length counts.
 *
 * Parsing turns them into `segment`s that know their first row, so a row is found by bisection.
 * Holes become the ranges between them, and a bitmap is cut into short pieces, so that finding a
 * row within a segment is quick too. */
#include "dataset/sequence.h"

#include "base/bits.h"
#include "base/sort.h"
#include "dataset/message.h"

#define M MINI_MEMBER

enum { BITMAP_PIECE_BITS = 4096 };
enum { STORED_RANGE = 1, STORED_HOLES, STORED_BITMAP, STORED_SORTED_ARRAY, STORED_ARRAY };

typedef enum segment_kind {
  CONSTANT, /* `base` throughout */
  RANGE,    /* counts up from `base` */
  BITMAP,   /* `base` plus the place of each set bit among the `size` of `data` */
  ARRAY     /* `base` plus each number of `data`, of `size` bytes */
} segment_kind;

typedef struct segment {
  uint64_t first_row;
  uint64_t rows; /* never 0 in a sequence */
  uint64_t base;
  const uint8_t *data;
  uint32_t size;
  segment_kind kind;
} segment;

static uint64_t array_value(const segment *array, uint64_t i) {
  return array->base + mini_load_uint(array->data + i * array->size, array->size);
}

/* ---- Parsing ---- */

typedef struct parser {
  mini_sequence *out;
  uint64_t rows;  /* that it must have */
  bool measuring; /* count rows, and keep no segment */
  mini_error *err;
} parser;

static mini_status malformed(const parser *p) {
  return mini_fail(p->err, MINI_CORRUPT, "a segment is malformed");
}

static mini_status push(parser *p, segment next) {
  mini_sequence *out = p->out;
  if (next.rows > p->rows - out->rows)
    return mini_fail(p->err, MINI_CORRUPT, "there are more than its %" PRIu64 " rows", p->rows);
  next.first_row = out->rows;
  out->rows += next.rows;
  if (next.rows == 0 || p->measuring) return MINI_OK;
  return mini_buffer_append(&out->segments, &next, sizeof next);
}

/* The one member of a oneof whose members are messages numbered 1 to `last`. */
static bool take_oneof(mini_bytes bytes, uint32_t last, mini_wire_field *out) {
  *out = (mini_wire_field){0};
  mini_message message = mini_message_begin(bytes, 0, M(last + 1) - M(1));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number <= last) *out = field;
  }
  return !message.malformed && out->number != 0;
}

/* Members 1 and 2 are a base and u16 or u32 to add to it; member 3 holds whole u64. */
static bool read_array(mini_bytes bytes, segment *out) {
  mini_wire_field form;
  if (!take_oneof(bytes, 3, &form)) return false;
  *out = (segment){.kind = ARRAY, .size = 1U << form.number};
  mini_bytes numbers = {0};
  mini_message message = mini_message_begin(form.payload, M(1), M(2));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == 1 && out->size < 8) out->base = field.value;
    if (field.number == 2) numbers = field.payload;
  }
  out->data = numbers.data;
  out->rows = numbers.size / out->size;
  return !message.malformed && numbers.size % out->size == 0;
}

static mini_status push_range(parser *p, uint64_t start, uint64_t stop) {
  return push(p, (segment){.kind = RANGE, .base = start, .rows = stop - start});
}

static mini_status push_around_holes(parser *p, mini_range range, mini_bytes stored) {
  segment holes = {0};
  if (stored.size && !read_array(stored, &holes)) return malformed(p);
  for (uint64_t i = 0; i < holes.rows; i++) {
    uint64_t hole = array_value(&holes, i);
    if (hole < range.start || hole >= range.stop) return malformed(p);
    MINI_TRY(push_range(p, range.start, hole));
    range.start = hole + 1;
  }
  return push_range(p, range.start, range.stop);
}

static mini_status push_bitmap(parser *p, mini_range range, mini_bytes bits) {
  uint64_t count = mini_range_size(range);
  if (bits.size < mini_bytes_for_bits(count)) return malformed(p);
  for (uint64_t at = 0; at < count; at += BITMAP_PIECE_BITS) {
    segment piece = {.kind = BITMAP,
                     .base = range.start + at,
                     .data = bits.data + at / 8,
                     .size = (uint32_t)mini_min(count - at, BITMAP_PIECE_BITS)};
    piece.rows = mini_bits_count(piece.data, 0, piece.size);
    MINI_TRY(push(p, piece));
  }
  return MINI_OK;
}

static mini_status read_segment(parser *p, mini_bytes bytes) {
  mini_wire_field form;
  if (!take_oneof(bytes, STORED_ARRAY, &form)) return malformed(p);
  if (form.number >= STORED_SORTED_ARRAY) {
    segment array;
    return read_array(form.payload, &array) ? push(p, array) : malformed(p);
  }
  mini_range range = {0};
  mini_bytes detail = {0};
  mini_message message = mini_message_begin(form.payload, M(1) | M(2), M(3));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == 1) range.start = field.value;
    if (field.number == 2) range.stop = field.value;
    if (field.number == 3) detail = field.payload;
  }
  if (message.malformed || range.stop < range.start) return malformed(p);
  if (form.number == STORED_HOLES) return push_around_holes(p, range, detail);
  if (form.number == STORED_BITMAP) return push_bitmap(p, range, detail);
  return push_range(p, range.start, range.stop);
}

static mini_status read_run(parser *p, mini_bytes bytes) {
  mini_bytes span = {0};
  segment run = {.kind = CONSTANT};
  mini_message message = mini_message_begin(bytes, M(2), M(1));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == 1) span = field.payload;
    if (field.number == 2) run.base = field.value;
  }
  if (message.malformed) return malformed(p);
  mini_sequence measured = {0};
  parser measure = {.out = &measured, .rows = p->rows, .measuring = true, .err = p->err};
  MINI_TRY(read_segment(&measure, span));
  run.rows = measured.rows;
  return push(p, run);
}

static mini_status read_all(parser *p, mini_lineage kind, mini_bytes bytes) {
  assert(bytes.data || bytes.size == 0);
  if (!bytes.data && kind != MINI_LINEAGE_ROW_ID)
    return push(p, (segment){.kind = CONSTANT, .base = 1, .rows = p->rows});
  mini_message message = mini_message_begin(bytes, 0, M(1));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number != 1) continue;
    MINI_TRY(kind == MINI_LINEAGE_ROW_ID ? read_segment(p, field.payload)
                                         : read_run(p, field.payload));
  }
  if (message.malformed) return malformed(p);
  if (p->out->rows == p->rows) return MINI_OK;
  return mini_fail(p->err, MINI_CORRUPT, "there are %" PRIu64 " for %" PRIu64 " rows", p->out->rows,
                   p->rows);
}

mini_status mini_sequence_parse(mini_lineage kind, mini_bytes message, uint64_t rows,
                                mini_sequence *out, mini_error *err) {
  out->segments.size = 0;
  out->rows = 0;
  mini_status status = read_all(&(parser){.out = out, .rows = rows, .err = err}, kind, message);
  if (status == MINI_CORRUPT)
    mini_error_locate(err, status, "its row %s", kind == MINI_LINEAGE_ROW_ID ? "ids" : "versions");
  return status;
}

void mini_sequence_free(mini_sequence *sequence) { mini_buffer_free(&sequence->segments); }

/* ---- Reading ---- */

static const segment *segment_of(const mini_sequence *sequence, uint64_t row) {
  const segment *found = (const segment *)sequence->segments.data;
  for (size_t count = sequence->segments.size / sizeof *found; count > 1; count -= count / 2) {
    if (found[count / 2].first_row <= row) found += count / 2;
  }
  return found;
}

static void read_bitmap(const segment *from, uint64_t skip, uint64_t count, uint64_t *out) {
  uint64_t at = mini_bits_select(from->data, 0, from->size, skip);
  for (const uint64_t *end = out + count; out < end; at += 64) {
    uint64_t word = mini_bits_word(from->data, at, mini_min(64, from->size - at));
    for (; word && out < end; word &= word - 1)
      *out++ = from->base + at + (uint64_t)__builtin_ctzll(word);
  }
}

static void read_segment_rows(const segment *from, uint64_t skip, uint64_t count, uint64_t *out) {
  uint64_t base = from->base;
  switch (from->kind) {
    case CONSTANT:
      for (uint64_t i = 0; i < count; i++) out[i] = base;
      break;
    case RANGE:
      for (uint64_t i = 0; i < count; i++) out[i] = base + skip + i;
      break;
    case ARRAY:
      for (uint64_t i = 0; i < count; i++) out[i] = array_value(from, skip + i);
      break;
    case BITMAP: read_bitmap(from, skip, count, out); break;
  }
}

void mini_sequence_read(const mini_sequence *sequence, mini_range rows, uint64_t *out) {
  assert(rows.stop <= sequence->rows);
  if (rows.start == rows.stop) return;
  for (const segment *at = segment_of(sequence, rows.start); rows.start < rows.stop; at++) {
    uint64_t skip = rows.start - at->first_row;
    uint64_t count = mini_min(at->rows - skip, mini_range_size(rows));
    read_segment_rows(at, skip, count, out);
    out += count;
    rows.start += count;
  }
}

/* ---- Searching ---- */

typedef struct search {
  const uint64_t *ids;
  size_t count;
  mini_sequence_hit found;
  void *state;
} search;

static mini_status search_array(const search *s, const segment *array) {
  for (uint64_t row = 0; row < array->rows; row++) {
    uint64_t id = array_value(array, row);
    size_t i = mini_lower_bound(s->ids, s->count, id);
    if (i < s->count && s->ids[i] == id) MINI_TRY(s->found(s->state, i, array->first_row + row));
  }
  return MINI_OK;
}

static mini_status search_span(const search *s, const segment *in) {
  uint64_t span = in->kind == BITMAP ? in->size : in->rows;
  size_t i = mini_lower_bound(s->ids, s->count, in->base);
  for (; i < s->count && s->ids[i] - in->base < span; i++) {
    uint64_t row = s->ids[i] - in->base;
    if (in->kind == BITMAP) {
      if (!mini_bit(in->data, row)) continue;
      row = mini_bits_count(in->data, 0, row);
    }
    MINI_TRY(s->found(s->state, i, in->first_row + row));
  }
  return MINI_OK;
}

mini_status mini_sequence_find(const mini_sequence *sequence, const uint64_t *ids, size_t count,
                               mini_sequence_hit found, void *state) {
  search s = {ids, count, found, state};
  const segment *segments = (const segment *)sequence->segments.data;
  for (size_t i = 0; i < sequence->segments.size / sizeof *segments; i++) {
    assert(segments[i].kind != CONSTANT);
    MINI_TRY(segments[i].kind == ARRAY ? search_array(&s, &segments[i])
                                       : search_span(&s, &segments[i]));
  }
  return MINI_OK;
}
