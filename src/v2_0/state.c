/* What is worked out once for a page: its tree, its dictionary, and the buffers that can only be
 * decoded whole. */
#include "codec/general.h"
#include "v2_0/page.h"

/* A dictionary's items take about as much memory as they do in the file, unless they are null. */
enum { DICTIONARY_ALLOWANCE = 1 << 20, DICTIONARY_GROWTH = 32 };

typedef struct mini_v2_expansion {
  mini_buffer bytes;
  struct mini_v2_expansion *next;
} mini_v2_expansion;

static void destroy_state(mini_cache_entry *base) {
  mini_v2_state *state = (mini_v2_state *)base;
  mini_array_free(state->dictionary);
  mini_shared_array_release(atomic_load(&state->entries));
  for (mini_v2_expansion *e = state->expansions; e; e = e->next) mini_buffer_free(&e->bytes);
  mini_arena arena = state->arena;
  mini_arena_free(&arena);
}

/* Values lie back to back in one stream of bits, lowest first. */
static mini_status unpack_bits(const mini_v2_page *page, const mini_node *node, mini_bytes stored,
                               mini_buffer *out) {
  uint64_t count = stored.size * 8 / node->packed_bits;
  size_t width = node->bits / 8;
  if (count * width > page->worker->work.max_decoded_bytes) {
    return mini_fail(page->err, MINI_LIMIT,
                     "a bit-packed buffer holds %" PRIu64 " bytes, past max_decoded_bytes",
                     count * width);
  }
  MINI_TRY(mini_workspace_spend(&page->worker->work, count * width));
  MINI_TRY(mini_buffer_reserve(out, count * width));
  uint64_t sign = (uint64_t)node->is_signed << (node->packed_bits - 1);
  for (uint64_t i = 0; i < count; i++) {
    uint64_t value = mini_bits_word(stored.data, i * node->packed_bits, node->packed_bits);
    mini_store_uint(out->data + i * width, width, (value ^ sign) - sign);
  }
  out->size = count * width;
  return MINI_OK;
}

static mini_status expand(const mini_v2_page *page, mini_node *node, mini_bytes stored) {
  mini_v2_state *state = page->state;
  mini_v2_expansion *expansion = mini_arena_alloc(&state->arena, sizeof *expansion);
  if (!expansion) return mini_arena_failure(&state->arena);
  *expansion = (mini_v2_expansion){mini_buffer_empty(state->arena.context), state->expansions};
  state->expansions = expansion;
  MINI_TRY(node->scheme
               ? mini_decompress(&page->worker->work, node->scheme, stored, &expansion->bytes)
               : unpack_bits(page, node, stored, &expansion->bytes));
  node->expanded = mini_buffer_bytes(&expansion->bytes);
  state->base.bytes += expansion->bytes.capacity;
  return MINI_OK;
}

/* `whole`: the node is part of a dictionary's items, all of which will be read. Asking for them now
 * saves a round trip. */
static mini_status load_node(const mini_v2_page *page, mini_node *node, bool whole, bool *pending) {
  if (!node || node->kind == MINI_NODE_ALL_NULL) return MINI_OK;
  mini_read_worker *worker = page->worker;
  mini_v2_state *state = page->state;
  MINI_TRY(load_node(page, node->validity, whole, pending));
  if (node->kind == MINI_NODE_PACKED) return MINI_OK;
  if (node->kind == MINI_NODE_FSST) {
    MINI_TRY(mini_fsst_decoder_create(node->symbols, &state->arena, &state->fsst, page->err));
  }
  MINI_TRY(load_node(page, node->index, whole, pending));
  MINI_TRY(load_node(page, node->values, whole || node->kind == MINI_NODE_DICTIONARY, pending));
  bool coded = node->scheme || node->packed_bits;
  if (node->kind != MINI_NODE_FLAT || !(coded || (whole && worker->fetcher->gathering))) {
    return MINI_OK;
  }
  mini_extent buffer = page->page->buffers[node->buffer];
  mini_bytes stored;
  mini_status status =
      mini_fetch(worker->fetcher, buffer.offset, buffer.size, &worker->fetched, &stored, page->err);
  if (status != MINI_OK) return mini_defer_pending(status, pending);
  return coded ? expand(page, node, stored) : MINI_OK;
}

static mini_status decode_dictionary(const mini_v2_page *page, mini_budget *budget) {
  mini_v2_state *state = page->state;
  const mini_field *field = page->field;
  if (field->kind == MINI_KIND_DICTIONARY) field = field->children;
  MINI_TRY(mini_array_create(state->arena.context, field, budget, &state->dictionary));
  MINI_TRY(mini_array_append_filler(state->dictionary, 1));
  MINI_TRY(mini_validity_append(&state->dictionary->validity, NULL, 0, 1));
  mini_range all = {0, state->root.count};
  if (all.stop == 0) return MINI_OK;
  return mini_v2_read_values(page, state->root.values, (mini_rows){.ranges = &all, .count = 1},
                             state->dictionary);
}

static mini_status load_dictionary(const mini_v2_page *page) {
  mini_v2_state *state = page->state;
  uint64_t stored = mini_add(mini_page_size(page->page), state->base.bytes);
  uint64_t allowed = mini_min(mini_add(mini_mul(stored, DICTIONARY_GROWTH), DICTIONARY_ALLOWANCE),
                              mini_min(page->worker->work.max_decoded_bytes, INT64_MAX));
  mini_budget *budget = mini_arena_alloc(&state->arena, sizeof *budget);
  if (!budget) return mini_arena_failure(&state->arena);
  atomic_init(&budget->left, (int_fast64_t)allowed);
  mini_status status = decode_dictionary(page, budget);
  /* Twice, for the copy that batches may come to share. */
  if (status == MINI_OK) state->base.bytes += 2 * mini_array_size(state->dictionary);
  if (status != MINI_TOO_BIG) return status;
  return mini_fail(page->err, MINI_LIMIT,
                   "a dictionary of %" PRIu64 " items takes more than %" PRIu64 " bytes",
                   state->root.count, allowed);
}

static mini_status build_state(const mini_v2_page *page, mini_v2_role role) {
  mini_v2_state *state = page->state;
  MINI_TRY(mini_node_parse(page->page->encoding, page->worker->catalog->limits.message_depth,
                           &state->arena, &state->root, page->err));
  MINI_TRY(mini_v2_check(page, role));
  bool pending = false;
  MINI_TRY(load_node(page, &state->root, false, &pending));
  if (pending) return MINI_OK;
  if (state->root.kind == MINI_NODE_DICTIONARY) MINI_TRY(load_dictionary(page));
  state->base.bytes += state->arena.bytes;
  state->loaded = true;
  return MINI_OK;
}

mini_status mini_v2_open_page(mini_v2_page *page, mini_v2_role role) {
  mini_read_worker *worker = page->worker;
  mini_cache_entry *entry = NULL;
  page->state = NULL;
  MINI_TRY(mini_cache_find(worker->pages, page->page, &worker->pins, &entry));
  page->state = (mini_v2_state *)entry;
  if (page->state) return MINI_OK;
  mini_arena arena = mini_arena_empty(worker->pages_context);
  mini_v2_state *state = mini_arena_array(&arena, 1, sizeof *state);
  if (!state) return mini_arena_failure(&arena);
  state->arena = arena;
  state->base.destroy = destroy_state;
  page->state = state;
  MINI_TRY(build_state(page, role));
  if (!state->loaded) return MINI_OK;
  entry = &state->base;
  page->state = NULL;
  MINI_TRY(mini_cache_add(worker->pages, page->page, &worker->pins, &entry));
  page->state = (mini_v2_state *)entry;
  return mini_workspace_spend(&worker->work, page->state->base.bytes);
}

void mini_v2_close_page(mini_v2_page *page) {
  if (page->state && !page->state->loaded) destroy_state(&page->state->base);
  page->state = NULL;
}

static mini_status add_items(mini_read_worker *worker, const mini_page *page, uint64_t *total) {
  if (page->rows == 0) return MINI_OK;
  mini_arena arena = mini_arena_empty(worker->work.context);
  mini_node root;
  mini_status status = mini_node_parse(page->encoding, worker->catalog->limits.message_depth,
                                       &arena, &root, worker->work.err);
  mini_arena_free(&arena);
  MINI_TRY(status);
  *total = mini_add(*total, root.count);
  if (root.kind == MINI_NODE_LIST && *total <= INT64_MAX) return MINI_OK;
  return mini_fail(worker->work.err, MINI_CORRUPT,
                   "the page at row %" PRIu64 " gives no usable count of list items",
                   page->first_row);
}

/* The sums are noted on the pages, so each is parsed for this once. Threads that race store the
 * same numbers. */
mini_status mini_v2_items_before(mini_read_worker *worker, mini_column *column, uint64_t page,
                                 uint64_t *out) {
  uint64_t next = page;
  while (next > 0 && atomic_load(&column->pages[next - 1].items_end) == 0) next--;
  *out = next > 0 ? atomic_load(&column->pages[next - 1].items_end) - 1 : 0;
  for (; next < page; next++) {
    MINI_TRY(add_items(worker, &column->pages[next], out));
    atomic_store(&column->pages[next].items_end, *out + 1);
  }
  return MINI_OK;
}
