#define _DEFAULT_SOURCE /* clock_gettime */
#include "support/memory_store.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "support/tables.h"

typedef struct new_object {
  memory_store *store;
  char path[sizeof((memory_object){0}.path)];
  bool if_absent;
  memory_sink bytes;
  struct new_object *next;
} new_object;

typedef struct open_object {
  memory_store *store;
  uint8_t data[];
} open_object;

/* ---- Objects ---- */

memory_object *memory_store_find(const memory_store *store, const char *path) {
  for (size_t i = 0; i < store->count; i++) {
    if (strcmp(store->objects[i].path, path) == 0) return &store->objects[i];
  }
  return NULL;
}

size_t memory_store_count(const memory_store *store, const char *prefix) {
  size_t count = 0;
  for (size_t i = 0; i < store->count; i++)
    count += strncmp(store->objects[i].path, prefix, strlen(prefix)) == 0;
  return count;
}

static void erase(memory_store *store, const char *path) {
  memory_object *object = memory_store_find(store, path);
  if (!object) return;
  free(object->data);
  *object = store->objects[--store->count];
}

static void insert(memory_store *store, const char *path, mini_bytes bytes, int64_t modified_ns) {
  erase(store, path);
  memory_object *grown = realloc(store->objects, (store->count + 1) * sizeof *grown);
  if (!grown) abort();
  store->objects = grown;
  memory_object *object = &grown[store->count++];
  *object = (memory_object){"", must_allocate(bytes.size + 1), bytes.size, modified_ns};
  (void)snprintf(object->path, sizeof object->path, "%s", path);
  if (bytes.size) memcpy(object->data, bytes.data, bytes.size);
}

static mini_status land(const new_object *object) {
  if (object->if_absent && memory_store_find(object->store, object->path))
    return MINI_ALREADY_EXISTS;
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_REALTIME, &now);
  insert(object->store, object->path, memory_sink_bytes(&object->bytes),
         now.tv_sec * INT64_C(1000000000) + now.tv_nsec);
  return MINI_OK;
}

/* ---- Reading ---- */

static mini_status read_object(void *state, const mini_read *reads, size_t count, mini_error *err) {
  open_object *object = state;
  if (fuse_fails(&object->store->fuse)) return fuse_refusal(err);
  for (size_t i = 0; i < count; i++)
    memcpy(reads[i].into, object->data + reads[i].offset, reads[i].size);
  return MINI_OK;
}

static void close_object(void *state) {
  ((open_object *)state)->store->handles--;
  free(state);
}

static mini_status open_path(void *state, const mini_open_request *request, mini_source *out,
                             mini_error *err) {
  memory_store *store = state;
  if (fuse_fails(&store->fuse)) return fuse_refusal(err);
  const memory_object *found = memory_store_find(store, request->path);
  if (!found) return MINI_NOT_FOUND;
  open_object *object = must_allocate(sizeof *object + found->size);
  object->store = store;
  memcpy(object->data, found->data, found->size);
  store->handles++;
  out->state = object;
  out->read = read_object;
  out->close = close_object;
  out->size = found->size;
  return MINI_OK;
}

/* A folder is listed once for each object in it, so the first of those speaks for it. */
static bool has_earlier_twin(const memory_store *store, size_t number, size_t size) {
  for (size_t i = 0; i < number; i++) {
    if (strncmp(store->objects[i].path, store->objects[number].path, size) == 0) return true;
  }
  return false;
}

static mini_status list_folder(void *state, const mini_list_request *request, mini_error *err) {
  memory_store *store = state;
  if (fuse_fails(&store->fuse)) return fuse_refusal(err);
  size_t skip = strlen(request->folder);
  for (size_t i = 0; i < store->count; i++) {
    memory_object object = store->objects[i];
    if (skip && (strncmp(object.path, request->folder, skip) != 0 || object.path[skip] != '/'))
      continue;
    char *name = object.path + skip + (skip > 0);
    char *slash = strchr(name, '/');
    if (slash && has_earlier_twin(store, i, (size_t)(slash + 1 - object.path))) continue;
    if (slash) *slash = '\0';
    mini_store_entry entry = {sizeof entry, name, object.size, object.modified_ns, slash != NULL};
    if (request->visit(request->visitor, &entry)) break;
  }
  return MINI_OK;
}

/* ---- Writing ---- */

static mini_status write_object(void *state, const mini_bytes *pieces, size_t count,
                                mini_error *err) {
  new_object *object = state;
  if (fuse_fails(&object->store->fuse)) return fuse_refusal(err);
  for (size_t i = 0; i < count; i++) memory_sink_append(&object->bytes, pieces[i]);
  return MINI_OK;
}

static mini_status commit_object(void *state, mini_error *err) {
  new_object *object = state;
  memory_store *store = object->store;
  if (object->if_absent && store->before_claim) store->before_claim(store->state);
  if (!fuse_fails(&store->fuse)) return land(object);
  if (store->fault == FAULT_LATE) {
    new_object *late = must_allocate(sizeof *late);
    *late = *object;
    late->next = store->late;
    store->late = late;
    object->bytes = (memory_sink){0};
    return MINI_OUTCOME_UNKNOWN;
  }
  if (store->fault != FAULT_BEFORE) (void)land(object);
  return store->fault == FAULT_COLLISION && object->if_absent ? MINI_ALREADY_EXISTS
                                                              : fuse_refusal(err);
}

static void free_object(new_object *object) {
  memory_sink_free(&object->bytes);
  free(object);
}

static void close_sink(void *state) {
  ((new_object *)state)->store->handles--;
  free_object(state);
}

static mini_status create_object(void *state, const mini_create_request *request, mini_sink *out,
                                 mini_error *err) {
  memory_store *store = state;
  if (fuse_fails(&store->fuse)) return fuse_refusal(err);
  new_object *object = must_allocate(sizeof *object);
  object->store = store;
  object->if_absent = request->flags & MINI_CREATE_IF_ABSENT;
  insist(strlen(request->path) < sizeof object->path, "the path is too long");
  memcpy(object->path, request->path, strlen(request->path));
  store->handles++;
  *out = (mini_sink){sizeof *out, object, write_object, commit_object, close_sink};
  return MINI_OK;
}

static mini_status remove_object(void *state, const char *path, mini_error *err) {
  memory_store *store = state;
  bool fails = fuse_fails(&store->fuse);
  if (!fails || store->fault != FAULT_BEFORE) erase(store, path);
  return fails ? fuse_refusal(err) : MINI_OK;
}

/* ---- The store ---- */

static void close_store(void *state) { ((memory_store *)state)->handles--; }

mini_store memory_store_of(memory_store *store) {
  store->handles++;
  return (mini_store){.struct_size = sizeof(mini_store),
                      .state = store,
                      .flags = MINI_STORE_CREATES_IF_ABSENT,
                      .open = open_path,
                      .close = close_store,
                      .list = list_folder,
                      .create = create_object,
                      .remove = remove_object};
}

void memory_store_settle(memory_store *store) {
  while (store->late) {
    new_object *object = store->late;
    store->late = object->next;
    (void)land(object);
    free_object(object);
  }
}

memory_store memory_store_copy(const memory_store *store) {
  memory_store copy = {0};
  for (size_t i = 0; i < store->count; i++) {
    const memory_object *object = &store->objects[i];
    insert(&copy, object->path, (mini_bytes){object->data, object->size}, object->modified_ns);
  }
  return copy;
}

void memory_store_free(memory_store *store) {
  insist(store->handles == 0, "a store, source or sink was not closed exactly once");
  memory_store_settle(store);
  for (size_t i = 0; i < store->count; i++) free(store->objects[i].data);
  free(store->objects);
  *store = (memory_store){0};
}
