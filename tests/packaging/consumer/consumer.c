/* A host of libmini: writes a column with each bundled compressor and reads it back. */
#include <mini.h>
#include <stdio.h>

#ifdef HOST_ZSTD
#include <zstd.h>
#endif

enum { ROWS = 20000 };

static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static mini_status write_column(const char *path, const double *values, uint32_t compression,
                                mini_error *err) {
  struct ArrowSchema field = {.format = "g", .name = "x", .release = release_schema};
  struct ArrowSchema *fields = &field;
  struct ArrowSchema schema = {
      .format = "+s", .name = "", .n_children = 1, .children = &fields, .release = release_schema};
  const void *buffers[] = {NULL, values};
  struct ArrowArray column = {
      .length = ROWS, .n_buffers = 2, .buffers = buffers, .release = release_array};
  struct ArrowArray *columns = &column;
  struct ArrowArray batch = column;
  batch.n_buffers = 1;
  batch.n_children = 1;
  batch.children = &columns;

  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.compression = compression;
  mini_writer *writer = NULL;
  mini_status status = mini_writer_open_path(path, &schema, &options, &writer, err);
  if (status == MINI_OK) status = mini_writer_write(writer, &batch, &schema, err);
  if (status == MINI_OK) status = mini_writer_finish(writer, err);
  mini_writer_close(writer);
  return status;
}

static mini_status read_row(const char *path, uint64_t row, double *value, mini_error *err) {
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  struct ArrowArray batch = {0};
  mini_status status = mini_file_open_path(path, NULL, &file, err);
  if (status == MINI_OK) status = mini_file_take(file, &row, 1, NULL, &scan, err);
  if (status == MINI_OK) status = mini_scan_next(scan, &batch, err);
  if (batch.release) {
    const struct ArrowArray *column = batch.children[0];
    *value = ((const double *)column->buffers[1])[column->offset];
    batch.release(&batch);
  }
  mini_scan_close(scan);
  mini_file_close(file);
  return status;
}

int main(void) {
  static double values[ROWS];
  for (int row = 0; row < ROWS; row++) values[row] = row * 0.5;

#ifdef HOST_ZSTD
  static char packed[sizeof values];
  if (ZSTD_isError(ZSTD_compress(packed, sizeof packed, values, sizeof values, 1))) return 1;
#endif

  const uint32_t compressions[] = {MINI_COMPRESSION_ZSTD, MINI_COMPRESSION_LZ4};
  for (int i = 0; i < 2; i++) {
    mini_error err = {0, "the wrong value came back"};
    double value = 0;
    if (write_column("consumer.lance", values, compressions[i], &err) != MINI_OK ||
        read_row("consumer.lance", 12345, &value, &err) != MINI_OK || value != values[12345]) {
      fprintf(stderr, "libmini %s: %s\n", mini_version(), err.message);
      return 1;
    }
  }
  return remove("consumer.lance");
}
