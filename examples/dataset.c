/* Usage: example_dataset FROM TO FILTER
 *
 * Makes the dataset TO from the first rows of FROM, a file or a dataset that is only read. Then it
 * changes it: it tags that version, appends the same rows again, and deletes those that match
 * FILTER. Each change commits a new version, and the older ones stay readable. */
#include <inttypes.h>
#include <mini.h>
#include <stdio.h>
#include <stdlib.h>

static const uint64_t MOST_ROWS = 100000;

static mini_error err;

static void check(mini_status status) {
  if (status == MINI_OK) return;
  (void)fprintf(stderr, "%s: %s\n", mini_status_name(status), err.message);
  _Exit(EXIT_FAILURE);
}

static mini_scan *first_rows(const mini_readable *from) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.limit = &MOST_ROWS;
  options.blobs = MINI_BLOBS_AS_BYTES; /* a descriptor would point into the old files */
  mini_scan *scan = NULL;
  check(mini_readable_scan(from, &options, &scan, &err));
  return scan;
}

/* A new dataset has format 2.2 by default, but blob columns can only be written in 2.1. */
static mini_dataset_writer *open_writer(const char *path, uint32_t mode,
                                        const struct ArrowSchema *schema) {
  mini_dataset_writer *writer = NULL;
  mini_status status = mini_dataset_writer_open_path(path, NULL, mode, schema, NULL, &writer, &err);
  if (status == MINI_UNSUPPORTED) {
    mini_writer_options files = MINI_INIT(mini_writer_options);
    files.format = MINI_FORMAT_2_1;
    mini_change_options options = MINI_INIT(mini_change_options);
    options.files = &files;
    status = mini_dataset_writer_open_path(path, NULL, mode, schema, &options, &writer, &err);
  }
  check(status);
  return writer;
}

static mini_dataset *write_rows(mini_scan *scan, const char *path, uint32_t mode) {
  struct ArrowSchema schema;
  struct ArrowArrayStream rows;
  check(mini_scan_schema(scan, &schema, &err));
  mini_scan_to_stream(scan, &rows);
  mini_dataset_writer *writer = open_writer(path, mode, &schema);
  mini_dataset *written = NULL;
  check(mini_dataset_writer_write_stream(writer, &rows, &err));
  check(mini_dataset_writer_commit(writer, &written, &err));
  mini_dataset_writer_close(writer);
  rows.release(&rows);
  schema.release(&schema);
  return written;
}

static uint64_t count_matches(mini_dataset *dataset, const mini_filter *filter) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.filter = filter;
  mini_scan *scan = NULL;
  uint64_t count = 0;
  check(mini_dataset_scan(dataset, &options, &scan, &err));
  check(mini_scan_count(scan, &count, &err));
  mini_scan_close(scan);
  return count;
}

static void tell(const char *change, const mini_dataset *dataset) {
  (void)printf("%-9s version %" PRIu64 " has %" PRIu64 " rows\n", change,
               mini_dataset_version(dataset), mini_dataset_rows(dataset));
}

int main(int argc, char **argv) {
  if (argc != 4) {
    (void)fputs("usage: example_dataset FROM TO FILTER\n", stderr);
    return EXIT_FAILURE;
  }
  mini_readable from;
  mini_filter *filter = NULL;
  check(mini_readable_open_path(argv[1], NULL, &from, &err));
  check(mini_filter_parse(NULL, argv[3], 0, &filter, &err));

  mini_dataset *created = write_rows(first_rows(&from), argv[2], MINI_MODE_CREATE);
  check(mini_dataset_tag(created, "original", &err));
  tell("created:", created);
  mini_dataset *appended = write_rows(first_rows(&from), argv[2], MINI_MODE_APPEND);
  tell("appended:", appended);
  mini_dataset *deleted = NULL;
  check(mini_dataset_delete(appended, filter, NULL, &deleted, &err));
  tell("deleted:", deleted);

  /* A handle stays at its version, so `appended` still has the rows that were deleted. */
  uint64_t expected = 2 * mini_dataset_rows(created) - count_matches(appended, filter);
  int result = mini_dataset_rows(deleted) == expected ? EXIT_SUCCESS : EXIT_FAILURE;
  if (result != EXIT_SUCCESS) (void)fprintf(stderr, "expected %" PRIu64 " rows\n", expected);
  mini_dataset_close(deleted);
  mini_dataset_close(appended);
  mini_dataset_close(created);
  mini_filter_release(filter);
  mini_readable_close(&from);
  return result;
}
