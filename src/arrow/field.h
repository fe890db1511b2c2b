/* The tree of fields that describes a table: its Arrow types, and how they map to stored columns.
 * The root is a struct of the top-level fields. A tree lives in one arena and, once built, is only
 * read. */
#ifndef MINI_ARROW_FIELD_H
#define MINI_ARROW_FIELD_H

#include "base/arena.h"

/* The physical shape of a type, and what `width` and `children` mean for it. */
typedef enum mini_kind {
  MINI_KIND_NULL,
  MINI_KIND_BOOL,
  MINI_KIND_FIXED,      /* width: bytes of a value, which may be 0 */
  MINI_KIND_BINARY,     /* strings too; width: bytes of an offset, 4 or 8 */
  MINI_KIND_DICTIONARY, /* width: bytes of a key; one child, the type of the values */
  MINI_KIND_FIXED_LIST, /* width: items in a list; one child */
  MINI_KIND_LIST,       /* maps too; width: bytes of an offset, 4 or 8; one child */
  MINI_KIND_STRUCT
} mini_kind;

/* How the bytes of a MINI_KIND_FIXED value, or of a dictionary's key, are ordered. */
typedef enum mini_number {
  MINI_NUMBER_NONE,   /* as bytes */
  MINI_NUMBER_SIGNED, /* dates, times and durations too */
  MINI_NUMBER_UNSIGNED,
  MINI_NUMBER_FLOAT,
  MINI_NUMBER_DECIMAL
} mini_number;

/* How a field is stored. */
typedef enum mini_storage {
  MINI_STORED_NESTED,  /* in its children's columns: a struct, list, map or fixed list of structs */
  MINI_STORED_PLAIN,   /* in one column, which also holds any children (those of a fixed list) */
  MINI_STORED_PACKED,  /* a packed struct: in one column, row by row */
  MINI_STORED_BLOB,    /* large_binary, as descriptors of bytes that lie outside the pages */
  MINI_STORED_BLOB_V2, /* a packed struct<kind, position, size, blob_id, blob_uri> */
  MINI_STORED_INSIDE   /* part of an ancestor's column */
} mini_storage;

/* Both end in a NUL that `size` does not count, and may hold others. */
typedef struct mini_metadata_entry {
  mini_bytes key;
  mini_bytes value;
} mini_metadata_entry;

/* The type that a field is exported as, where that is not its own: see arrow/original.h. */
typedef enum mini_original_kind {
  MINI_ORIGINAL_NONE,
  MINI_ORIGINAL_DECIMAL,
  MINI_ORIGINAL_INTERVAL,
  MINI_ORIGINAL_FIXED_LIST,
  MINI_ORIGINAL_EMPTY_STRUCT,
  MINI_ORIGINAL_JSON
} mini_original_kind;

typedef struct mini_original {
  mini_original_kind kind;
  uint32_t width; /* these two are as a field of that type would have them */
  const char *format;
  /* Of a struct that needs its placeholder only for nulls: set when a cast meets one. */
  bool *saw_null;
} mini_original;

typedef struct mini_field {
  const char *name;
  const char *format;       /* Arrow's format string; for a view type, that of the plain type */
  const char *logical_type; /* Lance's name of the type; NULL where Lance has no Field for it */
  mini_metadata_entry *metadata;
  uint32_t metadata_count;
  mini_kind kind;
  mini_number number;
  uint32_t width;
  int32_t scale; /* of a decimal */
  mini_storage storage;
  bool nullable;
  bool utf8;
  bool view;     /* a writer is given it as string_view or binary_view; `width` is 4 */
  bool as_views; /* a read exports it so: see arrow/string_views.h */
  bool map;
  bool ordered; /* a dictionary is ordered, or a map's keys are sorted */
  mini_original original;
  int32_t id;      /* Lance's field id; -1 where it has none */
  uint32_t column; /* its column, or the first of those below it */
  struct mini_field *parent;
  struct mini_field *children;
  uint32_t child_count;
  uint32_t node_count; /* this field and all below it */
  /* In a scan's projection, the file's field that this one stands for; else NULL. */
  const struct mini_field *stored;
  const struct mini_name_index *names; /* private: see mini_field_index_names() */
} mini_field;

static inline const mini_field *mini_field_stored(const mini_field *field) {
  return field->stored ? field->stored : field;
}

/* Whether the field is a column of its own in formats 2.1 and 2.2. */
static inline bool mini_field_is_leaf(const mini_field *field) {
  return field->storage != MINI_STORED_NESTED && field->storage != MINI_STORED_INSIDE;
}

static inline bool mini_field_in_list(const mini_field *field) {
  const mini_field *at = field->parent;
  while (at && at->kind != MINI_KIND_LIST) at = at->parent;
  return at != NULL;
}

/* These three are only in the tree of a host's schema, never in a stored one. A list view is a
 * MINI_KIND_LIST, and run ends are a MINI_KIND_STRUCT of the ends and the values. */
static inline bool mini_field_is_interval(const mini_field *field) {
  return strncmp(field->format, "ti", 2) == 0;
}
static inline bool mini_field_is_list_view(const mini_field *field) {
  return field->kind == MINI_KIND_LIST && field->format[1] == 'v';
}
static inline bool mini_field_is_run_ends(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && field->format[1] == 'r';
}

/* Whether the names of its children matter: the parts of a map are known by their places. */
static inline bool mini_field_has_named_members(const mini_field *field) {
  return field->kind == MINI_KIND_STRUCT && !(field->parent && field->parent->map);
}

/* The values of a dictionary or of run ends. */
static inline const mini_field *mini_field_values(const mini_field *field) {
  return &field->children[field->child_count - 1];
}

/* Whether the field, or one below it, is a dictionary. */
bool mini_field_holds_dictionary(const mini_field *field);

/* How many entries the keys of a dictionary field can tell apart. */
static inline uint64_t mini_field_key_capacity(const mini_field *field) {
  unsigned bits = 8 * field->width - (field->number == MINI_NUMBER_SIGNED);
  return bits >= 64 ? UINT64_MAX : (uint64_t)1 << bits;
}

/* The value of a metadata key, or NULL. */
const mini_bytes *mini_field_metadata(const mini_field *field, const char *key);

#define MINI_KEY_EXTENSION_NAME "ARROW:extension:name"
#define MINI_KEY_EXTENSION_METADATA "ARROW:extension:metadata"
#define MINI_EXTENSION_JSON "lance.json"

/* `bytes` may be NULL, which is no text. */
static inline bool mini_text_is(const mini_bytes *bytes, const char *text) {
  return bytes && mini_bytes_equal(*bytes, (mini_bytes){(const uint8_t *)text, strlen(text)});
}

static inline bool mini_field_has_extension(const mini_field *field, const char *name) {
  return mini_text_is(mini_field_metadata(field, MINI_KEY_EXTENSION_NAME), name);
}

/* Adds an entry or replaces one. Copies both, and never changes the old list, which a copy of the
 * field may share. */
mini_status mini_field_set_metadata(mini_field *field, const char *key, const char *value,
                                    mini_arena *arena);

/* Sets `parent` and `node_count` throughout the tree, whose children are in place. */
void mini_field_link(mini_field *root);

/* Lets the children of wide structs throughout the tree be found by name in constant time. A copy
 * of a field that is given other children is still searched correctly. */
mini_status mini_field_index_names(mini_field *root, mini_arena *arena);

/* A dotted path for messages, cut short if it is long. Use as `mini_field_path(field).text`. */
typedef struct mini_path {
  char text[160];
} mini_path;
mini_path mini_field_path(const mini_field *field);

/* The whole path, quoted as mini_columns takes it; NULL if the arena fails. */
const char *mini_field_quoted_path(const mini_field *field, mini_arena *arena);

/* Gives how many children of `parent` have just this name, and one of them. */
uint32_t mini_field_find_child(const mini_field *parent, const char *name, const mini_field **out);

/* Finds a field below `root` by the rules of mini_columns, or gives MINI_INVALID_ARGUMENT. The
 * children of a packed struct can be found; the item of a plain fixed list and the values of a
 * dictionary cannot. */
mini_status mini_field_find(const mini_field *root, const char *path, const mini_field **out,
                            mini_error *err);
mini_status mini_field_find_id(const mini_field *root, int32_t id, const mini_field **out,
                               mini_error *err);

#endif
