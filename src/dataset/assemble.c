/* Puts one batch together from what a fragment's files decoded.
 *
 * Each file's tree is merged into the projection's. The first to reach a field moves its buffers
 * there. Only a struct or a list can be reached again: it is then valid where either file says so,
 * and a list must have the same lengths in both. A member needs no such care, since it is already
 * null wherever its own file's struct is. Whatever is still empty afterwards is null. */
#include "arrow/export.h"
#include "base/error.h"
#include "dataset/blobs.h"
#include "dataset/table.h"

typedef struct assembler {
  const mini_dataset_table *table;
  const mini_dataset_fragment *fragment;
  const mini_assembly_job *job;
  mini_file *file; /* whose tree is being merged */
  mini_error *err;
} assembler;

/* ---- Blobs ---- */

static bool needs_blobs(const mini_field *decoded, const mini_field *wanted) {
  return decoded->storage == MINI_STORED_BLOB_V2 && wanted->kind == MINI_KIND_BINARY;
}

static mini_blob_job blob_job(const assembler *a, const mini_array *descriptors) {
  const mini_dataset_fragment *fragment = a->fragment;
  uint32_t number = 0;
  while (!fragment->files[number] || fragment->files[number]->file != a->file) number++;
  return (mini_blob_job){.dataset = a->table->dataset,
                         .entry = &fragment->entry->files[number],
                         .input = a->file->input,
                         .descriptors = descriptors,
                         .group = a->job->group};
}

/* Measures the blobs below `from` if `total` is given, and else plans them. */
static mini_status prepare_below(const assembler *a, const mini_array *from,
                                 const mini_field *wanted, uint64_t *total, bool *pending) {
  if (needs_blobs(from->field, wanted)) {
    if (!a->job->group) {
      return mini_fail(a->err, MINI_UNSUPPORTED, "a filter cannot test the blobs of \"%s\"",
                       mini_field_path(wanted).text);
    }
    mini_blob_job job = blob_job(a, from);
    return mini_defer_pending(
        total ? mini_blobs_measure(&job, total, a->err) : mini_blobs_plan(&job, a->err), pending);
  }
  for (uint32_t i = 0; i < from->field->child_count; i++) {
    const mini_array *child = &from->children[i];
    if (child->field->id >= 0)
      MINI_TRY(prepare_below(a, child, &wanted->children[child->field->id], total, pending));
  }
  return MINI_OK;
}

static mini_status prepare_pass(assembler *a, const mini_field *root, uint64_t *total) {
  const mini_assembly *assembly = &a->fragment->base.assemblies[a->job->projection];
  bool pending = false;
  for (uint32_t i = 0; i < assembly->reader_count; i++) {
    a->file = assembly->readers[i].file;
    MINI_TRY(prepare_below(a, a->job->pieces[i], root, total, &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
}

/* Nothing is fetched for a batch that would be too big. */
static mini_status prepare_blobs(assembler *a, const mini_field *root) {
  uint64_t total = 0;
  MINI_TRY(prepare_pass(a, root, &total));
  if (total == 0) return MINI_OK;
  mini_budget *budget = a->job->budget;
  int64_t left = budget ? atomic_load_explicit(&budget->left, memory_order_relaxed) : INT64_MAX;
  if (left < 0 || total > (uint64_t)left) return MINI_TOO_BIG;
  return prepare_pass(a, root, NULL);
}

/* ---- Merging ---- */

static void join_validity(const mini_validity *from, mini_validity *to) {
  if (from->nulls == 0 || to->nulls == 0) {
    to->nulls = 0;
    return;
  }
  uint64_t bytes = mini_bytes_for_bits(to->count);
  for (uint64_t i = 0; i < bytes; i++) to->bits.data[i] |= from->bits.data[i];
  to->nulls = to->count - mini_bits_count(to->bits.data, 0, to->count);
}

static mini_status join_node(const assembler *a, const mini_array *from, mini_array *to) {
  if (from->length != to->length ||
      !mini_bytes_equal(mini_buffer_bytes(&from->offsets), mini_buffer_bytes(&to->offsets))) {
    return mini_fail(
        a->err, MINI_CORRUPT,
        "the lists of \"%s\" have other lengths in %.200s than in the other data files",
        mini_field_path(to->field).text, a->file->input->name);
  }
  join_validity(&from->validity, &to->validity);
  return MINI_OK;
}

static mini_status merge(const assembler *a, mini_array *from, mini_array *to);

static mini_status merge_children(const assembler *a, mini_array *from, mini_array *to) {
  for (uint32_t i = 0; i < from->field->child_count; i++) {
    mini_array *child = &from->children[i];
    if (child->field->id >= 0) MINI_TRY(merge(a, child, &to->children[child->field->id]));
  }
  return MINI_OK;
}

/* Children go first, since a blob asks the structs around it whether it is null. */
static mini_status merge(const assembler *a, mini_array *from, mini_array *to) {
  if (needs_blobs(from->field, to->field)) {
    mini_blob_job job = blob_job(a, from);
    MINI_TRY(mini_blobs_read(&job, to, a->err));
    return mini_validity_append(&to->validity, mini_validity_bits(&from->validity), 0, to->length);
  }
  MINI_TRY(merge_children(a, from, to));
  if (to->length > 0) return join_node(a, from, to);
  mini_array_swap_contents(from, to);
  return MINI_OK;
}

/* ---- What no file holds ---- */

static uint64_t child_length(const mini_array *array) {
  mini_view view = mini_array_flat_view(array);
  return mini_view_child_range(&view, (mini_range){0, array->length}).stop;
}

static mini_status fill_nulls(mini_array *array, uint64_t count) {
  mini_kind kind = array->field->kind;
  if (count > INT64_MAX) return MINI_TOO_BIG;
  MINI_TRY(mini_validity_append_nulls(&array->validity, count));
  if (kind != MINI_KIND_STRUCT && kind != MINI_KIND_FIXED_LIST)
    return mini_array_append_filler(array, count);
  array->length = count;
  uint64_t inside = kind == MINI_KIND_STRUCT ? count : mini_mul(count, array->field->width);
  for (uint32_t i = 0; i < array->field->child_count; i++)
    MINI_TRY(fill_nulls(&array->children[i], inside));
  return MINI_OK;
}

/* In a descriptor that was made from one of the old form, zeros mean "in the data file". */
static mini_status fill_zeros(mini_array *array, uint64_t count) {
  MINI_TRY(mini_validity_append(&array->validity, NULL, 0, count));
  return mini_array_append_filler(array, count);
}

static mini_status fill_absent(const assembler *a, mini_array *parent) {
  const mini_field *field = parent->field;
  if (field->child_count == 0 || field->kind == MINI_KIND_DICTIONARY) return MINI_OK;
  const mini_dataset *dataset = a->table->dataset;
  uint64_t count = child_length(parent);
  for (uint32_t i = 0; i < field->child_count && count > 0; i++) {
    mini_array *child = &parent->children[i];
    mini_system_column column = field->parent
                                    ? MINI_SYSTEM_COLUMNS
                                    : mini_system_column_of(&dataset->fields, child->field->stored);
    if (child->length > 0) {
      MINI_TRY(fill_absent(a, child));
    } else if (column != MINI_SYSTEM_COLUMNS) {
      MINI_TRY(
          mini_compute_system_column(dataset, a->fragment, column, a->job->rows, child, a->err));
    } else {
      MINI_TRY(field->storage == MINI_STORED_BLOB_V2 ? fill_zeros(child, count)
                                                     : fill_nulls(child, count));
    }
  }
  return MINI_OK;
}

static mini_status fill(assembler *a, mini_array *root) {
  const mini_assembly *assembly = &a->fragment->base.assemblies[a->job->projection];
  for (uint32_t i = 0; i < assembly->reader_count; i++) {
    a->file = assembly->readers[i].file;
    MINI_TRY(merge_children(a, a->job->pieces[i], root));
  }
  root->length = root->validity.count = mini_rows_total(a->job->rows);
  mini_status status = fill_absent(a, root);
  if (status == MINI_OK) status = mini_array_check_shape(root, a->err);
  return mini_locate_fragment(a->table->dataset, a->fragment->entry, status, a->err);
}

mini_status mini_dataset_assemble(mini_table *table, const mini_assembly_job *job, mini_array **out,
                                  mini_error *err) {
  assembler a = {.table = (const mini_dataset_table *)table,
                 .fragment = (const mini_dataset_fragment *)job->fragment,
                 .job = job,
                 .err = err};
  const mini_field *root = a.table->projections[job->projection].root;
  *out = NULL;
  MINI_TRY(prepare_blobs(&a, root));
  MINI_TRY(mini_array_create(job->context, root, job->budget, out));
  mini_status status = fill(&a, *out);
  if (status == MINI_OK) return MINI_OK;
  mini_array_free(*out);
  *out = NULL;
  return status;
}
