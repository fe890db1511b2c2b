/* The ready-made store, through its callbacks. */
#define _XOPEN_SOURCE 700 /* nftw */
#define _DEFAULT_SOURCE
#include <ftw.h>
#include <sys/stat.h>

#include "io/store_write.h"
#include "support/checks.h"
#include "support/scratch_directory.h"

static mini_shared_store *store_at(void **state, const char *path, const char *allowed) {
  mini_store store = MINI_INIT(mini_store);
  mini_shared_store *shared = NULL;
  SUCCEEDS(mini_store_from_path, context_of(state), path, &(mini_paths){&allowed, allowed != NULL},
           &store);
  SUCCEEDS(mini_shared_store_create, context_of(state), &store, &shared);
  return shared;
}

static mini_status put(mini_shared_store *store, const char *path, const char *text, uint64_t flags,
                       mini_error *err) {
  mini_bytes bytes = {(const uint8_t *)text, strlen(text)};
  return mini_store_put(store, path, bytes, flags, &(bool){false}, err);
}

static mini_status expect_size(mini_shared_store *store, const char *path, uint64_t size,
                               mini_error *err) {
  mini_source source = MINI_INIT(mini_source);
  mini_open_request request = {sizeof request, path, MINI_SIZE_UNKNOWN, 0, NULL};
  mini_status status = store->host.open(store->host.state, &request, &source, err);
  if (status != MINI_OK) return status;
  assert_int_equal(source.size, size);
  source.close(source.state);
  return MINI_OK;
}

typedef struct tally {
  uint64_t objects, folders, bytes;
} tally;

/* NOLINTNEXTLINE(readability-non-const-parameter): it is a mini_store_visit */
static mini_status count_entry(void *state, const mini_store_entry *entry, bool *stop,
                               mini_error *err) {
  (void)stop;
  (void)err;
  tally *seen = state;
  assert_true(entry->modified_ns > 0);
  *(entry->is_folder ? &seen->folders : &seen->objects) += 1;
  if (entry->size != MINI_SIZE_UNKNOWN) seen->bytes += entry->size;
  return MINI_OK;
}

static void expect_listing(mini_shared_store *store, const char *folder, tally expected) {
  tally seen = {0};
  SUCCEEDS(mini_store_list, store, folder, MINI_LIST_DETAILS, count_entry, &seen, NULL);
  assert_memory_equal(&seen, &expected, sizeof seen);
}

static int remove_entry(const char *path, const struct stat *found, int kind, struct FTW *place) {
  (void)found;
  (void)kind;
  return place->level > 0 ? remove(path) : 0;
}

static void finish(mini_shared_store *store) {
  mini_shared_store_release(store);
  assert_int_equal(nftw(".", remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

static void objects_are_created_listed_and_removed(void **state) {
  mini_shared_store *store = store_at(state, "new/table/", NULL);
  expect_listing(store, "a", (tally){0});
  FAILS(MINI_NOT_FOUND, "a/x", expect_size, store, "a/x", 0);
  assert_int_equal(chdir("/"), 0);
  SUCCEEDS(put, store, "a/x", "one", MINI_CREATE_IF_ABSENT);
  assert_int_equal(chdir(((scratch_directory *)*state)->path), 0);
  FAILS(MINI_ALREADY_EXISTS, "a/x", put, store, "a/x", "other", MINI_CREATE_IF_ABSENT);
  SUCCEEDS(expect_size, store, "a/x", 3);
  SUCCEEDS(put, store, "a/x", "four", 0);
  SUCCEEDS(put, store, "a/b/y", "y", MINI_CREATE_NO_SYNC);
  FAILS(MINI_IO, "a/x", put, store, "a/x/z", "z", 0);
  expect_listing(store, "a", (tally){1, 1, 4});
  FAILS(MINI_IO, "not empty", mini_store_remove, store, "a/b");
  SUCCEEDS(mini_store_remove, store, "a/b/y");
  SUCCEEDS(mini_store_remove, store, "a/b");
  SUCCEEDS(mini_store_remove, store, "a/b/y");

  mini_sink sink;
  SUCCEEDS(mini_store_create, store, "a/unfinished", MINI_SIZE_UNKNOWN, 0, &sink);
  sink.close(sink.state);
  assert_int_equal(mkfifo("new/table/pipe", 0600), 0);
  FAILS(MINI_IO, "not a regular file", expect_size, store, "pipe", 0);
  expect_listing(store, "a", (tally){1, 0, 4});
  finish(store);
}

static void no_path_leads_outside_without_consent(void **state) {
  assert_int_equal(mkdir("table", 0700) | mkdir("table/own", 0700) | mkdir("table2", 0700), 0);
  put_file("table2/secret", "secret");
  put_file("table/own/x", "x");
  assert_int_equal(symlink("../table2", "table/data") | symlink("../table2/secret", "table/file") |
                       symlink("own", "table/inner") | symlink("table", "alias"),
                   0);
  mini_shared_store *store = store_at(state, "alias", NULL);
  SUCCEEDS(expect_size, store, "inner/x", 1);
  FAILS(MINI_NOT_ALLOWED, "'..'", expect_size, store, "own/../../table2/secret", 6);
  FAILS(MINI_NOT_ALLOWED, "empty", expect_size, store, "/own/x", 1);
  FAILS(MINI_NOT_ALLOWED, "allow_paths", expect_size, store, "file", 6);
  FAILS(MINI_NOT_ALLOWED, "table2/secret", expect_size, store, "data/secret", 6);
  FAILS(MINI_NOT_ALLOWED, "table2", put, store, "data/new", "new", 0);
  FAILS(MINI_NOT_ALLOWED, "table2", put, store, "data/deeper/new", "new", 0);
  FAILS(MINI_NOT_ALLOWED, "table2", mini_store_remove, store, "data/secret");
  FAILS(MINI_NOT_ALLOWED, "table2", mini_store_list, store, "data", 0, count_entry, NULL, NULL);
  expect_listing(store, "", (tally){3, 1, 0});
  SUCCEEDS(put, store, "file", "in the link's place", 0);
  mini_shared_store_release(store);

  store = store_at(state, "table", "table2");
  SUCCEEDS(put, store, "data/new", "new", 0);
  expect_listing(store, "data", (tally){2, 0, 9});
  finish(store);
}

int main(void) {
  const struct CMUnitTest tests[] = {SCRATCH_TEST(objects_are_created_listed_and_removed),
                                     SCRATCH_TEST(no_path_leads_outside_without_consent)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
