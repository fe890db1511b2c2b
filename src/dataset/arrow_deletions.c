/* The file begins and ends with "ARROW1". Before the last one lie the Footer and its i32 size. The
 * Footer gives the schema and the place of the one record batch: a Message, then its body.
 *
 * Footer and Message are FlatBuffers. There a *reference* at p leads to p plus the u32 at p. A
 * *table* starts with the i32 distance back to its vtable, which holds two u16 sizes and then, for
 * each *slot*, the u16 place of its value in the table, or 0 for the default. A *vector* is a u32
 * count and the elements. */
#include "dataset/arrow_deletions.h"

#include <lz4.h>

#include "base/cursor.h"
#include "base/error.h"
#include "codec/general.h"

#define MAGIC "ARROW1"

enum { MAGIC_BYTES = sizeof MAGIC - 1, ROW_BYTES = 4 };
enum { FOOTER_SCHEMA = 1, FOOTER_BATCHES = 3, SCHEMA_FIELDS = 1 };
enum { FIELD_TYPE_TAG = 2, FIELD_TYPE = 3, FIELD_DICTIONARY = 4, TYPE_INT = 2 };
enum { INT_BITS = 0, INT_SIGNED = 1 };
enum { MESSAGE_HEADER_TAG = 1, MESSAGE_HEADER = 2, HEADER_BATCH = 3 };
enum { BATCH_LENGTH = 0, BATCH_NODES = 1, BATCH_BUFFERS = 2, BATCH_COMPRESSION = 3 };
enum { COMPRESSION_CODEC = 0, CODEC_LZ4 = 0, CODEC_ZSTD = 1, NO_CODEC = 256 };

/* ---- FlatBuffers ---- */

/* A read out of bounds gives 0 and sets `bad`, so a walk needs one check, at its end. */
typedef struct flat {
  mini_bytes bytes;
  bool bad;
} flat;

static uint64_t load(flat *f, uint64_t at, size_t width) {
  if (mini_add(at, width) <= f->bytes.size) return mini_load_uint(f->bytes.data + at, width);
  f->bad = true;
  return 0;
}

static uint64_t follow(flat *f, uint64_t at) { return at + load(f, at, 4); }

/* Where a slot's value lies, or 0 if it is absent. */
static uint64_t find_slot(flat *f, uint64_t table, uint64_t slot) {
  uint64_t vtable = table - (uint64_t)(int64_t)(int32_t)load(f, table, 4);
  uint64_t entry = 4 + 2 * slot;
  uint64_t offset = entry + 2 <= load(f, vtable, 2) ? load(f, vtable + entry, 2) : 0;
  return offset ? table + offset : 0;
}

static uint64_t scalar(flat *f, uint64_t table, uint64_t slot, size_t width) {
  uint64_t at = find_slot(f, table, slot);
  return at ? load(f, at, width) : 0;
}

/* The table or vector in a slot that must be present. */
static uint64_t child(flat *f, uint64_t table, uint64_t slot) {
  uint64_t at = find_slot(f, table, slot);
  f->bad |= at == 0;
  return follow(f, at);
}

/* The first element of a vector that must have `count` of them. */
static uint64_t elements(flat *f, uint64_t table, uint64_t slot, uint64_t count) {
  uint64_t vector = child(f, table, slot);
  bool fits = load(f, vector, 4) == count;
  f->bad |= !fits;
  return vector + 4;
}

/* ---- The file ---- */

typedef struct column {
  uint64_t rows;
  uint64_t codec;
  mini_bytes values;
} column;

static bool slice(mini_bytes bytes, uint64_t offset, uint64_t size, mini_bytes *out) {
  mini_bytes skipped;
  return mini_cursor_bytes(&bytes, offset, &skipped) && mini_cursor_bytes(&bytes, size, out);
}

static bool find_footer(mini_bytes file, mini_bytes *out) {
  if (file.size < 2 * MAGIC_BYTES + 4 || memcmp(file.data, MAGIC, MAGIC_BYTES) != 0 ||
      memcmp(file.data + file.size - MAGIC_BYTES, MAGIC, MAGIC_BYTES) != 0) {
    return false;
  }
  uint64_t end = file.size - MAGIC_BYTES - 4;
  uint64_t size = mini_load32(file.data + end);
  return size <= end && slice(file, end - size, size, out);
}

static bool is_uint32_column(flat *f, uint64_t schema) {
  uint64_t field = follow(f, elements(f, schema, SCHEMA_FIELDS, 1));
  uint64_t type = child(f, field, FIELD_TYPE);
  return scalar(f, field, FIELD_TYPE_TAG, 1) == TYPE_INT && scalar(f, type, INT_BITS, 4) == 32 &&
         !scalar(f, type, INT_SIGNED, 1) && !find_slot(f, field, FIELD_DICTIONARY);
}

/* A block is an i64 position, an i32 size of the message, padding, and an i64 size of the body. */
static bool find_batch(mini_bytes file, mini_bytes *message, mini_bytes *body) {
  flat footer = {0};
  if (!find_footer(file, &footer.bytes)) return false;
  uint64_t root = follow(&footer, 0);
  if (!is_uint32_column(&footer, child(&footer, root, FOOTER_SCHEMA))) return false;
  uint64_t block = elements(&footer, root, FOOTER_BATCHES, 1);
  uint64_t position = load(&footer, block, 8);
  uint64_t message_size = load(&footer, block + 8, 4);
  uint64_t body_size = load(&footer, block + 16, 8);
  uint64_t marker = 0;
  uint64_t size = 0;
  return !footer.bad && slice(file, position, message_size, message) &&
         slice(file, position + message_size, body_size, body) &&
         mini_cursor_uint(message, 4, &marker) && marker == UINT32_MAX &&
         mini_cursor_uint(message, 4, &size);
}

/* A node is an i64 length and null count. A buffer is an i64 offset and size; the second has the
 * values. */
static bool find_column(mini_bytes file, column *out) {
  flat f = {0};
  mini_bytes body;
  if (!find_batch(file, &f.bytes, &body)) return false;
  uint64_t message = follow(&f, 0);
  if (scalar(&f, message, MESSAGE_HEADER_TAG, 1) != HEADER_BATCH) return false;
  uint64_t batch = child(&f, message, MESSAGE_HEADER);
  out->rows = scalar(&f, batch, BATCH_LENGTH, 8);
  uint64_t node = elements(&f, batch, BATCH_NODES, 1);
  if (load(&f, node, 8) != out->rows || load(&f, node + 8, 8) != 0) return false;
  uint64_t compression = find_slot(&f, batch, BATCH_COMPRESSION);
  out->codec = compression ? scalar(&f, follow(&f, compression), COMPRESSION_CODEC, 1) : NO_CODEC;
  uint64_t buffers = elements(&f, batch, BATCH_BUFFERS, 2);
  uint64_t offset = load(&f, buffers + 16, 8);
  return slice(body, offset, load(&f, buffers + 24, 8), &out->values) && !f.bad;
}

/* ---- Compression ---- */

enum {
  LZ4_MAGIC = 0x184d2204,
  LZ4_HAS_DICTIONARY = 1,
  LZ4_HAS_SIZE = 8,
  LZ4_HAS_BLOCK_CHECKSUMS = 16,
  LZ4_WINDOW = 1 << 16,
  LZ4_BEST_RATIO = 255
};

/* A block is a u32 size, whose top bit says that it is not compressed, and its bytes. It may refer
 * to those before it. */
static bool decode_lz4_block(mini_bytes block, bool raw, uint64_t total, mini_buffer *out) {
  uint64_t room = mini_min(total - out->size, INT32_MAX);
  char *to = (char *)mini_buffer_end(out);
  int size = (int)block.size;
  if (raw) {
    if (block.size > room) return false;
    memcpy(to, block.data, block.size);
  } else {
    int window = (int)mini_min(out->size, LZ4_WINDOW);
    size = LZ4_decompress_safe_usingDict((const char *)block.data, to, size, (int)room, to - window,
                                         window);
  }
  if (size > 0) out->size += (uint64_t)size;
  return size >= 0;
}

/* LZ4's own decoder of frames does not let every release's caller choose its allocator. */
static bool decode_lz4_frame(mini_bytes rest, uint64_t total, mini_buffer *out) {
  uint64_t word = 0;
  uint64_t flags = 0;
  mini_bytes part;
  if (!mini_cursor_uint(&rest, 4, &word) || word != LZ4_MAGIC ||
      !mini_cursor_uint(&rest, 2, &flags) || (flags & LZ4_HAS_DICTIONARY) ||
      !mini_cursor_bytes(&rest, flags & LZ4_HAS_SIZE ? 9 : 1, &part)) {
    return false;
  }
  while (mini_cursor_uint(&rest, 4, &word)) {
    if (word == 0) return out->size == total;
    if (!mini_cursor_bytes(&rest, word & INT32_MAX, &part) ||
        !decode_lz4_block(part, word > INT32_MAX, total, out) ||
        !mini_cursor_bytes(&rest, flags & LZ4_HAS_BLOCK_CHECKSUMS ? 4 : 0, &part)) {
      break;
    }
  }
  return false;
}

static mini_status malformed(mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "it is not an Arrow file with one batch of uint32 offsets");
}

/* Compressed values start with their i64 size, which is -1 if they are stored as they are after
 * all. Arrow's own writer pads them to a multiple of 8 or 64 bytes first. */
static mini_status decompress(column *found, mini_buffer *plain, mini_error *err) {
  enum { MOST_PADDING = 64 };
  if (found->codec == NO_CODEC || found->values.size == 0) return MINI_OK;
  mini_bytes stored = found->values;
  uint64_t size = 0;
  if (!mini_cursor_uint(&found->values, 8, &size)) return malformed(err);
  if (size == UINT64_MAX) return MINI_OK;
  if (size > found->rows * ROW_BYTES + MOST_PADDING) return malformed(err);
  mini_status status = MINI_OK;
  if (found->codec == CODEC_ZSTD) {
    mini_workspace work;
    mini_workspace_init(&work, plain->context, size);
    work.err = err;
    status = mini_decompress(&work, MINI_SCHEME_ZSTD, stored, plain);
    mini_workspace_free(&work);
  } else {
    if (found->codec != CODEC_LZ4 || size > stored.size * LZ4_BEST_RATIO) return malformed(err);
    MINI_TRY(mini_buffer_reserve(plain, size));
    if (!decode_lz4_frame(found->values, size, plain)) status = malformed(err);
  }
  found->values = mini_buffer_bytes(plain);
  return status;
}

static mini_status mark(const column *found, uint64_t limit, uint64_t *bits, mini_error *err) {
  if (found->values.size / ROW_BYTES < found->rows) return malformed(err);
  for (uint64_t i = 0; i < found->rows; i++) {
    uint64_t row = mini_load32(found->values.data + i * ROW_BYTES);
    if (row >= limit) {
      return mini_fail(err, MINI_CORRUPT, "it deletes row %" PRIu64 " of only %" PRIu64, row,
                       limit);
    }
    bits[row / 64] |= (uint64_t)1 << (row % 64);
  }
  return MINI_OK;
}

mini_status mini_arrow_deletions_mark(mini_context *context, mini_bytes file, uint64_t limit,
                                      uint64_t *bits, mini_error *err) {
  column found;
  if (!find_column(file, &found)) return malformed(err);
  if (found.rows > limit) {
    return mini_fail(err, MINI_CORRUPT, "it deletes %" PRIu64 " rows of only %" PRIu64, found.rows,
                     limit);
  }
  mini_buffer plain = mini_buffer_empty(context);
  mini_status status = decompress(&found, &plain, err);
  if (status == MINI_OK) status = mark(&found, limit, bits, err);
  mini_buffer_free(&plain);
  return status;
}
