/* A tag is `_refs/tags/<name>.json`, with the members "version" and "branch". A branch is
 * `_refs/branches/<name>.json`, with "parentVersion" and "parentBranch". A `/` or a byte beyond
 * ASCII is percent-encoded in a file's name. Both files have other members too. */
#include "dataset/refs.h"

#include "base/error.h"
#include "base/sort.h"
#include "json/tokens.h"
#include "meta/storage.h"

#define SUFFIX ".json"

typedef struct ref_form {
  const char *noun;
  const char *folder;
  const char *version_key;
  const char *branch_key;
} ref_form;

static ref_form form_of(mini_ref_kind kind) {
  if (kind == MINI_REF_TAG) return (ref_form){"tag", "_refs/tags", "version", "branch"};
  return (ref_form){"branch", "_refs/branches", "parentVersion", "parentBranch"};
}

mini_status mini_check_ref_name(mini_ref_kind kind, const char *name, mini_error *err) {
  mini_bytes text = {(const uint8_t *)name, strlen(name)};
  bool valid = mini_is_relative_path(text) && !strstr(name, "..");
  for (size_t i = 0; i < text.size; i++) {
    uint8_t c = text.data[i];
    /* Lance takes the letters of any script. */
    valid &= mini_is_alphanumeric(c) || c >= 0x80 || c == '.' || c == '-' || c == '_' ||
             (c == '/' && kind == MINI_REF_BRANCH);
  }
  if (valid) return MINI_OK;
  return mini_fail(
      err, MINI_INVALID_ARGUMENT,
      "\"%.200s\" cannot be the name of a %s, which has letters, digits and \".-_%s\", "
      "but no \"..\"",
      name, form_of(kind).noun, kind == MINI_REF_BRANCH ? "/" : "");
}

/* ---- Parsing ---- */

static mini_status read_branch(mini_json_token value, mini_buffer *text, mini_arena *arena,
                               const char **out, mini_error *err) {
  *out = NULL;
  if (value.kind == MINI_JSON_NULL) return MINI_OK;
  if (value.kind != MINI_JSON_STRING) return mini_fail(err, MINI_CORRUPT, "its branch is no text");
  text->size = 0;
  MINI_TRY(mini_json_unescape(value.text, text));
  const char *name = mini_arena_copy(arena, text->data, text->size);
  if (!name) return mini_arena_failure(arena);
  if (strlen(name) != text->size) return mini_fail(err, MINI_CORRUPT, "its branch holds a NUL");
  if (mini_check_ref_name(MINI_REF_BRANCH, name, err) != MINI_OK) return MINI_CORRUPT;
  if (strcmp(name, "main") != 0) *out = name;
  return MINI_OK;
}

static mini_status read_members(ref_form form, mini_bytes json, mini_buffer *text,
                                mini_arena *arena, mini_dataset_entry *out, mini_error *err) {
  mini_json_reader reader = {.text = json};
  mini_json_token token;
  MINI_TRY(mini_json_next(&reader, &token, err));
  if (token.kind != MINI_JSON_OBJECT) return mini_fail(err, MINI_CORRUPT, "it is no JSON object");
  for (;;) {
    MINI_TRY(mini_json_next(&reader, &token, err));
    if (token.kind == MINI_JSON_CLOSE) return mini_json_next(&reader, &token, err);
    text->size = 0;
    MINI_TRY(mini_json_unescape(token.text, text));
    mini_bytes key = mini_buffer_bytes(text);
    MINI_TRY(mini_json_next(&reader, &token, err));
    if (mini_text_is(&key, form.branch_key)) {
      MINI_TRY(read_branch(token, text, arena, &out->branch, err));
    } else if (!mini_text_is(&key, form.version_key)) {
      MINI_TRY(mini_json_skip(&reader, token, err));
    } else if (token.kind != MINI_JSON_NUMBER || !mini_json_uint64(token.text, &out->version)) {
      return mini_fail(err, MINI_CORRUPT, "its \"%s\" is not a whole number", form.version_key);
    }
  }
}

mini_status mini_ref_parse(mini_ref_kind kind, mini_bytes json, mini_arena *arena,
                           mini_dataset_entry *out, mini_error *err) {
  out->version = 0;
  out->branch = NULL;
  mini_buffer text = mini_buffer_empty(arena->context);
  mini_status status = read_members(form_of(kind), json, &text, arena, out, err);
  mini_buffer_free(&text);
  if (status != MINI_OK || out->version) return status;
  return mini_fail(err, MINI_CORRUPT, "it names no version");
}

/* ---- Reading ---- */

static mini_status read_ref(const mini_repository *repository, mini_ref_kind kind, const char *path,
                            const mini_cancel *cancel, mini_arena *arena, mini_dataset_entry *out,
                            mini_error *err) {
  mini_buffer json = mini_buffer_empty(repository->context);
  mini_status status = mini_read_object(repository->store, path, MINI_SIZE_UNKNOWN,
                                        MINI_MAX_REF_BYTES, cancel, &json, err);
  if (status == MINI_OK) {
    status = mini_ref_parse(kind, mini_buffer_bytes(&json), arena, out, err);
    mini_error_locate(err, status, "%.200s", path);
  }
  mini_buffer_free(&json);
  return status;
}

mini_status mini_tag_place(const mini_repository *repository, const char *name, mini_place *out,
                           mini_error *err) {
  MINI_TRY(mini_check_ref_name(MINI_REF_TAG, name, err));
  *out = (mini_place){.store = repository->store};
  MINI_TRY(mini_place_append(out, err, "%s/", form_of(MINI_REF_TAG).folder));
  for (const uint8_t *c = (const uint8_t *)name; *c; c++) {
    MINI_TRY(*c < 0x80 ? mini_place_append(out, err, "%c", *c)
                       : mini_place_append(out, err, "%%%02X", (unsigned)*c));
  }
  return mini_place_append(out, err, SUFFIX);
}

mini_status mini_read_tag(const mini_repository *repository, const char *name,
                          const mini_cancel *cancel, mini_arena *arena, mini_dataset_entry *out,
                          mini_error *err) {
  mini_place place;
  MINI_TRY(mini_tag_place(repository, name, &place, err));
  *out = (mini_dataset_entry){.name = name};
  mini_status status = read_ref(repository, MINI_REF_TAG, place.path, cancel, arena, out, err);
  if (status != MINI_NOT_FOUND) return status;
  const char *location = repository->store->host.location;
  return mini_fail(err, status, "there is no tag \"%.200s\" at %.400s", name,
                   location ? location : "the store");
}

mini_status mini_read_version_hint(const mini_repository *repository, const char *root,
                                   const mini_cancel *cancel, uint64_t *out, mini_error *err) {
  mini_place place = {0};
  MINI_TRY(mini_place_append(&place, err, "%s_versions/latest_version_hint" SUFFIX, root));
  mini_arena arena = mini_arena_empty(repository->context);
  mini_dataset_entry hint = {0};
  mini_status status = read_ref(repository, MINI_REF_TAG, place.path, cancel, &arena, &hint, err);
  mini_arena_free(&arena);
  *out = hint.version;
  if (status == MINI_NOT_FOUND)
    mini_error_locate(err, status, "a store that cannot list needs a hint or a version number");
  return status;
}

/* ---- Listing ---- */

typedef struct lister {
  mini_arena *arena;
  mini_buffer *entries; /* until they are read, each has its file's name */
} lister;

static mini_status note_ref(void *state, const mini_store_entry *listed, bool *stop,
                            mini_error *err) {
  (void)err;
  *stop = false;
  lister *self = state;
  mini_bytes name = {(const uint8_t *)listed->name, strlen(listed->name)};
  /* No name begins with a dot, but a copy made on macOS may have a `._<file>` for each file. */
  if (listed->is_folder || listed->name[0] == '.' || !mini_is_path_part(name) ||
      name.size <= strlen(SUFFIX) ||
      strcmp(listed->name + name.size - strlen(SUFFIX), SUFFIX) != 0) {
    return MINI_OK;
  }
  mini_dataset_entry entry = {.name = mini_arena_copy(self->arena, name.data, name.size)};
  if (!entry.name) return mini_arena_failure(self->arena);
  return mini_buffer_append(self->entries, &entry, sizeof entry);
}

static void name_from_file_name(char *name) {
  size_t size = strlen(name) - strlen(SUFFIX);
  name[mini_percent_decode((mini_bytes){(uint8_t *)name, size}, (uint8_t *)name).size] = '\0';
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const mini_dataset_entry *)a)->name, ((const mini_dataset_entry *)b)->name);
}

mini_status mini_sort_entries(mini_buffer *entries) {
  return mini_sort(entries->context, entries->data, entries->size / sizeof(mini_dataset_entry),
                   sizeof(mini_dataset_entry), compare_names);
}

mini_status mini_list_refs(const mini_repository *repository, mini_ref_kind kind,
                           const mini_cancel *cancel, mini_arena *arena, mini_buffer *out,
                           mini_error *err) {
  const char *folder = form_of(kind).folder;
  MINI_TRY(
      mini_store_list(repository->store, folder, 0, note_ref, &(lister){arena, out}, cancel, err));
  mini_dataset_entry *entries = (mini_dataset_entry *)out->data;
  for (size_t i = 0; i < out->size / sizeof *entries; i++) {
    mini_place place;
    place.path[0] = '\0';
    MINI_TRY(mini_place_append(&place, err, "%s/%s", folder, entries[i].name));
    MINI_TRY(read_ref(repository, kind, place.path, cancel, arena, &entries[i], err));
    name_from_file_name((char *)entries[i].name);
  }
  return mini_sort_entries(out);
}
