/* compact and cleanup. */
#include <inttypes.h>

#include "input.h"
#include "number.h"
#include "progress.h"
#include "unicode.h"

static void add_compaction(text *out, const char *path, const mini_change_report *done) {
  add_escaped(out, path, ESCAPE_PLAIN);
  if (done->version == 0) {
    text_add(out, ": nothing to compact\n");
    return;
  }
  text_format(out, ": version %" PRIu64 ", ", done->version);
  add_count_of(out, done->fragments_removed, "fragment");
  text_add(out, " rewritten as ");
  add_count(out, done->fragments_added);
  text_add(out, "\n");
}

static mini_status compact(input *in, const request *asked, text *out, mini_error *err) {
  mini_change_report done = MINI_INIT(mini_change_report);
  mini_change_options options = MINI_INIT(mini_change_options);
  options.cancel.requested = progress_interrupted;
  options.report = &done;
  options.max_rows_per_file = asked->fragment_rows;
  progress bar; /* never drawn: it puts signals off, so that unfinished files are removed */
  progress_begin(&bar, "compacting", asked);
  mini_status status = mini_dataset_compact(in->data.dataset, &options, NULL, err);
  progress_end(&bar);
  if (status == MINI_OK && !asked->quiet) add_compaction(out, asked->operands.items[0], &done);
  return status;
}

outcome run_compact(const request *asked, text *out) { return run_on_input(compact, asked, out); }

static void list_file(void *out, const char *path, uint64_t bytes) {
  (void)bytes;
  add_escaped(out, path, ESCAPE_PLAIN);
  text_add(out, "\n");
}

static void add_cleanup(text *out, const request *asked, const mini_cleanup_report *done) {
  add_escaped(out, asked->operands.items[0], ESCAPE_PLAIN);
  text_add(out, asked->dry_run ? ": would remove " : ": removed ");
  add_count_of(out, done->versions_removed, "version");
  text_add(out, " and ");
  add_count_of(out, done->files_removed, "file");
  text_add(out, " (");
  add_size(out, done->bytes_removed);
  text_add(out, "), keeping ");
  add_count_of(out, done->versions_kept, "version");
  text_add(out, "\n");
}

static mini_status clean_up(input *in, const request *asked, text *out, mini_error *err) {
  mini_cleanup_options options = MINI_INIT(mini_cleanup_options);
  if (asked->has_older_than) options.older_than_seconds = &asked->older_than;
  if (asked->dry_run) options.flags = MINI_CLEANUP_DRY_RUN;
  if (asked->dry_run && !asked->quiet) options.removed = list_file;
  options.state = out;
  mini_cleanup_report done = MINI_INIT(mini_cleanup_report);
  mini_status status = mini_dataset_cleanup(in->data.dataset, &options, &done, err);
  if ((status == MINI_OK || done.files_removed > 0) && !asked->quiet)
    add_cleanup(out, asked, &done);
  return status;
}

outcome run_cleanup(const request *asked, text *out) { return run_on_input(clean_up, asked, out); }
