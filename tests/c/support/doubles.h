/* An allocator, a source and a sink that count their calls and fail on demand. Start with zeroed
 * ones. */
#ifndef MINI_TESTS_DOUBLES_H
#define MINI_TESTS_DOUBLES_H

#include <stdatomic.h>
#include <stdbool.h>

#include "mini.h"

/* Counts calls, from any thread. */
typedef struct fuse {
  atomic_uint_fast64_t calls;
  uint64_t fail_at; /* the number of the call that fails, from 1; 0: none */
  bool stays_blown; /* every later call fails too */
} fuse;

/* Counts from 0 again. */
void fuse_set(fuse *f, uint64_t fail_at, bool stays_blown);
bool fuse_has_blown(const fuse *f);

/* For a double: counts a call and tells whether it fails; and fails one with MINI_IO. */
bool fuse_fails(fuse *f);
mini_status fuse_refusal(mini_error *err);

typedef struct counted_memory {
  fuse fuse;
  atomic_uint_fast64_t held; /* bytes */
} counted_memory;

/* It aborts if a block is released with another size or alignment than it was asked for with. */
mini_allocator counted_allocator(counted_memory *memory);

/* A context on that allocator which reuses no block, so that every allocation is seen. */
mini_context *counted_context(counted_memory *memory, uint32_t threads);

typedef struct memory_source {
  fuse fuse;
  mini_bytes bytes;
  int closes;
} memory_source;

/* It aborts on reads that break the contract of mini_source. `flags` are MINI_SOURCE_*. */
mini_source memory_source_of(memory_source *source, uint64_t flags);

/* Opens `source->bytes`. */
mini_status memory_source_open(memory_source *source, uint64_t flags,
                               const mini_file_options *options, mini_file **out, mini_error *err);

typedef struct memory_sink {
  fuse fuse; /* counts writes and the commit */
  uint8_t *data;
  size_t size;
  size_t capacity;
  bool discards; /* only count the bytes */
  bool committed;
  int closes;
} memory_sink;

mini_sink memory_sink_of(memory_sink *sink);
void memory_sink_append(memory_sink *sink, mini_bytes piece);
void memory_sink_free(memory_sink *sink);

static inline mini_bytes memory_sink_bytes(const memory_sink *sink) {
  return (mini_bytes){sink->data, sink->size};
}

#endif
