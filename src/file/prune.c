/* Turns predicates into the row ranges that may hold matches. */
#include "base/crc32c.h"
#include "base/error.h"
#include "file/file.h"
#include "io/fetch.h"
#include "stats/predicate.h"

/* One predicate, bound to the file. */
typedef struct term {
  const mini_field *field;
  mini_filter filter;
  const mini_extent *zones; /* NULL: the file cannot tell */
  uint32_t checksum;
} term;

typedef struct pruning {
  mini_catalog *catalog;
  mini_cancel cancel;
  mini_arena arena;
  mini_fetcher fetcher;
  mini_buffer excluded; /* mini_range */
  mini_error *err;
} pruning;

/* Whether the field is a column with one value for each row. */
static bool is_row_column(const mini_field *field) {
  for (const mini_field *above = field->parent; above; above = above->parent) {
    if (above->kind != MINI_KIND_STRUCT) return false;
  }
  return mini_field_is_leaf(field);
}

static mini_status ask_for_zones(pruning *p, term *t) {
  if (p->catalog->format == MINI_FORMAT_2_0 || !is_row_column(t->field)) return MINI_OK;
  mini_column *column = NULL;
  MINI_TRY(mini_catalog_column(p->catalog, t->field->column, &column, p->err));
  if (column->statistics_buffer == 0) return MINI_OK;
  t->zones = &column->buffers[column->statistics_buffer - 1];
  t->checksum = column->statistics_checksum;
  return mini_fetch_later(&p->fetcher, t->zones->offset, t->zones->size, p->err);
}

static mini_status in_column(pruning *p, const term *t, mini_status status) {
  if (status == MINI_OK) return MINI_OK;
  mini_error_locate(p->err, status, "column \"%s\"", mini_field_path(t->field).text);
  return status;
}

static mini_status bind_term(pruning *p, const mini_predicate *predicate, term *t) {
  const mini_field *root = p->catalog->schema;
  MINI_TRY(predicate->column ? mini_field_find(root, predicate->column, &t->field, p->err)
                             : mini_field_find_id(root, predicate->field_id, &t->field, p->err));
  mini_status status = mini_filter_prepare(predicate, t->field, &p->arena, &t->filter, p->err);
  return in_column(p, t, status == MINI_OK ? ask_for_zones(p, t) : status);
}

static mini_status apply_term(pruning *p, const term *t) {
  if (!t->zones) return MINI_OK;
  MINI_TRY(mini_check_cancel(&p->cancel));
  mini_bytes zones;
  MINI_TRY(mini_fetch(&p->fetcher, t->zones->offset, t->zones->size, NULL, &zones, p->err));
  if (p->catalog->checking &&
      mini_crc32c(p->catalog->context->cpu, 0, zones.data, zones.size) != t->checksum) {
    return mini_fail(p->err, MINI_CORRUPT, "the statistics do not match their checksum");
  }
  return mini_filter_exclude(&t->filter, zones, p->catalog->rows, &p->excluded, p->err);
}

static mini_status keep_the_rest(pruning *p, mini_buffer *kept) {
  mini_range *excluded = (mini_range *)p->excluded.data;
  size_t count = mini_ranges_coalesce(excluded, p->excluded.size / sizeof *excluded, 0);
  uint64_t row = 0;
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(mini_ranges_push(kept, (mini_range){row, excluded[i].start}));
    row = excluded[i].stop;
  }
  return mini_ranges_push(kept, (mini_range){row, p->catalog->rows});
}

static mini_status prune(pruning *p, const mini_predicate *predicates, size_t count,
                         mini_buffer *kept) {
  if (count > 0 && !predicates) {
    return mini_fail(p->err, MINI_INVALID_ARGUMENT, "the list of %zu predicates is NULL", count);
  }
  term *terms = mini_arena_array(&p->arena, count, sizeof *terms);
  if (!terms) return mini_arena_failure(&p->arena);
  for (size_t i = 0; i < count; i++) MINI_TRY(bind_term(p, &predicates[i], &terms[i]));
  MINI_TRY(mini_check_cancel(&p->cancel));
  MINI_TRY(mini_fetcher_round(&p->fetcher, p->err));
  for (size_t i = 0; i < count; i++) MINI_TRY(in_column(p, &terms[i], apply_term(p, &terms[i])));
  return keep_the_rest(p, kept);
}

mini_status mini_file_prune(mini_file *file, const mini_predicate *predicates, size_t count,
                            const mini_read_options *options, mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_status status = mini_file_read_options(file, options, &ours, err);
  pruning p = {.catalog = &file->catalog,
               .cancel = ours.cancel,
               .arena = mini_arena_empty(ours.context),
               .excluded = mini_buffer_empty(ours.context),
               .err = err};
  mini_fetcher_init(&p.fetcher, ours.context, &file->input);
  p.fetcher.gathering = true;
  mini_buffer kept = mini_buffer_empty(ours.context);
  if (status == MINI_OK) status = prune(&p, predicates, count, &kept);
  mini_fetcher_free(&p.fetcher);
  mini_buffer_free(&p.excluded);
  mini_arena_free(&p.arena);
  return mini_error_end(err, mini_ranges_finish(status, &kept, out));
}
