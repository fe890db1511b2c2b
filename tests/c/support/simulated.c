#define _POSIX_C_SOURCE 200809L
#include "support/simulated.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static void submit(void *state, mini_request *request) {
  simulated *self = state;
  insist(request->count > 0, "a request without reads");
  pthread_mutex_lock(&self->mutex);
  for (size_t i = 0; i < request->count; i++) {
    const mini_read *read = &request->reads[i];
    insist(read->size > 0 && read->offset + read->size <= self->bytes.size,
           "a read outside the file");
    insist(i == 0 || read[-1].offset + read[-1].size <= read->offset, "reads out of order");
    if (self->count == self->capacity) {
      self->capacity = 2 * self->capacity + 16;
      simulated_read *grown = realloc(self->pending, self->capacity * sizeof *grown);
      if (!grown) abort();
      self->pending = grown;
    }
    self->pending[self->count++] = (simulated_read){request, i, false};
  }
  pthread_cond_broadcast(&self->changed);
  pthread_mutex_unlock(&self->mutex);
}

static void cancel(void *state, mini_request *request) {
  simulated *self = state;
  self->cancels++;
  pthread_mutex_lock(&self->mutex);
  for (size_t i = 0; i < self->count && !self->ignores_cancel; i++) {
    self->pending[i].cancelled |= self->pending[i].request == request;
  }
  pthread_cond_broadcast(&self->changed);
  pthread_mutex_unlock(&self->mutex);
}

static void close_source(void *state) { ((simulated *)state)->closes++; }

/* With the mutex held: which read to complete, or `count` for none. */
static size_t choose(simulated *self) {
  if (self->stalled && !self->stopping) {
    size_t i = 0;
    while (i < self->count && !self->pending[i].cancelled) i++;
    return i;
  }
  return self->in_order || self->count == 0 ? 0 : dice_roll(&self->dice, (uint32_t)self->count);
}

/* Entered with the mutex held, and lets go of it. A read that fails leaves rubbish behind. */
static void complete(simulated *self, size_t chosen, bool delays) {
  simulated_read taken = self->pending[chosen];
  memmove(&self->pending[chosen], &self->pending[chosen + 1],
          (--self->count - chosen) * sizeof taken);
  uint32_t odds = self->failure_odds;
  bool fails = odds && dice_roll(&self->dice, odds) == 0;
  long nanoseconds =
      delays && dice_roll(&self->dice, 8) == 0 ? 1000L * dice_roll(&self->dice, 200) : 0;
  pthread_mutex_unlock(&self->mutex);
  if (nanoseconds) nanosleep(&(struct timespec){.tv_nsec = nanoseconds}, NULL);
  const mini_read *read = &taken.request->reads[taken.index];
  mini_status status = taken.cancelled ? MINI_CANCELLED : fails ? MINI_IO : MINI_OK;
  if (status == MINI_OK) {
    memcpy(read->into, self->bytes.data + read->offset, read->size);
  } else {
    memset(read->into, 0xa5, read->size);
  }
  self->failures += status == MINI_IO;
  mini_error err = {.message = "simulated failure"};
  mini_request_done(taken.request, taken.index, status, status == MINI_IO ? &err : NULL);
}

bool simulated_step(simulated *self) {
  pthread_mutex_lock(&self->mutex);
  size_t chosen = choose(self);
  if (chosen == self->count) {
    pthread_mutex_unlock(&self->mutex);
    return false;
  }
  complete(self, chosen, false);
  return true;
}

static void *serve(void *state) {
  simulated *self = state;
  for (;;) {
    pthread_mutex_lock(&self->mutex);
    size_t chosen = 0;
    while ((chosen = choose(self)) == self->count && !self->stopping) {
      pthread_cond_wait(&self->changed, &self->mutex);
    }
    if (chosen == self->count) break;
    complete(self, chosen, true);
  }
  pthread_mutex_unlock(&self->mutex);
  return NULL;
}

void simulated_start(simulated *self, size_t threads) {
  insist(threads <= sizeof self->threads / sizeof *self->threads, "too many threads");
  pthread_mutex_init(&self->mutex, NULL);
  pthread_cond_init(&self->changed, NULL);
  for (; self->thread_count < threads; self->thread_count++) {
    insist(pthread_create(&self->threads[self->thread_count], NULL, serve, self) == 0, "no thread");
  }
}

void simulated_stop(simulated *self) {
  pthread_mutex_lock(&self->mutex);
  self->stopping = true;
  pthread_cond_broadcast(&self->changed);
  pthread_mutex_unlock(&self->mutex);
  for (size_t i = 0; i < self->thread_count; i++) pthread_join(self->threads[i], NULL);
  while (simulated_step(self)) {
  }
  pthread_mutex_destroy(&self->mutex);
  pthread_cond_destroy(&self->changed);
  free(self->pending);
}

static mini_status read_now(void *state, const mini_read *reads, size_t count, mini_error *err) {
  (void)err;
  const simulated *self = state;
  for (size_t i = 0; i < count; i++)
    memcpy(reads[i].into, self->bytes.data + reads[i].offset, reads[i].size);
  return MINI_OK;
}

mini_source simulated_source(simulated *self) {
  mini_source source = MINI_INIT(mini_source);
  source.state = self;
  source.submit = submit;
  source.cancel = cancel;
  source.close = close_source;
  source.size = self->bytes.size;
  source.max_read_bytes = self->max_read_bytes;
  return source;
}

mini_file *simulated_open(simulated *self, mini_context *context) {
  mini_source source = simulated_source(self);
  if (self->thread_count == 0) source.read = read_now;
  mini_file_options options = MINI_INIT(mini_file_options);
  options.context = context;
  mini_file *file = NULL;
  mini_error err;
  insist(mini_file_open(&source, &options, &file, &err) == MINI_OK, err.message);
  return file;
}

size_t simulated_pending(simulated *self, const void *user_data) {
  pthread_mutex_lock(&self->mutex);
  size_t count = 0;
  for (size_t i = 0; i < self->count; i++)
    count += !user_data || self->pending[i].request->user_data == user_data;
  pthread_mutex_unlock(&self->mutex);
  return count;
}
