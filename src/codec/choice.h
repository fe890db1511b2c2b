/* The choice of how a page's values are stored in chunks. */
#ifndef MINI_CODEC_CHOICE_H
#define MINI_CODEC_CHOICE_H

#include "codec/chunk_encoder.h"
#include "codec/chunk_form.h"
#include "codec/distinct.h"

typedef struct mini_choice {
  bool made; /* false only if the request was for a dictionary or nothing */
  mini_chunk_form form;
  const uint8_t *symbols;   /* FSST's table, if the form's strings are coded */
  mini_chunk_format format; /* only what concerns the dictionary */
  /* What those refer to: */
  mini_arena scratch;
  mini_distinct distinct;
  mini_buffer block;
  mini_array *coded;
} mini_choice;

/* Descriptions of codecs go in `arena`. The caller frees the choice, after a failure too. */
mini_status mini_choose(mini_workspace *work, const mini_chunk_request *request, mini_arena *arena,
                        mini_choice *out);
void mini_choice_free(mini_choice *choice);

/* Codes `strings` with FSST if that is asked for or pays; else it leaves `*coded` NULL. The caller
 * frees that, after a failure too. The table lies in `arena`. */
mini_status mini_choose_fsst(mini_workspace *work, const mini_strings *strings, bool text,
                             const mini_hints *hints, mini_arena *arena, mini_array **coded,
                             const uint8_t **symbols);

#endif
