#include "meta/codec_message.h"

#include "base/error.h"
#include "meta/protobuf.h"

enum { RUN_LENGTH_BITS = 8 };

/* ---- From messages ---- */

static mini_status incomplete(const char *what, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "a codec does not describe its %s", what);
}

static mini_status read_child(const Mini__Page__Codec *message, mini_arena *arena,
                              const mini_codec **out, mini_error *err) {
  return message ? mini_codec_from_message(message, arena, out, err) : incomplete("values", err);
}

/* Lance ignores these fields, so what a writer meant by one cannot be known. */
static mini_status check_uncompressed(const Mini__Page__Compression *compression, mini_error *err) {
  if (!compression || compression->scheme == 0) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "a codec names the compression scheme %" PRIu64 " where Lance applies none",
                   compression->scheme);
}

/* A child that must be flat, and only gives a width. */
static mini_status read_width(const Mini__Page__Codec *message, const char *what, uint64_t *bits,
                              mini_error *err) {
  if (!message) return incomplete(what, err);
  if (message->kind_case != MINI__PAGE__CODEC__KIND_FLAT) {
    return mini_fail(err, MINI_UNSUPPORTED, "a codec's %s are not flat, but in codec number %d",
                     what, (int)message->kind_case);
  }
  *bits = message->flat->bits_per_value;
  return check_uncompressed(message->flat->data, err);
}

static mini_status read_rle(const Mini__Page__Rle *rle, mini_codec *codec, mini_error *err) {
  uint64_t length_bits = 0;
  MINI_TRY(read_width(rle->values, "run values", &codec->bits, err));
  MINI_TRY(read_width(rle->run_lengths, "run lengths", &length_bits, err));
  if (length_bits == RUN_LENGTH_BITS) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "run lengths have %" PRIu64 " bits, but in formats 2.1 and 2.2 they have 8",
                   length_bits);
}

static mini_status read_general(const Mini__Page__General *general, mini_arena *arena,
                                mini_codec *codec, mini_error *err) {
  if (!general->compression) return incomplete("compression", err);
  uint64_t scheme = general->compression->scheme;
  if (scheme != MINI_SCHEME_LZ4 && scheme != MINI_SCHEME_ZSTD) {
    return mini_fail(err, MINI_UNSUPPORTED, "the compression scheme %" PRIu64 " is unknown",
                     scheme);
  }
  codec->scheme = (mini_scheme)scheme;
  return read_child(general->values, arena, &codec->inner, err);
}

static mini_packed_field *add_fields(mini_codec *codec, size_t count, mini_arena *arena) {
  mini_packed_field *fields = mini_arena_array(arena, count, sizeof *fields);
  codec->fields = fields;
  codec->field_count = count;
  return fields;
}

static mini_status read_packed(const Mini__Page__PackedStruct *packed, mini_arena *arena,
                               mini_codec *codec, mini_error *err) {
  mini_packed_field *fields = add_fields(codec, packed->n_bits_per_value, arena);
  if (!fields) return mini_arena_failure(arena);
  for (size_t i = 0; i < codec->field_count; i++) fields[i].bits = packed->bits_per_value[i];
  return read_width(packed->values, "packed rows", &codec->bits, err);
}

static mini_status read_variable_packed(const Mini__Page__VariablePackedStruct *packed,
                                        mini_arena *arena, mini_codec *codec, mini_error *err) {
  mini_packed_field *fields = add_fields(codec, packed->n_fields, arena);
  if (!fields) return mini_arena_failure(arena);
  for (size_t i = 0; i < codec->field_count; i++) {
    const Mini__Page__PackedField *field = packed->fields[i];
    if (!field->width_case) return incomplete("fields' widths", err);
    fields[i].variable = field->width_case == MINI__PAGE__PACKED_FIELD__WIDTH_BITS_PER_LENGTH;
    fields[i].bits = fields[i].variable ? field->bits_per_length : field->bits_per_value;
    MINI_TRY(read_child(field->value, arena, &fields[i].codec, err));
  }
  return MINI_OK;
}

static mini_status unknown_codec(const Mini__Page__Codec *message, mini_error *err) {
  if (message->base.n_unknown_fields == 0) return incomplete("kind", err);
  return mini_fail(err, MINI_UNSUPPORTED, "codec number %" PRIu32 " is unknown",
                   message->base.unknown_fields[0].tag);
}

mini_status mini_codec_from_message(const Mini__Page__Codec *message, mini_arena *arena,
                                    const mini_codec **out, mini_error *err) {
  *out = NULL;
  if (!message) return MINI_OK;
  mini_codec *codec = mini_arena_array(arena, 1, sizeof *codec);
  if (!codec) return mini_arena_failure(arena);
  *out = codec;
  switch (message->kind_case) {
    case MINI__PAGE__CODEC__KIND_FLAT:
      codec->kind = MINI_CODEC_FLAT;
      return read_width(message, "values", &codec->bits, err);
    case MINI__PAGE__CODEC__KIND_VARIABLE:
      codec->kind = MINI_CODEC_VARIABLE;
      MINI_TRY(check_uncompressed(message->variable->values, err));
      return read_width(message->variable->offsets, "offsets", &codec->bits, err);
    case MINI__PAGE__CODEC__KIND_CONSTANT:
      codec->kind = MINI_CODEC_CONSTANT;
      if (!message->constant->content_case) return MINI_OK;
      return mini_fail(err, MINI_UNSUPPORTED, "a constant codec has a value other than null");
    case MINI__PAGE__CODEC__KIND_BITPACK:
      codec->kind = MINI_CODEC_BITPACK;
      codec->bits = message->bitpack->uncompressed_bits_per_value;
      return read_width(message->bitpack->values, "packed values", &codec->packed_bits, err);
    case MINI__PAGE__CODEC__KIND_INLINE_BITPACK:
      codec->kind = MINI_CODEC_INLINE_BITPACK;
      codec->bits = message->inline_bitpack->uncompressed_bits_per_value;
      return check_uncompressed(message->inline_bitpack->values, err);
    case MINI__PAGE__CODEC__KIND_FSST:
      codec->kind = MINI_CODEC_FSST;
      codec->symbols = mini_from_binary(message->fsst->symbol_table);
      return read_child(message->fsst->values, arena, &codec->inner, err);
    case MINI__PAGE__CODEC__KIND_RLE:
      codec->kind = MINI_CODEC_RLE;
      return read_rle(message->rle, codec, err);
    case MINI__PAGE__CODEC__KIND_SPLIT:
      codec->kind = MINI_CODEC_SPLIT;
      return read_width(message->split->values, "split values", &codec->bits, err);
    case MINI__PAGE__CODEC__KIND_GENERAL:
      codec->kind = MINI_CODEC_GENERAL;
      return read_general(message->general, arena, codec, err);
    case MINI__PAGE__CODEC__KIND_FIXED_LIST:
      codec->kind = MINI_CODEC_FIXED_LIST;
      codec->items = message->fixed_list->items_per_value;
      codec->has_validity = message->fixed_list->has_validity;
      return read_child(message->fixed_list->values, arena, &codec->inner, err);
    case MINI__PAGE__CODEC__KIND_PACKED:
      codec->kind = MINI_CODEC_PACKED;
      return read_packed(message->packed, arena, codec, err);
    case MINI__PAGE__CODEC__KIND_VARIABLE_PACKED:
      codec->kind = MINI_CODEC_VARIABLE_PACKED;
      return read_variable_packed(message->variable_packed, arena, codec, err);
    default: return unknown_codec(message, err);
  }
}

/* ---- To messages ---- */

/* A codec's message, and room for the member that it chooses. */
typedef struct codec_node {
  Mini__Page__Codec codec;
  Mini__Page__Compression compression;
  union {
    Mini__Page__Flat flat;
    Mini__Page__Variable variable;
    Mini__Page__Constant constant;
    Mini__Page__OutOfLineBitpacking bitpack;
    Mini__Page__InlineBitpacking inline_bitpack;
    Mini__Page__Fsst fsst;
    Mini__Page__Rle rle;
    Mini__Page__ByteStreamSplit split;
    Mini__Page__General general;
    Mini__Page__FixedSizeList fixed_list;
    Mini__Page__PackedStruct packed;
    Mini__Page__VariablePackedStruct variable_packed;
  };
} codec_node;

/* Makes `member` the node's choice, empty. */
#define CHOOSE(node, member, CASE, init)                          \
  (init(&(node)->member), (node)->codec.member = &(node)->member, \
   (node)->codec.kind_case = MINI__PAGE__CODEC__KIND_##CASE)

static mini_status write_width(uint64_t bits, mini_arena *arena, Mini__Page__Codec **out) {
  return mini_codec_to_message(&(mini_codec){.kind = MINI_CODEC_FLAT, .bits = bits}, arena, out);
}

static mini_status write_packed(const mini_codec *codec, mini_arena *arena,
                                Mini__Page__PackedStruct *packed) {
  packed->n_bits_per_value = codec->field_count;
  packed->bits_per_value = mini_arena_array(arena, codec->field_count, sizeof(uint64_t));
  if (!packed->bits_per_value) return mini_arena_failure(arena);
  for (size_t i = 0; i < codec->field_count; i++) packed->bits_per_value[i] = codec->fields[i].bits;
  return write_width(codec->bits, arena, &packed->values);
}

static mini_status write_variable_packed(const mini_codec *codec, mini_arena *arena,
                                         Mini__Page__VariablePackedStruct *packed) {
  packed->n_fields = codec->field_count;
  packed->fields = mini_arena_array(arena, codec->field_count, sizeof(Mini__Page__PackedField *));
  Mini__Page__PackedField *fields = mini_arena_array(arena, codec->field_count, sizeof *fields);
  if (!packed->fields || !fields) return mini_arena_failure(arena);
  for (size_t i = 0; i < codec->field_count; i++) {
    Mini__Page__PackedField *field = packed->fields[i] = &fields[i];
    mini__page__packed_field__init(field);
    field->width_case = codec->fields[i].variable ? MINI__PAGE__PACKED_FIELD__WIDTH_BITS_PER_LENGTH
                                                  : MINI__PAGE__PACKED_FIELD__WIDTH_BITS_PER_VALUE;
    field->bits_per_value = codec->fields[i].bits; /* the two share their place */
    MINI_TRY(mini_codec_to_message(codec->fields[i].codec, arena, &field->value));
  }
  return MINI_OK;
}

mini_status mini_codec_to_message(const mini_codec *codec, mini_arena *arena,
                                  Mini__Page__Codec **out) {
  *out = NULL;
  if (!codec) return MINI_OK;
  codec_node *node = mini_arena_alloc(arena, sizeof *node);
  if (!node) return mini_arena_failure(arena);
  mini__page__codec__init(&node->codec);
  *out = &node->codec;
  switch (codec->kind) {
    case MINI_CODEC_FLAT:
      CHOOSE(node, flat, FLAT, mini__page__flat__init);
      node->flat.bits_per_value = codec->bits;
      break;
    case MINI_CODEC_VARIABLE:
      CHOOSE(node, variable, VARIABLE, mini__page__variable__init);
      return write_width(codec->bits, arena, &node->variable.offsets);
    case MINI_CODEC_CONSTANT: CHOOSE(node, constant, CONSTANT, mini__page__constant__init); break;
    case MINI_CODEC_BITPACK:
      CHOOSE(node, bitpack, BITPACK, mini__page__out_of_line_bitpacking__init);
      node->bitpack.uncompressed_bits_per_value = codec->bits;
      return write_width(codec->packed_bits, arena, &node->bitpack.values);
    case MINI_CODEC_INLINE_BITPACK:
      CHOOSE(node, inline_bitpack, INLINE_BITPACK, mini__page__inline_bitpacking__init);
      node->inline_bitpack.uncompressed_bits_per_value = codec->bits;
      break;
    case MINI_CODEC_FSST:
      CHOOSE(node, fsst, FSST, mini__page__fsst__init);
      node->fsst.symbol_table = mini_to_binary(codec->symbols);
      return mini_codec_to_message(codec->inner, arena, &node->fsst.values);
    case MINI_CODEC_RLE:
      CHOOSE(node, rle, RLE, mini__page__rle__init);
      MINI_TRY(write_width(codec->bits, arena, &node->rle.values));
      return write_width(RUN_LENGTH_BITS, arena, &node->rle.run_lengths);
    case MINI_CODEC_SPLIT:
      CHOOSE(node, split, SPLIT, mini__page__byte_stream_split__init);
      return write_width(codec->bits, arena, &node->split.values);
    case MINI_CODEC_GENERAL:
      CHOOSE(node, general, GENERAL, mini__page__general__init);
      mini__page__compression__init(&node->compression);
      node->compression.scheme = codec->scheme;
      node->general.compression = &node->compression;
      return mini_codec_to_message(codec->inner, arena, &node->general.values);
    case MINI_CODEC_FIXED_LIST:
      CHOOSE(node, fixed_list, FIXED_LIST, mini__page__fixed_size_list__init);
      node->fixed_list.items_per_value = codec->items;
      node->fixed_list.has_validity = codec->has_validity;
      return mini_codec_to_message(codec->inner, arena, &node->fixed_list.values);
    case MINI_CODEC_PACKED:
      CHOOSE(node, packed, PACKED, mini__page__packed_struct__init);
      return write_packed(codec, arena, &node->packed);
    case MINI_CODEC_VARIABLE_PACKED:
      CHOOSE(node, variable_packed, VARIABLE_PACKED, mini__page__variable_packed_struct__init);
      return write_variable_packed(codec, arena, &node->variable_packed);
  }
  return MINI_OK;
}
