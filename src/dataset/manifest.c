/* Parses a manifest. A first pass counts the repeated fields, so that the second can put each kind
 * in one array. */
#include "dataset/manifest.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/sort.h"
#include "dataset/location.h"
#include "dataset/message.h"
#include "dataset/numbers.h"

enum { TRAILER_BYTES = 16, NANOSECONDS = 1000000000 };

#define M MINI_MEMBER

typedef struct parser {
  mini_manifest *manifest;
  mini_arena *arena;
  uint8_t *schema; /* where its bytes are gathered */
  mini_error *err;
} parser;

static mini_message begin_manifest(mini_bytes bytes) {
  return mini_message_begin(
      bytes,
      M(MANIFEST_VERSION) | M(MANIFEST_INDEX_SECTION) | M(MANIFEST_READER_FLAGS) |
          M(MANIFEST_WRITER_FLAGS) | M(MANIFEST_MAX_FRAGMENT_ID) | M(MANIFEST_NEXT_ROW_ID),
      M(MANIFEST_FIELDS) | M(MANIFEST_FRAGMENTS) | M(MANIFEST_SCHEMA_METADATA) |
          M(MANIFEST_TIMESTAMP) | M(MANIFEST_TRANSACTION_FILE) | M(MANIFEST_WRITER) |
          M(MANIFEST_DATA_FORMAT) | M(MANIFEST_CONFIG) | M(MANIFEST_BASE_PATHS) |
          M(MANIFEST_TABLE_METADATA));
}

static mini_message begin_fragment(mini_bytes bytes) {
  return mini_message_begin(bytes, M(FRAGMENT_ID) | M(FRAGMENT_ROWS),
                            M(FRAGMENT_FILES) | M(FRAGMENT_DELETIONS) | M(FRAGMENT_ROW_IDS) |
                                M(FRAGMENT_UPDATED_AT) | M(FRAGMENT_CREATED_AT));
}

static mini_status copy_text(parser *p, mini_bytes text, const char **out) {
  *out = mini_arena_copy(p->arena, text.data, text.size);
  return *out ? MINI_OK : mini_arena_failure(p->arena);
}

/* ---- Fragments ---- */

/* Lance percent-encodes any other byte, and so would look for another name than we would. */
static bool is_plain_name(mini_bytes name) {
  for (size_t i = 0; i < name.size; i++) {
    uint8_t c = name.data[i];
    if (!mini_is_alphanumeric(c) && !(c && strchr(" ._-=+,@", c))) return false;
  }
  return mini_is_path_part(name);
}

static mini_status read_data_file(parser *p, mini_bytes bytes, mini_data_file *out) {
  *out = (mini_data_file){.message = bytes, .size = MINI_SIZE_UNKNOWN, .base = MINI_NO_BASE};
  mini_bytes name = {0};
  mini_message message = mini_message_begin(
      bytes, M(DATA_FILE_MAJOR) | M(DATA_FILE_MINOR) | M(DATA_FILE_SIZE) | M(DATA_FILE_BASE),
      M(DATA_FILE_PATH));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    switch (field.number) {
      case DATA_FILE_PATH: name = field.payload; break;
      case DATA_FILE_MAJOR: out->major = (uint32_t)field.value; break;
      case DATA_FILE_MINOR: out->minor = (uint32_t)field.value; break;
      case DATA_FILE_SIZE: out->size = field.value ? field.value : MINI_SIZE_UNKNOWN; break;
      case DATA_FILE_METADATA_SIZE: out->metadata_size = field.value; break;
      case DATA_FILE_BASE: out->base = (uint32_t)field.value; break;
      default: break;
    }
  }
  MINI_TRY(mini_message_end(&message, "DataFile", p->err));
  MINI_TRY(copy_text(p, name, &out->name));
  if (is_plain_name(name)) return MINI_OK;
  return mini_fail(p->err, MINI_CORRUPT,
                   "a data file is named \"%.200s\", which is not a plain name in one folder",
                   out->name);
}

static mini_status check_deletion_path(mini_bytes path, mini_error *err) {
  static const char folder[] = "_deletions/";
  bool inside = path.size > strlen(folder) && memcmp(path.data, folder, strlen(folder)) == 0;
  if (inside && mini_is_relative_path(path)) return MINI_OK;
  return mini_fail(err, MINI_CORRUPT, "the deletion file \"%.*s\" does not lie in %s",
                   (int)mini_min(path.size, 200), (const char *)path.data, folder);
}

static mini_status read_deletions(parser *p, mini_bytes bytes, mini_fragment_entry *fragment) {
  mini_deletion_file *out = &fragment->deletions;
  *out = (mini_deletion_file){.message = bytes, .base = MINI_NO_BASE};
  uint64_t type = 0;
  mini_message message =
      mini_message_begin(bytes,
                         M(DELETIONS_TYPE) | M(DELETIONS_READ_VERSION) | M(DELETIONS_ID) |
                             M(DELETIONS_ROWS) | M(DELETIONS_BASE),
                         M(DELETIONS_PATH) | M(DELETIONS_INLINE));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    switch (field.number) {
      case DELETIONS_TYPE: type = field.value; break;
      case DELETIONS_READ_VERSION: out->read_version = field.value; break;
      case DELETIONS_ID: out->id = field.value; break;
      case DELETIONS_ROWS: fragment->deleted_rows = field.value; break;
      case DELETIONS_BASE: out->base = (uint32_t)field.value; break;
      case DELETIONS_PATH: out->path = field.payload.size ? field.payload : (mini_bytes){0}; break;
      case DELETIONS_INLINE:
        out->bitmap = field.payload.size ? field.payload : (mini_bytes){0};
        break;
      default: break;
    }
  }
  MINI_TRY(mini_message_end(&message, "DeletionFile", p->err));
  if (type > 1) {
    return mini_fail(p->err, MINI_UNSUPPORTED,
                     "deletion files of type %" PRIu64 " are not supported", type);
  }
  out->roaring = type == 1;
  return out->path.data ? check_deletion_path(out->path, p->err) : MINI_OK;
}

/* The two forms are a oneof, so the later one counts. */
static void set_lineage(mini_fragment_entry *out, mini_lineage kind, const mini_bytes *sequence) {
  out->lineage[kind] = sequence ? *sequence : (mini_bytes){0};
  out->lineage_in_column[kind] = !sequence;
}

static mini_status read_fragment_member(parser *p, const mini_wire_field *field,
                                        mini_fragment_entry *out) {
  switch (field->number) {
    case FRAGMENT_ID: out->id = field->value; break;
    case FRAGMENT_FILES: return read_data_file(p, field->payload, &out->files[out->file_count++]);
    case FRAGMENT_DELETIONS: return read_deletions(p, field->payload, out);
    case FRAGMENT_ROWS: out->physical_rows = field->value; break;
    case FRAGMENT_ROW_IDS: set_lineage(out, MINI_LINEAGE_ROW_ID, &field->payload); break;
    case FRAGMENT_CREATED_AT: set_lineage(out, MINI_LINEAGE_CREATED, &field->payload); break;
    case FRAGMENT_UPDATED_AT: set_lineage(out, MINI_LINEAGE_UPDATED, &field->payload); break;
    case FRAGMENT_ROW_IDS_COLUMN: set_lineage(out, MINI_LINEAGE_ROW_ID, NULL); break;
    case FRAGMENT_CREATED_COLUMN: set_lineage(out, MINI_LINEAGE_CREATED, NULL); break;
    case FRAGMENT_UPDATED_COLUMN: set_lineage(out, MINI_LINEAGE_UPDATED, NULL); break;
    case FRAGMENT_OVERLAYS: out->has_overlays = true; break;
    default: break;
  }
  return MINI_OK;
}

static mini_status check_fragment(const mini_fragment_entry *fragment, mini_error *err) {
  if (fragment->id > UINT32_MAX) return mini_fail(err, MINI_CORRUPT, "its id is over 32 bits");
  uint64_t rows = fragment->physical_rows;
  if (rows <= MINI_MAX_FRAGMENT_ROWS &&
      fragment->deleted_rows <= (rows ? rows : MINI_MAX_FRAGMENT_ROWS)) {
    return MINI_OK;
  }
  return mini_fail(err, MINI_CORRUPT,
                   "it claims %" PRIu64 " rows, of which %" PRIu64 " are deleted", rows,
                   fragment->deleted_rows);
}

static mini_status read_fragment(parser *p, mini_bytes bytes) {
  mini_manifest *manifest = p->manifest;
  mini_fragment_entry *out = &manifest->fragments[manifest->fragment_count++];
  *out = (mini_fragment_entry){.message = bytes, .files = manifest->files + manifest->file_count};
  mini_status status = MINI_OK;
  mini_message message = begin_fragment(bytes);
  for (mini_wire_field field; status == MINI_OK && mini_message_next(&message, &field);)
    status = read_fragment_member(p, &field, out);
  manifest->file_count += out->file_count;
  out->rows_recorded = out->physical_rows != 0;
  if (status == MINI_OK) status = check_fragment(out, p->err);
  if (status != MINI_OK) mini_error_locate(p->err, status, "fragment %" PRIu64, out->id);
  return status;
}

/* ---- The smaller messages ---- */

/* One whose fields 1 and 2 are strings. */
static mini_status read_pair(parser *p, mini_bytes bytes, const char *name, mini_bytes *first,
                             mini_bytes *second) {
  mini_message message = mini_message_begin(bytes, 0, M(1) | M(2));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == 1) *first = field.payload;
    if (field.number == 2) *second = field.payload;
  }
  return mini_message_end(&message, name, p->err);
}

static mini_status read_map_entry(parser *p, mini_bytes bytes, mini_key_value *out) {
  mini_bytes key = {0};
  mini_bytes value = {0};
  MINI_TRY(read_pair(p, bytes, "map entry", &key, &value));
  MINI_TRY(copy_text(p, key, &out->key));
  return copy_text(p, value, &out->value);
}

static mini_status read_writer(parser *p, mini_bytes bytes) {
  enum { LONGEST_SHOWN = 100 };
  mini_bytes *library = &p->manifest->writer_library;
  mini_bytes *version = &p->manifest->writer_version;
  MINI_TRY(read_pair(p, bytes, "WriterVersion", library, version));
  if (library->size == 0 || version->size == 0) return MINI_OK;
  char text[2 * LONGEST_SHOWN + 2];
  (void)snprintf(text, sizeof text, "%.*s %.*s", (int)mini_min(library->size, LONGEST_SHOWN),
                 (const char *)library->data, (int)mini_min(version->size, LONGEST_SHOWN),
                 (const char *)version->data);
  return copy_text(p, (mini_bytes){(const uint8_t *)text, strlen(text)}, &p->manifest->writer);
}

static mini_status read_timestamp(parser *p, mini_bytes bytes) {
  int64_t seconds = 0;
  int64_t fraction = 0;
  mini_message message = mini_message_begin(bytes, M(1) | M(2), 0);
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == 1) seconds = (int64_t)field.value;
    if (field.number == 2) fraction = (int32_t)field.value;
  }
  int64_t *out = &p->manifest->timestamp_ns;
  if (__builtin_mul_overflow(seconds, NANOSECONDS, out) ||
      __builtin_add_overflow(*out, fraction, out)) {
    *out = seconds < 0 ? INT64_MIN : INT64_MAX;
  }
  return mini_message_end(&message, "Timestamp", p->err);
}

static mini_status read_base(parser *p, mini_bytes bytes, mini_base_path *out) {
  mini_bytes path = {0};
  mini_message message = mini_message_begin(bytes, M(BASE_ID) | M(BASE_IS_ROOT), M(BASE_PATH));
  for (mini_wire_field field; mini_message_next(&message, &field);) {
    if (field.number == BASE_ID) out->id = (uint32_t)field.value;
    if (field.number == BASE_IS_ROOT) out->is_dataset_root = field.value != 0;
    if (field.number == BASE_PATH) path = field.payload;
  }
  message.malformed |= path.size && memchr(path.data, 0, path.size);
  MINI_TRY(mini_message_end(&message, "BasePath", p->err));
  return copy_text(p, path, &out->path);
}

/* ---- The manifest ---- */

/* Finds the bytes behind the u32 length at `position`. */
static bool find_section(mini_bytes file, uint64_t position, mini_bytes *out) {
  mini_bytes rest = {file.data, file.size - TRAILER_BYTES};
  mini_bytes skipped;
  uint64_t size = 0;
  return mini_cursor_bytes(&rest, position, &skipped) && mini_cursor_uint(&rest, 4, &size) &&
         mini_cursor_bytes(&rest, size, out);
}

static mini_status read_index_section(parser *p, uint64_t position) {
  if (find_section(p->manifest->file, position, &p->manifest->indices)) return MINI_OK;
  return mini_fail(p->err, MINI_CORRUPT, "its index section, at %" PRIu64 ", lies outside it",
                   position);
}

/* Reading needs no transaction, and a writer can do without one, so a bad position is passed over.
 */
static void find_transaction(mini_manifest *manifest, const mini_wire_field *field) {
  bool outranked = field->number == MANIFEST_OLD_TRANSACTION_SECTION && manifest->transaction.data;
  if (field->type == MINI_WIRE_VARINT && !outranked)
    (void)find_section(manifest->file, field->value, &manifest->transaction);
}

static mini_status read_member(parser *p, const mini_wire_field *field) {
  mini_manifest *out = p->manifest;
  mini_bytes unused;
  switch (field->number) {
    case MANIFEST_FRAGMENTS: return read_fragment(p, field->payload);
    case MANIFEST_VERSION: out->version = field->value; break;
    case MANIFEST_INDEX_SECTION: return read_index_section(p, field->value);
    case MANIFEST_TIMESTAMP: return read_timestamp(p, field->payload);
    case MANIFEST_READER_FLAGS: out->reader_flags = field->value; break;
    case MANIFEST_WRITER_FLAGS: out->writer_flags = field->value; break;
    case MANIFEST_MAX_FRAGMENT_ID: out->max_fragment_id = (uint32_t)field->value; break;
    case MANIFEST_TRANSACTION_FILE: out->transaction_file = field->payload; break;
    case MANIFEST_NEXT_ROW_ID: out->next_row_id = field->value; break;
    case MANIFEST_FRAGMENT_TREE: out->has_fragment_tree = true; break;
    case MANIFEST_OLD_TRANSACTION_SECTION:
    case MANIFEST_TRANSACTION_SECTION: find_transaction(out, field); break;
    case MANIFEST_WRITER: return read_writer(p, field->payload);
    case MANIFEST_DATA_FORMAT:
      return read_pair(p, field->payload, "DataStorageFormat", &unused, &out->data_format);
    case MANIFEST_BASE_PATHS: return read_base(p, field->payload, &out->bases[out->base_count++]);
    case MANIFEST_CONFIG:
      return read_map_entry(p, field->payload, &out->config[out->config_count++]);
    case MANIFEST_TABLE_METADATA:
      return read_map_entry(p, field->payload, &out->metadata[out->metadata_count++]);
    default: break;
  }
  return MINI_OK;
}

static bool is_of_schema(const mini_wire_field *field) {
  return field->number == MANIFEST_FIELDS || field->number == MANIFEST_SCHEMA_METADATA;
}

static mini_status read_members(parser *p) {
  mini_bytes *schema = &p->manifest->schema;
  mini_message message = begin_manifest(p->manifest->message);
  mini_bytes before = message.rest;
  for (mini_wire_field field; mini_message_next(&message, &field); before = message.rest) {
    if (is_of_schema(&field)) {
      memcpy(p->schema + schema->size, before.data, before.size - message.rest.size);
      schema->size += before.size - message.rest.size;
    } else {
      MINI_TRY(read_member(p, &field));
    }
  }
  return MINI_OK;
}

typedef struct census {
  uint64_t members[MANIFEST_TABLE_METADATA + 1]; /* by field number */
  uint64_t files;
  uint64_t schema_bytes;
} census;

/* This also finds a malformed manifest or fragment, so the second pass need not. */
static mini_status take_census(mini_bytes bytes, census *out, mini_error *err) {
  mini_message message = begin_manifest(bytes);
  size_t before = message.rest.size;
  for (mini_wire_field field; mini_message_next(&message, &field); before = message.rest.size) {
    if (field.number < MINI_COUNT_OF(out->members)) out->members[field.number]++;
    if (is_of_schema(&field)) out->schema_bytes += before - message.rest.size;
    if (field.number != MANIFEST_FRAGMENTS) continue;
    mini_message fragment = begin_fragment(field.payload);
    for (mini_wire_field member; mini_message_next(&fragment, &member);)
      out->files += member.number == FRAGMENT_FILES;
    MINI_TRY(mini_message_end(&fragment, "DataFragment", err));
  }
  return mini_message_end(&message, "Manifest", err);
}

static mini_status make_room(parser *p, const census *counted, uint64_t max_bytes) {
  enum { SMALL_ENTRY_BYTES = 64 }; /* a base or a map entry, with the least that its text takes */
  const uint64_t *counts = counted->members;
  uint64_t fragment_bytes = counts[MANIFEST_FRAGMENTS] * sizeof(mini_fragment_entry);
  uint64_t file_bytes = counted->files * sizeof(mini_data_file);
  uint64_t small =
      counts[MANIFEST_BASE_PATHS] + counts[MANIFEST_CONFIG] + counts[MANIFEST_TABLE_METADATA];
  uint64_t total = fragment_bytes + file_bytes + small * SMALL_ENTRY_BYTES;
  if (total > max_bytes) {
    return mini_fail(p->err, MINI_LIMIT,
                     "with %" PRIu64 " fragments and %" PRIu64 " data files it takes %" PRIu64
                     " bytes to hold, over the limit of %" PRIu64 " (max_metadata_bytes)",
                     counts[MANIFEST_FRAGMENTS], counted->files, total, max_bytes);
  }
  mini_manifest *out = p->manifest;
  out->schema.data = p->schema = mini_arena_alloc(p->arena, counted->schema_bytes);
  out->fragments = mini_arena_alloc(p->arena, fragment_bytes);
  out->files = mini_arena_alloc(p->arena, file_bytes);
  out->bases = mini_arena_array(p->arena, counts[MANIFEST_BASE_PATHS], sizeof *out->bases);
  out->config = mini_arena_array(p->arena, counts[MANIFEST_CONFIG], sizeof *out->config);
  out->metadata =
      mini_arena_array(p->arena, counts[MANIFEST_TABLE_METADATA], sizeof *out->metadata);
  bool made =
      p->schema && out->fragments && out->files && out->bases && out->config && out->metadata;
  return made ? MINI_OK : mini_arena_failure(p->arena);
}

static mini_status find_message(mini_bytes file, mini_bytes *out, mini_error *err) {
  if (file.size < TRAILER_BYTES || memcmp(file.data + file.size - 4, "LANC", 4) != 0) {
    return mini_fail(err, MINI_CORRUPT,
                     "it is cut short or is no manifest: its %zu bytes do not end in \"LANC\"",
                     file.size);
  }
  const uint8_t *trailer = file.data + file.size - TRAILER_BYTES;
  if (find_section(file, mini_load64(trailer), out) && out->data + out->size == trailer)
    return MINI_OK;
  return mini_fail(err, MINI_CORRUPT,
                   "its message, at %" PRIu64 ", does not fit a manifest of %zu bytes",
                   mini_load64(trailer), file.size);
}

static int compare_bases(const void *a, const void *b) {
  return mini_compare(((const mini_base_path *)a)->id, ((const mini_base_path *)b)->id);
}

mini_status mini_manifest_parse(mini_bytes file, uint64_t max_bytes, mini_arena *arena,
                                mini_manifest *out, mini_error *err) {
  *out = (mini_manifest){.file = file, .max_fragment_id = -1, .writer = ""};
  parser p = {.manifest = out, .arena = arena, .err = err};
  census counted = {0};
  MINI_TRY(find_message(file, &out->message, err));
  MINI_TRY(take_census(out->message, &counted, err));
  MINI_TRY(make_room(&p, &counted, max_bytes));
  MINI_TRY(read_members(&p));
  return mini_sort(arena->context, out->bases, out->base_count, sizeof *out->bases, compare_bases);
}

const mini_base_path *mini_manifest_base(const mini_manifest *manifest, int64_t id) {
  mini_base_path key = {.id = (uint32_t)id};
  if (id != key.id) return NULL;
  return bsearch(&key, manifest->bases, manifest->base_count, sizeof key, compare_bases);
}

/* ---- The columns of a data file ---- */

/* Reads a repeated int32, which may be packed, in several runs, or one by one. */
typedef struct number_reader {
  mini_message message;
  uint32_t number;
  mini_bytes run;
} number_reader;

static bool next_number(number_reader *r, int32_t *out) {
  mini_wire_field field = {0};
  while (r->run.size == 0) {
    if (!mini_message_next(&r->message, &field)) return false;
    if (field.number != r->number) continue;
    if (field.type == MINI_WIRE_VARINT) break;
    r->message.malformed = field.type != MINI_WIRE_BYTES;
    r->run = field.payload;
  }
  if (r->run.size) r->message.malformed = !mini_cursor_varint(&r->run, &field.value);
  *out = (int32_t)field.value;
  return !r->message.malformed;
}

mini_status mini_data_file_columns(const mini_data_file *file, mini_buffer *out, mini_error *err) {
  number_reader ids = {.message.rest = file->message, .number = DATA_FILE_FIELDS};
  number_reader columns = {.message.rest = file->message, .number = DATA_FILE_COLUMNS};
  MINI_TRY(mini_buffer_reset(out, 0));
  for (mini_file_column pair;;) {
    bool has_id = next_number(&ids, &pair.field_id);
    bool has_column = next_number(&columns, &pair.column);
    if (has_id != has_column || ids.message.malformed || columns.message.malformed) {
      return mini_fail(err, MINI_CORRUPT,
                       "the manifest does not give one column for each field of \"%.200s\"",
                       file->name);
    }
    if (!has_id) return MINI_OK;
    MINI_TRY(mini_buffer_append(out, &pair, sizeof pair));
  }
}
