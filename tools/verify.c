#include <inttypes.h>

#include "input.h"
#include "number.h"
#include "progress.h"
#include "unicode.h"

typedef struct watch {
  progress bar;
  const input *in;
} watch;

/* The library polls this as it works, and the bytes read from a file tell how far it is. */
static int32_t poll_progress(void *state) {
  watch *watching = state;
  if (watching->bar.visible && watching->in->data.file) {
    mini_counters counters = MINI_INIT(mini_counters);
    mini_file_counters(watching->in->data.file, &counters);
    progress_show(&watching->bar, counters.bytes, watching->in->info.bytes);
  }
  return progress_interrupted(NULL);
}

static mini_status verify_input(const input *in, const request *asked, mini_error *err) {
  watch watching = {.in = in};
  mini_read_options options = in->options;
  options.cancel = (mini_cancel){poll_progress, &watching};
  progress_begin(&watching.bar, "verifying", asked);
  mini_status status = in->data.file ? mini_file_verify(in->data.file, &options, err)
                                     : mini_dataset_verify(in->data.dataset, &options, err);
  progress_end(&watching.bar);
  return status;
}

static void add_verdict(text *out, const char *path, const input *in) {
  add_escaped(out, path, ESCAPE_PLAIN);
  text_add(out, ": ok, ");
  if (in->data.dataset) text_format(out, "version %" PRIu64 ", ", in->dataset_info.version);
  add_count_of(out, mini_readable_rows(&in->data), "row");
  if (in->options.columns) text_add(out, " of the chosen columns");
  if (in->data.dataset) {
    text_add(out, ", checksums match in the files that have them\n");
  } else if (in->info.has_checksums) {
    text_add(out, ", checksums match\n");
  } else {
    text_add(out, ", but no checksums: a changed value may go unseen\n");
  }
}

outcome run_verify(const request *asked, text *out) {
  outcome result = SUCCEEDED;
  for (size_t i = 0; i < asked->operands.count; i++) {
    const char *path = asked->operands.items[i];
    mini_error err;
    input in;
    mini_status status = input_open(&in, asked, path, &err);
    if (status == MINI_OK) status = verify_input(&in, asked, &err);
    if (status == MINI_OK && !asked->quiet) add_verdict(out, path, &in);
    input_close(&in);
    if (conclude(status, path, &err) != SUCCEEDED) result = FAILED;
    (void)text_try_print(out); /* with nobody reading, the exit code still covers every file */
  }
  return result;
}
