#include "json/tokens.h"

#include "base/error.h"
#include "base/utf8.h"

/* The letters that may follow a backslash, but for `u`, and what each stands for. */
static const char escape_letters[] = "\"\\bfnrt/";
static const char escaped_bytes[] = "\"\\\b\f\n\r\t/";

/* ---- Strings ---- */

static bool read_hex4(const uint8_t *at, uint32_t *out) {
  *out = 0;
  for (size_t i = 0; i < 4; i++) {
    uint32_t digit = at[i] - (uint32_t)'0';
    uint32_t letter = (at[i] | 0x20U) - 'a';
    if (digit > 9 && letter > 5) return false;
    *out = *out << 4 | (digit <= 9 ? digit : 10 + letter);
  }
  return true;
}

static bool read_utf16_unit(const uint8_t *at, size_t left, uint32_t *out) {
  return left >= 6 && at[0] == '\\' && at[1] == 'u' && read_hex4(at + 2, out);
}

/* The size of the escape at `at`, a backslash, or 0 if it stands for no character. One past U+FFFF
 * is written as two surrogates, and UTF-8 cannot hold either alone. */
static size_t read_escape(const uint8_t *at, size_t left, uint32_t *character) {
  const char *letter = left >= 2 && at[1] ? strchr(escape_letters, at[1]) : NULL;
  if (letter) {
    *character = (uint8_t)escaped_bytes[letter - escape_letters];
    return 2;
  }
  if (!read_utf16_unit(at, left, character)) return 0;
  if (*character < 0xd800 || *character > 0xdfff) return 6;
  uint32_t low = 0;
  if (*character > 0xdbff || !read_utf16_unit(at + 6, left - 6, &low) ||
      low >> 10 != 0xdc00 >> 10) {
    return 0;
  }
  *character = 0x10000 + ((*character & 0x3ff) << 10 | (low & 0x3ff));
  return 12;
}

static size_t put_utf8(uint32_t character, uint8_t *out) {
  static const uint8_t first_marks[] = {0, 0xc0, 0xe0, 0xf0};
  size_t more = (size_t)(character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
  for (size_t i = more; i > 0; i--, character >>= 6) out[i] = 0x80 | (character & 0x3f);
  out[0] = (uint8_t)(first_marks[more] | character);
  return more + 1;
}

mini_status mini_json_unescape(mini_bytes text, mini_buffer *out) {
  MINI_TRY(mini_buffer_reserve(out, text.size)); /* no escape is shorter than its character */
  uint8_t *to = mini_buffer_end(out);
  for (size_t i = 0; i < text.size;) {
    if (text.data[i] != '\\') {
      *to++ = text.data[i++];
      continue;
    }
    uint32_t character = 0;
    size_t size = read_escape(text.data + i, text.size - i, &character);
    assert(size > 0);
    i += size;
    to += put_utf8(character, to);
  }
  out->size = (uint64_t)(to - out->data);
  return MINI_OK;
}

static mini_status append_escape(uint8_t byte, mini_buffer *out) {
  static const char digits[] = "0123456789abcdef";
  const char *known = byte ? strchr(escaped_bytes, byte) : NULL;
  char escape[] = {'\\', 'u', '0', '0', digits[byte >> 4], digits[byte & 15]};
  if (known) escape[1] = escape_letters[known - escaped_bytes];
  return mini_buffer_append(out, escape, known ? 2 : sizeof escape);
}

mini_status mini_json_quote(mini_bytes text, mini_buffer *out) {
  MINI_TRY(mini_buffer_append(out, "\"", 1));
  size_t copied = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint8_t byte = text.data[i];
    if (byte >= ' ' && byte != '"' && byte != '\\') continue;
    MINI_TRY(mini_buffer_append(out, text.data + copied, i - copied));
    MINI_TRY(append_escape(byte, out));
    copied = i + 1;
  }
  if (copied < text.size) MINI_TRY(mini_buffer_append(out, text.data + copied, text.size - copied));
  return mini_buffer_append(out, "\"", 1);
}

bool mini_json_uint64(mini_bytes text, uint64_t *out) {
  *out = 0;
  for (size_t i = 0; i < text.size; i++) {
    uint64_t digit = text.data[i] - (uint64_t)'0';
    if (digit > 9 || *out > (UINT64_MAX - digit) / 10) return false;
    *out = 10 * *out + digit;
  }
  return text.size > 0;
}

/* ---- Tokens ---- */

static mini_status expected(const mini_json_reader *reader, const char *what, mini_error *err) {
  return mini_fail(err, MINI_CORRUPT, "the text is not JSON: %s is expected at byte %zu", what,
                   reader->at);
}

/* The next byte, or 0 at the end, which no rule of the grammar accepts. */
static uint8_t peek(const mini_json_reader *reader) {
  return reader->at < reader->text.size ? reader->text.data[reader->at] : 0;
}

static bool take(mini_json_reader *reader, uint8_t byte) {
  bool found = peek(reader) == byte;
  reader->at += found;
  return found;
}

static void skip_space(mini_json_reader *reader) {
  for (uint8_t c; (c = peek(reader)) == ' ' || c == '\n' || c == '\r' || c == '\t';) reader->at++;
}

static bool take_digits(mini_json_reader *reader) {
  size_t start = reader->at;
  while (peek(reader) >= '0' && peek(reader) <= '9') reader->at++;
  return reader->at > start;
}

static mini_status read_number(mini_json_reader *reader, mini_json_token *out, mini_error *err) {
  size_t start = reader->at;
  take(reader, '-');
  bool valid = take(reader, '0') || take_digits(reader);
  if (valid && take(reader, '.')) valid = take_digits(reader);
  if (valid && (take(reader, 'e') || take(reader, 'E'))) {
    if (!take(reader, '+')) take(reader, '-');
    valid = take_digits(reader);
  }
  if (!valid) return expected(reader, reader->at == start ? "a value" : "a digit", err);
  *out = (mini_json_token){MINI_JSON_NUMBER, {reader->text.data + start, reader->at - start}};
  return MINI_OK;
}

static mini_status read_string(mini_json_reader *reader, mini_json_token *out, mini_error *err) {
  if (!take(reader, '"')) return expected(reader, "a string", err);
  size_t start = reader->at;
  for (uint8_t c; (c = peek(reader)) != '"';) {
    if (c < ' ') return expected(reader, "a closing quote", err);
    const uint8_t *at = reader->text.data + reader->at;
    size_t left = reader->text.size - reader->at;
    uint32_t character;
    size_t size = c == '\\' ? read_escape(at, left, &character) : mini_utf8_character(at, left);
    if (size == 0) return expected(reader, c == '\\' ? "a character's escape" : "UTF-8", err);
    reader->at += size;
  }
  *out = (mini_json_token){MINI_JSON_STRING, {reader->text.data + start, reader->at++ - start}};
  return MINI_OK;
}

static mini_status read_word(mini_json_reader *reader, const char *word, mini_json_kind kind,
                             mini_json_token *out, mini_error *err) {
  size_t size = strlen(word);
  if (reader->text.size - reader->at < size ||
      memcmp(reader->text.data + reader->at, word, size) != 0) {
    return expected(reader, "a value", err);
  }
  reader->at += size;
  out->kind = kind;
  return MINI_OK;
}

static mini_status open_container(mini_json_reader *reader, mini_json_kind kind,
                                  mini_json_token *out, mini_error *err) {
  if (reader->depth == MINI_JSON_MAX_DEPTH) {
    return mini_fail(err, MINI_LIMIT, "the JSON nests more than %d deep", MINI_JSON_MAX_DEPTH);
  }
  reader->at++;
  reader->in_object[reader->depth++] = kind == MINI_JSON_OBJECT;
  reader->state = MINI_JSON_AFTER_OPEN;
  out->kind = kind;
  return MINI_OK;
}

static mini_status read_value(mini_json_reader *reader, mini_json_token *out, mini_error *err) {
  skip_space(reader);
  reader->state = MINI_JSON_AFTER_VALUE;
  switch (peek(reader)) {
    case '[': return open_container(reader, MINI_JSON_ARRAY, out, err);
    case '{': return open_container(reader, MINI_JSON_OBJECT, out, err);
    case '"': return read_string(reader, out, err);
    case 'n': return read_word(reader, "null", MINI_JSON_NULL, out, err);
    case 'f': return read_word(reader, "false", MINI_JSON_FALSE, out, err);
    case 't': return read_word(reader, "true", MINI_JSON_TRUE, out, err);
    default: return read_number(reader, out, err);
  }
}

/* In an array or object, at its start or after one of its values. */
static mini_status read_member(mini_json_reader *reader, mini_json_token *out, mini_error *err) {
  bool in_object = reader->in_object[reader->depth - 1];
  if (take(reader, in_object ? '}' : ']')) {
    reader->depth--;
    reader->state = MINI_JSON_AFTER_VALUE;
    out->kind = MINI_JSON_CLOSE;
    return MINI_OK;
  }
  if (reader->state == MINI_JSON_AFTER_VALUE && !take(reader, ',')) {
    return expected(reader, in_object ? "',' or '}'" : "',' or ']'", err);
  }
  if (!in_object) return read_value(reader, out, err);
  skip_space(reader);
  reader->state = MINI_JSON_AFTER_KEY;
  return read_string(reader, out, err);
}

mini_status mini_json_next(mini_json_reader *reader, mini_json_token *out, mini_error *err) {
  *out = (mini_json_token){.kind = MINI_JSON_END};
  if (reader->state == MINI_JSON_AT_START) return read_value(reader, out, err);
  skip_space(reader);
  if (reader->state == MINI_JSON_AFTER_KEY) {
    return take(reader, ':') ? read_value(reader, out, err) : expected(reader, "':'", err);
  }
  if (reader->depth > 0) return read_member(reader, out, err);
  return reader->at == reader->text.size ? MINI_OK : expected(reader, "the end", err);
}

mini_status mini_json_skip(mini_json_reader *reader, mini_json_token first, mini_error *err) {
  if (first.kind != MINI_JSON_ARRAY && first.kind != MINI_JSON_OBJECT) return MINI_OK;
  for (uint32_t depth = reader->depth; reader->depth >= depth;) {
    MINI_TRY(mini_json_next(reader, &first, err));
  }
  return MINI_OK;
}
