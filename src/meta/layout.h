/* The description of a page of format 2.1 or 2.2: Lance's PageLayout, and our additions to it, as a
 * plain struct. */
#ifndef MINI_META_LAYOUT_H
#define MINI_META_LAYOUT_H

#include "base/arena.h"
#include "base/buffer.h"
#include "meta/codec.h"

/* Lance's RepDefLayer. */
enum {
  MINI_LAYER_VALID_ITEM = 1,
  MINI_LAYER_VALID_LIST = 2,
  MINI_LAYER_NULLABLE_ITEM = 3,
  MINI_LAYER_NULLABLE_LIST = 4,
  MINI_LAYER_EMPTYABLE_LIST = 5,
  MINI_LAYER_NULL_AND_EMPTY_LIST = 6
};

typedef struct mini_miniblock_layout {
  const mini_codec *rep; /* NULL without such levels */
  const mini_codec *def;
  const mini_codec *values;
  const mini_codec *dictionary; /* NULL without one */
  uint64_t dictionary_items;
  uint64_t value_buffers;
  uint64_t rep_index_depth;
  uint64_t items;
  bool large_chunks;
  /* Ours, as fields 1000 to 1004. Each is empty or false where it is absent. */
  mini_bytes inline_chunk_meta; /* page buffer 0 */
  mini_bytes inline_rep_index;  /* a varint for each chunk: ends << 1 | (trailer != 0) */
  mini_bytes inline_dictionary; /* page buffer 2 */
  bool chunk_checksums;         /* each chunk ends in a CRC32C of the rest of it */
  uint32_t tag;                 /* which stands before each of those; see page/tag.h */
} mini_miniblock_layout;

typedef struct mini_fullzip_layout {
  uint32_t rep_bits;
  uint32_t def_bits;
  bool variable;
  uint32_t bits; /* of a value, or of its length if `variable` */
  uint32_t items;
  uint32_t visible_items;
  const mini_codec *values;
  /* Ours, as fields 1000 to 1004: a CRC32C for each block of buffer 0, then for each of buffer 1.
   */
  uint64_t block_bytes;       /* of buffer 0; 0 without checksums */
  uint64_t index_block_bytes; /* of buffer 1 */
  mini_bytes block_checksums; /* when they are few */
  uint32_t checksum_buffer;   /* when they are many: 1 + the number of a column buffer; else 0 */
  uint32_t tag;               /* of that buffer; see page/tag.h */
} mini_fullzip_layout;

typedef struct mini_constant_layout {
  bool has_inline_value;
  mini_bytes inline_value;
  const mini_codec *rep; /* NULL: raw levels */
  const mini_codec *def;
  uint64_t rep_count;
  uint64_t def_count;
  /* Ours, as field 1000, when they are few: the levels as runs, each the varints rep, def, count.
   */
  mini_bytes inline_runs;
} mini_constant_layout;

typedef struct mini_blob_layout {
  const struct mini_layout *inner; /* never another blob layout */
  bool value_checksums; /* ours, as field 1000: a CRC32C follows each value in the file */
  uint32_t tag;         /* ours, as field 1001: a seal follows each of those; see page/tag.h */
} mini_blob_layout;

typedef enum mini_layout_kind {
  MINI_PAGE_MINIBLOCK,
  MINI_PAGE_CONSTANT,
  MINI_PAGE_FULLZIP,
  MINI_PAGE_BLOB
} mini_layout_kind;

typedef struct mini_layout {
  mini_layout_kind kind;
  const uint8_t *layers; /* MINI_LAYER_*, each checked to be one; the leaf's first */
  size_t layer_count;
  union {
    mini_miniblock_layout miniblock;
    mini_constant_layout constant;
    mini_fullzip_layout fullzip;
    mini_blob_layout blob;
  };
} mini_layout;

/* Parses a page's `encoding`. The result lies in `arena`, with MINI_SLACK behind each run of bytes.
 */
mini_status mini_layout_parse(mini_bytes encoding, uint32_t max_depth, mini_arena *arena,
                              mini_layout *out, mini_error *err);

/* The reverse: appends the bytes of a page's `encoding` to `out`. */
mini_status mini_layout_serialize(const mini_layout *layout, mini_buffer *out);

#endif
