#include "io/store_write.h"

#include "base/error.h"
#include "io/sink.h"

static mini_status from_store(mini_status status, const char *verb, const char *path,
                              mini_error *err) {
  mini_status plain = mini_error_from_host(err, status, "store");
  mini_error_locate(err, plain, "cannot %s '%.300s'", verb, path);
  bool telling = status == MINI_ALREADY_EXISTS || status == MINI_OUTCOME_UNKNOWN ||
                 status == MINI_NOT_ALLOWED || status == MINI_UNSUPPORTED;
  return telling ? status : plain;
}

mini_status mini_store_create(mini_shared_store *store, const char *path, uint64_t size,
                              uint64_t flags, mini_sink *out, mini_error *err) {
  mini_create_request request = {sizeof request, path, size, flags};
  *out = MINI_INIT(mini_sink);
  return from_store(store->host.create(store->host.state, &request, out, err), "create", path, err);
}

mini_status mini_store_put(mini_shared_store *store, const char *path, mini_bytes bytes,
                           uint64_t flags, bool *sent, mini_error *err) {
  assert(bytes.size > 0);
  mini_sink given;
  mini_output output;
  *sent = false;
  MINI_TRY(mini_store_create(store, path, bytes.size, flags, &given, err));
  MINI_TRY(mini_output_open(&output, store->context, &given, err));
  const mini_sink *sink = &output.sink;
  mini_status status = sink->write(sink->state, &bytes, 1, err);
  *sent = status == MINI_OK || status == MINI_OUTCOME_UNKNOWN || !sink->commit;
  if (status == MINI_OK && sink->commit) status = sink->commit(sink->state, err);
  if (status == MINI_UNSUPPORTED) *sent = false; /* a store may learn only now that it cannot */
  mini_output_close(&output);
  return from_store(status, "write", path, err);
}

mini_status mini_store_remove(mini_shared_store *store, const char *path, mini_error *err) {
  mini_status status = store->host.remove(store->host.state, path, err);
  if (status == MINI_OUTCOME_UNKNOWN) status = MINI_IO; /* it can simply be done again */
  if (status != MINI_NOT_FOUND) return from_store(status, "remove", path, err);
  mini_error_clear(err);
  return MINI_OK;
}

void mini_store_try_remove(mini_shared_store *store, const char *path) {
  mini_error ignored;
  mini_error_clear(&ignored);
  (void)mini_store_remove(store, path, &ignored);
}
