/* Times whole operations through mini.h, on one thread and a file in memory, with checksums and
 * statistics on. Rates count Arrow bytes, and memcpy moves as many. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/columns.h"

typedef struct job {
  column *column;
  mini_file *file;
  uint64_t row;
  uint8_t *from;
  uint8_t *to;
} job;

static void drain(mini_scan *scan) {
  for (;;) {
    struct ArrowArray batch;
    mini_error err;
    must_succeed(mini_scan_next(scan, &batch, &err), &err);
    if (!batch.release) break;
    batch.release(&batch);
  }
  mini_scan_close(scan);
}

static void scan_all(void *state) {
  const job *j = state;
  mini_scan *scan = NULL;
  mini_error err;
  must_succeed(mini_file_scan(j->file, NULL, &scan, &err), &err);
  drain(scan);
}

static void take_one(void *state) {
  job *j = state;
  mini_scan *scan = NULL;
  mini_error err;
  j->row = (j->row + 2654435761U) % (uint64_t)j->column->rows;
  must_succeed(mini_file_take(j->file, &j->row, 1, NULL, &scan, &err), &err);
  drain(scan);
}

static void copy(void *state) {
  const job *j = state;
  memcpy(j->to, j->from, j->column->bytes);
}

static mini_file *open_written(const column *c) {
  mini_source source = MINI_INIT(mini_source);
  mini_file_options options = {.struct_size = sizeof options, .context = c->context};
  mini_file *file = NULL;
  mini_error err;
  must_succeed(mini_source_from_memory(NULL, c->file, c->file_size, &source, &err), &err);
  must_succeed(mini_file_open(&source, &options, &file, &err), &err);
  return file;
}

static void report(column *c) {
  double write = timing_gb_per_second(column_write, c, c->bytes);
  job j = {c, open_written(c), 0, must_allocate(c->bytes), must_allocate(c->bytes)};
  memset(j.from, 1, c->bytes); /* untouched memory would all be one page of zeros */
  printf("%-18s %8.1f %8.2f %10.2f %10.2f %11.2f %8.2f\n", c->name, (double)c->bytes / 1e6,
         (double)c->file_size / 1e6, write, timing_gb_per_second(scan_all, &j, c->bytes),
         timing_gb_per_second(copy, &j, c->bytes), timing_best(take_one, &j) * 1e6);
  mini_file_close(j.file);
  free(j.from);
  free(j.to);
}

int main(void) {
  printf("%-18s %8s %8s %10s %10s %11s %8s\n", "column", "Arrow MB", "file MB", "write GB/s",
         "scan GB/s", "memcpy GB/s", "take us");
  for (column_kind kind = 0; kind < COLUMN_KINDS; kind++) {
    column *c = column_create(kind);
    report(c);
    column_free(c);
  }
  return 0;
}
