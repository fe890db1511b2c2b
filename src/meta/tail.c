#include "meta/tail.h"

#include "meta/container.h"
#include "meta/schema_message.h"

enum { DESCRIPTOR_SCHEMA_FIELD = 1, COLUMN_ENCODING_FIELD = 1, COLUMN_PAGES_FIELD = 2 };

/* Protobuf keeps the positions and the sizes of buffers in two lists. */
static mini_status split_extents(const mini_extent *extents, size_t count, mini_arena *arena,
                                 uint64_t **offsets, uint64_t **sizes) {
  if (count == 0) return MINI_OK;
  *offsets = mini_arena_array(arena, 2 * count, sizeof(uint64_t));
  if (!*offsets) return mini_arena_failure(arena);
  *sizes = *offsets + count;
  for (size_t i = 0; i < count; i++) {
    (*offsets)[i] = extents[i].offset;
    (*sizes)[i] = extents[i].size;
  }
  return MINI_OK;
}

static void wrap_encoding(mini_bytes any, Mini__File__DirectEncoding *direct,
                          Mini__File__Encoding *out) {
  mini__file__direct_encoding__init(direct);
  direct->encoding = mini_to_binary(any);
  mini__file__encoding__init(out);
  out->location_case = MINI__FILE__ENCODING__LOCATION_DIRECT;
  out->direct = direct;
}

mini_status mini_draft_add_page(mini_column_draft *draft, const mini_page *page) {
  Mini__File__DirectEncoding direct;
  Mini__File__Encoding encoding;
  wrap_encoding(page->encoding, &direct, &encoding);
  Mini__File__BlobExtent blobs = MINI__FILE__BLOB_EXTENT__INIT;
  blobs.distance = page->blobs.offset;
  blobs.size = page->blobs.size;
  Mini__File__Page message = MINI__FILE__PAGE__INIT;
  message.n_buffer_offsets = message.n_buffer_sizes = page->buffer_count;
  message.length = page->rows;
  message.encoding = &encoding;
  message.priority = page->priority;
  message.n_checksums = page->checksums ? page->buffer_count : 0;
  message.checksums = (uint32_t *)page->checksums;
  message.decoded_bytes = page->decoded_bytes;
  message.blobs = blobs.size ? &blobs : NULL;
  mini_arena arena = mini_arena_empty(draft->pages.context);
  mini_status status = split_extents(page->buffers, page->buffer_count, &arena,
                                     &message.buffer_offsets, &message.buffer_sizes);
  if (status == MINI_OK) {
    status = mini_protobuf_append_field(COLUMN_PAGES_FIELD, &message.base, &draft->pages);
  }
  mini_arena_free(&arena);
  return status;
}

typedef struct tail_writer {
  const mini_tail *tail;
  uint64_t offset; /* of `out` in the file */
  mini_buffer *out;
  mini_arena arena;
  mini_buffer column_encoding; /* a serialised Any, the same for every column */
} tail_writer;

static mini_status begin_message(tail_writer *w) {
  return w->tail->checksums ? mini_buffer_append_zeros(w->out, MINI_CHECKSUM_FIELD_BYTES) : MINI_OK;
}

/* Fills in the checksum of the message at `extent` of the file; `more` is what else it covers. */
static void seal_message(tail_writer *w, mini_extent extent, mini_bytes more) {
  if (!w->tail->checksums) return;
  uint8_t *start = w->out->data + (extent.offset - w->offset);
  mini_store16(start, MINI_CHECKSUM_TAG);
  mini_store32(start + 2,
               mini_message_checksum(w->out->context->cpu, (mini_bytes){start, extent.size}, more));
}

static uint64_t position(const tail_writer *w) { return w->offset + w->out->size; }

static mini_status write_descriptor(tail_writer *w) {
  Mini__File__Schema schema;
  MINI_TRY(mini_schema_to_message(w->tail->schema, &w->arena, &schema));
  Mini__File__FileDescriptor message = MINI__FILE__FILE_DESCRIPTOR__INIT;
  message.length = w->tail->rows;
  message.n_buffer_checksums = w->tail->checksums ? w->tail->buffer_count : 0;
  message.buffer_checksums = (uint32_t *)w->tail->buffer_checksums;
  message.n_column_checksums = w->tail->checksums ? w->tail->column_count : 0;
  message.column_checksums =
      mini_arena_array(&w->arena, message.n_column_checksums, sizeof(uint32_t));
  if (!message.column_checksums) return mini_arena_failure(&w->arena);
  MINI_TRY(begin_message(w));
  MINI_TRY(mini_protobuf_append_field(DESCRIPTOR_SCHEMA_FIELD, &schema.base, w->out));
  return mini_protobuf_append(&message.base, w->out);
}

/* The pages are serialised already, so the fields before and after them are written apart. */
static mini_status write_column(tail_writer *w, const mini_column_draft *draft, mini_extent *out) {
  Mini__File__DirectEncoding direct;
  Mini__File__Encoding encoding;
  wrap_encoding(mini_buffer_bytes(&w->column_encoding), &direct, &encoding);
  Mini__File__ColumnMetadata rest = MINI__FILE__COLUMN_METADATA__INIT;
  rest.n_buffer_offsets = rest.n_buffer_sizes = draft->buffers.size / sizeof(mini_extent);
  rest.statistics_buffer = draft->statistics_buffer;
  rest.statistics_checksum = draft->statistics_checksum;
  MINI_TRY(split_extents((const mini_extent *)draft->buffers.data, rest.n_buffer_offsets, &w->arena,
                         &rest.buffer_offsets, &rest.buffer_sizes));
  out->offset = position(w);
  MINI_TRY(begin_message(w));
  MINI_TRY(mini_protobuf_append_field(COLUMN_ENCODING_FIELD, &encoding.base, w->out));
  MINI_TRY(mini_buffer_append(w->out, draft->pages.data, draft->pages.size));
  MINI_TRY(mini_protobuf_append(&rest.base, w->out));
  out->size = position(w) - out->offset;
  seal_message(w, *out, (mini_bytes){0});
  return MINI_OK;
}

/* The descriptor ends in room for the list, and the columns follow it directly. */
static void list_column_checksums(tail_writer *w, const mini_extent *table,
                                  uint64_t descriptor_end) {
  uint32_t count = w->tail->column_count;
  uint8_t *list = w->out->data + (descriptor_end - w->offset) - count * sizeof(uint32_t);
  for (uint32_t i = 0; i < count; i++) {
    mini_bytes message = {w->out->data + (table[i].offset - w->offset), table[i].size};
    mini_store32(list + i * sizeof(uint32_t), mini_stored_checksum(message));
  }
}

static mini_status write_columns(tail_writer *w, mini_footer *footer) {
  Mini__File__Empty values = MINI__FILE__EMPTY__INIT;
  Mini__File__ColumnEncoding encoding = MINI__FILE__COLUMN_ENCODING__INIT;
  encoding.kind_case = MINI__FILE__COLUMN_ENCODING__KIND_VALUES;
  encoding.values = &values;
  MINI_TRY(
      mini_protobuf_append_any(MINI_COLUMN_ENCODING_TYPE, &encoding.base, &w->column_encoding));
  uint32_t count = footer->column_count = w->tail->column_count;
  mini_extent *table = mini_arena_array(&w->arena, count, sizeof *table);
  if (!table) return mini_arena_failure(&w->arena);
  footer->columns_start = position(w);
  for (uint32_t i = 0; i < count; i++) MINI_TRY(write_column(w, &w->tail->columns[i], &table[i]));
  if (w->tail->checksums) list_column_checksums(w, table, footer->columns_start);
  footer->column_table = position(w);
  return mini_buffer_append(w->out, table, count * sizeof *table);
}

static mini_status write_tail(tail_writer *w) {
  const mini_tail *tail = w->tail;
  mini_footer footer = {
      .buffer_count = 1 + tail->buffer_count,
      .major = 2,
      .minor = (uint16_t)(tail->format - MINI_FORMAT_2_0),
  };
  memcpy(footer.magic, MINI_MAGIC, sizeof footer.magic);
  MINI_TRY(write_descriptor(w));
  mini_extent descriptor = {w->offset, w->out->size};
  MINI_TRY(write_columns(w, &footer));
  footer.buffer_table = position(w);
  MINI_TRY(mini_buffer_append(w->out, &descriptor, sizeof descriptor));
  MINI_TRY(mini_buffer_append(w->out, tail->buffers, tail->buffer_count * sizeof(mini_extent)));
  MINI_TRY(mini_buffer_append(w->out, &footer, sizeof footer));
  uint64_t tables = footer.column_table - w->offset;
  seal_message(w, descriptor, (mini_bytes){w->out->data + tables, w->out->size - tables});
  return MINI_OK;
}

mini_status mini_tail_serialize(const mini_tail *tail, uint64_t offset, mini_buffer *out) {
  assert(out->size == 0);
  tail_writer w = {
      .tail = tail,
      .offset = offset,
      .out = out,
      .arena = mini_arena_empty(out->context),
      .column_encoding = mini_buffer_empty(out->context),
  };
  mini_status status = write_tail(&w);
  mini_buffer_free(&w.column_encoding);
  mini_arena_free(&w.arena);
  return status;
}
