/* Makes text from a file safe to print, and measures it in terminal cells. */
#ifndef MINI_TOOLS_UNICODE_H
#define MINI_TOOLS_UNICODE_H

#include "text.h"

/* Every style escapes control characters, line separators and the marks that reorder text. */
typedef enum escape_style {
  ESCAPE_JSON,   /* a JSON string, quotes included; a byte that is not UTF-8 becomes U+FFFD */
  ESCAPE_PLAIN,  /* no quotes; backslashes are doubled, and such a byte becomes \xNN */
  ESCAPE_MESSAGE /* as plain, but backslashes stay: the text may hold escapes already */
} escape_style;

void add_escaped_bytes(text *out, const char *bytes, size_t size, escape_style style);
void add_escaped(text *out, const char *string, escape_style style);

/* Loads the C library's table of character widths. Call it once, before any thread starts. */
void load_character_widths(void);

/* The cells that an escaped string takes. */
size_t display_width(const char *string);

/* Shortens escaped text that is wider than `width`, ending it with an ellipsis. */
void cut_to_width(text *out, size_t width);

#endif
