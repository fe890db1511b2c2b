/* Builds and simplifies plans. */
#include "filter/plan.h"

#include "base/sort.h"

/* ---- Leaves ---- */

/* What the columns of some scalars have in common. */
typedef struct census {
  size_t operand;
  bool any;
  bool mixed; /* there are several, or a list, which no value test is given */
} census;

static void count_columns(const mini_scalar *scalar, census *found) {
  if (!scalar) return;
  if (scalar->op == MINI_SCALAR_COLUMN || scalar->op == MINI_ARRAY_LENGTH) {
    found->mixed |=
        scalar->op == MINI_ARRAY_LENGTH || (found->any && found->operand != scalar->operand);
    found->operand = scalar->operand;
    found->any = true;
  }
  count_columns(scalar->sides[0], found);
  count_columns(scalar->sides[1], found);
}

mini_status mini_plan_leaf(mini_node leaf, mini_arena *arena, mini_node **out) {
  if (leaf.sides[0]) {
    census found = {0, false, false};
    count_columns(leaf.sides[0], &found);
    count_columns(leaf.sides[1], &found);
    leaf.can_fail = leaf.sides[0]->can_fail || (leaf.sides[1] && leaf.sides[1]->can_fail);
    leaf.pure = found.any && !found.mixed && !leaf.can_fail;
    leaf.operand = found.operand;
  } else if (leaf.kind == MINI_NODE_SET || leaf.kind == MINI_NODE_PATTERN) {
    leaf.pure = mini_domain_has_keys(&leaf.domain);
  }
  *out = mini_arena_alloc(arena, sizeof leaf);
  if (!*out) return mini_arena_failure(arena);
  **out = leaf;
  return MINI_OK;
}

void mini_plan_flip_values(mini_node *leaf) {
  bool has_own_set = leaf->kind == MINI_NODE_SET || leaf->kind == MINI_NODE_COMPUTED;
  bool *flag = has_own_set ? &leaf->set.starts_inside : &leaf->negated;
  *flag = !*flag;
}

void mini_plan_complement(mini_node *node) {
  node->null_passes = !node->null_passes;
  if (!mini_node_is_group(node)) {
    mini_plan_flip_values(node);
    return;
  }
  node->kind = node->kind == MINI_NODE_AND ? MINI_NODE_OR : MINI_NODE_AND;
  for (size_t i = 0; i < node->child_count; i++) mini_plan_complement(node->children[i]);
}

/* Makes a set that does the same with every value and with null a constant. */
static void fold(mini_node *node) {
  assert(node);
  if (node->kind == MINI_NODE_SET && node->set.count == 0 &&
      node->set.starts_inside == node->null_passes) {
    *node = (mini_node){.kind = MINI_NODE_CONSTANT, .null_passes = node->null_passes};
  }
}

/* ---- Groups ---- */

static bool nulls_pass(mini_node *const *nodes, size_t count, bool every) {
  for (size_t i = 0; i < count; i++) {
    if (nodes[i]->null_passes != every) return !every;
  }
  return every;
}

static mini_status make_group(mini_node *const *nodes, size_t count, bool every, mini_arena *arena,
                              mini_node **out) {
  if (count == 0) return mini_plan_constant(every, arena, out);
  if (count == 1) {
    *out = nodes[0];
    return MINI_OK;
  }
  mini_node group = {.kind = every ? MINI_NODE_AND : MINI_NODE_OR,
                     .null_passes = nulls_pass(nodes, count, every),
                     .pure = true,
                     .operand = nodes[0]->operand,
                     .children = mini_arena_copy(arena, nodes, count * sizeof(mini_node *)),
                     .child_count = count};
  if (!group.children) return mini_arena_failure(arena);
  for (size_t i = 0; i < count; i++) {
    group.pure &= nodes[i]->pure && nodes[i]->operand == group.operand;
    group.can_fail |= nodes[i]->can_fail;
  }
  return mini_plan_leaf(group, arena, out);
}

/* Merges sets of one column into the last of them. */
static mini_status merge_sets(mini_node *const *nodes, size_t count, bool every,
                              mini_arena *arena) {
  mini_set *sets = mini_arena_alloc(arena, count * sizeof *sets);
  if (!sets) return mini_arena_failure(arena);
  for (size_t i = 0; i < count; i++) sets[i] = nodes[i]->set;
  mini_node *merged = nodes[count - 1];
  merged->null_passes = nulls_pass(nodes, count, every);
  return mini_set_join(sets, count, every, arena, &merged->set);
}

/* Makes one node of pure nodes of one column, whose sets come first. */
static mini_status join_column(mini_node *const *nodes, size_t count, bool every, mini_arena *arena,
                               mini_node **out) {
  size_t sets = 0;
  while (sets < count && nodes[sets]->kind == MINI_NODE_SET) sets++;
  if (sets < 2) return make_group(nodes, count, every, arena, out);
  MINI_TRY(merge_sets(nodes, sets, every, arena));
  return make_group(nodes + sets - 1, count - sets + 1, every, arena, out);
}

/* Pure nodes by their column, each column's sets first; then the others. */
static size_t sort_key(const mini_node *node) {
  return node->pure ? 2 * node->operand + (node->kind != MINI_NODE_SET) : SIZE_MAX;
}

static int compare_nodes(const void *left, const void *right) {
  size_t a = sort_key(*(mini_node *const *)left);
  size_t b = sort_key(*(mini_node *const *)right);
  return (a > b) - (a < b);
}

/* Joins the pure nodes of each column, in place. */
static mini_status join_columns(mini_node **nodes, size_t *count, bool every, mini_arena *arena) {
  MINI_TRY(mini_sort(arena->context, nodes, *count, sizeof(mini_node *), compare_nodes));
  size_t kept = 0;
  for (size_t first = 0, stop = 0; first < *count; first = stop) {
    for (stop++; stop < *count && nodes[stop]->pure; stop++) {
      if (nodes[stop]->operand != nodes[first]->operand) break;
    }
    mini_node *joined = NULL;
    MINI_TRY(join_column(nodes + first, stop - first, every, arena, &joined));
    nodes[kept++] = joined;
  }
  *count = kept;
  return MINI_OK;
}

/* Lists the nodes, with the children of a group of the same kind in its place. */
static mini_status gather(mini_node *const *nodes, size_t count, mini_node_kind kind,
                          mini_buffer *out) {
  for (size_t i = 0; i < count; i++) {
    MINI_TRY(nodes[i]->kind == kind ? gather(nodes[i]->children, nodes[i]->child_count, kind, out)
                                    : mini_buffer_append(out, &nodes[i], sizeof(mini_node *)));
  }
  return MINI_OK;
}

static mini_status join_flat(mini_node **nodes, size_t count, bool every, mini_arena *arena,
                             mini_node **out) {
  MINI_TRY(join_columns(nodes, &count, every, arena));
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    fold(nodes[i]);
    if (nodes[i]->kind != MINI_NODE_CONSTANT) {
      nodes[kept++] = nodes[i];
    } else if (nodes[i]->null_passes != every) {
      return mini_plan_constant(!every, arena, out);
    }
  }
  return make_group(nodes, kept, every, arena, out);
}

mini_status mini_plan_join(mini_node *const *nodes, size_t count, bool every, mini_arena *arena,
                           mini_node **out) {
  mini_buffer flat = mini_buffer_empty(arena->context);
  mini_status status = gather(nodes, count, every ? MINI_NODE_AND : MINI_NODE_OR, &flat);
  if (status == MINI_OK) {
    status = join_flat((mini_node **)flat.data, flat.size / sizeof(mini_node *), every, arena, out);
  }
  mini_buffer_free(&flat);
  return status;
}

/* ---- Finishing ---- */

/* Guesses that decide only the order of conditions, in the manner of System R (Selinger et al.,
 * 1979): the share of rows that one value, a range and a pattern keep. */
static const float point_share = 0.02F;
static const float range_share = 0.2F;
static const float open_range_share = 0.4F;
static const float pattern_share = 0.1F;
/* The work for a row, beside the 1 of a vector kernel. */
static const float string_work = 8;
static const float pattern_work = 30;
static const float step_work = 8;

static float share_of_set(const mini_node *node) {
  const mini_set *set = &node->set;
  if (node->domain.type == MINI_TYPE_BOOL && set->count > 0) return 0.5F;
  if (set->count == 1) return open_range_share;
  float missed = 1;
  for (size_t i = 0; i < set->count && missed > 0.5F; i += 2) {
    missed *= 1 - (mini_set_has_point_at(set, i) ? point_share : range_share);
  }
  float share = set->starts_inside ? missed : 1 - missed;
  return share * (1 - point_share) + (node->null_passes ? point_share : 0);
}

static float work_of(const mini_scalar *scalar) {
  return scalar ? step_work + work_of(scalar->sides[0]) + work_of(scalar->sides[1]) : 0;
}

static void estimate_leaf(mini_node *leaf) {
  float share = pattern_share;
  leaf->work = 1 + work_of(leaf->sides[0]) + work_of(leaf->sides[1]);
  if (leaf->kind == MINI_NODE_PATTERN) {
    leaf->work += pattern_work;
  } else if (leaf->kind == MINI_NODE_COMPARE) {
    share = leaf->op == MINI_EQUAL ? point_share : open_range_share;
    if (leaf->op == MINI_NOT_EQUAL) share = 1 - point_share;
  } else {
    share = share_of_set(leaf);
    if (mini_type_is_bytes(leaf->domain.type) && leaf->set.count > 0) leaf->work += string_work;
  }
  leaf->selectivity = leaf->negated ? 1 - share : share;
}

static mini_status finish_group(mini_node *group, mini_arena *arena) {
  bool every = group->kind == MINI_NODE_AND;
  float undecided = 1;
  for (size_t i = 0; i < group->child_count; i++) {
    mini_node *child = group->children[i];
    MINI_TRY(mini_plan_finish(child, arena));
    undecided *= every ? child->selectivity : 1 - child->selectivity;
    group->work += child->work;
  }
  group->selectivity = every ? undecided : 1 - undecided;
  return MINI_OK;
}

mini_status mini_plan_finish(mini_node *node, mini_arena *arena) {
  fold(node);
  node->test = (mini_value_test){.run = mini_plan_run, .null_passes = node->null_passes};
  node->kernels = mini_kernels_for(arena->context->cpu);
  if (mini_node_is_group(node)) return finish_group(node, arena);
  if (node->kind == MINI_NODE_CONSTANT) return MINI_OK;
  estimate_leaf(node);
  if (node->kind == MINI_NODE_PATTERN || node->kind == MINI_NODE_COMPARE) return MINI_OK;
  MINI_TRY(mini_matcher_create(&node->domain, &node->set, arena, &node->matcher));
  node->test.cheap = node->kind == MINI_NODE_SET && mini_matcher_is_cheap(node->matcher);
  return MINI_OK;
}
