/* Times each kernel on one chunk that is in the cache: the portable form, the best for this CPU,
 * and memcpy of as many bytes. Rates count unpacked bytes. bench/c/fsst.c times FSST. */
#include "timing.h"

#include <stdio.h>

#include "base/cpu.h"
#include "base/crc32c.h"
#include "base/utf8.h"
#include "codec/kernels.h"

enum { ROOM = 32 * 1024 };

typedef struct job {
  uint32_t cpu;
  size_t size;   /* bytes that count towards the rate */
  size_t width;  /* bytes of a value */
  unsigned bits; /* of a packed value */
  uint32_t result;
  _Alignas(64) uint8_t in[ROOM];
  _Alignas(64) uint8_t out[ROOM];
} job;

static void copy(void *state) {
  job *j = state;
  memcpy(j->out, j->in, j->size);
}

static void report(job *j, const char *name, void (*run)(void *state), size_t size) {
  j->size = size;
  j->cpu = 0;
  double portable = timing_gb_per_second(run, j, size);
  j->cpu = mini_cpu_features();
  double native = timing_gb_per_second(run, j, size);
  printf("%-32s %6zu %9.1f %9.1f %9.1f\n", name, size, portable, native,
         timing_gb_per_second(copy, j, size));
}

static void fill_with_noise(job *j) {
  uint64_t seed = 1;
  for (size_t i = 0; i < ROOM; i++) {
    seed = seed * 6364136223846793005U + 1;
    j->in[i] = (uint8_t)(seed >> 56);
  }
}

/* In a chunk, a group follows one value that holds its width. */
static void pack(void *state) {
  job *j = state;
  mini_kernels_for(j->cpu)->pack[mini_width_index(j->width)](j->in, j->bits, j->out + j->width);
}

static void unpack(void *state) {
  job *j = state;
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

static void levels_at_most(void *state) {
  job *j = state;
  mini_kernels_for(j->cpu)->levels_at_most((const void *)j->in, j->size / 2, 30000, (void *)j->out);
}

static void crc32c(void *state) {
  job *j = state;
  j->result = mini_crc32c(j->cpu, j->result, j->in, j->size);
}

static void check_utf8(void *state) {
  job *j = state;
  j->result = mini_utf8_valid(j->cpu, j->in, j->size);
}

static void time_utf8(job *j, const char *name, const char *phrase, size_t about) {
  size_t length = strlen(phrase);
  size_t size = about / length * length;
  for (size_t i = 0; i < size; i++) j->in[i] = (uint8_t)phrase[i % length];
  report(j, name, check_utf8, size);
}

int main(void) {
  static job j;
  printf("%-32s %6s %9s %9s %9s\n", "GB/s", "bytes", "portable", "this CPU", "memcpy");
  fill_with_noise(&j);
  time_bitpacking(&j);
  report(&j, "levels to bitmap", levels_at_most, 2 * MINI_GROUP);
  for (size_t size = 64; size <= 16384; size *= 4) report(&j, "CRC-32C", crc32c, size);
  time_utf8(&j, "UTF-8, ASCII", "word ", 20);
  time_utf8(&j, "UTF-8, ASCII", "word ", 8000);
  time_utf8(&j, "UTF-8, French", "Le caf\xc3\xa9 est sur la table du salon. ", 8000);
  time_utf8(&j, "UTF-8, Japanese", "\xe6\x97\xa5\xe6\x9c\xac\xe8\xaa\x9e", 8000);
  return 0;
}
