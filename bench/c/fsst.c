/* Times FSST on the lines of each text file that is named, or on generated phrases if none is.
 * Rates count plain bytes. Try: apt-cache dumpavail | sed -n 's/^Homepage: //p' > urls.txt */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "codec/fsst.h"

enum { PAGE_BYTES = 2 << 20, STRINGS_IN_CHUNK = 256 };

static const mini_field binary = {.kind = MINI_KIND_BINARY, .width = 4, .node_count = 1};

typedef struct job {
  mini_arena arena;
  mini_array *plain;
  mini_array *coded;
  mini_array *decoded;
  mini_fsst_encoder *encoder;
  mini_fsst_decoder *decoder;
  mini_error err;
} job;

static void must(job *j, mini_status status) {
  if (mini_error_end(&j->err, status) == MINI_OK) return;
  fprintf(stderr, "%s\n", j->err.message);
  exit(1);
}

static mini_strings strings_of(const mini_array *array, uint64_t start, uint64_t most) {
  return (mini_strings){array->data.data, array->offsets.data + 4 * start, 4,
                        mini_min(most, array->length - start)};
}

static void train(void *state) {
  job *j = state;
  mini_view plain = mini_array_flat_view(j->plain);
  mini_rope all = mini_rope_of(&plain);
  double ratio = 0;
  mini_arena_free(&j->arena);
  must(j, mini_fsst_train(&all, &j->arena, &j->encoder, &ratio));
}

static void encode(void *state) {
  job *j = state;
  mini_strings all = strings_of(j->plain, 0, UINT64_MAX);
  mini_array_clear(j->coded);
  must(j, mini_fsst_encode(j->encoder, &all, j->coded));
}

static void decode(void *state) {
  job *j = state;
  mini_array_clear(j->decoded);
  for (uint64_t start = 0; start < j->coded->length; start += STRINGS_IN_CHUNK) {
    mini_strings chunk = strings_of(j->coded, start, STRINGS_IN_CHUNK);
    must(j, mini_fsst_decode(j->decoder, &chunk, j->decoded, &j->err));
  }
}

static void decode_singly(void *state) {
  job *j = state;
  mini_array_clear(j->decoded);
  for (uint64_t i = 0; i < j->coded->length; i++) {
    uint32_t start = mini_load32(j->coded->offsets.data + 4 * i);
    uint32_t stop = mini_load32(j->coded->offsets.data + 4 * (i + 1));
    mini_bytes one = {j->coded->data.data + start, stop - start};
    must(j, mini_fsst_decode_one(j->decoder, one, j->decoded, &j->err));
  }
}

static void copy(void *state) {
  job *j = state;
  memcpy(j->decoded->data.data, j->plain->data.data, j->plain->data.size);
}

static void report(job *j, const char *name) {
  size_t size = j->plain->data.size;
  if (size == 0) must(j, mini_fail(&j->err, MINI_INVALID_ARGUMENT, "%s has no text", name));
  double training = timing_best(train, j);
  double encoding = timing_gb_per_second(encode, j, size);
  mini_bytes table = {mini_fsst_table(j->encoder), MINI_FSST_TABLE_BYTES};
  must(j, mini_fsst_decoder_create(table, &j->arena, &j->decoder, &j->err));
  double singly = timing_gb_per_second(decode_singly, j, size);
  double decoding = timing_gb_per_second(decode, j, size);
  if (!mini_bytes_equal(mini_buffer_bytes(&j->decoded->data), mini_buffer_bytes(&j->plain->data))) {
    must(j, mini_fail(&j->err, MINI_CORRUPT, "%s does not round-trip", name));
  }
  printf("%8zu %6.3f %9.2f %7.2f %7.2f %7.2f %7.2f  %s\n", size,
         (double)j->coded->data.size / (double)size, training * 1e3, encoding, decoding, singly,
         timing_gb_per_second(copy, j, size), name);
  mini_array_clear(j->plain);
}

static void add_line(job *j, const char *line) {
  mini_bytes text = {(const uint8_t *)line, strcspn(line, "\n")};
  must(j, mini_array_append_value(j->plain, text));
}

static void read_lines(job *j, const char *path) {
  FILE *file = fopen(path, "r");
  if (!file) must(j, mini_fail(&j->err, MINI_IO, "cannot open %s", path));
  char line[4096];
  while (j->plain->data.size < PAGE_BYTES && fgets(line, sizeof line, file)) add_line(j, line);
  fclose(file);
}

static void generate_lines(job *j) {
  static const char *const words[] = {"late",  "parcel", "north",   "returned", "by",    "customer",
                                      "the",   "signed", "invoice", "at",       "depot", "fragile",
                                      "twice", "for",    "weighed", "overnight"};
  for (uint64_t seed = 1; j->plain->data.size < PAGE_BYTES;) {
    seed = seed * 6364136223846793005U + 1;
    char line[64];
    snprintf(line, sizeof line, "%s %s %s %s %u", words[seed >> 60], words[(seed >> 56) % 16],
             words[(seed >> 52) % 16], words[(seed >> 48) % 16], (unsigned)(seed >> 32) % 1000);
    add_line(j, line);
  }
}

int main(int argc, char **argv) {
  job j = {0};
  mini_context *context = NULL;
  must(&j, mini_context_create(NULL, &context, &j.err));
  j.arena = mini_arena_empty(context);
  mini_array **arrays[] = {&j.plain, &j.coded, &j.decoded};
  for (size_t i = 0; i < MINI_COUNT_OF(arrays); i++) {
    must(&j, mini_array_create(context, &binary, NULL, arrays[i]));
  }
  puts("   bytes  ratio  train ms  encode  decode  singly  memcpy  (GB/s)");
  if (argc == 1) {
    generate_lines(&j);
    report(&j, "generated phrases");
  }
  for (int i = 1; i < argc; i++) {
    read_lines(&j, argv[i]);
    report(&j, argv[i]);
  }
  for (size_t i = 0; i < MINI_COUNT_OF(arrays); i++) mini_array_free(*arrays[i]);
  mini_arena_free(&j.arena);
  mini_context_release(context);
  return 0;
}
