/* Applies the nodes of a plan to values that are at hand. Nothing here allocates or fails. */
#include "filter/plan.h"

enum {
  GROUP_BLOCK = 1024
}; /* values that all the children of a group test while they are in cache */

/* The set of a computed value is made for the width of its domain. */
static uint64_t match(const mini_node *leaf, mini_vector *vector, size_t count) {
  uint8_t *numbers = (uint8_t *)vector->exact;
  for (size_t i = 0; leaf->domain.width == sizeof(float) && i < count; i++) {
    float single = (float)vector->real[i];
    memcpy(numbers + i * sizeof single, &single, sizeof single);
  }
  uint64_t passed = 0;
  mini_matcher_run_numbers(leaf->matcher, numbers, count, &passed);
  return passed;
}

/* Not inlined, so that its vectors do not enlarge the frames of a recursion. */
__attribute__((noinline)) uint64_t mini_plan_run_block(const mini_node *leaf, mini_block *block,
                                                       uint64_t *failed) {
  mini_vector registers[MINI_REGISTERS];
  assert(leaf->sides[0]->registers < MINI_REGISTERS);
  mini_scalar_compute(leaf->sides[0], block, &registers[0]);
  uint64_t valid = registers[0].valid;
  uint64_t holds = 0;
  *failed = registers[0].failed;
  if (leaf->kind == MINI_NODE_COMPUTED) {
    holds = match(leaf, &registers[0], block->count);
  } else {
    assert(leaf->sides[1]->registers < MINI_REGISTERS);
    mini_scalar_compute(leaf->sides[1], block, &registers[1]);
    valid &= registers[1].valid;
    *failed |= registers[1].failed;
    holds =
        mini_scalar_compare(leaf->op, leaf->sides, registers, block->count, leaf->unordered_nan);
  }
  uint64_t nulls = mini_low_bits(block->count) & ~valid & ~*failed;
  return ((leaf->negated ? ~holds : holds) & valid) | (leaf->null_passes ? nulls : 0);
}

static void run_scalars(const mini_node *leaf, const mini_view *values, uint64_t *passed) {
  mini_operand_values operand = {values, NULL};
  mini_block block = {.operands = &operand, .single = true};
  for (; block.first < values->length; block.first += 64) {
    uint64_t failed = 0;
    block.count = mini_min(64, values->length - block.first);
    passed[block.first / 64] = mini_plan_run_block(leaf, &block, &failed);
    assert(!failed);
  }
}

static void run(const mini_node *node, const mini_view *values, uint64_t *passed);

/* It stops once a block is decided. */
static void run_group(const mini_node *group, const mini_view *values, uint64_t *passed) {
  uint64_t flip = group->kind == MINI_NODE_AND ? 0 : UINT64_MAX; /* OR is AND, all flipped */
  size_t words = mini_ceil_div(values->length, 64);
  memset(passed, 0xff, words * sizeof *passed);
  uint64_t undecided = 1;
  for (size_t i = 0; i < group->child_count && undecided; i++) {
    uint64_t own[GROUP_BLOCK / 64];
    run(group->children[i], values, own);
    undecided = 0;
    for (size_t word = 0; word < words; word++) {
      passed[word] &= own[word] ^ flip;
      undecided |= passed[word];
    }
  }
  for (size_t word = 0; word < words; word++) passed[word] ^= flip;
}

static void run(const mini_node *node, const mini_view *values, uint64_t *passed) {
  if (mini_node_is_group(node)) {
    for (uint64_t at = 0; at < values->length; at += GROUP_BLOCK) {
      mini_view block = mini_view_slice(values, at, mini_min(GROUP_BLOCK, values->length - at));
      run_group(node, &block, passed + at / 64);
    }
  } else if (node->kind == MINI_NODE_CONSTANT) {
    memset(passed, node->null_passes ? 0xff : 0,
           mini_ceil_div(values->length, 64) * sizeof *passed);
  } else if (node->sides[0]) {
    run_scalars(node, values, passed);
  } else if (node->kind == MINI_NODE_PATTERN) {
    mini_pattern_run(node->pattern, node->kernels, values, passed);
    for (uint64_t i = 0; node->negated && i * 64 < values->length; i++) passed[i] = ~passed[i];
  } else {
    mini_matcher_run(node->matcher, values, passed);
  }
}

void mini_plan_run(const mini_value_test *test, const mini_view *values, uint64_t *passed) {
  run((const mini_node *)test, values, passed);
  if (values->length % 64) passed[values->length / 64] &= mini_low_bits(values->length % 64);
}
