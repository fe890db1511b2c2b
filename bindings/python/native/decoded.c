/* Decoded batches, and exports of them. An Arrow struct has a single owner, so each export gets a
 * tree of structs of its own, in one block, that points at the shared buffers. */
#include "native.h"

#include <errno.h>

static mini_status no_memory(mini_error *err) {
  *err = (mini_error){.message = "out of memory"};
  return MINI_NO_MEMORY;
}

static bool make_room(mini_py_decoded *decoded) {
  if (decoded->count < decoded->capacity) return true;
  size_t capacity = decoded->capacity * 2 + 1;
  mini_py_batch *batches = realloc(decoded->batches, capacity * sizeof *batches);
  if (!batches) return false;
  decoded->batches = batches;
  decoded->capacity = capacity;
  return true;
}

static bool keep_row_numbers(const mini_scan *scan, mini_py_batch *batch) {
  const mini_range *runs = mini_scan_batch_ranges(scan, &batch->run_count);
  batch->runs = malloc(batch->run_count * sizeof *runs);
  if (batch->runs) memcpy(batch->runs, runs, batch->run_count * sizeof *runs);
  return batch->runs != NULL;
}

mini_status mini_py_decode(mini_scan *scan, size_t most, mini_py_decoded **out, mini_error *err) {
  mini_py_decoded *decoded = *out = calloc(1, sizeof *decoded);
  if (!decoded) return no_memory(err);
  atomic_init(&decoded->references, 1);
  mini_status status = mini_scan_schema(scan, &decoded->schema, err);
  while (status == MINI_OK && decoded->count < most) {
    struct ArrowArray array;
    status = mini_scan_next(scan, &array, err);
    if (status != MINI_OK || !array.release) break;
    if (!make_room(decoded)) {
      array.release(&array);
      return no_memory(err);
    }
    mini_py_batch *batch = &decoded->batches[decoded->count++];
    batch->array = array;
    if (!keep_row_numbers(scan, batch)) return no_memory(err);
  }
  return status;
}

void mini_py_decoded_release(mini_py_decoded *decoded) {
  if (!decoded || --decoded->references > 0) return;
  for (size_t i = 0; i < decoded->count; i++) {
    decoded->batches[i].array.release(&decoded->batches[i].array);
    free(decoded->batches[i].runs);
  }
  if (decoded->schema.release) decoded->schema.release(&decoded->schema);
  free(decoded->batches);
  free(decoded);
}

/* The head of an export's block. A consumer may move a child out and release it on its own, so the
 * block lasts until every node is released. */
typedef struct tree {
  atomic_size_t live_nodes;
  mini_py_decoded *decoded;
  char *unused;
} tree;

static tree *tree_create(mini_py_decoded *decoded, size_t nodes, size_t node_size) {
  tree *created = malloc(sizeof *created + nodes * (node_size + sizeof(void *)));
  if (!created) return NULL;
  atomic_init(&created->live_nodes, nodes);
  created->decoded = decoded;
  created->unused = (char *)(created + 1);
  decoded->references++;
  return created;
}

static void *tree_take(tree *from, size_t size) {
  from->unused += size;
  return from->unused - size;
}

static void tree_drop(tree *block, size_t nodes) {
  if (atomic_fetch_sub(&block->live_nodes, nodes) > nodes) return;
  mini_py_decoded_release(block->decoded);
  free(block);
}

/* ArrowSchema and ArrowArray nest through members of the same names, so one text serves both. */
#define DEFINE_SHARING(kind, Node)                                                           \
  static size_t count_##kind(const struct Node *node) {                                      \
    size_t nodes = 1 + (node->dictionary ? count_##kind(node->dictionary) : 0);              \
    for (int64_t i = 0; i < node->n_children; i++) nodes += count_##kind(node->children[i]); \
    return nodes;                                                                            \
  }                                                                                          \
  static size_t mark_released_##kind(struct Node *node) {                                    \
    if (!node || !node->release) return 0;                                                   \
    node->release = NULL;                                                                    \
    size_t nodes = 1 + mark_released_##kind(node->dictionary);                               \
    for (int64_t i = 0; i < node->n_children; i++)                                           \
      nodes += mark_released_##kind(node->children[i]);                                      \
    return nodes;                                                                            \
  }                                                                                          \
  static void release_##kind(struct Node *node) {                                            \
    tree_drop(node->private_data, mark_released_##kind(node));                               \
  }                                                                                          \
  static struct Node *copy_##kind(tree *block, const struct Node *from, struct Node *to) {   \
    if (!to) to = tree_take(block, sizeof *to);                                              \
    *to = *from;                                                                             \
    to->release = release_##kind;                                                            \
    to->private_data = block;                                                                \
    to->children = tree_take(block, (size_t)from->n_children * sizeof(void *));              \
    for (int64_t i = 0; i < from->n_children; i++)                                           \
      to->children[i] = copy_##kind(block, from->children[i], NULL);                         \
    if (from->dictionary) to->dictionary = copy_##kind(block, from->dictionary, NULL);       \
    return to;                                                                               \
  }

DEFINE_SHARING(schema, ArrowSchema)
DEFINE_SHARING(array, ArrowArray)

bool mini_py_share_schema(mini_py_decoded *decoded, struct ArrowSchema *out) {
  tree *block = tree_create(decoded, count_schema(&decoded->schema), sizeof *out);
  return block && copy_schema(block, &decoded->schema, out);
}

bool mini_py_share_array(mini_py_decoded *decoded, size_t batch, struct ArrowArray *out) {
  const struct ArrowArray *array = &decoded->batches[batch].array;
  tree *block = tree_create(decoded, count_array(array), sizeof *out);
  return block && copy_array(block, array, out);
}

typedef struct replay {
  mini_py_decoded *decoded;
  size_t next, stop;
} replay;

static int replay_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  const replay *state = stream->private_data;
  return mini_py_share_schema(state->decoded, out) ? 0 : ENOMEM;
}

static int replay_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  replay *state = stream->private_data;
  *out = (struct ArrowArray){0};
  if (state->next == state->stop) return 0;
  if (!mini_py_share_array(state->decoded, state->next, out)) return ENOMEM;
  state->next++;
  return 0;
}

static const char *replay_error(struct ArrowArrayStream *stream) {
  (void)stream;
  return "out of memory";
}

static void replay_release(struct ArrowArrayStream *stream) {
  replay *state = stream->private_data;
  mini_py_decoded_release(state->decoded);
  free(state);
  stream->release = NULL;
}

bool mini_py_share_stream(mini_py_decoded *decoded, size_t start, size_t stop,
                          struct ArrowArrayStream *out) {
  replay *state = malloc(sizeof *state);
  if (!state) return false;
  *state = (replay){decoded, start, stop};
  decoded->references++;
  *out = (struct ArrowArrayStream){replay_schema, replay_next, replay_error, replay_release, state};
  return true;
}
