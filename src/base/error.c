#define _POSIX_C_SOURCE 200809L /* the strerror_r that returns an int */
#undef _GNU_SOURCE
#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/utf8.h"

enum { MESSAGE_BYTES = sizeof(((mini_error *)0)->message) };

#define SPELL(number) #number
#define VERSION_TEXT(major, minor, patch) SPELL(major) "." SPELL(minor) "." SPELL(patch)

const char *mini_version(void) {
  return VERSION_TEXT(MINI_VERSION_MAJOR, MINI_VERSION_MINOR, MINI_VERSION_PATCH);
}

const char *mini_status_name(mini_status status) {
  switch (status) {
    case MINI_OK: return "success";
    case MINI_INVALID_ARGUMENT: return "invalid argument";
    case MINI_CORRUPT: return "corrupt file";
    case MINI_UNSUPPORTED: return "unsupported";
    case MINI_NO_MEMORY: return "out of memory";
    case MINI_IO: return "I/O error";
    case MINI_LIMIT: return "limit exceeded";
    case MINI_CANCELLED: return "cancelled";
    case MINI_MEMORY_LIMIT: return "the context's memory limit is spent";
    case MINI_NOT_READY: return "not ready";
    case MINI_NOT_FOUND: return "not found";
    case MINI_ALREADY_EXISTS: return "already exists";
    case MINI_CONFLICT: return "conflict with another commit";
    case MINI_OUTCOME_UNKNOWN: return "outcome unknown";
    case MINI_NOT_ALLOWED: return "not allowed";
    default: return "unknown status";
  }
}

/* C0 and C1 controls and DEL, any of which can drive a terminal. */
static bool is_control(const uint8_t *at) {
  return at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

static void set_escaped(mini_error *err, const char *text) {
  const uint8_t *at = (const uint8_t *)text;
  size_t left = strlen(text);
  size_t used = 0;
  while (left > 0 && used + sizeof "\\x00" <= MESSAGE_BYTES) {
    size_t size = mini_utf8_character(at, left);
    if (size == 0 || is_control(at)) {
      size = 1;
      used += (size_t)snprintf(err->message + used, sizeof "\\x00", "\\x%02x", *at);
    } else {
      memcpy(err->message + used, at, size);
      used += size;
    }
    at += size;
    left -= size;
  }
  err->message[used] = '\0';
}

/* Sets "<formatted>: <tail>", or just the first part if `tail` is NULL. */
static void set_joined(mini_error *err, const char *tail, const char *format, va_list arguments) {
  char text[2 * MESSAGE_BYTES];
  (void)vsnprintf(text, MESSAGE_BYTES, format, arguments);
  size_t used = strlen(text);
  if (tail) (void)snprintf(text + used, sizeof text - used, ": %s", tail);
  set_escaped(err, text);
}

void mini_error_set(mini_error *err, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  set_joined(err, NULL, format, arguments);
  va_end(arguments);
}

mini_status mini_fail_system(mini_error *err, int system_error, const char *format, ...) {
  char reason[128];
  if (strerror_r(system_error, reason, sizeof reason) != 0) {
    (void)snprintf(reason, sizeof reason, "error %d", system_error);
  }
  va_list arguments;
  va_start(arguments, format);
  set_joined(err, reason, format, arguments);
  va_end(arguments);
  err->system_error = system_error;
  return MINI_IO;
}

void mini_error_locate(mini_error *err, mini_status status, const char *format, ...) {
  if (status <= MINI_OK) return;
  va_list arguments;
  va_start(arguments, format);
  set_joined(err, err->message[0] ? err->message : mini_status_name(status), format, arguments);
  va_end(arguments);
}

void mini_error_complete(mini_error *err, mini_status status) {
  assert(status > MINI_OK);
  if (!err->message[0]) set_escaped(err, mini_status_name(status));
}

mini_status mini_error_from_host(mini_error *err, mini_status status, const char *what) {
  if (status == MINI_OK) {
    err->message[0] = '\0';
    return MINI_OK;
  }
  if (status != MINI_CANCELLED && status != MINI_NO_MEMORY && status != MINI_MEMORY_LIMIT) {
    status = MINI_IO;
  }
  err->message[MESSAGE_BYTES - 1] = '\0';
  if (err->message[0]) return mini_fail(err, status, "%s", err->message);
  return mini_fail(err, status, "the %s failed: %s", what, mini_status_name(status));
}
