/* The choice of a codec for a page's repetition or definition levels. */
#ifndef MINI_CHOICE_LEVELS_H
#define MINI_CHOICE_LEVELS_H

#include "choice/hints.h"
#include "codec/levels.h"

typedef struct mini_level_blocks {
  const uint16_t *levels;
  const uint64_t *cuts; /* count + 1 positions in `levels` */
  uint64_t count;
  bool chunked; /* they go in chunks, of which a point read decodes one; else it is a whole page */
  uint32_t format;
  const mini_hints *hints;
} mini_level_blocks;

/* One codec for all the blocks, which every reader of `format` accepts. It is NULL, for raw levels,
 * for a whole page of 2.1. */
mini_status mini_levels_choose(mini_workspace *work, const mini_level_blocks *blocks,
                               mini_arena *arena, const mini_codec **out);

#endif
