/* Runs a test in an empty directory of its own, with a context, and sees that it leaves no
 * descriptor open. The test defines _DEFAULT_SOURCE. */
#ifndef MINI_TESTS_SCRATCH_DIRECTORY_H
#define MINI_TESTS_SCRATCH_DIRECTORY_H

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support/kernel_aids.h"

typedef struct scratch_directory {
  char path[4096];
  int home;
  int descriptors;
  mini_context *context;
} scratch_directory;

static inline mini_context *context_of(void **state) {
  return ((scratch_directory *)*state)->context;
}

static inline int count_descriptors(void) {
  int count = 0;
  for (int fd = 0; fd < 256; fd++) count += fcntl(fd, F_GETFD) >= 0;
  return count;
}

/* Counts the entries of the working directory; `and_remove` those that are files or are empty. */
static inline int count_entries(bool and_remove) {
  DIR *directory = opendir(".");
  if (!directory) abort();
  int count = 0;
  for (struct dirent *entry = readdir(directory); entry; entry = readdir(directory)) {
    if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0) continue;
    count++;
    if (and_remove) assert_int_equal(remove(entry->d_name), 0);
  }
  closedir(directory);
  return count;
}

static inline int enter_scratch(void **state) {
  scratch_directory *scratch = (scratch_directory *)exact_block(sizeof *scratch);
  *state = scratch;
  const char *parent = getenv("TMPDIR");
  snprintf(scratch->path, sizeof scratch->path, "%s/mini-test-XXXXXX", parent ? parent : "/tmp");
  scratch->home = open(".", O_RDONLY | O_CLOEXEC);
  scratch->descriptors = count_descriptors();
  if (!mkdtemp(scratch->path) || chdir(scratch->path) != 0) return -1;
  return mini_context_create(NULL, &scratch->context, NULL);
}

static inline int leave_scratch(void **state) {
  scratch_directory *scratch = *state;
  count_entries(true);
  bool clean = count_descriptors() == scratch->descriptors && fchdir(scratch->home) == 0 &&
               close(scratch->home) == 0 && rmdir(scratch->path) == 0;
  mini_context_release(scratch->context);
  free(scratch);
  return clean ? 0 : -1;
}

#define SCRATCH_TEST(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

static inline void put_file(const char *path, const char *text) {
  int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  assert_int_equal(write(fd, text, strlen(text)), strlen(text));
  assert_int_equal(close(fd), 0);
}

#endif
