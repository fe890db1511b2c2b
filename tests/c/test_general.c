#include <zstd.h>

#include "codec/general.h"
#include "support/kernel_aids.h"

enum { LIMIT = 1 << 20 };

static const mini_scheme schemes[] = {MINI_SCHEME_LZ4, MINI_SCHEME_ZSTD};

typedef struct fixture {
  mini_workspace work;
  mini_error err;
  mini_buffer stored;
  mini_buffer plain;
} fixture;

static void begin(fixture *f, mini_context *context) {
  *f = (fixture){.stored = mini_buffer_empty(context), .plain = mini_buffer_empty(context)};
  mini_workspace_init(&f->work, context, LIMIT);
  f->work.err = &f->err;
}

static void end(fixture *f) {
  mini_buffer_free(&f->stored);
  mini_buffer_free(&f->plain);
  mini_workspace_free(&f->work);
}

static int set_up(void **state) {
  mini_context *context = NULL;
  assert_int_equal(mini_context_create(NULL, &context, NULL), MINI_OK);
  *state = exact_block(sizeof(fixture));
  begin(*state, context);
  return 0;
}

static int tear_down(void **state) {
  fixture *f = *state;
  end(f);
  mini_context_release(f->work.context);
  free(f);
  return 0;
}

static mini_status decompress(fixture *f, mini_scheme scheme, const uint8_t *stored, size_t size) {
  uint8_t *copy = exact_copy(stored, size);
  f->plain.size = 0;
  mini_status status = mini_decompress(&f->work, scheme, (mini_bytes){copy, size}, &f->plain);
  free(copy);
  return status;
}

static mini_status decompress_stored(fixture *f, mini_scheme scheme) {
  return decompress(f, scheme, f->stored.data, f->stored.size);
}

static mini_status compress_zeros(fixture *f, mini_scheme scheme, size_t size) {
  uint8_t *zeros = exact_block(size);
  f->stored.size = 0;
  mini_status status = mini_compress(&f->work, scheme, 0, (mini_bytes){zeros, size}, &f->stored);
  free(zeros);
  return status;
}

/* A dictionary of "red" and "green". */
static void reads_what_lance_wrote(void **state) {
  fixture *f = *state;
#define PLAIN "\x20\0\0\0\x14\0\0\0\0\0\0\0\3\0\0\0\x08\0\0\0redgreen"
  static const uint8_t lz4[] = "\x1c\0\0\0\x62\x20\0\0\0\x14\0\1\0\xf0\1\3\0\0\0\x08\0\0\0redgreen";
  static const uint8_t zstd[] = "\x1c\0\0\0\0\0\0\0\x28\xb5\x2f\xfd\x20\x1c\xe1\0\0" PLAIN;
  const mini_bytes expected = {(const uint8_t *)PLAIN, sizeof PLAIN - 1};
  assert_int_equal(decompress(f, MINI_SCHEME_LZ4, lz4, sizeof lz4 - 1), MINI_OK);
  assert_true(mini_bytes_equal(mini_buffer_bytes(&f->plain), expected));
  for (size_t skipped = 0; skipped <= 8; skipped += 8) {
    assert_int_equal(decompress(f, MINI_SCHEME_ZSTD, zstd + skipped, sizeof zstd - 1 - skipped),
                     MINI_OK);
    assert_true(mini_bytes_equal(mini_buffer_bytes(&f->plain), expected));
  }
}

static void check_round_trip(fixture *f, mini_scheme scheme, mini_bytes plain) {
  size_t stored_before = f->stored.size;
  size_t plain_before = f->plain.size;
  assert_int_equal(mini_compress(&f->work, scheme, (int)(plain.size % 5), plain, &f->stored),
                   MINI_OK);
  mini_bytes stored = {f->stored.data + stored_before, f->stored.size - stored_before};
  assert_true(stored.size <= mini_compress_bound(scheme, plain.size));
  assert_int_equal(mini_decompress(&f->work, scheme, stored, &f->plain), MINI_OK);
  mini_bytes found = {f->plain.data + plain_before, f->plain.size - plain_before};
  assert_true(mini_bytes_equal(found, plain));
}

static void appends_round_trips_within_the_bound(void **state) {
  uint64_t seed = 6;
  for (size_t s = 0; s < 2; s++) {
    check_round_trip(*state, schemes[s], (mini_bytes){NULL, 0});
    for (size_t size = 1; size <= LIMIT; size = size * 3 + 1) {
      uint8_t *plain = exact_block(size);
      check_round_trip(*state, schemes[s], (mini_bytes){plain, size});
      draw_bytes(&seed, plain, size);
      check_round_trip(*state, schemes[s], (mini_bytes){plain, size});
      free(plain);
    }
    assert_int_equal(decompress(*state, schemes[s], NULL, 0), MINI_OK);
    assert_int_equal(((fixture *)*state)->plain.size, 0);
  }
}

static void refuses_sizes_before_allocating(void **state) {
  fixture *f = *state;
  for (size_t s = 0; s < 2; s++) {
    assert_int_equal(compress_zeros(f, schemes[s], LIMIT + 1), MINI_OK);
    assert_int_equal(decompress_stored(f, schemes[s]), MINI_LIMIT);
    assert_non_null(strstr(f->err.message, "max_decoded_bytes"));
    assert_int_equal(compress_zeros(f, schemes[s], 100), MINI_OK);
    mini_store32(f->stored.data, LIMIT);
    assert_int_equal(decompress_stored(f, schemes[s]), MINI_CORRUPT);
    mini_store32(f->stored.data, UINT32_MAX);
    assert_int_equal(decompress_stored(f, schemes[s]), MINI_CORRUPT);
    assert_null(f->plain.data);
  }
}

static void refuses_damage(void **state) {
  fixture *f = *state;
  for (size_t s = 0; s < 2; s++) {
    assert_int_equal(compress_zeros(f, schemes[s], 100), MINI_OK);
    for (size_t size = 1; size < f->stored.size; size++) {
      assert_int_equal(decompress(f, schemes[s], f->stored.data, size), MINI_CORRUPT);
    }
    for (uint8_t claimed = 99; claimed <= 101; claimed++) {
      f->stored.data[0] = claimed;
      assert_int_equal(decompress_stored(f, schemes[s]), claimed == 100 ? MINI_OK : MINI_CORRUPT);
    }
    f->stored.data[0] = 100;
    assert_int_equal(mini_buffer_append(&f->stored, "x", 1), MINI_OK);
    assert_int_equal(decompress_stored(f, schemes[s]), MINI_CORRUPT);
  }
}

/* Puts a size prefix and a frame of zeros that does not state its size in `frame`. */
static size_t unsized_frame(uint8_t *frame, size_t room, size_t size) {
  uint8_t *zeros = exact_block(size);
  ZSTD_CCtx *encoder = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(encoder, ZSTD_c_contentSizeFlag, 0);
  ZSTD_CCtx_setParameter(encoder, ZSTD_c_checksumFlag, 1);
  size_t stored = ZSTD_compress2(encoder, frame + 8, room - 8, zeros, size);
  assert_false(ZSTD_isError(stored));
  ZSTD_freeCCtx(encoder);
  free(zeros);
  mini_store64(frame, size);
  return 8 + stored;
}

static void reads_frames_that_do_not_state_their_size(void **state) {
  fixture *f = *state;
  uint8_t frame[256];
  for (size_t skipped = 0; skipped <= 8; skipped += 8) {
    size_t size = unsized_frame(frame, sizeof frame, LIMIT + 1) - skipped;
    assert_int_equal(decompress(f, MINI_SCHEME_ZSTD, frame + skipped, size), MINI_LIMIT);
    size = unsized_frame(frame, sizeof frame, LIMIT) - skipped;
    assert_int_equal(decompress(f, MINI_SCHEME_ZSTD, frame + skipped, size), MINI_OK);
    assert_int_equal(f->plain.size, LIMIT);
    frame[skipped + size - 1] ^= 1;
    assert_int_equal(decompress(f, MINI_SCHEME_ZSTD, frame + skipped, size), MINI_CORRUPT);
  }
  size_t size = unsized_frame(frame, sizeof frame, 100);
  for (uint8_t claimed = 99; claimed <= 101; claimed += 2) {
    frame[0] = claimed;
    assert_int_equal(decompress(f, MINI_SCHEME_ZSTD, frame, size), MINI_CORRUPT);
  }
}

static mini_status round_trips(mini_context *context) {
  fixture f;
  begin(&f, context);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < 4 && status == MINI_OK; i++) {
    status = compress_zeros(&f, schemes[i % 2], i < 2 ? 100 : 100000);
    if (status == MINI_OK) status = decompress_stored(&f, schemes[i % 2]);
  }
  end(&f);
  return status;
}

static void reports_the_allocators_refusals(void **state) {
  (void)state;
  assert_true(starve(round_trips) >= 7);
  mini_context_options options = {.struct_size = sizeof options, .memory_limit = 64 * 1024};
  mini_context *context = NULL;
  assert_int_equal(mini_context_create(&options, &context, NULL), MINI_OK);
  assert_int_equal(round_trips(context), MINI_MEMORY_LIMIT);
  mini_context_release(context);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void) {
  const struct CMUnitTest tests[] = {TEST(reads_what_lance_wrote),
                                     TEST(appends_round_trips_within_the_bound),
                                     TEST(refuses_sizes_before_allocating),
                                     TEST(refuses_damage),
                                     TEST(reads_frames_that_do_not_state_their_size),
                                     TEST(reports_the_allocators_refusals)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
