#define _POSIX_C_SOURCE 200809L
#include "text.h"

#include <errno.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PRINT_BYTES = 1 << 16 };

void *resize(void *block, size_t count, size_t item_size) {
  void *resized = count < SIZE_MAX / item_size ? realloc(block, count * item_size + 1) : NULL;
  if (resized) return resized;
  (void)fputs("mini: out of memory\n", stderr);
  _Exit(EXIT_FAILURE);
}

void *grow(void *block, size_t count, size_t item_size) {
  bool full = (count & (count - 1)) == 0; /* the room is always a power of two */
  return full ? resize(block, count ? 2 * count : 1, item_size) : block;
}

/* Makes room for `size` more bytes and a NUL, and returns where they go. */
static char *extend(text *out, size_t size) {
  if (out->is_output && out->size >= PRINT_BYTES) text_print(out);
  if (size >= out->capacity - out->size) {
    out->capacity = 2 * out->size + size + 64;
    out->data = resize(out->data, out->capacity, 1);
  }
  char *at = out->data + out->size;
  out->size += size;
  at[size] = '\0';
  return at;
}

void text_add_bytes(text *out, const char *bytes, size_t size) {
  if (size > 0) memcpy(extend(out, size), bytes, size);
}

void text_add(text *out, const char *string) { text_add_bytes(out, string, strlen(string)); }

void text_repeat(text *out, const char *string, size_t times) {
  for (size_t i = 0; i < times; i++) text_add(out, string);
}

void text_format(text *out, const char *format, ...) {
  char brief[128];
  va_list arguments;
  va_start(arguments, format);
  int length = vsnprintf(brief, sizeof brief, format, arguments);
  va_end(arguments);
  size_t size = length > 0 ? (size_t)length : 0;
  if (size < sizeof brief) {
    text_add_bytes(out, brief, size);
    return;
  }
  va_start(arguments, format);
  (void)vsnprintf(extend(out, size), size + 1, format, arguments);
  va_end(arguments);
}

void text_truncate(text *out, size_t size) {
  out->size = size;
  if (out->data) out->data[size] = '\0';
}

/* Returns if the write that just failed is worth trying again. */
static void handle_write_failure(void) {
  if (errno == EINTR) return;
  if (errno == EAGAIN) { /* whoever shares the descriptor made it non-blocking */
    (void)poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
    return;
  }
  perror("mini: cannot write to standard output");
  _Exit(EXIT_FAILURE);
}

bool text_try_print(text *out) {
  size_t done = 0;
  while (done < out->size) {
    ssize_t written = write(STDOUT_FILENO, out->data + done, out->size - done);
    if (written >= 0) {
      done += (size_t)written;
    } else if (errno == EPIPE) {
      break;
    } else {
      handle_write_failure();
    }
  }
  bool all = done == out->size;
  text_truncate(out, 0);
  return all;
}

void text_print(text *out) {
  if (!text_try_print(out)) _Exit(EXIT_SUCCESS); /* the reader has all that it wants */
}

void text_free(text *out) {
  free(out->data);
  *out = (text){0};
}
