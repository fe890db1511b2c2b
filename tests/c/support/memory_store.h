/* A store in memory that counts its calls, and fails one of them in a chosen way. It is for one
 * thread. Start with a zeroed one. */
#ifndef MINI_TESTS_MEMORY_STORE_H
#define MINI_TESTS_MEMORY_STORE_H

#include "support/doubles.h"

typedef struct memory_object {
  char path[160];
  uint8_t *data;
  size_t size;
  int64_t modified_ns;
} memory_object;

/* What the call that fails does. Calls that change nothing just fail. */
typedef enum store_fault {
  FAULT_BEFORE,    /* nothing, and gives MINI_IO */
  FAULT_AFTER,     /* takes effect, and gives MINI_IO */
  FAULT_COLLISION, /* takes effect, and finds the object there as if it had been sent twice */
  FAULT_LATE,      /* gives MINI_OUTCOME_UNKNOWN, and takes effect at memory_store_settle() */
  FAULT_KINDS
} store_fault;

typedef struct memory_store {
  fuse fuse; /* counts opens, reads, lists, creates, writes, commits and removals */
  store_fault fault;
  memory_object *objects;
  size_t count;
  struct new_object *late; /* commits that are still on their way */
  int handles;             /* stores, sources and sinks that are not yet closed */
  /* May be NULL. Called before an object is created only if absent, as another writer's cue. */
  void (*before_claim)(void *state);
  void *state;
} memory_store;

mini_store memory_store_of(memory_store *store);

/* NULL if there is none. */
memory_object *memory_store_find(const memory_store *store, const char *path);

/* The objects whose paths begin with `prefix`. */
size_t memory_store_count(const memory_store *store, const char *prefix);

void memory_store_settle(memory_store *store);

/* A store with the same objects, and nothing else. */
memory_store memory_store_copy(const memory_store *store);

/* Aborts if a handle is still open. */
void memory_store_free(memory_store *store);

#endif
