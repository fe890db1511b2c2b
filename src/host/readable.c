/* One set of calls for a file and a dataset. */
#define _POSIX_C_SOURCE 200809L
#include <errno.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/versioned.h"

static mini_status open_as_file(const char *path, const mini_dataset_options *options,
                                mini_file **out, mini_error *err) {
  mini_dataset_options ours;
  mini_checkout at;
  mini_file_options file_options;
  MINI_TRY(mini_versioned_read(options, &ours, sizeof ours, "mini_dataset_options", err));
  MINI_TRY(mini_versioned_read(ours.checkout, &at, sizeof at, "mini_checkout", err));
  MINI_TRY(mini_versioned_read(ours.files, &file_options, sizeof file_options, "mini_file_options",
                               err));
  file_options.struct_size = sizeof file_options;
  file_options.context = ours.context;
  /* It is opened first, so that a path that is missing is reported as that. */
  mini_status status = mini_file_open_path(path, &file_options, out, err);
  if (status == MINI_IO && err->system_error == ENOENT) {
    err->system_error = 0;
    return MINI_NOT_FOUND;
  }
  MINI_TRY(status);
  if (!at.version && !at.tag && !at.branch && !at.split.size) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "this is a single file, and only a dataset has versions, tags and branches");
}

mini_status mini_readable_open_path(const char *path, const mini_dataset_options *options,
                                    mini_readable *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = (mini_readable){0};
  struct stat found;
  mini_status status = path && stat(path, &found) == 0 && S_ISDIR(found.st_mode)
                           ? mini_dataset_open_path(path, options, &out->dataset, err)
                           : open_as_file(path, options, &out->file, err);
  if (status != MINI_OK) mini_readable_close(out);
  return mini_error_end(err, status);
}

void mini_readable_close(mini_readable *readable) {
  if (!readable) return;
  mini_file_close(readable->file);
  mini_dataset_close(readable->dataset);
  *readable = (mini_readable){0};
}

uint64_t mini_readable_rows(const mini_readable *readable) {
  return readable->file ? mini_file_rows(readable->file) : mini_dataset_rows(readable->dataset);
}

mini_status mini_readable_check_filter(const mini_readable *readable, const mini_filter *filter,
                                       uint8_t *used, mini_error *err) {
  return readable->file ? mini_file_check_filter(readable->file, filter, used, err)
                        : mini_dataset_check_filter(readable->dataset, filter, used, err);
}

/* Begins a read of a file, with the options that make it give what a dataset would. */
static mini_status begin_file_read(const mini_read_options *given, mini_read_options *ours,
                                   mini_scan **out, mini_error *err) {
  mini_error spare;
  *out = NULL;
  MINI_TRY(mini_versioned_read(given, ours, sizeof *ours, "mini_read_options",
                               mini_error_begin(err, &spare)));
  ours->struct_size = sizeof *ours;
  if (!(ours->flags & MINI_READ_STORED_TYPES)) ours->flags |= MINI_READ_JSON_TEXT;
  return MINI_OK;
}

mini_status mini_readable_scan(const mini_readable *readable, const mini_read_options *options,
                               mini_scan **out, mini_error *err) {
  if (!readable->file) return mini_dataset_scan(readable->dataset, options, out, err);
  mini_read_options ours;
  MINI_TRY(begin_file_read(options, &ours, out, err));
  return mini_file_scan(readable->file, &ours, out, err);
}

mini_status mini_readable_scan_ranges(const mini_readable *readable, const mini_range *ranges,
                                      size_t count, const mini_read_options *options,
                                      mini_scan **out, mini_error *err) {
  if (!readable->file)
    return mini_dataset_scan_ranges(readable->dataset, ranges, count, options, out, err);
  mini_read_options ours;
  MINI_TRY(begin_file_read(options, &ours, out, err));
  return mini_file_scan_ranges(readable->file, ranges, count, &ours, out, err);
}

mini_status mini_readable_take(const mini_readable *readable, const uint64_t *rows, size_t count,
                               const mini_read_options *options, mini_scan **out, mini_error *err) {
  if (!readable->file) {
    return mini_dataset_take(readable->dataset, MINI_TAKE_POSITIONS, rows, count, options, out,
                             err);
  }
  mini_read_options ours;
  MINI_TRY(begin_file_read(options, &ours, out, err));
  return mini_file_take(readable->file, rows, count, &ours, out, err);
}
