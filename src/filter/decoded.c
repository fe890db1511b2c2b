#include "filter/decoded.h"

/* With this many times more entries than keys, testing each key's own entry beats testing all. */
enum { ENTRIES_PER_KEY = 16 };

/* One use of some decoded columns. */
typedef struct job {
  const mini_condition *condition;
  const mini_operands *operands;
  mini_rows rows;
  uint64_t count;
  mini_arena arena;
  mini_buffer trees; /* a mini_array pointer for each column that is decoded */
  mini_error *err;
} job;

static uint64_t *new_bits(job *j, uint64_t count) {
  return mini_arena_alloc(&j->arena, mini_ceil_div(count, 64) * sizeof(uint64_t));
}

static bool has_bit(const uint64_t *bits, uint64_t i) { return bits[i / 64] >> (i % 64) & 1; }

static uint64_t key_at(const mini_view *keys, uint64_t slot) {
  return mini_load_uint(mini_view_fixed(keys, slot), keys->field->width);
}

/* Clears the bit of each slot that is null, itself or by its dictionary's entry. */
static void clear_nulls(const mini_view *view, uint64_t *bits) {
  for (uint64_t at = 0; at < view->length; at += 64) {
    if (view->field->kind == MINI_KIND_NULL) bits[at / 64] = 0;
    if (!view->validity) continue;
    bits[at / 64] &=
        mini_bits_word(view->validity, view->offset + at, mini_min(64, view->length - at));
  }
  if (view->field->kind != MINI_KIND_DICTIONARY || !view->children->validity) return;
  for (uint64_t i = 0; i < view->length; i++) {
    if (has_bit(bits, i) && !mini_view_is_valid(view->children, key_at(view, i))) {
      mini_bit_clear((uint8_t *)bits, i);
    }
  }
}

static mini_status decode(job *j, size_t operand, mini_operand_values *out) {
  mini_array *tree = NULL;
  MINI_TRY(mini_buffer_reserve(&j->trees, sizeof(mini_array *)));
  MINI_TRY(j->operands->decode(j->operands->state, operand, j->rows, &tree, j->err));
  MINI_TRY(mini_buffer_append(&j->trees, &tree, sizeof(mini_array *)));
  mini_view *view = mini_arena_array(&j->arena, tree->field->node_count, sizeof *view);
  uint64_t *valid = new_bits(j, j->count);
  if (!view || !valid) return mini_arena_failure(&j->arena);
  memset(valid, 0xff, mini_ceil_div(j->count, 64) * sizeof *valid);
  mini_array_view(tree, view);
  const mini_field *field = j->condition->operands[operand];
  for (; field != j->condition->schema; field = field->parent) {
    view = view->children;
    assert(view->length == j->count);
    clear_nulls(view, valid);
  }
  *out = (mini_operand_values){view, valid};
  return MINI_OK;
}

/* ---- One column ---- */

static mini_status test_keys(job *j, const mini_node *node, const mini_view *keys,
                             uint64_t *passed) {
  const mini_view *entries = keys->children;
  bool test_all = entries->length / ENTRIES_PER_KEY <= keys->length;
  uint64_t *verdicts = new_bits(j, test_all ? entries->length : 1);
  if (!verdicts) return mini_arena_failure(&j->arena);
  if (test_all) mini_plan_run(&node->test, entries, verdicts);
  memset(passed, 0, mini_ceil_div(keys->length, 64) * sizeof *passed);
  for (uint64_t i = 0; i < keys->length; i++) {
    uint64_t key = key_at(keys, i);
    if (key >= entries->length) continue; /* it stands under a null */
    if (!test_all) {
      mini_view entry = mini_view_slice(entries, key, 1);
      mini_plan_run(&node->test, &entry, verdicts);
    }
    passed[i / 64] |= (uint64_t)has_bit(verdicts, test_all ? key : 0) << (i % 64);
  }
  return MINI_OK;
}

/* The bits of null slots mean nothing. */
static mini_status test_values(job *j, const mini_node *node, const mini_view *values,
                               uint64_t *passed) {
  if (values->field->kind == MINI_KIND_DICTIONARY) return test_keys(j, node, values, passed);
  mini_plan_run(&node->test, values, passed);
  return MINI_OK;
}

/* The items of lists, and which of them are in a node's set. */
typedef struct items {
  const mini_node *node;
  const mini_view *view;
  uint64_t *found;
  uint64_t *seen_in; /* for each key of the set, the last row that had it, counting from 1 */
} items;

static size_t key_number(const items *in, uint64_t slot) {
  const mini_view *view = in->view;
  if (view->field->kind == MINI_KIND_DICTIONARY) {
    slot = key_at(view, slot);
    view = view->children;
  }
  mini_key_room room;
  mini_key key = mini_key_of(&in->node->domain, mini_slot_bytes(view, slot), &room);
  return mini_set_rank(&in->node->set, key) / 2;
}

static bool has_any_bit(const uint64_t *words, mini_range slots) {
  const uint8_t *bits = (const uint8_t *)words;
  uint64_t count = mini_range_size(slots);
  if (count > 56) return mini_bits_find(bits, slots.start, slots.stop, true) < slots.stop;
  return mini_load64(bits + slots.start / 8) >> (slots.start % 8) & mini_low_bits(count);
}

static bool has_all_keys(const items *in, uint64_t row, mini_range slots) {
  size_t missing = in->node->set.count / 2;
  if (mini_range_size(slots) < missing) return false;
  for (uint64_t slot = slots.start; slot < slots.stop && missing > 0; slot++) {
    if (!has_bit(in->found, slot)) continue;
    uint64_t *seen = &in->seen_in[key_number(in, slot)];
    missing -= *seen != row + 1;
    *seen = row + 1;
  }
  return missing == 0;
}

static mini_status test_lists(job *j, const mini_node *node, const mini_view *lists,
                              uint64_t *passed) {
  bool wants_all = node->kind == MINI_NODE_ALL_KEYS;
  items in = {node, lists->children, new_bits(j, lists->children->length),
              mini_arena_array(&j->arena, wants_all ? node->set.count / 2 : 0, sizeof(uint64_t))};
  if (!in.found || !in.seen_in) return mini_arena_failure(&j->arena);
  MINI_TRY(test_values(j, node, in.view, in.found));
  clear_nulls(in.view, in.found);
  memset(passed, 0, mini_ceil_div(lists->length, 64) * sizeof *passed);
  for (uint64_t row = 0; row < lists->length; row++) {
    mini_range slots = mini_view_child_range(lists, (mini_range){row, row + 1});
    bool holds = wants_all ? has_all_keys(&in, row, slots) : has_any_bit(in.found, slots);
    passed[row / 64] |= (uint64_t)(holds != node->negated) << (row % 64);
  }
  return MINI_OK;
}

static mini_status test_column(job *j, const mini_node *node, uint64_t *passed) {
  mini_operand_values column;
  MINI_TRY(decode(j, node->operand, &column));
  bool is_list = node->kind == MINI_NODE_ANY_ITEM || node->kind == MINI_NODE_ALL_KEYS;
  MINI_TRY(is_list ? test_lists(j, node, column.view, passed)
                   : test_values(j, node, column.view, passed));
  for (uint64_t i = 0; i * 64 < j->count; i++) {
    passed[i] = node->null_passes ? passed[i] | ~column.valid[i] : passed[i] & column.valid[i];
  }
  return MINI_OK;
}

/* ---- Several columns, or arithmetic that can fail ---- */

static mini_status decode_for(job *j, const mini_scalar *scalar, mini_operand_values *columns) {
  if (!scalar || scalar->op == MINI_SCALAR_CONSTANT) return MINI_OK;
  if (scalar->sides[0]) {
    MINI_TRY(decode_for(j, scalar->sides[0], columns));
    return decode_for(j, scalar->sides[1], columns);
  }
  mini_operand_values *column = &columns[scalar->operand];
  return column->view ? MINI_OK : decode(j, scalar->operand, column);
}

static mini_status test_scalars(job *j, const mini_node *leaf, mini_outcome out) {
  mini_operand_values *columns =
      mini_arena_array(&j->arena, j->condition->operand_count, sizeof *columns);
  if (!columns) return mini_arena_failure(&j->arena);
  MINI_TRY(decode_for(j, leaf->sides[0], columns));
  MINI_TRY(decode_for(j, leaf->sides[1], columns));
  mini_block block = {.operands = columns};
  for (; block.first < j->count; block.first += 64) {
    uint64_t failed = 0;
    block.count = mini_min(64, j->count - block.first);
    out.passed[block.first / 64] = mini_plan_run_block(leaf, &block, &failed);
    if (leaf->can_fail) out.failed[block.first / 64] = failed;
    assert(leaf->can_fail || !failed);
  }
  if (block.fault.scalar) *out.fault = block.fault;
  return MINI_OK;
}

mini_status mini_decode_and_test(const mini_condition *condition, const mini_node *node,
                                 const mini_operands *operands, mini_rows rows, uint64_t count,
                                 mini_outcome out, mini_error *err) {
  job j = {.condition = condition,
           .operands = operands,
           .rows = rows,
           .count = count,
           .arena = mini_arena_empty(operands->context),
           .trees = mini_buffer_empty(operands->context),
           .err = err};
  mini_status status = node->sides[0] && !node->pure ? test_scalars(&j, node, out)
                                                     : test_column(&j, node, out.passed);
  mini_array **trees = (mini_array **)j.trees.data;
  for (size_t i = 0; i < j.trees.size / sizeof(mini_array *); i++) mini_array_free(trees[i]);
  mini_buffer_free(&j.trees);
  mini_arena_free(&j.arena);
  return status;
}
