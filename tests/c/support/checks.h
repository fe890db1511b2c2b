/* cmocka, and assertions on the library's calls. */
#ifndef MINI_TESTS_CHECKS_H
#define MINI_TESTS_CHECKS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
/* It needs the headers above. */
#include <cmocka.h>

#include "support/tables.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Each is given a function and all its arguments but the last, which is the error. */
#define SUCCEEDS(function, ...) FAILS(MINI_OK, "", function, __VA_ARGS__)
#define FAILS(status, words, function, ...) \
  check_call(function(__VA_ARGS__, last_error()), status, words, __FILE__, __LINE__)

/* Like cmocka itself, it is for the main thread only. */
static inline mini_error *last_error(void) {
  static mini_error err;
  return &err;
}

static inline void check_call(mini_status found, mini_status expected, const char *words,
                              const char *file, int line) {
  const char *message = last_error()->message;
  if (found == expected && strstr(message, words)) return;
  print_error("expected %s \"%s\", found %s \"%s\"\n", mini_status_name(expected), words,
              mini_status_name(found), message);
  _fail(file, line);
  abort(); /* not reached, which analysers cannot tell */
}

/* A written table, open through a source that counts. It must not be moved. */
typedef struct sample {
  table_file table;
  memory_source source;
  mini_file *file;
} sample;

/* Opens the table, afresh if it was open. `flags` are MINI_SOURCE_*. */
static inline void sample_open(sample *s, uint64_t flags, mini_context *context) {
  mini_file_close(s->file);
  s->source = (memory_source){.bytes = memory_sink_bytes(&s->table.sink)};
  mini_file_options options = MINI_INIT(mini_file_options);
  options.context = context;
  SUCCEEDS(memory_source_open, &s->source, flags, &options, &s->file);
}

/* Writes one batch, and opens it through a source that is not local. */
static inline void sample_make(sample *s, const char *description, int64_t rows,
                               const mini_writer_options *options) {
  *s = (sample){0};
  SUCCEEDS(table_write, &s->table, description, 1, rows, &(dice){.seed = 1}, options);
  sample_open(s, 0, NULL);
}

static inline void sample_free(sample *s) {
  mini_file_close(s->file);
  table_file_free(&s->table);
}

static inline void sample_check_scan(const sample *s, const mini_read_options *options) {
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_scan, s->file, options, &scan);
  SUCCEEDS(table_check_scan, &s->table, scan);
}

static inline void sample_check_take(const sample *s, const uint64_t *rows, size_t count,
                                     const mini_read_options *options) {
  mini_scan *scan = NULL;
  SUCCEEDS(mini_file_take, s->file, rows, count, options, &scan);
  SUCCEEDS(table_check_scan, &s->table, scan);
}

static inline mini_counters counters_of(const mini_file *file) {
  mini_counters counters = MINI_INIT(mini_counters);
  mini_file_counters(file, &counters);
  return counters;
}

static inline mini_memory_usage usage_of(const mini_context *context) {
  mini_memory_usage usage = MINI_INIT(mini_memory_usage);
  mini_context_memory(context, &usage);
  return usage;
}

/* Unlike counted_context(), it reuses blocks. A size of 0 means the default. */
static inline mini_context *limited_context(counted_memory *memory, uint64_t limit,
                                            uint64_t reuse_bytes) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = counted_allocator(memory);
  options.memory_limit = limit;
  options.reuse_bytes = reuse_bytes;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &options, &context);
  return context;
}

/* Runs a scan to its end, closes it, and gives its rows. */
static inline uint64_t drain(mini_scan *scan) {
  for (uint64_t rows = 0;;) {
    struct ArrowArray batch;
    SUCCEEDS(mini_scan_next, scan, &batch);
    if (!batch.release) {
      mini_scan_close(scan);
      return rows;
    }
    rows += (uint64_t)batch.length;
    batch.release(&batch);
  }
}

/* Describes `count` columns of one type, named c0, c1, ...; the caller frees it. */
static inline char *many_columns(int count, const char *type) {
  size_t room = (size_t)count * (strlen(type) + 16), size = 0;
  char *description = must_allocate(room);
  for (int i = 0; i < count; i++) {
    size += (size_t)snprintf(description + size, room - size, "c%d=%s ", i, type);
  }
  return description;
}

/* Columns of every layout and of most codecs, zstd and lz4 among them. */
#define MIXED_COLUMNS                                                                              \
  "id=l!~i real=g~a1 tag=u~f1 text=u~a1 zstd=u~a1{compression=zstd} lz4=w:24~m0{compression=lz4} " \
  "wide=z~aw1 key=c~a1#u same=i~c0 none=i~n vector=+w:80~1(item=f~a0) "                            \
  "xs=+l~1(item=+s~1(a=i~m1 b=+l~s1(item=u~f1)))"

#endif
