#define _XOPEN_SOURCE 700
#include "input.h"

#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "lancedb.h"

enum { DATASET_COMMANDS = COMMAND_LOG | COMMAND_COMPACT | COMMAND_CLEANUP };

/* Digits are a version, and all else is a tag. "tag:" in front makes digits a tag; no tag has a
 * colon in it. There is no version 0, which the library would take for the latest. */
static mini_checkout checkout_of(const request *asked) {
  mini_checkout at = MINI_INIT(mini_checkout);
  at.branch = asked->branch;
  if (!asked->at) return at;
  if (asked->at[strspn(asked->at, "0123456789")] == '\0')
    at.version = strtoull(asked->at, NULL, 10);
  if (at.version == 0) at.tag = asked->at + (strncmp(asked->at, "tag:", 4) == 0 ? 4 : 0);
  return at;
}

static mini_status open_version(input *in, const request *asked, const char *path,
                                mini_dataset_options options, mini_error *err) {
  mini_checkout at = checkout_of(asked);
  options.checkout = &at;
  mini_status status = mini_readable_open_path(path, &options, &in->data, err);
  if (status != MINI_NOT_FOUND || at.version == 0) return status;
  at.version = 0;
  at.tag = asked->at; /* such as "2024" */
  return mini_readable_open_path(path, &options, &in->data, NULL) == MINI_OK ? MINI_OK : status;
}

static mini_status open_data(input *in, const request *asked, const char *path, mini_error *err) {
  mini_file_options files = MINI_INIT(mini_file_options);
  files.context = in->context;
  files.flags = asked->no_checksums ? MINI_FILE_NO_CHECKSUMS : 0;
  if (asked->command->id == COMMAND_REWRITE) {
    return mini_file_open_path(path, &files, &in->data.file, err);
  }
  size_t moves = asked->moved_from.count;
  char *here = moves > 0 ? realpath(path, NULL) : NULL;
  mini_moved_path *moved_paths = resize(NULL, moves, sizeof *moved_paths);
  for (size_t i = 0; i < moves; i++) {
    moved_paths[i] = (mini_moved_path){asked->moved_from.items[i], here ? here : path};
  }
  mini_dataset_options options = MINI_INIT(mini_dataset_options);
  options.context = in->context;
  options.files = &files;
  options.allow_paths = (mini_paths){asked->allowed.items, asked->allowed.count};
  options.moved_paths = moved_paths;
  options.moved_path_count = moves;
  mini_status status = open_version(in, asked, path, options, err);
  free(moved_paths);
  free(here);
  if (status == MINI_NOT_FOUND) name_tables(path, err);
  return status;
}

mini_status input_open(input *in, const request *asked, const char *path, mini_error *err) {
  *in = (input){.info = MINI_INIT(mini_file_info),
                .dataset_info = MINI_INIT(mini_dataset_info),
                .options = MINI_INIT(mini_read_options)};
  in->columns = (mini_columns){.names = asked->columns.items, .count = asked->columns.count};
  in->options.columns = asked->columns.count > 0 ? &in->columns : NULL;
  in->options.blobs = asked->blobs;

  mini_context_options context_options = MINI_INIT(mini_context_options);
  context_options.threads = asked->threads ? (uint32_t)asked->threads : mini_cpu_count();
  mini_status status = mini_context_create(&context_options, &in->context, err);
  if (status == MINI_OK) status = open_data(in, asked, path, err);
  if (status != MINI_OK) return status;
  if (in->data.dataset) {
    mini_dataset_describe(in->data.dataset, &in->dataset_info);
    return MINI_OK;
  }
  mini_file_describe(in->data.file, &in->info);
  if (!(asked->command->id & DATASET_COMMANDS)) return MINI_OK;
  return fail(err, MINI_INVALID_ARGUMENT, "this is a single file, and %s needs a dataset",
              asked->command->name);
}

void input_close(input *in) {
  mini_readable_close(&in->data);
  mini_context_release(in->context);
}

/* Joins every --where into one filter, or gives NULL if there is none. Reports text that is no
 * filter, and returns false. */
static bool parse_filters(const string_list *filters, mini_filter **out) {
  *out = NULL;
  if (filters->count == 0) return true;
  mini_error err;
  mini_filter_builder *builder = NULL;
  mini_status status = mini_filter_builder_create(NULL, 0, &builder, &err);
  if (status == MINI_OK) {
    mini_expr all = mini_expr_parse(builder, filters->items[0]);
    for (size_t i = 1; i < filters->count; i++) {
      all = mini_expr_binary(builder, MINI_AND, all, mini_expr_parse(builder, filters->items[i]));
    }
    status = mini_filter_builder_finish(builder, all, out, &err);
  }
  if (status != MINI_OK) report("%s", err.message);
  return status == MINI_OK;
}

outcome run_on_input(input_work work, const request *asked, text *out) {
  mini_filter *filter = NULL;
  if (!parse_filters(&asked->filters, &filter)) return MISUSED;
  const char *path = asked->operands.items[0];
  mini_error err;
  input in;
  mini_status status = input_open(&in, asked, path, &err);
  in.options.filter = filter;
  if (status == MINI_OK) status = work(&in, asked, out, &err);
  input_close(&in);
  mini_filter_release(filter);
  if (status != MINI_OK) (void)text_try_print(out); /* what came before a failure shows first */
  return conclude(status, path, &err);
}
