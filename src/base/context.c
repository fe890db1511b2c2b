/* The life of a context. */
#include "base/context.h"

#include <stdlib.h>

#include "base/cpu.h"
#include "base/error.h"
#include "base/huge_pages.h"
#include "base/pool.h"
#include "base/reuse.h"
#include "base/versioned.h"

#define DEFAULT_REUSE_BYTES ((uint64_t)64 << 20)

enum { MOST_THREADS = 1024 };

typedef struct context_block {
  mini_context context;
  mini_reuse reuse;
  mini_regions regions;
} context_block;

static mini_status check_options(const mini_context_options *options, mini_error *err) {
  if (!options->allocator.allocate != !options->allocator.release) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "an allocator needs both allocate and release");
  }
  if (options->share_threads && options->executor.submit) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "give an executor or share_threads, not both");
  }
  if (options->memory_limit && options->memory_limit < sizeof(context_block)) {
    return mini_fail(err, MINI_MEMORY_LIMIT, "a context alone takes %zu bytes, over the limit",
                     sizeof(context_block));
  }
  return mini_check_flags(options->flags, MINI_CONTEXT_NO_REUSE | MINI_CONTEXT_PORTABLE,
                          "mini_context_options", err);
}

static void choose_threads(mini_context *context, const mini_context_options *options) {
  mini_context *other = options->share_threads;
  uint32_t threads = options->threads;
  if (other) {
    context->executor = other->executor;
    context->pool_owner = mini_context_retain(other->pool_owner ? other->pool_owner : other);
    context->threads = threads ? (uint32_t)mini_min(threads, other->threads) : other->threads;
    return;
  }
  context->executor = options->executor;
  if (threads == 0) threads = options->executor.submit ? mini_cpu_count() : 1;
  context->threads = (uint32_t)mini_min(threads, MOST_THREADS);
}

static mini_status create(const mini_context_options *options, mini_context **out) {
  const mini_allocator *host = &options->allocator;
  context_block *block = host->allocate
                             ? host->allocate(host->state, sizeof *block, _Alignof(context_block))
                             : malloc(sizeof *block);
  if (!block) return MINI_NO_MEMORY;
  memset(block, 0, sizeof *block);
  mini_context *context = &block->context;
  context->allocator = *host;
  context->memory_limit = options->memory_limit;
  if (!(options->flags & MINI_CONTEXT_NO_REUSE)) {
    context->reuse_bytes = options->reuse_bytes ? options->reuse_bytes : DEFAULT_REUSE_BYTES;
  }
  choose_threads(context, options);
  context->cpu = options->flags & MINI_CONTEXT_PORTABLE ? 0 : mini_cpu_features();
  context->reuse = &block->reuse;
  context->regions = &block->regions;
  atomic_init(&context->references, 1);
  atomic_init(&context->held, sizeof *block);
  atomic_init(&context->peak, sizeof *block);
  *out = context;
  return MINI_OK;
}

mini_status mini_context_create(const mini_context_options *options, mini_context **out,
                                mini_error *err) {
  mini_error spare;
  err = mini_error_begin(err, &spare);
  *out = NULL;
  mini_context_options ours;
  MINI_TRY(mini_versioned_read(options, &ours, sizeof ours, "mini_context_options", err));
  MINI_TRY(check_options(&ours, err));
  return mini_error_end(err, create(&ours, out));
}

mini_status mini_context_or_default(mini_context *context, mini_context **out) {
  *out = mini_context_retain(context);
  return context ? MINI_OK : create(&(mini_context_options){0}, out);
}

mini_context *mini_context_retain(mini_context *context) {
  if (context) atomic_fetch_add_explicit(&context->references, 1, memory_order_relaxed);
  return context;
}

void mini_context_release(mini_context *context) {
  if (!context || atomic_fetch_sub_explicit(&context->references, 1, memory_order_acq_rel) != 1) {
    return;
  }
  mini_pool_stop(context);
  mini_free_kept(context);
  mini_context_release(context->pool_owner);
  mini_allocator host = context->allocator;
  if (host.release) {
    host.release(host.state, context, sizeof(context_block), _Alignof(context_block));
  } else {
    free(context);
  }
}
