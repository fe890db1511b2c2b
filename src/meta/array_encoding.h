/* The description of a page of format 2.0: Lance's ArrayEncoding as a tree of plain structs.
 * Parsing checks only that every child is there; whether it suits a column is for src/v2_0. */
#ifndef MINI_META_ARRAY_ENCODING_H
#define MINI_META_ARRAY_ENCODING_H

#include "base/arena.h"
#include "meta/codec.h"

/* What the members of a node mean for each kind. Lance's Nullable is not a node of its own. */
typedef enum mini_node_kind {
  MINI_NODE_ALL_NULL,
  MINI_NODE_FLAT,       /* bits, buffer; scheme, or packed_bits and is_signed */
  MINI_NODE_FIXED_LIST, /* count: items in a list; values */
  MINI_NODE_LIST,       /* index: the ends; adjustment; count: items in the page */
  MINI_NODE_STRUCT,     /* a header, with nothing in it */
  MINI_NODE_BINARY,     /* index: the ends; adjustment; values: the bytes */
  MINI_NODE_DICTIONARY, /* index: the keys; values; count: of the values */
  MINI_NODE_FSST,       /* symbols; values: the coded strings */
  MINI_NODE_PACKED      /* buffer; values: `count` nodes that give the fields' widths */
} mini_node_kind;

typedef struct mini_node {
  mini_node_kind kind;
  struct mini_node *validity; /* NULL without a bitmap */
  struct mini_node *index;
  struct mini_node *values;
  uint64_t count;
  uint64_t adjustment; /* added to the end of a null */
  uint64_t bits;
  uint64_t packed_bits; /* 0 unless bit-packed; else at most `bits`, which is 8, 16, 32 or 64 */
  bool is_signed;
  mini_scheme scheme; /* 0 unless compressed */
  uint32_t buffer;    /* not checked to be one of the page's */
  mini_bytes symbols;
  mini_bytes expanded; /* the reader's own: the buffer, decompressed or unpacked */
} mini_node;

/* Parses a page's `encoding`. The result lies in `arena`. */
mini_status mini_node_parse(mini_bytes encoding, uint32_t max_depth, mini_arena *arena,
                            mini_node *out, mini_error *err);

/* A short name such as "nullable(flat(32))", cut to fit. A dictionary is named by its keys. */
void mini_node_name(const mini_node *node, char *text, size_t size);

#endif
