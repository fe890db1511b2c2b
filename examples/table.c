/* Writes a table with a sparse nested column, scans it, and takes a few rows.
 *
 *   id      int64
 *   alerts  list<struct<code: int32, level: double>>   empty in all but one row of 700
 *
 * Data crosses libmini's boundary as Arrow C Data structs. An Arrow library would export them in
 * one call; here they are filled in by hand, to show that none is needed. */
#include <inttypes.h>
#include <mini.h>
#include <stdbool.h>
#include <stdio.h>

enum { ROWS = 1000000, ALERT_EVERY = 700, ALERTS_PER_ROW = 2 };
enum { ALERTS = (ROWS + ALERT_EVERY - 1) / ALERT_EVERY * ALERTS_PER_ROW };

/* ---- The table's contents ------------------------------------------------------------------ */

static int32_t alerts_in(int64_t row) { return row % ALERT_EVERY == 0 ? ALERTS_PER_ROW : 0; }
static int32_t code_of(int64_t row, int32_t nth) { return (int32_t)(400 + row % 97) + nth; }
static double level_of(int64_t row, int32_t nth) { return (double)(row % 9) + 0.25 * nth; }

/* Arrow keeps one array for each leaf. Row i's alerts are those from offsets[i] to offsets[i+1]. */
typedef struct table {
  int64_t ids[ROWS];
  int32_t offsets[ROWS + 1];
  int32_t codes[ALERTS];
  double levels[ALERTS];
} table;

static void fill(table *data) {
  int32_t alert = 0;
  for (int64_t row = 0; row < ROWS; row++) {
    data->ids[row] = row;
    data->offsets[row] = alert;
    for (int32_t nth = 0; nth < alerts_in(row); nth++, alert++) {
      data->codes[alert] = code_of(row, nth);
      data->levels[alert] = level_of(row, nth);
    }
  }
  data->offsets[ROWS] = alert;
}

/* ---- Writing ------------------------------------------------------------------------------- */

/* Everything below outlives the writer, so releasing it only has to mark it as released. */
static void release_schema(struct ArrowSchema *schema) { schema->release = NULL; }
static void release_array(struct ArrowArray *array) { array->release = NULL; }

static struct ArrowSchema field(const char *name, const char *format, int64_t n_children,
                                struct ArrowSchema **children) {
  return (struct ArrowSchema){.format = format,
                              .name = name,
                              .flags = ARROW_FLAG_NULLABLE,
                              .n_children = n_children,
                              .children = children,
                              .release = release_schema};
}

static struct ArrowArray array(int64_t length, int64_t n_buffers, const void **buffers,
                               int64_t n_children, struct ArrowArray **children) {
  return (struct ArrowArray){.length = length,
                             .n_buffers = n_buffers,
                             .buffers = buffers,
                             .n_children = n_children,
                             .children = children,
                             .release = release_array};
}

static mini_status write_table(const char *path, const table *data, mini_error *err) {
  struct ArrowSchema id = field("id", "l", 0, NULL);
  struct ArrowSchema code = field("code", "i", 0, NULL);
  struct ArrowSchema level = field("level", "g", 0, NULL);
  struct ArrowSchema *item_fields[] = {&code, &level};
  struct ArrowSchema item = field("item", "+s", 2, item_fields);
  struct ArrowSchema *list_fields[] = {&item};
  struct ArrowSchema list = field("alerts", "+l", 1, list_fields);
  struct ArrowSchema *top_fields[] = {&id, &list};
  struct ArrowSchema schema = field("", "+s", 2, top_fields);

  /* Each array's first buffer is its validity bitmap, which may be NULL if nothing is null. */
  const void *id_buffers[] = {NULL, data->ids};
  const void *code_buffers[] = {NULL, data->codes};
  const void *level_buffers[] = {NULL, data->levels};
  const void *list_buffers[] = {NULL, data->offsets};
  const void *struct_buffers[] = {NULL};
  struct ArrowArray ids = array(ROWS, 2, id_buffers, 0, NULL);
  struct ArrowArray codes = array(ALERTS, 2, code_buffers, 0, NULL);
  struct ArrowArray levels = array(ALERTS, 2, level_buffers, 0, NULL);
  struct ArrowArray *item_arrays[] = {&codes, &levels};
  struct ArrowArray items = array(ALERTS, 1, struct_buffers, 2, item_arrays);
  struct ArrowArray *list_arrays[] = {&items};
  struct ArrowArray lists = array(ROWS, 2, list_buffers, 1, list_arrays);
  struct ArrowArray *columns[] = {&ids, &lists};
  struct ArrowArray batch = array(ROWS, 1, struct_buffers, 2, columns);

  mini_writer *writer = NULL;
  mini_status status = mini_writer_open_path(path, &schema, NULL, &writer, err);
  if (status == MINI_OK) status = mini_writer_write(writer, &batch, &schema, err);
  if (status == MINI_OK) status = mini_writer_finish(writer, err);
  mini_writer_close(writer); /* discards the file unless it was finished */
  return status;
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* One row, pointing into its batch. */
typedef struct row_view {
  int64_t id;
  int32_t alerts;
  const int32_t *codes;
  const double *levels;
} row_view;

/* Any Arrow array may begin `offset` slots into its buffers; a struct's offset adds to those of its
 * children. */
static row_view row_at(const struct ArrowArray *batch, int64_t index) {
  const struct ArrowArray *ids = batch->children[0];
  const struct ArrowArray *lists = batch->children[1];
  const struct ArrowArray *items = lists->children[0];
  const struct ArrowArray *codes = items->children[0];
  const struct ArrowArray *levels = items->children[1];

  int64_t slot = batch->offset + index;
  const int32_t *bounds = (const int32_t *)lists->buffers[1] + lists->offset + slot;
  row_view row = {.id = ((const int64_t *)ids->buffers[1])[ids->offset + slot]};
  if (bounds[1] > bounds[0]) {
    int64_t first = items->offset + bounds[0];
    row.alerts = bounds[1] - bounds[0];
    row.codes = (const int32_t *)codes->buffers[1] + codes->offset + first;
    row.levels = (const double *)levels->buffers[1] + levels->offset + first;
  }
  return row;
}

static bool is_row(row_view row, int64_t expected) {
  for (int32_t nth = 0; nth < row.alerts; nth++) {
    if (row.codes[nth] != code_of(expected, nth)) return false;
    if (row.levels[nth] != level_of(expected, nth)) return false;
  }
  return row.id == expected && row.alerts == alerts_in(expected);
}

static void print_row(row_view row) {
  printf("  id %6" PRId64 "  alerts [", row.id);
  for (int32_t nth = 0; nth < row.alerts; nth++) {
    printf("%s{code %" PRId32 ", level %.2f}", nth ? ", " : "", row.codes[nth], row.levels[nth]);
  }
  printf("]\n");
}

static mini_status scan_all(mini_file *file, bool *correct, mini_error *err) {
  int64_t rows = 0;
  int64_t alerts = 0;
  mini_scan *scan = NULL;
  mini_status status = mini_file_scan(file, NULL, &scan, err);
  while (status == MINI_OK) {
    struct ArrowArray batch;
    status = mini_scan_next(scan, &batch, err);
    if (!batch.release) break; /* the end, or a failure */
    for (int64_t i = 0; i < batch.length; i++, rows++) {
      row_view row = row_at(&batch, i);
      if (!is_row(row, rows)) *correct = false;
      alerts += row.alerts;
    }
    batch.release(&batch);
  }
  mini_scan_close(scan);
  if (status != MINI_OK) return status;

  if (rows != ROWS) *correct = false;
  printf("Scanned %" PRId64 " rows, which hold %" PRId64 " alerts.\n", rows, alerts);
  return MINI_OK;
}

static mini_status take_some(mini_file *file, bool *correct, mini_error *err) {
  enum { COUNT = 4 };
  const uint64_t rows[COUNT] = {999600, 7, 1400, 1400}; /* any order, and repeats, will do */
  struct ArrowArray batch = {0};
  mini_scan *take = NULL;
  mini_status status = mini_file_take(file, rows, COUNT, NULL, &take, err);
  if (status == MINI_OK) status = mini_scan_next(take, &batch, err);
  mini_scan_close(take); /* the batch stays valid */
  if (status != MINI_OK) return status;

  printf("Took %" PRId64 " rows:\n", batch.length);
  if (batch.length != COUNT) *correct = false;
  for (int64_t i = 0; i < batch.length && i < COUNT; i++) {
    row_view row = row_at(&batch, i);
    if (!is_row(row, (int64_t)rows[i])) *correct = false;
    print_row(row);
  }
  if (batch.release) batch.release(&batch);
  return MINI_OK;
}

static mini_status read_table(const char *path, bool *correct, mini_error *err) {
  mini_file *file = NULL;
  mini_status status = mini_file_open_path(path, NULL, &file, err);
  if (status != MINI_OK) return status;

  mini_file_info info = MINI_INIT(mini_file_info);
  mini_file_describe(file, &info);
  printf("Wrote %" PRIu64 " rows in %" PRIu64 " bytes to %s.\n", info.rows, info.bytes, path);
  status = scan_all(file, correct, err);
  if (status == MINI_OK) status = take_some(file, correct, err);
  mini_file_close(file);
  return status;
}

int main(int argc, char **argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s OUTPUT.lance\n", argv[0]);
    return 2;
  }
  static table data; /* too big for the stack */
  fill(&data);

  mini_error err;
  bool correct = true;
  mini_status status = write_table(argv[1], &data, &err);
  if (status == MINI_OK) status = read_table(argv[1], &correct, &err);
  if (status != MINI_OK) {
    fprintf(stderr, "%s: %s\n", mini_status_name(status), err.message);
    return 1;
  }
  puts(correct ? "Every value read is the one written." : "Some values came back wrong!");
  return correct ? 0 : 1;
}
