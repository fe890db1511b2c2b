#define _POSIX_C_SOURCE 200809L /* strnlen */
#include "filter/lexer.h"

#include "base/utf8.h"
#include "filter/ascii.h"
#include "filter/filter.h"

typedef struct refusal {
  char text[4];
  char advice[68];
} refusal;

/* What some dialect of SQL has, and the language lacks. Longer forms come before those that they
 * start with. */
static const refusal foreign_symbols[] = {
    {"&&", "write AND"},
    {"&", "write AND; there are no bitwise operators"},
    {"||", "write OR; strings cannot be joined"},
    {"|", "write OR; there are no bitwise operators"},
    {"!~", "write NOT LIKE for a pattern; there are no regular expressions"},
    {"!", "write NOT, or != for inequality"},
    {"~", "write NOT, or LIKE for a pattern; there are no regular expressions"},
    {"^", "there are no powers or bitwise operators"},
    {"**", "there are no powers"},
    {"//", "write /, which truncates integers"},
    {"<=>", "write IS NOT DISTINCT FROM"},
    {"<<", "there are no bitwise operators"},
    {">>", "there are no bitwise operators"},
    {"->", "write a.b for a member of a struct; JSON cannot be looked into"},
    {"::", "write CAST(literal AS type)"},
    {"--", "a filter cannot hold comments"},
    {"/*", "a filter cannot hold comments"},
    {"?", "a filter has no placeholders; build it from values"},
    {"@>", "write array_has_all(list, items)"},
    {"<@", "write array_has_all(list, items)"},
    {"#>", "write a.b for a member of a struct; JSON cannot be looked into"}};

/* What people type or paste for something that SQL spells another way. */
static const refusal mistakes[] = {
    {"===", "write ="},
    {"!==", "write !="},
    {"=>", "write >="},
    {"=<", "write <="},
    {"\u2018", "put a string in plain single quotes ('), not typographic ones"},
    {"\u2019", "put a string in plain single quotes ('), not typographic ones"},
    {"\u201a", "put a string in plain single quotes ('), not typographic ones"},
    {"\u201c", "put a string in plain single quotes ('), not typographic ones"},
    {"\u201d", "put a string in plain single quotes ('), not typographic ones"},
    {"\u201e", "put a string in plain single quotes ('), not typographic ones"},
    {"\u00ab", "put a string in plain single quotes ('), not typographic ones"},
    {"\u00b4", "put a string in plain single quotes ('), not accents"},
    {"\u2013", "write a plain minus sign (-)"},
    {"\u2014", "write a plain minus sign (-)"},
    {"\u2212", "write a plain minus sign (-)"},
    {"\u2260", "write !="},
    {"\u2264", "write <="},
    {"\u2265", "write >="}};

static const char symbols[][3] = {"<=", ">=", "<>", "!=", "==", "=", "<", ">", "(", ")",
                                  "[",  "]",  ",",  ".",  "+",  "-", "*", "/", "%", ";"};

uint32_t mini_take_character(mini_bytes *rest) {
  size_t size = mini_max(1, mini_utf8_character(rest->data, rest->size));
  uint32_t c = size == 1 ? rest->data[0] : rest->data[0] & (0xffU >> (size + 1));
  for (size_t i = 1; i < size; i++) c = c << 6 | (rest->data[i] & 0x3fU);
  *rest = mini_bytes_from(*rest, size);
  return c;
}

/* Unicode's white space, and the invisible marks that come along with pasted text. */
static bool is_blank(uint32_t c) {
  return mini_is_space(c) || c == 0x85 || c == 0xa0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200b) || c == 0x200e || c == 0x200f ||
         (c >= 0x2028 && c <= 0x202f) || c == 0x205f || c == 0x2060 || c == 0x3000 || c == 0xfeff;
}

/* Beyond ASCII, everything but the blocks of punctuation and symbols counts as a letter. */
static bool is_in_word(uint32_t c) {
  if (c < 0x80) return mini_is_letter(c) || mini_is_digit(c) || c == '_';
  if (c < 0xc0) return c == 0xaa || c == 0xb5 || c == 0xba;
  if (c == 0x200c || c == 0x200d) return true; /* the joiners of Persian and Indic words */
  bool is_symbol = c == 0xd7 || c == 0xf7 || (c >= 0x2000 && c <= 0x2bff) ||
                   (c >= 0x3000 && c <= 0x3002) || (c >= 0xff01 && c <= 0xff0f) ||
                   (c >= 0xff1a && c <= 0xff20);
  return !is_symbol && !is_blank(c);
}

/* The size of the run of such characters that `text` starts with. */
static size_t run_of(mini_bytes text, bool (*belongs)(uint32_t)) {
  size_t size = 0;
  for (mini_bytes rest = text; rest.size > 0 && belongs(mini_take_character(&rest));) {
    size = text.size - rest.size;
  }
  return size;
}

static void advance(mini_lexer *lexer, size_t size) {
  for (size_t i = 0; i < size; i++) lexer->position += (lexer->rest.data[i] & 0xc0) != 0x80;
  lexer->rest = mini_bytes_from(lexer->rest, size);
}

mini_status mini_lexer_init(mini_lexer *lexer, const char *text, mini_error *err) {
  mini_bytes all = {(const uint8_t *)text, strnlen(text, (size_t)MINI_FILTER_MAX_TEXT + 1)};
  *lexer = (mini_lexer){all, 1};
  if (all.size > MINI_FILTER_MAX_TEXT) {
    return mini_filter_fail(err, MINI_LIMIT, 0, "the text is longer than %d bytes",
                            MINI_FILTER_MAX_TEXT);
  }
  uint32_t position = 1;
  for (size_t at = 0, size = 0; at < all.size; at += size, position++) {
    size = mini_utf8_character(all.data + at, all.size - at);
    if (size > 0) continue;
    return mini_filter_fail(err, MINI_INVALID_ARGUMENT, position,
                            "the text is not UTF-8; write bytes as X'%02x'", all.data[at]);
  }
  return MINI_OK;
}

/* `start` is where the opening quote is. Inside, a quote is doubled. */
static mini_status measure_quoted(mini_token *token, size_t start, mini_error *err) {
  mini_bytes text = token->text;
  uint8_t quote = text.data[start];
  for (size_t at = start + 1; at < text.size; at++) {
    if (text.data[at] != quote) continue;
    if (at + 1 == text.size || text.data[at + 1] != quote) {
      token->text.size = at + 1;
      return MINI_OK;
    }
    at++;
  }
  return mini_filter_fail(err, MINI_INVALID_ARGUMENT, token->position,
                          "the quote %c is never closed; inside quotes, write it twice", quote);
}

static mini_status measure_number(mini_token *token, size_t size, mini_error *err) {
  mini_bytes after = mini_bytes_from(token->text, size);
  size_t stray = mini_skip(&after, '.');
  stray += run_of(after, is_in_word);
  token->text.size = size + stray;
  if (stray == 0) return MINI_OK;
  return mini_filter_fail(err, MINI_INVALID_ARGUMENT, token->position,
                          "%.*s is not a number; put a string in single quotes, and a name that "
                          "starts with a digit in backticks",
                          MINI_EXCERPT(token->text));
}

/* The size of `prefix` if `text` starts with it, else 0. */
static size_t starts_with(mini_bytes text, const char *prefix) {
  if (text.data[0] != (uint8_t)prefix[0]) return 0;
  size_t size = strlen(prefix);
  return size <= text.size && memcmp(text.data, prefix, size) == 0 ? size : 0;
}

/* Fails with `status` if the token starts with one of `forms` that is longer than `size`. */
static mini_status refuse(const mini_token *token, size_t size, const refusal *forms, size_t count,
                          mini_status status, mini_error *err) {
  for (size_t i = 0; i < count; i++) {
    if (starts_with(token->text, forms[i].text) <= size) continue;
    return mini_filter_fail(err, status, token->position, "%s is not supported: %s", forms[i].text,
                            forms[i].advice);
  }
  return MINI_OK;
}

static mini_status measure_symbol(mini_token *token, mini_error *err) {
  size_t size = 0;
  for (size_t i = 0; i < MINI_COUNT_OF(symbols) && !size; i++) {
    size = starts_with(token->text, symbols[i]);
  }
  MINI_TRY(refuse(token, size, mistakes, MINI_COUNT_OF(mistakes), MINI_INVALID_ARGUMENT, err));
  MINI_TRY(
      refuse(token, size, foreign_symbols, MINI_COUNT_OF(foreign_symbols), MINI_UNSUPPORTED, err));
  mini_bytes rest = token->text;
  uint32_t c = mini_take_character(&rest);
  token->text.size = size ? size : token->text.size - rest.size;
  if (size) return MINI_OK;
  return mini_filter_fail(err, MINI_INVALID_ARGUMENT, token->position,
                          "unexpected character %.*s (U+%04" PRIX32
                          "); a name that holds it needs backticks",
                          MINI_EXCERPT(token->text), c);
}

/* Given a token whose text is all that is left, finds its kind and its end. */
static mini_status measure(mini_token *token, mini_error *err) {
  mini_bytes text = token->text;
  if (text.size == 0) return MINI_OK;
  uint8_t first = text.data[0];
  if (first == '\'' || first == '"' || first == '`') {
    token->kind = first == '\'' ? MINI_TOKEN_STRING : MINI_TOKEN_DOUBLE_QUOTED;
    if (first == '`') token->kind = MINI_TOKEN_BACKTICKED;
    return measure_quoted(token, 0, err);
  }
  if (mini_lower(first) == 'x' && text.size > 1 && text.data[1] == '\'') {
    token->kind = MINI_TOKEN_HEX;
    return measure_quoted(token, 1, err);
  }
  size_t size = mini_number_length(text);
  if (size > 0) {
    token->kind = MINI_TOKEN_NUMBER;
    return measure_number(token, size, err);
  }
  size = run_of(text, is_in_word);
  token->kind = size > 0 ? MINI_TOKEN_WORD : MINI_TOKEN_SYMBOL;
  if (size == 0) return measure_symbol(token, err);
  token->text.size = size;
  return MINI_OK;
}

mini_status mini_lexer_next(mini_lexer *lexer, mini_token *out, mini_error *err) {
  advance(lexer, run_of(lexer->rest, is_blank));
  *out = (mini_token){MINI_TOKEN_END, lexer->position, lexer->rest};
  MINI_TRY(measure(out, err));
  advance(lexer, out->text.size);
  return MINI_OK;
}

/* Decodes in place. */
static bool decode_hex(uint8_t *text, size_t *size) {
  if (*size % 2 != 0) return false;
  *size /= 2;
  for (size_t i = 0; i < *size; i++) {
    int high = mini_hex_digit(text[2 * i]);
    int low = mini_hex_digit(text[2 * i + 1]);
    if (high < 0 || low < 0) return false;
    text[i] = (uint8_t)(16 * high + low);
  }
  return true;
}

mini_status mini_token_content(const mini_token *token, mini_arena *arena, mini_bytes *out,
                               mini_error *err) {
  mini_bytes text = mini_bytes_from(token->text, token->kind == MINI_TOKEN_HEX);
  uint8_t *copy = mini_arena_copy(arena, text.data, text.size);
  if (!copy) return mini_arena_failure(arena);
  *out = (mini_bytes){copy, text.size};
  if (token->kind == MINI_TOKEN_WORD) return MINI_OK;
  size_t size = 0;
  for (size_t at = 1; at + 1 < text.size; at += text.data[at] == text.data[0] ? 2 : 1) {
    copy[size++] = text.data[at];
  }
  if (token->kind == MINI_TOKEN_HEX && !decode_hex(copy, &size)) {
    return mini_filter_fail(err, MINI_INVALID_ARGUMENT, token->position,
                            "%.*s needs two hexadecimal digits for each byte",
                            MINI_EXCERPT(token->text));
  }
  copy[size] = '\0';
  out->size = size;
  return MINI_OK;
}
