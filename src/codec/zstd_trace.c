/* Zstandard calls these tracing hooks if anything in the process defines them. The bundled copy
 * must not call a host's, which expect the structs of the host's own version. So the bundle has its
 * own, which the build makes local like every other inner name. */
#include <stddef.h>

#ifndef MINI_SYSTEM_LIBS
/* A trace of 0 means that none was begun. */
unsigned long long ZSTD_trace_compress_begin(const void *encoder) {
  (void)encoder;
  return 0;
}

unsigned long long ZSTD_trace_decompress_begin(const void *decoder) {
  (void)decoder;
  return 0;
}

void ZSTD_trace_compress_end(unsigned long long trace, const void *details) {
  (void)trace, (void)details;
}

void ZSTD_trace_decompress_end(unsigned long long trace, const void *details) {
  (void)trace, (void)details;
}
#endif
