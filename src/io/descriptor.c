#define _DEFAULT_SOURCE /* openat, pread */
#include "io/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/error.h"

/* Some systems refuse, and do not just shorten, a transfer of 2 GiB. */
enum { MOST_BYTES_A_CALL = 1 << 30, MOST_PIECES_A_CALL = 16 };

/* A longer write has Linux take whole huge pages for its cache, which a virtual machine can be slow
 * to supply: see base/huge_pages.h. */
enum { MOST_BYTES_A_WRITE = 256 << 10 };

int mini_fd_open(int directory, const char *path, int flags, unsigned mode) {
  int fd = -1;
  do {
    fd = openat(directory, path, flags | O_CLOEXEC | O_NOCTTY, (mode_t)mode);
  } while (fd < 0 && errno == EINTR);
  return fd;
}

mini_status mini_fd_read(int fd, mini_read read, mini_error *err) {
  while (read.size > 0) {
    ssize_t got = pread(fd, read.into, mini_min(read.size, MOST_BYTES_A_CALL), (off_t)read.offset);
    if (got < 0 && errno == EINTR) continue;
    if (got < 0) return mini_fail_system(err, errno, "cannot read at byte %" PRIu64, read.offset);
    if (got == 0) {
      return mini_fail(err, MINI_IO,
                       "the file has shrunk since it was opened: byte %" PRIu64 " is gone",
                       read.offset);
    }
    read = (mini_read){read.offset + (size_t)got, read.size - (size_t)got, read.into + got};
  }
  return MINI_OK;
}

/* One writev() of the pieces, but for the first `skip` bytes. */
static ssize_t write_some(int fd, const mini_bytes *pieces, size_t count, size_t skip) {
  struct iovec vectors[MOST_PIECES_A_CALL];
  int used = 0;
  size_t room = MOST_BYTES_A_WRITE;
  for (size_t i = 0; i < count && used < MOST_PIECES_A_CALL && room > 0; i++, skip = 0) {
    size_t size = mini_min(pieces[i].size - skip, room);
    if (size > 0) vectors[used++] = (struct iovec){(void *)(pieces[i].data + skip), size};
    room -= size;
  }
  return writev(fd, vectors, used);
}

/* After a failed write: whether to try again. If not, errno says why. */
static bool await_room(int fd) {
  if (errno != EAGAIN) return errno == EINTR;
  struct pollfd writable = {.fd = fd, .events = POLLOUT};
  return poll(&writable, 1, -1) >= 0 || errno == EINTR;
}

static mini_status write_all(int fd, const mini_bytes *pieces, size_t count, mini_error *err) {
  size_t done = 0; /* bytes from the start of `pieces` */
  while (count > 0) {
    if (done >= pieces->size) {
      done -= pieces->size;
      pieces++;
      count--;
      continue;
    }
    ssize_t wrote = write_some(fd, pieces, count, done);
    if (wrote > 0) {
      done += (size_t)wrote;
    } else if (wrote == 0 || !await_room(fd)) {
      return mini_fail_system(err, wrote == 0 ? ENOSPC : errno, "cannot write the file");
    }
  }
  return MINI_OK;
}

/* Takes away a blocked signal that a write has raised; one that came before is the host's. */
static void swallow(int number, const sigset_t *pending_before) {
  sigset_t set;
  if (sigismember(pending_before, number) || sigpending(&set) != 0 || !sigismember(&set, number)) {
    return;
  }
  sigemptyset(&set);
  sigaddset(&set, number);
  (void)sigwait(&set, &number);
}

/* A closed pipe, or a limit on a file's size, must give an error and not kill the host. */
mini_status mini_fd_write(int fd, const mini_bytes *pieces, size_t count, mini_error *err) {
  sigset_t fatal;
  sigset_t blocked_before;
  sigset_t pending_before;
  sigemptyset(&fatal);
  sigaddset(&fatal, SIGPIPE);
  sigaddset(&fatal, SIGXFSZ);
  pthread_sigmask(SIG_BLOCK, &fatal, &blocked_before);
  sigpending(&pending_before);
  mini_status status = write_all(fd, pieces, count, err);
  if (status != MINI_OK) {
    swallow(SIGPIPE, &pending_before);
    swallow(SIGXFSZ, &pending_before);
  }
  pthread_sigmask(SIG_SETMASK, &blocked_before, NULL);
  return status;
}

bool mini_fd_sync(int fd) {
#ifdef F_FULLFSYNC
  /* On Apple's systems fsync() stops at the drive's cache. Not every file system can do more. */
  if (fcntl(fd, F_FULLFSYNC) == 0) return true;
  if (errno == EIO || errno == ENOSPC) return false;
#endif
  while (fsync(fd) != 0) {
    if (errno != EINTR) return errno == EINVAL || errno == EBADF || errno == ENOTSUP;
  }
  return true;
}

mini_status mini_check_out_struct(const void *out, size_t size, const char *name, mini_error *err) {
  if (out && mini_load64(out) >= size) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "`out` must be a %s whose struct_size is set, as by MINI_INIT", name);
}
