/* The ready-made sinks: a path gets its file whole or not at all. */
#define _DEFAULT_SOURCE
#include <errno.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "io/replace.h"
#include "support/scratch_directory.h"

static const uint32_t ways[] = {0, MINI_SINK_SYNC, MINI_STAGE_NAMED,
                                MINI_STAGE_NAMED | MINI_SINK_SYNC};

static void assert_holds(int fd, const char *text) {
  char found[64] = {0};
  assert_int_equal(read(fd, found, sizeof found - 1), strlen(text));
  assert_string_equal(found, text);
  assert_int_equal(close(fd), 0);
}

static void assert_file(const char *path, const char *text) {
  assert_holds(open(path, O_RDONLY | O_CLOEXEC), text);
}

static mini_staged_file stage(const char *path, uint32_t flags, const char *text) {
  mini_staged_file file;
  mini_error err;
  mini_bytes piece = {(const uint8_t *)text, strlen(text)};
  assert_int_equal(mini_staged_open(&file, path, flags, &err), MINI_OK);
  mini_context *context = NULL;
  assert_int_equal(mini_context_create(NULL, &context, &err), MINI_OK);
  if (file.replaces)
    assert_int_equal(mini_prepare_replacement(context, &file, path, &err), MINI_OK);
  mini_context_release(context);
  assert_int_equal(mini_staged_write(&file, &piece, 1, &err), MINI_OK);
  assert_true(fcntl(file.fd, F_GETFD) & FD_CLOEXEC);
  return file;
}

static void publish(mini_staged_file file) {
  mini_error err;
  assert_int_equal(mini_staged_publish(&file, &err), MINI_OK);
  mini_staged_close(&file);
}

static mode_t mode_of(const char *path) {
  struct stat found;
  assert_int_equal(lstat(path, &found), 0);
  return found.st_mode;
}

static void a_file_appears_only_when_published(void **state) {
  (void)state;
  mode_t mask = umask(022);
  for (size_t i = 0; i < MINI_COUNT_OF(ways); i++) {
    mini_staged_file file = stage("f", ways[i], "first");
    assert_int_equal(access("f", F_OK), -1);
    publish(file);
    assert_int_equal(mode_of("f") & 0777, 0644);
    assert_int_equal(chmod("f", 0662), 0);
    file = stage("f", ways[i], "discarded");
    mini_staged_close(&file);
    file = stage("f", ways[i], "second");
    assert_file("f", "first");
    publish(file);
    assert_file("f", "second");
    assert_int_equal(mode_of("f") & 0777, 0662);
    assert_int_equal(count_entries(true), 1);
  }
  umask(mask);
}

static void the_path_may_change_meanwhile(void **state) {
  (void)state;
  for (size_t i = 0; i < MINI_COUNT_OF(ways); i++) {
    mini_staged_file file = stage("f", ways[i], "ours");
    put_file("f", "theirs");
    assert_int_equal(mkdir("elsewhere", 0700) | chdir("elsewhere"), 0);
    publish(file);
    assert_int_equal(chdir(".."), 0);
    assert_file("f", "ours");
    file = stage("g", ways[i], "blocked");
    assert_int_equal(mkdir("g", 0700), 0);
    mini_error err;
    assert_int_equal(mini_staged_publish(&file, &err), MINI_IO);
    assert_int_equal(err.system_error, EISDIR);
    mini_staged_close(&file);
    assert_int_equal(count_entries(true), 3);
  }
}

static void links_are_written_through(void **state) {
  (void)state;
  assert_int_equal(mkdir("d", 0700) | symlink("d/hop", "link") | symlink("../f", "d/hop"), 0);
  publish(stage("link", 0, "dangling"));
  assert_file("f", "dangling");
  publish(stage("./link", 0, "replaced"));
  assert_file("f", "replaced");
  assert_true(S_ISLNK(mode_of("link")) && S_ISLNK(mode_of("d/hop")));
  assert_int_equal(unlink("d/hop"), 0);
}

static void pipes_and_open_descriptors_are_written_directly(void **state) {
  (void)state;
  assert_int_equal(mkfifo("fifo", 0600), 0);
  int reader = open("fifo", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  publish(stage("fifo", MINI_SINK_SYNC, "piped"));
  assert_holds(reader, "piped");
  assert_true(S_ISFIFO(mode_of("fifo")));
#ifdef __linux__
  put_file("f", "a longer old text");
  reader = open("f", O_RDONLY | O_CLOEXEC);
  char path[32];
  snprintf(path, sizeof path, "/dev/fd/%d", reader);
  publish(stage(path, 0, "redirected"));
  assert_holds(reader, "redirected");
#endif
}

static void assert_refused(const char *path, int reason) {
  mini_sink sink = MINI_INIT(mini_sink);
  mini_error err;
  assert_int_equal(mini_sink_to_path(NULL, path, 0, &sink, &err), MINI_IO);
  assert_int_equal(err.system_error, reason);
  assert_null(sink.close);
}

static void bad_targets_are_refused_at_once(void **state) {
  (void)state;
  assert_int_equal(mkfifo("fifo", 0600) | symlink("loop", "loop"), 0);
  assert_refused("fifo", ENXIO);
  assert_refused("loop", ELOOP);
  assert_refused(".", EISDIR);
  assert_refused("missing/f", ENOENT);
  assert_refused("", ENOENT);
  mini_sink sink = MINI_INIT(mini_sink);
  assert_int_equal(mini_sink_to_path(NULL, "f", 2, &sink, NULL), MINI_INVALID_ARGUMENT);
  assert_int_equal(mini_sink_to_path(NULL, NULL, 0, &sink, NULL), MINI_INVALID_ARGUMENT);
  assert_int_equal(mini_sink_to_fd(NULL, -1, &sink, NULL), MINI_INVALID_ARGUMENT);
  assert_int_equal(count_entries(false), 2);
}

static mini_status write_zeros(mini_context *context, size_t size, mini_error *err) {
  mini_sink sink = MINI_INIT(mini_sink);
  MINI_TRY(mini_sink_to_path(context, "f", 0, &sink, err));
  uint8_t *zeros = exact_block(size);
  mini_status status = sink.write(sink.state, &(mini_bytes){zeros, size}, 1, err);
  if (status == MINI_OK) status = sink.commit(sink.state, err);
  sink.close(sink.state);
  free(zeros);
  return status;
}

static mini_status write_a_little(mini_context *context) {
  mini_error err;
  return write_zeros(context, 10, &err);
}

static void no_disk_or_memory_is_left_reserved(void **state) {
  enum { SIZE = 3000000 };
  mini_error err;
  assert_int_equal(write_zeros(context_of(state), SIZE, &err), MINI_OK);
  struct stat found;
  assert_int_equal(stat("f", &found), 0);
  assert_int_equal(found.st_size, SIZE);
  assert_true(found.st_blocks * 512 < SIZE + SIZE / 2);
  assert_int_equal(starve(write_a_little), 1);
}

/* A limit on the size of files stands in for a full disk. */
static void the_old_file_survives_a_failed_write(void **state) {
  put_file("f", "old");
  struct rlimit before;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &before), 0);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, before.rlim_max}), 0);
  mini_error err;
  mini_status status = write_zeros(context_of(state), 2000000, &err);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &before), 0);
  assert_int_equal(status, MINI_IO);
  assert_int_equal(err.system_error, EFBIG);
  assert_file("f", "old");
  assert_int_equal(count_entries(false), 1);
}

static void a_killed_writer_leaves_the_old_file_and_nothing_else(void **state) {
  (void)state;
  put_file("f", "old");
  mini_staged_file probe = stage("f", 0, "");
  bool named = probe.temporary[0] != '\0';
  mini_staged_close(&probe);
  pid_t child = fork();
  if (child == 0) {
    stage("f", 0, "new");
    raise(SIGKILL);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
  assert_file("f", "old");
  if (named) print_message("NOT TESTED: this file system has no unnamed files\n");
  assert_int_equal(count_entries(false), 1 + named);
}

static void do_nothing(int signal) { (void)signal; }

static int drain_slowly(int fd, const uint8_t *expected, size_t size) {
  uint8_t got[30000];
  for (size_t done = 0; done < size;) {
    usleep(500);
    ssize_t count = read(fd, got, sizeof got);
    if (count <= 0 || memcmp(got, expected + done, (size_t)count) != 0) return 1;
    done += (size_t)count;
  }
  return 0;
}

static void short_and_interrupted_writes_are_completed(void **state) {
  (void)state;
  enum { PIECES = 40, PIECE_BYTES = 25000 };
  static uint8_t data[PIECES * PIECE_BYTES];
  draw_bytes(&(uint64_t){3}, data, sizeof data);
  mini_bytes pieces[2 * PIECES] = {{0}};
  for (size_t i = 0; i < PIECES; i++)
    pieces[2 * i] = (mini_bytes){data + i * PIECE_BYTES, PIECE_BYTES};
  assert_int_equal(sigaction(SIGALRM, &(struct sigaction){.sa_handler = do_nothing}, NULL), 0);
  for (int blocking = 0; blocking < 2; blocking++) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    pid_t child = fork();
    if (child == 0) _exit(close(ends[1]) | drain_slowly(ends[0], data, sizeof data));
    assert_int_equal(close(ends[0]) | fcntl(ends[1], F_SETFL, blocking ? 0 : O_NONBLOCK), 0);
    mini_sink sink = MINI_INIT(mini_sink);
    mini_error err;
    assert_int_equal(mini_sink_to_fd(NULL, ends[1], &sink, &err), MINI_OK);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    mini_status written = sink.write(sink.state, pieces, MINI_COUNT_OF(pieces), &err);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    assert_int_equal(written, MINI_OK);
    int status = -1;
    assert_int_equal(close(ends[1]), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
  }
}

static void a_closed_pipe_is_an_error_and_no_signal(void **state) {
  (void)state;
  int ends[2];
  assert_int_equal(pipe(ends), 0);
  assert_int_equal(close(ends[0]), 0);
  assert_ptr_not_equal(signal(SIGPIPE, SIG_DFL), SIG_ERR);
  mini_sink sink = MINI_INIT(mini_sink);
  mini_error err;
  assert_int_equal(mini_sink_to_fd(NULL, ends[1], &sink, &err), MINI_OK);
  assert_int_equal(sink.write(sink.state, &(mini_bytes){(const uint8_t *)"x", 1}, 1, &err),
                   MINI_IO);
  assert_int_equal(err.system_error, EPIPE);
  sigset_t blocked;
  assert_int_equal(sigprocmask(SIG_BLOCK, NULL, &blocked), 0);
  assert_false(sigismember(&blocked, SIGPIPE));
  assert_int_equal(close(ends[1]), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      SCRATCH_TEST(a_file_appears_only_when_published),
      SCRATCH_TEST(the_path_may_change_meanwhile),
      SCRATCH_TEST(links_are_written_through),
      SCRATCH_TEST(pipes_and_open_descriptors_are_written_directly),
      SCRATCH_TEST(a_closed_pipe_is_an_error_and_no_signal),
      SCRATCH_TEST(bad_targets_are_refused_at_once),
      SCRATCH_TEST(no_disk_or_memory_is_left_reserved),
      SCRATCH_TEST(the_old_file_survives_a_failed_write),
      SCRATCH_TEST(a_killed_writer_leaves_the_old_file_and_nothing_else),
      SCRATCH_TEST(short_and_interrupted_writes_are_completed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
