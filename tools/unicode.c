#define _XOPEN_SOURCE 700 /* wcwidth */
#include "unicode.h"

#include <locale.h>
#include <string.h>
#include <wchar.h>

typedef struct character {
  uint32_t code;
  size_t size;
  bool valid; /* if not, `code` is the one byte that was passed over */
} character;

static character decode(const char *bytes, size_t left) {
  static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const uint8_t *at = (const uint8_t *)bytes;
  character byte = {at[0], 1, at[0] < 0x80};
  if (at[0] < 0xc0 || at[0] >= 0xf8) return byte;
  size_t size = 2U + (at[0] >= 0xe0) + (at[0] >= 0xf0);
  if (size > left) return byte;
  uint32_t code = at[0] & (0x7fU >> size);
  for (size_t i = 1; i < size; i++) {
    if ((at[i] & 0xc0) != 0x80) return byte;
    code = code << 6 | (at[i] & 0x3fU);
  }
  if (code < least[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) return byte;
  return (character){code, size, true};
}

static bool needs_escape(character found, escape_style style) {
  uint32_t code = found.code;
  if (code == '"') return style == ESCAPE_JSON;
  if (code == '\\') return style != ESCAPE_MESSAGE;
  if (code < 0x7f) return code < 0x20;
  if (!found.valid || code < 0xa0) return true;
  /* Unicode's Bidi_Control characters, and with them the separators U+2028 and U+2029. */
  return code == 0x61c || code == 0x200e || code == 0x200f || (code >= 0x2028 && code <= 0x202e) ||
         (code >= 0x2066 && code <= 0x2069);
}

static void add_escape(text *out, character found, escape_style style) {
  if (!found.valid && style != ESCAPE_JSON) {
    text_format(out, "\\x%02x", found.code);
    return;
  }
  switch (found.code) {
    case '"': text_add(out, "\\\""); break;
    case '\\': text_add(out, "\\\\"); break;
    case '\n': text_add(out, "\\n"); break;
    case '\r': text_add(out, "\\r"); break;
    case '\t': text_add(out, "\\t"); break;
    default: text_format(out, "\\u%04x", found.valid ? found.code : 0xfffd); break;
  }
}

void add_escaped_bytes(text *out, const char *bytes, size_t size, escape_style style) {
  enum { RUN_BYTES = 4096 }; /* so that a huge value is printed, or cut, as it goes */
  if (style == ESCAPE_JSON) text_add(out, "\"");
  size_t at = 0;
  while (at < size && !text_is_full(out)) {
    size_t start = at;
    character found = {0};
    bool escape = false;
    while (!escape && at < size && at - start < RUN_BYTES) {
      found = decode(bytes + at, size - at);
      escape = needs_escape(found, style);
      at += found.size;
    }
    text_add_bytes(out, bytes + start, at - start - (escape ? found.size : 0));
    if (escape) add_escape(out, found, style);
  }
  if (style == ESCAPE_JSON) text_add(out, "\"");
}

void add_escaped(text *out, const char *string, escape_style style) {
  add_escaped_bytes(out, string, strlen(string), style);
}

/* The output is UTF-8 whatever the user's locale, so any UTF-8 locale will do. */
void load_character_widths(void) {
  if (!setlocale(LC_CTYPE, "C.UTF-8") && !setlocale(LC_CTYPE, "en_US.UTF-8")) {
    (void)setlocale(LC_CTYPE, "");
  }
}

static size_t character_width(character found) {
  int width = found.code < 0x80 ? 1 : wcwidth((wchar_t)found.code);
  return width < 0 ? 1 : (size_t)width;
}

/* The bytes of the longest start of `string` that takes at most `limit` cells. */
static size_t fit(const char *string, size_t limit, size_t *width) {
  size_t size = strlen(string);
  size_t at = 0;
  *width = 0;
  while (at < size) {
    character found = decode(string + at, size - at);
    size_t cells = character_width(found);
    if (cells > limit - *width) break;
    *width += cells;
    at += found.size;
  }
  return at;
}

size_t display_width(const char *string) {
  size_t width = 0;
  (void)fit(string, SIZE_MAX, &width);
  return width;
}

void cut_to_width(text *out, size_t width) {
  size_t used = 0;
  if (fit(text_string(out), width, &used) == out->size && !text_is_full(out)) return;
  text_truncate(out, fit(text_string(out), width - 1, &used));
  text_add(out, "…");
}
