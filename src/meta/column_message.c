#include "meta/column_message.h"

#include "base/error.h"
#include "file.pb-c.h"
#include "meta/container.h"
#include "meta/protobuf.h"
#include "meta/wire.h"

/* ---- Checking the message ---- */

static mini_status check_buffers(const uint64_t *offsets, size_t count, const uint64_t *sizes,
                                 size_t size_count, uint64_t file_size, mini_error *err) {
  if (count != size_count || count > UINT32_MAX) {
    return mini_fail(err, MINI_CORRUPT, "there are %zu buffer positions and %zu sizes", count,
                     size_count);
  }
  for (size_t i = 0; i < count; i++) {
    if (mini_extent_ends_by((mini_extent){offsets[i], sizes[i]}, file_size)) continue;
    return mini_fail(err, MINI_CORRUPT,
                     "buffer %zu, %" PRIu64 " bytes at %" PRIu64
                     ", lies outside the file's %" PRIu64 " bytes",
                     i, sizes[i], offsets[i], file_size);
  }
  return MINI_OK;
}

static mini_status check_direct(const Mini__File__Encoding *encoding, mini_error *err) {
  if (encoding && encoding->location_case == MINI__FILE__ENCODING__LOCATION_DIRECT) return MINI_OK;
  if (encoding && encoding->location_case == MINI__FILE__ENCODING__LOCATION_INDIRECT) {
    return mini_fail(err, MINI_UNSUPPORTED, "the encoding is stored outside the metadata");
  }
  return mini_fail(err, MINI_CORRUPT, "the encoding is missing");
}

static mini_status check_page(const Mini__File__Page *page, uint64_t file_size, mini_error *err) {
  size_t count = page->n_buffer_offsets;
  MINI_TRY(check_direct(page->encoding, err));
  MINI_TRY(check_buffers(page->buffer_offsets, count, page->buffer_sizes, page->n_buffer_sizes,
                         file_size, err));
  if (page->n_checksums != 0 && page->n_checksums != count) {
    return mini_fail(err, MINI_CORRUPT, "there are %zu checksums for %zu buffers",
                     page->n_checksums, count);
  }
  const Mini__File__BlobExtent *blobs = page->blobs;
  if (blobs && (count == 0 || blobs->distance > page->buffer_offsets[0] ||
                blobs->size > file_size - (page->buffer_offsets[0] - blobs->distance))) {
    return mini_fail(err, MINI_CORRUPT, "its %" PRIu64 " bytes of blobs lie outside the file",
                     blobs->size);
  }
  return MINI_OK;
}

static mini_status check_column(const Mini__File__ColumnMetadata *message, uint64_t file_size,
                                mini_error *err) {
  MINI_TRY(check_buffers(message->buffer_offsets, message->n_buffer_offsets, message->buffer_sizes,
                         message->n_buffer_sizes, file_size, err));
  if (message->statistics_buffer > message->n_buffer_offsets) {
    return mini_fail(err, MINI_CORRUPT, "the statistics are in buffer %" PRIu64 " of %zu",
                     message->statistics_buffer - 1, message->n_buffer_offsets);
  }
  uint64_t rows = 0;
  for (size_t i = 0; i < message->n_pages; i++) {
    mini_status status = check_page(message->pages[i], file_size, err);
    rows = mini_add(rows, message->pages[i]->length);
    if (status == MINI_OK && rows > INT64_MAX) {
      status =
          mini_fail(err, MINI_CORRUPT, "it claims %" PRIu64 " rows", message->pages[i]->length);
    }
    if (status != MINI_OK) {
      mini_error_locate(err, status, "page %zu", i);
      return status;
    }
  }
  return MINI_OK;
}

static mini_status read_encoding(const mini_catalog *catalog, const Mini__File__Encoding *encoding,
                                 mini_arena *scratch, bool *blob, mini_error *err) {
  /* The first writers of format 2.0 gave plain columns this. */
  if (encoding && encoding->location_case == MINI__FILE__ENCODING__LOCATION_NONE) return MINI_OK;
  MINI_TRY(check_direct(encoding, err));
  mini_bytes bytes;
  void *unpacked;
  MINI_TRY(mini_protobuf_open_any(mini_from_binary(encoding->direct->encoding),
                                  MINI_COLUMN_ENCODING_TYPE, &bytes, err));
  MINI_TRY(mini_protobuf_unpack(&mini__file__column_encoding__descriptor, bytes,
                                catalog->limits.message_depth, scratch, &unpacked, err));
  const Mini__File__ColumnEncoding *message = unpacked;
  *blob = message->kind_case == MINI__FILE__COLUMN_ENCODING__KIND_BLOB;
  if (message->kind_case) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED, "the column's encoding is neither values nor blobs");
}

/* ---- Copying it into one block ---- */

/* The sizes of what follows the pages, and then the next free place for each. */
typedef struct column_size {
  uint64_t extents;
  uint64_t checksums;
} column_size;

typedef struct column_room {
  mini_extent *extents;
  uint32_t *checksums;
} column_room;

static column_size measure(const Mini__File__ColumnMetadata *message) {
  column_size size = {.extents = message->n_buffer_offsets};
  for (size_t i = 0; i < message->n_pages; i++) {
    size.extents += message->pages[i]->n_buffer_offsets;
    size.checksums += message->pages[i]->n_checksums;
  }
  return size;
}

static const mini_extent *copy_extents(const uint64_t *offsets, const uint64_t *sizes, size_t count,
                                       column_room *room) {
  mini_extent *extents = room->extents;
  for (size_t i = 0; i < count; i++) extents[i] = (mini_extent){offsets[i], sizes[i]};
  room->extents += count;
  return extents;
}

static void copy_page(const Mini__File__Page *message, column_room *room, mini_page *page) {
  page->rows = message->length;
  page->priority = message->priority;
  page->buffer_count = (uint32_t)message->n_buffer_offsets;
  page->buffers =
      copy_extents(message->buffer_offsets, message->buffer_sizes, page->buffer_count, room);
  page->checksums = message->n_checksums ? room->checksums : NULL;
  mini_copy(room->checksums, message->checksums, message->n_checksums * sizeof(uint32_t));
  room->checksums += message->n_checksums;
  page->decoded_bytes = message->decoded_bytes;
  page->blobs = (mini_extent){0};
  if (message->blobs) page->blobs = (mini_extent){message->blobs->distance, message->blobs->size};
  atomic_init(&page->items_end, 0);
}

static mini_status copy_column(mini_context *context, const Mini__File__ColumnMetadata *message,
                               mini_parsed_column **out) {
  column_size size = measure(message);
  uint64_t bytes = sizeof **out + message->n_pages * sizeof(mini_page) +
                   size.extents * sizeof(mini_extent) + size.checksums * sizeof(uint32_t);
  mini_status status = MINI_OK;
  mini_parsed_column *parsed = mini_alloc(context, bytes, &status);
  if (!parsed) return status;
  mini_page *pages = (mini_page *)(parsed + 1);
  column_room room = {.extents = (mini_extent *)(pages + message->n_pages)};
  room.checksums = (uint32_t *)(room.extents + size.extents);
  parsed->size = bytes;
  parsed->column = (mini_column){
      .pages = pages,
      .page_count = message->n_pages,
      .buffers = copy_extents(message->buffer_offsets, message->buffer_sizes,
                              message->n_buffer_offsets, &room),
      .buffer_count = (uint32_t)message->n_buffer_offsets,
      .statistics_buffer = (uint32_t)message->statistics_buffer,
      .statistics_checksum = message->statistics_checksum,
  };
  for (size_t i = 0; i < message->n_pages; i++) {
    copy_page(message->pages[i], &room, &pages[i]);
    pages[i].first_row = parsed->column.rows;
    parsed->column.rows += pages[i].rows;
  }
  *out = parsed;
  return MINI_OK;
}

/* Moves past the next field with this number that holds bytes, if there is one. */
static bool next_payload(mini_bytes *rest, uint32_t number, mini_bytes *out) {
  for (mini_wire_field field; mini_wire_next(rest, &field);) {
    if (field.number != number || field.type != MINI_WIRE_BYTES) continue;
    *out = field.payload;
    return true;
  }
  return false;
}

static mini_bytes last_payload(mini_bytes message, uint32_t number) {
  mini_bytes last = {message.data, 0};
  while (next_payload(&message, number, &last)) {
  }
  return last;
}

/* The pages' encodings are most of the metadata, so they stay where the file's tail has them. */
static void locate_encodings(mini_bytes message, mini_column *column) {
  enum { COLUMN_PAGES = 2, PAGE_ENCODING = 4, ENCODING_DIRECT = 2, DIRECT_BYTES = 1 };
  for (uint64_t i = 0; i < column->page_count; i++) {
    mini_bytes page = {message.data, 0};
    next_payload(&message, COLUMN_PAGES, &page);
    column->pages[i].encoding = last_payload(
        last_payload(last_payload(page, PAGE_ENCODING), ENCODING_DIRECT), DIRECT_BYTES);
  }
}

static mini_status parse(const mini_catalog *catalog, mini_bytes bytes, mini_arena *scratch,
                         mini_parsed_column **out, mini_error *err) {
  void *unpacked;
  MINI_TRY(mini_protobuf_unpack(&mini__file__column_metadata__descriptor, bytes,
                                catalog->limits.message_depth, scratch, &unpacked, err));
  const Mini__File__ColumnMetadata *message = unpacked;
  bool blob = false;
  MINI_TRY(read_encoding(catalog, message->encoding, scratch, &blob, err));
  MINI_TRY(check_column(message, catalog->input->source.size, err));
  MINI_TRY(copy_column(catalog->context, message, out));
  assert(*out);
  (*out)->column.blob_encoding = blob;
  locate_encodings(bytes, &(*out)->column);
  return MINI_OK;
}

mini_status mini_column_parse(const mini_catalog *catalog, mini_bytes bytes,
                              mini_parsed_column **out, mini_error *err) {
  *out = NULL;
  mini_arena scratch = mini_arena_empty(catalog->context);
  mini_status status = parse(catalog, bytes, &scratch, out, err);
  mini_arena_free(&scratch);
  return status;
}

void mini_parsed_column_free(mini_context *context, mini_parsed_column *parsed) {
  if (!parsed) return;
  mini_free(context, parsed, parsed->size);
}
