/* The table from which a kernel writes out FSST's symbols: see codec/fsst_decode.c. */
#ifndef MINI_KERNELS_SYMBOLS_H
#define MINI_KERNELS_SYMBOLS_H

#include "base/common.h"

/* A token is a code, or MINI_LITERAL plus a byte that stands for itself. */
enum { MINI_LITERAL = 256, MINI_TOKENS = 512, MINI_SYMBOL_BYTES = 8 };

typedef struct mini_symbols {
  /* For each token: */
  uint64_t bytes[MINI_TOKENS];
  uint64_t lengths[MINI_TOKENS]; /* wide, so that they can be added straight from memory */
  /* The same for each code, as tables of bytes, which can be looked up in registers: */
  uint8_t planes[MINI_SYMBOL_BYTES][MINI_LITERAL];
  uint8_t code_lengths[MINI_LITERAL];
} mini_symbols;

#endif
