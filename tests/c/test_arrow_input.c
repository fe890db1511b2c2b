/* Bad Arrow data is refused with the name of its field, and what a null hides is not judged. */
#include "base/bits.h"
#include "support/kernel_aids.h"
#include "support/tables.h"

enum { ROWS = 20, SLOT = 5 };

static mini_error err;

/* Each of these spoils one array, most of them at SLOT. */
typedef void spoiler(struct ArrowArray *array);

static void *buffer_of(struct ArrowArray *array, int index) {
  return (void *)array->buffers[index];
}

static int32_t *word_at(struct ArrowArray *array, int64_t slot) {
  return (int32_t *)buffer_of(array, 1) + array->offset + slot;
}

static int32_t *view_at(struct ArrowArray *array, int64_t slot) {
  return (int32_t *)buffer_of(array, 1) + 4 * (array->offset + slot);
}

static void make_null(struct ArrowArray *array, int64_t slot) {
  static uint8_t bitmaps[4][512];
  static size_t next;
  uint8_t *bits = memset(bitmaps[next++ % 4], 0xff, sizeof *bitmaps);
  mini_bit_clear(bits, (uint64_t)(array->offset + slot));
  array->buffers[0] = bits;
  array->null_count = -1;
}

static void null_value(struct ArrowArray *array) { make_null(array, SLOT); }
static void falling_offset(struct ArrowArray *array) {
  *word_at(array, SLOT) = *word_at(array, SLOT + 1) + 1;
}
static void negative_offset(struct ArrowArray *array) { *word_at(array, 0) = -1; }
static void negative_large_offset(struct ArrowArray *array) {
  ((int64_t *)buffer_of(array, 1))[array->offset + SLOT] = INT64_MIN;
}
static void offset_past_items(struct ArrowArray *array) { *word_at(array, ROWS) = INT32_MAX; }
static void key_past_end(struct ArrowArray *array) {
  *word_at(array, SLOT) = (int32_t)array->dictionary->length;
}
static void negative_key(struct ArrowArray *array) { *word_at(array, SLOT) = -1; }
static void null_entry(struct ArrowArray *array) {
  make_null(array->dictionary, *word_at(array, SLOT));
}
static void bad_text(struct ArrowArray *array) {
  ((uint8_t *)buffer_of(array, 2))[*word_at(array, SLOT)] = 0xff;
}
static void bad_entry(struct ArrowArray *array) {
  ((uint8_t *)buffer_of(array->dictionary, 2))[*word_at(array->dictionary, 0)] = 0xff;
}
static void bad_view_text(struct ArrowArray *array) {
  ((uint8_t *)buffer_of(array, 2))[view_at(array, SLOT)[3] + 20] = 0xff;
}
static void bad_view_end(struct ArrowArray *array) {
  ((uint8_t *)buffer_of(array, 2))[view_at(array, SLOT)[3] + 12] = 0xff;
  view_at(array, SLOT)[0] = 13;
}
static void bad_short_view(struct ArrowArray *array) {
  memcpy(view_at(array, SLOT), (const int32_t[]){12, 0, 0, INT32_MIN}, 16);
}
static void key_at_end8(struct ArrowArray *array) {
  ((int8_t *)buffer_of(array, 1))[array->offset + SLOT] = (int8_t)array->dictionary->length;
}
static void negative_key16(struct ArrowArray *array) {
  ((int16_t *)buffer_of(array, 1))[array->offset + SLOT] = -1;
}
static void huge_key64(struct ArrowArray *array) {
  ((int64_t *)buffer_of(array, 1))[array->offset + SLOT] = (int64_t)1 << 32;
}
static void view_past_buffers(struct ArrowArray *array) { view_at(array, SLOT)[2] = 1; }
static void view_past_end(struct ArrowArray *array) { view_at(array, SLOT)[3] = INT32_MAX; }
static void no_view_sizes(struct ArrowArray *array) { array->buffers[3] = NULL; }
static void too_short(struct ArrowArray *array) { array->length--; }
static void negative_length(struct ArrowArray *array) { array->length = -1; }
static void huge_offset(struct ArrowArray *array) { array->offset = INT64_MAX; }
static void one_buffer_less(struct ArrowArray *array) { array->n_buffers--; }
static void one_child_less(struct ArrowArray *array) { array->n_children--; }
static void no_children(struct ArrowArray *array) { array->children = NULL; }
static void no_values(struct ArrowArray *array) { array->buffers[1] = NULL; }
static void no_bytes(struct ArrowArray *array) { array->buffers[2] = NULL; }
static void no_dictionary(struct ArrowArray *array) { array->dictionary = NULL; }
static void no_bitmap(struct ArrowArray *array) { array->null_count = 1; }

typedef struct trial {
  const char *description;
  int depth; /* of the array to spoil, by first children; 0 is the batch */
  spoiler *spoil;
  const char *words;
} trial;

static struct ArrowArray *array_at(struct ArrowArray *batch, int depth) {
  return depth ? array_at(batch->children[0], depth - 1) : batch;
}

/* Gives each array the offset 0, so that SLOT is the same row at every depth of a struct. The array
 * also gets its own list of buffers, as the table's release frees those that it made. */
static void lend(struct ArrowArray *array, const void *(**lists)[4]) {
  if (array->n_children) array->offset = 0;
  mini_copy(**lists, array->buffers, (size_t)array->n_buffers * sizeof(void *));
  array->buffers = *(*lists)++;
  if (array->dictionary) lend(array->dictionary, lists);
  for (int64_t i = 0; i < array->n_children; i++) lend(array->children[i], lists);
}

/* `hidden_at`, unless it is 0, is the depth of an array that is null at SLOT. */
static mini_status write_spoiled(trial t, int hidden_at, table_file *file) {
  struct ArrowSchema schema;
  struct ArrowArray batch;
  const void *lists[8][4];
  const void *(*unused)[4] = lists;
  table_schema(t.description, &schema);
  table_batch(&schema, ROWS, &(dice){.seed = 1}, &batch);
  lend(&batch, &unused);
  if (hidden_at) null_value(array_at(&batch, hidden_at));
  file->digests = must_allocate(ROWS * sizeof *file->digests);
  for (; file->rows < ROWS; file->rows++) {
    file->digests[file->rows] = table_digest(&schema, &batch, (int64_t)file->rows);
  }
  t.spoil(array_at(&batch, t.depth));
  mini_sink sink = memory_sink_of(&file->sink);
  mini_writer *writer = NULL;
  assert_int_equal(mini_writer_open(&sink, &schema, NULL, &writer, &err), MINI_OK);
  mini_status status = mini_writer_write(writer, &batch, NULL, &err);
  assert_int_equal(mini_writer_finish(writer, &err), status);
  mini_writer_close(writer);
  schema.release(&schema);
  return status;
}

static void bad_data_is_refused_and_never_written(void **state) {
  (void)state;
  static const trial trials[] = {
      {"x=u~w0a", 1, falling_offset,
       "\"x\" has offsets that are negative or out of order at index 5"},
      {"x=z~0", 1, negative_offset, "\"x\" has offsets"},
      {"x=Z~0", 1, negative_large_offset, "\"x\" has offsets"},
      {"x=+l~0(item=i)", 1, falling_offset, "\"x\" has offsets"},
      {"x=+L~0(item=i)", 1, negative_large_offset, "\"x\" has offsets"},
      {"x=+m~0(entries=+s!(key=i! value=i))", 1, negative_offset, "\"x\" has offsets"},
      {"x=+l~0(item=i)", 1, offset_past_items, "\"x.item\" has a length of"},
      {"x=+s~0(y=i~0)", 1, too_short, "\"x\" has a length of"},
      {"x=i~0#u~0", 1, key_past_end, "\"x\" has a key outside its dictionary at index 5"},
      {"x=i~0#u~0", 1, negative_key, "\"x\" has a key outside"},
      {"x=c~0#u~0", 1, key_at_end8, "\"x\" has a key outside"},
      {"x=s~0#u~0", 1, negative_key16, "\"x\" has a key outside"},
      {"x=l~0#u~0", 1, huge_key64, "\"x\" has a key outside"},
      {"x=i!#u~0", 1, null_entry, "\"x\" has a null dictionary entry"},
      {"x=i~0#u~w0", 1, bad_entry, "\"x\" has a string that is not UTF-8"},
      {"x=u~w0", 1, bad_text, "\"x\" has a string that is not UTF-8 at index 5"},
      {"x=vu~w0", 1, bad_view_text, "\"x\" has a string that is not UTF-8 at index 5"},
      {"x=vu~w0", 1, bad_view_end, "\"x\" has a string that is not UTF-8 at index 5"},
      {"x=vu~w0", 1, bad_short_view, "\"x\" has a string that is not UTF-8 at index 5"},
      {"x=vz~w0", 1, view_past_buffers, "\"x\" has a view that points outside"},
      {"x=vz~w0", 1, view_past_end, "\"x\" has a view that points outside"},
      {"x=vz~w0", 1, no_view_sizes, "\"x\" lacks the sizes"},
      {"x=i!", 1, null_value, "\"x\" has a null, though it is not nullable, at index 5"},
      {"x=+s~0(y=u!)", 2, null_value, "\"x.y\" has a null"},
      {"x=+w:1~0(item=i!)", 2, null_value, "\"x.item\" has a null"},
      {"x=+m~w0(entries=+s!(key=i! value=i))", 3, null_value, "\"x.entries.key\" has a null"},
      {"x=i", 1, negative_length, "\"x\" has a length or an offset"},
      {"x=i", 1, huge_offset, "\"x\" has a length or an offset"},
      {"x=u", 1, one_buffer_less, "\"x\" does not match the schema: it has 2 buffers, not 3"},
      {"x=+s(y=i)", 1, one_child_less, "\"x\" does not match the schema: it has 0 children"},
      {"x=+s(y=i)", 1, no_children, "\"x\" lacks its list"},
      {"x=i", 1, no_values, "\"x\" lacks a buffer"},
      {"x=u~w0", 1, no_bytes, "\"x\" lacks the buffer"},
      {"x=i#u", 1, no_dictionary, "\"x\" does not match the schema: it has 0 dictionaries"},
      {"x=i~0", 1, no_bitmap, "\"x\" has nulls but no validity bitmap"},
      {"x=i y=i", 0, one_child_less, "the batch does not match the schema: it has 1 columns"},
      {"x=i", 0, null_value, "the batch has null rows"},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(trials); i++) {
    table_file file = {0};
    mini_status status = write_spoiled(trials[i], 0, &file);
    if (status != MINI_INVALID_ARGUMENT || !strstr(err.message, trials[i].words)) {
      fail_msg("%s: \"%s\" lacks %s", trials[i].description, err.message, trials[i].words);
    }
    assert_int_equal(file.sink.size, 0);
    assert_false(file.sink.committed);
    table_file_free(&file);
  }
}

static void assert_harmless(trial t, int hidden_at) {
  table_file written = {0};
  if (write_spoiled(t, hidden_at, &written)) fail_msg("%s: %s", t.description, err.message);
  memory_source source = {.bytes = memory_sink_bytes(&written.sink)};
  mini_file *file = NULL;
  mini_scan *scan = NULL;
  assert_int_equal(memory_source_open(&source, 0, NULL, &file, &err), MINI_OK);
  assert_int_equal(mini_file_scan(file, NULL, &scan, &err), MINI_OK);
  assert_int_equal(table_check_scan(&written, scan, &err), MINI_OK);
  mini_file_close(file);
  table_file_free(&written);
}

static void what_a_null_hides_is_not_judged(void **state) {
  (void)state;
  static const trial trials[] = {
      {"x=+s~0(y=u~w0a)", 2, bad_text, NULL},
      {"x=+s~0(y=vu~w0a)", 2, bad_view_text, NULL},
      {"x=+s~0(y=i~0#u~0)", 2, key_past_end, NULL},
      {"x=+s~0(y=i~0#l~0)", 2, negative_key, NULL},
      {"x=+w:1~0(item=+s~0(y=u~w0a))", 3, bad_text, NULL},
  };
  for (size_t i = 0; i < MINI_COUNT_OF(trials); i++) {
    for (int depth = 1; depth <= trials[i].depth; depth++) assert_harmless(trials[i], depth);
  }
  assert_harmless((trial){"x=vz~w0a", 1, view_past_buffers, NULL}, 1);
  assert_harmless((trial){"x=vu~w0a", 1, view_past_end, NULL}, 1);
  assert_harmless((trial){"x=+s~0(y=i!)", 2, null_value, NULL}, 1);
  assert_harmless((trial){"x=+w:1~0(item=i!)", 2, null_value, NULL}, 1);
  assert_harmless((trial){"x=+s~0{packed=true}(y=i!)", 2, null_value, NULL}, 1);
  assert_harmless((trial){"x=+s~0{packed=true}(y=u!~wa)", 2, bad_text, NULL}, 1);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(bad_data_is_refused_and_never_written),
                                     cmocka_unit_test(what_a_null_hides_is_not_judged)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
