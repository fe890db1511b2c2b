/* The sample files, on which the tests of damage and failure and the fuzz targets all rest. */
#define _POSIX_C_SOURCE 200809L /* open_memstream */
#include <stdio.h>

#include "support/kernel_aids.h"
#include "support/samples.h"

static void list_pages(mini_file *file, uint32_t column, FILE *to) {
  static const char *const layouts[] = {"",         "mini-block", "full-zip",
                                        "all-null", "constant",   "blob"};
  mini_page_info page = MINI_INIT(mini_page_info);
  for (uint64_t i = 0; mini_file_describe_page(file, column, i, &page, NULL) == MINI_OK; i++) {
    fprintf(to, "%s%s values=%s dictionary=%s rep=%s def=%s\n", layouts[page.layout],
            page.chunks > 1 ? " in chunks" : "", page.values, page.dictionary, page.repetition,
            page.definition);
  }
}

static void read_sample(size_t sample, FILE *pages) {
  table_file written = {0};
  mini_error err;
  if (sample_write(sample, NULL, &written, &err) != MINI_OK) fail_msg("%s", err.message);
  memory_source source = {.bytes = memory_sink_bytes(&written.sink)};
  keep_as_seed(source.bytes);
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  assert_int_equal(memory_source_open(&source, 0, NULL, &file, NULL), MINI_OK);
  assert_int_equal(mini_file_scan(file, NULL, &scan, NULL), MINI_OK);
  assert_int_equal(table_check_scan(&written, scan, NULL), MINI_OK);
  mini_file_info info = MINI_INIT(mini_file_info);
  mini_file_describe(file, &info);
  fprintf(pages, "%s: %zu bytes\n", sample_description(sample), source.bytes.size);
  for (uint32_t i = 0; i < info.columns; i++) list_pages(file, i, pages);
  mini_file_close(file);
  table_file_free(&written);
}

static void samples_hold_every_layout_and_codec(void **state) {
  (void)state;
  static const char *const wanted[] = {"mini-block in chunks",
                                       "full-zip",
                                       "all-null",
                                       "constant",
                                       "blob values",
                                       "values=flat(1)",
                                       "values=inline_bitpack",
                                       "values=rle",
                                       "values=zstd(split",
                                       "values=lz4",
                                       "values=variable(32)",
                                       "values=variable(64)",
                                       "values=fsst",
                                       "values=fixed_list",
                                       "values=packed",
                                       "values=variable_packed",
                                       "full-zip values=zstd",
                                       "dictionary=flat",
                                       "dictionary=variable"};
  char *text = NULL;
  size_t size = 0;
  FILE *pages = open_memstream(&text, &size);
  for (size_t i = 0; i < sample_count(); i++) read_sample(i, pages);
  fclose(pages);
  for (size_t i = 0; i < MINI_COUNT_OF(wanted); i++) {
    if (strstr(text, wanted[i])) continue;
    fputs(text, stderr);
    fail_msg("no sample has \"%s\"", wanted[i]);
  }
  free(text);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(samples_hold_every_layout_and_codec)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
