#define _DEFAULT_SOURCE /* struct winsize */
#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "unicode.h"

void report(const char *format, ...) {
  char message[8192]; /* a whole path and a whole mini_error */
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  text line = {0};
  add_escaped(&line, message, ESCAPE_MESSAGE);
  (void)fprintf(stderr, "mini: %s\n", text_string(&line));
  text_free(&line);
}

/* Whether the message has the path in quotes or before a colon, not just the same letters. */
static bool names_path(const char *message, const char *path) {
  const char *found = path[0] ? strstr(message, path) : NULL;
  for (; found; found = strstr(found + 1, path)) {
    char after = found[strlen(path)];
    if ((found == message || strchr("\"' ", found[-1])) && after && strchr("\"':", after)) {
      return true;
    }
  }
  return false;
}

outcome conclude(mini_status status, const char *path, const mini_error *err) {
  if (status == MINI_OK) return SUCCEEDED;
  if (status == MINI_CANCELLED) return FAILED; /* the user did it, and knows */
  if (status != MINI_INVALID_ARGUMENT && names_path(err->message, path)) {
    report("%s", err->message);
  } else {
    report("%s: %s", path, err->message);
  }
  return FAILED;
}

mini_status input_open(input *in, const request *asked, const char *path, mini_error *err) {
  *in = (input){.info = MINI_INIT(mini_file_info), .options = MINI_INIT(mini_read_options)};
  in->columns = (mini_columns){.names = asked->columns.items, .count = asked->columns.count};
  in->options.columns = asked->columns.count > 0 ? &in->columns : NULL;
  in->options.blobs = asked->blobs;

  mini_context_options context_options = MINI_INIT(mini_context_options);
  context_options.threads = asked->threads ? (uint32_t)asked->threads : mini_cpu_count();
  mini_status status = mini_context_create(&context_options, &in->context, err);
  if (status != MINI_OK) return status;

  mini_file_options file_options = MINI_INIT(mini_file_options);
  file_options.context = in->context;
  file_options.flags = asked->no_checksums ? MINI_FILE_NO_CHECKSUMS : 0;
  status = mini_file_open_path(path, &file_options, &in->file, err);
  if (status == MINI_OK) mini_file_describe(in->file, &in->info);
  return status;
}

void input_close(input *in) {
  mini_file_close(in->file);
  mini_context_release(in->context);
}

void add_format_version(text *out, uint32_t format) {
  text_format(out, "%u.%u", format / 100, format % 100);
}

size_t terminal_width(int fd) {
  struct winsize size = {0};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
