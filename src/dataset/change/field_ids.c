#include "dataset/change/field_ids.h"

#include "base/sort.h"
#include "dataset/change/features.h"

static void raise_to(int32_t id, int32_t *highest) {
  if (id > *highest) *highest = id;
}

int32_t mini_highest_field_id(mini_bytes schema) {
  int32_t highest = -1;
  for (mini_bytes field; mini_next_bytes(&schema, MANIFEST_FIELDS, &field);)
    raise_to((int32_t)mini_last_field(field, FIELD_ID).value, &highest);
  return highest;
}

void mini_raise_to_columns(const mini_buffer *columns, int32_t *highest) {
  const mini_file_column *items = (const mini_file_column *)(const void *)columns->data;
  for (size_t i = 0; i < columns->size / sizeof *items; i++) raise_to(items[i].field_id, highest);
}

mini_status mini_last_field_id(const mini_change *change, const mini_manifest *manifest,
                               int32_t *out) {
  *out = mini_highest_field_id(manifest->schema);
  raise_to(mini_max_allocated_field_id(manifest), out);
  mini_buffer columns = mini_buffer_empty(change->context);
  mini_status status = MINI_OK;
  for (size_t i = 0; i < manifest->file_count && status == MINI_OK; i++) {
    status = mini_data_file_columns(&manifest->files[i], &columns, change->err);
    if (status == MINI_OK) mini_raise_to_columns(&columns, out);
  }
  mini_buffer_free(&columns);
  return status;
}

mini_status mini_field_numbers_init(mini_field_numbers *out, const mini_parsed_schema *schema,
                                    mini_arena *arena, mini_error *err) {
  out->count = schema->field_count;
  out->entries = mini_arena_array(arena, out->count, sizeof *out->entries);
  if (!out->entries) return mini_arena_failure(arena);
  for (size_t i = 0; i < out->count; i++) {
    const mini_field *field = schema->fields[i];
    if (field->id < 0)
      return mini_fail(err, MINI_CORRUPT, "field \"%s\" has no id", mini_field_path(field).text);
    out->entries[i] = (uint64_t)field->id << 32 | i;
  }
  return mini_sort(arena->context, out->entries, out->count, sizeof *out->entries,
                   mini_compare_leading_u64);
}

size_t mini_field_number(const mini_field_numbers *numbers, int32_t id) {
  if (id < 0) return SIZE_MAX;
  size_t at = mini_lower_bound(numbers->entries, numbers->count, (uint64_t)id << 32);
  bool found = at < numbers->count && numbers->entries[at] >> 32 == (uint64_t)id;
  return found ? numbers->entries[at] & UINT32_MAX : SIZE_MAX;
}
