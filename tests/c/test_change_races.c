/* Other writers that come first, at the last moment before a commit; and workers' receipts. */
#include "support/changes.h"
#include "support/checks.h"

#define GIVES(status, words, call) check_call(call, status, words, __FILE__, __LINE__)
#define WORKS(call) GIVES(MINI_OK, "", call)

typedef struct race {
  memory_store store;
  site at;
  mini_dataset *first; /* version 1, of the keys below 30, opened as the latest */
  mini_change_report report;
  void (*rival)(struct race *);
  int rivals; /* how many times it still comes first */
} race;

static void let_rival_in(void *state) {
  race *r = state;
  if (r->rivals == 0) return;
  r->rivals--;
  r->store.before_claim = NULL;
  r->rival(r);
  r->store.before_claim = let_rival_in;
}

static void cue(race *r, void (*rival)(race *), int times) {
  r->rival = rival;
  r->rivals = times;
}

static int begin(void **state) {
  race *r = *state = must_allocate(sizeof *r);
  r->store = (memory_store){.before_claim = let_rival_in, .state = r};
  r->at = site_of(&r->store, NULL, last_error());
  r->report = MINI_INIT(mini_change_report);
  r->at.options.report = &r->report;
  WORKS(site_write(&r->at, MINI_MODE_CREATE, (mini_range){0, 30}, 0, NULL));
  return site_open(&r->at, 0, &r->first);
}

static int end(void **state) {
  race *r = *state;
  mini_dataset_close(r->first);
  memory_store_free(&r->store);
  free(r);
  return 0;
}

static void expect(race *r, uint64_t version, uint64_t rows) {
  contents found = contents_of(&r->store);
  assert_int_equal(found.version, version);
  assert_int_equal(found.rows, rows);
}

/* ---- Rivals ---- */

static void appends(race *r) {
  WORKS(site_write(&r->at, MINI_MODE_APPEND, (mini_range){30, 35}, 0, NULL));
}

static void overwrites(race *r) {
  WORKS(site_write(&r->at, MINI_MODE_OVERWRITE, (mini_range){0, 7}, 0, NULL));
}

static void updates(race *r) { WORKS(site_upsert(&r->at, r->first, (mini_range){4, 6})); }
static void deletes(race *r) { WORKS(site_delete(&r->at, r->first, "key = 9")); }
static void compacts(race *r) { SUCCEEDS(mini_dataset_compact, r->first, NULL, NULL); }

static void commits_twice_and_cleans(race *r) {
  appends(r);
  appends(r);
  WORKS(site_clean(&r->at, r->first));
}

/* ---- Races ---- */

static void a_delete_keeps_the_rivals_deletions_and_leaves_no_spare_file(void **state) {
  race *r = *state;
  cue(r, deletes, 1);
  WORKS(site_delete(&r->at, r->first, "key IN (5, 25)"));
  expect(r, 3, 27);
  assert_int_equal(r->report.rows_deleted, 2);
  assert_int_equal(memory_store_count(&r->store, "_deletions/"), 3);
  assert_int_equal(memory_store_count(&r->store, "_transactions/"), 3);
}

static void a_delete_follows_rows_that_were_updated_or_moved(void **state) {
  race *r = *state;
  cue(r, compacts, 1);
  WORKS(site_delete(&r->at, r->first, "key = 25"));
  expect(r, 3, 29);
  mini_dataset_close(r->first);
  WORKS(site_open(&r->at, 0, &r->first));
  cue(r, updates, 1);
  WORKS(site_delete(&r->at, r->first, "key = 5"));
  expect(r, 5, 28);
}

static void a_delete_by_address_conflicts_only_if_its_rows_have_moved(void **state) {
  race *r = *state;
  cue(r, updates, 1);
  FAILS(MINI_CONFLICT, "moved", mini_dataset_delete_addresses, r->first, &(uint64_t){5}, 1, NULL,
        NULL);
  SUCCEEDS(mini_dataset_delete_addresses, r->first, &(uint64_t){6}, 1, NULL, NULL);
  FAILS(MINI_INVALID_ARGUMENT, "no row at the address 20", mini_dataset_delete_addresses, r->first,
        &(uint64_t){20}, 1, NULL, NULL);
  expect(r, 3, 29);
}

static void an_upsert_replaces_a_key_that_the_rival_added(void **state) {
  race *r = *state;
  cue(r, appends, 1);
  WORKS(site_upsert(&r->at, r->first, (mini_range){28, 37}));
  expect(r, 3, 37);
  assert_int_equal(r->report.rows_updated, 7);
  assert_int_equal(r->report.rows_added, 2);
}

static void nothing_is_redone_across_an_overwrite(void **state) {
  race *r = *state;
  cue(r, overwrites, 1);
  GIVES(MINI_CONFLICT, "overwrote",
        site_write(&r->at, MINI_MODE_APPEND, (mini_range){40, 45}, 0, NULL));
  size_t objects = r->store.count;
  GIVES(MINI_CONFLICT, "overwrote", site_delete(&r->at, r->first, "key = 5"));
  GIVES(MINI_CONFLICT, "overwrote", site_upsert(&r->at, r->first, (mini_range){4, 6}));
  FAILS(MINI_CONFLICT, "overwrote", mini_dataset_compact, r->first, NULL, NULL);
  expect(r, 2, 7);
  assert_int_equal(r->store.count, objects);
}

static void a_compaction_does_not_bring_deleted_rows_back(void **state) {
  race *r = *state;
  cue(r, deletes, 1);
  FAILS(MINI_CONFLICT, "fragment 0", mini_dataset_compact, r->first, NULL, NULL);
  expect(r, 2, 29);
}

static void attempts_are_bounded(void **state) {
  race *r = *state;
  r->at.options.max_attempts = 3;
  cue(r, appends, 3);
  GIVES(MINI_CONFLICT, "each of 3 attempts", site_delete(&r->at, r->first, "key = 5"));
  expect(r, 4, 45);
  cue(r, appends, 2);
  WORKS(site_delete(&r->at, r->first, "key = 5"));
  expect(r, 7, 54);
}

static void a_commit_to_a_freed_name_is_not_acknowledged(void **state) {
  race *r = *state;
  cue(r, commits_twice_and_cleans, 1);
  mini_status status = site_write(&r->at, MINI_MODE_APPEND, (mini_range){40, 45}, 0, NULL);
  GIVES(MINI_CONFLICT, "passed it by", status);
  expect(r, 3, 40);
  assert_int_equal(memory_store_count(&r->store, "_versions/1"), 1);
  const memory_object *hint = memory_store_find(&r->store, "_versions/latest_version_hint.json");
  assert_string_equal((const char *)hint->data, "{\"version\":3}");
}

static void a_version_that_is_gone_is_neither_restored_nor_tagged(void **state) {
  race *r = *state;
  overwrites(r);
  WORKS(site_clean(&r->at, r->first));
  FAILS(MINI_NOT_FOUND, "has been removed", mini_dataset_restore, r->first, NULL, NULL);
  FAILS(MINI_NOT_FOUND, "has been removed", mini_dataset_tag, r->first, "late");
  expect(r, 2, 7);
}

static void a_store_that_cannot_claim_a_name_is_refused(void **state) {
  race *r = *state;
  mini_store store = memory_store_of(&r->store);
  store.flags = 0;
  mini_dataset *dataset = NULL;
  SUCCEEDS(mini_dataset_open, &store, NULL, &dataset);
  GIVES(MINI_UNSUPPORTED, "only if it is absent", site_delete(&r->at, dataset, "key = 5"));
  mini_dataset_close(dataset);
  expect(r, 1, 30);
}

/* ---- Receipts ---- */

static void receipts_count_once(void **state) {
  race *r = *state;
  mini_bytes receipts[4];
  const uint64_t tasks[] = {1, 0, 1, 2};
  for (size_t i = 0; i < COUNT_OF(tasks); i++) {
    mini_range keys = {100 + 10 * tasks[i], 110 + 10 * tasks[i]};
    WORKS(site_write(&r->at, MINI_MODE_APPEND, keys, tasks[i], &receipts[i]));
  }
  cue(r, appends, 1);
  WORKS(site_commit(&r->at, receipts, 3));
  expect(r, 3, 55);
  deletes(r);
  WORKS(site_commit(&r->at, receipts, 3));
  assert_int_equal(r->report.version, 3);
  GIVES(MINI_INVALID_ARGUMENT, "committed already", site_commit(&r->at, receipts, 4));
  expect(r, 4, 54);

  memory_store elsewhere = {0};
  site other = site_of(&elsewhere, NULL, last_error());
  GIVES(MINI_NOT_FOUND, "another dataset", site_commit(&other, &receipts[3], 1));
  memory_store_free(&elsewhere);
  for (mini_bytes cut = receipts[3]; cut.size-- > 0;)
    GIVES(MINI_INVALID_ARGUMENT, "damaged", site_commit(&r->at, &cut, 1));
  for (size_t i = 0; i < COUNT_OF(receipts); i++) free((void *)receipts[i].data);
}

#define RACE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void) {
  const struct CMUnitTest tests[] = {
      RACE(a_delete_keeps_the_rivals_deletions_and_leaves_no_spare_file),
      RACE(a_delete_follows_rows_that_were_updated_or_moved),
      RACE(a_delete_by_address_conflicts_only_if_its_rows_have_moved),
      RACE(an_upsert_replaces_a_key_that_the_rival_added),
      RACE(nothing_is_redone_across_an_overwrite),
      RACE(a_compaction_does_not_bring_deleted_rows_back),
      RACE(attempts_are_bounded),
      RACE(a_commit_to_a_freed_name_is_not_acknowledged),
      RACE(a_version_that_is_gone_is_neither_restored_nor_tagged),
      RACE(a_store_that_cannot_claim_a_name_is_refused),
      RACE(receipts_count_once)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
