/* A receipt is four magic bytes, a protobuf message, and the CRC-32C of both. It lasts from a task
 * to its job's commit, so the magic may change with any release. */
#include "dataset/change/receipt.h"

#include "base/sort.h"
#include "kernels/crc32c.h"

#define RECEIPT_MAGIC "MRC1"

enum {
  RECEIPT_TASK = 1,
  RECEIPT_MODE = 2,
  RECEIPT_FLAGS = 3, /* MINI_CHANGE_* */
  RECEIPT_READ_VERSION = 4,
  RECEIPT_FORMAT = 5,
  RECEIPT_SCHEMA = 6,
  RECEIPT_FRAGMENTS = 7 /* each a DataFragment */
};

enum { MAGIC_BYTES = 4, CHECKSUM_BYTES = 4 };

mini_status mini_receipt_make(mini_change *change, const mini_addition *addition, uint64_t task,
                              mini_bytes *out) {
  assert(addition->schema_count == 1);
  mini_packer to = mini_packer_empty(change->context);
  mini_put_raw(&to, RECEIPT_MAGIC, MAGIC_BYTES);
  mini_put_uint(&to, RECEIPT_TASK, task);
  mini_put_uint(&to, RECEIPT_MODE, addition->mode);
  mini_put_uint(&to, RECEIPT_FLAGS, change->options.flags);
  mini_put_uint(&to, RECEIPT_READ_VERSION, addition->read_version);
  mini_put_uint(&to, RECEIPT_FORMAT, addition->schemas->format);
  mini_put_bytes(&to, RECEIPT_SCHEMA, addition->schemas->message);
  for (size_t i = 0; i < addition->fragment_count; i++)
    mini_put_new_fragment(&to, RECEIPT_FRAGMENTS, &addition->fragments[i]);
  if (to.status == MINI_OK) {
    uint32_t checksum = mini_crc32c(change->context->cpu, 0, to.buffer.data, to.buffer.size);
    mini_put_raw(&to, &checksum, CHECKSUM_BYTES);
  }
  return mini_packer_keep(&to, &change->arena, out);
}

typedef struct receipt {
  uint64_t task;
  size_t position; /* among those given */
  mini_bytes message;
} receipt;

static uint64_t member(const receipt *self, uint32_t number) {
  return mini_last_field(self->message, number).value;
}

static mini_status open_receipt(const mini_change *change, mini_bytes bytes, size_t position,
                                receipt *out) {
  size_t size = bytes.size - CHECKSUM_BYTES;
  if (!bytes.data || bytes.size < MAGIC_BYTES + CHECKSUM_BYTES ||
      memcmp(bytes.data, RECEIPT_MAGIC, MAGIC_BYTES) != 0 ||
      mini_load32(bytes.data + size) != mini_crc32c(change->context->cpu, 0, bytes.data, size)) {
    return mini_fail(change->err, MINI_INVALID_ARGUMENT,
                     "receipt %zu is damaged, or is not one that this release of libmini gave",
                     position);
  }
  *out = (receipt){.position = position, .message = {bytes.data + MAGIC_BYTES, size - MAGIC_BYTES}};
  out->task = member(out, RECEIPT_TASK);
  return MINI_OK;
}

static int compare_receipts(const void *left, const void *right) {
  const receipt *a = left;
  const receipt *b = right;
  return a->task != b->task ? mini_compare(a->task, b->task)
                            : mini_compare(a->position, b->position);
}

typedef struct joiner {
  mini_change *change;
  mini_addition *addition;
  mini_data_schema *schemas; /* with room for one for each receipt */
  mini_buffer fragments;
} joiner;

static mini_status join_schema(joiner *self, const receipt *next) {
  mini_bytes message = mini_last_field(next->message, RECEIPT_SCHEMA).payload;
  uint64_t format = member(next, RECEIPT_FORMAT);
  size_t count = self->addition->schema_count;
  if (count > 0 && self->schemas[count - 1].format == format &&
      mini_bytes_equal(self->schemas[count - 1].message, message)) {
    return MINI_OK;
  }
  mini_data_schema *schema = &self->schemas[self->addition->schema_count++];
  MINI_TRY(mini_data_schema_parse(self->change, message, (uint32_t)format, true, schema));
  if (schema->fields.field_count > 0 && (format == MINI_FORMAT_2_1 || format == MINI_FORMAT_2_2))
    return MINI_OK;
  return mini_fail(self->change->err, MINI_INVALID_ARGUMENT, "receipt %zu is malformed",
                   next->position);
}

static mini_status join(joiner *self, const receipt *next) {
  mini_addition *addition = self->addition;
  if (member(next, RECEIPT_MODE) != addition->mode || addition->mode > MINI_MODE_OVERWRITE) {
    return mini_fail(self->change->err, MINI_INVALID_ARGUMENT,
                     "receipt %zu has another mode than the rest", next->position);
  }
  uint64_t flags = member(next, RECEIPT_FLAGS) | self->change->options.flags;
  if (flags & MINI_CHANGE_STABLE_ROW_IDS) addition->stable_row_ids = true;
  if (flags & MINI_CHANGE_MIXED_FORMATS) addition->mixed_formats = true;
  addition->read_version = mini_min(addition->read_version, member(next, RECEIPT_READ_VERSION));
  MINI_TRY(join_schema(self, next));
  mini_bytes rest = next->message;
  for (mini_bytes message; mini_next_bytes(&rest, RECEIPT_FRAGMENTS, &message);) {
    mini_new_fragment fragment = {mini_last_field(message, FRAGMENT_FILES).payload,
                                  mini_last_field(message, FRAGMENT_ROWS).value};
    MINI_TRY(mini_buffer_append(&self->fragments, &fragment, sizeof fragment));
  }
  return MINI_OK;
}

static mini_status join_all(joiner *self, const receipt *receipts, size_t count) {
  for (size_t i = 0; i < count; i++) {
    bool superseded = i + 1 < count && receipts[i + 1].task == receipts[i].task;
    if (!superseded) MINI_TRY(join(self, &receipts[i]));
  }
  mini_arena *arena = &self->change->arena;
  self->addition->fragments = mini_arena_copy(arena, self->fragments.data, self->fragments.size);
  self->addition->fragment_count = self->fragments.size / sizeof(mini_new_fragment);
  return self->addition->fragments ? MINI_OK : mini_arena_failure(arena);
}

mini_status mini_receipts_join(mini_change *change, const mini_bytes *receipts, size_t count,
                               mini_addition *out) {
  if (count == 0 || !receipts)
    return mini_fail(change->err, MINI_INVALID_ARGUMENT, "there is no receipt to commit");
  receipt *opened = mini_arena_array(&change->arena, count, sizeof *opened);
  mini_data_schema *schemas = mini_arena_array(&change->arena, count, sizeof *schemas);
  if (!opened || !schemas) return mini_arena_failure(&change->arena);
  for (size_t i = 0; i < count; i++) MINI_TRY(open_receipt(change, receipts[i], i, &opened[i]));
  MINI_TRY(mini_sort(change->context, opened, count, sizeof *opened, compare_receipts));
  *out = (mini_addition){.mode = (uint32_t)member(opened, RECEIPT_MODE),
                         .read_version = UINT64_MAX,
                         .schemas = schemas,
                         .unverified = true};
  joiner self = {change, out, schemas, mini_buffer_empty(change->context)};
  mini_status status = join_all(&self, opened, count);
  mini_buffer_free(&self.fragments);
  return status;
}
