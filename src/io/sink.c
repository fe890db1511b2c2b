#include "io/sink.h"

#include "base/error.h"
#include "base/versioned.h"

/* The sink's writes end at multiples of WRITE_ALIGN in the file. The page cache can then take them
 * in large folios, which on ext4 saves an eighth to a third of the time. */
enum { WRITE_ALIGN = 256 << 10, BUFFER_ALIGN = 64 };

static mini_status check_sink(const mini_sink *theirs, mini_sink *ours, mini_error *err) {
  MINI_TRY(mini_versioned_read(theirs, ours, sizeof *ours, "mini_sink", err));
  if (!ours->write) return mini_fail(err, MINI_INVALID_ARGUMENT, "the sink has no write callback");
  return MINI_OK;
}

mini_status mini_output_open(mini_output *output, mini_context *context, const mini_sink *sink,
                             mini_error *err) {
  *output = (mini_output){.pending = mini_buffer_empty(context)};
  mini_status status = check_sink(sink, &output->sink, err);
  if (status == MINI_OK) return MINI_OK;
  output->sink = (mini_sink){0};
  if (sink && sink->struct_size >= offsetof(mini_sink, close) + sizeof sink->close && sink->close) {
    sink->close(sink->state);
  }
  return status;
}

/* Hands over what is pending and then `more`, in one call. */
static mini_status write_through(mini_output *output, mini_bytes more, mini_error *err) {
  mini_bytes pieces[2];
  size_t count = 0;
  if (output->pending.size > 0) pieces[count++] = mini_buffer_bytes(&output->pending);
  if (more.size > 0) pieces[count++] = more;
  if (count == 0) return MINI_OK;
  mini_status status = output->sink.write(output->sink.state, pieces, count, err);
  output->pending.size = 0;
  return mini_error_from_host(err, status, "sink");
}

mini_status mini_output_append(mini_output *output, mini_bytes bytes, mini_error *err) {
  uint64_t boundary = (output->position + bytes.size) / WRITE_ALIGN * WRITE_ALIGN;
  size_t through = boundary - mini_min(boundary, output->position);
  if (through) MINI_TRY(write_through(output, (mini_bytes){bytes.data, through}, err));
  if (through < bytes.size)
    MINI_TRY(mini_buffer_append(&output->pending, bytes.data + through, bytes.size - through));
  output->position += bytes.size;
  return MINI_OK;
}

mini_status mini_output_buffer(mini_output *output, mini_bytes bytes, uint64_t *offset,
                               mini_error *err) {
  static const uint8_t zeros[BUFFER_ALIGN];
  *offset = mini_round_up(output->position, BUFFER_ALIGN);
  MINI_TRY(mini_output_append(output, (mini_bytes){zeros, *offset - output->position}, err));
  return mini_output_append(output, bytes, err);
}

mini_status mini_output_flush(mini_output *output, mini_error *err) {
  return write_through(output, (mini_bytes){0}, err);
}

mini_status mini_output_commit(mini_output *output, mini_error *err) {
  MINI_TRY(mini_output_flush(output, err));
  if (!output->sink.commit) return MINI_OK;
  return mini_error_from_host(err, output->sink.commit(output->sink.state, err), "sink");
}

void mini_output_close(mini_output *output) {
  if (output->sink.close) output->sink.close(output->sink.state);
  output->sink = (mini_sink){0};
  mini_buffer_free(&output->pending);
}
