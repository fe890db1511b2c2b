#include "choice/hints.h"

#include "base/error.h"

static const char PREFIX[] = "lance-encoding:";

/* Compares with a lower-case word, in any case and whatever the locale. */
static bool is_word(const char *text, const char *word) {
  for (; *word; text++, word++) {
    if (*text != *word && !(*word >= 'a' && *word <= 'z' && *text == *word - 'a' + 'A')) {
      return false;
    }
  }
  return *text == '\0';
}

/* The place of `text` among `words`, counted from 1; 0 if it is not there. */
static uint32_t find_word(const char *text, const char *const *words, size_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (is_word(text, words[i])) return i + 1;
  }
  return 0;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

static bool parse_integer(const char *text, int64_t least, int64_t most, int64_t *out) {
  bool negative = *text == '-';
  if (negative || *text == '+') text++;
  if (!*text) return false;
  uint64_t size = 0;
  for (; is_digit(*text); text++) size = mini_add(mini_mul(size, 10), (uint64_t)(*text - '0'));
  if (*text || size > INT64_MAX) return false;
  *out = negative ? -(int64_t)size : (int64_t)size;
  return *out >= least && *out <= most;
}

/* A decimal number without a sign. strtod() would follow the host's locale. */
static bool parse_number(const char *text, double *out) {
  double digits = 0;
  int64_t exponent = 0;
  bool any = false;
  bool fraction = false;
  for (; is_digit(*text) || (*text == '.' && !fraction); text++) {
    if (*text == '.') {
      fraction = true;
      continue;
    }
    digits = digits * 10 + (*text - '0');
    exponent -= fraction;
    any = true;
  }
  int64_t written = 0;
  if (*text && !((*text == 'e' || *text == 'E') && parse_integer(text + 1, -99, 99, &written))) {
    return false;
  }
  double power = 1;
  exponent += written;
  for (int64_t i = exponent < 0 ? -exponent : exponent; i > 0; i--) power *= 10;
  *out = exponent < 0 ? digits / power : digits * power;
  return any;
}

static bool set_layout(mini_hints *hints, const char *value) {
  static const char *const words[] = {"miniblock", "fullzip"};
  uint32_t found = find_word(value, words, MINI_COUNT_OF(words));
  if (found) hints->layout = (mini_wanted_layout)found;
  return found != 0;
}

/* In the order of MINI_COMPRESSION_*. */
static const char *const compressions[] = {"none", "lz4", "zstd", "fsst"};

static bool set_compression(mini_hints *hints, const char *value) {
  uint32_t found = find_word(value, compressions, MINI_COMPRESSION_FSST);
  if (found) hints->compression = found;
  return found != 0;
}

static bool set_dictionary_compression(mini_hints *hints, const char *value) {
  uint32_t found = find_word(value, compressions, MINI_COMPRESSION_ZSTD);
  if (found) hints->dictionary_compression = found;
  return found != 0;
}

static bool parse_level(const char *value, int *level) {
  int64_t number;
  if (!parse_integer(value, INT32_MIN, INT32_MAX, &number)) return false;
  *level = (int)number;
  return true;
}

static bool set_level(mini_hints *hints, const char *value) {
  return parse_level(value, &hints->compression_level);
}

static bool set_dictionary_level(mini_hints *hints, const char *value) {
  return parse_level(value, &hints->dictionary_compression_level);
}

static bool set_split(mini_hints *hints, const char *value) {
  static const char *const words[] = {"auto", "off", "on"};
  uint32_t found = find_word(value, words, MINI_COUNT_OF(words));
  if (found) hints->split = (mini_switch)(found - 1);
  return found != 0;
}

static bool set_rle_threshold(mini_hints *hints, const char *value) {
  double number;
  if (!parse_number(value, &number) || !(number <= 1)) return false;
  hints->has_rle_threshold = true;
  hints->rle_threshold = number;
  return true;
}

static bool set_size_ratio(mini_hints *hints, const char *value) {
  double number;
  if (!parse_number(value, &number) || !(number > 0 && number <= 1)) return false;
  hints->dictionary_size_ratio = number;
  return true;
}

static bool parse_positive(const char *value, uint64_t *out) {
  int64_t number;
  if (!parse_integer(value, 1, INT64_MAX, &number)) return false;
  *out = (uint64_t)number;
  return true;
}

static bool set_divisor(mini_hints *hints, const char *value) {
  return parse_positive(value, &hints->dictionary_divisor);
}

static bool set_chunk_bytes(mini_hints *hints, const char *value) {
  return parse_positive(value, &hints->chunk_bytes);
}

/* Where Lance refuses a bad value in a field's metadata. Elsewhere it is passed over. */
enum { NOWHERE, ON_TOP_LEVEL_FIELDS, ON_LEAVES };

typedef struct hint {
  const char *key;
  bool (*set)(mini_hints *hints, const char *value);
  const char *expected;
  int strict;
} hint;

static const hint known[] = {
    {"structural-encoding", set_layout, "miniblock or fullzip", ON_TOP_LEVEL_FIELDS},
    {"compression", set_compression, "none, lz4, zstd or fsst", ON_LEAVES},
    {"compression-level", set_level, "an integer", NOWHERE},
    {"bss", set_split, "auto, off or on", NOWHERE},
    {"rle-threshold", set_rle_threshold, "a number from 0 to 1", NOWHERE},
    {"dict-divisor", set_divisor, "a positive integer", NOWHERE},
    {"dict-size-ratio", set_size_ratio, "a number above 0, up to 1", NOWHERE},
    {"dict-values-compression", set_dictionary_compression, "none, lz4 or zstd", NOWHERE},
    {"dict-values-compression-level", set_dictionary_level, "an integer", NOWHERE},
    {"minichunk-size", set_chunk_bytes, "a positive integer", NOWHERE}};

static const hint *find_hint(const char *key) {
  for (size_t i = 0; i < MINI_COUNT_OF(known); i++) {
    if (strcmp(key, known[i].key) == 0) return &known[i];
  }
  return NULL;
}

mini_status mini_hints_set(mini_hints *hints, const char *key, const char *value, mini_error *err) {
  const hint *found = find_hint(key);
  if (!found) return mini_fail(err, MINI_INVALID_ARGUMENT, "unknown encoding hint \"%.80s\"", key);
  if (found->set(hints, value)) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "encoding hint %s must be %s, not \"%.80s\"", key,
                   found->expected, value);
}

static bool is_strict(const hint *found, const mini_field *field) {
  if (found->strict == ON_LEAVES) return field->storage != MINI_STORED_NESTED;
  return found->strict == ON_TOP_LEVEL_FIELDS && !(field->parent && field->parent->parent);
}

mini_status mini_hints_for_field(mini_hints *hints, const mini_field *leaf, mini_error *err) {
  /* The root's metadata is the schema's, which steers nothing. */
  if (leaf->parent && leaf->parent->parent) {
    MINI_TRY(mini_hints_for_field(hints, leaf->parent, err));
  }
  for (uint32_t i = 0; i < leaf->metadata_count; i++) {
    const char *key = (const char *)leaf->metadata[i].key.data;
    const char *value = (const char *)leaf->metadata[i].value.data;
    if (strncmp(key, PREFIX, sizeof PREFIX - 1) != 0) continue;
    const hint *found = find_hint(key + sizeof PREFIX - 1);
    if (!found || found->set(hints, value) || !is_strict(found, leaf)) continue;
    return mini_fail(err, MINI_INVALID_ARGUMENT, "field \"%s\": %s must be %s, not \"%.80s\"",
                     mini_field_path(leaf).text, key, found->expected, value);
  }
  return MINI_OK;
}
