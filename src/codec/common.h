/* What the codecs, and the choice among them, share. */
#ifndef MINI_CODEC_COMMON_H
#define MINI_CODEC_COMMON_H

#include "arrow/rope.h"
#include "base/error.h"
#include "codec/fsst.h"
#include "codec/workspace.h"
#include "meta/codec.h"

/* The workspace's scratch buffers. A pair serves codecs that are compressed more than once. */
enum {
  MINI_SCRATCH_CHUNK = 0,  /* a pair: the open chunk, or one that is about to be compressed */
  MINI_SCRATCH_WINDOW = 1, /* values of several strands; encoding needs only one of that pair */
  MINI_SCRATCH_BLOCK = 2,  /* a pair: the same for a block */
  MINI_SCRATCH_TRIAL = 4,  /* output that is made only to be measured */
  MINI_SCRATCH_RUNS = 5
};

/* Whether values of `width` bytes can be bit-packed and run-length coded. */
static inline bool mini_is_word(uint64_t width) {
  return width == 1 || width == 2 || width == 4 || width == 8;
}

static inline bool mini_is_word_bits(uint64_t bits) {
  return bits % 8 == 0 && mini_is_word(bits / 8);
}

/* Makes `*codec` a copy of `outer` in the arena, with what `*codec` was as its inner codec. */
mini_status mini_codec_wrap(mini_arena *arena, mini_codec outer, const mini_codec **codec);

/* The same with general compression; it does nothing if `scheme` is 0. */
mini_status mini_codec_compress(mini_arena *arena, mini_scheme scheme, const mini_codec **codec);

/* The same with FSST, under a copy of the table `symbols`. */
mini_status mini_codec_add_fsst(mini_arena *arena, const uint8_t *symbols,
                                const mini_codec **codec);

/* Undoes the general compression at the outside of `*codec` into one of the buffers of `pair`, and
 * moves `*codec` and `*bytes` on to what lay under it. */
mini_status mini_codec_expand(mini_workspace *work, mini_buffer *pair, const mini_codec **codec,
                              mini_bytes *bytes);

/* MINI_CORRUPT, for a codec that cannot stand where it does. `what` is what it was to hold. */
mini_status mini_codec_misfit(mini_error *err, const mini_codec *codec, const char *what);
mini_status mini_codec_misfit_field(mini_error *err, const mini_codec *codec,
                                    const mini_field *field);

/* MINI_CORRUPT, for a buffer that has `found` bytes where `count` values need `needed`. */
mini_status mini_wrong_size(mini_error *err, const char *what, uint64_t found, uint64_t count,
                            uint64_t needed);

/* An empty binary array, with offsets that reach `most_bytes`. */
mini_status mini_byte_array_create(mini_context *context, uint64_t most_bytes, mini_array **out);

/* Ends a value of a binary array, whose bytes have been appended to its data. */
mini_status mini_array_end_value(mini_array *array);

mini_strings mini_strings_of_view(const mini_view *view);
mini_strings mini_strings_of_array(const mini_array *array);

static inline uint64_t mini_strings_offset(const mini_strings *strings, uint64_t i) {
  return strings->width == 4 ? mini_load32(strings->offsets + 4 * i)
                             : mini_load64(strings->offsets + 8 * i);
}

/* The last string that starts at or before `position`. */
static inline uint64_t mini_strings_find(const mini_strings *strings, uint64_t position) {
  uint64_t low = 0;
  for (uint64_t span = strings->count; span > 1; span -= span / 2) {
    if (mini_strings_offset(strings, low + span / 2) <= position) low += span / 2;
  }
  return low;
}

/* The bytes of strings [start, start + count). */
static inline mini_bytes mini_strings_span(const mini_strings *strings, uint64_t start,
                                           uint64_t count) {
  uint64_t first = mini_strings_offset(strings, start);
  uint64_t size = mini_strings_offset(strings, start + count) - first;
  return (mini_bytes){size ? strings->data + first : strings->offsets, size};
}

#endif
