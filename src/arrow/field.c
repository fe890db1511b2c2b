#include "arrow/field.h"

#include "base/error.h"

static mini_bytes text_bytes(const char *text) {
  return (mini_bytes){(const uint8_t *)text, strlen(text)};
}

/* Where a key is repeated the last entry counts, as it does for Lance. */
static mini_metadata_entry *find_entry(const mini_field *field, const char *key) {
  for (uint32_t i = field->metadata_count; i-- > 0;) {
    if (mini_bytes_equal(field->metadata[i].key, text_bytes(key))) return &field->metadata[i];
  }
  return NULL;
}

const mini_bytes *mini_field_metadata(const mini_field *field, const char *key) {
  const mini_metadata_entry *entry = find_entry(field, key);
  return entry ? &entry->value : NULL;
}

mini_status mini_field_set_metadata(mini_field *field, const char *key, const char *value,
                                    mini_arena *arena) {
  const mini_metadata_entry *old = find_entry(field, key);
  uint32_t count = field->metadata_count + (old == NULL);
  mini_metadata_entry *entries = mini_arena_array(arena, count, sizeof *entries);
  mini_bytes key_copy = {mini_arena_copy(arena, key, strlen(key)), strlen(key)};
  mini_bytes value_copy = {mini_arena_copy(arena, value, strlen(value)), strlen(value)};
  if (!entries || !key_copy.data || !value_copy.data) return mini_arena_failure(arena);
  mini_copy(entries, field->metadata, field->metadata_count * sizeof *entries);
  entries[old ? old - field->metadata : count - 1] = (mini_metadata_entry){key_copy, value_copy};
  field->metadata = entries;
  field->metadata_count = count;
  return MINI_OK;
}

void mini_field_link(mini_field *root) {
  root->node_count = 1;
  for (uint32_t i = 0; i < root->child_count; i++) {
    mini_field *child = &root->children[i];
    child->parent = root;
    mini_field_link(child);
    root->node_count += child->node_count;
  }
}

bool mini_field_holds_dictionary(const mini_field *field) {
  if (field->kind == MINI_KIND_DICTIONARY) return true;
  for (uint32_t i = 0; i < field->child_count; i++) {
    if (mini_field_holds_dictionary(&field->children[i])) return true;
  }
  return false;
}

/* ---- Names ---- */

/* One step of a path. Inside backticks, `text` has each backtick of the name doubled. */
typedef struct path_part {
  const char *text;
  size_t size;
  bool quoted;
} path_part;

static path_part whole_name(const char *name) { return (path_part){name, strlen(name), false}; }

static size_t step_at(path_part part, size_t i) {
  return part.quoted && part.text[i] == '`' ? 2 : 1;
}

static bool part_names(path_part part, const char *name) {
  for (size_t i = 0; i < part.size; i += step_at(part, i)) {
    if (*name++ != part.text[i]) return false;
  }
  return *name == '\0';
}

static uint32_t hash_part(path_part part) {
  uint32_t hash = 2166136261U; /* FNV-1a */
  for (size_t i = 0; i < part.size; i += step_at(part, i)) {
    hash = (hash ^ (uint8_t)part.text[i]) * 16777619U;
  }
  return hash ^ (hash >> 16);
}

enum { MOST_CHILDREN_UNINDEXED = 32 };

/* A chained hash table, which names chosen to collide cannot make slow to build. Links are 1 + the
 * number of a child, or 0. */
typedef struct mini_name_index {
  const mini_field *children;
  uint32_t child_count;
  uint32_t mask;
  uint32_t *next;
  uint32_t first[];
} mini_name_index;

mini_status mini_field_index_names(mini_field *root, mini_arena *arena) {
  uint32_t count = root->child_count;
  for (uint32_t i = 0; i < count; i++) MINI_TRY(mini_field_index_names(&root->children[i], arena));
  if (count <= MOST_CHILDREN_UNINDEXED) return MINI_OK;
  uint64_t buckets = mini_floor_pow2(count);
  mini_name_index *index =
      mini_arena_array(arena, 1, sizeof *index + (buckets + count) * sizeof(uint32_t));
  if (!index) return mini_arena_failure(arena);
  index->children = root->children;
  index->child_count = count;
  index->mask = (uint32_t)buckets - 1;
  index->next = index->first + buckets;
  for (uint32_t i = 0; i < count; i++) {
    uint32_t *first = &index->first[hash_part(whole_name(root->children[i].name)) & index->mask];
    index->next[i] = *first;
    *first = i + 1;
  }
  root->names = index;
  return MINI_OK;
}

/* Gives how many children have the name, and one of them. */
static uint32_t find_children(const mini_field *parent, path_part part, const mini_field **out) {
  const mini_name_index *index = parent->names;
  if (index && (index->children != parent->children || index->child_count != parent->child_count)) {
    index = NULL;
  }
  uint32_t found = 0;
  uint32_t link = index ? index->first[hash_part(part) & index->mask] : parent->child_count;
  for (; link != 0; link = index ? index->next[link - 1] : link - 1) {
    if (!part_names(part, parent->children[link - 1].name)) continue;
    *out = &parent->children[link - 1];
    found++;
  }
  return found;
}

uint32_t mini_field_find_child(const mini_field *parent, const char *name, const mini_field **out) {
  return find_children(parent, whole_name(name), out);
}

/* ---- Spelling paths ---- */

/* Counts all that it is given, and keeps what fits in `room`. */
typedef struct speller {
  char *text;
  size_t room;
  size_t size;
} speller;

typedef enum quoting { QUOTE_NONE, QUOTE_WHERE_NEEDED, QUOTE_ALL } quoting;

static void spell(speller *s, char c) {
  if (s->size < s->room) s->text[s->size] = c;
  s->size++;
}

static void spell_path(speller *s, const mini_field *field, quoting how) {
  if (!field->parent) return;
  spell_path(s, field->parent, how);
  if (field->parent->kind == MINI_KIND_DICTIONARY) return;
  if (field->parent->parent) spell(s, '.');
  bool quoted = how == QUOTE_ALL ||
                (how == QUOTE_WHERE_NEEDED && (!field->name[0] || strpbrk(field->name, ".`")));
  if (quoted) spell(s, '`');
  /* A name may be long, and be spelled for each of many columns below it. */
  for (const char *at = field->name; *at && (s->room == 0 || s->size <= s->room); at++) {
    if (quoted && *at == '`') spell(s, '`');
    spell(s, *at);
  }
  if (quoted) spell(s, '`');
}

mini_path mini_field_path(const mini_field *field) {
  mini_path path = {{0}};
  speller s = {path.text, sizeof path.text - 1, 0};
  spell_path(&s, field, QUOTE_NONE);
  if (s.size > s.room) {
    size_t end = sizeof path.text - sizeof "...";
    while (end > 0 && ((uint8_t)path.text[end] & 0xc0) == 0x80) end--;
    memcpy(path.text + end, "...", sizeof "...");
  }
  return path;
}

static const char *allocate_path(const mini_field *field, quoting how, mini_arena *arena) {
  speller measure = {0};
  spell_path(&measure, field, how);
  speller s = {mini_arena_array(arena, measure.size + 1, 1), measure.size, 0};
  if (s.text) spell_path(&s, field, how);
  return s.text;
}

const char *mini_field_quoted_path(const mini_field *field, mini_arena *arena) {
  const char *path = allocate_path(field, QUOTE_WHERE_NEEDED, arena);
  const mini_field *root = field;
  while (root->parent) root = root->parent;
  /* A top-level field named "a.b" would be found in place of the child b of a. */
  const mini_field *rival = NULL;
  if (path && find_children(root, whole_name(path), &rival) > 0 && field->parent != root) {
    return allocate_path(field, QUOTE_ALL, arena);
  }
  return path;
}

/* ---- Finding fields ---- */

/* Splits off the part at `*rest`, which is left at the dot or the end that follows it. */
static bool next_part(const char **rest, path_part *out) {
  const char *at = *rest;
  if (*at != '`') {
    *out = (path_part){at, strcspn(at, "."), false};
    *rest = at + out->size;
    return true;
  }
  const char *start = ++at;
  while (*at && (*at != '`' || at[1] == '`')) at += *at == '`' ? 2 : 1;
  if (!*at) return false;
  *out = (path_part){start, (size_t)(at - start), true};
  *rest = at + 1;
  return at[1] == '.' || at[1] == '\0';
}

static bool has_selectable_item(const mini_field *field) {
  return field->kind == MINI_KIND_LIST ||
         (field->kind == MINI_KIND_FIXED_LIST && field->children->kind == MINI_KIND_STRUCT);
}

/* As find_children(), passing over the items of lists. */
static uint32_t find_below(const mini_field *field, path_part part, const mini_field **out) {
  for (; has_selectable_item(field); field = field->children) {
    if (find_children(field, part, out) > 0) return 1;
  }
  return field->kind == MINI_KIND_STRUCT ? find_children(field, part, out) : 0;
}

static mini_status not_found(const char *path, const mini_field *parent, path_part part,
                             mini_error *err) {
  if (!parent->parent) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no column \"%.200s\"", path);
  }
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "there is no column \"%.200s\": \"%s\" has no field \"%.*s\"", path,
                   mini_field_path(parent).text, (int)mini_min(part.size, 80), part.text);
}

static mini_status ambiguous(const char *path, uint32_t count, mini_error *err) {
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "%" PRIu32 " fields answer to \"%.200s\"; choose one by its field id", count,
                   path);
}

mini_status mini_field_find(const mini_field *root, const char *path, const mini_field **out,
                            mini_error *err) {
  if (!path) return mini_fail(err, MINI_INVALID_ARGUMENT, "a column's name is NULL");
  uint32_t found = find_children(root, whole_name(path), out);
  if (found > 0) return found == 1 ? MINI_OK : ambiguous(path, found, err);
  const mini_field *field = root;
  for (const char *rest = path;; rest++) {
    path_part part;
    if (!next_part(&rest, &part)) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "there is no column \"%.200s\", and as a path its backticks do not pair up",
                       path);
    }
    found = find_below(field, part, out);
    if (found == 0) return not_found(path, field, part, err);
    if (found > 1) return ambiguous(path, found, err);
    if (!*rest) return MINI_OK;
    field = *out;
  }
}

/* Ids nearly always ascend depth first, and can then be searched by halves. */
static const mini_field *find_ascending_id(const mini_field *field, int32_t id) {
  while (field->id != id && field->child_count > 0) {
    uint32_t low = 0;
    for (uint32_t high = field->child_count; high - low > 1;) {
      uint32_t middle = low + (high - low) / 2;
      *(field->children[middle].id <= id ? &low : &high) = middle;
    }
    field = &field->children[low];
  }
  return field->id == id ? field : NULL;
}

static const mini_field *find_any_id(const mini_field *field, int32_t id) {
  const mini_field *found = field->id == id ? field : NULL;
  for (uint32_t i = 0; i < field->child_count && !found; i++) {
    found = find_any_id(&field->children[i], id);
  }
  return found;
}

mini_status mini_field_find_id(const mini_field *root, int32_t id, const mini_field **out,
                               mini_error *err) {
  *out = id >= 0 ? find_ascending_id(root, id) : NULL;
  if (id >= 0 && !*out) *out = find_any_id(root, id);
  if (*out) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "there is no field with the id %" PRId32, id);
}
