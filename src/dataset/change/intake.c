#include "dataset/change/intake.h"

#include "arrow/original.h"
#include "arrow/schema.h"
#include "arrow/stream_input.h"
#include "dataset/change/enums.h"

/* Columns that files leave out read as null, so they must be nullable and have no values. */
static mini_status check_left_out(const mini_intake *intake, const mini_field *given) {
  const mini_field *all = intake->schema->fields.root;
  for (uint32_t i = 0; i < all->child_count; i++) {
    const mini_field *column = &all->children[i];
    const mini_field *found = NULL;
    if (mini_field_find_child(intake->schema->written, column->name, &found)) continue;
    if (column->nullable && !intake->needs_every_field &&
        !mini_field_find_child(given, column->name, &found)) {
      continue;
    }
    return mini_fail(intake->change->err, MINI_UNSUPPORTED,
                     "column \"%.200s\" holds blobs of format 2.2, which libmini cannot write; it "
                     "can only append rows that leave that column out",
                     column->name);
  }
  return MINI_OK;
}

/* A field of `stored`, at any depth, that `given` lacks; or NULL. */
static const mini_field *find_missing(const mini_field *stored, const mini_field *given) {
  if (stored->kind == MINI_KIND_STRUCT &&
      (given->kind != MINI_KIND_STRUCT || mini_field_original(stored)))
    return NULL;
  const mini_field *missing = NULL;
  for (uint32_t i = 0; i < stored->child_count && !missing; i++) {
    const mini_field *child = &stored->children[i];
    const mini_field *match = i < given->child_count ? &given->children[i] : NULL;
    bool by_name = stored->kind == MINI_KIND_STRUCT && !(stored->parent && stored->parent->map);
    if (by_name && !mini_field_find_child(given, child->name, &match)) return child;
    if (match) missing = find_missing(child, match);
  }
  return missing;
}

static mini_status check_given(const mini_intake *intake, const struct ArrowSchema *schema,
                               mini_arena *arena) {
  mini_error *err = intake->change->err;
  mini_field *given = NULL;
  MINI_TRY(mini_schema_import(schema, arena, &given, err));
  MINI_TRY(mini_field_index_names(given, arena));
  MINI_TRY(check_left_out(intake, given));
  const mini_field *missing =
      intake->needs_every_field ? find_missing(intake->schema->written, given) : NULL;
  if (!missing) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT,
                   "field \"%s\" is missing, and the rows that are replaced would lose its values",
                   mini_field_path(missing).text);
}

mini_status mini_intake_expect(mini_intake *intake, const struct ArrowSchema *given) {
  mini_change *change = intake->change;
  if (!given || !given->release)
    return mini_fail(change->err, MINI_INVALID_ARGUMENT, "the schema is NULL or released");
  mini_intake_free(intake);
  if (intake->needs_every_field || intake->schema->written != intake->schema->fields.root) {
    mini_arena arena = mini_arena_empty(change->context);
    mini_status status = check_given(intake, given, &arena);
    mini_arena_free(&arena);
    MINI_TRY(status);
  }
  intake->has_enums = mini_field_search(intake->schema->written, mini_field_is_enum) != NULL;
  return mini_cast_create(change->context, intake->schema->written, given, MINI_CAST_LOSSLESS,
                          &intake->cast, change->err);
}

static mini_status pass_on(void *state, struct ArrowArray *piece) {
  mini_intake *intake = state;
  mini_change *change = intake->change;
  mini_status status = MINI_OK;
  if (intake->has_enums)
    status = mini_check_enums(change->context, intake->schema->written, piece, change->err);
  if (status == MINI_OK) return intake->consume(intake->state, piece);
  piece->release(piece);
  return status;
}

mini_status mini_intake_batch(mini_intake *intake, struct ArrowArray *batch) {
  mini_error *err = intake->change->err;
  if (!batch || !batch->release)
    return mini_fail(err, MINI_INVALID_ARGUMENT, "the batch is NULL or released");
  uint64_t first_row = intake->rows;
  intake->rows += (uint64_t)batch->length;
  return mini_cast_batch(intake->cast, batch, first_row, pass_on, intake, err);
}

mini_status mini_intake_stream(mini_intake *intake, struct ArrowArrayStream *stream) {
  mini_change *change = intake->change;
  struct ArrowSchema schema;
  MINI_TRY(mini_stream_schema(stream, &schema, change->err));
  mini_status status = mini_intake_expect(intake, &schema);
  if (schema.release) schema.release(&schema);
  while (status == MINI_OK) {
    struct ArrowArray batch;
    MINI_TRY(mini_stream_next(stream, &change->options.cancel, &batch, change->err));
    if (!batch.release) break;
    status = mini_intake_batch(intake, &batch);
  }
  return status;
}

mini_status mini_intake_streams(mini_intake *intake, struct ArrowArrayStream *first) {
  const mini_change_options *options = &intake->change->options;
  struct ArrowArrayStream *stream = first;
  do {
    MINI_TRY(mini_intake_stream(intake, stream));
    stream = NULL;
    if (options->next_stream)
      MINI_TRY(options->next_stream(options->next_stream_state, &stream, intake->change->err));
  } while (stream);
  return MINI_OK;
}

void mini_intake_free(mini_intake *intake) {
  mini_cast_free(intake->cast);
  intake->cast = NULL;
}
