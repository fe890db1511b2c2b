#include "dataset/location.h"

#include "base/cursor.h"

/* Splits off what comes before the next `/`, and drops that. */
static mini_bytes take_part(mini_bytes *rest) {
  const uint8_t *slash = memchr(rest->data, '/', rest->size);
  mini_bytes part = {rest->data, slash ? (size_t)(slash - rest->data) : rest->size};
  size_t taken = part.size + (slash != NULL);
  *rest = (mini_bytes){rest->data + taken, rest->size - taken};
  return part;
}

static bool is_dots(mini_bytes part, size_t count) {
  return part.size == count && memcmp(part.data, "..", count) == 0;
}

bool mini_is_path_part(mini_bytes name) {
  return name.size > 0 && !is_dots(name, 1) && !is_dots(name, 2) &&
         !memchr(name.data, '/', name.size) && !memchr(name.data, '\\', name.size) &&
         !memchr(name.data, 0, name.size);
}

bool mini_is_relative_path(mini_bytes path) {
  if (path.size == 0 || path.data[path.size - 1] == '/') return false;
  while (path.size > 0) {
    if (!mini_is_path_part(take_part(&path))) return false;
  }
  return true;
}

/* The length of the scheme before ":/", or 0. */
static size_t scheme_size(mini_bytes location) {
  for (size_t i = 0; i + 1 < location.size; i++) {
    uint8_t c = location.data[i];
    if (c == ':') return location.data[i + 1] == '/' ? i : 0;
    if (!mini_is_alphanumeric(c) && c != '+' && c != '-' && c != '.') break;
  }
  return 0;
}

bool mini_location_is_uri(mini_bytes location) { return scheme_size(location) > 0; }

static int hex_digit(uint8_t c) {
  if ((uint8_t)(c - '0') < 10) return c - '0';
  return (uint8_t)((c | 0x20) - 'a') < 6 ? (c | 0x20) - 'a' + 10 : -1;
}

mini_bytes mini_percent_decode(mini_bytes text, uint8_t *out) {
  size_t size = 0;
  for (size_t i = 0; i < text.size; i++) {
    const uint8_t *at = text.data + i;
    bool escape = *at == '%' && i + 2 < text.size && hex_digit(at[1]) >= 0 && hex_digit(at[2]) >= 0;
    out[size++] = escape ? (uint8_t)(hex_digit(at[1]) * 16 + hex_digit(at[2])) : *at;
    if (escape) i += 2;
  }
  return (mini_bytes){out, size};
}

static bool starts_with(mini_bytes text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

typedef enum path_start { AT_TOP, AT_AUTHORITY, RELATIVE } path_start;

/* Appends "/part" for each part of `path` to the `size` bytes of `out`. `..` takes off the one
 * before, but never an authority; at the start of a relative path it stays. */
static bool append_parts(mini_bytes path, path_start start, char *out, size_t size) {
  size_t depth = 0;
  while (path.size > 0) {
    mini_bytes part = take_part(&path);
    if (part.size == 0 || is_dots(part, 1)) continue;
    bool up = is_dots(part, 2);
    if (up && (depth > 0 || start != RELATIVE)) {
      if (depth-- <= (start == AT_AUTHORITY)) return false;
      while (out[--size] != '/') continue;
    } else {
      depth += !up;
      out[size++] = '/';
      memcpy(out + size, part.data, part.size);
      size += part.size;
    }
  }
  out[size] = '\0';
  return true;
}

static bool normalize_uri(mini_bytes uri, size_t scheme, char *out) {
  uint8_t decoded[MINI_MAX_PATH];
  mini_bytes rest = {uri.data + scheme + 1, uri.size - scheme - 1};
  rest = mini_percent_decode(rest, decoded);
  if (memchr(rest.data, 0, rest.size)) return false;
  for (size_t i = 0; i < scheme; i++)
    out[i] = (char)(mini_is_alphanumeric(uri.data[i]) ? uri.data[i] | 0x20 : uri.data[i]);
  memcpy(out + scheme, ":/", 3);
  if (strcmp(out, "file:/") == 0) {
    mini_bytes host;
    if (starts_with(rest, "//localhost/")) mini_cursor_bytes(&rest, strlen("//localhost"), &host);
    if (!starts_with(rest, "//") || starts_with(rest, "///"))
      return append_parts(rest, AT_TOP, out, 0);
  }
  /* Some clients take a backslash for a `/`, and could then be led upwards. */
  return !memchr(rest.data, '\\', rest.size) && append_parts(rest, AT_AUTHORITY, out, scheme + 2);
}

bool mini_location_normalize(mini_bytes location, char *out) {
  enum { MOST_ADDED = 2 }; /* a `/` and the NUL */
  if (location.size == 0 || location.size > MINI_MAX_PATH - MOST_ADDED ||
      memchr(location.data, 0, location.size)) {
    return false;
  }
  size_t scheme = scheme_size(location);
  if (scheme) return normalize_uri(location, scheme, out);
  if (!append_parts(location, location.data[0] == '/' ? AT_TOP : RELATIVE, out, 0)) return false;
  if (location.data[0] == '/') return true;
  if (out[0] == '\0') return false; /* which would read as the top */
  memmove(out, out + 1, strlen(out));
  return true;
}

const char *mini_location_below(const char *outer, const char *inner) {
  size_t size = strlen(outer);
  if (strncmp(outer, inner, size) != 0) return NULL;
  if (inner[size] == '/') return inner + size + 1;
  return inner[size] == '\0' ? inner + size : NULL;
}
