/* A run of strings is decoded as one stream of codes, block by block, with no branch that depends
 * on a code or on a string's length. Where each code's output begins is noted on the way, and the
 * offsets are looked up there afterwards. */
#include "base/error.h"
#include "codec/fsst_table.h"

/* For tokens see kernels/symbols.h. The escape itself is a token that gives no bytes. */
enum { BLOCK_CODES = 1024, STEP = 16 };

struct mini_fsst_decoder {
  mini_symbols symbols;
  uint8_t symbol_count;
  bool switched_on;
};

typedef struct block {
  size_t count;
  uint16_t tokens[BLOCK_CODES + STEP]; /* one more than `count` tells whether a literal is owed */
  uint16_t starts[BLOCK_CODES + STEP]; /* of each token's output, within the block's */
} block;

/* `out` is zeroed. */
static mini_status load_symbols(const uint8_t *restrict stored, size_t count,
                                mini_symbols *restrict out, mini_error *err) {
  memcpy(out->bytes, stored, count * MINI_FSST_LONGEST);
  memcpy(out->code_lengths, stored + count * MINI_FSST_LONGEST, count);
  for (size_t code = 0; code < count; code++) {
    out->lengths[code] = out->code_lengths[code];
    if (out->lengths[code] < 1 || out->lengths[code] > MINI_FSST_LONGEST) {
      return mini_fail(err, MINI_CORRUPT, "FSST symbol %zu has a length of %" PRIu64, code,
                       out->lengths[code]);
    }
  }
  for (size_t code = 0; code < MINI_LITERAL; code++) {
    out->bytes[MINI_LITERAL + code] = code;
    out->lengths[MINI_LITERAL + code] = 1;
  }
  return MINI_OK;
}

mini_status mini_fsst_decoder_create(mini_bytes table, mini_arena *arena, mini_fsst_decoder **out,
                                     mini_error *err) {
  *out = NULL;
  if (table.size != MINI_FSST_TABLE_BYTES) {
    return mini_fail(err, MINI_CORRUPT, "an FSST symbol table has %zu bytes instead of %d",
                     table.size, MINI_FSST_TABLE_BYTES);
  }
  uint32_t magic = mini_load32(table.data + MINI_FSST_MAGIC_AT);
  if (magic != MINI_FSST_MAGIC) {
    return mini_fail(err, MINI_CORRUPT, "an FSST symbol table has the wrong magic, 0x%08" PRIx32,
                     magic);
  }
  mini_fsst_decoder *decoder = mini_arena_array(arena, 1, sizeof *decoder);
  if (!decoder) return mini_arena_failure(arena);
  decoder->switched_on = table.data[MINI_FSST_SWITCH_AT] & 1;
  decoder->symbol_count = decoder->switched_on ? table.data[0] : 0;
  MINI_TRY(load_symbols(table.data + MINI_FSST_SYMBOLS_AT, decoder->symbol_count, &decoder->symbols,
                        err));
  mini_kernels_for(arena->context->cpu)
      ->split((const uint8_t *)decoder->symbols.bytes, MINI_LITERAL, MINI_SYMBOL_BYTES,
              (uint8_t *)&decoder->symbols.planes);
  *out = decoder;
  return MINI_OK;
}

static mini_status lone_escape(mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "an FSST string ends with an escape");
}

/* Reads the tokens one by one. `state` is MINI_LITERAL if the first is one, else 0. */
static mini_status read_tokens_slowly(const mini_fsst_decoder *decoder, const uint8_t *codes,
                                      size_t state, block *into, mini_error *err) {
  for (size_t i = 0; i < into->count; i++) {
    size_t token = state + codes[i];
    if (token >= decoder->symbol_count && token < MINI_FSST_ESCAPE) {
      return mini_fail(err, MINI_CORRUPT, "FSST code %zu is not among the table's %d symbols",
                       token, decoder->symbol_count);
    }
    into->tokens[i] = (uint16_t)token;
    state = token == MINI_FSST_ESCAPE ? MINI_LITERAL : 0;
  }
  into->tokens[into->count] = (uint16_t)state;
  return MINI_OK;
}

typedef uint8_t byte_vector __attribute__((vector_size(STEP)));

#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (byte_vector){__VA_ARGS__})
#endif

static byte_vector load_step(const uint8_t *at) {
  byte_vector bytes;
  memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

/* Takes the STEP bytes after `before` for literals exactly where they follow a 255. Marks unknown
 * codes, and any literal 255, after which that rule fails. */
MINI_INLINE byte_vector read_step(const uint8_t *before, uint8_t symbol_count, uint16_t *tokens) {
  byte_vector codes = load_step(before + 1);
  byte_vector literal = (byte_vector)(load_step(before) == MINI_FSST_ESCAPE);
  byte_vector escape = (byte_vector)(codes == MINI_FSST_ESCAPE);
  byte_vector unknown = (byte_vector)(codes >= symbol_count);
  byte_vector high = literal & 1;
  byte_vector first = SHUFFLE(codes, high, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  byte_vector second =
      SHUFFLE(codes, high, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31);
  memcpy(tokens, &first, STEP);
  memcpy(tokens + STEP / 2, &second, STEP);
  return (unknown & ~literal) ^ escape;
}

/* Reads the tokens from the second on, and the one past the end. Gives false if in doubt. */
static bool read_tokens_quickly(const uint8_t *codes, size_t count, uint8_t symbol_count,
                                uint16_t *tokens) {
  static const byte_vector numbers = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
  byte_vector doubts = {0};
  size_t at = 0;
  for (; count - at > STEP; at += STEP)
    doubts |= read_step(codes + at, symbol_count, tokens + at + 1);
  byte_vector inside = (byte_vector)(numbers < (uint8_t)(count - at));
  doubts |= read_step(codes + at, symbol_count, tokens + at + 1) & inside;
  return !(mini_load64(&doubts) | mini_load64((const uint8_t *)&doubts + 8));
}

static mini_status read_tokens(const mini_fsst_decoder *decoder, const uint8_t *codes, size_t state,
                               block *into, mini_error *err) {
  size_t first = state + codes[0];
  into->tokens[0] = (uint16_t)first;
  bool plain =
      first < decoder->symbol_count || (first >= MINI_FSST_ESCAPE && first != MINI_TOKENS - 1);
  if (plain && read_tokens_quickly(codes, into->count, decoder->symbol_count, into->tokens)) {
    return MINI_OK;
  }
  return read_tokens_slowly(decoder, codes, state, into, err);
}

/* Makes room for a block's output. Its exact size is worked out only if the worst might not fit. */
static mini_status reserve_for(const mini_fsst_decoder *decoder, const block *from,
                               mini_buffer *data) {
  if (data->data && data->capacity - data->size >= from->count * MINI_FSST_LONGEST) return MINI_OK;
  size_t size = 0;
  for (size_t i = 0; i < from->count; i++) size += decoder->symbols.lengths[from->tokens[i]];
  return mini_buffer_reserve(data, size);
}

/* Decodes the block that begins at `codes` behind the end of `out`. */
static mini_status decode_block(const mini_fsst_decoder *decoder, const uint8_t *codes,
                                size_t *state, block *scratch, mini_array *out, mini_error *err) {
  MINI_TRY(read_tokens(decoder, codes, *state, scratch, err));
  *state = scratch->tokens[scratch->count] & MINI_LITERAL;
  MINI_TRY(reserve_for(decoder, scratch, &out->data));
  out->data.size += mini_kernels_for(out->data.context->cpu)
                        ->expand_symbols(&decoder->symbols, scratch->tokens, scratch->count,
                                         scratch->starts, mini_buffer_end(&out->data));
  return mini_array_check_reach(out, out->data.size);
}

MINI_INLINE mini_status decode_strings(const mini_fsst_decoder *decoder, const mini_strings *coded,
                                       size_t coded_width, mini_array *out, size_t width,
                                       mini_error *err) {
  const uint8_t *next = coded->offsets + coded_width;
  const uint8_t *last = coded->offsets + coded->count * coded_width;
  uint8_t *ends = mini_buffer_end(&out->offsets);
  uint64_t stop = mini_load_uint(last, coded_width);
  size_t state = 0;
  block scratch;
  for (uint64_t at = mini_load_uint(coded->offsets, coded_width); at < stop; at += BLOCK_CODES) {
    uint64_t base = out->data.size;
    size_t count = scratch.count = mini_min(stop - at, BLOCK_CODES);
    MINI_TRY(decode_block(decoder, coded->data + at, &state, &scratch, out, err));
    unsigned tokens_at_ends = 0;
    for (; next <= last; next += coded_width, ends += width) {
      uint64_t end = mini_load_uint(next, coded_width) - at;
      if (end > count) break;
      tokens_at_ends |= scratch.tokens[end];
      mini_store_uint(ends, width, base + scratch.starts[end]);
    }
    if (tokens_at_ends & MINI_LITERAL) return lone_escape(err);
  }
  if (next > last) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the offsets of FSST strings are out of order");
}

static mini_status copy_strings(const mini_strings *strings, mini_array *out) {
  uint64_t start = mini_strings_offset(strings, 0);
  uint64_t size = mini_strings_offset(strings, strings->count) - start;
  uint64_t base = out->data.size;
  MINI_TRY(mini_array_check_reach(out, mini_add(base, size)));
  MINI_TRY(mini_buffer_append(&out->data, size ? strings->data + start : NULL, size));
  uint8_t *ends = mini_buffer_end(&out->offsets);
  size_t width = out->field->width;
  for (uint64_t i = 0; i < strings->count; i++) {
    mini_store_uint(ends + i * width, width, base + mini_strings_offset(strings, i + 1) - start);
  }
  return MINI_OK;
}

mini_status mini_fsst_decode(const mini_fsst_decoder *decoder, const mini_strings *coded,
                             mini_array *out, mini_error *err) {
  MINI_TRY(mini_array_reserve_offsets(out, coded->count));
  if (coded->count == 0) return MINI_OK;
  size_t width = out->field->width;
  bool all_empty = mini_strings_offset(coded, 0) == mini_strings_offset(coded, coded->count);
  if (!decoder->switched_on || all_empty) {
    MINI_TRY(copy_strings(coded, out));
  } else if (coded->width == 4 && width == 4) {
    MINI_TRY(decode_strings(decoder, coded, 4, out, 4, err));
  } else {
    MINI_TRY(decode_strings(decoder, coded, coded->width, out, width, err));
  }
  out->offsets.size += coded->count * width;
  out->length += coded->count;
  return MINI_OK;
}

mini_status mini_fsst_decode_one(const mini_fsst_decoder *decoder, mini_bytes coded,
                                 mini_array *out, mini_error *err) {
  const uint64_t offsets[2] = {0, coded.size};
  mini_strings one = {coded.data, (const uint8_t *)offsets, sizeof offsets[0], 1};
  return mini_fsst_decode(decoder, &one, out, err);
}
