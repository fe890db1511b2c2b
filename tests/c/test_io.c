/* Sources, the fetcher, lists of ranges, and the gathering of writes. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "io/fetch.h"
#include "io/sink.h"
#include "support/scratch_directory.h"

enum { FILE_BYTES = 5000 };

/* A source that is not local, and holds the library to its promises. */
typedef struct remote {
  uint8_t bytes[FILE_BYTES];
  uint64_t longest;
  mini_status failure;
  int closed;
  mini_input *input;
  mini_requester *requester;
  mini_fetcher fetcher;
  mini_error err;
} remote;

static mini_status read_remote(void *state, const mini_read *reads, size_t count, mini_error *err) {
  remote *r = state;
  (void)err;
  for (size_t i = 0; i < count; i++) {
    assert_true(reads[i].size > 0 && reads[i].offset + reads[i].size <= FILE_BYTES);
    assert_true(i == 0 || reads[i].offset >= reads[i - 1].offset + reads[i - 1].size);
    memcpy(reads[i].into, r->bytes + reads[i].offset, reads[i].size);
    r->longest = mini_max(r->longest, reads[i].size);
  }
  return r->failure;
}

static void count_close(void *state) { ((remote *)state)->closed++; }

static mini_source remote_source(remote *r) {
  *r = (remote){0};
  draw_bytes(&(uint64_t){1}, r->bytes, FILE_BYTES);
  return (mini_source){
      sizeof(mini_source), r, read_remote, count_close, FILE_BYTES, 0, 0, 0, NULL, NULL};
}

static mini_status open_remote(remote *r, mini_context *context, uint64_t gap, uint64_t longest) {
  mini_source source = remote_source(r);
  source.coalesce_gap = gap;
  source.max_read_bytes = longest;
  MINI_TRY(mini_input_create(context, &source, NULL, NULL, &r->input, &r->err));
  MINI_TRY(mini_requester_create(context, NULL, &r->requester));
  mini_fetcher_init(&r->fetcher, context, r->input, r->requester);
  return MINI_OK;
}

static void close_remote(remote *r) {
  mini_fetcher_free(&r->fetcher);
  mini_input_release(r->input);
  mini_requester_release(r->requester);
  assert_int_equal(r->closed, 1);
}

static mini_status fetch(remote *r, uint64_t offset, uint64_t size) {
  mini_buffer scratch = mini_buffer_empty(r->fetcher.context);
  mini_bytes got;
  mini_status status = mini_fetch(&r->fetcher, offset, size, &scratch, &got, &r->err);
  if (status == MINI_OK) {
    assert_non_null(got.data);
    assert_true(mini_bytes_equal(got, (mini_bytes){r->bytes + offset, size}));
  }
  mini_buffer_free(&scratch);
  return status;
}

static void a_round_joins_near_ranges_and_cuts_long_ones(void **state) {
  remote r;
  open_remote(&r, context_of(state), 10, 100);
  assert_int_equal(fetch(&r, 1000, 250), MINI_PENDING);
  assert_int_equal(fetch(&r, 20, 10), MINI_PENDING);
  assert_int_equal(mini_fetch_later(&r.fetcher, 0, 10, &r.err), MINI_OK);
  assert_int_equal(fetch(&r, 41, 9), MINI_PENDING);
  assert_int_equal(fetch(&r, FILE_BYTES, 0), MINI_OK);
  assert_int_equal(mini_fetcher_round(&r.fetcher, NULL, &r.err), MINI_OK);
  assert_false(mini_fetcher_has_wants(&r.fetcher));
  assert_int_equal(r.input->traffic.round_trips, 1);
  assert_int_equal(r.input->traffic.reads, 2 + 3);
  assert_int_equal(r.input->traffic.bytes, 30 + 9 + 250);
  assert_int_equal(r.longest, 100);
  assert_int_equal(fetch(&r, 1000, 250), MINI_OK);
  assert_int_equal(fetch(&r, 5, 20), MINI_OK);
  mini_fetcher_clear(&r.fetcher);
  assert_int_equal(fetch(&r, 5, 20), MINI_PENDING);
  close_remote(&r);
}

static void what_was_fetched_stays_at_hand_through_later_rounds(void **state) {
  for (uint64_t seed = 0; seed < 200; seed++) {
    uint64_t random = seed;
    remote r;
    open_remote(&r, context_of(state), seed % 3 * 20, 0);
    mini_range asked[60];
    for (size_t i = 0; i < MINI_COUNT_OF(asked); i++) {
      uint64_t start = (uint64_t)draw(&random) % 90 * 50;
      asked[i] = (mini_range){start, start + draw(&random) % 300};
      assert_true(fetch(&r, start, mini_range_size(asked[i])) <= MINI_OK);
      if (i % 6 != 5) continue;
      assert_int_equal(mini_fetcher_round(&r.fetcher, NULL, &r.err), MINI_OK);
      for (size_t j = 0; j <= i; j++) {
        assert_int_equal(fetch(&r, asked[j].start, mini_range_size(asked[j])), MINI_OK);
      }
    }
    close_remote(&r);
  }
}

static void failures_leave_the_fetcher_usable(void **state) {
  remote r;
  open_remote(&r, context_of(state), 0, 0);
  assert_int_equal(fetch(&r, FILE_BYTES - 1, 2), MINI_CORRUPT);
  assert_int_equal(fetch(&r, 2, UINT64_MAX), MINI_CORRUPT);
  const mini_status given[] = {MINI_CANCELLED, 77, MINI_OK};
  const mini_status expected[] = {MINI_CANCELLED, MINI_IO, MINI_OK};
  for (size_t i = 0; i < MINI_COUNT_OF(given); i++) {
    r.failure = given[i];
    assert_int_equal(fetch(&r, 0, 8), MINI_PENDING);
    assert_int_equal(mini_fetcher_round(&r.fetcher, NULL, &r.err), expected[i]);
    assert_false(mini_fetcher_has_wants(&r.fetcher));
  }
  r.fetcher.gathering = false;
  assert_int_equal(fetch(&r, 100, 8), MINI_OK);
  close_remote(&r);
}

static mini_status fetch_and_export(mini_context *context) {
  remote r;
  mini_status status = open_remote(&r, context, 0, 7);
  if (status == MINI_OK) status = mini_fetch_later(&r.fetcher, 3, 100, &r.err);
  if (status == MINI_OK) status = mini_fetcher_round(&r.fetcher, NULL, &r.err);
  close_remote(&r);
  mini_buffer list = mini_buffer_empty(context);
  if (status == MINI_OK) status = mini_ranges_push(&list, (mini_range){1, 2});
  mini_ranges ranges;
  status = mini_ranges_finish(status, &list, &ranges);
  assert_int_equal(ranges.count, status == MINI_OK);
  mini_ranges_free(&ranges);
  mini_ranges_free(&ranges);
  return status;
}

static void no_allocation_failure_leaks(void **state) {
  (void)state;
  assert_true(starve(fetch_and_export) >= 5);
}

static void coalescing_covers_just_what_was_given(void **state) {
  (void)state;
  for (uint64_t seed = 0; seed < 300; seed++) {
    uint64_t random = seed;
    mini_range ranges[40];
    bool covered[512] = {false};
    size_t count = seed % 41;
    for (size_t i = 0; i < count; i++) {
      uint64_t start = draw(&random) % 500;
      ranges[i] = (mini_range){start, start + draw(&random) % 12};
      memset(covered + start, true, mini_range_size(ranges[i]));
    }
    count = mini_ranges_coalesce(ranges, count, 0);
    bool found[512] = {false};
    for (size_t i = 0; i < count; i++) {
      assert_true(ranges[i].start < ranges[i].stop);
      assert_true(i == 0 || ranges[i - 1].stop < ranges[i].start);
      memset(found + ranges[i].start, true, mini_range_size(ranges[i]));
    }
    assert_memory_equal(found, covered, sizeof found);
  }
}

static void a_faulty_source_is_refused_and_closed(void **state) {
  remote r;
  mini_source source = remote_source(&r);
  source.flags = 64;
  assert_int_equal(mini_input_create(context_of(state), &source, NULL, NULL, &r.input, &r.err),
                   MINI_INVALID_ARGUMENT);
  source = (mini_source){sizeof source, &r, .close = count_close};
  assert_int_equal(mini_input_create(context_of(state), &source, NULL, NULL, &r.input, &r.err),
                   MINI_INVALID_ARGUMENT);
  assert_int_equal(mini_input_create(context_of(state), NULL, NULL, NULL, &r.input, &r.err),
                   MINI_INVALID_ARGUMENT);
  assert_int_equal(r.closed, 2);
}

static void assert_reads_back(const mini_source *source) {
  uint8_t got[5];
  mini_error err;
  const mini_read reads[] = {{1, 2, got}, {7, 3, got + 2}};
  assert_int_equal(source->size, 10);
  assert_int_equal(source->flags, MINI_SOURCE_LOCAL);
  assert_int_equal(source->read(source->state, reads, 2, &err), MINI_OK);
  assert_memory_equal(got, "12789", 5);
}

static void ready_made_sources_read_and_notice_shrinking(void **state) {
  (void)state;
  put_file("f", "0123456789");
  mini_source source = MINI_INIT(mini_source);
  assert_int_equal(mini_source_from_memory(NULL, "0123456789", 10, &source, NULL), MINI_OK);
  assert_reads_back(&source);
  int fd = open("f", O_RDWR | O_CLOEXEC);
  assert_int_equal(mini_source_from_fd(NULL, fd, &source, NULL), MINI_OK);
  assert_reads_back(&source);
  assert_null(source.close);
  assert_int_equal(mini_source_from_path(NULL, "f", &source, NULL), MINI_OK);
  assert_reads_back(&source);

  assert_int_equal(ftruncate(fd, 4), 0);
  uint8_t got[8];
  mini_error err;
  assert_int_equal(source.read(source.state, &(mini_read){0, 8, got}, 1, &err), MINI_IO);
  assert_non_null(strstr(err.message, "shrunk"));
  source.close(source.state);
  assert_int_equal(close(fd), 0);
}

static void assert_refused(const char *path, mini_status status, int reason, const char *words) {
  mini_source source = MINI_INIT(mini_source);
  mini_error err;
  assert_int_equal(mini_source_from_path(NULL, path, &source, &err), status);
  assert_int_equal(err.system_error, reason);
  assert_non_null(strstr(err.message, words));
  assert_null(source.close);
}

static void what_is_no_file_is_refused_by_name(void **state) {
  (void)state;
  assert_refused("missing", MINI_IO, ENOENT, "missing");
  assert_refused(NULL, MINI_INVALID_ARGUMENT, 0, "NULL");
  assert_int_equal(mkfifo("fifo", 0600), 0);
  assert_refused("fifo", MINI_IO, ESPIPE, "not a regular file");
  assert_refused(".", MINI_IO, EISDIR, "directory");
  assert_int_equal(mkdir("_versions", 0700), 0);
  assert_refused(".", MINI_UNSUPPORTED, 0, "data/");
  assert_refused(".", MINI_UNSUPPORTED, 0, "deleted rows");
  mini_source source = MINI_INIT(mini_source);
  assert_int_equal(mini_source_from_fd(NULL, -1, &source, NULL), MINI_IO);
  assert_int_equal(mini_source_from_memory(NULL, NULL, 1, &source, NULL), MINI_INVALID_ARGUMENT);
  source.struct_size = 0;
  assert_int_equal(mini_source_from_memory(NULL, "", 0, &source, NULL), MINI_INVALID_ARGUMENT);
}

typedef struct recorder {
  mini_buffer bytes;
  size_t calls;
  const uint8_t *last_piece;
} recorder;

static mini_status record(void *state, const mini_bytes *pieces, size_t count, mini_error *err) {
  recorder *r = state;
  (void)err;
  r->calls++;
  r->last_piece = pieces[count - 1].data;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(mini_buffer_append(&r->bytes, pieces[i].data, pieces[i].size));
  }
  return MINI_OK;
}

static void small_pieces_are_gathered_and_large_ones_are_not_copied(void **state) {
  enum { LARGE = 500000, SMALL = 1000, SMALL_COUNT = 600 };
  uint8_t *data = exact_block(LARGE);
  draw_bytes(&(uint64_t){2}, data, LARGE);
  recorder r = {.bytes = mini_buffer_empty(context_of(state))};
  mini_sink sink = {sizeof sink, &r, .write = record};
  mini_output output;
  mini_error err;
  assert_int_equal(mini_output_open(&output, context_of(state), &sink, &err), MINI_OK);
  uint64_t at = 0;
  for (size_t i = 0; i < SMALL_COUNT; i++) {
    assert_int_equal(mini_output_buffer(&output, (mini_bytes){data + i, SMALL}, &at, &err), 0);
    assert_int_equal(at, i * 1024);
  }
  assert_int_equal(r.calls, 2);
  assert_int_equal(mini_output_append(&output, (mini_bytes){data, LARGE}, &err), MINI_OK);
  assert_ptr_equal(r.last_piece, data);
  assert_int_equal(r.bytes.size, 1 << 20);
  assert_int_equal(mini_output_commit(&output, &err), MINI_OK);
  assert_int_equal(r.calls, 4);
  assert_int_equal(r.bytes.size, output.position);
  for (size_t i = 0; i < SMALL_COUNT; i++) {
    assert_memory_equal(r.bytes.data + i * 1024, data + i, SMALL);
    assert_true(i == 0 || r.bytes.data[i * 1024 - 1] == 0);
  }
  assert_memory_equal(r.bytes.data + at + SMALL, data, LARGE);
  mini_output_close(&output);
  sink.write = NULL;
  assert_int_equal(mini_output_open(&output, NULL, &sink, &err), MINI_INVALID_ARGUMENT);
  mini_buffer_free(&r.bytes);
  free(data);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_round_joins_near_ranges_and_cuts_long_ones),
      SCRATCH_TEST(what_was_fetched_stays_at_hand_through_later_rounds),
      SCRATCH_TEST(failures_leave_the_fetcher_usable),
      SCRATCH_TEST(no_allocation_failure_leaks),
      SCRATCH_TEST(coalescing_covers_just_what_was_given),
      SCRATCH_TEST(a_faulty_source_is_refused_and_closed),
      SCRATCH_TEST(ready_made_sources_read_and_notice_shrinking),
      SCRATCH_TEST(what_is_no_file_is_refused_by_name),
      SCRATCH_TEST(small_pieces_are_gathered_and_large_ones_are_not_copied),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
