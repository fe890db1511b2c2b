#include "io/source.h"

#include "base/buffer.h"
#include "base/error.h"
#include "base/versioned.h"

static mini_status check_source(const mini_source *theirs, mini_source *ours, mini_error *err) {
  MINI_TRY(mini_versioned_read(theirs, ours, sizeof *ours, "mini_source", err));
  if (!ours->read) return mini_fail(err, MINI_INVALID_ARGUMENT, "the source has no read callback");
  return mini_check_flags(ours->flags, MINI_SOURCE_LOCAL, "mini_source", err);
}

mini_status mini_input_open(mini_input *input, const mini_source *source, mini_error *err) {
  atomic_init(&input->round_trips, 0);
  atomic_init(&input->reads, 0);
  atomic_init(&input->bytes, 0);
  mini_status status = check_source(source, &input->source, err);
  if (status == MINI_OK) return MINI_OK;
  input->source = (mini_source){0};
  if (source && source->struct_size >= offsetof(mini_source, size) && source->close) {
    source->close(source->state);
  }
  return status;
}

void mini_input_close(mini_input *input) {
  if (input->source.close) input->source.close(input->source.state);
  input->source = (mini_source){0};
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

static mini_status call_source(mini_input *input, const mini_read *reads, size_t count,
                               uint64_t bytes, mini_error *err) {
  atomic_fetch_add_explicit(&input->round_trips, 1, memory_order_relaxed);
  atomic_fetch_add_explicit(&input->reads, count, memory_order_relaxed);
  atomic_fetch_add_explicit(&input->bytes, bytes, memory_order_relaxed);
  mini_status status = input->source.read(input->source.state, reads, count, err);
  return mini_error_from_host(err, status, "source");
}

static mini_status cut_reads(const mini_read *reads, size_t count, uint64_t longest,
                             mini_buffer *out) {
  for (size_t i = 0; i < count; i++) {
    for (uint64_t done = 0; done < reads[i].size;) {
      uint64_t size = mini_min(longest, reads[i].size - done);
      mini_read piece = {reads[i].offset + done, size, reads[i].into + done};
      MINI_TRY(mini_buffer_append(out, &piece, sizeof piece));
      done += size;
    }
  }
  return MINI_OK;
}

mini_status mini_input_read(mini_input *input, mini_context *context, const mini_read *reads,
                            size_t count, mini_error *err) {
  if (count == 0) return MINI_OK;
  uint64_t bytes = 0;
  uint64_t longest = 0;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(mini_input_check(input, reads[i].offset, reads[i].size, err));
    bytes += reads[i].size;
    longest = mini_max(longest, reads[i].size);
  }
  uint64_t allowed = input->source.max_read_bytes;
  if (allowed == 0 || longest <= allowed) return call_source(input, reads, count, bytes, err);

  mini_buffer pieces = mini_buffer_empty(context);
  mini_status status = cut_reads(reads, count, allowed, &pieces);
  if (status == MINI_OK) {
    status = call_source(input, (const mini_read *)pieces.data, pieces.size / sizeof(mini_read),
                         bytes, err);
  }
  mini_buffer_free(&pieces);
  return status;
}
