/* What the writer makes of a plan: the pages of sparse lists, at the real budgets. */

#include "miniblock/miniblock.h"
#include "support/checks.h"

static const uint32_t formats[] = {MINI_FORMAT_2_1, MINI_FORMAT_2_2};

/* Rows of a list of lists: `before` lists without values, one of `values` unless that is 0, and
 * `after` more without. A row with none of them is empty. */
typedef struct stretch {
  uint32_t rows, before, values, after;
} stretch;

typedef struct shape {
  const char *leaf;
  const stretch *stretches;
  size_t count;
  bool nulls;  /* lists without values are null at random, so that levels do not compress */
  bool single; /* only one list deep: `before` and `after` are 0 */
  mini_writer_options options;
} shape;

#define SHAPE(type, version, ...)                         \
  ((shape){.leaf = (type),                                \
           .stretches = (stretch[]){__VA_ARGS__},         \
           .count = COUNT_OF(((stretch[]){__VA_ARGS__})), \
           .options = {.struct_size = sizeof(mini_writer_options), .format = (version)}})

typedef struct lists {
  int32_t *offsets;
  uint8_t *validity;
  int64_t count;
  const void *buffers[2];
  struct ArrowArray array, *child;
} lists;

static void keep(struct ArrowArray *array) { array->release = NULL; }

static void add_list(lists *l, uint32_t items, dice *nulls) {
  bool valid = items || !nulls || dice_roll(nulls, 2);
  l->validity[l->count / 8] |= (uint8_t)(valid << (l->count % 8));
  l->offsets[l->count + 1] = l->offsets[l->count] + (int32_t)items;
  l->count++;
}

static struct ArrowArray *wrap(lists *l, struct ArrowArray *child) {
  l->child = child;
  l->buffers[0] = l->validity;
  l->buffers[1] = l->offsets;
  l->array = (struct ArrowArray){l->count, -1, 0, 2, 1, l->buffers, &l->child, NULL, keep, NULL};
  return &l->array;
}

static void fill_lists(const shape *form, lists *outer, lists *inner) {
  size_t most = 1;
  for (const stretch *s = form->stretches; s < form->stretches + form->count; s++) {
    most += (size_t)s->rows * (s->before + 1 + s->after);
  }
  *outer = (lists){.offsets = must_allocate(4 * most), .validity = must_allocate(most)};
  *inner = (lists){.offsets = must_allocate(4 * most), .validity = must_allocate(most)};
  dice *nulls = form->nulls ? &(dice){.seed = most} : NULL;
  for (const stretch *s = form->stretches; s < form->stretches + form->count; s++) {
    for (uint32_t row = 0; row < s->rows; row++) {
      add_list(outer, s->before + (s->values > 0) + s->after, nulls);
      for (uint32_t i = 0; i < s->before; i++) add_list(inner, 0, nulls);
      if (s->values || form->single) add_list(inner, s->values, nulls);
      for (uint32_t i = 0; i < s->after; i++) add_list(inner, 0, nulls);
    }
  }
}

static mini_status write_batch(table_file *file, const struct ArrowSchema *schema,
                               struct ArrowArray *column, const mini_writer_options *options,
                               mini_error *err) {
  struct ArrowArray batch = {column->length,         0,       0,    1,    1,
                             (const void *[]){NULL}, &column, NULL, keep, NULL};
  file->digests = must_allocate((size_t)batch.length * sizeof(uint64_t));
  for (int64_t row = 0; row < batch.length; row++) {
    file->digests[file->rows++] = table_digest(schema, &batch, row);
  }
  mini_sink sink = memory_sink_of(&file->sink);
  mini_writer *writer = NULL;
  mini_status status = mini_writer_open(&sink, schema, options, &writer, err);
  if (status == MINI_OK) status = mini_writer_write(writer, &batch, schema, err);
  if (status == MINI_OK) status = mini_writer_finish(writer, err);
  mini_writer_close(writer);
  return status;
}

static mini_status write_shape(table_file *file, const shape *form, mini_error *err) {
  char description[160];
  const char *list = form->nulls ? "+l" : "+l!";
  if (form->single) {
    (void)snprintf(description, sizeof description, "x=%s(item=%s)", list, form->leaf);
  } else {
    (void)snprintf(description, sizeof description, "x=%s(item=%s(item=%s))", list, list,
                   form->leaf);
  }
  struct ArrowSchema schema;
  table_schema(description, &schema);
  const struct ArrowSchema *leaf = schema.children[0]->children[0];
  lists outer, inner;
  fill_lists(form, &outer, &inner);
  struct ArrowArray values;
  table_batch(form->single ? leaf : leaf->children[0], inner.offsets[inner.count],
              &(dice){.seed = 5}, &values);
  struct ArrowArray *column = wrap(&inner, &values);
  mini_status status =
      write_batch(file, &schema, form->single ? column : wrap(&outer, column), &form->options, err);
  values.release(&values);
  schema.release(&schema);
  free(outer.offsets), free(outer.validity), free(inner.offsets), free(inner.validity);
  return status;
}

enum { MOST_PAGES = 63 };

typedef struct pages {
  char layouts[MOST_PAGES + 1]; /* m(ini-block), z (full-zip), n (all null), c(onstant) */
  mini_page_info info[MOST_PAGES];
} pages;

/* Reads the file back whole, and the first and last row of each page by themselves. */
static pages pages_of(shape form) {
  sample s = {0};
  SUCCEEDS(write_shape, &s.table, &form);
  sample_open(&s, 0, NULL);
  sample_check_scan(&s, NULL);
  SUCCEEDS(mini_file_verify, s.file, NULL);
  mini_column_info column = MINI_INIT(mini_column_info);
  SUCCEEDS(mini_file_describe_column, s.file, 0, &column);
  assert_in_range(column.pages, 1, MOST_PAGES);
  pages found = {0};
  for (uint64_t i = 0; i < column.pages; i++) {
    mini_page_info *page = &found.info[i];
    *page = MINI_INIT(mini_page_info);
    SUCCEEDS(mini_file_describe_page, s.file, 0, i, page);
    found.layouts[i] = "?mznc"[page->layout];
    assert_int_equal(page->inline_chunk_meta, page->layout == MINI_LAYOUT_MINI_BLOCK);
    sample_check_take(&s, (uint64_t[]){page->first_row + page->rows - 1, page->first_row}, 2, NULL);
  }
  sample_free(&s);
  return found;
}

#define EXPECT_LAYOUTS(expected, form)             \
  do {                                             \
    pages found_ = pages_of(form);                 \
    assert_string_equal(found_.layouts, expected); \
  } while (0)

static void expect_refusal(shape form, const char *words) {
  table_file file = {0};
  FAILS(MINI_UNSUPPORTED, words, write_shape, &file, &form);
  assert_false(file.sink.committed);
  table_file_free(&file);
}

static void a_million_sparse_rows_are_one_page(void **state) {
  (void)state;
  static stretch stretches[2 * 1429];
  for (size_t i = 0; i < COUNT_OF(stretches); i++) {
    stretches[i] = i % 2 ? (stretch){.rows = 699} : (stretch){.rows = 1, .values = 1};
  }
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    shape form = SHAPE("i~a0", formats[i], {0});
    form.stretches = stretches;
    form.count = COUNT_OF(stretches);
    form.single = true;
    EXPECT_LAYOUTS("m", form);
  }
}

static void a_long_gap_is_one_all_null_page(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    shape form = SHAPE("u~a1", formats[i], {1000, 0, 3, 0}, {800000, 0, 0, 0}, {1000, 0, 3, 0});
    form.single = true;
    pages found = pages_of(form);
    assert_string_equal(found.layouts, "mnm");
    assert_int_equal(found.info[1].first_row, 1000);
    assert_int_equal(found.info[1].rows, 800000);
  }
}

static void a_huge_row_alone_is_full_zip(void **state) {
  (void)state;
  static const char *const leaves[] = {"i~a1", "u~a1", "w:3~a0", "+w:4~1(item=f~a1)"};
  for (size_t i = 0; i < 2 * COUNT_OF(leaves); i++) {
    uint32_t empty = i < 2 ? 300000 : 140000;
    pages found = pages_of(SHAPE(leaves[i / 2], formats[i % 2], {50, 1, 3, 0},
                                 {1, empty, (uint32_t)i % 3, 0}, {50, 0, 3, 1}));
    assert_string_equal(found.layouts, "mzm");
    assert_int_equal(found.info[1].first_row, 50);
    assert_int_equal(found.info[1].rows, 1);
  }
}

static uint32_t budget_of(uint32_t format, bool nulls, uint64_t value_bytes) {
  mini_nesting nesting = {.max_rep = 2, .max_def = nulls ? 4 : 2};
  return (uint32_t)mini_miniblock_level_budget(&nesting, format, value_bytes);
}

static void a_row_at_the_budget_is_chunked_and_one_level_more_is_not(void **state) {
  (void)state;
  assert_int_equal(budget_of(MINI_FORMAT_2_2, true, 8), 65535);
  /* 32 KiB, less 8 KiB for a packed group of 64-bit values, at 2 + 3 bits a level. */
  assert_in_range(budget_of(MINI_FORMAT_2_1, true, 8), 38000, 24 * 1024 * 8 / (2 + 3));
  for (size_t i = 0; i < 2 * COUNT_OF(formats); i++) {
    for (uint32_t over = 0; over < 2; over++) {
      uint32_t gap = budget_of(formats[i % 2], i / 2, 8) - 2 + over;
      shape form = SHAPE("l!~a", formats[i % 2], {1, gap, 5, 0});
      form.nulls = i / 2;
      EXPECT_LAYOUTS(over ? "z" : "m", form);
    }
  }
}

static void what_full_zip_cannot_hold_is_refused_with_the_reason(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    shape form = SHAPE("c!~a#u~a0", formats[i], {7, 0, 3, 0}, {1, 140000, 9, 0});
    char budget[64];
    expect_refusal(form, "column \"x.item.item\": row 7 has 140009 levels");
    (void)snprintf(budget, sizeof budget, "the budget is %u levels",
                   budget_of(formats[i], false, 1));
    assert_non_null(strstr(last_error()->message, budget));
    assert_non_null(strstr(last_error()->message, "cast the dictionary"));
  }
  expect_refusal(SHAPE("b~a0", MINI_FORMAT_2_1, {1, 140000, 9, 0}), "\"2.2\" can hold the row");
  EXPECT_LAYOUTS("z", SHAPE("b~a1", MINI_FORMAT_2_2, {1, 140000, 9, 0}));
  /* With no value there is nothing for full-zip to hold. */
  EXPECT_LAYOUTS("mn", SHAPE("b~a0", MINI_FORMAT_2_1, {7, 0, 9, 0}, {1, 140000, 0, 0}));
  EXPECT_LAYOUTS("mn", SHAPE("c~a0#u~a0", MINI_FORMAT_2_2, {7, 0, 9, 0}, {1, 140000, 0, 0}));
}

static void rows_of_several_levels_stay_out_of_all_null_pages(void **state) {
  (void)state;
  EXPECT_LAYOUTS("mmm", SHAPE("i", MINI_FORMAT_2_2, {50000, 3, 0, 0}));
  EXPECT_LAYOUTS("mmm", SHAPE("i", MINI_FORMAT_2_1, {50000, 3, 0, 0}));
  EXPECT_LAYOUTS("n", SHAPE("i", MINI_FORMAT_2_1, {150000, 1, 0, 0}));
}

static void wide_values_need_no_plan(void **state) {
  (void)state;
  for (size_t i = 0; i < COUNT_OF(formats); i++) {
    EXPECT_LAYOUTS("z",
                   SHAPE("w:300~a1", formats[i], {9, 0, 3, 0}, {140000, 0, 0, 0}, {9, 0, 3, 0}));
  }
}

static void wide_values_that_repeat_are_chunked_only_if_the_plan_fits(void **state) {
  (void)state;
  EXPECT_LAYOUTS("m", SHAPE("z~fw0", MINI_FORMAT_2_2, {900, 0, 3, 0}));
  EXPECT_LAYOUTS("z", SHAPE("z~fw0", MINI_FORMAT_2_2, {900, 0, 3, 0}, {1, 140000, 3, 0}));
}

static void nulls_alone_need_no_plan(void **state) {
  (void)state;
  EXPECT_LAYOUTS("n", SHAPE("n", MINI_FORMAT_2_2, {9, 0, 3, 0}, {1, 140000, 3, 0}));
}

static void a_hint_yields_where_it_cannot_be_followed(void **state) {
  (void)state;
  EXPECT_LAYOUTS("mz", SHAPE("i~a0{structural-encoding=miniblock}", MINI_FORMAT_2_2, {9, 0, 3, 0},
                             {1, 140000, 3, 0}));
  EXPECT_LAYOUTS("m",
                 SHAPE("c~a0{structural-encoding=fullzip}#u~a0", MINI_FORMAT_2_2, {9, 0, 3, 0}));
  EXPECT_LAYOUTS("m", SHAPE("b~a0{structural-encoding=fullzip}", MINI_FORMAT_2_1, {9, 0, 3, 0}));
}

static stretch random_stretch(dice *d) {
  static const uint32_t near[] = {21844, 32767, 52000, 65533, 131066};
  uint32_t gap = near[dice_roll(d, COUNT_OF(near))] + dice_roll(d, 5) - 2;
  uint32_t values = dice_roll(d, 4);
  switch (dice_roll(d, 6)) {
    case 0: return (stretch){gap, 0, 0, 0};
    case 1: return (stretch){gap / 3, 3, 0, 0};
    case 2: return (stretch){1, gap, values, 0};
    case 3: return (stretch){2, 0, values, gap / 2};
    default: return (stretch){1 + dice_roll(d, 300), dice_roll(d, 40), 1 + values, 0};
  }
}

static void random_gaps_near_the_budget_round_trip(void **state) {
  (void)state;
  static const char *const leaves[] = {"l~a",     "i~r",
                                       "u~a",     "u~f",
                                       "w:200~a", "u~a{compression=zstd}",
                                       "g~c0",    "u~aw{structural-encoding=miniblock}"};
  for (uint64_t seed = 0; seed < 32; seed++) {
    dice d = {.seed = seed};
    stretch stretches[5];
    for (size_t i = 0; i < COUNT_OF(stretches); i++) stretches[i] = random_stretch(&d);
    shape form = SHAPE(leaves[seed / 2 % COUNT_OF(leaves)], formats[seed % 2], {0});
    form.stretches = stretches;
    form.count = COUNT_OF(stretches);
    form.nulls = dice_roll(&d, 4);
    pages found = pages_of(form);
    assert_in_range(strlen(found.layouts), 1, 12);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_million_sparse_rows_are_one_page),
      cmocka_unit_test(a_long_gap_is_one_all_null_page),
      cmocka_unit_test(a_huge_row_alone_is_full_zip),
      cmocka_unit_test(a_row_at_the_budget_is_chunked_and_one_level_more_is_not),
      cmocka_unit_test(what_full_zip_cannot_hold_is_refused_with_the_reason),
      cmocka_unit_test(rows_of_several_levels_stay_out_of_all_null_pages),
      cmocka_unit_test(wide_values_need_no_plan),
      cmocka_unit_test(wide_values_that_repeat_are_chunked_only_if_the_plan_fits),
      cmocka_unit_test(nulls_alone_need_no_plan),
      cmocka_unit_test(a_hint_yields_where_it_cannot_be_followed),
      cmocka_unit_test(random_gaps_near_the_budget_round_trip),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
