#include "io/store.h"

#include "base/error.h"
#include "base/versioned.h"

static mini_status check_store(const mini_store *theirs, mini_store *ours, mini_error *err) {
  MINI_TRY(mini_versioned_read(theirs, ours, sizeof *ours, "mini_store", err));
  if (!ours->open && !ours->submit_open)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the store has no open callback");
  return mini_check_flags(
      ours->flags,
      MINI_STORE_LOCAL | MINI_STORE_THREAD_SAFE | MINI_STORE_SORTED | MINI_STORE_CREATES_IF_ABSENT,
      "mini_store", err);
}

void mini_store_discard(const mini_store *store) {
  size_t with_close = offsetof(mini_store, close) + sizeof store->close;
  if (store && store->struct_size >= with_close && store->close) store->close(store->state);
}

mini_status mini_shared_store_create(mini_context *context, const mini_store *store,
                                     mini_shared_store **out, mini_error *err) {
  mini_store ours;
  mini_status status = check_store(store, &ours, err);
  mini_shared_store *self = status == MINI_OK ? mini_alloc(context, sizeof *self, &status) : NULL;
  *out = self;
  if (!self) {
    mini_store_discard(store);
    return status;
  }
  atomic_init(&self->references, 1);
  self->context = mini_context_retain(context);
  self->host = ours;
  return MINI_OK;
}

mini_shared_store *mini_shared_store_retain(mini_shared_store *store) {
  if (store) atomic_fetch_add_explicit(&store->references, 1, memory_order_relaxed);
  return store;
}

void mini_shared_store_release(mini_shared_store *store) {
  if (!store || atomic_fetch_sub_explicit(&store->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = store->context;
  if (store->host.close) store->host.close(store->host.state);
  mini_free(context, store, sizeof *store);
  mini_context_release(context);
}

typedef struct listing {
  mini_store_visit visit;
  void *state;
  const mini_cancel *cancel;
  mini_status status;
  bool stop;
  mini_error *err;
} listing;

static mini_status visit_entry(listing *self, const mini_store_entry *given) {
  if (self->cancel) MINI_TRY(mini_check_cancel(self->cancel));
  mini_store_entry entry;
  MINI_TRY(mini_versioned_read(given, &entry, sizeof entry, "mini_store_entry", self->err));
  if (!entry.name) return mini_fail(self->err, MINI_IO, "the store listed an entry with no name");
  return self->visit(self->state, &entry, &self->stop, self->err);
}

static int32_t on_entry(void *visitor, const mini_store_entry *entry) {
  listing *self = visitor;
  if (self->status == MINI_OK && !self->stop) self->status = visit_entry(self, entry);
  return self->status != MINI_OK || self->stop;
}

mini_status mini_store_list(mini_shared_store *store, const char *folder, uint64_t flags,
                            mini_store_visit visit, void *state, const mini_cancel *cancel,
                            mini_error *err) {
  if (!store->host.list)
    return mini_fail(err, MINI_UNSUPPORTED, "the store cannot list \"%.200s\"", folder);
  listing self = {.visit = visit, .state = state, .cancel = cancel, .err = err};
  mini_list_request request = {.struct_size = sizeof request,
                               .folder = folder,
                               .flags = flags,
                               .visit = on_entry,
                               .visitor = &self};
  mini_error theirs;
  mini_error_clear(&theirs);
  mini_status status = store->host.list(store->host.state, &request, &theirs);
  if (self.status != MINI_OK || status == MINI_OK || status == MINI_NOT_FOUND) return self.status;
  *err = theirs;
  mini_status understood = mini_error_from_host(err, status, "store");
  if (status != MINI_NOT_ALLOWED) status = understood;
  mini_error_locate(err, status, "listing \"%.200s\"", folder);
  return status;
}
