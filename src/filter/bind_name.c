/* Finds the column that a name means, or the nearest that it might have meant. */
#include "filter/ascii.h"
#include "filter/binder.h"
#include "filter/lexer.h"

enum { COMPARED_CHARACTERS = 64 }; /* of two names, in judging how near they are */

/* The small form of a capital letter of the Latin, Greek or Cyrillic alphabet. */
static uint32_t fold_case(uint32_t c) {
  if ((c >= 0xc0 && c <= 0xde && c != 0xd7) || (c >= 0x391 && c <= 0x3ab) ||
      (c >= 0x410 && c <= 0x42f)) {
    return c + 0x20;
  }
  if (c >= 0x400 && c <= 0x40f) return c + 0x50;
  if ((c >= 0x100 && c <= 0x12f) || (c >= 0x14a && c <= 0x177)) return c | 1;
  if ((c >= 0x139 && c <= 0x148) || (c >= 0x179 && c <= 0x17e)) return c + (c & 1);
  return mini_lower(c);
}

static mini_bytes bytes_of(const char *text) {
  return (mini_bytes){(const uint8_t *)text, strlen(text)};
}

static bool equal_but_for_case(mini_bytes a, mini_bytes b) {
  if (a.size != b.size) return false;
  while (a.size > 0 && b.size > 0) {
    if (fold_case(mini_take_character(&a)) != fold_case(mini_take_character(&b))) return false;
  }
  return a.size == b.size;
}

/* Levenshtein's distance, whatever the case, keeping one row of the table. */
static size_t distance(mini_bytes a, mini_bytes b) {
  uint32_t across[COMPARED_CHARACTERS];
  size_t row[COMPARED_CHARACTERS + 1] = {0};
  size_t count = 0;
  for (; b.size > 0 && count < COMPARED_CHARACTERS; count++) {
    across[count] = fold_case(mini_take_character(&b));
    row[count + 1] = count + 1;
  }
  while (a.size > 0 && row[0] < COMPARED_CHARACTERS) {
    uint32_t c = fold_case(mini_take_character(&a));
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < count; i++) {
      size_t best = mini_min(diagonal + (c != across[i]), mini_min(row[i], row[i + 1]) + 1);
      diagonal = row[i + 1];
      row[i + 1] = best;
    }
  }
  return row[count];
}

static const char *nearest_name(const mini_field *parent, const char *name) {
  const char *nearest = "";
  size_t least = SIZE_MAX;
  for (uint32_t i = 0; i < parent->child_count; i++) {
    size_t own = distance(bytes_of(name), bytes_of(parent->children[i].name));
    if (own >= least) continue;
    least = own;
    nearest = parent->children[i].name;
  }
  return nearest;
}

/* A name such as a.b or a-b, of which the lexer takes only `start` for a word; or NULL. */
static const char *name_cut_short(const mini_field *parent, const char *start) {
  size_t length = strlen(start);
  for (uint32_t i = 0; i < parent->child_count; i++) {
    const char *name = parent->children[i].name;
    if (strncmp(name, start, length) == 0 && name[length] && strchr(".-/%+*", name[length])) {
      return name;
    }
  }
  return NULL;
}

static mini_status not_found(mini_binder *b, const mini_field *parent, const mini_term *term) {
  const char *whole = term->spelling == MINI_NAME_BARE ? name_cut_short(parent, term->name) : NULL;
  if (whole) {
    return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, term->position,
                            "there is no column `%.200s`; a name such as `%.200s` needs backticks",
                            term->name, whole);
  }
  const char *nearest = nearest_name(parent, term->name);
  if (parent != b->schema) {
    return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, term->position,
                            "`%s` has no member `%.200s`; the nearest is `%.200s`",
                            mini_field_path(parent).text, term->name, nearest);
  }
  bool may_be_string =
      term->spelling == MINI_NAME_BARE || term->spelling == MINI_NAME_DOUBLE_QUOTED;
  return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, term->position,
                          "there is no column `%.200s`; the nearest is `%.200s`%s", term->name,
                          nearest, may_be_string ? ", and a string needs single quotes" : "");
}

/* How many children have the name, and one of them. */
static size_t find_children(const mini_field *parent, const char *name, bool any_case,
                            const mini_field **out) {
  size_t found = 0;
  for (uint32_t i = 0; any_case && i < parent->child_count; i++) {
    if (!equal_but_for_case(bytes_of(name), bytes_of(parent->children[i].name))) continue;
    *out = &parent->children[i];
    found++;
  }
  return any_case ? found : mini_field_find_child(parent, name, out);
}

static mini_status find_member(mini_binder *b, const mini_field *parent, const mini_term *term,
                               const mini_field **out) {
  size_t found = find_children(parent, term->name, false, out);
  bool any_case = found == 0 && term->spelling == MINI_NAME_BARE;
  if (any_case) found = find_children(parent, term->name, true, out);
  if (found == 0) return not_found(b, parent, term);
  if (found == 1) return MINI_OK;
  return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, term->position,
                          "%zu columns are named `%.200s`%s", found, term->name,
                          any_case ? " in other cases; write it exactly" : "");
}

/* Only a plain struct's members are one value for each row. */
static mini_status check_parent(mini_binder *b, const mini_field *parent, const mini_term *term) {
  if (parent == b->schema) return MINI_OK;
  if (mini_field_is_encoded(parent)) {
    return mini_filter_fail(b->err, MINI_UNSUPPORTED, term->position,
                            "`%s` can only be tested for NULL", mini_field_path(parent).text);
  }
  if (parent->kind == MINI_KIND_STRUCT) return MINI_OK;
  bool is_list = parent->kind == MINI_KIND_LIST || parent->kind == MINI_KIND_FIXED_LIST;
  return mini_filter_fail(
      b->err, is_list ? MINI_UNSUPPORTED : MINI_INVALID_ARGUMENT, term->position,
      is_list ? "`%s` is a list or a map, whose parts cannot be filtered by name"
              : "`%s` is not a struct, and has no members",
      mini_field_path(parent).text);
}

static mini_status find_path(mini_binder *b, const mini_term *term, const mini_field **out) {
  if (mini_field_find(b->schema, term->name, out, b->err) != MINI_OK) {
    return mini_filter_locate(b->err, MINI_INVALID_ARGUMENT, term->position);
  }
  for (const mini_field *above = (*out)->parent; above != b->schema; above = above->parent) {
    MINI_TRY(check_parent(b, above, term));
  }
  return MINI_OK;
}

static mini_status find(mini_binder *b, const mini_term *term, const mini_field **out) {
  if (term->spelling == MINI_NAME_PATH) return find_path(b, term, out);
  const mini_field *parent = b->schema;
  if (term->count > 0) MINI_TRY(find(b, term->arguments[0], &parent));
  MINI_TRY(check_parent(b, parent, term));
  return find_member(b, parent, term, out);
}

mini_status mini_bind_name(mini_binder *b, const mini_term *name, size_t *operand) {
  const mini_field *field = NULL;
  MINI_TRY(find(b, name, &field));
  size_t count = b->operands.size / sizeof(mini_field *);
  for (*operand = 0; *operand < count; ++*operand) {
    if (mini_binder_operand(b, *operand) == field) return MINI_OK;
  }
  return mini_buffer_append(&b->operands, &field, sizeof(mini_field *));
}

mini_status mini_bind_check_quotes(mini_binder *b, const mini_literal *literal) {
  const mini_field *column = NULL;
  const char *text = (const char *)literal->text.data;
  if (!literal->double_quoted || find_children(b->schema, text, false, &column) == 0)
    return MINI_OK;
  return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, literal->position,
                          "\"%.80s\" could be a string or a column; write '%.80s' for the string, "
                          "or `%.80s` for the column",
                          text, text, text);
}

mini_status mini_bind_check_subject(mini_binder *b, const mini_term *subject) {
  if (subject->op != MINI_TERM_LITERAL) return MINI_OK;
  const mini_literal *literal = subject->literals;
  /* A value that was given by a call has no position, and cannot be a slip of the quotes. */
  if (literal->type != MINI_TYPE_STRING || literal->position == 0) return MINI_OK;
  for (uint32_t i = 0; i < b->schema->child_count; i++) {
    const char *name = b->schema->children[i].name;
    if (mini_compare_bytes(literal->text, bytes_of(name)) != 0) continue;
    return mini_filter_fail(b->err, MINI_INVALID_ARGUMENT, literal->position,
                            "'%.80s' is a string, so this tests no column; write `%.80s` for the "
                            "column",
                            name, name);
  }
  return MINI_OK;
}
