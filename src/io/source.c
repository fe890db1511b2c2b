#include "io/source.h"

#include "base/error.h"
#include "base/versioned.h"

static mini_status check_source(const mini_source *theirs, mini_source *ours, mini_error *err) {
  MINI_TRY(mini_versioned_read(theirs, ours, sizeof *ours, "mini_source", err));
  if (!ours->read && !ours->submit)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the source has no read callback");
  return mini_check_flags(ours->flags, MINI_SOURCE_LOCAL | MINI_SOURCE_THREAD_SAFE, "mini_source",
                          err);
}

void mini_source_discard(const mini_source *source) {
  if (source && source->struct_size >= offsetof(mini_source, size) && source->close) {
    source->close(source->state);
  }
}

mini_status mini_input_create(mini_context *context, const mini_source *source,
                              mini_shared_store *store, const char *name, mini_input **out,
                              mini_error *err) {
  mini_source ours;
  mini_status status = check_source(source, &ours, err);
  size_t name_size = name ? strlen(name) : 0;
  mini_input *input = *out =
      status == MINI_OK ? mini_alloc_zeroed(context, sizeof *input + name_size + 1, &status) : NULL;
  if (!input) {
    mini_source_discard(source);
    return status != MINI_OK ? status : MINI_NO_MEMORY;
  }
  atomic_init(&input->references, 1);
  input->context = mini_context_retain(context);
  input->source = ours;
  input->store = mini_shared_store_retain(store);
  mini_copy(input->name, name, name_size);
  return MINI_OK;
}

mini_input *mini_input_retain(mini_input *input) {
  atomic_fetch_add_explicit(&input->references, 1, memory_order_relaxed);
  return input;
}

void mini_input_release(mini_input *input) {
  if (!input || atomic_fetch_sub_explicit(&input->references, 1, memory_order_acq_rel) != 1) return;
  mini_context *context = input->context;
  if (input->source.close) input->source.close(input->source.state);
  mini_shared_store_release(input->store);
  mini_free(context, input, sizeof *input + strlen(input->name) + 1);
  mini_context_release(context);
}

mini_status mini_input_locate(const mini_input *input, mini_status status, mini_error *err) {
  if (status > MINI_OK && input->name[0]) mini_error_locate(err, status, "%.300s", input->name);
  return status;
}

mini_status mini_input_check(const mini_input *input, uint64_t offset, uint64_t size,
                             mini_error *err) {
  uint64_t end = input->source.size;
  if (MINI_LIKELY(offset <= end && size <= end - offset)) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "%" PRIu64 " bytes at offset %" PRIu64 " lie outside the file of %" PRIu64
                   " bytes",
                   size, offset, end);
}
