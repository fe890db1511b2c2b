#define _POSIX_C_SOURCE 200809L /* posix_memalign */
#include "support/doubles.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/tables.h"

void fuse_set(fuse *f, uint64_t fail_at, bool stays_blown) {
  f->calls = 0;
  f->fail_at = fail_at;
  f->stays_blown = stays_blown;
}

bool fuse_has_blown(const fuse *f) { return f->fail_at && f->calls >= f->fail_at; }

bool fuse_fails(fuse *f) {
  uint64_t call = ++f->calls;
  return f->fail_at && (call == f->fail_at || (f->stays_blown && call > f->fail_at));
}

mini_status fuse_refusal(mini_error *err) {
  snprintf(err->message, sizeof err->message, "the fuse has blown");
  return MINI_IO;
}

/* Each block has its size and alignment in front of it. */
enum { HEADER = 64 };

static void *allocate(void *state, size_t size, size_t align) {
  counted_memory *memory = state;
  void *block = NULL;
  if (fuse_fails(&memory->fuse) || posix_memalign(&block, HEADER, HEADER + size) != 0) return NULL;
  memcpy(block, (size_t[]){size, align}, 2 * sizeof(size_t));
  memory->held += size;
  return (uint8_t *)block + HEADER;
}

static void release(void *state, void *block, size_t size, size_t align) {
  size_t *header = (size_t *)((uint8_t *)block - HEADER);
  insist(header[0] == size && header[1] == align, "a block is released as it was allocated");
  ((counted_memory *)state)->held -= size;
  free(header);
}

mini_allocator counted_allocator(counted_memory *memory) {
  return (mini_allocator){allocate, release, memory};
}

mini_context *counted_context(counted_memory *memory, uint32_t threads) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.allocator = counted_allocator(memory);
  options.threads = threads;
  options.flags = MINI_CONTEXT_NO_REUSE;
  mini_context *context = NULL;
  insist(mini_context_create(&options, &context, NULL) == MINI_OK, "a context is made");
  return context;
}

static mini_status read_source(void *state, const mini_read *reads, size_t count, mini_error *err) {
  memory_source *source = state;
  if (fuse_fails(&source->fuse)) return fuse_refusal(err);
  uint64_t reached = 0;
  for (const mini_read *read = reads; read < reads + count; read++) {
    insist(read->size > 0 && read->offset >= reached && read->offset < source->bytes.size &&
               read->size <= source->bytes.size - read->offset,
           "reads are ascending, disjoint and inside the file");
    memcpy(read->into, source->bytes.data + read->offset, read->size);
    reached = read->offset + read->size;
  }
  return MINI_OK;
}

static void close_source(void *state) { ((memory_source *)state)->closes++; }

mini_source memory_source_of(memory_source *source, uint64_t flags) {
  return (mini_source){.struct_size = sizeof(mini_source),
                       .state = source,
                       .read = read_source,
                       .close = close_source,
                       .size = source->bytes.size,
                       .flags = flags};
}

mini_status memory_source_open(memory_source *source, uint64_t flags,
                               const mini_file_options *options, mini_file **out, mini_error *err) {
  mini_source callbacks = memory_source_of(source, flags);
  return mini_file_open(&callbacks, options, out, err);
}

void memory_sink_append(memory_sink *sink, mini_bytes piece) {
  if (piece.size == 0) return;
  if (sink->size + piece.size > sink->capacity) {
    sink->capacity = 2 * (sink->size + piece.size);
    uint8_t *larger = must_allocate(sink->capacity);
    if (sink->size) memcpy(larger, sink->data, sink->size);
    free(sink->data);
    sink->data = larger;
  }
  memcpy(sink->data + sink->size, piece.data, piece.size);
  sink->size += piece.size;
}

static mini_status write_sink(void *state, const mini_bytes *pieces, size_t count,
                              mini_error *err) {
  memory_sink *sink = state;
  insist(!sink->committed && !sink->closes, "a sink is written before it is ended");
  if (fuse_fails(&sink->fuse)) return fuse_refusal(err);
  for (size_t i = 0; i < count; i++) {
    if (sink->discards) {
      sink->size += pieces[i].size;
    } else {
      memory_sink_append(sink, pieces[i]);
    }
  }
  return MINI_OK;
}

static mini_status commit_sink(void *state, mini_error *err) {
  memory_sink *sink = state;
  if (fuse_fails(&sink->fuse)) return fuse_refusal(err);
  sink->committed = true;
  return MINI_OK;
}

static void close_sink(void *state) { ((memory_sink *)state)->closes++; }

mini_sink memory_sink_of(memory_sink *sink) {
  return (mini_sink){sizeof(mini_sink), sink, write_sink, commit_sink, close_sink};
}

void memory_sink_free(memory_sink *sink) {
  free(sink->data);
  *sink = (memory_sink){0};
}
