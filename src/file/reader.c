#include "file/reader.h"

#include "arrow/export.h"
#include "base/error.h"

enum {
  SAMPLED_PAGES = 16,
  GUESSED_EXPANSION = 3 /* of a page that does not say how large it decodes, as Lance's do not */
};

static void list_parts(mini_reader *reader, const mini_field *field) {
  for (uint32_t i = 0; i < field->child_count; i++) {
    const mini_field *child = &field->children[i];
    if (reader->file->format->is_part(child)) {
      reader->parts[reader->part_count++] = (mini_part){.field = child};
      reader->has_dictionaries |= child->kind == MINI_KIND_DICTIONARY;
    } else {
      list_parts(reader, child);
    }
  }
}

mini_status mini_reader_init(mini_reader *reader, mini_file *file, const mini_field *root,
                             mini_arena *arena) {
  *reader = (mini_reader){.file = file, .root = root};
  reader->parts = mini_arena_alloc(arena, root->node_count * sizeof *reader->parts);
  if (!reader->parts) return mini_arena_failure(arena);
  list_parts(reader, root);
  return MINI_OK;
}

static void add_column(const mini_column *column, double file_rows, mini_row_size *total) {
  uint64_t step = column->page_count / SAMPLED_PAGES + 1;
  mini_row_size sample = {0, 0};
  double rows = 0;
  for (uint64_t i = 0; i < column->page_count; i += step) {
    const mini_page *page = &column->pages[i];
    double stored = (double)mini_page_size(page);
    sample.stored += stored;
    sample.decoded +=
        page->decoded_bytes ? (double)page->decoded_bytes : stored * GUESSED_EXPANSION;
    rows += (double)page->rows;
  }
  if (rows == 0 || file_rows == 0) return;
  double scale = (double)column->rows / rows / file_rows; /* its "rows" may be items */
  total->stored += sample.stored * scale;
  total->decoded += sample.decoded * scale;
}

/* A column that cannot be parsed is left for the read itself to report, by name. */
static mini_status estimate_part(mini_file *file, mini_part *part, mini_buffer *columns) {
  columns->size = 0;
  MINI_TRY(file->format->list_columns(&file->catalog, part->field, columns));
  part->row_size = (mini_row_size){0, 0};
  for (uint64_t at = 0; at < columns->size; at += sizeof(uint32_t)) {
    mini_column *column = NULL;
    mini_error ignored;
    mini_status status = mini_catalog_column(&file->catalog, mini_load32(columns->data + at),
                                             &column, mini_error_begin(NULL, &ignored));
    if (status == MINI_OK) add_column(column, (double)file->catalog.rows, &part->row_size);
    if (status == MINI_NO_MEMORY || status == MINI_MEMORY_LIMIT) return status;
  }
  /* Packing can hide any expansion, but not that of a fixed width. */
  if (part->field->kind == MINI_KIND_FIXED && part->row_size.decoded < part->field->width)
    part->row_size.decoded = part->field->width;
  return MINI_OK;
}

mini_status mini_reader_estimate(mini_reader *reader, mini_context *context, mini_row_size *total) {
  mini_buffer columns = mini_buffer_empty(context);
  mini_status status = MINI_OK;
  for (uint32_t i = 0; i < reader->part_count && status == MINI_OK; i++) {
    status = estimate_part(reader->file, &reader->parts[i], &columns);
    total->stored += reader->parts[i].row_size.stored;
    total->decoded += reader->parts[i].row_size.decoded;
  }
  mini_buffer_free(&columns);
  return status;
}

void mini_reader_attach(const mini_reader *reader, mini_read_worker *worker, mini_fetcher *fetcher,
                        mini_cache_owner *private_pages) {
  mini_file *file = reader->file;
  mini_catalog *catalog = worker->catalog = &file->catalog;
  worker->fetcher = fetcher;
  worker->checksums = catalog->checking || (worker->verifying && catalog->has_checksums);
  worker->pages = private_pages ? private_pages : &file->cached;
  worker->pages_context = private_pages ? worker->work.context : file->context;
  worker->work.max_decoded_bytes = catalog->limits.decoded_bytes;
}

mini_status mini_reader_decode(const mini_reader *reader, mini_read_worker *worker, uint32_t part,
                               mini_rows rows, mini_array *target) {
  assert(rows.count > 0 && worker->catalog == &reader->file->catalog);
  MINI_TRY(mini_check_cancel(&worker->cancel));
  mini_status status = reader->file->format->read(worker, reader->parts[part].field, rows, target);
  return status == MINI_OK ? status
                           : mini_input_locate(reader->file->input, status, worker->work.err);
}

mini_status mini_reader_plan(const mini_reader *reader, mini_read_worker *worker, uint32_t part,
                             mini_rows rows) {
  assert(worker->fetcher->gathering);
  return mini_reader_decode(reader, worker, part, rows, NULL);
}

mini_status mini_reader_cover(const mini_reader *reader, mini_read_worker *worker, mini_rows rows) {
  for (uint32_t i = 0; i < reader->part_count; i++) {
    MINI_TRY(reader->file->format->cover(worker, reader->parts[i].field, rows));
  }
  return MINI_OK;
}

bool mini_reader_can_test(const mini_reader *reader) {
  const mini_format *format = reader->file->format;
  return reader->part_count == 1 && format->is_testable &&
         format->is_testable(mini_field_stored(reader->parts->field));
}

mini_status mini_reader_test(const mini_reader *reader, mini_read_worker *worker,
                             const mini_value_test *test, mini_rows rows, uint64_t *bits,
                             uint64_t bits_start) {
  assert(mini_reader_can_test(reader));
  MINI_TRY(mini_check_cancel(&worker->cancel));
  mini_status status = reader->file->format->test(worker, mini_field_stored(reader->parts->field),
                                                  test, rows, bits, bits_start);
  return mini_input_locate(reader->file->input, status, worker->work.err);
}

static void find_targets(const mini_reader *reader, mini_array *array, mini_array **targets,
                         size_t *count) {
  for (uint32_t i = 0; i < array->field->child_count; i++) {
    if (*count < reader->part_count && array->children[i].field == reader->parts[*count].field) {
      targets[(*count)++] = &array->children[i];
    } else {
      find_targets(reader, &array->children[i], targets, count);
    }
  }
}

void mini_reader_targets(const mini_reader *reader, mini_array *tree, mini_array **targets) {
  size_t count = 0;
  find_targets(reader, tree, targets, &count);
  assert(count == reader->part_count);
}

mini_status mini_reader_finish(const mini_reader *reader, mini_array *tree, uint64_t rows,
                               mini_error *err) {
  tree->length += rows;
  return mini_input_locate(reader->file->input, mini_array_check_shape(tree, err), err);
}

uint64_t mini_reader_dictionary_end(const mini_reader *reader, uint64_t row) {
  uint64_t first_end = UINT64_MAX;
  const mini_format *format = reader->file->format;
  if (!reader->has_dictionaries || !format->page_end) return first_end;
  for (uint32_t i = 0; i < reader->part_count; i++) {
    const mini_field *field = reader->parts[i].field;
    uint64_t end = 0;
    mini_error ignored; /* the read itself meets the same failure */
    if (field->kind == MINI_KIND_DICTIONARY &&
        format->page_end(&reader->file->catalog, field, row, &end,
                         mini_error_begin(NULL, &ignored)) == MINI_OK) {
      first_end = mini_min(first_end, end);
    }
  }
  return first_end;
}
