/* The bytes of a mini-block page.
 *
 * Buffer 0 has a word for each chunk, of 2 bytes, or 4 with large chunks:
 *     (chunk bytes / 8 - 1) << 4 | log2(values), the last chunk's count being what is left over
 * Buffer 1 has the chunks, each part padded to a multiple of 8:
 *     u16 levels, [u16 rep bytes], [u16 def bytes], a word-sized size for each value buffer
 *     [rep], [def], the value buffers
 *     ours: u32 the page's tag, u32 a CRC32C of all before it, seeded with the chunk's number
 * Then comes the dictionary, if any, and with lists the repetition index: for each chunk a u64 of
 * rows that end in it, and a u64 of entries that belong to a row which goes on in the next. */
#ifndef MINI_MINIBLOCK_CHUNK_H
#define MINI_MINIBLOCK_CHUNK_H

#include "meta/layout.h"

enum {
  MINI_WORDS_BUFFER = 0,
  MINI_CHUNKS_BUFFER = 1,
  MINI_DICTIONARY_BUFFER = 2,
  MINI_CHUNK_ALIGN = 8,
  MINI_CHUNK_TAG_BYTES = 4,
  MINI_CHUNK_CHECKSUM_BYTES = 4,
  MINI_CHUNK_MAX_LEVELS = 65535,
  MINI_CHUNK_MAX_VALUES = 32768,
  MINI_REP_INDEX_ENTRY_BYTES = 16
};

static inline size_t mini_chunk_word_bytes(const mini_miniblock_layout *layout) {
  return layout->large_chunks ? 4 : 2;
}

static inline uint64_t mini_chunk_header_bytes(const mini_miniblock_layout *layout) {
  uint64_t level_sizes = (uint64_t)(layout->rep != NULL) + (uint64_t)(layout->def != NULL);
  return mini_round_up(2 + 2 * level_sizes + layout->value_buffers * mini_chunk_word_bytes(layout),
                       MINI_CHUNK_ALIGN);
}

#endif
