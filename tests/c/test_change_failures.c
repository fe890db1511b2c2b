/* Every change to a dataset, with each store call and each allocation failed in turn. The dataset
 * must be at the old version or the new one, as the status says. */
#include "support/changes.h"
#include "support/checks.h"

/* ---- The changes ---- */

static mini_status create(const site *at, mini_dataset *latest) {
  (void)latest;
  return site_write(at, MINI_MODE_CREATE, (mini_range){0, 30}, 0, NULL);
}

static mini_status append(const site *at, mini_dataset *latest) {
  keyed_rows rows;
  return mini_dataset_append(latest,
                             keyed_stream(&rows, "key=l!~a0 text=U~a1", (mini_range){50, 75}),
                             &at->options, NULL, at->err);
}

static mini_status overwrite(const site *at, mini_dataset *latest) {
  (void)latest;
  return site_write(at, MINI_MODE_OVERWRITE, (mini_range){50, 55}, 0, NULL);
}

static mini_status distributed(const site *at, mini_dataset *latest) {
  (void)latest;
  mini_bytes receipts[2] = {{0}};
  mini_status status = site_write(at, MINI_MODE_APPEND, (mini_range){50, 55}, 0, &receipts[0]);
  if (status == MINI_OK)
    status = site_write(at, MINI_MODE_APPEND, (mini_range){55, 60}, 1, &receipts[1]);
  if (status == MINI_OK) status = site_commit(at, receipts, 2);
  free((void *)receipts[0].data);
  free((void *)receipts[1].data);
  return status;
}

static mini_status delete_rows(const site *at, mini_dataset *latest) {
  return site_delete(at, latest, "key >= 15");
}

static mini_status delete_addresses(const site *at, mini_dataset *latest) {
  const uint64_t addresses[] = {((uint64_t)1 << 32) + 2, 7, 7};
  return mini_dataset_delete_addresses(latest, addresses, 3, &at->options, NULL, at->err);
}

static mini_status upsert(const site *at, mini_dataset *latest) {
  return site_upsert(at, latest, (mini_range){17, 32});
}

static mini_status add_columns(const site *at, mini_dataset *latest) {
  keyed_rows rows;
  mini_range keys = {0, mini_dataset_rows(latest)};
  return mini_dataset_add_columns(latest, keyed_stream(&rows, "more=l!~a0 kind=c~f1#u", keys),
                                  &at->options, NULL, at->err);
}

static mini_status drop_columns(const site *at, mini_dataset *latest) {
  return mini_dataset_drop_columns(latest, (const char *[]){"tag", "point.x"}, 2, &at->options,
                                   NULL, at->err);
}

static mini_status rename_columns(const site *at, mini_dataset *latest) {
  return mini_dataset_rename_columns(latest, (const char *[]){"text"}, (const char *[]){"words"}, 1,
                                     &at->options, NULL, at->err);
}

static mini_status compact(const site *at, mini_dataset *latest) {
  return mini_dataset_compact(latest, NULL, NULL, at->err);
}

static mini_status restore(const site *at, mini_dataset *latest) {
  mini_dataset *first = NULL;
  mini_status status = mini_dataset_checkout(
      latest, &(mini_checkout){sizeof(mini_checkout), .version = 1}, &first, at->err);
  if (status == MINI_OK) status = mini_dataset_restore(first, NULL, NULL, at->err);
  mini_dataset_close(first);
  return status;
}

static mini_status tag(const site *at, mini_dataset *latest) {
  return mini_dataset_tag(latest, "kept", at->err);
}

/* Another writer comes first, once, and is not subject to the faults. */
static void rival_deletes(void *state) {
  memory_store *store = state;
  store->before_claim = NULL;
  uint64_t calls = store->fuse.calls;
  uint64_t fail_at = store->fuse.fail_at;
  store->fuse.fail_at = 0;
  mini_error err;
  site rival = site_of(store, NULL, &err);
  mini_dataset *dataset = NULL;
  assert_int_equal(site_open(&rival, 0, &dataset), MINI_OK);
  assert_int_equal(site_delete(&rival, dataset, "key = 18"), MINI_OK);
  mini_dataset_close(dataset);
  store->fuse.calls = calls;
  store->fuse.fail_at = fail_at;
}

typedef struct change {
  const char *name;
  mini_status (*run)(const site *at, mini_dataset *latest);
  bool loses_a_race;
} change;

static const change changes[] = {
    {"create", create, false},
    {"append", append, false},
    {"overwrite", overwrite, false},
    {"distributed", distributed, false},
    {"delete", delete_rows, false},
    {"delete by address", delete_addresses, false},
    {"upsert", upsert, false},
    {"add columns", add_columns, false},
    {"drop columns", drop_columns, false},
    {"rename columns", rename_columns, false},
    {"compact", compact, false},
    {"restore", restore, false},
    {"tag", tag, false},
    {"clean up", site_clean, false},
    {"append, second", append, true},
    {"delete, second", delete_rows, true},
    {"upsert, second", upsert, true},
};

/* ---- The trials ---- */

typedef struct trial {
  const change *change;
  memory_store start;
  contents before;
  contents rivalled; /* after the rival's commit alone */
  contents after;
} trial;

/* With stable row ids, two fragments, and a deletion file that only an old version names. */
static void make_start(memory_store *store) {
  site at = site_of(store, NULL, last_error());
  at.options.flags = MINI_CHANGE_STABLE_ROW_IDS;
  assert_int_equal(create(&at, NULL), MINI_OK);
  mini_dataset *dataset = NULL;
  assert_int_equal(site_open(&at, 0, &dataset), MINI_OK);
  assert_int_equal(site_delete(&at, dataset, "key = 3"), MINI_OK);
  assert_int_equal(site_delete(&at, dataset, "key = 0"), MINI_OK);
  mini_dataset_close(dataset);
}

static mini_status run_change(const trial *t, memory_store *store, mini_context *context) {
  site at = site_of(store, context, last_error());
  store->before_claim = t->change->loses_a_race ? rival_deletes : NULL;
  store->state = store;
  mini_dataset *latest = NULL;
  mini_status status = t->start.count ? site_open(&at, 0, &latest) : MINI_OK;
  if (status == MINI_OK) status = t->change->run(&at, latest);
  mini_dataset_close(latest);
  return status;
}

static void trial_begin(trial *t, const change *what) {
  *t = (trial){.change = what};
  if (what->run != create) make_start(&t->start);
  t->before = t->rivalled = contents_of(&t->start);
  memory_store store = memory_store_copy(&t->start);
  if (run_change(t, &store, NULL) != MINI_OK) fail_msg("%s: %s", what->name, last_error()->message);
  t->after = contents_of(&store);
  memory_store_free(&store);
  bool commits = what->run != tag && what->run != site_clean;
  assert_int_equal(t->after.version, t->before.version + commits + what->loses_a_race);
  if (!what->loses_a_race) return;
  store = memory_store_copy(&t->start);
  rival_deletes(&store);
  t->rivalled = contents_of(&store);
  memory_store_free(&store);
}

static void judge(const trial *t, memory_store *store, mini_status status, uint64_t call) {
  mini_error reason = *last_error();
  fuse_set(&store->fuse, 0, false);
  bool tagged = memory_store_find(store, "_refs/tags/kept.json");
  if (t->change->run == tag && status != MINI_OUTCOME_UNKNOWN && status != MINI_ALREADY_EXISTS)
    assert_int_equal(tagged, status == MINI_OK);
  for (int round = 0; round < 2 && (round == 0 || store->late); round++) {
    if (round == 1) memory_store_settle(store);
    contents now = contents_of(store);
    bool is_old = same_contents(now, t->before) || same_contents(now, t->rivalled);
    bool is_new = same_contents(now, t->after);
    if (status == MINI_OK ? is_new : is_old || (is_new && status == MINI_OUTCOME_UNKNOWN)) continue;
    fail_msg("%s, call %d, fault %d: %s (%s), and the dataset is at version %d with %d rows",
             t->change->name, (int)call, store->fault, mini_status_name(status), reason.message,
             (int)now.version, (int)now.rows);
  }
}

/* Gives whether the fault was reached. */
static bool try_store_fault(const trial *t, store_fault fault, uint64_t call, bool lasting) {
  memory_store store = memory_store_copy(&t->start);
  store.fault = fault;
  fuse_set(&store.fuse, call, lasting);
  mini_status status = run_change(t, &store, NULL);
  bool reached = fuse_has_blown(&store.fuse);
  assert_true(reached || status == MINI_OK);
  /* One fault alone never leaves the outcome in doubt. */
  assert_true(lasting || status != MINI_OUTCOME_UNKNOWN);
  judge(t, &store, status, call);
  memory_store_free(&store);
  return reached;
}

static void each_store_call_fails(void **state) {
  (void)state;
  uint64_t trials = 0;
  for (size_t i = 0; i < COUNT_OF(changes); i++) {
    trial t;
    trial_begin(&t, &changes[i]);
    for (store_fault fault = 0; fault < FAULT_KINDS; fault++) {
      for (int lasting = 0; lasting < 2; lasting++) {
        for (uint64_t call = 1; try_store_fault(&t, fault, call, lasting); call++) trials++;
      }
    }
    memory_store_free(&t.start);
  }
  print_message("%d failed store calls\n", (int)trials);
}

static bool try_allocation_fault(const trial *t, uint64_t call) {
  memory_store store = memory_store_copy(&t->start);
  counted_memory memory = {0};
  mini_context *context = counted_context(&memory, 1);
  fuse_set(&memory.fuse, call, call % 2);
  mini_status status = run_change(t, &store, context);
  mini_context_release(context);
  bool reached = fuse_has_blown(&memory.fuse);
  assert_int_equal(memory.held, 0);
  if (status != MINI_OK &&
      !(reached && (status == MINI_NO_MEMORY || status == MINI_OUTCOME_UNKNOWN)))
    fail_msg("%s, allocation %d: %s", t->change->name, (int)call, last_error()->message);
  /* A change that fails takes its files with it. Workers' files are theirs to commit. */
  bool leaves_files = t->change->run == distributed || t->change->run == site_clean;
  if (status == MINI_NO_MEMORY && !t->change->loses_a_race && !leaves_files) {
    assert_int_equal(store.count, t->start.count);
  } else {
    judge(t, &store, status, call);
  }
  memory_store_free(&store);
  return reached;
}

static void each_allocation_fails(void **state) {
  (void)state;
  uint64_t trials = 0;
  for (size_t i = 0; i < COUNT_OF(changes); i++) {
    trial t;
    trial_begin(&t, &changes[i]);
    for (uint64_t call = 1; try_allocation_fault(&t, call); call++) trials++;
    memory_store_free(&t.start);
  }
  print_message("%d failed allocations\n", (int)trials);
}

/* A manifest has no checksum, so a change may well succeed. It must only stay within bounds. */
static void each_byte_of_the_manifest_is_damaged(void **state) {
  (void)state;
  static const char latest[] = "_versions/18446744073709551612.manifest";
  trial t = {0};
  make_start(&t.start);
  counted_memory memory = {0};
  mini_context *context = limited_context(&memory, 16 << 20, 0);
  dice d = {.seed = 1};
  uint64_t results[2] = {0};
  for (size_t byte = 0; byte < memory_store_find(&t.start, latest)->size; byte++) {
    for (size_t i = 1 + byte % 2; !changes[i].loses_a_race; i += 2) {
      t.change = &changes[i];
      memory_store store = memory_store_copy(&t.start);
      memory_store_find(&store, latest)->data[byte] ^= (uint8_t)(1U << dice_roll(&d, 8));
      results[run_change(&t, &store, context) == MINI_OK]++;
      memory_store_free(&store);
    }
  }
  mini_context_release(context);
  memory_store_free(&t.start);
  assert_true(memory.held == 0 && results[0] > 0 && results[1] > 0);
  print_message("%d changes refused, %d made\n", (int)results[0], (int)results[1]);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_store_call_fails),
                                     cmocka_unit_test(each_allocation_fails),
                                     cmocka_unit_test(each_byte_of_the_manifest_is_damaged)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
