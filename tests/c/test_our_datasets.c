/* The golden datasets that releases of libmini wrote, which every later one must open whole. */
#define _DEFAULT_SOURCE /* glob */
#include <glob.h>

#include "support/golden_datasets.h"

static void check_version(const snapshot *s) {
  watched_store watched = {.flags = MINI_STORE_LOCAL};
  mini_dataset *dataset = NULL;
  mini_scan *scan = NULL;
  mini_read_options options = snapshot_options();
  tally t = {0};
  SUCCEEDS(open_snapshot, s, &watched, NULL, &dataset);
  SUCCEEDS(mini_dataset_verify, dataset, NULL);
  SUCCEEDS(mini_dataset_scan, dataset, &options, &scan);
  SUCCEEDS(tally_scan, &t, scan);
  if (!tally_matches(&t, s)) fail_msg("%s, version %d, differs", s->path, (int)s->version);
  mini_scan_close(scan);
  mini_dataset_close(dataset);
}

static void every_version_has_the_rows_that_lance_read(void **state) {
  (void)state;
  glob_t lists;
  assert_int_equal(glob(MINI_TEST_DATA "/datasets/libmini-*/snapshots.txt", 0, NULL, &lists), 0);
  for (size_t i = 0; i < lists.gl_pathc; i++) {
    const char *path = lists.gl_pathv[i];
    FILE *list = fopen(path, "r");
    insist(list != NULL, path);
    int count = 0;
    for (snapshot s; next_snapshot(list, &s); count++) {
      (void)snprintf(s.path, sizeof s.path, "%.*s/%s", (int)(strrchr(path, '/') - path), path,
                     s.name);
      check_version(&s);
    }
    (void)fclose(list);
    assert_true(count >= 15);
  }
  globfree(&lists);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_version_has_the_rows_that_lance_read)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
