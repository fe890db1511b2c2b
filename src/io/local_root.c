/* A path is walked part by part with O_NOFOLLOW, so opening "data/x.lance" costs two opens and a
 * close, and holds no descriptor in between. Only when a part proves to be a symbolic link is the
 * whole path resolved, and the result compared with the real paths of the root and of the places
 * that the host allows. */
#define _GNU_SOURCE /* realpath, openat */
#include "io/local_root.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "io/descriptor.h"

enum { AS_FILE = O_RDONLY | O_NONBLOCK, AS_FOLDER = O_RDONLY | O_DIRECTORY };

static mini_status make_absolute(const char *path, mini_arena *arena, const char **out,
                                 mini_error *err) {
  if (!path || !*path) return mini_fail(err, MINI_INVALID_ARGUMENT, "a path is NULL or empty");
  char text[PATH_MAX] = "";
  if (*path != '/' && !getcwd(text, sizeof text))
    return mini_fail_system(err, errno, "cannot find the working directory");
  size_t size = strlen(text);
  const char *slash = size > 1 ? "/" : "";
  size += (size_t)snprintf(text + size, sizeof text - size, "%s%s", slash, path);
  if (size >= sizeof text) return mini_fail_system(err, ENAMETOOLONG, "cannot use '%.400s'", path);
  while (size > 1 && text[size - 1] == '/') size--;
  *out = mini_arena_copy(arena, text, size);
  return *out ? MINI_OK : mini_arena_failure(arena);
}

mini_status mini_local_root_init(mini_local_root *root, const char *path, const mini_paths *allowed,
                                 mini_arena *arena, mini_error *err) {
  *root = (mini_local_root){0};
  MINI_TRY(make_absolute(path, arena, &root->path, err));
  if (!allowed || allowed->count == 0) return MINI_OK;
  if (!allowed->items) return mini_fail(err, MINI_INVALID_ARGUMENT, "allow_paths is NULL");
  root->allowed = mini_arena_array(arena, allowed->count, sizeof *root->allowed);
  if (!root->allowed) return mini_arena_failure(arena);
  for (; root->allowed_count < allowed->count; root->allowed_count++) {
    size_t i = root->allowed_count;
    MINI_TRY(make_absolute(allowed->items[i], arena, &root->allowed[i], err));
  }
  return MINI_OK;
}

static mini_status failure(int reason, const char *verb, const char *path, mini_error *err) {
  mini_status status = mini_fail_system(err, reason, "cannot %s '%.400s'", verb, path);
  return reason == ENOENT || reason == ENOTDIR ? MINI_NOT_FOUND : status;
}

static bool is_inside(const char *real, const char *place) {
  char base[PATH_MAX];
  if (!realpath(place, base)) return false;
  size_t size = strlen(base);
  return strncmp(real, base, size) == 0 && (size == 1 || real[size] == '\0' || real[size] == '/');
}

static mini_status open_through_links(const mini_local_root *root, const char *whole, int flags,
                                      int *fd, mini_error *err) {
  char real[PATH_MAX];
  if (!realpath(whole, real)) return failure(errno, "open", whole, err);
  bool allowed = is_inside(real, root->path);
  for (size_t i = 0; i < root->allowed_count && !allowed; i++)
    allowed = is_inside(real, root->allowed[i]);
  if (!allowed) {
    return mini_fail(err, MINI_NOT_ALLOWED,
                     "'%.300s' leads through a symbolic link to '%.300s', which is outside the "
                     "dataset; to consent, name that place in allow_paths",
                     whole, real);
  }
  *fd = mini_fd_open(AT_FDCWD, real, flags | O_NOFOLLOW, 0);
  return *fd >= 0 ? MINI_OK : failure(errno, "open", whole, err);
}

/* Opens `whole`, following no link past its first `trusted` bytes; or gives -1 and sets errno. */
static int walk(char *whole, size_t trusted, int flags) {
  if (whole[trusted] == '\0') return mini_fd_open(AT_FDCWD, whole, flags, 0);
  int in = AT_FDCWD;
  char *part = whole;
  for (char *end = whole + trusted; end; part = end ? end + 1 : NULL) {
    end = strchr(end + 1, '/');
    if (end) *end = '\0';
    int next = mini_fd_open(in, part, (end ? AS_FOLDER : flags) | O_NOFOLLOW, 0);
    int reason = errno;
    if (end) *end = '/';
    if (in != AT_FDCWD) (void)close(in);
    errno = reason;
    if (next < 0) return -1;
    in = next;
  }
  return in;
}

static mini_status open_whole(const mini_local_root *root, char *whole, int flags, int *fd,
                              mini_error *err) {
  *fd = walk(whole, strlen(root->path), flags);
  if (*fd >= 0) return MINI_OK;
  /* A link gives ELOOP, or ENOTDIR in a folder's place. A folder that may be passed but not read
   * gives EACCES. */
  if (errno != ELOOP && errno != ENOTDIR && errno != EACCES)
    return failure(errno, "open", whole, err);
  return open_through_links(root, whole, flags, fd, err);
}

static bool has_plain_parts(const char *path) {
  for (const char *part = path;; part++) {
    size_t size = strcspn(part, "/");
    if (size <= 2 && strspn(part, ".") == size) return false;
    part += size;
    if (!*part) return true;
  }
}

static mini_status join(const mini_local_root *root, const char *path, char whole[PATH_MAX],
                        mini_error *err) {
  if (*path && !has_plain_parts(path)) {
    return mini_fail(err, MINI_NOT_ALLOWED,
                     "the path '%.400s' has a part that is empty, '.' or '..'", path);
  }
  if (snprintf(whole, PATH_MAX, "%s%s%s", root->path, *path ? "/" : "", path) < PATH_MAX)
    return MINI_OK;
  return failure(ENAMETOOLONG, "open", whole, err);
}

mini_status mini_local_open(const mini_local_root *root, const char *path, int *fd,
                            mini_error *err) {
  char whole[PATH_MAX];
  MINI_TRY(join(root, path, whole, err));
  return open_whole(root, whole, AS_FILE, fd, err);
}

/* Above the root, links are the host's own, and are followed. */
static mini_status open_folder(const mini_local_root *root, char *whole, int *fd, mini_error *err) {
  if (strlen(whole) > strlen(root->path)) return open_whole(root, whole, AS_FOLDER, fd, err);
  *fd = mini_fd_open(AT_FDCWD, *whole ? whole : "/", AS_FOLDER, 0);
  return *fd >= 0 ? MINI_OK : failure(errno, "open", whole, err);
}

/* Each call takes a part off a path of bounded length, which bounds the recursion. */
static mini_status open_or_make_folder(const mini_local_root *root, char *whole, int *fd,
                                       mini_error *err) {
  mini_status status = open_folder(root, whole, fd, err);
  char *slash = strrchr(whole, '/');
  if (status != MINI_NOT_FOUND || !slash) return status;
  if (err->system_error != ENOENT) return MINI_IO; /* a file is in the way */
  mini_error_clear(err);
  int parent = -1;
  *slash = '\0';
  status = open_or_make_folder(root, whole, &parent, err);
  *slash = '/';
  if (status != MINI_OK) return status;
  bool made = slash[1] == '\0' || mkdirat(parent, slash + 1, 0777) == 0 || errno == EEXIST;
  if (!made || !mini_fd_sync(parent))
    status = mini_fail_system(err, errno, "cannot make the folder '%.400s'", whole);
  (void)close(parent);
  return status == MINI_OK ? open_folder(root, whole, fd, err) : status;
}

mini_status mini_local_open_parent(const mini_local_root *root, const char *path, bool make,
                                   int *fd, const char **name, mini_error *err) {
  if (!*path) return mini_fail(err, MINI_INVALID_ARGUMENT, "the path is empty");
  char whole[PATH_MAX];
  MINI_TRY(join(root, path, whole, err));
  const char *slash = strrchr(path, '/');
  *name = slash ? slash + 1 : path;
  whole[strlen(whole) - strlen(*name) - 1] = '\0';
  return make ? open_or_make_folder(root, whole, fd, err) : open_folder(root, whole, fd, err);
}
