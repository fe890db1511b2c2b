#include "dataset/change/features.h"

#include "base/error.h"
#include "dataset/change/packer.h"
#include "dataset/numbers.h"

enum {
  CARRIED_FEATURES = 1 << 2 | 1 << 3 | 1 << 5, /* obsolete; a config; no transaction files */
  KNOWN_FEATURES = CARRIED_FEATURES | MINI_FEATURE_DELETIONS | MINI_FEATURE_STABLE_ROW_IDS |
                   MINI_FEATURE_BASE_PATHS | MINI_FEATURE_MIXED_FORMATS |
                   MINI_FEATURE_UNIQUE_FIELD_IDS | MINI_FEATURE_ADDRESS_INDICES,
  UUID_BYTES = 16
};

int32_t mini_max_allocated_field_id(const mini_manifest *manifest) {
  mini_wire_field field = mini_last_field(manifest->message, MANIFEST_MAX_FIELD_ID);
  return field.number && (int32_t)field.value >= 0 ? (int32_t)field.value : -1;
}

/* ---- Indices ---- */

bool mini_next_index(mini_bytes *section, mini_index_entry *out) {
  mini_bytes message;
  if (!mini_next_bytes(section, SECTION_INDICES, &message)) return false;
  *out = (mini_index_entry){
      .message = message,
      .uuid = mini_last_field(mini_last_field(message, INDEX_UUID).payload, 1).payload,
      .name = mini_last_field(message, INDEX_NAME).payload,
      .fragments = mini_last_field(message, INDEX_FRAGMENTS).payload};
  return true;
}

bool mini_index_uses(const mini_index_entry *index, bool (*test)(const void *state, int32_t id),
                     const void *state) {
  mini_bytes rest = index->message;
  for (mini_wire_field field; mini_wire_next(&rest, &field);) {
    if (field.number != INDEX_FIELDS) continue;
    if (field.type == MINI_WIRE_VARINT && test(state, (int32_t)field.value)) return true;
    for (uint64_t id; mini_cursor_varint(&field.payload, &id);) {
      if (test(state, (int32_t)id)) return true;
    }
  }
  return false;
}

static bool is_message(mini_bytes bytes) {
  mini_wire_field field;
  while (bytes.size > 0) {
    if (!mini_wire_next(&bytes, &field)) return false;
  }
  return true;
}

static mini_status check_indices(mini_bytes section, mini_error *err) {
  bool sound = is_message(section);
  for (mini_index_entry index; sound && mini_next_index(&section, &index);) {
    sound = is_message(index.message) && index.uuid.size == UUID_BYTES;
    if (mini_bytes_spell(index.name, "__lance_mem_wal"))
      return mini_fail(err, MINI_UNSUPPORTED, "it has a write-ahead log");
  }
  return sound ? MINI_OK : mini_fail(err, MINI_CORRUPT, "its list of indices is malformed");
}

/* ---- The rest ---- */

static mini_status check_flags(const mini_manifest *manifest, mini_error *err) {
  uint64_t unknown = (manifest->reader_flags | manifest->writer_flags) & ~(uint64_t)KNOWN_FEATURES;
  if (!unknown) return MINI_OK;
  int bit = __builtin_ctzll(unknown);
  const char *name = bit == 11   ? "row ids in hidden columns"
                     : bit == 14 ? "managed blobs"
                     : bit == 19 ? "deletions inside the manifest"
                     : bit == 21 ? "deletion files named by path"
                                 : "a feature";
  return mini_fail(err, MINI_UNSUPPORTED, "it uses %s (flag bit %d) that libmini cannot preserve",
                   name, bit);
}

/* Three numbers of a release such as "0.8.14", a thousand to each place. */
static uint64_t release_number(mini_bytes text) {
  uint64_t number = 0;
  size_t at = 0;
  for (int place = 0; place < 3; place++, at++) {
    uint64_t part = 0;
    for (; at < text.size && text.data[at] >= '0' && text.data[at] <= '9'; at++)
      part = mini_min(part * 10 + (uint64_t)(text.data[at] - '0'), 999);
    number = number * 1000 + part;
  }
  return number;
}

/* Lance mends the counts and index bitmaps that its early releases wrote, and goes by the writer's
 * name to know when. Our name would hide the need. */
static mini_status check_writer(const mini_manifest *manifest, mini_error *err) {
  enum { FIRST_TRUSTED = 8015 };
  mini_bytes library = manifest->writer_library;
  bool early = mini_bytes_spell(library, "lance") &&
               release_number(manifest->writer_version) < FIRST_TRUSTED;
  if (library.size > 0 && !early) return MINI_OK;
  return mini_fail(err, MINI_UNSUPPORTED,
                   "a release of Lance before 0.8.15 wrote it; commit to it once with a later one");
}

static mini_status check_fragments(const mini_manifest *manifest, mini_error *err) {
  bool stable = manifest->reader_flags & MINI_FEATURE_STABLE_ROW_IDS;
  for (size_t i = 0; i < manifest->fragment_count; i++) {
    const mini_fragment_entry *fragment = &manifest->fragments[i];
    const char *fault = NULL;
    if (!fragment->rows_recorded) fault = "does not record its number of rows";
    if (stable && !fragment->lineage[MINI_LINEAGE_ROW_ID].data) fault = "lists no row ids";
    if (i > 0 && fragment->id <= fragment[-1].id) fault = "is out of order";
    if (fault)
      return mini_fail(err, MINI_UNSUPPORTED, "fragment %" PRIu64 " %s", fragment->id, fault);
  }
  return MINI_OK;
}

static mini_status check(const mini_manifest *manifest, mini_error *err) {
  MINI_TRY(check_flags(manifest, err));
  MINI_TRY(mini_manifest_check_readable(manifest, err));
  if (mini_manifest_format(manifest) == 0)
    return mini_fail(err, MINI_UNSUPPORTED, "its file format is not 2.0, 2.1 or 2.2");
  MINI_TRY(check_writer(manifest, err));
  MINI_TRY(check_fragments(manifest, err));
  return check_indices(manifest->indices, err);
}

mini_status mini_check_changeable(const mini_manifest *manifest, mini_error *err) {
  mini_status status = check(manifest, err);
  mini_error_locate(err, status, "cannot change the dataset, because of version %" PRIu64,
                    manifest->version);
  return status;
}
