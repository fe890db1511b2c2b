/* Times each kernel on one chunk that is in the cache: the portable form, the best without AVX-512,
 * the best for this CPU, and memcpy of as many bytes. Rates count unpacked bytes. bench/c/fsst.c
 * times FSST. */
#include "timing.h"

#include <stdio.h>

#include "base/cpu.h"
#include "kernels/crc32c.h"
#include "kernels/kernels.h"
#include "kernels/utf8.h"

enum { ROOM = 32 * 1024 };

typedef struct job {
  void (*run)(struct job *j);
  uint32_t cpu;
  size_t size;   /* bytes that count towards the rate */
  size_t width;  /* bytes of a value */
  unsigned bits; /* of a packed value */
  uint64_t result;
  uint8_t run_lengths[MINI_GROUP / 8];
  _Alignas(64) uint8_t in[ROOM];
  _Alignas(64) uint8_t out[ROOM];
} job;

static void copy(job *j) { memcpy(j->out, j->in, j->size); }

static void run_job(void *state) {
  job *j = state;
  j->run(j);
}

static double rate(job *j, void (*run)(job *j), uint32_t cpu) {
  j->run = run;
  j->cpu = cpu;
  return timing_gb_per_second(run_job, j, j->size);
}

static void report(job *j, const char *name, void (*run)(job *j), size_t size) {
  j->size = size;
  double portable = rate(j, run, 0);
  double avx2 = rate(j, run, mini_cpu_features() & ~(uint32_t)MINI_CPU_AVX512);
  double native = rate(j, run, mini_cpu_features());
  printf("%-32s %6zu %9.1f %9.1f %9.1f %9.1f\n", name, size, portable, avx2, native,
         rate(j, copy, 0));
}

static void fill_with_noise(job *j) {
  uint64_t seed = 1;
  for (size_t i = 0; i < ROOM; i++) {
    seed = seed * 6364136223846793005U + 1;
    j->in[i] = (uint8_t)(seed >> 56);
  }
}

/* In a chunk, a group follows one value that holds its width. */
static void pack(job *j) {
  mini_kernels_for(j->cpu)->pack[mini_width_index(j->width)](j->in, j->bits, j->out + j->width);
}

static void unpack(job *j) {
  mini_kernels_for(j->cpu)->unpack[mini_width_index(j->width)](j->in + j->width, j->bits, j->out);
}

static void time_bitpacking(job *j) {
  static const unsigned shapes[][2] = {{8, 3},   {16, 1}, {16, 11}, {32, 4},
                                       {32, 19}, {64, 6}, {64, 37}};
  for (size_t i = 0; i < 2 * MINI_COUNT_OF(shapes); i++) {
    bool packing = i >= MINI_COUNT_OF(shapes);
    const unsigned *shape = shapes[i % MINI_COUNT_OF(shapes)];
    j->width = shape[0] / 8;
    j->bits = shape[1];
    char name[64];
    snprintf(name, sizeof name, "%s %u of %u bits", packing ? "pack" : "unpack", shape[1],
             shape[0]);
    report(j, name, packing ? pack : unpack, j->width * MINI_GROUP);
  }
}

static void levels_at_most(job *j) {
  mini_kernels_for(j->cpu)->levels_at_most((const void *)j->in, j->size / 2, 30000, (void *)j->out);
}

static const mini_kernels *loops(const job *j) { return mini_kernels_for(j->cpu); }

static void count_changes(job *j) {
  j->result = loops(j)->count(j->in, MINI_GROUP, j->width).changes;
}

static void extremes(job *j) {
  j->result = (uint64_t)loops(j)->extremes(j->in, MINI_GROUP, j->width).most;
}

static void any(job *j) { j->result = loops(j)->any(j->in, MINI_GROUP, j->width); }

static void mark_changes(job *j) { loops(j)->mark_changes(j->in, MINI_GROUP, j->width, j->out); }

static void fill_runs(job *j) {
  loops(j)->fill_runs(j->in, j->run_lengths, sizeof j->run_lengths, j->width, j->out);
}

static void sum_bytes(job *j) { j->result = loops(j)->sum_bytes(j->in, j->size); }

static void widen(job *j) {
  j->result = loops(j)->widen(j->in, MINI_GROUP, j->width, (void *)j->out);
}

static void narrow(job *j) { loops(j)->narrow((const void *)j->in, MINI_GROUP, j->width, j->out); }

static void split(job *j) { loops(j)->split(j->in, MINI_GROUP, j->width, j->out); }

static void unsplit(job *j) { loops(j)->unsplit(j->in, MINI_GROUP, MINI_GROUP, j->width, j->out); }

static void ordered(job *j) { j->result = loops(j)->ordered(j->in, MINI_GROUP, j->width); }

static void rebase(job *j) {
  j->result = loops(j)->rebase(j->in, MINI_GROUP, j->width, 100, j->out);
}

static void lengths(job *j) {
  j->result = (uint64_t)loops(j)->lengths(j->in, MINI_GROUP, j->width).most;
}

static void ramp(job *j) { loops(j)->ramp(0, 3, MINI_GROUP, j->width, j->out); }

/* Noise from the far end of the input, so about half its bits are set. */
static const uint64_t *noise(const job *j) { return (const void *)(j->in + ROOM - MINI_GROUP); }

static void compact(job *j) { loops(j)->compact(j->in, MINI_GROUP, noise(j), j->width, j->out); }

static void in_range(job *j) {
  loops(j)->in_range(j->in, MINI_GROUP, j->width, 100, 5000, (void *)j->out);
}

static void list_offsets(job *j) {
  loops(j)->mask_offsets(noise(j), noise(j) + 1, MINI_GROUP / 64, 0, j->width, j->out);
}

static void time_values(job *j, size_t width) {
  static const struct {
    const char *name;
    void (*run)(job *j);
  } kernels[] = {{"count changes", count_changes},
                 {"extremes", extremes},
                 {"bits in use", any},
                 {"mark changes", mark_changes},
                 {"fill runs of 8", fill_runs},
                 {"sum bytes", sum_bytes},
                 {"words to indices", widen},
                 {"indices to words", narrow},
                 {"split bytes", split},
                 {"unsplit bytes", unsplit},
                 {"check offsets", ordered},
                 {"rebase offsets", rebase},
                 {"string lengths", lengths},
                 {"ramp", ramp},
                 {"compact by half", compact},
                 {"test a range", in_range},
                 {"list offsets", list_offsets}};
  j->width = width;
  memset(j->run_lengths, 8, sizeof j->run_lengths);
  for (size_t i = 0; i <= MINI_GROUP; i++)
    mini_store_uint(j->in + i * width, width, 10 * i + i % 7);
  for (size_t i = 0; i < MINI_COUNT_OF(kernels); i++) {
    char name[64];
    snprintf(name, sizeof name, "%s, %zu bits", kernels[i].name, 8 * width);
    report(j, name, kernels[i].run, width * MINI_GROUP);
  }
}

static void crc32c(job *j) { j->result = mini_crc32c(j->cpu, (uint32_t)j->result, j->in, j->size); }

static void check_utf8(job *j) { j->result = mini_utf8_valid(j->cpu, j->in, j->size); }

static void time_utf8(job *j, const char *name, const char *phrase, size_t about) {
  size_t length = strlen(phrase);
  size_t size = about / length * length;
  for (size_t i = 0; i < size; i++) j->in[i] = (uint8_t)phrase[i % length];
  report(j, name, check_utf8, size);
}

int main(void) {
  static job j;
  printf("%-32s %6s %9s %9s %9s %9s\n", "GB/s", "bytes", "portable", "256 bits", "this CPU",
         "memcpy");
  memset(j.out, 0, sizeof j.out); /* so that its pages exist */
  fill_with_noise(&j);
  time_bitpacking(&j);
  report(&j, "levels to bitmap", levels_at_most, 2 * MINI_GROUP);
  for (size_t size = 64; size <= 16384; size *= 4) report(&j, "CRC-32C", crc32c, size);
  time_values(&j, 4);
  time_values(&j, 8);
  time_utf8(&j, "UTF-8, ASCII", "word ", 20);
  time_utf8(&j, "UTF-8, ASCII", "word ", 8000);
  time_utf8(&j, "UTF-8, French", "Le caf\xc3\xa9 est sur la table du salon. ", 8000);
  time_utf8(&j, "UTF-8, Japanese", "\xe6\x97\xa5\xe6\x9c\xac\xe8\xaa\x9e", 8000);
  return 0;
}
