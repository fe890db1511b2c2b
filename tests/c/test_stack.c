/* mini.h promises that 256 KiB of stack is enough. The deepest schemas and filters that the limits
 * allow run here on a stack that is filled with a pattern, of which enough must be left. */
#define _POSIX_C_SOURCE 200809L
#include <pthread.h>

#include "support/changes.h"
#include "support/checks.h"

enum { PROMISED_BYTES = 256 << 10, STACK_BYTES = 4 << 20, PATTERN = 0xa5, DEEPEST_WRITTEN = 64 };

typedef struct nesting {
  const char *before, *inside, *after;
  int times;
} nesting;

static char *nest(const char *start, nesting n) {
  size_t each = strlen(n.before) + strlen(n.after);
  char *text = must_allocate(strlen(start) + (size_t)n.times * each + strlen(n.inside) + 1);
  char *end = stpcpy(text, start);
  for (int i = 0; i < n.times; i++) end = stpcpy(end, n.before);
  end = stpcpy(end, n.inside);
  for (int i = 0; i < n.times; i++) end = stpcpy(end, n.after);
  return text;
}

typedef struct job {
  char *columns;
  char *filter;
  memory_store store;
  mini_status status;
  mini_error err;
  const char *first_frame;
} job;

static mini_status read_all(mini_dataset *dataset, const mini_filter *filter, mini_error *err) {
  mini_read_options options = {.struct_size = sizeof options, .filter = filter};
  mini_scan *scan = NULL;
  mini_status status = mini_dataset_scan(dataset, &options, &scan, err);
  for (struct ArrowArray batch; status == MINI_OK; batch.release(&batch)) {
    status = mini_scan_next(scan, &batch, err);
    if (!batch.release) break;
  }
  mini_scan_close(scan);
  return status;
}

static mini_status create(job *self, mini_dataset **out) {
  keyed_rows rows;
  struct ArrowArrayStream *stream = keyed_stream(&rows, self->columns, (mini_range){0, 20});
  struct ArrowSchema schema;
  table_schema(self->columns, &schema);
  mini_store store = memory_store_of(&self->store);
  mini_dataset_writer *writer = NULL;
  mini_status status =
      mini_dataset_writer_open(&store, NULL, MINI_MODE_CREATE, &schema, NULL, &writer, &self->err);
  if (status == MINI_OK) status = mini_dataset_writer_write_stream(writer, stream, &self->err);
  if (status == MINI_OK) status = mini_dataset_writer_commit(writer, out, &self->err);
  mini_dataset_writer_close(writer);
  schema.release(&schema);
  return status;
}

/* A dataset's calls go through those of its files, and so are the deeper ones. */
static void *work(void *state) {
  job *self = state;
  mini_error *err = &self->err;
  self->first_frame = __builtin_frame_address(0);
  mini_filter *filter = NULL;
  mini_dataset *first = NULL;
  mini_dataset *second = NULL;
  keyed_rows rows;
  struct ArrowArrayStream *news = keyed_stream(&rows, self->columns, (mini_range){10, 30});
  const char *key = "key";
  mini_status status = mini_filter_parse(NULL, self->filter, 0, &filter, err);
  if (status == MINI_OK) status = create(self, &first);
  if (status == MINI_OK) status = read_all(first, filter, err);
  if (status == MINI_OK) status = mini_dataset_verify(first, NULL, err);
  if (status == MINI_OK) status = mini_dataset_upsert(first, news, &key, 1, NULL, &second, err);
  if (status == MINI_OK) status = mini_dataset_compact(second, NULL, NULL, err);
  if (status == MINI_OK) status = mini_dataset_delete(second, filter, NULL, NULL, err);
  mini_dataset_close(second);
  mini_dataset_close(first);
  mini_filter_release(filter);
  self->status = status;
  return NULL;
}

static void check_stack(nesting columns, nesting filter) {
  job self = {.columns = nest("key=l!~a0 ", columns), .filter = nest("", filter)};
  char *stack = aligned_alloc(1 << 16, STACK_BYTES);
  assert_non_null(stack);
  memset(stack, PATTERN, STACK_BYTES);
  pthread_attr_t attributes;
  pthread_t thread;
  assert_int_equal(pthread_attr_init(&attributes), 0);
  assert_int_equal(pthread_attr_setstack(&attributes, stack, STACK_BYTES), 0);
  assert_int_equal(pthread_create(&thread, &attributes, work, &self), 0);
  assert_int_equal(pthread_join(thread, NULL), 0);
  if (self.status != MINI_OK) fail_msg("%s", self.err.message);
  const char *deepest = stack;
  while ((uint8_t)*deepest == PATTERN) deepest++;
  print_message("%td KiB of stack\n", (self.first_frame - deepest) >> 10);
  assert_in_range(self.first_frame - deepest, 1, PROMISED_BYTES);
  pthread_attr_destroy(&attributes);
  memory_store_free(&self.store);
  free(stack);
  free(self.columns);
  free(self.filter);
}

static const nesting flat = {"", "x=u", "", 0};
static const nesting plain = {"", "key % 2 = 0", "", 0};

static void the_deepest_schemas_fit(void **state) {
  (void)state;
  check_stack((nesting){"x=+s(", "x=u", ")", DEEPEST_WRITTEN - 1}, plain);
  check_stack((nesting){"x=+l~s(", "x=u", ")", DEEPEST_WRITTEN - 1}, plain);
}

static void the_deepest_filters_fit(void **state) {
  (void)state;
  enum { DEPTH = MINI_FILTER_MAX_DEPTH - 2 };
  check_stack(flat, (nesting){"NOT ", "key = 1", "", DEPTH});
  check_stack(flat, (nesting){"key > 3 AND (x = 'a' OR (", "key < 9", "))", DEPTH / 2});
  check_stack(flat, (nesting){"", "5 < key", " + key", DEPTH});
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_deepest_schemas_fit),
                                     cmocka_unit_test(the_deepest_filters_fit)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
