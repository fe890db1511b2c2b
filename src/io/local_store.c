/* The ready-made store: a local directory. It holds no descriptor, and its calls share nothing that
 * changes, so it serves any number of threads and survives fork(). */
#define _GNU_SOURCE /* fstatat, struct dirent64 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef __linux__
#include <sys/syscall.h>
#endif

#include "base/error.h"
#include "base/versioned.h"
#include "io/descriptor.h"
#include "io/local.h"
#include "io/local_root.h"

#ifdef __APPLE__
#define st_mtim st_mtimespec
#endif

typedef struct local_store {
  mini_arena arena; /* holds this */
  mini_local_root root;
} local_store;

static mini_status open_object(void *state, const mini_open_request *request, mini_source *out,
                               mini_error *err) {
  const mini_local_root *root = &((local_store *)state)->root;
  int fd = -1;
  MINI_TRY(mini_local_open(root, request->path, &fd, err));
  return mini_source_adopt_fd(fd, *request->path ? request->path : root->path, out, err);
}

/* Whether the listing is to go on. A symbolic link is never a folder, so that nobody who walks the
 * tree is led through one, and nothing is told of what it points to. */
static bool visit_entry(int folder, const char *name, unsigned type,
                        const mini_list_request *request) {
  if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) return true;
  mini_store_entry entry = {.struct_size = sizeof entry,
                            .name = name,
                            .size = MINI_SIZE_UNKNOWN,
                            .is_folder = type == DT_DIR};
  struct stat found;
  if (type == DT_UNKNOWN || (request->flags & MINI_LIST_DETAILS)) {
    if (fstatat(folder, name, &found, AT_SYMLINK_NOFOLLOW) == 0) {
      entry.is_folder = S_ISDIR(found.st_mode);
      if (S_ISREG(found.st_mode)) entry.size = (uint64_t)found.st_size;
      entry.modified_ns = mini_nanoseconds(found.st_mtim.tv_sec, found.st_mtim.tv_nsec);
    } else if (errno == ENOENT) {
      return true; /* removed meanwhile */
    }
  }
  return request->visit(request->visitor, &entry) == 0;
}

/* Closes `folder`, and gives an errno or 0. */
#ifdef __linux__
static int visit_entries(int folder, const mini_list_request *request) {
  /* readdir() would take its buffer from malloc(), and not from the context. */
  _Alignas(struct dirent64) char buffer[16 << 10];
  long size = 0;
  for (bool wanted = true; wanted;) {
    size = syscall(SYS_getdents64, folder, buffer, sizeof buffer);
    wanted = size > 0 || (size < 0 && errno == EINTR);
    for (long at = 0; wanted && at < size;) {
      const struct dirent64 *entry = (const void *)(buffer + at);
      wanted = visit_entry(folder, entry->d_name, entry->d_type, request);
      at += entry->d_reclen;
    }
  }
  int reason = size < 0 ? errno : 0;
  (void)close(folder);
  return reason;
}
#else
static int visit_entries(int folder, const mini_list_request *request) {
  DIR *stream = fdopendir(folder);
  const struct dirent *entry = NULL;
  while (stream && (errno = 0, entry = readdir(stream)) &&
         visit_entry(folder, entry->d_name, entry->d_type, request)) {
  }
  int reason = entry ? 0 : errno;
  (void)(stream ? closedir(stream) : close(folder));
  return reason;
}
#endif

static mini_status list_folder(void *state, const mini_list_request *request, mini_error *err) {
  const mini_local_root *root = &((local_store *)state)->root;
  int folder = -1;
  MINI_TRY(mini_local_open(root, request->folder, &folder, err));
  int reason = visit_entries(folder, request);
  if (reason == 0) return MINI_OK;
  mini_status status =
      mini_fail_system(err, reason, "cannot list '%.400s/%.200s'", root->path, request->folder);
  return reason == ENOTDIR || reason == ENOENT ? MINI_NOT_FOUND : status;
}

static mini_status create_object(void *state, const mini_create_request *request, mini_sink *out,
                                 mini_error *err) {
  local_store *store = state;
  int folder = -1;
  const char *name = NULL;
  mini_status status =
      mini_local_open_parent(&store->root, request->path, true, &folder, &name, err);
  struct stat root;
  if (status != MINI_OK && stat(store->root.path, &root) == 0 && S_ISREG(root.st_mode)) {
    return mini_fail_system(err, ENOTDIR, "'%.400s' is a single file, and cannot become a dataset",
                            store->root.path);
  }
  MINI_TRY(status);
  uint32_t flags = (request->flags & MINI_CREATE_NO_SYNC ? 0 : MINI_SINK_SYNC) |
                   (request->flags & MINI_CREATE_IF_ABSENT ? MINI_STAGE_IF_ABSENT : 0);
  return mini_sink_in_folder(store->arena.context, folder, name, flags, out, err);
}

/* Removal is not synced: what comes back after a crash is only removed again. */
static mini_status remove_object(void *state, const char *path, mini_error *err) {
  const mini_local_root *root = &((local_store *)state)->root;
  int folder = -1;
  const char *name = NULL;
  MINI_TRY(mini_local_open_parent(root, path, false, &folder, &name, err));
  int reason = unlinkat(folder, name, 0) == 0 ? 0 : errno;
  if (reason == EISDIR || reason == EPERM) {
    if (unlinkat(folder, name, AT_REMOVEDIR) == 0) errno = 0;
    if (errno != ENOTDIR) reason = errno;
  }
  (void)close(folder);
  if (reason == 0) return MINI_OK;
  mini_status status =
      mini_fail_system(err, reason, "cannot remove '%.400s/%.200s'", root->path, path);
  return reason == ENOENT ? MINI_NOT_FOUND : status;
}

static void close_store(void *state) {
  local_store *store = state;
  mini_context *context = store->arena.context;
  mini_arena_free(&store->arena);
  mini_context_release(context);
}

static mini_status create_store(mini_context *context, const char *path, const mini_paths *allowed,
                                mini_store *out, mini_error *err) {
  size_t needed = offsetof(mini_store, location) + sizeof out->location;
  MINI_TRY(mini_check_out_struct(out, needed, "mini_store", err));
  mini_versioned_write(out, &(mini_store){0}, sizeof *out);
  MINI_TRY(mini_context_or_default(context, &context));
  mini_arena arena = mini_arena_empty(context);
  local_store *store = mini_arena_array(&arena, 1, sizeof *store);
  if (!store) {
    mini_context_release(context);
    return mini_arena_failure(&arena);
  }
  store->arena = arena;
  mini_status status = mini_local_root_init(&store->root, path, allowed, &store->arena, err);
  if (status != MINI_OK) {
    close_store(store);
    return status;
  }
  mini_store made = {.state = store,
                     .flags = MINI_STORE_LOCAL | MINI_STORE_CREATES_IF_ABSENT,
                     .open = open_object,
                     .close = close_store,
                     .list = list_folder,
                     .create = create_object,
                     .remove = remove_object,
                     .location = store->root.path};
  mini_versioned_write(out, &made, sizeof made);
  return MINI_OK;
}

mini_status mini_store_from_path(mini_context *context, const char *path,
                                 const mini_paths *allow_paths, mini_store *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  return mini_error_end(err, create_store(context, path, allow_paths, out, err));
}
