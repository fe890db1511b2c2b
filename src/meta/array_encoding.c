#include "meta/array_encoding.h"

#include <stdio.h>

#include "array_encoding.pb-c.h"
#include "base/error.h"
#include "meta/protobuf.h"

typedef struct parser {
  mini_arena *arena;
  mini_error *err;
} parser;

static mini_status convert(parser *p, const Mini__Array__Encoding *from, mini_node *out);

static mini_status convert_child(parser *p, const Mini__Array__Encoding *from, mini_node **out) {
  *out = mini_arena_array(p->arena, 1, sizeof **out);
  return *out ? convert(p, from, *out) : mini_arena_failure(p->arena);
}

static mini_status convert_buffer(parser *p, const Mini__Array__Buffer *from, mini_node *out) {
  if (!from) return mini_fail(p->err, MINI_CORRUPT, "an array encoding names no buffer");
  if (from->buffer_type != 0) {
    return mini_fail(p->err, MINI_UNSUPPORTED,
                     "values lie in a buffer of type %" PRIu32 ", not in one of their page's",
                     from->buffer_type);
  }
  out->buffer = from->buffer_index;
  return MINI_OK;
}

static bool spells(mini_bytes bytes, const char *word) {
  return mini_bytes_equal(bytes, (mini_bytes){(const uint8_t *)word, strlen(word)});
}

static mini_status convert_flat(parser *p, const Mini__Array__Flat *from, mini_node *out) {
  out->kind = MINI_NODE_FLAT;
  out->bits = from->bits_per_value;
  MINI_TRY(convert_buffer(p, from->buffer, out));
  /* Some releases label booleans as compressed, but none compresses them. */
  if (!from->compression || out->bits == 1) return MINI_OK;
  mini_bytes name = mini_from_binary(from->compression->scheme);
  if (spells(name, "zstd")) out->scheme = MINI_SCHEME_ZSTD;
  if (spells(name, "lz4")) out->scheme = MINI_SCHEME_LZ4;
  if (out->scheme || name.size == 0 || spells(name, "none")) return MINI_OK;
  return mini_fail(p->err, MINI_UNSUPPORTED, "the compression \"%.*s\" is unknown",
                   (int)mini_min(name.size, 40), (const char *)name.data);
}

static mini_status convert_bitpacked(parser *p, const Mini__Array__Bitpacked *from,
                                     mini_node *out) {
  out->kind = MINI_NODE_FLAT;
  out->bits = from->uncompressed_bits_per_value;
  out->packed_bits = from->compressed_bits_per_value;
  out->is_signed = from->is_signed;
  if (out->bits < 8 || out->bits > 64 || out->bits != mini_floor_pow2(out->bits) ||
      out->packed_bits == 0 || out->packed_bits > out->bits) {
    return mini_fail(p->err, MINI_CORRUPT,
                     "values of %" PRIu64 " bits cannot be packed in %" PRIu64, out->bits,
                     out->packed_bits);
  }
  return convert_buffer(p, from->buffer, out);
}

static mini_status convert_nullable(parser *p, const Mini__Array__Nullable *from, mini_node *out) {
  switch (from->kind_case) {
    case MINI__ARRAY__NULLABLE__KIND_ALL_NULLS: out->kind = MINI_NODE_ALL_NULL; return MINI_OK;
    case MINI__ARRAY__NULLABLE__KIND_NO_NULLS: return convert(p, from->no_nulls->values, out);
    case MINI__ARRAY__NULLABLE__KIND_SOME_NULLS:
      if (out->validity) return mini_fail(p->err, MINI_CORRUPT, "values have two null bitmaps");
      MINI_TRY(convert_child(p, from->some_nulls->validity, &out->validity));
      return convert(p, from->some_nulls->values, out);
    default: return mini_fail(p->err, MINI_CORRUPT, "a nullable encoding is empty");
  }
}

static mini_status convert_packed(parser *p, const Mini__Array__Packed *from, mini_node *out) {
  out->kind = MINI_NODE_PACKED;
  out->count = from->n_inner;
  out->values = mini_arena_array(p->arena, from->n_inner, sizeof *out->values);
  if (!out->values) return mini_arena_failure(p->arena);
  for (size_t i = 0; i < from->n_inner; i++) MINI_TRY(convert(p, from->inner[i], &out->values[i]));
  return convert_buffer(p, from->buffer, out);
}

static mini_status refuse_unknown(parser *p, const ProtobufCMessage *message) {
  if (message->n_unknown_fields == 0) {
    return mini_fail(p->err, MINI_CORRUPT, "an array encoding is empty");
  }
  return mini_fail(p->err, MINI_UNSUPPORTED, "array encoding %" PRIu32 " is not part of format 2.0",
                   message->unknown_fields[0].tag);
}

/* `out` is zeroed, but for the bitmap of a Nullable around `from`. */
static mini_status convert(parser *p, const Mini__Array__Encoding *from, mini_node *out) {
  if (!from) return mini_fail(p->err, MINI_CORRUPT, "an array encoding lacks one of its parts");
  switch (from->kind_case) {
    case MINI__ARRAY__ENCODING__KIND_FLAT: return convert_flat(p, from->flat, out);
    case MINI__ARRAY__ENCODING__KIND_BITPACKED: return convert_bitpacked(p, from->bitpacked, out);
    case MINI__ARRAY__ENCODING__KIND_NULLABLE: return convert_nullable(p, from->nullable, out);
    case MINI__ARRAY__ENCODING__KIND_PACKED: return convert_packed(p, from->packed, out);
    case MINI__ARRAY__ENCODING__KIND_SIMPLE_STRUCT: out->kind = MINI_NODE_STRUCT; return MINI_OK;
    case MINI__ARRAY__ENCODING__KIND_FIXED_LIST:
      out->kind = MINI_NODE_FIXED_LIST;
      out->count = from->fixed_list->dimension;
      return convert_child(p, from->fixed_list->items, &out->values);
    case MINI__ARRAY__ENCODING__KIND_LIST:
      out->kind = MINI_NODE_LIST;
      out->adjustment = from->list->null_offset_adjustment;
      out->count = from->list->num_items;
      return convert_child(p, from->list->offsets, &out->index);
    case MINI__ARRAY__ENCODING__KIND_BINARY:
      out->kind = MINI_NODE_BINARY;
      out->adjustment = from->binary->null_adjustment;
      MINI_TRY(convert_child(p, from->binary->indices, &out->index));
      return convert_child(p, from->binary->bytes, &out->values);
    case MINI__ARRAY__ENCODING__KIND_DICTIONARY:
      out->kind = MINI_NODE_DICTIONARY;
      out->count = from->dictionary->num_dictionary_items;
      MINI_TRY(convert_child(p, from->dictionary->indices, &out->index));
      return convert_child(p, from->dictionary->items, &out->values);
    case MINI__ARRAY__ENCODING__KIND_FSST:
      out->kind = MINI_NODE_FSST;
      out->symbols = mini_from_binary(from->fsst->symbol_table);
      return convert_child(p, from->fsst->binary, &out->values);
    default: return refuse_unknown(p, &from->base);
  }
}

mini_status mini_node_parse(mini_bytes encoding, uint32_t max_depth, mini_arena *arena,
                            mini_node *out, mini_error *err) {
  mini_bytes value;
  MINI_TRY(mini_protobuf_open_any(encoding, "lance.encodings.ArrayEncoding", &value, err));
  void *message = NULL;
  MINI_TRY(mini_protobuf_unpack(&mini__array__encoding__descriptor, value, max_depth, arena,
                                &message, err));
  *out = (mini_node){0};
  return convert(&(parser){arena, err}, message, out);
}

static void put_text(char *text, size_t size, const char *more) {
  size_t used = strlen(text);
  (void)snprintf(text + used, size - used, "%s", more);
}

static void put_number(char *text, size_t size, const char *before, uint64_t number) {
  size_t used = strlen(text);
  (void)snprintf(text + used, size - used, "%s%" PRIu64, before, number);
}

static void put_name(char *text, size_t size, const mini_node *node) {
  static const char *const names[] = {
      [MINI_NODE_ALL_NULL] = "all-null",     [MINI_NODE_FLAT] = "flat",
      [MINI_NODE_FIXED_LIST] = "fixed-list", [MINI_NODE_LIST] = "list",
      [MINI_NODE_STRUCT] = "struct",         [MINI_NODE_BINARY] = "binary",
      [MINI_NODE_DICTIONARY] = "dictionary", [MINI_NODE_FSST] = "fsst",
      [MINI_NODE_PACKED] = "packed"};
  if (node->validity) put_text(text, size, "nullable(");
  if (node->scheme) put_text(text, size, node->scheme == MINI_SCHEME_LZ4 ? "lz4(" : "zstd(");
  put_text(text, size, node->packed_bits ? "bitpack" : names[node->kind]);
  int open = (node->validity != NULL) + (node->scheme != 0) + 1;
  switch (node->kind) {
    case MINI_NODE_ALL_NULL:
    case MINI_NODE_STRUCT: open--; break;
    case MINI_NODE_FLAT:
      put_number(text, size, "(", node->bits);
      if (node->packed_bits) put_number(text, size, ", ", node->packed_bits);
      break;
    case MINI_NODE_PACKED: put_number(text, size, "(", node->count); break;
    case MINI_NODE_FIXED_LIST:
      put_number(text, size, "(", node->count);
      put_text(text, size, ", ");
      put_name(text, size, node->values);
      break;
    default:
      put_text(text, size, "(");
      put_name(text, size,
               node->kind == MINI_NODE_LIST || node->kind == MINI_NODE_DICTIONARY ? node->index
                                                                                  : node->values);
  }
  while (open-- > 0) put_text(text, size, ")");
}

void mini_node_name(const mini_node *node, char *text, size_t size) {
  text[0] = '\0';
  put_name(text, size, node);
}
