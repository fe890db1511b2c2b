/* Error messages. Inside the library `err` is never NULL, and starts out with an empty message. A
 * failure may leave it empty, as running out of memory does; the status then speaks for itself. */
#ifndef MINI_BASE_ERROR_H
#define MINI_BASE_ERROR_H

#include "base/common.h"

/* Control characters and invalid UTF-8 in a message are escaped, so names may be passed as they
 * are. Print them with "%.80s", so that a long name cannot crowd out the cause. */
void mini_error_set(mini_error *err, const char *format, ...) MINI_PRINTF(2, 3);

/* Sets the message and gives `status`. A macro, so that static analysis sees the result. */
#define mini_fail(err, status, ...) (mini_error_set(err, __VA_ARGS__), (mini_status)(status))

/* Gives MINI_IO, with the message followed by what `system_error`, an errno, means. */
mini_status mini_fail_system(mini_error *err, int system_error, const char *format, ...)
    MINI_PRINTF(3, 4);

/* Puts "<where>: " before the message of a failure. MINI_OK and internal statuses pass untouched.
 */
void mini_error_locate(mini_error *err, mini_status status, const char *format, ...)
    MINI_PRINTF(3, 4);

static inline void mini_error_clear(mini_error *err) {
  err->system_error = 0;
  err->message[0] = '\0';
}

/* The first step of a public function: gives `err`, or `spare` if that is NULL, cleared. */
static inline mini_error *mini_error_begin(mini_error *err, mini_error *spare) {
  if (!err) err = spare;
  mini_error_clear(err);
  return err;
}

/* The last step of a public function: sees that a failure has a message. */
void mini_error_complete(mini_error *err, mini_status status);
static inline mini_status mini_error_end(mini_error *err, mini_status status) {
  if (status != MINI_OK) mini_error_complete(err, status);
  return status;
}

/* Makes sense of what a host's callback returned: keeps MINI_CANCELLED and the memory statuses,
 * turns any other failure into MINI_IO, and escapes the message. `what` is "source" or "sink". */
mini_status mini_error_from_host(mini_error *err, mini_status status, const char *what);

static inline mini_status mini_check_cancel(const mini_cancel *cancel) {
  return cancel->requested && cancel->requested(cancel->state) ? MINI_CANCELLED : MINI_OK;
}

#endif
