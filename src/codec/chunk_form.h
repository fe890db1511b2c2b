/* One way to store a page's values, or its dictionary indices, in chunks. */
#ifndef MINI_CODEC_CHUNK_FORM_H
#define MINI_CODEC_CHUNK_FORM_H

#include "codec/common.h"

enum {
  MINI_MOST_CHUNK_VALUES = 32768,
  MINI_CHUNK_OVERHEAD = 24 /* about what a header, a checksum and an index entry take */
};

typedef struct mini_chunk_form {
  mini_codec core;    /* what lies under general compression and FSST */
  mini_scheme scheme; /* may be 0 */
  int level;
  uint64_t count;
  uint64_t target_bytes; /* of a chunk, before general compression */
  uint64_t most_values;  /* in a chunk; a power of two */
  uint64_t bytes;        /* an estimate for all the chunks */
  /* The values, in the shape that the core takes: */
  const mini_rope *words;
  mini_strings strings;
  const mini_view *view; /* if `words` is NULL and the core is not MINI_CODEC_VARIABLE */
  /* For runs: at each multiple of MINI_GROUP and at the end, how many earlier words differ from the
   * one before. */
  const uint64_t *changes;
} mini_chunk_form;

uint32_t mini_form_buffer_count(const mini_chunk_form *form);

/* What mini_chunk_encoder_fit() and mini_chunk_encode() promise, for one form. */
uint64_t mini_form_fit(const mini_chunk_form *form, uint64_t start, uint64_t room);
mini_status mini_form_encode(mini_workspace *work, const mini_chunk_form *form, uint64_t start,
                             uint64_t count, mini_buffer *out, uint32_t *sizes);

#endif
