#define _DEFAULT_SOURCE /* struct winsize */
#include "command.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>

#include "unicode.h"

void list_append(string_list *list, const char *item) {
  list->items = (const char **)grow((void *)list->items, list->count, sizeof(const char *));
  list->items[list->count++] = item;
}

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

/* A refusal of an outside path ends in the library's name for consent, and ours is --allow. */
static text in_our_terms(mini_status status, const char *message) {
  static const char ending[] = " in allow_paths";
  text said = {0};
  text_add(&said, message);
  size_t kept = said.size - strlen(ending);
  if (status == MINI_NOT_ALLOWED && kept < said.size && strcmp(message + kept, ending) == 0) {
    text_truncate(&said, kept);
    text_add(&said, " with --allow");
  }
  return said;
}

outcome conclude(mini_status status, const char *path, const mini_error *err) {
  if (status == MINI_OK) return SUCCEEDED;
  if (status == MINI_CANCELLED) return FAILED; /* the user did it, and knows */
  text message = in_our_terms(status, err->message);
  if (status != MINI_INVALID_ARGUMENT && names_path(err->message, path)) {
    report("%s", text_string(&message));
  } else {
    report("%s: %s", path, text_string(&message));
  }
  text_free(&message);
  return FAILED;
}

mini_status fail(mini_error *err, mini_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(err->message, sizeof err->message, format, arguments);
  va_end(arguments);
  return status;
}

void add_instant(text *out, int64_t nanoseconds) {
  mini_value instant = {.kind = MINI_VALUE_INSTANT, .as_int = nanoseconds / 1000000000};
  char spelled[MINI_VALUE_TEXT_SIZE];
  text_add_bytes(out, spelled, mini_value_print(&instant, spelled, sizeof spelled));
}

void add_format_version(text *out, uint32_t format) {
  text_format(out, "%u.%u", format / 100, format % 100);
}

size_t terminal_width(int fd) {
  struct winsize size = {0};
  return ioctl(fd, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}
