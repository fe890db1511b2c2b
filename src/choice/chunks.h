/* The choice of how a page's values are stored in chunks. */
#ifndef MINI_CHOICE_CHUNKS_H
#define MINI_CHOICE_CHUNKS_H

#include "choice/chunk_encoder.h"
#include "codec/chunk_form.h"
#include "codec/distinct.h"

typedef struct mini_choice {
  bool made; /* false only if the request was MINI_DICTIONARY_IF_IT_PAYS */
  mini_chunk_form form;
  const uint8_t *symbols;   /* FSST's table, if the form's strings are coded */
  mini_chunk_format format; /* only what concerns the dictionary */
  /* What those refer to: */
  mini_arena scratch;
  mini_distinct distinct;
  mini_rope indices;
  mini_array *joined; /* a copy of strings that lay in several strands */
  mini_buffer block;
  mini_array *coded;
} mini_choice;

/* Descriptions of codecs go in `arena`. The caller frees the choice, after a failure too. */
mini_status mini_choose(mini_workspace *work, const mini_chunk_request *request, mini_arena *arena,
                        mini_choice *out);
void mini_choice_free(mini_choice *choice);

#endif
