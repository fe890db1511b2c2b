#include "support/watched_store.h"

#include <stdlib.h>
#include <string.h>

typedef struct watched_source {
  watched_store *store;
  mini_source inner;
} watched_source;

typedef struct deferred {
  mini_open_request *open; /* or else: */
  watched_source *source;
  mini_request *request;
} deferred;

enum { MOST_PENDING = 4096 };

static bool blows(watched_store *self) {
  fuse *f = &self->fuse;
  uint64_t call = ++f->calls;
  return f->fail_at && (call == f->fail_at || (f->stays_blown && call > f->fail_at));
}

static void complete(watched_store *self, deferred work);

static void submit(watched_store *self, deferred work) {
  if (!self->defers) {
    complete(self, work);
    return;
  }
  insist(self->pending_count < MOST_PENDING, "the work in flight is bounded");
  self->pending[self->pending_count++] = work;
}

/* ---- Sources ---- */

static mini_status read_source(void *state, const mini_read *reads, size_t count, mini_error *err) {
  watched_source *self = state;
  return blows(self->store) ? MINI_IO : self->inner.read(self->inner.state, reads, count, err);
}

static void submit_reads(void *state, mini_request *request) {
  watched_source *self = state;
  submit(self->store, (deferred){.source = self, .request = request});
}

static void close_source(void *state) {
  watched_source *self = state;
  self->store->open_sources--;
  if (self->inner.close) self->inner.close(self->inner.state);
  free(self);
}

/* ---- The store ---- */

static void check_path(const char *path) {
  for (const char *part = path; part; part = strchr(part, '/') ? strchr(part, '/') + 1 : NULL) {
    size_t size = strcspn(part, "/");
    insist(size > 2 || strspn(part, ".") < size, "no part of a path is empty, . or ..");
  }
}

static mini_status open_inner(watched_store *self, const mini_open_request *request,
                              mini_source *out, mini_error *err) {
  if (!self->replaced || !strstr(request->path, self->replaced))
    return self->inner.open(self->inner.state, request, out, err);
  if (!self->replacement.data) return MINI_NOT_FOUND;
  return mini_source_from_memory(NULL, self->replacement.data, self->replacement.size, out, err);
}

static mini_status open_object(void *state, const mini_open_request *request, mini_source *out,
                               mini_error *err) {
  watched_store *self = state;
  if (request->path[0]) check_path(request->path);
  if (blows(self)) return MINI_IO;
  mini_source inner = MINI_INIT(mini_source);
  mini_status status = open_inner(self, request, &inner, err);
  if (status != MINI_OK) return status;
  watched_source *source = must_allocate(sizeof *source);
  *source = (watched_source){self, inner};
  self->data_files_opened += strstr(request->path, ".lance") != NULL;
  int open = ++self->open_sources;
  if (open > self->most_open_sources) self->most_open_sources = open;
  *out = (mini_source){.struct_size = sizeof *out,
                       .state = source,
                       .read = self->submits ? NULL : read_source,
                       .submit = self->submits ? submit_reads : NULL,
                       .close = close_source,
                       .size = inner.size,
                       .flags = self->flags & MINI_STORE_LOCAL ? MINI_SOURCE_LOCAL : 0};
  return MINI_OK;
}

static void submit_open(void *state, mini_open_request *request) {
  submit(state, (deferred){.open = request});
}

static void complete(watched_store *self, deferred work) {
  mini_error err = {0};
  if (work.open) {
    mini_source source;
    mini_status status = open_object(self, work.open, &source, &err);
    mini_open_request_done(work.open, status, status == MINI_OK ? &source : NULL, &err);
    return;
  }
  size_t count = work.request->count;
  mini_status status = read_source(work.source, work.request->reads, count, &err);
  for (size_t i = count; i-- > 0;) mini_request_done(work.request, i, status, &err);
}

static mini_status list(void *state, const mini_list_request *request, mini_error *err) {
  watched_store *self = state;
  return blows(self) ? MINI_IO : self->inner.list(self->inner.state, request, err);
}

static void close_store(void *state) {
  watched_store *self = state;
  insist(self->open_sources == 0, "a store is closed after its sources");
  insist(self->pending_count == 0, "a store is closed after its requests");
  self->inner.close(self->inner.state);
  free(self->pending);
  self->pending = NULL;
  self->open_stores--;
}

mini_store watched_store_of(watched_store *self) {
  insist(self->open_stores++ == 0, "a watched store has one handle at a time");
  self->inner = MINI_INIT(mini_store);
  insist(mini_store_from_path(NULL, self->path, NULL, &self->inner, NULL) == MINI_OK,
         "a local store is made");
  if (self->submits) self->pending = must_allocate(MOST_PENDING * sizeof *self->pending);
  return (mini_store){.struct_size = sizeof(mini_store),
                      .state = self,
                      .flags = self->flags,
                      .open = self->submits ? NULL : open_object,
                      .submit_open = self->submits ? submit_open : NULL,
                      .close = close_store,
                      .list = self->cannot_list ? NULL : list,
                      .location = self->inner.location};
}

static void complete_one_of(watched_store *self, size_t count) {
  size_t chosen = dice_roll(&self->dice, (uint32_t)count);
  deferred work = self->pending[chosen];
  memmove(self->pending + chosen, self->pending + chosen + 1,
          (--self->pending_count - chosen) * sizeof work);
  complete(self, work);
}

bool watched_store_step(watched_store *self) {
  if (self->pending_count == 0) return false;
  complete_one_of(self, self->pending_count);
  return true;
}

bool watched_store_round(watched_store *self) {
  size_t count = self->pending_count;
  for (size_t left = count; left > 0; left--) complete_one_of(self, left);
  return count > 0;
}
