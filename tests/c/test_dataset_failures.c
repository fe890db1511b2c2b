/* Fails each allocation and each call of the store in turn, over the golden datasets. A failure
 * must be reported as what it is, leak nothing, and leave the dataset fit to try again. */
#include "support/golden_datasets.h"

typedef struct trial {
  snapshot snapshot;
  watched_store store;
  counted_memory memory;
  mini_dataset *dataset;
} trial;

static mini_status scan_all(trial *t, mini_error *err) {
  mini_read_options options = snapshot_options();
  mini_scan *scan = NULL;
  tally seen = {0};
  mini_status status = mini_dataset_scan(t->dataset, &options, &scan, err);
  if (status == MINI_OK) status = tally_scan(&seen, scan, err);
  mini_scan_close(scan);
  assert_true(status != MINI_OK || tally_matches(&seen, &t->snapshot));
  return status;
}

/* Every golden dataset has a live row with each of these ids. */
static mini_status take_ids(trial *t, mini_error *err) {
  const uint64_t ids[] = {2, 1, 2};
  mini_scan *scan = NULL;
  tally seen = {0};
  mini_status status = mini_dataset_take(t->dataset, MINI_TAKE_IDS, ids, 3, NULL, &scan, err);
  if (status == MINI_OK) status = tally_scan(&seen, scan, err);
  mini_scan_close(scan);
  assert_true(status != MINI_OK || seen.rows == 3);
  return status;
}

static mini_status count_split(trial *t, mini_error *err) {
  mini_filter *filter = NULL;
  SUCCEEDS(mini_filter_parse, NULL, "id = 1 OR _rowid = 2", 0, &filter);
  mini_read_options options = {.struct_size = sizeof options, .filter = filter};
  mini_splits splits;
  mini_scan *scan = NULL;
  uint64_t count = 0;
  mini_status status = mini_dataset_split(t->dataset, 1, &options, &splits, err);
  if (status == MINI_OK)
    status = mini_dataset_scan_split(t->dataset, splits.items[0]->token, &options, &scan, err);
  if (status == MINI_OK) status = mini_scan_count(scan, &count, err);
  assert_true(status != MINI_OK || count == 2);
  mini_scan_close(scan);
  mini_splits_free(&splits);
  mini_filter_release(filter);
  return status;
}

static mini_status list_all(trial *t, mini_error *err) {
  mini_status status = MINI_OK;
  for (uint32_t what = MINI_DATASET_VERSIONS; what <= MINI_DATASET_INDICES && !status; what++) {
    mini_dataset_entries entries;
    status = mini_dataset_list(t->dataset, what, NULL, &entries, err);
    mini_dataset_entries_free(&entries);
  }
  mini_dataset *latest = NULL;
  if (status == MINI_OK) status = mini_dataset_checkout(t->dataset, NULL, &latest, err);
  mini_dataset_close(latest);
  return status;
}

static mini_status verify(trial *t, mini_error *err) {
  return mini_dataset_verify(t->dataset, NULL, err);
}

static mini_status summarize(trial *t, mini_error *err) {
  mini_statistics_list list;
  mini_status status = mini_dataset_statistics(t->dataset, NULL, &list, err);
  mini_dataset_info info = MINI_INIT(mini_dataset_info);
  mini_dataset_describe(t->dataset, &info);
  assert_true(status != MINI_OK || list.items[0]->values == info.rows + info.deleted_rows);
  mini_statistics_list_free(&list);
  return status;
}

typedef mini_status (*job)(trial *, mini_error *);

/* Gives whether the call of that number was made. */
static bool fail_once(trial *t, job run, bool in_memory, uint64_t number) {
  mini_context *context = counted_context(&t->memory, 1);
  fuse *f = in_memory ? &t->memory.fuse : &t->store.fuse;
  fuse_set(f, number, number % 2);
  mini_error err;
  mini_status status = open_snapshot(&t->snapshot, &t->store, context, &t->dataset, &err);
  if (status == MINI_OK) status = run(t, &err);
  bool blown = fuse_has_blown(f);
  if (status != MINI_OK && (!blown || status != (in_memory ? MINI_NO_MEMORY : MINI_IO)))
    fail_msg("%s, call %d: %s", t->snapshot.name, (int)number, err.message);
  fuse_set(f, 0, false);
  if (status != MINI_OK && t->dataset) SUCCEEDS(run, t);
  mini_dataset_close(t->dataset);
  mini_context_release(context);
  assert_int_equal(t->memory.held, 0);
  assert_int_equal(t->store.open_stores, 0);
  return blown;
}

static void fail_in_snapshot(snapshot s, job run, bool in_memory, uint64_t flags) {
  trial t = {.snapshot = s, .store = {.flags = flags, .submits = !flags}};
  uint64_t number = 1;
  while (fail_once(&t, run, in_memory, number)) number++;
  assert_true(number > 3);
}

static void fail_in_turn(const char *name, job run, bool in_memory, uint64_t flags) {
  fail_in_snapshot(find_snapshot(name, 0), run, in_memory, flags);
}

/* Only a dataset of our own has statistics. */
static void any_step_of_summing_statistics_may_fail(void **state) {
  (void)state;
  snapshot ours = {.name = "stable_ids",
                   .branch = "main",
                   .version = 3,
                   .path = MINI_TEST_DATA "/datasets/libmini-1.1.0/stable_ids"};
  for (uint64_t flags = 0; flags <= MINI_STORE_LOCAL; flags++) {
    fail_in_snapshot(ours, summarize, true, flags);
    fail_in_snapshot(ours, summarize, false, flags);
  }
}

static void each_allocation_may_fail(void **state) {
  (void)state;
  fail_in_turn("history", scan_all, true, MINI_STORE_LOCAL);
  fail_in_turn("history", list_all, true, 0);
  fail_in_turn("blobs", scan_all, true, 0);
  fail_in_turn("blobs", count_split, true, 0);
  fail_in_turn("deletions", verify, true, MINI_STORE_LOCAL);
  fail_in_turn("stable_ids", take_ids, true, MINI_STORE_LOCAL);
}

static void each_call_of_the_store_may_fail(void **state) {
  (void)state;
  for (uint64_t flags = 0; flags <= MINI_STORE_LOCAL; flags++) {
    fail_in_turn("history", scan_all, false, flags);
    fail_in_turn("history", list_all, false, flags);
    fail_in_turn("history", count_split, false, flags);
    fail_in_turn("blobs", verify, false, flags);
    fail_in_turn("stable_ids", take_ids, false, flags);
  }
}

static mini_status read_with(const char *name, const char *replaced, const char *text,
                             mini_error *err) {
  trial t = {.snapshot = find_snapshot(name, 0), .store = {.replaced = replaced}};
  if (text) t.store.replacement = (mini_bytes){(const uint8_t *)text, strlen(text)};
  mini_status status = open_snapshot(&t.snapshot, &t.store, NULL, &t.dataset, err);
  if (status == MINI_OK) status = scan_all(&t, err);
  mini_dataset_close(t.dataset);
  return status;
}

static void a_missing_or_damaged_file_is_named(void **state) {
  (void)state;
  static const char *const files[][2] = {
      {"blobs", ".lance"}, {"blobs", ".arrow"}, {"blobs", ".blob"}, {"deletions", ".bin"}};
  for (size_t i = 0; i < COUNT_OF(files); i++) {
    FAILS(MINI_NOT_FOUND, files[i][1], read_with, files[i][0], files[i][1], NULL);
    FAILS(MINI_CORRUPT, files[i][1], read_with, files[i][0], files[i][1], "");
    FAILS(MINI_CORRUPT, files[i][1], read_with, files[i][0], files[i][1], "some other text");
  }
  FAILS(MINI_CORRUPT, "613.manifest (version 2)", read_with, "blobs", ".manifest", "LANC");
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail),
                                     cmocka_unit_test(any_step_of_summing_statistics_may_fail),
                                     cmocka_unit_test(each_call_of_the_store_may_fail),
                                     cmocka_unit_test(a_missing_or_damaged_file_is_named)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
