/* For tests of inner loops: seeded bytes, blocks of an exact size, and a context whose allocator
 * can be made to refuse. */
#ifndef MINI_TESTS_KERNEL_AIDS_H
#define MINI_TESTS_KERNEL_AIDS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/context.h"
#include "kernels/kernels.h"

/* The top half of a linear congruential generator. */
static inline uint32_t draw(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(*seed >> 32);
}

static inline void draw_bytes(uint64_t *seed, uint8_t *bytes, size_t size) {
  for (size_t i = 0; i < size; i++) bytes[i] = (uint8_t)draw(seed);
}

/* A block for free() with nothing behind it, so that ASan sees any access past its end. */
static inline uint8_t *exact_block(size_t size) {
  uint8_t *block = calloc(size ? size : 1, 1);
  if (!block) abort();
  return block;
}

static inline uint8_t *exact_copy(const void *bytes, size_t size) {
  uint8_t *copy = exact_block(size);
  mini_copy(copy, bytes, size);
  return copy;
}

typedef struct ration {
  uint64_t left; /* allocations that will still succeed */
  uint64_t held;
} ration;

static inline void *rationed_allocate(void *state, size_t size, size_t align) {
  ration *rations = state;
  if (rations->left == 0) return NULL;
  rations->left--;
  rations->held += size;
  return aligned_alloc(align, mini_round_up(size, align));
}

static inline void rationed_release(void *state, void *block, size_t size, size_t align) {
  (void)align;
  ((ration *)state)->held -= size;
  free(block);
}

/* Calls `attempt` with room for no allocation, then one, and so on until it succeeds. Each failure
 * must be MINI_NO_MEMORY and leak nothing. Gives the number of failures. */
static inline uint64_t starve(mini_status (*attempt)(mini_context *context)) {
  for (uint64_t allowed = 0;; allowed++) {
    ration rations = {.left = UINT64_MAX};
    mini_context_options options = {.struct_size = sizeof options,
                                    .allocator = {rationed_allocate, rationed_release, &rations}};
    mini_context *context = NULL;
    assert_int_equal(mini_context_create(&options, &context, NULL), MINI_OK);
    rations.left = allowed;
    mini_status status = attempt(context);
    mini_context_release(context);
    assert_int_equal(rations.held, 0);
    if (status == MINI_OK) return allowed;
    assert_int_equal(status, MINI_NO_MEMORY);
  }
}

/* Pass 0 runs the portable kernels, and each later one the next table that this CPU can run. */
static inline int cpu_passes(void) { return 1 + __builtin_popcount(mini_cpu_features()); }
static inline uint32_t cpu_for_pass(int pass) { return mini_cpu_features() & ((1U << pass) - 1); }

static inline void warn_of_missing_tiers(void) {
  if (mini_cpu_features() & (MINI_X86_64 ? MINI_CPU_AVX512 : MINI_CPU_CRC32C)) return;
  print_message("NOT TESTED: the kernels above \"%s\", which this CPU cannot run\n",
                mini_kernels_for(mini_cpu_features())->name);
}

#endif
