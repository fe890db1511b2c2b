/* Levels, value runs and plans of random nesting, against a shredder that goes slot by slot. */
#include "arrow/import.h"
#include "arrow/schema.h"
#include "meta/schema.h"
#include "repdef/shred.h"
#include "support/checks.h"
/* It needs cmocka. */
#include "support/plan_judge.h"

enum { MOST_LAYERS = 12, BATCHES = 2 };

/* One field on the way from the top level to the leaf. */
typedef struct step {
  table_type type;
  const struct ArrowArray *array;
  uint16_t null_code;
  uint16_t empty_code;
  uint16_t lists;  /* from here to the leaf */
  uint64_t spread; /* likewise, the elements of the fixed lists */
} step;

typedef struct naive {
  step path[MOST_LAYERS];
  size_t depth;
  const mini_levels *found;
  outline column;
  uint64_t values;
  const mini_value_run *run; /* that holds the next value */
  uint64_t used;             /* of its slots */
} naive;

static bool is_valid(const struct ArrowArray *array, int64_t slot) {
  if (array->n_buffers == 0) return false;
  int64_t at = array->offset + slot;
  if (array->buffers[0] && !mini_bit(array->buffers[0], (uint64_t)at)) return false;
  return !array->dictionary ||
         is_valid(array->dictionary, ((const uint8_t *)array->buffers[1])[at]);
}

static void expect_entry(naive *n, uint16_t rep, uint16_t def, bool visible) {
  const mini_levels *found = n->found;
  uint64_t entry = n->column.count;
  assert_true(entry < found->count);
  assert_int_equal(found->rep ? found->rep[entry] : 0, rep);
  assert_int_equal(found->def ? found->def[entry] : 0, def);
  outline_add(&n->column, rep == n->path->lists, visible);
  if (!found->rep) return;
  assert_int_equal(mini_bit(found->starts, entry), n->column.starts[entry]);
  assert_int_equal(mini_bit(found->visible, entry), visible);
}

static void expect_slot(naive *n, int64_t slot, bool valid) {
  assert_true(n->values < n->found->values);
  if (n->used == mini_range_size(n->run->slots)) {
    n->run++;
    n->used = 0;
  }
  assert_int_equal(n->run->slots.start + n->used++, slot);
  assert_int_equal(!n->found->valid || mini_bit(n->found->valid, n->values), valid);
  n->values++;
}

static int64_t offset_at(const step *list, int64_t at) {
  const uint8_t *offsets = list->array->buffers[1];
  return (int64_t)mini_load_uint(offsets + at * list->type.width, (size_t)list->type.width);
}

/* `def` is the code of the outermost null so far. */
static void visit(naive *n, const step *at, int64_t slot, uint16_t rep, uint16_t def) {
  if (def == 0 && !is_valid(at->array, slot)) {
    def = at->null_code;
    assert_int_not_equal(def, 0);
  }
  int64_t place = at->array->offset + slot;
  if (at == &n->path[n->depth - 1]) {
    expect_entry(n, rep, def, true);
    expect_slot(n, slot, def == 0);
  } else if (at->type.kind != 'l') {
    for (int64_t i = 0; i < at->type.width; i++)
      visit(n, at + 1, place * at->type.width + i, rep, def);
  } else if (def || offset_at(at, place) == offset_at(at, place + 1)) {
    for (uint64_t i = 0; i < at->spread; i++)
      expect_entry(n, rep, def ? def : at->empty_code, false);
  } else {
    for (int64_t item = offset_at(at, place); item < offset_at(at, place + 1); item++) {
      visit(n, at + 1, item, rep, 0);
      rep = (uint16_t)(at->lists - 1);
    }
  }
}

/* Codes are handed out from the leaf outwards, for what the page declares. */
static void follow_path(naive *n, const struct ArrowSchema *schema,
                        const struct ArrowArray *array) {
  for (size_t i = 0; i < n->depth; i++) {
    schema = schema->children[0];
    array = array->children[0];
    n->path[i] = (step){.type = table_type_of(schema->format), .array = array};
  }
  step inner = {.spread = 1};
  uint16_t code = 0;
  for (size_t layer = 0; layer < n->depth; layer++) {
    step *at = &n->path[n->depth - 1 - layer];
    uint8_t kind = n->found->nesting.kinds[layer];
    if (kind == MINI_LAYER_NULLABLE_ITEM || kind == MINI_LAYER_NULL_AND_EMPTY_LIST)
      at->null_code = ++code;
    if (at->type.kind == 'l') at->empty_code = ++code;
    at->lists = (uint16_t)(inner.lists + (at->type.kind == 'l'));
    at->spread = inner.spread * (layer && at->type.kind == 'w' ? (uint64_t)at->type.width : 1);
    inner = *at;
  }
  assert_int_equal(n->found->nesting.max_def, code);
}

/* One leaf under up to four lists, structs and fixed lists of structs. */
static void describe_nesting(dice *d, char *out, size_t room) {
  static const char *const layers[] = {"+l", "+l", "+L", "+l", "+s", "+w:2"};
  static const char *const styles[] = {"", "", "~s", "~s", "!", "!~s"};
  static const char *const leaves[] = {"i", "i!", "u", "b", "n", "c#u", "+w:2(item=f)"};
  int size = 0;
  int open = 0;
  for (uint32_t i = dice_roll(d, 5); i > 0; i--, open++) {
    const char *layer = layers[dice_roll(d, COUNT_OF(layers))];
    bool fixed = layer[1] == 'w';
    size += snprintf(out + size, room - (size_t)size, "item=%s%s(%s", layer,
                     styles[dice_roll(d, COUNT_OF(styles))], fixed ? "item=+s(" : "");
    open += fixed;
  }
  (void)snprintf(out + size, room - (size_t)size, "item=%s%.*s",
                 leaves[dice_roll(d, COUNT_OF(leaves))], open, "))))))))");
}

static uint64_t budget_in(const mini_nesting *nesting, const void *state) {
  (void)nesting;
  return ((const outline *)state)->budget;
}

static mini_segment make_segment(const struct ArrowSchema *schema, const mini_field *root, dice *d,
                                 struct ArrowArray *batch, mini_view *views) {
  uint32_t rows = 1 + dice_roll(d, 200);
  table_batch(schema, rows, d, batch);
  SUCCEEDS(mini_view_import, root, batch, views);
  uint32_t start = dice_roll(d, 2) ? 0 : dice_roll(d, rows);
  return (mini_segment){views,
                        {start, dice_roll(d, 2) ? rows : start + 1 + dice_roll(d, rows - start)}};
}

static mini_plan_kind check_shredding(const struct ArrowSchema *schema, const mini_field *root,
                                      dice *d, mini_arena *arena) {
  static naive n;
  struct ArrowArray batches[BATCHES];
  mini_view views[BATCHES][MOST_LAYERS];
  mini_segment segments[BATCHES];
  for (size_t i = 0; i < BATCHES; i++)
    segments[i] = make_segment(schema, root, d, &batches[i], views[i]);
  const mini_field *leaf = root->children;
  for (n.depth = 1; !mini_field_is_leaf(leaf); n.depth++) leaf = leaf->children;
  n.column.count = n.values = n.used = 0;
  n.column.budget = 2 + dice_roll(d, dice_roll(d, 2) ? 30 : 400);
  mini_shred_request request = {leaf, segments, BATCHES, dice_roll(d, 2), budget_in, &n.column};
  mini_workspace work;
  mini_workspace_init(&work, arena->context, UINT64_MAX);
  work.err = last_error();
  mini_levels levels;
  assert_int_equal(mini_shred(&work, &request, arena, &levels), MINI_OK);

  n.found = &levels;
  n.run = (const mini_value_run *)levels.runs.data;
  for (size_t i = 0; i < BATCHES; i++) {
    follow_path(&n, schema, &batches[i]);
    for (uint64_t row = segments[i].rows.start; row < segments[i].rows.stop; row++) {
      visit(&n, n.path, batches[i].offset + (int64_t)row, n.path->lists, 0);
    }
    batches[i].release(&batches[i]);
  }
  assert_int_equal(levels.count, n.column.count);
  assert_int_equal(levels.values, n.values);
  n.column.starts_per_row = n.path->spread;
  judge_plan(&n.column, &levels.plan);
  n.found = NULL;
  mini_levels_free(&levels);
  mini_workspace_free(&work);
  return levels.plan.kind;
}

static void random_nesting_agrees_with_a_naive_shredder(void **state) {
  (void)state;
  int kinds[3] = {0};
  for (uint64_t seed = 0; seed < 4000; seed++) {
    dice d = {.seed = seed};
    char description[256];
    describe_nesting(&d, description, sizeof description);
    struct ArrowSchema schema;
    table_schema(description, &schema);
    mini_context_options options = MINI_INIT(mini_context_options);
    options.flags = seed % 2 ? MINI_CONTEXT_PORTABLE : 0;
    mini_arena arena = {0};
    SUCCEEDS(mini_context_create, &options, &arena.context);
    mini_field *root = NULL;
    uint32_t columns = 0;
    SUCCEEDS(mini_schema_import, &schema, &arena, &root);
    mini_status status = mini_schema_prepare(root, MINI_FORMAT_2_2, &arena, &columns, last_error());
    assert_true(status == MINI_OK || status == MINI_UNSUPPORTED);
    if (status == MINI_OK) kinds[check_shredding(&schema, root, &d, &arena)]++;
    mini_arena_free(&arena);
    mini_context_release(arena.context);
    schema.release(&schema);
  }
  for (size_t i = 0; i < COUNT_OF(kinds); i++) assert_true(kinds[i] > 30);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(random_nesting_agrees_with_a_naive_shredder)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
