/* Turns predicates into the row ranges that may hold matches, and checks filters against a file. */
#include "base/error.h"
#include "file/zones.h"
#include "filter/condition.h"
#include "io/fetch.h"
#include "stats/predicate.h"

/* One predicate, bound to the file. */
typedef struct term {
  const mini_field *field;
  mini_zone_filter filter;
  mini_bytes zones; /* NULL: the file cannot tell */
} term;

typedef struct pruning {
  mini_file *file;
  mini_catalog *catalog;
  mini_cancel cancel;
  mini_arena arena;
  mini_pins pins;
  term *terms;
  size_t term_count;
  mini_buffer excluded; /* mini_range */
  mini_error *err;
} pruning;

static mini_status find_zones(void *state, mini_fetch_group *group, mini_error *err) {
  pruning *p = state;
  mini_fetcher *fetcher = NULL;
  MINI_TRY(mini_group_fetcher(group, p->file->input, &fetcher));
  fetcher->gathering = true; /* one round trip, from a local source too */
  bool pending = false;
  for (term *t = p->terms; t < p->terms + p->term_count; t++) {
    MINI_TRY(mini_defer_pending(
        mini_file_zones(p->file, t->field, fetcher, &p->pins, &t->zones, err), &pending));
  }
  return pending ? MINI_PENDING : MINI_OK;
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
  mini_status status = mini_zone_filter_prepare(predicate, t->field, &p->arena, &t->filter, p->err);
  return in_column(p, t, status);
}

static mini_status apply_term(pruning *p, const term *t) {
  if (!t->zones.data) return MINI_OK;
  MINI_TRY(mini_check_cancel(&p->cancel));
  return mini_zone_filter_exclude(&t->filter, t->zones, p->catalog->rows, &p->excluded, p->err);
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
  p->terms = terms;
  p->term_count = count;
  MINI_TRY(mini_run_fetching(p->arena.context, &p->cancel, find_zones, p, p->err));
  for (size_t i = 0; i < count; i++) MINI_TRY(in_column(p, &terms[i], apply_term(p, &terms[i])));
  return keep_the_rest(p, kept);
}

mini_status mini_file_prune(mini_file *file, const mini_predicate *predicates, size_t count,
                            const mini_read_options *options, mini_ranges *out, mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  mini_read_options ours;
  mini_status status = mini_read_options_check(options, file->context, &ours, err);
  pruning p = {.file = file,
               .pins = mini_pins_empty(ours.context),
               .catalog = &file->catalog,
               .cancel = ours.cancel,
               .arena = mini_arena_empty(ours.context),
               .excluded = mini_buffer_empty(ours.context),
               .err = err};
  mini_buffer kept = mini_buffer_empty(ours.context);
  if (status == MINI_OK) status = prune(&p, predicates, count, &kept);
  mini_pins_free(&p.pins, false);
  mini_buffer_free(&p.excluded);
  mini_arena_free(&p.arena);
  return mini_error_end(err, mini_ranges_finish(status, &kept, out));
}

mini_status mini_file_check_filter(mini_file *file, const mini_filter *filter, uint8_t *used,
                                   mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  return mini_error_end(err, mini_condition_check(filter, file->catalog.schema, used, err));
}
