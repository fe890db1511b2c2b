/* Each match waits some twenty cycles for the length of the one before. So a block of text is cut
 * into lanes that are matched side by side, with hardly a branch that depends on the text. Where
 * each match's code went is noted on the way, and the offsets are looked up there afterwards. */
#include "codec/fsst_table.h"

enum {
  BLOCK_BYTES = 4096,
  LANES = 4,
  CUT_SEARCH_BYTES = 128, /* how far a cut moves to fall between two strings */
  MARGIN = MINI_FSST_LONGEST
};

typedef struct block {
  uint8_t text[BLOCK_BYTES + MARGIN]; /* a copy, since the host's strings have no slack */
  uint8_t reach[MARGIN + BLOCK_BYTES];
  uint8_t codes[2 * BLOCK_BYTES]; /* a lane's begin at twice its position in the text */
  uint16_t places[BLOCK_BYTES];   /* in `codes`, for each position at which a match begins */
  size_t cuts[LANES + 1];
  size_t code_stops[LANES];
} block;

typedef struct lane {
  size_t at;
  size_t place;
} lane;

const uint8_t *mini_fsst_table(const mini_fsst_encoder *encoder) { return encoder->stored; }

MINI_INLINE void encode_symbol(const mini_fsst_encoder *encoder, block *work, lane *one,
                               bool rare_escapes) {
  uint64_t word = mini_load64(work->text + one->at);
  size_t match = mini_fsst_match(encoder, word, work->reach[MARGIN + one->at]);
  work->places[one->at] = (uint16_t)one->place;
  if (rare_escapes) { /* a branch that is well foreseen saves a tenth of the time */
    work->codes[one->place++] = (uint8_t)match;
    if (MINI_UNLIKELY((uint8_t)match == MINI_FSST_ESCAPE))
      work->codes[one->place++] = (uint8_t)word;
  } else { /* the plain byte stays only after an escape */
    mini_store16(work->codes + one->place, (uint16_t)((match & 0xff) | word << 8));
    one->place += 1 + (((match & 0xff) + 1) >> 8);
  }
  one->at += match >> 8;
}

MINI_INLINE void finish_lane(const mini_fsst_encoder *encoder, block *work, lane one, size_t i) {
  while (one.at < work->cuts[i + 1]) encode_symbol(encoder, work, &one, false);
  work->code_stops[i] = one.place;
}

MINI_INLINE void run_lanes(const mini_fsst_encoder *encoder, block *work, bool rare_escapes) {
  const size_t *cuts = work->cuts;
  lane a = {cuts[0], 2 * cuts[0]};
  lane b = {cuts[1], 2 * cuts[1]};
  lane c = {cuts[2], 2 * cuts[2]};
  lane d = {cuts[3], 2 * cuts[3]};
  for (;;) {
    size_t least = mini_min(mini_min(cuts[1] - a.at, cuts[2] - b.at),
                            mini_min(cuts[3] - c.at, cuts[4] - d.at));
    if (least == 0) break;
    for (size_t steps = mini_ceil_div(least, MINI_FSST_LONGEST); steps > 0; steps--) {
      encode_symbol(encoder, work, &a, rare_escapes);
      encode_symbol(encoder, work, &b, rare_escapes);
      encode_symbol(encoder, work, &c, rare_escapes);
      encode_symbol(encoder, work, &d, rare_escapes);
    }
  }
  finish_lane(encoder, work, a, 0);
  finish_lane(encoder, work, b, 1);
  finish_lane(encoder, work, c, 2);
  finish_lane(encoder, work, d, 3);
}

__attribute__((noinline)) static void encode_lanes(const mini_fsst_encoder *encoder, block *work) {
  if (encoder->rare_escapes) {
    run_lanes(encoder, work, true);
  } else {
    run_lanes(encoder, work, false);
  }
}

/* Cuts at the end of a string if one is near. Failing that it cuts through a long string, which
 * costs at most a code or so. */
static size_t cut_near(block *work, size_t wanted, size_t size) {
  uint8_t *reach = work->reach + MARGIN;
  if (size - wanted <= CUT_SEARCH_BYTES) return size;
  const uint8_t *last_byte = memchr(reach + wanted, 1, CUT_SEARCH_BYTES);
  if (last_byte) return (size_t)(last_byte - reach) + 1;
  mini_fsst_mark_end(reach + wanted + MARGIN);
  return wanted + MARGIN;
}

static void cut_lanes(block *work, size_t size) {
  work->cuts[0] = 0;
  for (size_t i = 1; i < LANES; i++) {
    work->cuts[i] = cut_near(work, mini_max(size * i / LANES, work->cuts[i - 1]), size);
  }
  work->cuts[LANES] = size;
}

/* A block's share of the input: some bytes, and the strings that end among them. */
typedef struct share {
  mini_range bytes;
  mini_range strings;
} share;

/* The block after `last` ends where a string does, unless none ends within reach. */
static share next_share(const mini_strings *strings, share last) {
  uint64_t most = last.bytes.stop + BLOCK_BYTES;
  uint64_t low = last.strings.stop;
  uint64_t high = mini_min(strings->count, low + BLOCK_BYTES);
  while (low < high) {
    uint64_t middle = high - (high - low) / 2;
    bool fits = mini_strings_offset(strings, middle) <= most;
    low = fits ? middle : low;
    high = fits ? high : middle - 1;
  }
  uint64_t stop = low > last.strings.stop ? mini_strings_offset(strings, low) : most;
  return (share){{last.bytes.stop, stop}, {last.strings.stop, low}};
}

MINI_INLINE void load_block(block *work, const mini_strings *strings, size_t width, share part) {
  size_t size = mini_range_size(part.bytes);
  if (size) memcpy(work->text, strings->data + part.bytes.start, size);
  memset(work->text + size, 0, MARGIN);
  uint8_t *reach = work->reach + MARGIN;
  memset(reach, MINI_FSST_LONGEST, size);
  mini_fsst_mark_end(reach + size);
  const uint8_t *offsets = strings->offsets;
  for (uint64_t i = part.strings.stop; i > part.strings.start; i--) {
    mini_fsst_mark_end(reach + (mini_load_uint(offsets + i * width, width) - part.bytes.start));
  }
  cut_lanes(work, size);
}

/* Appends the lanes' codes, and writes the offsets of the strings that end in the block. */
MINI_INLINE mini_status store_block(const block *work, const mini_strings *strings,
                                    size_t plain_width, share part, mini_array *coded,
                                    size_t width) {
  const uint8_t *offsets = strings->offsets;
  uint8_t *ends = mini_buffer_end(&coded->offsets);
  uint64_t next = part.strings.start;
  for (size_t i = 0; i < LANES; i++) {
    size_t first = 2 * work->cuts[i];
    size_t stop = work->cuts[i + 1];
    uint64_t base = coded->data.size;
    MINI_TRY(mini_buffer_append(&coded->data, work->codes + first, work->code_stops[i] - first));
    for (; next < part.strings.stop; next++) {
      uint64_t end =
          mini_load_uint(offsets + (next + 1) * plain_width, plain_width) - part.bytes.start;
      if (end >= stop) break;
      mini_store_uint(ends + next * width, width, base + work->places[end] - first);
    }
  }
  for (; next < part.strings.stop; next++)
    mini_store_uint(ends + next * width, width, coded->data.size);
  return mini_array_check_reach(coded, coded->data.size);
}

MINI_INLINE mini_status encode_strings(const mini_fsst_encoder *encoder,
                                       const mini_strings *strings, size_t plain_width,
                                       mini_array *coded, size_t width) {
  block work;
  share part = {.bytes.stop = mini_strings_offset(strings, 0)};
  while (part.strings.stop < strings->count) {
    part = next_share(strings, part);
    load_block(&work, strings, plain_width, part);
    encode_lanes(encoder, &work);
    MINI_TRY(store_block(&work, strings, plain_width, part, coded, width));
  }
  return MINI_OK;
}

mini_status mini_fsst_encode(const mini_fsst_encoder *encoder, const mini_strings *strings,
                             mini_array *coded) {
  MINI_TRY(mini_array_reserve_offsets(coded, strings->count));
  if (strings->count == 0) return MINI_OK;
  size_t width = coded->field->width;
  MINI_TRY(strings->width == 4 && width == 4
               ? encode_strings(encoder, strings, 4, coded, 4)
               : encode_strings(encoder, strings, strings->width, coded, width));
  coded->offsets.size += strings->count * width;
  coded->length += strings->count;
  return MINI_OK;
}
