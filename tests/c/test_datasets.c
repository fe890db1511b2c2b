/* Reading the golden datasets, which Lance wrote, through every kind of store. */
#include "support/golden_datasets.h"

static void expect_rows(const snapshot *s, tally *t, mini_scan *scan) {
  SUCCEEDS(tally_scan, t, scan);
  mini_scan_close(scan);
  if (!tally_matches(t, s)) fail_msg("%s, version %d, differs", s->name, (int)s->version);
}

static void check_takes(const snapshot *s, mini_dataset *dataset, const tally *scanned) {
  uint64_t *order = must_allocate(s->rows * sizeof *order);
  uint64_t *keys = must_allocate(s->rows * sizeof *keys);
  mini_read_options options = snapshot_options();
  for (uint32_t by = MINI_TAKE_POSITIONS; by <= MINI_TAKE_IDS; by++) {
    for (uint64_t i = 0; i < s->rows; i++) {
      order[i] = i * 104729 % s->rows;
      keys[i] = by ? scanned->keys[by == MINI_TAKE_ADDRESSES][order[i]] : order[i];
    }
    mini_scan *scan = NULL;
    SUCCEEDS(mini_dataset_take, dataset, by, keys, s->rows, &options, &scan);
    expect_rows(s, &(tally){.order = order}, scan);
  }
  free(order);
  free(keys);
}

static void check_splits(const snapshot *s, mini_dataset *dataset) {
  mini_read_options options = snapshot_options();
  mini_splits splits;
  SUCCEEDS(mini_dataset_split, dataset, 4, &options, &splits);
  assert_int_equal(splits.count, 4);
  tally t = {0};
  uint64_t estimated = 0;
  for (size_t i = 0; i < splits.count; i++) {
    mini_checkout at = {.struct_size = sizeof at, .split = splits.items[i]->token};
    mini_dataset *other = NULL;
    mini_scan *scan = NULL;
    SUCCEEDS(mini_dataset_checkout, dataset, &at, &other);
    SUCCEEDS(mini_dataset_scan_split, other, at.split, &options, &scan);
    mini_dataset_close(other);
    SUCCEEDS(tally_scan, &t, scan);
    mini_scan_close(scan);
    assert_in_range(at.split.size, 1, 40);
    estimated += splits.items[i]->estimated_rows;
  }
  assert_true(tally_matches(&t, s));
  assert_in_range(estimated, s->rows - 2, s->rows + 2);
  mini_splits_free(&splits);
}

static void check_snapshot(const snapshot *s, watched_store *watched) {
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_snapshot, s, watched, NULL, &dataset);
  assert_int_equal(mini_dataset_rows(dataset), s->rows);
  assert_int_equal(watched->data_files_opened, 0);
  tally scanned = {.keys = {must_allocate(s->rows * 8), must_allocate(s->rows * 8)}};
  mini_read_options options = snapshot_options();
  mini_scan *scan = NULL;
  SUCCEEDS(mini_dataset_scan, dataset, &options, &scan);
  expect_rows(s, &scanned, scan);
  options.batch_rows = s->rows / 7;
  options.flags |= watched->submits ? MINI_READ_VIEWS : MINI_READ_DICTIONARIES;
  SUCCEEDS(mini_dataset_scan, dataset, &options, &scan);
  expect_rows(s, &(tally){0}, scan);
  check_takes(s, dataset, &scanned);
  check_splits(s, dataset);
  SUCCEEDS(mini_dataset_verify, dataset, NULL);
  mini_dataset_close(dataset);
  assert_int_equal(watched->open_stores, 0);
  free(scanned.keys[0]);
  free(scanned.keys[1]);
}

static void every_snapshot_has_its_rows(void **state) {
  (void)state;
  FILE *list = open_snapshots();
  int count = 0;
  for (snapshot s; next_snapshot(list, &s); count++) {
    check_snapshot(&s, &(watched_store){.flags = MINI_STORE_LOCAL});
    check_snapshot(&s, &(watched_store){.submits = count % 2});
  }
  (void)fclose(list);
  assert_true(count >= 30);
}

/* ---- A store that does not block ---- */

static void note_wake(void *state) { *(bool *)state = true; }

/* Gives the number of times that it had to wait. */
static int poll_to_the_end(watched_store *watched, mini_scan *scan, bool by_rounds, tally *t) {
  struct ArrowSchema schema;
  SUCCEEDS(mini_scan_schema, scan, &schema);
  int waits = 0;
  for (struct ArrowArray batch;;) {
    bool woken = false;
    mini_status status =
        mini_scan_poll(scan, &(mini_waker){note_wake, &woken}, &batch, last_error());
    if (status == MINI_NOT_READY) {
      while (!woken && (by_rounds ? watched_store_round(watched) : watched_store_step(watched)))
        waits++;
      assert_true(woken);
      continue;
    }
    check_call(status, MINI_OK, "", __FILE__, __LINE__);
    if (!batch.release) break;
    tally_batch(t, &schema, &batch);
  }
  schema.release(&schema);
  mini_scan_close(scan);
  return waits;
}

static int poll_snapshot(const snapshot *s, uint64_t seed, bool by_rounds) {
  watched_store watched = {.submits = true, .dice.seed = seed};
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_snapshot, s, &watched, NULL, &dataset);
  watched.defers = true;
  mini_read_options options = snapshot_options();
  mini_scan *scan = NULL;
  SUCCEEDS(mini_dataset_scan, dataset, &options, &scan);
  mini_dataset_close(dataset);
  tally t = {0};
  int waits = poll_to_the_end(&watched, scan, by_rounds, &t);
  assert_true(tally_matches(&t, s));
  assert_int_equal(watched.open_stores, 0);
  return waits;
}

static void a_polled_scan_never_blocks(void **state) {
  (void)state;
  FILE *list = open_snapshots();
  for (snapshot s; next_snapshot(list, &s);) assert_true(poll_snapshot(&s, s.digest, false) > 0);
  (void)fclose(list);
}

/* Opening, the tails, the chunk tables, the chunks and at most two more: not that for each file. */
static void fragments_share_their_round_trips(void **state) {
  (void)state;
  snapshot s = find_snapshot("history", 7);
  assert_in_range(poll_snapshot(&s, 1, true), 2, 6);
}

static void a_scan_may_be_closed_with_work_in_flight(void **state) {
  (void)state;
  snapshot s = find_snapshot("blobs", 0);
  for (int steps = 0; steps < 20; steps++) {
    watched_store watched = {.submits = true, .dice.seed = (uint64_t)steps};
    mini_dataset *dataset = NULL;
    SUCCEEDS(open_snapshot, &s, &watched, NULL, &dataset);
    watched.defers = true;
    mini_read_options options = snapshot_options();
    mini_scan *scan = NULL;
    SUCCEEDS(mini_dataset_scan, dataset, &options, &scan);
    bool woken = false;
    for (int i = 0; i <= steps; i++) {
      struct ArrowArray batch;
      mini_scan_poll(scan, &(mini_waker){note_wake, &woken}, &batch, NULL);
      if (batch.release) batch.release(&batch);
      if (i < steps) watched_store_step(&watched);
    }
    mini_scan_close(scan);
    mini_dataset_close(dataset);
    while (watched_store_step(&watched)) continue;
    assert_int_equal(watched.open_stores, 0);
  }
}

/* ---- Versions ---- */

static mini_status open_history(mini_checkout at, mini_dataset **out, mini_error *err) {
  at.struct_size = sizeof at;
  mini_dataset_options options = {.struct_size = sizeof options, .checkout = &at};
  return mini_dataset_open_path(GOLDEN_DATASETS "/history", &options, out, err);
}

static void expect_version(mini_checkout at, uint64_t version, const char *branch) {
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_history, at, &dataset);
  mini_dataset_info info = MINI_INIT(mini_dataset_info);
  mini_dataset_describe(dataset, &info);
  assert_int_equal(info.version, version);
  assert_string_equal(info.branch ? info.branch : "main", branch);
  mini_dataset_close(dataset);
}

static void a_version_is_chosen_by_number_tag_or_branch(void **state) {
  (void)state;
  expect_version((mini_checkout){0}, 8, "main");
  expect_version((mini_checkout){.version = 3, .branch = "main"}, 3, "main");
  expect_version((mini_checkout){.tag = "first"}, 1, "main");
  expect_version((mini_checkout){.branch = "team/idea"}, 9, "team/idea");
  expect_version((mini_checkout){.tag = "on-branch"}, 9, "team/idea");
  mini_dataset *none = NULL;
  FAILS(MINI_NOT_FOUND, "no version 9", open_history, (mini_checkout){.version = 9}, &none);
  FAILS(MINI_NOT_FOUND, "no tag \"x\"", open_history, (mini_checkout){.tag = "x"}, &none);
  FAILS(MINI_NOT_FOUND, "no branch \"team\"", open_history, (mini_checkout){.branch = "team"},
        &none);
  FAILS(MINI_NOT_FOUND, "no dataset at", mini_dataset_open_path, GOLDEN_DATASETS, NULL, &none);
  const mini_checkout wrong[] = {{.tag = "../first"},
                                 {.branch = "../../blobs"},
                                 {.branch = "/team"},
                                 {.tag = "first", .version = 1},
                                 {.tag = "first", .branch = "team/idea"},
                                 {.split = {(const uint8_t *)"nonsense", 8}}};
  for (size_t i = 0; i < COUNT_OF(wrong); i++)
    FAILS(MINI_INVALID_ARGUMENT, "", open_history, wrong[i], &none);
  assert_null(none);
}

static void the_latest_is_found_without_a_listing(void **state) {
  (void)state;
  watched_store watched = {.path = GOLDEN_DATASETS "/history",
                           .cannot_list = true,
                           .replaced = "latest_version_hint",
                           .replacement = {(const uint8_t *)"{\"version\":5}", 13}};
  mini_store store = watched_store_of(&watched);
  mini_dataset *dataset = NULL;
  SUCCEEDS(mini_dataset_open, &store, NULL, &dataset);
  assert_int_equal(mini_dataset_version(dataset), 8);
  mini_dataset_entries tags;
  FAILS(MINI_UNSUPPORTED, "cannot list", mini_dataset_list, dataset, MINI_DATASET_TAGS, NULL,
        &tags);
  mini_dataset_close(dataset);
}

static void lists_outlive_their_dataset(void **state) {
  (void)state;
  mini_dataset *dataset = NULL;
  mini_dataset_entries lists[4];
  SUCCEEDS(open_history, (mini_checkout){0}, &dataset);
  SUCCEEDS(mini_dataset_list, dataset, MINI_DATASET_HISTORY, NULL, &lists[0]);
  SUCCEEDS(mini_dataset_list, dataset, MINI_DATASET_TAGS, NULL, &lists[1]);
  SUCCEEDS(mini_dataset_list, dataset, MINI_DATASET_BRANCHES, NULL, &lists[2]);
  mini_dataset_close(dataset);
  SUCCEEDS(mini_dataset_open_path, GOLDEN_DATASETS "/deletions", NULL, &dataset);
  SUCCEEDS(mini_dataset_list, dataset, MINI_DATASET_INDICES, NULL, &lists[3]);
  mini_dataset_close(dataset);
  assert_int_equal(lists[0].count, 8);
  assert_string_equal(lists[0].items[1]->operation, "delete");
  assert_int_equal(lists[0].items[1]->rows, 47);
  assert_true(lists[0].items[0]->timestamp_ns < lists[0].items[7]->timestamp_ns);
  assert_int_equal(lists[1].count, 2);
  assert_null(lists[1].items[0]->branch);
  assert_string_equal(lists[1].items[1]->branch, "team/idea");
  assert_string_equal(lists[2].items[0]->name, "team/idea");
  assert_int_equal(lists[2].items[0]->version, 8);
  assert_int_equal(lists[3].count, 1);
  assert_string_equal(lists[3].items[0]->name, "by_id");
  for (size_t i = 0; i < COUNT_OF(lists); i++) mini_dataset_entries_free(&lists[i]);
}

static void a_version_is_described(void **state) {
  (void)state;
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_history, (mini_checkout){0}, &dataset);
  mini_dataset_info info = MINI_INIT(mini_dataset_info);
  mini_dataset_describe(dataset, &info);
  assert_string_equal(info.writer, "lance 15.0.0");
  assert_int_equal(info.fragments, 4);
  assert_int_equal(info.deleted_rows, 13);
  assert_int_equal(info.format, MINI_FORMAT_2_2);
  assert_string_equal(info.config[0].key, "example");
  mini_field_info field = MINI_INIT(mini_field_info);
  SUCCEEDS(mini_dataset_describe_field, dataset, 1, &field);
  assert_string_equal(field.name, "title");
  mini_fragment_info fragment = MINI_INIT(mini_fragment_info);
  SUCCEEDS(mini_dataset_describe_fragment, dataset, 1, &fragment);
  assert_int_equal(fragment.first_row, 17);
  assert_int_equal(fragment.data_files, 2);
  mini_data_file_info file = MINI_INIT(mini_data_file_info);
  SUCCEEDS(mini_dataset_describe_data_file, dataset, 1, 1, &file);
  assert_non_null(strstr(file.name, ".lance"));
  FAILS(MINI_INVALID_ARGUMENT, "no data file 2", mini_dataset_describe_data_file, dataset, 1, 2,
        &file);
  FAILS(MINI_INVALID_ARGUMENT, "no fragment 4", mini_dataset_describe_fragment, dataset, 4,
        &fragment);
  mini_dataset_close(dataset);
}

/* ---- What a read touches ---- */

static mini_status take_one(mini_dataset *dataset, uint32_t by, uint64_t row, const char *column,
                            mini_error *err) {
  mini_read_options options = MINI_INIT(mini_read_options);
  options.columns = &(mini_columns){.names = &column, .count = 1};
  mini_scan *scan = NULL;
  mini_status status = mini_dataset_take(dataset, by, &row, 1, &options, &scan, err);
  if (status == MINI_OK) status = tally_scan(&(tally){0}, scan, err);
  mini_scan_close(scan);
  return status;
}

static void a_take_opens_one_file_once(void **state) {
  (void)state;
  snapshot s = find_snapshot("history", 7);
  watched_store watched = {0};
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_snapshot, &s, &watched, NULL, &dataset);
  SUCCEEDS(take_one, dataset, MINI_TAKE_POSITIONS, 20, "_rowoffset");
  assert_int_equal(watched.data_files_opened, 0);
  SUCCEEDS(take_one, dataset, MINI_TAKE_POSITIONS, 20, "title");
  SUCCEEDS(take_one, dataset, MINI_TAKE_POSITIONS, 21, "id");
  assert_int_equal(watched.data_files_opened, 1);
  mini_dataset_close(dataset);
}

static void unknown_and_deleted_rows_are_refused(void **state) {
  (void)state;
  mini_dataset *dataset = NULL;
  SUCCEEDS(open_history, (mini_checkout){0}, &dataset);
  FAILS(MINI_INVALID_ARGUMENT, "52", take_one, dataset, MINI_TAKE_POSITIONS, 52, "id");
  FAILS(MINI_INVALID_ARGUMENT, "deleted", take_one, dataset, MINI_TAKE_ADDRESSES, 7, "id");
  FAILS(MINI_INVALID_ARGUMENT, "address 20", take_one, dataset, MINI_TAKE_IDS, 20, "id");
  FAILS(MINI_INVALID_ARGUMENT, "stable row ids", take_one, dataset, 0, 0,
        "_row_created_at_version");
  mini_dataset_close(dataset);
  for (uint64_t version = 2; version <= 9; version += 7) {
    snapshot s = find_snapshot("stable_ids", version);
    watched_store watched = {0};
    SUCCEEDS(open_snapshot, &s, &watched, NULL, &dataset);
    FAILS(MINI_INVALID_ARGUMENT, "the id 3:", take_one, dataset, MINI_TAKE_IDS, 3, "id");
    FAILS(MINI_INVALID_ARGUMENT, "the id 600:", take_one, dataset, MINI_TAKE_IDS, 600, "id");
    mini_dataset_close(dataset);
  }
}

static void a_filter_is_checked_against_the_system_columns_too(void **state) {
  (void)state;
  mini_dataset *dataset = NULL;
  mini_filter *known = NULL;
  mini_filter *renamed = NULL;
  SUCCEEDS(open_history, (mini_checkout){0}, &dataset);
  SUCCEEDS(mini_filter_parse, NULL, "_rowid > 3 AND point.z = 6", 0, &known);
  SUCCEEDS(mini_filter_parse, NULL, "name = 'item 1'", 0, &renamed);
  struct ArrowSchema schema;
  SUCCEEDS(mini_dataset_schema, dataset, &schema);
  uint8_t *used = malloc((size_t)schema.n_children);
  SUCCEEDS(mini_dataset_check_filter, dataset, known, used);
  for (int64_t i = 0; i < schema.n_children; i++)
    assert_int_equal(used[i], strcmp(schema.children[i]->name, "point") == 0);
  free(used);
  schema.release(&schema);
  FAILS(MINI_INVALID_ARGUMENT, "name", mini_dataset_check_filter, dataset, renamed, NULL);
  mini_filter_release(known);
  mini_filter_release(renamed);
  mini_dataset_close(dataset);
}

static void a_split_serves_its_own_version_only(void **state) {
  (void)state;
  mini_dataset *ours = NULL;
  mini_dataset *other = NULL;
  mini_splits splits;
  mini_scan *scan = NULL;
  SUCCEEDS(open_history, (mini_checkout){0}, &ours);
  SUCCEEDS(mini_dataset_split, ours, SIZE_MAX, NULL, &splits);
  assert_int_equal(splits.count, 65);
  mini_bytes split = splits.items[0]->token;
  SUCCEEDS(open_history, ((mini_checkout){.version = 8, .branch = "team/idea"}), &other);
  FAILS(MINI_INVALID_ARGUMENT, "another dataset", mini_dataset_scan_split, other, split, NULL,
        &scan);
  split.size--;
  FAILS(MINI_INVALID_ARGUMENT, "not a split", mini_dataset_scan_split, ours, split, NULL, &scan);
  mini_splits_free(&splits);
  mini_dataset_close(other);
  mini_dataset_close(ours);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_snapshot_has_its_rows),
      cmocka_unit_test(a_polled_scan_never_blocks),
      cmocka_unit_test(fragments_share_their_round_trips),
      cmocka_unit_test(a_scan_may_be_closed_with_work_in_flight),
      cmocka_unit_test(a_version_is_chosen_by_number_tag_or_branch),
      cmocka_unit_test(the_latest_is_found_without_a_listing),
      cmocka_unit_test(lists_outlive_their_dataset),
      cmocka_unit_test(a_version_is_described),
      cmocka_unit_test(a_take_opens_one_file_once),
      cmocka_unit_test(unknown_and_deleted_rows_are_refused),
      cmocka_unit_test(a_filter_is_checked_against_the_system_columns_too),
      cmocka_unit_test(a_split_serves_its_own_version_only)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
