/* Timing for the C benchmarks. Include it first, as it asks for POSIX clocks. */
#ifndef MINI_BENCH_TIMING_H
#define MINI_BENCH_TIMING_H

#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

#include <stddef.h>
#include <time.h>

/* The calling thread's CPU time in seconds, which other work on the machine disturbs least. */
static inline double timing_now(void) {
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline double timing_batch(void (*run)(void *state), void *state, size_t calls) {
  double start = timing_now();
  for (size_t i = 0; i < calls; i++) {
    run(state);
    __asm__ volatile("" : : "r"(state) : "memory"); /* keeps the calls from being merged */
  }
  return timing_now() - start;
}

/* The seconds that one call takes, in the best of several batches of at least 2 ms each. */
static inline double timing_best(void (*run)(void *state), void *state) {
  size_t calls = 1;
  while (timing_batch(run, state, calls) < 0.002) calls *= 2;
  double best = timing_batch(run, state, calls);
  for (int i = 1; i < 9; i++) {
    double seconds = timing_batch(run, state, calls);
    if (seconds < best) best = seconds;
  }
  return best / (double)calls;
}

static inline double timing_gb_per_second(void (*run)(void *state), void *state, size_t bytes) {
  return (double)bytes / timing_best(run, state) * 1e-9;
}

#endif
