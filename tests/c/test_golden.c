/* The files in tests/golden, which releases of Lance and of libmini wrote. The digests in each
 * folder's index.txt come from the tables that were written: see tests/python/make_golden.py. */
#define _DEFAULT_SOURCE /* glob, strtok_r */
#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "support/tables.h"

enum { PATH_SIZE = 4096 };

typedef struct golden {
  char path[PATH_SIZE];
  uint64_t rows;
  uint64_t digest;
  mini_file *file;
} golden;

static void expect_ok(const golden *g, mini_status status, const mini_error *err) {
  if (status != MINI_OK) fail_msg("%s: %s", g->path, err->message);
}

/* Calls `visit` with each file whose path holds `part`, and gives their number. */
static size_t visit_folder(const char *index_path, const char *part,
                           void (*visit)(const golden *, void *), void *state) {
  FILE *index = fopen(index_path, "r");
  assert_non_null(index);
  int folder_length = (int)(strrchr(index_path, '/') - index_path);
  size_t count = 0;
  char line[256];
  while (fgets(line, sizeof line, index)) {
    golden g = {0};
    char *rest = NULL;
    (void)snprintf(g.path, sizeof g.path, "%.*s/%s", folder_length, index_path,
                   strtok_r(line, " ", &rest));
    g.rows = strtoull(rest, &rest, 10);
    g.digest = strtoull(rest, NULL, 16);
    if (!strstr(g.path + strlen(MINI_TEST_DATA), part)) continue;
    mini_error err;
    expect_ok(&g, mini_file_open_path(g.path, NULL, &g.file, &err), &err);
    visit(&g, state);
    mini_file_close(g.file);
    count++;
  }
  (void)fclose(index);
  return count;
}

static size_t visit_files(const char *part, void (*visit)(const golden *, void *), void *state) {
  glob_t indexes;
  assert_int_equal(glob(MINI_TEST_DATA "/*/index.txt", 0, NULL, &indexes), 0);
  size_t count = 0;
  for (size_t i = 0; i < indexes.gl_pathc; i++) {
    count += visit_folder(indexes.gl_pathv[i], part, visit, state);
  }
  globfree(&indexes);
  return count;
}

/* `order` has the file row of each row of the scan, or is NULL for the file's own order. */
static void expect_table(const golden *g, mini_scan *scan, const uint64_t *order) {
  mini_error err;
  struct ArrowSchema schema;
  expect_ok(g, mini_scan_schema(scan, &schema, &err), &err);
  uint64_t seen = 0;
  uint64_t digest = 0;
  for (;;) {
    struct ArrowArray batch;
    expect_ok(g, mini_scan_next(scan, &batch, &err), &err);
    if (!batch.release) break;
    const char *fault = table_fault(&schema, &batch);
    if (fault) fail_msg("%s: %s", g->path, fault);
    assert_true(seen + (uint64_t)batch.length <= g->rows);
    for (int64_t i = 0; i < batch.length; i++, seen++) {
      digest += (2 * (order ? order[seen] : seen) + 1) * table_digest(&schema, &batch, i);
    }
    batch.release(&batch);
  }
  schema.release(&schema);
  mini_scan_close(scan);
  if (seen != g->rows || digest != g->digest) fail_msg("%s: the values differ", g->path);
}

static void check_values(const golden *g, void *state) {
  (void)state;
  mini_error err;
  mini_scan *scan = NULL;
  expect_ok(g, mini_file_verify(g->file, NULL, &err), &err);
  for (uint64_t batch_rows = 0; batch_rows <= 7; batch_rows += 7) {
    mini_read_options options = {.struct_size = sizeof options, .batch_rows = batch_rows};
    expect_ok(g, mini_file_scan(g->file, &options, &scan, &err), &err);
    expect_table(g, scan, NULL);
  }

  /* Every row once, scattered by a prime, and a few to a batch. */
  uint64_t *order = must_allocate((g->rows + 1) * sizeof *order);
  for (uint64_t i = 0; i < g->rows; i++) order[i] = i * 104729 % g->rows;
  mini_read_options options = {.struct_size = sizeof options, .batch_rows = 25};
  expect_ok(g, mini_file_take(g->file, order, g->rows, &options, &scan, &err), &err);
  expect_table(g, scan, order);
  free(order);
}

static void every_file_has_its_values(void **state) {
  (void)state;
  glob_t files;
  assert_int_equal(glob(MINI_TEST_DATA "/*/*.lance", 0, NULL, &files), 0);
  assert_int_equal(visit_files("", check_values, NULL), files.gl_pathc);
  globfree(&files);
}

typedef struct search {
  const char *words;
  bool found;
} search;

static void search_pages(const golden *g, void *state) {
  static const char *const layouts[] = {"",         "mini-block", "full-zip", "all-null",
                                        "constant", "blob",       "array"};
  search *wanted = state;
  mini_error err;
  mini_file_info file = {.struct_size = sizeof file};
  mini_file_describe(g->file, &file);
  for (uint32_t i = 0; i < file.columns; i++) {
    mini_column_info column = {.struct_size = sizeof column};
    expect_ok(g, mini_file_describe_column(g->file, i, &column, &err), &err);
    for (uint64_t p = 0; p < column.pages; p++) {
      mini_page_info page = {.struct_size = sizeof page};
      expect_ok(g, mini_file_describe_page(g->file, i, p, &page, &err), &err);
      char text[512];
      (void)snprintf(text, sizeof text, "%s %s items=%s levels=%s", layouts[page.layout],
                     page.values, page.dictionary, page.definition);
      wanted->found |= strstr(text, wanted->words) != NULL;
    }
  }
}

static void expect_pages(const char *files, const char *const *words) {
  for (; *words; words++) {
    search wanted = {*words, false};
    visit_files(files, search_pages, &wanted);
    if (!wanted.found) fail_msg("no file %s* has a page like \"%s\"", files, *words);
  }
}

/* Writers choose their codecs, so new files could lose one unnoticed. */
static void every_layout_and_codec_has_a_file(void **state) {
  (void)state;
  static const char *const old[] = {"flat", "nullable", "binary", "dictionary", "fsst",   "lz4",
                                    "zstd", "list",     "struct", "fixed-list", "packed", NULL};
  static const char *const both[] = {"mini-block flat",
                                     "mini-block variable",
                                     "mini-block inline_bitpack",
                                     "mini-block rle",
                                     "mini-block fsst",
                                     "mini-block lz4",
                                     "mini-block zstd",
                                     "split",
                                     "mini-block fixed_list",
                                     "mini-block packed",
                                     "full-zip flat",
                                     "full-zip variable",
                                     "full-zip fixed_list",
                                     "full-zip fsst",
                                     "full-zip zstd",
                                     "all-null",
                                     "blob",
                                     "levels=bitpack",
                                     NULL};
  static const char *const newest[] = {"constant", "full-zip variable_packed", NULL};
  static const char *const theirs[] = {"items=lz4", "levels=rle", "levels=flat", NULL};
  static const char *const ours[] = {"items=variable", "full-zip lz4", NULL};
  expect_pages("lance-15.0.0/2.0", old);
  expect_pages("lance-15.0.0/2.1", both);
  expect_pages("lance-15.0.0/2.2", both);
  expect_pages("lance-15.0.0/2.2", newest);
  expect_pages("lance-15.0.0/2.2", theirs);
  expect_pages("libmini-1.0.0/2.1", both);
  expect_pages("libmini-1.0.0/2.1", ours);
  expect_pages("libmini-1.0.0/2.2", both);
  expect_pages("libmini-1.0.0/2.2", newest);
  expect_pages("libmini-1.1.0/2.1", both);
  expect_pages("libmini-1.1.0/2.2", both);
  expect_pages("libmini-1.1.0/2.2", newest);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_file_has_its_values),
                                     cmocka_unit_test(every_layout_and_codec_has_a_file)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
