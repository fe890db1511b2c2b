/* Text that is being put together, and the only way to standard output. Running out of memory, or
 * failing to write, ends the program. */
#ifndef MINI_TOOLS_TEXT_H
#define MINI_TOOLS_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts zeroed. Once anything was added, `data` ends in a NUL that `size` does not count. */
typedef struct text {
  char *data;
  size_t size;
  size_t capacity;
  size_t wanted;  /* if not 0, what follows this many bytes will be cut and need not be made */
  bool is_output; /* it is printed whenever enough has gathered */
} text;

/* Returns `block` with room for `count` items. */
void *resize(void *block, size_t count, size_t item_size);

/* Returns `block`, which holds `count` items and only ever grew by this call, with room for one
 * more. */
void *grow(void *block, size_t count, size_t item_size);

void text_add_bytes(text *out, const char *bytes, size_t size);
void text_add(text *out, const char *string);
void text_repeat(text *out, const char *string, size_t times);
__attribute__((format(printf, 2, 3))) void text_format(text *out, const char *format, ...);

static inline bool text_is_full(const text *out) { return out->wanted && out->size >= out->wanted; }
static inline const char *text_string(const text *from) { return from->data ? from->data : ""; }

void text_truncate(text *out, size_t size);

/* Both write the text to standard output and empty it. If that is a closed pipe, the first ends the
 * program quietly and the second returns false. */
void text_print(text *out);
bool text_try_print(text *out);

void text_free(text *out);

#endif
