/* The inner loops, as one table of functions for each instruction set.
 *
 * Most loops are written once, in plain C, in the *_loops.h files. The file of each instruction set
 * (portable.c, avx2.c, avx512.c) defines a few primitives, includes those loops through loops.h so
 * that the compiler vectorises them for its target, and adds the kernels that need intrinsics.
 * neon.c only adds such kernels to the portable loops. To add a plain kernel, give it a member
 * here, a body in a *_loops.h, and a line in SHARED_KERNELS.
 *
 * Kernels check nothing and allocate nothing. Pointers need no alignment, and nothing outside the
 * arguments is touched unless a comment says so. The portable table defines the right answer. */
#ifndef MINI_KERNELS_KERNELS_H
#define MINI_KERNELS_KERNELS_H

#include "base/cpu.h"
#include "kernels/string_keys.h"
#include "kernels/symbols.h"

enum { MINI_GROUP = 1024 }; /* values that are bit-packed together */

/* Arrays of four kernels are indexed by this: values of 1, 2, 4 and 8 bytes. */
static inline unsigned mini_width_index(size_t bytes) { return (unsigned)__builtin_ctzll(bytes); }

/* Runs `call`, in which `W` is `width`, a word's, as a constant. */
#define MINI_FOR_WIDTH(width, call) \
  do {                              \
    if ((width) == 1) {             \
      enum { W = 1 };               \
      call;                         \
    } else if ((width) == 2) {      \
      enum { W = 2 };               \
      call;                         \
    } else if ((width) == 4) {      \
      enum { W = 4 };               \
      call;                         \
    } else {                        \
      enum { W = 8 };               \
      call;                         \
    }                               \
  } while (0)

/* Output mostly lies in memory that is in no cache. A store must wait for its line, and a CPU holds
 * only a few dozen waiting stores, so small ones keep too few lines on their way. A loop that asks
 * for each line this far ahead of its stores is a third faster. */
enum { MINI_CACHE_LINE_BYTES = 64, MINI_OUTPUT_LEAD_BYTES = 2048 };

MINI_INLINE void mini_prefetch_output(const uint8_t *out) {
  /* NOLINTNEXTLINE(performance-no-int-to-ptr): the address may lie outside any object */
  __builtin_prefetch((const void *)((uintptr_t)out + MINI_OUTPUT_LEAD_BYTES), 1);
}

typedef struct mini_word_counts {
  uint64_t any;     /* the OR of the words */
  uint64_t changes; /* words that differ from the one before */
} mini_word_counts;

typedef struct mini_extremes {
  int64_t least;
  int64_t most;
} mini_extremes;

/* Maps a word to a signed key that sorts as its number does. */
typedef struct mini_key_map {
  int64_t flip;     /* XORed into every word: the sign bit of an unsigned one */
  int64_t negative; /* XORed into words whose top bit is set: the other bits of a float */
} mini_key_map;

/* Strings to be copied out by their numbers. Both sides have offsets of `width` bytes. */
typedef struct mini_string_gather {
  const uint8_t *offsets; /* in order */
  const uint8_t *bytes;
  size_t width;
  uint64_t longest; /* no string is longer */
  const uint32_t *numbers;
  size_t count;
  uint8_t *ends; /* receives where each ends in `data` */
  uint8_t *data;
  uint64_t size; /* what `data` holds already */
} mini_string_gather;

typedef enum mini_text_kind {
  MINI_TEXT_INVALID,
  MINI_TEXT_ASCII,
  MINI_TEXT_MULTIBYTE
} mini_text_kind;

typedef struct mini_kernels {
  const char *name;

  /* ---- Bit-packing ---- */
  /* One group, from or to 128 * `bits` bytes; `bits` is 0 to the width. Packing cuts each value to
   * its low `bits`. */
  void (*pack[4])(const uint8_t *values, unsigned bits, uint8_t *packed);
  void (*unpack[4])(const uint8_t *packed, unsigned bits, uint8_t *values);

  /* ---- Words, which are values of 1, 2, 4 or 8 bytes, and offsets ---- */
  /* `count` is at least 1. */
  mini_word_counts (*count)(const uint8_t *words, size_t count, size_t width);
  mini_extremes (*extremes)(const uint8_t *words, size_t count, size_t width); /* as signed */
  uint64_t (*any)(const uint8_t *words, size_t count, size_t width);           /* their OR */
  uint64_t (*largest)(const uint8_t *words, size_t count, size_t width);       /* as unsigned */
  /* flags[i] is 1 if words i and i + 1 differ, else 0. It reads count + 1 words. */
  void (*mark_changes)(const uint8_t *words, size_t count, size_t width, uint8_t *flags);
  /* Writes `runs` runs, and up to MINI_SLACK bytes more. */
  void (*fill_runs)(const uint8_t *words, const uint8_t *lengths, size_t runs, size_t width,
                    uint8_t *out);
  uint64_t (*sum_bytes)(const uint8_t *bytes, size_t count);
  /* Copies words to 32 bits, and gives the largest. */
  uint64_t (*widen)(const uint8_t *words, size_t count, size_t width, uint32_t *out);
  void (*narrow)(const uint32_t *numbers, size_t count, size_t width, uint8_t *out);

  /* The rest take widths of 4 and 8. Byte j of word i is at planes[j * stride + i]. */
  void (*split)(const uint8_t *words, size_t count, size_t width, uint8_t *planes);
  void (*unsplit)(const uint8_t *planes, size_t stride, size_t count, size_t width, uint8_t *words);
  /* These read count + 1 offsets, and tell whether they never decrease. The second also writes all
   * but the first to `out`, with `shift` added. */
  bool (*ordered)(const uint8_t *offsets, size_t count, size_t width);
  bool (*rebase)(const uint8_t *offsets, size_t count, size_t width, uint64_t shift, uint8_t *out);
  /* The shortest and longest of `count` strings, at least 1, whose offsets are in order. */
  mini_extremes (*lengths)(const uint8_t *offsets, size_t count, size_t width);
  /* Writes first, first + step, first + 2 * step, ... */
  void (*ramp)(uint64_t first, uint64_t step, size_t count, size_t width, uint8_t *out);

  /* ---- Masks, which are whole words of bits with their spare bits zero ---- */
  /* Sets bit i of `bits` exactly if levels[i] <= `most`. It may read to the end of the last word's
   * 64 levels. */
  void (*levels_at_most)(const uint16_t *levels, size_t count, uint16_t most, uint64_t *bits);
  /* The same for the levels that have `bit` set, but it leaves the spare bits as they fall. */
  void (*levels_with_bit)(const uint16_t *levels, size_t count, unsigned bit, uint64_t *bits);
  /* The same as levels_at_most(), spare bits apart, for levels that lie as `count` such masks,
   * `stride` words from each other. `most` is less than the highest level that they could hold. */
  void (*planes_at_most)(const uint64_t *planes, size_t stride, unsigned count, size_t words,
                         uint16_t most, uint64_t *bits);
  uint64_t (*mask_count)(const uint64_t *mask, size_t words);
  /* The position of the set bit that has `skip` others before it; or 64 * `words`. */
  uint64_t (*mask_select)(const uint64_t *mask, size_t words, uint64_t skip);
  /* Packs the bits of `mask` at which `keep` is set into `out`, which has room for `words` + 1, and
   * may be `mask`. */
  void (*mask_compress)(const void *mask, const uint64_t *keep, size_t words, uint64_t *out);
  /* The reverse: deals `bits` out to the places at which `places` is set. It may read 9 bytes more
   * than it uses. */
  void (*mask_expand)(const void *bits, const uint64_t *places, size_t words, uint64_t *out);
  /* Lists the set bits, and gives their number. It may write 4 positions too many. */
  size_t (*mask_positions)(const uint64_t *mask, size_t words, uint32_t *out);
  /* Writes an offset of `width` bytes for each bit of `lists`: `first`, plus the bits of `items`
   * before it. It may write MINI_SLACK bytes too many. */
  void (*mask_offsets)(const uint64_t *lists, const uint64_t *items, size_t words, uint64_t first,
                       size_t width, uint8_t *out);

  /* ---- Picking values out. These may read and write MINI_SLACK bytes too many. ---- */
  /* Copies those of `count` words whose bits are set in `keep`. `out` may be `words`. */
  void (*compact)(const uint8_t *words, size_t count, const uint64_t *keep, size_t width,
                  uint8_t *out);
  /* Copies items of any `width` by their numbers. */
  void (*gather_fixed)(const uint8_t *items, const uint32_t *numbers, size_t count, size_t width,
                       uint8_t *out);
  /* Gives the new size of the job's `data`. */
  uint64_t (*gather_strings)(const mini_string_gather *job);
  /* Writes Arrow's view of each of `count` strings, whose bytes are buffer number `buffer`. Gives
   * whether any is too long to lie in its view. */
  bool (*make_views)(const uint8_t *offsets, const uint8_t *bytes, size_t count, size_t width,
                     uint32_t buffer, uint8_t *views);

  /* ---- Tests, which write a mask. They may read MINI_SLACK bytes too many. ---- */
  /* Whether word - `low` <= `span`, unsigned and in the words' own width. That is `low` <= word <=
   * `low` + `span`, for signed words too. */
  void (*in_range)(const uint8_t *words, size_t count, size_t width, uint64_t low, uint64_t span,
                   uint64_t *bits);
  /* The bit of `table` that each number names. The table has `table_bits`, which all numbers are
   * below, and may be read up to 128 bytes past them. */
  void (*look_up_bits)(const uint32_t *numbers, size_t count, const uint64_t *table,
                       uint64_t table_bits, uint64_t *bits);

  /* ---- Bounds for statistics ---- */
  /* The least and greatest key of `count` words, at least 1. */
  mini_extremes (*key_extremes)(const uint8_t *words, size_t count, size_t width, mini_key_map map);
  /* Which of 64 strings, of those in `valid`, may lie outside `bounds`. It reads the prefix and
   * MINI_KEY_BYTES more from the start of each. */
  mini_candidates (*screen_strings)(const mini_string_block *strings, uint64_t valid,
                                    const mini_string_bounds *bounds);

  /* ---- FSST ---- */
  /* Writes the bytes of up to MINI_GROUP tokens, and MINI_SLACK more, and gives their size.
   * `starts` gets where each token's begin, and then that size. Both arrays have room to a multiple
   * of 64 tokens, and for 4 more. */
  size_t (*expand_symbols)(const mini_symbols *symbols, const uint16_t *tokens, size_t count,
                           uint16_t *starts, uint8_t *out);

  /* ---- Bytes; see crc32c.h and utf8.h ---- */
  /* Continues a remainder, which is the complement of a CRC. */
  uint32_t (*crc32c)(uint32_t remainder, const uint8_t *data, size_t size);
  mini_text_kind (*classify_text)(const uint8_t *data, size_t size);
} mini_kernels;

/* Each exists only on the architecture that can run it. */
extern const mini_kernels mini_kernels_portable;
extern const mini_kernels mini_kernels_sse42; /* the same but for the CRC */
extern const mini_kernels mini_kernels_neon;
extern const mini_kernels mini_kernels_avx2;
extern const mini_kernels mini_kernels_avx2_clmul; /* the same but for the CRC */
extern const mini_kernels mini_kernels_avx512;

/* The best table for `cpu`, a mask of MINI_CPU_*. */
static inline const mini_kernels *mini_kernels_for(uint32_t cpu) {
#if MINI_X86_64
  if (cpu & MINI_CPU_AVX512) return &mini_kernels_avx512;
  if (cpu & MINI_CPU_WIDE_CLMUL) return &mini_kernels_avx2_clmul;
  if (cpu & MINI_CPU_AVX2) return &mini_kernels_avx2;
  if (cpu & MINI_CPU_CRC32C) return &mini_kernels_sse42;
#elif defined(__aarch64__)
  if (cpu & MINI_CPU_CRC32C) return &mini_kernels_neon;
#endif
  (void)cpu;
  return &mini_kernels_portable;
}

#endif
