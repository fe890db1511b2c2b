#define _DEFAULT_SOURCE /* faccessat, fstatat */
#include "io/replace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/limits.h>
#include <sys/xattr.h>
#endif

#include "base/context.h"
#include "base/error.h"

static bool find_directory(int base, const char *prefix, const char *name, struct stat *out) {
  char path[128];
  (void)snprintf(path, sizeof path, "%s%s", prefix, name);
  return fstatat(base, path, out, 0) == 0 && S_ISDIR(out->st_mode);
}

/* Whether `directory` is, or lies just below, one of the folders that a dataset keeps beside its
 * _versions. Folders are compared by identity, so it does not matter how the path was spelt. */
static bool is_in_dataset(int directory) {
  static const char roots[][8] = {"./", "../", "../../"};
  static const char folders[][16] = {"data",     "_versions",     "_deletions",
                                     "_indices", "_transactions", "_refs"};
  for (size_t up = 1; up < sizeof roots / sizeof *roots; up++) {
    struct stat ours;
    struct stat found;
    if (!find_directory(directory, roots[up], "_versions", &found)) continue;
    if (!find_directory(directory, roots[up - 1], ".", &ours)) continue;
    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++) {
      if (!find_directory(directory, roots[up], folders[i], &found)) continue;
      if (found.st_dev == ours.st_dev && found.st_ino == ours.st_ino) return true;
    }
  }
  return false;
}

#ifdef __linux__
typedef struct attribute_buffers {
  char names[XATTR_LIST_MAX];
  char value[XATTR_SIZE_MAX];
} attribute_buffers;

/* These vouch for the old content, or grant it privileges; writing in place would drop them too. */
static bool describes_content(const char *name) {
  return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
         strcmp(name, "security.evm") == 0;
}

/* Copies either the access control lists, which are the "system." attributes, or all the others.
 * Of the others, one that we have no right to read or set is left out. On failure errno is set. */
static bool copy_attributes(const char *path, int fd, bool access_lists, attribute_buffers *room) {
  ssize_t size = listxattr(path, room->names, sizeof room->names);
  if (size < 0) return errno == ENOTSUP;
  for (const char *name = room->names; name < room->names + size; name += strlen(name) + 1) {
    if ((strncmp(name, "system.", 7) == 0) != access_lists || describes_content(name)) continue;
    ssize_t got = getxattr(path, name, room->value, sizeof room->value);
    if (got >= 0 && fsetxattr(fd, name, room->value, (size_t)got, 0) == 0) continue;
    bool denied = errno == EACCES || errno == EPERM || errno == ENOTSUP;
    if (errno != ENODATA && (access_lists || !denied)) return false;
  }
  return true;
}

static mini_status inherit_attributes(mini_context *context, const char *path, int fd,
                                      mini_error *err) {
  /* The directory's default list has given the new file entries that the old one may not have. */
  (void)fremovexattr(fd, "system.posix_acl_access");
  ssize_t listed = listxattr(path, NULL, 0);
  if (listed == 0 || (listed < 0 && errno == ENOTSUP)) return MINI_OK;
  mini_status status = MINI_OK;
  attribute_buffers *room = mini_alloc(context, sizeof *room, &status);
  if (!room) return status;
  /* The lists go last, since they may take away our right to set the rest. */
  if (!copy_attributes(path, fd, false, room) || !copy_attributes(path, fd, true, room)) {
    status = mini_fail_system(err, errno, "cannot keep the attributes of '%.400s'", path);
  }
  mini_free(context, room, sizeof *room);
  return status;
}
#else
static mini_status inherit_attributes(mini_context *context, const char *path, int fd,
                                      mini_error *err) {
  (void)context, (void)path, (void)fd, (void)err;
  return MINI_OK;
}
#endif

/* As far as we may: only root can give a file away, and some file systems have no modes. */
static mini_status inherit_access(mini_context *context, const char *path, int fd,
                                  const struct stat *old, mini_error *err) {
  bool same_group =
      fchown(fd, old->st_uid, old->st_gid) == 0 || fchown(fd, (uid_t)-1, old->st_gid) == 0;
  MINI_TRY(inherit_attributes(context, path, fd, err));
  /* Another group than the old one gets no more than everyone does. */
  mode_t withheld = same_group ? 0 : S_IRWXG & ~((old->st_mode & S_IRWXO) << 3);
  (void)fchmod(fd, old->st_mode & (S_IRWXU | S_IRWXG | S_IRWXO) & ~withheld);
  return MINI_OK;
}

mini_status mini_prepare_replacement(mini_context *context, const mini_staged_file *file,
                                     const char *path, mini_error *err) {
  assert(file->replaces);
  struct stat old;
  if (fstatat(file->directory, file->name, &old, 0) != 0 ||
      faccessat(file->directory, file->name, W_OK, AT_EACCESS) != 0) {
    if (errno == ENOENT) return MINI_OK; /* it has just been removed */
    return mini_fail_system(err, errno, "cannot replace '%.400s'", path);
  }
  if (is_in_dataset(file->directory)) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "'%.400s' belongs to a Lance dataset, which replacing it would break; write "
                     "to another path, or change the dataset as a whole",
                     path);
  }
  return inherit_access(context, path, file->fd, &old, err);
}
