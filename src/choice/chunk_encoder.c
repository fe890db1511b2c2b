#include "choice/chunk_encoder.h"

#include "choice/chunks.h"
#include "codec/bitpack.h"
#include "codec/general.h"

struct mini_chunk_encoder {
  mini_choice choice;
  mini_rope values; /* the caller's may have been on its stack */
};

uint64_t mini_chunk_pair_bound(uint64_t longest) {
  /* Two words, or dictionary indices, still take a whole group. FSST can double a string. A fixed
   * list may have a padded bitmap for each layer. */
  uint64_t group = 8 + mini_group_bytes(longest <= 4 ? 32 : 64);
  uint64_t pair = mini_add(mini_mul(longest, 4), 8 * (uint64_t)MINI_MAX_VALUE_BUFFERS);
  uint64_t plain = mini_max(group, pair);
  return mini_add(mini_max(mini_compress_bound(MINI_SCHEME_LZ4, plain),
                           mini_compress_bound(MINI_SCHEME_ZSTD, plain)),
                  8);
}

/* Copies into the arena what the layout has to keep. */
static mini_status describe(const mini_choice *choice, mini_arena *arena,
                            mini_chunk_format *format) {
  *format = choice->format;
  format->buffer_count = mini_form_buffer_count(&choice->form);
  if (format->dictionary_codec) {
    format->dictionary.data = mini_arena_copy(arena, choice->block.data, choice->block.size);
    if (!format->dictionary.data) return mini_arena_failure(arena);
  }
  mini_codec core = choice->form.core;
  core.packed_bits = 0; /* it varies from chunk to chunk */
  format->codec = core.inner;
  MINI_TRY(mini_codec_wrap(arena, core, &format->codec));
  if (choice->symbols) MINI_TRY(mini_codec_add_fsst(arena, choice->symbols, &format->codec));
  return mini_codec_compress(arena, choice->form.scheme, &format->codec);
}

mini_status mini_chunk_encoder_create(mini_workspace *work, const mini_chunk_request *request,
                                      mini_arena *arena, mini_chunk_encoder **out,
                                      mini_chunk_format *format) {
  *out = NULL;
  mini_status status = MINI_OK;
  mini_chunk_encoder *encoder = mini_alloc(work->context, sizeof *encoder, &status);
  if (!encoder) return status;
  encoder->values = *request->values;
  mini_chunk_request own = *request;
  own.values = &encoder->values;
  status = mini_choose(work, &own, arena, &encoder->choice);
  if (status == MINI_OK && encoder->choice.made) status = describe(&encoder->choice, arena, format);
  if (status == MINI_OK && encoder->choice.made) {
    *out = encoder;
  } else {
    mini_chunk_encoder_free(encoder);
  }
  return status;
}

void mini_chunk_encoder_free(mini_chunk_encoder *encoder) {
  if (!encoder) return;
  mini_context *context = encoder->choice.scratch.context;
  mini_choice_free(&encoder->choice);
  mini_free(context, encoder, sizeof *encoder);
}

mini_distinct mini_chunk_encoder_take_distinct(mini_chunk_encoder *encoder) {
  mini_distinct taken = encoder->choice.distinct;
  encoder->choice.distinct = (mini_distinct){0};
  return taken;
}

uint64_t mini_chunk_encoder_fit(const mini_chunk_encoder *encoder, uint64_t start, uint64_t room) {
  return mini_form_fit(&encoder->choice.form, start, room);
}

mini_status mini_chunk_encode(mini_workspace *work, mini_chunk_encoder *encoder, uint64_t start,
                              uint64_t count, mini_buffer *out, uint32_t *sizes) {
  return mini_form_encode(work, &encoder->choice.form, start, count, out, sizes);
}
