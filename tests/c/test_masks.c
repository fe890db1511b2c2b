/* Scans by a mask, at every density and with every table of kernels, over every way to store a
 * column. Dense masks reach the layouts as masks, and sparse ones as runs. */
#include "support/checks.h"
#include "support/kernel_aids.h"
#include "support/samples.h"

/* Long enough for many chunks. The samples add the rarer layouts. */
static const char *const tables[] = {
    "a=C~a1 b=s~m0 c=i~r1 d=l~m1 e=g~a0{bss=on}{compression=zstd} f=b~a1 g=d:30,2~a1 h=w:5~a0",
    "few=l~f1 words=u~f1 large=U~f0 keys=c~a1#u~a0 runs=u~r0 same=i~c1 none=u~n",
    "text=u~a1 bytes=Z~a0 coded=u~a1{compression=fsst} long=U~w1{compression=fsst}",
    "xs=+l~1(item=+s~1(a=l~m1 b=+L~1(item=u~f1))) rare=+l~s1(item=b~a1)",
    "long=+l~w1(item=i~a1{minichunk-size=64}) points=+w:3~1(item=s~a1)"};

/* Stretches of rows are kept at `share` in 64, or whole, or not at all. */
static uint64_t draw_mask(dice *d, uint32_t share, uint64_t rows, uint8_t *mask) {
  uint64_t kept = 0;
  uint32_t here = share;
  for (uint64_t row = 0; row < rows; row++) {
    if (dice_roll(d, 700) == 0) here = dice_roll(d, 2) ? share : 64 * dice_roll(d, 2);
    bool keep = dice_roll(d, 64) < here;
    mask[row / 8] |= (uint8_t)(keep << row % 8);
    kept += keep;
  }
  return kept;
}

static void check_masks(const table_file *written, dice *d) {
  static const uint32_t shares[] = {1, 8, 32, 62};
  memory_source source = {.bytes = memory_sink_bytes(&written->sink)};
  for (int round = 0; round < 4 * cpu_passes(); round++) {
    mini_read_options options = MINI_INIT(mini_read_options);
    SUCCEEDS(mini_context_create, NULL, &options.context);
    options.context->cpu = cpu_for_pass(round / 4);
    options.flags = dice_roll(d, 2) ? MINI_READ_VIEWS : 0;
    options.batch_rows = dice_roll(d, 2) ? 0 : 1 + dice_roll(d, 900);
    uint8_t *mask = exact_block((written->rows + 7) / 8);
    uint64_t kept = draw_mask(d, shares[round % 4], written->rows, mask);
    mini_file *file = NULL;
    mini_scan *scan = NULL;
    SUCCEEDS(memory_source_open, &source, dice_roll(d, 2) ? MINI_SOURCE_LOCAL : 0, NULL, &file);
    SUCCEEDS(mini_file_scan_bitmap, file, (mini_range){0, written->rows}, mask, &options, &scan);
    assert_int_equal(mini_scan_rows(scan), kept);
    SUCCEEDS(table_check_scan, written, scan);
    mini_file_close(file);
    mini_context_release(options.context);
    free(mask);
  }
}

static void long_tables_give_the_masked_rows(void **state) {
  (void)state;
  for (size_t i = 0; i < 2 * MINI_COUNT_OF(tables); i++) {
    dice d = {.seed = i};
    mini_writer_options options = MINI_INIT(mini_writer_options);
    options.format = i % 2 ? MINI_FORMAT_2_2 : MINI_FORMAT_2_1;
    options.buffer_bytes = 1;
    table_file written = {0};
    SUCCEEDS(table_write, &written, tables[i / 2], 2, strstr(tables[i / 2], "~w") ? 200 : 3000, &d,
             &options);
    check_masks(&written, &d);
    table_file_free(&written);
  }
}

static void samples_give_the_masked_rows(void **state) {
  (void)state;
  for (size_t i = 0; i < sample_count(); i++) {
    table_file written = {0};
    SUCCEEDS(sample_write, i, NULL, &written);
    check_masks(&written, &(dice){.seed = i});
    table_file_free(&written);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(long_tables_give_the_masked_rows),
                                     cmocka_unit_test(samples_give_the_masked_rows)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
