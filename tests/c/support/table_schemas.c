/* Schemas from descriptions, and descriptions from dice. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

/* What a schema points to. */
typedef struct spelling {
  char name[32], format[32], styles[8], metadata[512];
  size_t metadata_size;
} spelling;

const char *table_styles(const struct ArrowSchema *schema) {
  return ((const spelling *)schema->private_data)->styles;
}

static int64_t fixed_width(const char *format) {
  if (format[0] == 'w') return strtol(format + 2, NULL, 10);
  if (format[0] == 'd') {
    const char *bits = strchr(strchr(format, ',') + 1, ',');
    return bits ? strtol(bits + 1, NULL, 10) / 8 : 16;
  }
  if (strcmp(format, "tin") == 0) return 16;
  if (format[0] == 't') return strstr("tdD tts ttm tiM", format) ? 4 : 8;
  if (strchr("cC", format[0])) return 1;
  if (strchr("sSe", format[0])) return 2;
  return strchr("iIf", format[0]) ? 4 : 8;
}

table_type table_type_of(const char *format) {
  switch (format[0]) {
    case 'n':
    case 'b': return (table_type){.kind = format[0]};
    case 'u':
    case 'z': return (table_type){'z', format[0] == 'u', 4};
    case 'U':
    case 'Z': return (table_type){'z', format[0] == 'U', 8};
    case 'v': return (table_type){'v', format[1] == 'u', 16};
    case '+': break;
    default: return (table_type){'f', false, fixed_width(format)};
  }
  if (format[1] == 's') return (table_type){'s', false, 1};
  if (format[1] == 'w') return (table_type){'w', false, strtol(format + 3, NULL, 10)};
  return (table_type){'l', false, format[1] == 'L' ? 8 : 4};
}

static void drop(struct ArrowSchema *schema) {
  if (schema && schema->release) schema->release(schema);
  free(schema);
}

static void release_schema(struct ArrowSchema *schema) {
  for (int64_t i = 0; i < schema->n_children; i++) drop(schema->children[i]);
  drop(schema->dictionary);
  free(schema->children);
  free(schema->private_data);
  schema->release = NULL;
}

static spelling *begin_schema(struct ArrowSchema *out) {
  spelling *own = must_allocate(sizeof *own);
  *out = (struct ArrowSchema){.format = own->format,
                              .name = own->name,
                              .flags = ARROW_FLAG_NULLABLE,
                              .release = release_schema,
                              .private_data = own};
  return own;
}

static bool eat(const char **text, char letter) {
  if (**text != letter) return false;
  ++*text;
  return true;
}

static void take_word(const char **text, const char *ends, char *out, size_t room) {
  size_t size = strcspn(*text, ends);
  insist(size < room, "a word of a description is short");
  memcpy(out, *text, size);
  out[size] = '\0';
  *text += size;
}

static void add_text(spelling *own, const char *prefix, const char *text) {
  char *at = own->metadata + own->metadata_size;
  insist(own->metadata_size + 128 < sizeof own->metadata, "a field has little metadata");
  int32_t size = snprintf(at + 4, 120, "%s%s", prefix, text);
  memcpy(at, &size, 4);
  own->metadata_size += 4 + (size_t)size;
}

static void parse_entry(const char **text, spelling *own) {
  char key[48], value[48];
  take_word(text, "=", key, sizeof key);
  insist(eat(text, '='), "a key has a value");
  take_word(text, "}", value, sizeof value);
  insist(eat(text, '}'), "a brace is closed");
  if (own->metadata[0]++ == 0) own->metadata_size = 4;
  add_text(own, strchr(key, ':') ? "" : "lance-encoding:", key);
  add_text(own, "", value);
}

static void parse_fields(const char **text, struct ArrowSchema *parent);

static void parse_type(const char **text, struct ArrowSchema *out) {
  static const char ends[] = "!~{#() ";
  spelling *own = out->private_data;
  take_word(text, ends, own->format, sizeof own->format);
  if (eat(text, '!')) out->flags = 0;
  if (eat(text, '~')) take_word(text, ends, own->styles, sizeof own->styles);
  while (eat(text, '{')) {
    parse_entry(text, own);
    out->metadata = own->metadata;
  }
  if (eat(text, '#')) {
    out->dictionary = must_allocate(sizeof *out);
    begin_schema(out->dictionary);
    out->dictionary->flags = out->flags; /* a null entry would be a null of the field */
    parse_type(text, out->dictionary);
  }
  if (eat(text, '(')) {
    parse_fields(text, out);
    insist(eat(text, ')'), "a bracket is closed");
  }
}

static void parse_fields(const char **text, struct ArrowSchema *parent) {
  /* A field takes at least four characters. */
  parent->children = must_allocate((strlen(*text) / 4 + 1) * sizeof(void *));
  for (*text += strspn(*text, " "); **text && **text != ')'; *text += strspn(*text, " ")) {
    struct ArrowSchema *child = must_allocate(sizeof *child);
    parent->children[parent->n_children++] = child;
    spelling *own = begin_schema(child);
    take_word(text, "=", own->name, sizeof own->name);
    insist(eat(text, '='), "a field has a type");
    parse_type(text, child);
  }
}

void table_schema(const char *description, struct ArrowSchema *out) {
  memcpy(begin_schema(out)->format, "+s", 3);
  out->flags = 0;
  parse_fields(&description, out);
  insist(*description == '\0', "a description is read to its end");
}

/* ---- Random descriptions ---- */

static void put(char *out, const char *text) {
  size_t size = strlen(out);
  insist(size + strlen(text) < TABLE_DESCRIPTION_SIZE, "a description fits");
  memcpy(out + size, text, strlen(text) + 1);
}

#define PICK(d, words) (words)[dice_roll(d, sizeof(words) / sizeof *(words))]

static void put_marks(dice *d, char *out) {
  static const char *const styles[] = {"", "", "", "", "!", "~w", "~s", "!~w"};
  static const char *const hints[] = {"{compression=zstd}",
                                      "{compression=lz4}",
                                      "{compression=fsst}",
                                      "{compression=none}",
                                      "{structural-encoding=fullzip}",
                                      "{structural-encoding=miniblock}",
                                      "{bss=on}{compression=lz4}",
                                      "{rle-threshold=1.0}",
                                      "{dict-divisor=1}",
                                      "{packed=true}",
                                      "{blob=true}",
                                      "{minichunk-size=256}"};
  put(out, PICK(d, styles));
  for (int i = 0; i < 2 && dice_roll(d, 3) == 2; i++) put(out, PICK(d, hints));
}

static void put_type(dice *d, int depth, char *out);

static void put_fields(dice *d, int depth, char *out) {
  static const char *const names[] = {"a=", " b=", " c="};
  uint32_t count = 1 + dice_roll(d, depth > 2 ? 1 : 3);
  for (uint32_t i = 0; i < count && i < sizeof names / sizeof *names; i++) {
    put(out, names[i]);
    put_type(d, depth + 1, out);
  }
}

static void put_type(dice *d, int depth, char *out) {
  static const char *const leaves[] = {
      "i",          "u", "l", "b",   "g",   "c",       "C",   "s",   "S",   "I",     "L",   "e",
      "f",          "z", "U", "Z",   "vu",  "vz",      "n",   "w:3", "w:0", "w:300", "tdD", "d:9,2",
      "d:50,1,256", "u", "Z", "ttu", "tDs", "tsu:UTC", "tiM", "tiD", "tin", "+s"};
  static const char *const keys[] = {"i", "c", "S", "L"};
  static const char *const values[] = {"#u", "#Z", "#l", "#u~0", "#w:3", "#b", "#tdD", "#tin"};
  static const char *const parents[] = {"+l", "+s", "+L", "+w:2", "+m", "+w:1", "+w:9", "+w:0"};
  uint32_t shape = dice_roll(d, depth < 6 ? 9 : 5);
  if (shape < 5) {
    put(out, shape < 4 ? PICK(d, leaves) : PICK(d, keys));
    put_marks(d, out);
    if (shape == 4) put(out, PICK(d, values));
    return;
  }
  const char *parent = PICK(d, parents);
  put(out, parent);
  put_marks(d, out);
  if (parent[1] == 's') {
    put(out, "(");
    put_fields(d, depth, out);
  } else {
    put(out, parent[1] == 'm' ? "(entries=+s!(key=u! value=" : "(item=");
    put_type(d, depth + 1, out);
  }
  put(out, parent[1] == 'm' ? "))" : ")");
}

void table_random_description(dice *d, char out[TABLE_DESCRIPTION_SIZE]) {
  out[0] = '\0';
  put_fields(d, 0, out);
}
