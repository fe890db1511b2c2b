/* Text to JSONB. A container gives the sizes of its parts before their bytes, and an object sorts
 * its keys, so the work takes two passes. The first parses the text into a tree of nodes, which
 * know their sizes, and encodes the scalars. The second copies each payload to its place, once. */
#include <float.h>

#include "base/double_text.h"
#include "base/error.h"
#include "json/jsonb.h"

/* Nodes refer to each other by number. The root is 0, so that number also ends a list. An object's
 * list has just its keys: each one's value is the node after it. */
typedef struct node {
  uint32_t entry;
  uint32_t header; /* of a container */
  uint32_t start;  /* a container's first part, or where a scalar lies in `payloads` */
  uint32_t next;   /* in its container */
} node;

typedef struct parser {
  mini_json_reader reader;
  mini_jsonb_encoder *tree;
  mini_error *err;
} parser;

static node *node_at(const mini_jsonb_encoder *tree, uint32_t number) {
  return (node *)tree->nodes.data + number;
}

static uint32_t node_count(const mini_jsonb_encoder *tree) {
  return (uint32_t)(tree->nodes.size / sizeof(node));
}

static uint32_t size_of(const node *part) { return part->entry & MINI_JSONB_MAX_BYTES; }

static mini_bytes payload_of(const mini_jsonb_encoder *tree, const node *scalar) {
  return (mini_bytes){tree->payloads.data + scalar->start, size_of(scalar)};
}

/* ---- Numbers ---- */

enum { LARGEST_EXPONENT = 1000000000 }; /* far past any double, and any count of digits */

static mini_status put_tagged(uint8_t tag, uint64_t value, size_t width, mini_buffer *out) {
  uint8_t bytes[9] = {tag};
  for (size_t i = width; i > 0; i--, value >>= 8) bytes[i] = (uint8_t)value;
  return mini_buffer_append(out, bytes, 1 + width);
}

static mini_status put_integer(uint64_t magnitude, bool negative, mini_buffer *out) {
  if (magnitude == 0) return put_tagged(MINI_JSONB_ZERO, 0, 0, out);
  unsigned bits = negative ? mini_bit_length(magnitude - 1) + 1 : mini_bit_length(magnitude);
  size_t width = 1;
  while (8 * width < bits) width *= 2;
  return negative ? put_tagged(MINI_JSONB_SIGNED, 0 - magnitude, width, out)
                  : put_tagged(MINI_JSONB_UNSIGNED, magnitude, width, out);
}

/* What follows the "e". */
static int64_t read_exponent(mini_bytes text) {
  size_t sign = text.data[0] == '-' || text.data[0] == '+';
  uint64_t size;
  if (!mini_json_uint64((mini_bytes){text.data + sign, text.size - sign}, &size)) size = UINT64_MAX;
  int64_t exponent = (int64_t)mini_min(size, LARGEST_EXPONENT);
  return text.data[0] == '-' ? -exponent : exponent;
}

/* Reads a number without its sign. Gives how many significant digits it has, and leaves `out` unset
 * if that is more than a double has. */
static int read_digits(mini_bytes text, mini_digits *out) {
  uint64_t digits = 0;
  int64_t count = 0;
  int64_t zeros = 0; /* since the last digit that was not one */
  int64_t exponent = 0;
  bool past_point = false;
  size_t i = 0;
  for (; i < text.size && (text.data[i] | 0x20) != 'e'; i++) {
    if (text.data[i] == '.') {
      past_point = true;
      continue;
    }
    exponent -= past_point;
    if (text.data[i] == '0') {
      zeros += digits > 0;
      continue;
    }
    count += zeros + 1;
    if (count > MINI_DOUBLE_DIGITS) return MINI_DOUBLE_DIGITS + 1;
    for (; zeros > 0; zeros--) digits *= 10;
    digits = 10 * digits + (uint64_t)(text.data[i] - '0');
  }
  if (i < text.size) exponent += read_exponent((mini_bytes){text.data + i + 1, text.size - i - 1});
  *out = (mini_digits){digits, digits ? (int32_t)(exponent + zeros) : 0};
  return (int)count;
}

static bool same_digits(mini_digits a, mini_digits b) {
  return a.digits == b.digits && a.exponent == b.exponent;
}

/* A number is kept if it is how its double is printed, to its own length or with the fewest digits.
 * So 0.10000000000000001, which is how "%.17g" prints 0.1, is that double. */
static bool read_double(mini_bytes text, double *out) {
  mini_digits number;
  int count = read_digits(text, &number);
  if (count > MINI_DOUBLE_DIGITS) return false;
  *out = mini_digits_to_double(number);
  if (count == 0 || (count <= DBL_DIG && *out >= DBL_MIN && *out <= DBL_MAX)) return true;
  return *out <= DBL_MAX && (same_digits(number, mini_double_rounded(*out, count)) ||
                             same_digits(number, mini_double_shortest(*out)));
}

static bool is_integer(mini_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < '0' || text.data[i] > '9') return false;
  }
  return true;
}

static mini_status put_number(mini_bytes text, mini_buffer *out, mini_error *err) {
  bool negative = text.data[0] == '-';
  mini_bytes size = {text.data + negative, text.size - negative};
  uint64_t magnitude;
  if (mini_json_uint64(size, &magnitude) && (!negative || magnitude <= (uint64_t)1 << 63)) {
    return put_integer(magnitude, negative, out);
  }
  double value;
  if (!is_integer(size) && read_double(size, &value)) {
    return put_tagged(MINI_JSONB_DOUBLE, mini_load64(&value) | (uint64_t)negative << 63, 8, out);
  }
  return mini_fail(
      err, MINI_CORRUPT,
      "JSONB has only 64-bit integers and doubles, so it would change the number %.*s; "
      "write it as a string",
      (int)mini_min(text.size, 80), (const char *)text.data);
}

/* ---- Sorting keys ---- */

static int compare_keys(const mini_jsonb_encoder *tree, uint32_t first, uint32_t second) {
  mini_bytes a = payload_of(tree, node_at(tree, first));
  mini_bytes b = payload_of(tree, node_at(tree, second));
  int order = memcmp(a.data, b.data, mini_min(a.size, b.size));
  return order ? order : (a.size > b.size) - (a.size < b.size);
}

/* A merge sort. It takes `count` keys, at least one, off the front of `*list`. */
static uint32_t sort_keys(mini_jsonb_encoder *tree, uint32_t *list, uint32_t count) {
  uint32_t sorted = *list;
  if (count == 1) {
    *list = node_at(tree, sorted)->next;
    node_at(tree, sorted)->next = 0;
    return sorted;
  }
  uint32_t a = sort_keys(tree, list, count / 2);
  uint32_t b = sort_keys(tree, list, count - count / 2);
  uint32_t *end = &sorted;
  while (a && b) {
    uint32_t *least = compare_keys(tree, a, b) <= 0 ? &a : &b;
    *end = *least;
    end = &node_at(tree, *least)->next;
    *least = *end;
  }
  *end = a ? a : b;
  return sorted;
}

static mini_status order_object(parser *self, node *object, uint32_t count) {
  uint32_t list = object->start;
  object->start = sort_keys(self->tree, &list, count);
  for (uint32_t key = object->start, next; (next = node_at(self->tree, key)->next); key = next) {
    if (compare_keys(self->tree, key, next) != 0) continue;
    mini_bytes name = payload_of(self->tree, node_at(self->tree, key));
    return mini_fail(self->err, MINI_CORRUPT, "a JSON object has the key \"%.*s\" twice",
                     (int)mini_min(name.size, 80), (const char *)name.data);
  }
  return MINI_OK;
}

/* ---- Parsing ---- */

static mini_status too_large(mini_error *err) {
  return mini_fail(err, MINI_LIMIT, "a JSON value must be under 256 MiB, as text and as JSONB");
}

static mini_status set_entry(parser *self, uint32_t number, uint32_t type, uint64_t size) {
  if (size > MINI_JSONB_MAX_BYTES) return too_large(self->err);
  node_at(self->tree, number)->entry = type << MINI_JSONB_TYPE_SHIFT | (uint32_t)size;
  return MINI_OK;
}

static mini_status parse_value(parser *self, mini_json_token token);

/* Parses one part of a container, and adds its entry and its payload to the container's size. */
static mini_status parse_part(parser *self, mini_json_token token, uint64_t *size) {
  uint32_t number = node_count(self->tree);
  MINI_TRY(parse_value(self, token));
  *size += 4 + (uint64_t)size_of(node_at(self->tree, number));
  return *size <= MINI_JSONB_MAX_BYTES ? MINI_OK : too_large(self->err);
}

static mini_status parse_container(parser *self, uint32_t number, uint32_t kind) {
  uint64_t size = 4;
  uint32_t count = 0;
  for (uint32_t last = 0;; count++) {
    mini_json_token token;
    MINI_TRY(mini_json_next(&self->reader, &token, self->err));
    if (token.kind == MINI_JSON_CLOSE) break;
    uint32_t *link = last ? &node_at(self->tree, last)->next : &node_at(self->tree, number)->start;
    *link = last = node_count(self->tree);
    MINI_TRY(parse_part(self, token, &size));
    if (kind == MINI_JSONB_ARRAY) continue;
    MINI_TRY(mini_json_next(&self->reader, &token, self->err));
    MINI_TRY(parse_part(self, token, &size));
  }
  node *container = node_at(self->tree, number);
  container->header = kind << MINI_JSONB_KIND_SHIFT | count;
  if (kind == MINI_JSONB_OBJECT && count > 1) MINI_TRY(order_object(self, container, count));
  return set_entry(self, number, MINI_JSONB_CONTAINER, size);
}

static mini_status parse_value(parser *self, mini_json_token token) {
  uint32_t number = node_count(self->tree);
  mini_buffer *payloads = &self->tree->payloads;
  uint64_t start = payloads->size;
  MINI_TRY(mini_buffer_append(&self->tree->nodes, &(node){0}, sizeof(node)));
  switch (token.kind) {
    case MINI_JSON_ARRAY: return parse_container(self, number, MINI_JSONB_ARRAY);
    case MINI_JSON_OBJECT: return parse_container(self, number, MINI_JSONB_OBJECT);
    case MINI_JSON_FALSE: return set_entry(self, number, MINI_JSONB_FALSE, 0);
    case MINI_JSON_TRUE: return set_entry(self, number, MINI_JSONB_TRUE, 0);
    case MINI_JSON_STRING: MINI_TRY(mini_json_unescape(token.text, payloads)); break;
    case MINI_JSON_NUMBER: MINI_TRY(put_number(token.text, payloads, self->err)); break;
    default: return set_entry(self, number, MINI_JSONB_NULL, 0);
  }
  node_at(self->tree, number)->start = (uint32_t)start;
  uint32_t type = token.kind == MINI_JSON_STRING ? MINI_JSONB_STRING : MINI_JSONB_NUMBER;
  return set_entry(self, number, type, payloads->size - start);
}

/* ---- Writing ---- */

static uint8_t *put_word(uint8_t *to, uint32_t word) {
  mini_store32(to, __builtin_bswap32(word));
  return to + 4;
}

static void write_payload(const mini_jsonb_encoder *tree, const node *part, uint8_t *to) {
  if (!part->header) {
    mini_copy(to, payload_of(tree, part).data, size_of(part));
    return;
  }
  /* An object's list is walked twice: for its keys, and then for the node after each. */
  size_t walks = part->header >> MINI_JSONB_KIND_SHIFT == MINI_JSONB_OBJECT ? 2 : 1;
  uint8_t *entry = put_word(to, part->header);
  uint8_t *payload = entry + 4 * walks * (part->header & MINI_JSONB_MAX_BYTES);
  for (uint32_t walk = 0; walk < walks; walk++) {
    for (uint32_t at = part->start; at; at = node_at(tree, at)->next) {
      const node *inner = node_at(tree, at + walk);
      entry = put_word(entry, inner->entry);
      write_payload(tree, inner, payload);
      payload += size_of(inner);
    }
  }
  assert(payload == to + size_of(part));
}

mini_jsonb_encoder mini_jsonb_encoder_empty(mini_context *context) {
  return (mini_jsonb_encoder){mini_buffer_empty(context), mini_buffer_empty(context)};
}

void mini_jsonb_encoder_free(mini_jsonb_encoder *encoder) {
  mini_buffer_free(&encoder->nodes);
  mini_buffer_free(&encoder->payloads);
}

mini_status mini_jsonb_from_text(mini_jsonb_encoder *encoder, mini_bytes text, mini_buffer *out,
                                 mini_error *err) {
  if (text.size > MINI_JSONB_MAX_BYTES) return too_large(err);
  parser self = {.reader = {.text = text}, .tree = encoder, .err = err};
  encoder->nodes.size = 0;
  MINI_TRY(mini_buffer_reset(&encoder->payloads, 0));
  mini_json_token token;
  MINI_TRY(mini_json_next(&self.reader, &token, err));
  MINI_TRY(parse_value(&self, token));
  MINI_TRY(mini_json_next(&self.reader, &token, err));
  const node *root = node_at(encoder, 0);
  uint64_t size = (uint64_t)size_of(root) + (root->header ? 0 : 8);
  MINI_TRY(mini_buffer_reserve(out, size));
  uint8_t *to = mini_buffer_end(out);
  if (!root->header) {
    to = put_word(put_word(to, MINI_JSONB_SCALAR << MINI_JSONB_KIND_SHIFT), root->entry);
  }
  write_payload(encoder, root, to);
  out->size += size;
  return MINI_OK;
}
