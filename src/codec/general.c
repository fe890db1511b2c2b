#include "codec/general.h"

#ifndef MINI_SYSTEM_LIBS
#define ZSTD_STATIC_LINKING_ONLY /* ZSTD_customMem */
#endif
#include <lz4.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/cursor.h"
#include "base/error.h"

enum {
  LZ4_PREFIX_BYTES = 4,
  ZSTD_PREFIX_BYTES = 8,
  /* From this level on Zstandard may take seconds over a long value, which is therefore given to it
     in steps, with a look for a cancellation between them. */
  SLOW_ZSTD_LEVEL = 10,
  ZSTD_STEP_BYTES = 256 << 10,
  LZ4_BEST_RATIO = 255,   /* each further byte of a match's length adds 255 */
  ZSTD_BEST_RATIO = 32768 /* a block of 4 bytes may stand for 128 KiB */
};

typedef struct mini_compressors {
  mini_context *context;
  mini_status refusal; /* why the allocator last turned Zstandard down */
  ZSTD_CCtx *zstd_encoder;
  ZSTD_DCtx *zstd_decoder;
  LZ4_stream_t *lz4_encoder;
} mini_compressors;

static mini_status need_compressors(mini_workspace *work) {
  if (work->compressors) return MINI_OK;
  mini_status status = MINI_OK;
  work->compressors = mini_alloc(work->context, sizeof *work->compressors, &status);
  if (!work->compressors) return status;
  *work->compressors = (mini_compressors){.context = work->context, .refusal = MINI_NO_MEMORY};
  return MINI_OK;
}

void mini_compressors_free(mini_workspace *work) {
  mini_compressors *state = work->compressors;
  if (!state) return;
  ZSTD_freeCCtx(state->zstd_encoder);
  ZSTD_freeDCtx(state->zstd_decoder);
  mini_free(state->context, state->lz4_encoder, sizeof *state->lz4_encoder);
  mini_free(state->context, state, sizeof *state);
  work->compressors = NULL;
}

/* Judges the size that `stored` bytes claim to hold, before any memory is spent on it. */
static mini_status check_claim(mini_workspace *work, const char *scheme, uint64_t claimed,
                               size_t stored, uint64_t best_ratio) {
  if (claimed > mini_mul(stored, best_ratio)) {
    return mini_fail(work->err, MINI_CORRUPT, "%zu bytes of %s data claim to hold %" PRIu64, stored,
                     scheme, claimed);
  }
  if (claimed > work->max_decoded_bytes) {
    return mini_fail(work->err, MINI_LIMIT,
                     "%s data holds %" PRIu64 " bytes, and max_decoded_bytes is %" PRIu64, scheme,
                     claimed, work->max_decoded_bytes);
  }
  return mini_workspace_spend(work, claimed);
}

static mini_status check_outcome(const mini_workspace *work, const char *scheme, uint64_t claimed,
                                 uint64_t found) {
  if (found == claimed) return MINI_OK;
  return mini_fail(work->err, MINI_CORRUPT, "%s data claims %" PRIu64 " bytes but holds %" PRIu64,
                   scheme, claimed, found);
}

/* ---- LZ4 ------------------------------------------------------------------------------------- */

static mini_status lz4_compress(mini_workspace *work, mini_bytes plain, mini_buffer *out) {
  if (plain.size > LZ4_MAX_INPUT_SIZE) {
    return mini_fail(work->err, MINI_LIMIT, "%zu bytes are too many for one LZ4 block", plain.size);
  }
  mini_compressors *state = work->compressors;
  if (!state->lz4_encoder) {
    mini_status status = MINI_OK;
    state->lz4_encoder = mini_alloc(state->context, sizeof *state->lz4_encoder, &status);
    if (!state->lz4_encoder) return status;
  }
  int room = LZ4_compressBound((int)plain.size);
  MINI_TRY(mini_buffer_reserve(out, LZ4_PREFIX_BYTES + (uint64_t)room));
  uint8_t *to = mini_buffer_end(out);
  mini_store32(to, (uint32_t)plain.size);
  int size = LZ4_compress_fast_extState(state->lz4_encoder, (const char *)plain.data,
                                        (char *)to + LZ4_PREFIX_BYTES, (int)plain.size, room, 1);
  assert(size > 0); /* it cannot fail with that much room */
  out->size += LZ4_PREFIX_BYTES + (uint64_t)size;
  return MINI_OK;
}

static mini_status lz4_decompress(mini_workspace *work, mini_bytes stored, mini_buffer *out) {
  uint64_t claimed = 0;
  if (!mini_cursor_uint(&stored, LZ4_PREFIX_BYTES, &claimed)) {
    return mini_fail(work->err, MINI_CORRUPT, "LZ4 data of %zu bytes lacks its size", stored.size);
  }
  if (claimed > LZ4_MAX_INPUT_SIZE || stored.size > INT32_MAX) {
    return mini_fail(work->err, MINI_CORRUPT,
                     "%zu bytes of LZ4 data that claim to hold %" PRIu64 " cannot be one block",
                     stored.size, claimed);
  }
  MINI_TRY(check_claim(work, "LZ4", claimed, stored.size, LZ4_BEST_RATIO));
  MINI_TRY(mini_buffer_reserve(out, claimed));
  int size = LZ4_decompress_safe((const char *)stored.data, (char *)mini_buffer_end(out),
                                 (int)stored.size, (int)claimed);
  if (size < 0) {
    return mini_fail(work->err, MINI_CORRUPT, "an LZ4 block of %zu bytes is malformed",
                     stored.size);
  }
  MINI_TRY(check_outcome(work, "LZ4", claimed, (uint64_t)size));
  out->size += claimed;
  return MINI_OK;
}

/* ---- Zstandard ------------------------------------------------------------------------------- */

#ifdef MINI_SYSTEM_LIBS
/* The calls that take an allocator may change with any release of a shared Zstandard, or be missing
 * from it. So that one takes its working memory from the C library. */
static ZSTD_CCtx *create_zstd_encoder(mini_compressors *state) {
  (void)state;
  return ZSTD_createCCtx();
}

static ZSTD_DCtx *create_zstd_decoder(mini_compressors *state) {
  (void)state;
  return ZSTD_createDCtx();
}
#else
static void *zstd_allocate(void *opaque, size_t size) {
  mini_compressors *state = opaque;
  return mini_alloc_sized(state->context, size, &state->refusal);
}

static void zstd_release(void *opaque, void *block) {
  const mini_compressors *state = opaque;
  mini_free_sized(state->context, block);
}

static ZSTD_CCtx *create_zstd_encoder(mini_compressors *state) {
  return ZSTD_createCCtx_advanced((ZSTD_customMem){zstd_allocate, zstd_release, state});
}

static ZSTD_DCtx *create_zstd_decoder(mini_compressors *state) {
  return ZSTD_createDCtx_advanced((ZSTD_customMem){zstd_allocate, zstd_release, state});
}
#endif

/* Turns what a Zstandard function returned into a status: `otherwise`, unless memory ran out. */
static mini_status zstd_status(const mini_workspace *work, size_t result, mini_status otherwise) {
  if (!ZSTD_isError(result)) return MINI_OK;
  if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) return work->compressors->refusal;
  return mini_fail(work->err, otherwise, "Zstandard: %s", ZSTD_getErrorName(result));
}

static mini_status check_cancel(const mini_workspace *work) {
  return work->cancel ? mini_check_cancel(work->cancel) : MINI_OK;
}

/* `frame` has room for the worst case, so each call takes all that it is given. */
static mini_status compress_in_steps(mini_workspace *work, int level, mini_bytes plain,
                                     ZSTD_outBuffer *frame) {
  ZSTD_CCtx *encoder = work->compressors->zstd_encoder;
  size_t result = ZSTD_CCtx_reset(encoder, ZSTD_reset_session_only);
  if (!ZSTD_isError(result))
    result = ZSTD_CCtx_setParameter(encoder, ZSTD_c_compressionLevel, level);
  if (!ZSTD_isError(result)) result = ZSTD_CCtx_setPledgedSrcSize(encoder, plain.size);
  for (ZSTD_inBuffer in = {plain.data, 0, 0}; !ZSTD_isError(result) && in.size < plain.size;) {
    MINI_TRY(check_cancel(work));
    in.size = mini_min(in.size + ZSTD_STEP_BYTES, plain.size);
    result = ZSTD_compressStream2(encoder, frame, &in,
                                  in.size < plain.size ? ZSTD_e_continue : ZSTD_e_end);
  }
  assert(result == 0 || ZSTD_isError(result));
  return zstd_status(work, result, MINI_INVALID_ARGUMENT);
}

static mini_status compress_frame(mini_workspace *work, int level, mini_bytes plain,
                                  ZSTD_outBuffer *frame) {
  if (level >= SLOW_ZSTD_LEVEL && plain.size > ZSTD_STEP_BYTES)
    return compress_in_steps(work, level, plain, frame);
  frame->pos = ZSTD_compressCCtx(work->compressors->zstd_encoder, frame->dst, frame->size,
                                 plain.data, plain.size, level);
  return zstd_status(work, frame->pos, MINI_INVALID_ARGUMENT);
}

static mini_status zstd_compress(mini_workspace *work, int level, mini_bytes plain,
                                 mini_buffer *out) {
  mini_compressors *state = work->compressors;
  if (!state->zstd_encoder) state->zstd_encoder = create_zstd_encoder(state);
  if (!state->zstd_encoder) return state->refusal;
  size_t room = ZSTD_compressBound(plain.size);
  MINI_TRY(mini_buffer_reserve(out, mini_add(ZSTD_PREFIX_BYTES, room)));
  uint8_t *to = mini_buffer_end(out);
  mini_store64(to, plain.size);
  ZSTD_outBuffer frame = {to + ZSTD_PREFIX_BYTES, room, 0};
  mini_status status = compress_frame(work, level, plain, &frame);
  if (status != MINI_OK) {
    /* A context that failed to grow its tables is not fit for another call. */
    ZSTD_freeCCtx(state->zstd_encoder);
    state->zstd_encoder = NULL;
    return status;
  }
  out->size += ZSTD_PREFIX_BYTES + frame.pos;
  return MINI_OK;
}

static bool begins_frame(mini_bytes bytes) {
  return bytes.size > 4 && mini_load32(bytes.data) == ZSTD_MAGICNUMBER;
}

/* Lets through exactly one frame of today's format: Zstandard's decoders for older formats would
 * not use our allocator. */
static mini_status check_frame(const mini_workspace *work, mini_bytes frame) {
  if (!begins_frame(frame)) {
    return mini_fail(work->err, MINI_CORRUPT, "%zu bytes of Zstandard data do not begin a frame",
                     frame.size);
  }
  size_t size = ZSTD_findFrameCompressedSize(frame.data, frame.size);
  MINI_TRY(zstd_status(work, size, MINI_CORRUPT));
  if (size == frame.size) return MINI_OK;
  return mini_fail(work->err, MINI_CORRUPT, "%zu stray bytes follow a Zstandard frame",
                   frame.size - size);
}

/* Decodes behind the end of `out`, and gives Zstandard's own result. In a single call the output is
 * the window, so the window size that a frame asks for costs no memory. */
static mini_status decode_frame(mini_workspace *work, mini_bytes frame, uint64_t room,
                                mini_buffer *out, size_t *result) {
  mini_compressors *state = work->compressors;
  if (!state->zstd_decoder) state->zstd_decoder = create_zstd_decoder(state);
  if (!state->zstd_decoder) return state->refusal;
  MINI_TRY(mini_buffer_reserve(out, room));
  *result =
      ZSTD_decompressDCtx(state->zstd_decoder, mini_buffer_end(out), room, frame.data, frame.size);
  return MINI_OK;
}

static mini_status decode_sized_frame(mini_workspace *work, mini_bytes frame, uint64_t claimed,
                                      mini_buffer *out) {
  MINI_TRY(check_claim(work, "Zstandard", claimed, frame.size, ZSTD_BEST_RATIO));
  size_t size = 0;
  MINI_TRY(decode_frame(work, frame, claimed, out, &size));
  MINI_TRY(zstd_status(work, size, MINI_CORRUPT));
  MINI_TRY(check_outcome(work, "Zstandard", claimed, size));
  out->size += size;
  return MINI_OK;
}

/* Nothing tells the size, so the room grows until the content fits. */
static mini_status decode_unsized_frame(mini_workspace *work, mini_bytes frame, mini_buffer *out) {
  uint64_t most = mini_min(mini_mul(frame.size, ZSTD_BEST_RATIO), work->max_decoded_bytes);
  uint64_t room = frame.size;
  size_t size = 0;
  bool cramped = false;
  do {
    room = mini_min(mini_mul(room, 4), most);
    MINI_TRY(mini_workspace_spend(work, room));
    MINI_TRY(decode_frame(work, frame, room, out, &size));
    cramped = ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall;
  } while (cramped && room < most);
  if (cramped && room == work->max_decoded_bytes) {
    return mini_fail(work->err, MINI_LIMIT,
                     "Zstandard data holds more than max_decoded_bytes, which is %" PRIu64, room);
  }
  MINI_TRY(zstd_status(work, size, MINI_CORRUPT));
  out->size += size;
  return MINI_OK;
}

static mini_status zstd_decompress(mini_workspace *work, mini_bytes stored, mini_buffer *out) {
  MINI_TRY(need_compressors(work));
  bool bare = begins_frame(stored) && !(stored.data[4] & 0x10);
  uint64_t claimed = 0;
  if (!bare && !mini_cursor_uint(&stored, ZSTD_PREFIX_BYTES, &claimed)) {
    return mini_fail(work->err, MINI_CORRUPT, "Zstandard data of %zu bytes lacks its size",
                     stored.size);
  }
  MINI_TRY(check_frame(work, stored));
  uint64_t declared = ZSTD_getFrameContentSize(stored.data, stored.size);
  if (declared == ZSTD_CONTENTSIZE_UNKNOWN) {
    return bare ? decode_unsized_frame(work, stored, out)
                : decode_sized_frame(work, stored, claimed, out);
  }
  if (!bare) MINI_TRY(check_outcome(work, "Zstandard", claimed, declared));
  return decode_sized_frame(work, stored, declared, out);
}

/* ---- Either scheme --------------------------------------------------------------------------- */

uint64_t mini_compress_bound(mini_scheme scheme, uint64_t size) {
  /* LZ4_COMPRESSBOUND, which itself gives 0 for a size that is too large. */
  if (scheme == MINI_SCHEME_LZ4) return mini_add(size, size / 255 + 16 + LZ4_PREFIX_BYTES);
  return mini_add(ZSTD_compressBound(size), ZSTD_PREFIX_BYTES);
}

mini_status mini_compress(mini_workspace *work, mini_scheme scheme, int level, mini_bytes plain,
                          mini_buffer *out) {
  MINI_TRY(need_compressors(work));
  MINI_TRY(check_cancel(work));
  if (!plain.data) plain.data = (const uint8_t *)"";
  return scheme == MINI_SCHEME_LZ4 ? lz4_compress(work, plain, out)
                                   : zstd_compress(work, level, plain, out);
}

mini_status mini_decompress(mini_workspace *work, mini_scheme scheme, mini_bytes stored,
                            mini_buffer *out) {
  if (stored.size == 0) return mini_buffer_reserve(out, 0);
  return scheme == MINI_SCHEME_LZ4 ? lz4_decompress(work, stored, out)
                                   : zstd_decompress(work, stored, out);
}
