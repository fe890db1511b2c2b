/* Decodes the wanted rows of one chunk. */
#ifndef MINI_MINIBLOCK_DECODE_H
#define MINI_MINIBLOCK_DECODE_H

#include "miniblock/table.h"

/* Appends what chunk number `index`, which is `bytes`, holds of `rows`. The first range reaches
 * into the chunk. Drops the ranges that end in it from `rows`. */
mini_status mini_miniblock_decode(mini_reading *reading, const mini_miniblock_reader *reader,
                                  uint64_t index, mini_bytes bytes, mini_rows *rows,
                                  const mini_target *target);

#endif
