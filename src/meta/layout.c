#include "meta/layout.h"

#include "base/error.h"
#include "meta/codec_message.h"
#include "meta/protobuf.h"

#define LAYOUT_TYPE "lance.encodings21.PageLayout"

/* ---- Parsing ---- */

static mini_status read_layers(const uint64_t *layers, size_t count, mini_arena *arena,
                               mini_layout *out, mini_error *err) {
  if (count == 0 || count > MINI_MAX_DEPTH) {
    return mini_fail(err, MINI_CORRUPT, "the page has %zu layers of nesting", count);
  }
  uint8_t *kinds = mini_arena_alloc(arena, count);
  if (!kinds) return mini_arena_failure(arena);
  for (size_t i = 0; i < count; i++) {
    if (layers[i] < MINI_LAYER_VALID_ITEM || layers[i] > MINI_LAYER_NULL_AND_EMPTY_LIST) {
      return mini_fail(err, MINI_CORRUPT, "the page has a layer of the unknown kind %" PRIu64,
                       layers[i]);
    }
    kinds[i] = (uint8_t)layers[i];
  }
  out->layers = kinds;
  out->layer_count = count;
  return MINI_OK;
}

static mini_status read_values(const Mini__Page__Codec *message, mini_arena *arena,
                               const mini_codec **out, mini_error *err) {
  if (!message) return mini_fail(err, MINI_CORRUPT, "the page names no codec for its values");
  return mini_codec_from_message(message, arena, out, err);
}

static mini_status read_miniblock(const Mini__Page__MiniBlockLayout *message, mini_arena *arena,
                                  mini_layout *out, mini_error *err) {
  mini_miniblock_layout *page = &out->miniblock;
  out->kind = MINI_PAGE_MINIBLOCK;
  *page = (mini_miniblock_layout){
      .dictionary_items = message->num_dictionary_items,
      .value_buffers = message->num_buffers,
      .rep_index_depth = message->repetition_index_depth,
      .items = message->num_items,
      .large_chunks = message->has_large_chunk,
      .inline_chunk_meta = mini_from_binary(message->inline_chunk_meta),
      .inline_rep_index = mini_from_binary(message->inline_rep_index),
      .inline_dictionary = mini_from_binary(message->inline_dictionary),
      .chunk_checksums = message->chunk_checksums,
      .tag = message->tag,
  };
  MINI_TRY(mini_codec_from_message(message->rep_compression, arena, &page->rep, err));
  MINI_TRY(mini_codec_from_message(message->def_compression, arena, &page->def, err));
  MINI_TRY(mini_codec_from_message(message->dictionary, arena, &page->dictionary, err));
  MINI_TRY(read_values(message->value_compression, arena, &page->values, err));
  return read_layers(message->layers, message->n_layers, arena, out, err);
}

static mini_status read_constant(const Mini__Page__ConstantLayout *message, mini_arena *arena,
                                 mini_layout *out, mini_error *err) {
  mini_constant_layout *page = &out->constant;
  out->kind = MINI_PAGE_CONSTANT;
  *page = (mini_constant_layout){
      .has_inline_value = message->value_case == MINI__PAGE__CONSTANT_LAYOUT__VALUE_INLINE_VALUE,
      .rep_count = message->num_rep_values,
      .def_count = message->num_def_values,
      .inline_runs = mini_from_binary(message->inline_runs),
  };
  if (page->has_inline_value) {
    page->inline_value = mini_from_binary(message->inline_value);
    if (page->inline_value.size == 0) page->inline_value.data = mini_arena_alloc(arena, 0);
    if (!page->inline_value.data) return mini_arena_failure(arena);
  }
  MINI_TRY(mini_codec_from_message(message->rep_compression, arena, &page->rep, err));
  MINI_TRY(mini_codec_from_message(message->def_compression, arena, &page->def, err));
  return read_layers(message->layers, message->n_layers, arena, out, err);
}

static mini_status read_fullzip(const Mini__Page__FullZipLayout *message, mini_arena *arena,
                                mini_layout *out, mini_error *err) {
  if (!message->width_case) {
    return mini_fail(err, MINI_CORRUPT, "a full-zip page does not give the width of its values");
  }
  bool variable = message->width_case == MINI__PAGE__FULL_ZIP_LAYOUT__WIDTH_BITS_PER_OFFSET;
  uint64_t bits = variable ? message->bits_per_offset : message->bits_per_value;
  if ((message->bits_rep | message->bits_def | bits | message->num_items |
       message->num_visible_items | message->checksum_buffer) > UINT32_MAX) {
    return mini_fail(err, MINI_CORRUPT, "a full-zip page has a count or width of over 32 bits");
  }
  out->kind = MINI_PAGE_FULLZIP;
  out->fullzip = (mini_fullzip_layout){
      .rep_bits = (uint32_t)message->bits_rep,
      .def_bits = (uint32_t)message->bits_def,
      .variable = variable,
      .bits = (uint32_t)bits,
      .items = (uint32_t)message->num_items,
      .visible_items = (uint32_t)message->num_visible_items,
      .block_bytes = message->block_bytes,
      .index_block_bytes = message->index_block_bytes,
      .block_checksums = mini_from_binary(message->block_checksums),
      .checksum_buffer = (uint32_t)message->checksum_buffer,
      .tag = message->tag,
  };
  MINI_TRY(read_values(message->value_compression, arena, &out->fullzip.values, err));
  return read_layers(message->layers, message->n_layers, arena, out, err);
}

static mini_status read_layout(const Mini__Page__Layout *message, mini_arena *arena,
                               mini_layout *out, mini_error *err);

static mini_status read_blob(const Mini__Page__BlobLayout *message, mini_arena *arena,
                             mini_layout *out, mini_error *err) {
  if (!message->inner_layout || message->inner_layout->kind_case == MINI__PAGE__LAYOUT__KIND_BLOB) {
    return mini_fail(err, MINI_CORRUPT, "a blob page has no layout for its descriptors");
  }
  mini_layout *inner = mini_arena_array(arena, 1, sizeof *inner);
  if (!inner) return mini_arena_failure(arena);
  out->kind = MINI_PAGE_BLOB;
  out->blob = (mini_blob_layout){
      .inner = inner, .value_checksums = message->value_checksums, .tag = message->tag};
  MINI_TRY(read_layout(message->inner_layout, arena, inner, err));
  return read_layers(message->layers, message->n_layers, arena, out, err);
}

static mini_status read_layout(const Mini__Page__Layout *message, mini_arena *arena,
                               mini_layout *out, mini_error *err) {
  switch (message->kind_case) {
    case MINI__PAGE__LAYOUT__KIND_MINI_BLOCK:
      return read_miniblock(message->mini_block, arena, out, err);
    case MINI__PAGE__LAYOUT__KIND_CONSTANT:
      return read_constant(message->constant, arena, out, err);
    case MINI__PAGE__LAYOUT__KIND_FULL_ZIP: return read_fullzip(message->full_zip, arena, out, err);
    case MINI__PAGE__LAYOUT__KIND_BLOB: return read_blob(message->blob, arena, out, err);
    default: break;
  }
  if (message->base.n_unknown_fields == 0) {
    return mini_fail(err, MINI_CORRUPT, "the page has no layout");
  }
  return mini_fail(err, MINI_UNSUPPORTED,
                   "the page has layout number %" PRIu32 ", which is not of format 2.1 or 2.2",
                   message->base.unknown_fields[0].tag);
}

mini_status mini_layout_parse(mini_bytes encoding, uint32_t max_depth, mini_arena *arena,
                              mini_layout *out, mini_error *err) {
  memset(out, 0, sizeof *out);
  mini_bytes bytes;
  void *message;
  MINI_TRY(mini_protobuf_open_any(encoding, LAYOUT_TYPE, &bytes, err));
  MINI_TRY(mini_protobuf_unpack(&mini__page__layout__descriptor, bytes, max_depth, arena, &message,
                                err));
  return read_layout(message, arena, out, err);
}

/* ---- Serialising ---- */

/* A layout's message, and room for the member that it chooses. */
typedef struct layout_node {
  Mini__Page__Layout layout;
  union {
    Mini__Page__MiniBlockLayout miniblock;
    Mini__Page__ConstantLayout constant;
    Mini__Page__FullZipLayout fullzip;
    Mini__Page__BlobLayout blob;
  };
  size_t layer_count;
  uint64_t layers[];
} layout_node;

static mini_status write_miniblock(const mini_miniblock_layout *page, mini_arena *arena,
                                   layout_node *node) {
  Mini__Page__MiniBlockLayout *message = node->layout.mini_block = &node->miniblock;
  node->layout.kind_case = MINI__PAGE__LAYOUT__KIND_MINI_BLOCK;
  mini__page__mini_block_layout__init(message);
  message->n_layers = node->layer_count;
  message->layers = node->layers;
  message->num_dictionary_items = page->dictionary_items;
  message->num_buffers = page->value_buffers;
  message->repetition_index_depth = page->rep_index_depth;
  message->num_items = page->items;
  message->has_large_chunk = page->large_chunks;
  message->inline_chunk_meta = mini_to_binary(page->inline_chunk_meta);
  message->inline_rep_index = mini_to_binary(page->inline_rep_index);
  message->inline_dictionary = mini_to_binary(page->inline_dictionary);
  message->chunk_checksums = page->chunk_checksums;
  message->tag = page->tag;
  MINI_TRY(mini_codec_to_message(page->rep, arena, &message->rep_compression));
  MINI_TRY(mini_codec_to_message(page->def, arena, &message->def_compression));
  MINI_TRY(mini_codec_to_message(page->dictionary, arena, &message->dictionary));
  return mini_codec_to_message(page->values, arena, &message->value_compression);
}

static mini_status write_constant(const mini_constant_layout *page, mini_arena *arena,
                                  layout_node *node) {
  Mini__Page__ConstantLayout *message = node->layout.constant = &node->constant;
  node->layout.kind_case = MINI__PAGE__LAYOUT__KIND_CONSTANT;
  mini__page__constant_layout__init(message);
  message->n_layers = node->layer_count;
  message->layers = node->layers;
  if (page->has_inline_value) {
    message->value_case = MINI__PAGE__CONSTANT_LAYOUT__VALUE_INLINE_VALUE;
    message->inline_value = mini_to_binary(page->inline_value);
    /* protobuf-c hands the pointer to memcpy even for no bytes. */
    if (page->inline_value.size == 0) message->inline_value.data = (uint8_t *)node;
  }
  message->num_rep_values = page->rep_count;
  message->num_def_values = page->def_count;
  message->inline_runs = mini_to_binary(page->inline_runs);
  MINI_TRY(mini_codec_to_message(page->rep, arena, &message->rep_compression));
  return mini_codec_to_message(page->def, arena, &message->def_compression);
}

static mini_status write_fullzip(const mini_fullzip_layout *page, mini_arena *arena,
                                 layout_node *node) {
  Mini__Page__FullZipLayout *message = node->layout.full_zip = &node->fullzip;
  node->layout.kind_case = MINI__PAGE__LAYOUT__KIND_FULL_ZIP;
  mini__page__full_zip_layout__init(message);
  message->n_layers = node->layer_count;
  message->layers = node->layers;
  message->bits_rep = page->rep_bits;
  message->bits_def = page->def_bits;
  message->width_case = page->variable ? MINI__PAGE__FULL_ZIP_LAYOUT__WIDTH_BITS_PER_OFFSET
                                       : MINI__PAGE__FULL_ZIP_LAYOUT__WIDTH_BITS_PER_VALUE;
  message->bits_per_value = page->bits; /* the two share their place */
  message->num_items = page->items;
  message->num_visible_items = page->visible_items;
  message->block_bytes = page->block_bytes;
  message->index_block_bytes = page->index_block_bytes;
  message->block_checksums = mini_to_binary(page->block_checksums);
  message->checksum_buffer = page->checksum_buffer;
  message->tag = page->tag;
  return mini_codec_to_message(page->values, arena, &message->value_compression);
}

static mini_status write_layout(const mini_layout *layout, mini_arena *arena,
                                Mini__Page__Layout **out);

static mini_status write_blob(const mini_blob_layout *page, mini_arena *arena, layout_node *node) {
  Mini__Page__BlobLayout *message = node->layout.blob = &node->blob;
  node->layout.kind_case = MINI__PAGE__LAYOUT__KIND_BLOB;
  mini__page__blob_layout__init(message);
  message->n_layers = node->layer_count;
  message->layers = node->layers;
  message->value_checksums = page->value_checksums;
  message->tag = page->tag;
  return write_layout(page->inner, arena, &message->inner_layout);
}

static mini_status write_layout(const mini_layout *layout, mini_arena *arena,
                                Mini__Page__Layout **out) {
  layout_node *node =
      mini_arena_alloc(arena, sizeof *node + layout->layer_count * sizeof(uint64_t));
  if (!node) return mini_arena_failure(arena);
  mini__page__layout__init(&node->layout);
  node->layer_count = layout->layer_count;
  for (size_t i = 0; i < layout->layer_count; i++) node->layers[i] = layout->layers[i];
  *out = &node->layout;
  switch (layout->kind) {
    case MINI_PAGE_MINIBLOCK: return write_miniblock(&layout->miniblock, arena, node);
    case MINI_PAGE_CONSTANT: return write_constant(&layout->constant, arena, node);
    case MINI_PAGE_FULLZIP: return write_fullzip(&layout->fullzip, arena, node);
    default: return write_blob(&layout->blob, arena, node);
  }
}

mini_status mini_layout_serialize(const mini_layout *layout, mini_buffer *out) {
  mini_arena arena = mini_arena_empty(out->context);
  Mini__Page__Layout *message = NULL;
  mini_status status = write_layout(layout, &arena, &message);
  if (status == MINI_OK) status = mini_protobuf_append_any(LAYOUT_TYPE, &message->base, out);
  mini_arena_free(&arena);
  return status;
}
