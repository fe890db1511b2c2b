/* A group is a list of entries, each a fetcher or an opening. A batch of blobs can bring thousands,
 * so they also form a binary trie on a hash of their keys, which needs no memory of its own. */
#include "io/fetch_group.h"

#include "base/error.h"
#include "io/opening.h"

typedef struct mini_group_entry {
  struct mini_group_entry *next;
  struct mini_group_entry *below[2];
  mini_opening *opening; /* or NULL, for a fetcher */
  bool started;          /* of an opening */
  mini_fetcher fetcher;
} entry;

static const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

static uint64_t hash_key(const void *owner, const char *path) {
  uint64_t hash = (uintptr_t)owner * golden_ratio;
  for (; path && *path; path++) hash = ((hash ^ (hash >> 32)) + (uint8_t)*path) * golden_ratio;
  return hash;
}

/* `owner` is an input, or with a `path` a store. */
static bool has_key(const entry *at, const void *owner, const char *path) {
  if (!path) return at->fetcher.input == owner;
  return at->opening && at->opening->store == owner && strcmp(at->opening->path, path) == 0;
}

/* The branch that holds the key's entry, or the empty one where that belongs. */
static entry **find(mini_fetch_group *group, const void *owner, const char *path) {
  entry **at = &group->index;
  for (uint64_t hash = hash_key(owner, path); *at && !has_key(*at, owner, path); hash <<= 1) {
    at = &(*at)->below[hash >> 63];
  }
  return at;
}

static mini_status add_entry(mini_fetch_group *group, entry **branch) {
  mini_status status = MINI_OK;
  entry *added = *branch = mini_alloc_zeroed(group->requester->context, sizeof *added, &status);
  if (!added) return mini_alloc_failure(status);
  *(group->newest ? &group->newest->next : &group->entries) = added;
  group->newest = added;
  return MINI_OK;
}

void mini_group_clear(mini_fetch_group *group) {
  while (group->entries) {
    entry *gone = group->entries;
    group->entries = gone->next;
    if (gone->opening) mini_operation_abandon(&gone->opening->operation);
    mini_fetcher_free(&gone->fetcher);
    mini_input_release(gone->fetcher.input);
    mini_free(group->requester->context, gone, sizeof *gone);
  }
  group->newest = group->index = NULL;
}

mini_status mini_group_fetcher(mini_fetch_group *group, mini_input *input, mini_fetcher **out) {
  entry **branch = find(group, input, NULL);
  if (!*branch) {
    MINI_TRY(add_entry(group, branch));
    mini_fetcher_init(&(*branch)->fetcher, group->requester->context, mini_input_retain(input),
                      group->requester);
    (*branch)->fetcher.on_miss = group->on_miss;
  }
  *out = &(*branch)->fetcher;
  return MINI_OK;
}

static mini_status add_opening(mini_fetch_group *group, entry **branch, mini_shared_store *store,
                               const char *path, uint64_t size, uint64_t flags) {
  mini_opening *opening = NULL;
  MINI_TRY(mini_opening_create(store, group->requester, path, size, flags, &opening));
  mini_status status = add_entry(group, branch);
  if (status == MINI_OK) {
    (*branch)->opening = opening;
  } else {
    mini_operation_abandon(&opening->operation);
  }
  return status;
}

mini_status mini_group_open(mini_fetch_group *group, mini_shared_store *store, const char *path,
                            uint64_t size, uint64_t flags, mini_input **out, mini_error *err) {
  *out = NULL;
  entry **branch = find(group, store, path);
  if (!*branch) MINI_TRY(add_opening(group, branch, store, path, size, flags));
  entry *found = *branch;
  mini_operation *operation = &found->opening->operation;
  if (!found->started && (store->host.flags & MINI_STORE_LOCAL)) {
    found->started = true;
    mini_opening_start(found->opening);
    MINI_TRY(mini_operation_await(operation, NULL, err));
  }
  MINI_TRY(mini_operation_result(operation, err));
  *out = found->opening->input;
  return MINI_OK;
}

static mini_status open_blocking(mini_shared_store *store, mini_requester *requester,
                                 const char *path, uint64_t size, uint64_t flags, mini_input **out,
                                 mini_error *err) {
  mini_opening *opening = NULL;
  MINI_TRY(mini_opening_create(store, requester, path, size, flags, &opening));
  mini_opening_start(opening);
  mini_status status = mini_operation_await(&opening->operation, NULL, err);
  if (status == MINI_OK) *out = mini_input_retain(opening->input);
  mini_operation_abandon(&opening->operation);
  return status;
}

mini_status mini_store_open_input(mini_shared_store *store, mini_requester *requester,
                                  const char *path, uint64_t size, uint64_t flags, mini_input **out,
                                  mini_error *err) {
  *out = NULL;
  if (requester) return open_blocking(store, requester, path, size, flags, out, err);
  MINI_TRY(mini_requester_create(store->context, NULL, &requester));
  mini_status status = open_blocking(store, requester, path, size, flags, out, err);
  mini_requester_release(requester);
  return status;
}

void mini_group_seal(mini_fetch_group *group, bool sealed) {
  for (entry *at = group->entries; at; at = at->next) at->fetcher.sealed = sealed;
}

bool mini_group_has_wants(const mini_fetch_group *group) {
  for (const entry *at = group->entries; at; at = at->next) {
    if (at->opening ? !at->started : mini_fetcher_has_wants(&at->fetcher)) return true;
  }
  return false;
}

uint64_t mini_group_planned_bytes(mini_fetch_group *group) {
  uint64_t bytes = 0;
  for (entry *at = group->entries; at; at = at->next) {
    if (!at->opening) bytes += at->fetcher.fetched_bytes + mini_fetcher_wanted_bytes(&at->fetcher);
  }
  return bytes;
}

void mini_group_drop_wants(mini_fetch_group *group) {
  for (entry *at = group->entries; at; at = at->next) at->fetcher.wanted.size = 0;
}

mini_status mini_group_start(mini_fetch_group *group) {
  for (entry *at = group->entries; at; at = at->next) {
    if (!at->opening) {
      MINI_TRY(mini_fetcher_start(&at->fetcher));
    } else if (!at->started) {
      at->started = true;
      mini_opening_start(at->opening);
    }
  }
  return MINI_OK;
}

/* The entry's operation in the last round that it had one, or NULL. */
static mini_operation *operation_of(const entry *at) {
  if (at->opening) return at->started ? &at->opening->operation : NULL;
  return at->fetcher.trips ? &at->fetcher.trips->operation : NULL;
}

/* The failure of an opening is left for mini_group_open(), since a missing path may be expected. */
mini_status mini_group_result(const mini_fetch_group *group, mini_error *err) {
  bool pending = false;
  for (const entry *at = group->entries; at; at = at->next) {
    if (at->opening) {
      pending |= at->started && atomic_load(&at->opening->operation.unreported) != 0;
    } else {
      MINI_TRY(mini_defer_pending(mini_fetcher_result(&at->fetcher, err), &pending));
    }
  }
  return pending ? MINI_PENDING : MINI_OK;
}

void mini_group_each_fetcher(mini_fetch_group *group, void (*visit)(mini_fetcher *fetcher)) {
  for (entry *at = group->entries; at; at = at->next) {
    if (!at->opening) visit(&at->fetcher);
  }
}

bool mini_group_is_unclaimed(const mini_fetch_group *group) {
  for (const entry *at = group->entries; at; at = at->next) {
    const mini_operation *operation = operation_of(at);
    if (operation && !atomic_load(&operation->claimed)) return true;
  }
  return false;
}

bool mini_group_perform(mini_fetch_group *group) {
  for (const entry *at = group->entries; at; at = at->next) {
    mini_operation *operation = operation_of(at);
    if (operation && mini_operation_perform(operation)) return true;
  }
  return false;
}

mini_status mini_group_round(mini_fetch_group *group, const mini_cancel *cancel, mini_error *err) {
  MINI_TRY(mini_group_start(group));
  for (const entry *at = group->entries; at; at = at->next) {
    mini_operation *operation = operation_of(at);
    if (!operation) continue;
    mini_status status = mini_operation_await(operation, cancel, err);
    if (status == MINI_CANCELLED) return status;
    if (status != MINI_OK && !at->opening) return mini_input_locate(at->fetcher.input, status, err);
    mini_error_clear(err);
  }
  return MINI_OK;
}

mini_status mini_run_fetching(mini_context *context, const mini_cancel *cancel,
                              mini_fetching_work work, void *state, mini_error *err) {
  mini_requester *requester = NULL;
  MINI_TRY(mini_requester_create(context, NULL, &requester));
  mini_fetch_group group = mini_group_empty(requester);
  mini_status status = work(state, &group, err);
  while (status == MINI_PENDING) {
    assert(mini_group_has_wants(&group));
    status = cancel ? mini_check_cancel(cancel) : MINI_OK;
    if (status == MINI_OK) status = mini_group_round(&group, cancel, err);
    if (status == MINI_OK) status = work(state, &group, err);
  }
  mini_group_clear(&group);
  mini_requester_release(requester);
  return status;
}
