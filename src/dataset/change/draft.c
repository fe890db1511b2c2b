/* Of the old manifest's top-level fields only known ones are carried over, since an unknown one may
 * be a position in the old file. Inside fields, fragments and indices every byte is kept. */
#include "dataset/change/draft.h"

#include <stdio.h>

#include "dataset/change/features.h"
#include "dataset/change/lineage.h"

static int64_t higher(int64_t a, int64_t b) { return a > b ? a : b; }

void mini_draft_adopt(mini_draft *draft, const mini_manifest *manifest) {
  draft->carried = manifest->message;
  draft->schema = manifest->schema;
  draft->indices = manifest->indices;
  draft->reader_flags = manifest->reader_flags;
  draft->writer_flags = manifest->writer_flags;
  draft->format = mini_manifest_format(manifest);
  draft->next_row_id = mini_max(draft->next_row_id, manifest->next_row_id);
  draft->max_fragment_id = higher(draft->max_fragment_id, manifest->max_fragment_id);
  if (manifest->fragment_count > 0) {
    int64_t last = (int64_t)manifest->fragments[manifest->fragment_count - 1].id;
    draft->max_fragment_id = higher(draft->max_fragment_id, last);
  }
  draft->max_field_id = higher(draft->max_field_id, mini_max_allocated_field_id(manifest));
}

void mini_draft_begin(mini_draft *draft, mini_change *change, mini_dataset *latest) {
  *draft = (mini_draft){.change = change,
                        .latest = latest,
                        .version = latest ? latest->manifest.version + 1 : 1,
                        .max_fragment_id = -1,
                        .max_field_id = -1,
                        .fragments = mini_packer_empty(change->context),
                        .operation = mini_packer_empty(change->context),
                        .arena = mini_arena_empty(change->context)};
  if (latest) mini_draft_adopt(draft, &latest->manifest);
}

void mini_draft_free(mini_draft *draft) {
  mini_packer_free(&draft->fragments);
  mini_packer_free(&draft->operation);
  mini_arena_free(&draft->arena);
}

void mini_draft_clear_indices(mini_draft *draft) {
  draft->indices = (mini_bytes){0};
  draft->writer_flags &= ~(uint64_t)MINI_FEATURE_ADDRESS_INDICES;
}

void mini_draft_use_field_id(mini_draft *draft, int32_t id) {
  if (draft->writer_flags & MINI_FEATURE_UNIQUE_FIELD_IDS)
    draft->max_field_id = higher(draft->max_field_id, id);
}

/* ---- Fragments ---- */

void mini_draft_keep(mini_draft *draft, const mini_fragment_entry *fragment) {
  mini_put_bytes(&draft->fragments, MANIFEST_FRAGMENTS, fragment->message);
  if (fragment->deletions.message.data) draft->has_deletions = true;
}

void mini_draft_keep_all(mini_draft *draft, const mini_manifest *manifest) {
  for (size_t i = 0; i < manifest->fragment_count; i++)
    mini_draft_keep(draft, &manifest->fragments[i]);
}

size_t mini_draft_begin_edit(mini_draft *draft, const mini_fragment_entry *fragment,
                             uint32_t replaced) {
  size_t begun = mini_put_begin(&draft->fragments, MANIFEST_FRAGMENTS);
  mini_put_except(&draft->fragments, fragment->message, mini_only(replaced));
  if (fragment->deletions.message.data) draft->has_deletions = true;
  return begun;
}

static void put_file_and_rows(mini_packer *to, const mini_new_fragment *fragment) {
  mini_put_bytes(to, FRAGMENT_FILES, fragment->file);
  mini_put_uint(to, FRAGMENT_ROWS, fragment->rows);
}

void mini_put_new_fragment(mini_packer *to, uint32_t number, const mini_new_fragment *fragment) {
  size_t begun = mini_put_begin(to, number);
  put_file_and_rows(to, fragment);
  mini_put_end(to, begun);
}

static void put_lineage(mini_draft *draft, uint64_t rows, uint64_t **lineage) {
  mini_packer *to = &draft->fragments;
  if (lineage) {
    mini_put_row_ids(to, lineage[MINI_LINEAGE_ROW_ID], rows);
    mini_put_versions(to, FRAGMENT_UPDATED_AT, lineage[MINI_LINEAGE_UPDATED], rows);
    mini_put_versions(to, FRAGMENT_CREATED_AT, lineage[MINI_LINEAGE_CREATED], rows);
    for (size_t kind = 0; kind < MINI_LINEAGE_KINDS; kind++) lineage[kind] += rows;
    return;
  }
  mini_put_row_id_range(to, (mini_range){draft->next_row_id, draft->next_row_id + rows});
  mini_put_one_version(to, FRAGMENT_UPDATED_AT, draft->version, rows);
  mini_put_one_version(to, FRAGMENT_CREATED_AT, draft->version, rows);
  draft->next_row_id += rows;
}

mini_status mini_draft_add(mini_draft *draft, const mini_new_fragment *fragment, uint64_t **lineage,
                           mini_bytes *out) {
  if (draft->max_fragment_id >= UINT32_MAX || mini_add(draft->next_row_id, fragment->rows) >> 63)
    return mini_fail(draft->change->err, MINI_LIMIT, "the dataset has used up its ids");
  mini_packer *to = &draft->fragments;
  size_t begun = mini_put_begin(to, MANIFEST_FRAGMENTS);
  mini_put_uint(to, FRAGMENT_ID, (uint64_t)++draft->max_fragment_id);
  put_file_and_rows(to, fragment);
  if (mini_draft_has_stable_ids(draft)) put_lineage(draft, fragment->rows, lineage);
  size_t size = to->buffer.size - begun;
  mini_put_end(to, begun);
  if (to->status == MINI_OK && out) *out = (mini_bytes){mini_buffer_end(&to->buffer) - size, size};
  draft->change->report.fragments_added++;
  return to->status;
}

/* ---- The file ---- */

static void put_stamp(mini_packer *to) {
  int64_t now = mini_now_ns();
  size_t begun = mini_put_begin(to, MANIFEST_TIMESTAMP);
  mini_put_uint(to, 1, (uint64_t)(now / MINI_SECOND_NS));
  mini_put_uint(to, 2, (uint64_t)(now % MINI_SECOND_NS));
  mini_put_end(to, begun);
  mini_put_pair(to, MANIFEST_WRITER, "libmini", mini_version());
}

static void put_flags(mini_packer *to, uint32_t number, uint64_t flags, bool has_deletions) {
  flags &= ~(uint64_t)MINI_FEATURE_DELETIONS;
  if (has_deletions) flags |= MINI_FEATURE_DELETIONS;
  if (flags) mini_put_uint(to, number, flags);
}

static void put_carried(mini_packer *to, mini_bytes rest) {
  for (mini_wire_field field; mini_wire_next(&rest, &field);) {
    uint32_t number = field.number;
    if (number == MANIFEST_CONFIG || number == MANIFEST_BASE_PATHS ||
        number == MANIFEST_TABLE_METADATA || number == MANIFEST_BRANCH) {
      mini_put_bytes(to, number, field.payload);
    }
  }
}

static void put_manifest(mini_packer *to, const mini_draft *draft) {
  mini_put_raw(to, draft->schema.data, draft->schema.size);
  mini_put_all(to, &draft->fragments);
  mini_put_uint(to, MANIFEST_VERSION, draft->version);
  put_stamp(to);
  put_flags(to, MANIFEST_READER_FLAGS, draft->reader_flags, draft->has_deletions);
  put_flags(to, MANIFEST_WRITER_FLAGS, draft->writer_flags, draft->has_deletions);
  if (draft->max_fragment_id >= 0)
    mini_put_uint(to, MANIFEST_MAX_FRAGMENT_ID, (uint64_t)draft->max_fragment_id);
  if (draft->next_row_id) mini_put_uint(to, MANIFEST_NEXT_ROW_ID, draft->next_row_id);
  char format[24];
  (void)snprintf(format, sizeof format, "%u.%u", draft->format / 100, draft->format % 100);
  mini_put_pair(to, MANIFEST_DATA_FORMAT, "lance", format);
  put_carried(to, draft->carried);
  if (draft->max_field_id >= 0)
    mini_put_uint(to, MANIFEST_MAX_FIELD_ID, (uint64_t)draft->max_field_id);
}

/* Appends bytes behind their length, and gives the position of that. */
static uint64_t put_section(mini_packer *to, mini_bytes bytes) {
  uint64_t position = to->buffer.size;
  uint32_t size = (uint32_t)bytes.size;
  mini_put_raw(to, &size, sizeof size);
  mini_put_raw(to, bytes.data, bytes.size);
  return position;
}

void mini_draft_serialize(const mini_draft *draft, mini_bytes transaction,
                          const char *transaction_name, mini_packer *out) {
  assert(out->buffer.size == 0);
  if (draft->indices.data) (void)put_section(out, draft->indices);
  uint64_t transaction_at = put_section(out, transaction);
  uint64_t manifest_at = put_section(out, (mini_bytes){0});
  put_manifest(out, draft);
  if (draft->indices.data) mini_put_uint(out, MANIFEST_INDEX_SECTION, 0);
  mini_put_text(out, MANIFEST_TRANSACTION_FILE, transaction_name);
  mini_put_uint(out, MANIFEST_TRANSACTION_SECTION, transaction_at);
  if (out->status != MINI_OK) return;
  if (out->buffer.size > UINT32_MAX) {
    out->status = mini_fail(draft->change->err, MINI_LIMIT, "the manifest would pass 4 GiB");
    return;
  }
  mini_store32(out->buffer.data + manifest_at,
               (uint32_t)(out->buffer.size - manifest_at - sizeof(uint32_t)));
  static const uint8_t trailer[] = {0, 0, 2, 0, 'L', 'A', 'N', 'C'};
  mini_put_raw(out, &manifest_at, sizeof manifest_at);
  mini_put_raw(out, trailer, sizeof trailer);
}
