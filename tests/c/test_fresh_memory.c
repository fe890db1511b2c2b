/* Nothing depends on what new memory happens to hold, which ASan cannot see. */
#include "support/checks.h"

static const uint8_t fills[] = {0x00, 0xff, 0x01};

static void *allocate_filled(void *fill, size_t size, size_t align) {
  void *block = aligned_alloc(align, (size + align - 1) / align * align);
  return block ? memset(block, *(const uint8_t *)fill, size) : NULL;
}

static void release_filled(void *fill, void *block, size_t size, size_t align) {
  (void)fill, (void)size, (void)align;
  free(block);
}

static mini_context *filling_context(const uint8_t *fill) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = (mini_allocator){allocate_filled, release_filled, (void *)fill};
  options.flags = MINI_CONTEXT_NO_REUSE;
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, &options, &context);
  return context;
}

/* Gives false if the writer refuses the table. */
static bool is_written_and_read_alike(const char *description, int64_t rows, uint64_t seed) {
  sample samples[COUNT_OF(fills)] = {0};
  mini_status status = MINI_OK;
  for (size_t i = 0; i < COUNT_OF(fills) && status == MINI_OK; i++) {
    sample *s = &samples[i];
    mini_writer_options options = MINI_INIT(mini_writer_options);
    options.context = filling_context(&fills[i]);
    options.format = seed % 3 ? MINI_FORMAT_2_2 : MINI_FORMAT_2_1;
    status = table_write(&s->table, description, 2, rows, &(dice){.seed = seed}, &options, NULL);
    assert_true(status == MINI_OK || (i == 0 && status == MINI_UNSUPPORTED));
    if (status == MINI_OK) {
      const memory_sink *first = &samples->table.sink;
      if (s->table.sink.size != first->size ||
          memcmp(s->table.sink.data, first->data, first->size) != 0)
        fail_msg("seed %d of %s gives other bytes after a fill of %d", (int)seed, description,
                 fills[i]);
      sample_open(s, seed % 2 ? MINI_SOURCE_LOCAL : 0, options.context);
      sample_check_scan(s, NULL);
      sample_check_take(s, (uint64_t[]){(uint64_t)rows, 0, 7}, 3, NULL);
    }
    mini_context_release(options.context);
  }
  for (size_t i = 0; i < COUNT_OF(fills); i++) sample_free(&samples[i]);
  return status == MINI_OK;
}

static void tables_of_every_codec_and_of_long_repeats(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 6; seed++) {
    assert_true(is_written_and_read_alike(MIXED_COLUMNS, 500, seed));
    assert_true(is_written_and_read_alike("text=u~fw1 bytes=Z~fw2 key=i~a1#u", 500, seed));
  }
}

static void random_tables(void **state) {
  (void)state;
  int written = 0;
  for (uint64_t seed = 0; seed < 100; seed++) {
    char description[TABLE_DESCRIPTION_SIZE];
    table_random_description(&(dice){.seed = seed}, description);
    written += is_written_and_read_alike(description, 100, seed);
  }
  assert_true(written > 40);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tables_of_every_codec_and_of_long_repeats),
      cmocka_unit_test(random_tables),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
