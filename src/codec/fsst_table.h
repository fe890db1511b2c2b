/* The symbol table, for the three FSST files alone. As stored, with s symbols:
 *
 *   0       s
 *   3       bit 0: the strings are coded; otherwise they are stored as they are
 *   4       "TSSF"
 *   8       s symbols, each zero-filled to 8 bytes
 *   8 + 8s  s lengths, then zeros up to MINI_FSST_TABLE_BYTES
 *
 * In a coded string, 255 says that the next byte stands for itself. */
#ifndef MINI_CODEC_FSST_TABLE_H
#define MINI_CODEC_FSST_TABLE_H

#include "codec/common.h"
#include "codec/fsst.h"

enum {
  MINI_FSST_MAGIC = 0x46535354,
  MINI_FSST_SWITCH_AT = 3,
  MINI_FSST_MAGIC_AT = 4,
  MINI_FSST_SYMBOLS_AT = 8,
  MINI_FSST_ESCAPE = 255, /* also the most symbols */
  MINI_FSST_LONGEST = 8,
  MINI_FSST_SLOT_BITS = 10,
  MINI_FSST_SLOTS = 1 << MINI_FSST_SLOT_BITS,
  /* The matcher sees this byte, which UTF-8 never uses, past the end of a string. Our symbols of
   * several bytes do not end in it, so that none can match across an end. */
  MINI_FSST_FILLER = 0xff
};

/* A match is a code in its low byte, and in its high byte the number of plain bytes it covers. */
struct mini_fsst_encoder {
  /* Symbols of three bytes and more, at most one in a slot. In a free slot `masks` is 0 and `bytes`
   * is not, which matches nothing. */
  uint64_t bytes[MINI_FSST_SLOTS];
  uint64_t masks[MINI_FSST_SLOTS];
  uint16_t long_matches[MINI_FSST_SLOTS];
  uint64_t fillers[MINI_FSST_LONGEST + 1]; /* for all but the first i bytes of a word */
  uint16_t short_matches[1 << 16];         /* by the next two bytes */
  uint8_t stored[MINI_FSST_TABLE_BYTES];
  bool rare_escapes; /* in the sample */
};

/* Hashes the first three bytes. */
static inline size_t mini_fsst_slot(uint64_t word) {
  return ((uint32_t)word * 0x9e377900U) >> (32 - MINI_FSST_SLOT_BITS);
}

/* The longest match for the 8 bytes in `word`, of which `reach` belong to the string. */
MINI_INLINE size_t mini_fsst_match(const mini_fsst_encoder *encoder, uint64_t word, size_t reach) {
  size_t slot = mini_fsst_slot(word);
  word |= encoder->fillers[reach];
  size_t short_match = encoder->short_matches[(uint16_t)word];
  size_t long_match = encoder->long_matches[slot];
  /* Either outcome is likely, and compilers would branch unless both values are there already. */
  __asm__("" : "+r"(short_match), "+r"(long_match));
  return (word & encoder->masks[slot]) == encoder->bytes[slot] ? long_match : short_match;
}

/* Text is matched many strings at a time, beside an array that gives each byte's reach: the bytes
 * left in its string, up to 8. This marks the end of a string in an array that began as all 8s. It
 * writes the 8 entries before `end`, so ends are marked from the last to the first. */
static inline void mini_fsst_mark_end(uint8_t *end) { mini_store64(end - 8, 0x0102030405060708); }

#endif
