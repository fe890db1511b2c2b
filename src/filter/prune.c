/* Judges rows by statistics. The zones of different columns end at different rows, so it walks them
 * all together, and judges the plan once for each stretch in which none of them ends. */
#include "base/error.h"
#include "filter/plan.h"
#include "io/fetch.h"
#include "stats/zone.h"

/* Which rows of a stretch pass. AND is the least of these, and OR the greatest. */
typedef enum verdict { NO_ROW, SOME_ROWS, EVERY_ROW } verdict;

/* Which outcomes the rows of a zone may have. */
typedef struct outcomes {
  bool pass;
  bool fail;
} outcomes;

static void allow(outcomes *o, bool passes) { *(passes ? &o->pass : &o->fail) = true; }

static size_t rank_of(const mini_node *leaf, mini_bytes bound) {
  mini_key_room room;
  return mini_set_rank(&leaf->set, mini_key_of(&leaf->domain, bound, &room));
}

/* The values between the bounds all fare alike unless a cut of the set lies among them. */
static void allow_values(const mini_node *leaf, const mini_zone *zone, outcomes *o) {
  const mini_set *set = &leaf->set;
  if (zone->nans > 0) {
    mini_key nan = {.head = mini_nan_head(leaf->domain.width)};
    allow(o, mini_set_has(set, nan));
  }
  if (mini_zone_ordered(zone) == 0) return;
  size_t low = zone->min.known && set->count ? rank_of(leaf, zone->min.bytes) : 0;
  size_t high = zone->max.known && set->count ? rank_of(leaf, zone->max.bytes) : set->count;
  allow(o, mini_set_has_rank(set, low));
  if (low != high) allow(o, !mini_set_has_rank(set, low));
}

static verdict judge_leaf(const mini_node *leaf, const mini_zone_cursor *cursors) {
  if (leaf->kind == MINI_NODE_CONSTANT) return leaf->null_passes ? EVERY_ROW : NO_ROW;
  if (leaf->sides[0] && !leaf->pure) return SOME_ROWS;
  const mini_zone *zone = &cursors[leaf->operand].zone;
  if (zone->values == 0) return SOME_ROWS;
  outcomes o = {false, false};
  if (zone->nulls > 0) allow(&o, leaf->null_passes);
  if (zone->nulls < zone->values) {
    if (leaf->kind != MINI_NODE_SET) return SOME_ROWS;
    allow_values(leaf, zone, &o);
  }
  if (o.pass && o.fail) return SOME_ROWS;
  return o.pass ? EVERY_ROW : NO_ROW;
}

static verdict judge(const mini_node *node, const mini_zone_cursor *cursors) {
  if (!mini_node_is_group(node)) return judge_leaf(node, cursors);
  bool every = node->kind == MINI_NODE_AND;
  verdict result = every ? EVERY_ROW : NO_ROW;
  for (size_t i = 0; i < node->child_count; i++) {
    verdict own = judge(node->children[i], cursors);
    if (own == (every ? NO_ROW : EVERY_ROW)) return own;
    if (own == SOME_ROWS) result = own;
  }
  return result;
}

/* Moves each cursor to the zone that holds `stretch->start`, and ends the stretch with the first.
 */
static mini_status next_stretch(const mini_condition *condition, mini_zone_cursor *cursors,
                                mini_range *stretch, mini_error *err) {
  for (size_t i = 0; i < condition->operand_count; i++) {
    mini_zone_cursor *cursor = &cursors[i];
    if (!cursor->rest.data) continue;
    if (cursor->rows.stop == stretch->start) {
      mini_status status = mini_zone_next(cursor, err);
      if (status != MINI_OK) {
        mini_error_locate(err, status, "column \"%s\"",
                          mini_field_path(condition->operands[i]).text);
        return status;
      }
    }
    stretch->stop = mini_min(stretch->stop, cursor->rows.stop);
  }
  return MINI_OK;
}

static mini_status walk(const mini_condition *condition, mini_zone_cursor *cursors, uint64_t rows,
                        mini_buffer *possible, mini_buffer *certain, mini_error *err) {
  for (mini_range stretch = {0, rows}; stretch.start < rows;
       stretch = (mini_range){stretch.stop, rows}) {
    MINI_TRY(next_stretch(condition, cursors, &stretch, err));
    verdict result = judge(condition->root, cursors);
    if (result != NO_ROW) MINI_TRY(mini_ranges_push(possible, stretch));
    if (result == EVERY_ROW) MINI_TRY(mini_ranges_push(certain, stretch));
  }
  return MINI_OK;
}

mini_status mini_condition_prune(const mini_condition *condition, const mini_bytes *zones,
                                 uint64_t rows, mini_buffer *possible, mini_buffer *certain,
                                 mini_error *err) {
  mini_buffer memory = mini_buffer_empty(possible->context);
  MINI_TRY(mini_buffer_append_zeros(&memory, condition->operand_count * sizeof(mini_zone_cursor)));
  mini_zone_cursor *cursors = (mini_zone_cursor *)memory.data;
  for (size_t i = 0; i < condition->operand_count; i++) {
    cursors[i] = mini_zone_cursor_of(mini_order_of(condition->operands[i]), zones[i], rows);
  }
  mini_status status = walk(condition, cursors, rows, possible, certain, err);
  mini_buffer_free(&memory);
  return status;
}
