#include "support/samples.h"

#include <stdio.h>
#include <stdlib.h>

#define ZIPPED "{structural-encoding=fullzip}"

enum { SAMPLES_ONLY_FOR_2_2 = 1 }; /* they come first */

static const struct {
  const char *description;
  int batches; /* each is a page */
  int64_t rows;
} samples[] = {
    {"pairs=+w:2~1(item=+s~1(a=C~a1 b=c~a0)) map=+m~1(entries=+s!(key=C!~a value=b~a1))", 1, 6},
    {"flat=s~a0 bits=b~a1", 2, 9},
    {"packed=S~m0", 1, 1000},
    {"runs=i~r1", 1, 200},
    {"chunks=C~a1{minichunk-size=32}", 1, 100},
    {"split=i~i0{bss=on}{compression=zstd}", 1, 100},
    {"decimal=d:9,2~f0{compression=lz4}{dict-divisor=1000}", 1, 40},
    {"few=l~f1 words=u~f0{dict-values-compression=zstd}", 1, 60},
    {"text=u~a1 bytes=Z~a0", 1, 9},
    {"coded=u~a1{compression=fsst}", 1, 60},
    {"keys=c~a1#u~a0", 2, 9},
    {"same=i~c0 word=u~c0 none=n absent=g~n", 1, 9},
    {"nested=+l~1(item=+s~1(a=C~a1 b=+L~1(item=u~f1)))", 1, 9},
    {"long=+l~w1(item=b~a0{minichunk-size=8})", 1, 4},
    {"hollow=+l~1(item=+l~1(item=i~n))", 2, 70},
    {"points=+w:3~1(item=s~a1) rows=+s~0{packed=true}(a=C~a0 b=s~a0)", 1, 6},
    {"records=+s~1{packed=true}(a=C~a0 b=u~a0)", 1, 6},
    {"vectors=+w:3~0" ZIPPED "(item=s~a0) zipped=s~a1" ZIPPED, 1, 6},
    {"notes=+l~1(item=u~a1" ZIPPED ")", 1, 9},
    {"squeezed=u~w1{compression=zstd} wide=w:300~f0", 1, 3},
    {"outer=+s~0(empty=+s~0) huge=+w:2~1(item=n)", 1, 3},
    {"mixed=u~0", 4, 30},
    {"unpacked=+s~0{packed=true}(a=C~a1 b=C!~a)", 1, 30},
    {"waits=+w:2~1(item=tin~a1) price=d:9,2,32~m1 pairs=+w:2~1(item=c~a1#u) none=+s~1", 1, 4},
    {"blobs=+s~1(blob=Z~a1{blob=true})", 2, 5},
};

size_t sample_count(void) { return 2 * sizeof samples / sizeof *samples; }

const char *sample_description(size_t sample) { return samples[sample / 2].description; }

mini_status sample_write(size_t sample, mini_context *context, table_file *file, mini_error *err) {
  mini_writer_options options = MINI_INIT(mini_writer_options);
  options.context = context;
  bool needs_2_2 = sample / 2 < SAMPLES_ONLY_FOR_2_2;
  options.format = sample % 2 || needs_2_2 ? MINI_FORMAT_2_2 : MINI_FORMAT_2_1;
  options.buffer_bytes = 1;
  return table_write(file, sample_description(sample), samples[sample / 2].batches,
                     samples[sample / 2].rows, &(dice){.seed = sample}, &options, err);
}

void keep_as_seed(mini_bytes file) {
  const char *folder = getenv("MINI_SEEDS");
  if (!folder) return;
  unsigned long long hash = 0;
  for (size_t i = 0; i < file.size; i++) hash = hash * 1099511628211U + file.data[i];
  char path[4096];
  snprintf(path, sizeof path, "%s/%016llx.lance", folder, hash);
  FILE *to = fopen(path, "wb");
  insist(to && fwrite(file.data, 1, file.size, to) == file.size && fclose(to) == 0,
         "a seed is saved");
}
