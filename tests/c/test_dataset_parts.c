/* The forms that Lance reads but seldom writes, and where a dataset may lead. */
#include "base/error.h"
#include "dataset/repository.h"
#include "dataset/roaring.h"
#include "dataset/sequence.h"
#include "support/checks.h"
#include "support/watched_store.h"

#define BYTES(text) ((mini_bytes){(const uint8_t *)(text), sizeof(text) - 1})

static void roaring_arrays_and_runs_are_read(void **state) {
  (void)state;
  mini_bytes array = BYTES("\x3a\x30\0\0\1\0\0\0\0\0\1\0\x10\0\0\0\5\0\6\0");
  mini_bytes run = BYTES("\x3b\x30\0\0\1\0\0\3\0\1\0\x3e\0\3\0");
  uint64_t bits[2] = {0};
  SUCCEEDS(mini_roaring_mark, array, 7, bits);
  assert_int_equal(bits[0], 0x60);
  SUCCEEDS(mini_roaring_mark, run, 66, bits);
  assert_int_equal(bits[0], 0xc000000000000060);
  assert_int_equal(bits[1], 3);
  FAILS(MINI_CORRUPT, "not below 6", mini_roaring_mark, array, 6, bits);
  FAILS(MINI_CORRUPT, "not below 65", mini_roaring_mark, run, 65, bits);
  while (run.size-- > 0) FAILS(MINI_CORRUPT, "well-formed", mini_roaring_mark, run, 66, bits);
}

static void every_kind_of_segment_is_read(void **state) {
  (void)state;
  mini_bytes message = BYTES(
      "\x0a\x06\x0a\x04\x08\x05\x10\x07"                                     /* 5 to 6 */
      "\x0a\x10\x12\x0e\x08\x0a\x10\x0d\x1a\x08\x0a\x06\x08\x0b\x12\x02\0\0" /* 10 to 12 but 11 */
      "\x0a\x09\x1a\x07\x08\x14\x10\x18\x1a\x01\x09"                         /* bits 0, 3 from 20 */
      "\x0a\x0c\x22\x0a\x12\x08\x08\x1e\x12\x04\0\0\1\0"                     /* a u32 from 30 */
      "\x0a\x0e\x2a\x0c\x1a\x0a\x12\x08\1\0\0\0\0\1\0\0");                   /* a u64 */
  const uint64_t expected[] = {5, 6, 10, 12, 20, 23, 65566, ((uint64_t)1 << 40) + 1};
  uint64_t ids[COUNT_OF(expected)];
  mini_context *context = NULL;
  SUCCEEDS(mini_context_create, NULL, &context);
  mini_sequence sequence = {.segments = mini_buffer_empty(context)};
  FAILS(MINI_CORRUPT, "more than", mini_sequence_parse, MINI_LINEAGE_ROW_ID, message, 7, &sequence);
  FAILS(MINI_CORRUPT, "8 for 9", mini_sequence_parse, MINI_LINEAGE_ROW_ID, message, 9, &sequence);
  mini_error_clear(last_error());
  SUCCEEDS(mini_sequence_parse, MINI_LINEAGE_ROW_ID, message, 8, &sequence);
  for (uint64_t first = 0; first < COUNT_OF(ids); first++) {
    mini_sequence_read(&sequence, (mini_range){first, COUNT_OF(ids)}, ids);
    assert_memory_equal(ids, expected + first, (COUNT_OF(ids) - first) * sizeof *ids);
  }
  mini_sequence_free(&sequence);
  mini_context_release(context);
}

static mini_status reach(void *state, const char *location, mini_store *out, mini_error *err) {
  (void)state;
  assert_string_equal(location, "s3://media/shared/");
  return mini_store_from_path(NULL, GOLDEN_DATASETS, NULL, out, err);
}

static void a_location_is_followed_only_with_consent(void **state) {
  (void)state;
  static const struct {
    const char *location;
    const char *path; /* or else: */
    mini_status status;
    bool own;
  } cases[] = {{"s3://lake/sales/t.lance", "f", MINI_OK, true},
               {"S3://lake//sales/./t.lance/tree/a%20b/", "tree/a b/f", MINI_OK, true},
               {"../sales/t.lance/tree/b", "tree/b/f", MINI_OK, true},
               {"file://localhost/old/t%20x/data", "data/f", MINI_OK, true},
               {"/old/t x", "f", MINI_OK, true},
               {"s3://media/shared/2020", "2020/f", MINI_OK, false},
               {"s3://media/shared-not", NULL, MINI_NOT_ALLOWED, false},
               {"s3://lake/sales/t.lance/%2e%2e/u.lance", NULL, MINI_NOT_ALLOWED, false},
               {"s3://lake@other/sales/t.lance", NULL, MINI_NOT_ALLOWED, false},
               {"gs://lake/sales/t.lance", NULL, MINI_NOT_ALLOWED, false},
               {"/old/t x/..", NULL, MINI_NOT_ALLOWED, false},
               {"u.lance", NULL, MINI_NOT_ALLOWED, false},
               {"s3://lake/../lake/sales/t.lance", NULL, MINI_CORRUPT, false},
               {"s3://lake/sales/t.lance/..%5cu", NULL, MINI_CORRUPT, false},
               {"s3://lake/sales/t.lance/%00", NULL, MINI_CORRUPT, false}};
  watched_store watched = {.path = GOLDEN_DATASETS};
  mini_store store = watched_store_of(&watched);
  store.location = "s3://lake/sales/t.lance";
  store.reach = reach;
  mini_dataset_options options = {.struct_size = sizeof options,
                                  .allow_paths = {(const char *[]){"s3://media/shared/"}, 1},
                                  .moved_paths = &(mini_moved_path){"/old/t x/", store.location},
                                  .moved_path_count = 1};
  mini_repository *repository = NULL;
  SUCCEEDS(mini_repository_create, &store, &options, &repository);
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    mini_place place;
    mini_bytes location = {(const uint8_t *)cases[i].location, strlen(cases[i].location)};
    FAILS(cases[i].status, "", mini_repository_locate, repository, location, "f", &place);
    if (!cases[i].path) continue;
    assert_string_equal(place.path, cases[i].path);
    assert_int_equal(place.store == repository->store, cases[i].own);
  }
  mini_repository_release(repository);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(roaring_arrays_and_runs_are_read),
                                     cmocka_unit_test(every_kind_of_segment_is_read),
                                     cmocka_unit_test(a_location_is_followed_only_with_consent)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
