/* Where the system allows, the file has no name until it is whole, so a killed process leaves
 * nothing behind. Elsewhere it has a temporary name in the same directory. */
#define _GNU_SOURCE /* O_TMPFILE, O_PATH, fallocate */
#include "io/staged_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include "base/error.h"
#include "io/descriptor.h"

enum { PATH_BYTES = 4096, MOST_LINKS = 40, MOST_NAMES_TRIED = 100 };
enum { RESERVE_FROM_BYTES = 1 << 20, RESERVE_AHEAD_BYTES = 8 << 20, FLUSH_BYTES = 1 << 20 };

/* Functions here that give a bool leave the reason for `false` in errno. */
static bool fail_with(int reason) {
  errno = reason;
  return false;
}

static int open_directory(int base, const char *path) {
  int fd = mini_fd_open(base, path, O_RDONLY | O_DIRECTORY, 0);
#ifdef O_PATH
  /* A directory may take new files and yet not be readable. It then cannot be synced. */
  if (fd < 0 && errno == EACCES) fd = mini_fd_open(base, path, O_PATH | O_DIRECTORY, 0);
#endif
  return fd;
}

/* Sets `directory` and `name` from a path, which it cuts, relative to the present `directory`. */
static bool step_to(mini_staged_file *file, char *path) {
  char *slash = strrchr(path, '/');
  char *name = slash ? slash + 1 : path;
  size_t size = strlen(name);
  if (size == 0) return fail_with(ENOENT);
  if (size >= sizeof file->name) return fail_with(ENAMETOOLONG);
  memcpy(file->name, name, size + 1);
  *name = '\0';
  int next = open_directory(file->directory < 0 ? AT_FDCWD : file->directory, slash ? path : ".");
  if (next < 0) return false;
  if (file->directory >= 0) (void)close(file->directory);
  file->directory = next;
  return true;
}

typedef enum file_system { OTHER_FILE_SYSTEM, PROC, EXT4 } file_system;

static file_system file_system_of(int fd) {
#ifdef __linux__
  struct statfs found;
  if (fstatfs(fd, &found) != 0) return OTHER_FILE_SYSTEM;
  if (found.f_type == PROC_SUPER_MAGIC) return PROC;
  if (found.f_type == EXT4_SUPER_MAGIC) return EXT4;
#endif
  (void)fd;
  return OTHER_FILE_SYSTEM;
}

/* Follows symbolic links, dangling ones too, to the entry that is to be replaced. */
static bool find_entry(mini_staged_file *file, const char *path, bool *is_descriptor) {
  char text[PATH_BYTES];
  size_t size = strlen(path);
  if (size >= sizeof text) return fail_with(ENAMETOOLONG);
  memcpy(text, path, size);
  for (int links = 0; links <= MOST_LINKS; links++) {
    text[size] = '\0';
    if (!step_to(file, text)) return false;
    ssize_t got = readlinkat(file->directory, file->name, text, sizeof text - 1);
    if (got < 0) return errno == EINVAL || errno == ENOENT;
    /* Links under /proc, to which /dev/stdout leads, stand for open files and not for paths. */
    *is_descriptor = file_system_of(file->directory) == PROC;
    if (*is_descriptor) return true;
    size = (size_t)got;
  }
  return fail_with(ELOOP);
}

/* For what cannot be replaced. O_NONBLOCK makes a FIFO without a reader fail instead of wait. */
static bool open_directly(mini_staged_file *file, const char *path) {
  if (file->directory >= 0) (void)close(file->directory);
  file->directory = -1;
  file->fd = mini_fd_open(AT_FDCWD, path, O_WRONLY | O_TRUNC | O_NONBLOCK, 0);
  return file->fd >= 0;
}

typedef struct descriptor_link {
  char path[32];
} descriptor_link;

static descriptor_link link_to(int fd) {
  descriptor_link link;
  (void)snprintf(link.path, sizeof link.path, "/proc/self/fd/%d", fd);
  return link;
}

static bool link_as(const mini_staged_file *file, const char *name) {
  return linkat(AT_FDCWD, link_to(file->fd).path, file->directory, name, AT_SYMLINK_FOLLOW) == 0;
}

static bool create_unnamed(mini_staged_file *file, unsigned mode) {
#ifdef O_TMPFILE
  file->fd = mini_fd_open(file->directory, ".", O_TMPFILE | O_WRONLY, mode);
  if (file->fd < 0) return false;
  if (access(link_to(file->fd).path, F_OK) == 0) return true;
  (void)close(file->fd); /* without /proc it could never be given a name */
#else
  (void)mode;
#endif
  file->fd = -1;
  return false;
}

/* Gives the open file a temporary name or, if none is open, creates one under such a name. */
static bool take_temporary_name(mini_staged_file *file, unsigned mode) {
  for (unsigned attempt = 0; attempt < MOST_NAMES_TRIED; attempt++) {
    struct timespec now = {0};
    (void)clock_gettime(CLOCK_REALTIME, &now);
    (void)snprintf(file->temporary, sizeof file->temporary, "%s.mini-%x-%x-%x.tmp",
                   file->flags & MINI_STAGE_IN_STORE ? ".tmp" : "", (unsigned)getpid(),
                   (unsigned)now.tv_nsec, attempt);
    if (file->fd >= 0) {
      if (link_as(file, file->temporary)) return true;
    } else {
      file->fd = mini_fd_open(file->directory, file->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
      if (file->fd >= 0) return true;
    }
    if (errno != EEXIST) break;
  }
  file->temporary[0] = '\0';
  return false;
}

static bool create(mini_staged_file *file, const char *path, bool named) {
  struct stat old;
  bool exists = stat(path, &old) == 0;
  if (!exists && errno != ENOENT) return false;
  if (exists && !S_ISREG(old.st_mode)) return open_directly(file, path);
  bool is_descriptor = false;
  if (!find_entry(file, path, &is_descriptor)) return false;
  if (is_descriptor) return open_directly(file, path);
  unsigned mode = exists ? S_IRUSR | S_IWUSR : 0666;
  if ((named || !create_unnamed(file, mode)) && !take_temporary_name(file, mode)) return false;
  file->replaces = exists;
  file->reserves = file_system_of(file->fd) == EXT4;
  return true;
}

mini_status mini_staged_open(mini_staged_file *file, const char *path, uint32_t flags,
                             mini_error *err) {
  *file = (mini_staged_file){.fd = -1, .directory = -1, .sync = flags & MINI_SINK_SYNC};
  if (create(file, path, flags & MINI_STAGE_NAMED)) return MINI_OK;
  return mini_fail_system(err, errno, "cannot create '%.400s'", path);
}

/* The file has a name from the start, which begins with ".tmp" so that a dataset's cleanup knows
 * it. Synced without one, it would reach the disk with a link count of 0. */
mini_status mini_staged_open_in(mini_staged_file *file, int directory, const char *name,
                                uint32_t flags, mini_error *err) {
  *file = (mini_staged_file){.fd = -1,
                             .directory = directory,
                             .sync = flags & MINI_SINK_SYNC,
                             .flags = flags | MINI_STAGE_IN_STORE};
  bool fits = snprintf(file->name, sizeof file->name, "%s", name) < (int)sizeof file->name;
  if (!fits || !take_temporary_name(file, 0666))
    return mini_fail_system(err, fits ? errno : ENAMETOOLONG, "cannot create '%.400s'", name);
  file->reserves = file_system_of(file->fd) == EXT4;
  return MINI_OK;
}

/* Lets the disk work while the rest of the file is encoded, so that the final sync is short. */
static void start_flush(mini_staged_file *file) {
  uint64_t end = file->written - file->written % FLUSH_BYTES;
  if (!file->sync || end == file->flushed) return;
#ifdef __linux__
  (void)sync_file_range(file->fd, (off_t)file->flushed, (off_t)(end - file->flushed),
                        SYNC_FILE_RANGE_WRITE);
#endif
  file->flushed = end;
}

/* On ext4, writing into blocks that are already allocated takes about 15% less time. Other file
 * systems are left alone: on some, preallocation switches compression off. */
static void reserve_through(mini_staged_file *file, uint64_t end) {
  if (!file->reserves || end < RESERVE_FROM_BYTES || end <= file->reserved) return;
  file->reserved = end + mini_min(end, RESERVE_AHEAD_BYTES);
#ifdef __linux__
  file->reserves = fallocate(file->fd, FALLOC_FL_KEEP_SIZE, (off_t)file->written,
                             (off_t)(file->reserved - file->written)) == 0;
#endif
}

mini_status mini_staged_write(mini_staged_file *file, const mini_bytes *pieces, size_t count,
                              mini_error *err) {
  uint64_t end = file->written;
  for (size_t i = 0; i < count; i++) end += pieces[i].size;
  reserve_through(file, end);
  file->written = end;
  MINI_TRY(mini_fd_write(file->fd, pieces, count, err));
  start_flush(file);
  return MINI_OK;
}

static bool release_reserve(const mini_staged_file *file) {
  while (file->reserved > file->written && ftruncate(file->fd, (off_t)file->written) != 0) {
    if (errno != EINTR) return false;
  }
  return true;
}

static bool is_taken(const mini_staged_file *file) {
  struct stat found;
  return fstatat(file->directory, file->name, &found, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool publish(mini_staged_file *file) {
  if (!release_reserve(file) || (file->sync && !mini_fd_sync(file->fd))) return false;
  if (file->directory < 0) return true;
  bool unnamed = file->temporary[0] == '\0';
  if (unnamed && link_as(file, file->name)) return !file->sync || mini_fd_sync(file->directory);
  if (unnamed && errno != EEXIST) return false;

  /* The old file may go only once the new one would survive a crash. */
  bool replacing = unnamed || is_taken(file);
  if (replacing && !file->sync && !mini_fd_sync(file->fd)) return false;
  if (unnamed && !take_temporary_name(file, 0)) return false;
  int closed = close(file->fd); /* a network file system reports failed writes here */
  file->fd = -1;
  if (closed != 0 && errno != EINTR) return false;
  if (renameat(file->directory, file->temporary, file->directory, file->name) != 0) return false;
  file->temporary[0] = '\0';
  return !(replacing || file->sync) || mini_fd_sync(file->directory);
}

/* link() fails if the name is taken, where rename() would replace what has it. */
static bool take_final_name(mini_staged_file *file) {
  int in = file->directory;
  if (file->flags & MINI_STAGE_IF_ABSENT) {
    if (linkat(in, file->temporary, in, file->name, 0) != 0) return false;
    (void)unlinkat(in, file->temporary, 0);
  } else if (renameat(in, file->temporary, in, file->name) != 0) {
    return false;
  }
  file->temporary[0] = '\0';
  return true;
}

/* A file that replaces another, or whose name decides a race, must be durable before it has that
 * name. Any other is named first: one write to the disk then covers its bytes and its name. */
static mini_status publish_in_store(mini_staged_file *file, mini_error *err) {
  bool sync_first = file->sync && ((file->flags & MINI_STAGE_IF_ABSENT) || is_taken(file));
  if (!release_reserve(file) || (sync_first && !mini_fd_sync(file->fd)) || !take_final_name(file)) {
    int reason = errno;
    mini_status status = mini_fail_system(err, reason, "cannot finish the file '%s'", file->name);
    return reason == EEXIST ? MINI_ALREADY_EXISTS : status;
  }
  if (!file->sync || ((sync_first || mini_fd_sync(file->fd)) && mini_fd_sync(file->directory)))
    return MINI_OK;
  (void)mini_fail_system(err, errno, "'%s' was written, but may not survive a crash", file->name);
  return MINI_OUTCOME_UNKNOWN;
}

mini_status mini_staged_publish(mini_staged_file *file, mini_error *err) {
  if (file->flags & MINI_STAGE_IN_STORE) return publish_in_store(file, err);
  if (publish(file)) return MINI_OK;
  return mini_fail_system(err, errno, "cannot finish the file '%s'", file->name);
}

void mini_staged_close(mini_staged_file *file) {
  if (file->fd >= 0) (void)close(file->fd);
  if (file->temporary[0]) (void)unlinkat(file->directory, file->temporary, 0);
  if (file->directory >= 0) (void)close(file->directory);
  *file = (mini_staged_file){.fd = -1, .directory = -1};
}
