#include "io/opening.h"

#include "base/error.h"

/* Takes over the source of a success. A failure names the path. */
static void finish(mini_opening *self, mini_status status, const mini_source *source,
                   const mini_error *theirs) {
  mini_error err;
  mini_error_clear(&err);
  if (theirs && status != MINI_OK) err = *theirs;
  mini_status ours = mini_host_status(status, true, "store", &err);
  if (ours == MINI_OK) {
    ours = mini_input_create(self->store->context, source, self->store, self->path, &self->input,
                             &err);
  }
  if (ours != MINI_OK && !strstr(err.message, self->path))
    mini_error_locate(&err, ours, "%.300s", self->path);
  mini_operation_report(&self->operation, 1, ours, &err);
}

static void perform(mini_operation *operation) {
  mini_opening *self = (mini_opening *)operation;
  const mini_store *host = &self->store->host;
  mini_source source = MINI_INIT(mini_source);
  mini_error err;
  mini_status status =
      host->open(host->state, &self->request, &source, mini_error_begin(NULL, &err));
  finish(self, status, &source, &err);
}

void mini_open_request_done(mini_open_request *request, mini_status status,
                            const mini_source *source, const mini_error *err) {
  finish((mini_opening *)((uint8_t *)request - offsetof(mini_opening, request)), status, source,
         err);
}

static void destroy(mini_operation *operation) {
  mini_opening *self = (mini_opening *)operation;
  mini_input_release(self->input);
  mini_shared_store_release(self->store);
  mini_free(operation->requester->context, self, sizeof *self + strlen(self->path) + 1);
}

static const mini_operation_kind opening_kind = {perform, NULL, destroy};

mini_status mini_opening_create(mini_shared_store *store, mini_requester *requester,
                                const char *path, uint64_t size, uint64_t flags,
                                mini_opening **out) {
  mini_status status = MINI_OK;
  size_t path_size = strlen(path) + 1;
  mini_opening *self = *out =
      mini_alloc_zeroed(requester->context, sizeof *self + path_size, &status);
  if (!self) return mini_alloc_failure(status);
  mini_operation_init(&self->operation, &opening_kind, requester, 1);
  memcpy(self->path, path, path_size);
  self->request =
      (mini_open_request){sizeof self->request, self->path, size, flags, requester->user_data};
  self->store = mini_shared_store_retain(store);
  return MINI_OK;
}

void mini_opening_start(mini_opening *opening) {
  const mini_store *host = &opening->store->host;
  bool local = host->flags & MINI_STORE_LOCAL;
  if (!host->submit_open || (host->open && local)) {
    mini_operation_defer(&opening->operation, !local && (host->flags & MINI_STORE_THREAD_SAFE));
    return;
  }
  mini_operation_begin(&opening->operation);
  host->submit_open(host->state, &opening->request);
}
