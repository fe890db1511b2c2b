/* Values that are worked out row by row: arithmetic, and the sides of a comparison of two columns.
 * They are computed 64 rows at a time, on the stack, so that a mask of rows is one word. */
#ifndef MINI_FILTER_SCALAR_H
#define MINI_FILTER_SCALAR_H

#include "filter/domain.h"

/* A scalar's `op` is an arithmetic operator, MINI_ARRAY_LENGTH, or one of these. */
enum { MINI_SCALAR_COLUMN = -1, MINI_SCALAR_CONSTANT = -2, MINI_SCALAR_TO_REAL = -3 };

/* How the values are held while they are worked on. */
typedef enum mini_form {
  MINI_FORM_EXACT, /* integers, decimals and times, in 128 bits */
  MINI_FORM_REAL,  /* as doubles, rounded after each step to the domain's width */
  MINI_FORM_BYTES  /* strings, and decimals of 256 bits that are only compared */
} mini_form;

enum { MINI_EXACT_BITS = 127 }; /* of the largest magnitude */

typedef struct mini_scalar {
  int32_t op;
  uint32_t position;
  mini_domain domain;
  mini_form form;
  size_t operand;               /* of a column, or of the list whose length this is */
  struct mini_scalar *sides[2]; /* the arguments; NULL where there are fewer */
  mini_int128 exact;            /* a constant, in the one of these that its form asks for */
  double real;
  mini_bytes bytes;
  uint32_t bits;      /* an exact value's magnitude is at most 2^bits */
  uint32_t registers; /* how many vectors it takes to compute */
  bool can_fail;      /* it, or a part of it, may overflow or divide by zero */
} mini_scalar;

/* An operand's values for some rows. */
typedef struct mini_operand_values {
  const mini_view *view;
  const uint64_t *valid; /* where it and all around it are not null; NULL: everywhere */
} mini_operand_values;

/* Why a row has no value. */
typedef struct mini_fault {
  const mini_scalar *scalar;
  bool division_by_zero; /* else an overflow */
} mini_fault;

/* Up to 64 rows to compute for. */
typedef struct mini_block {
  /* Indexed by operand, unless `single`: then there is just the one that the scalars use. */
  const mini_operand_values *operands;
  bool single;
  uint64_t first; /* a multiple of 64 */
  size_t count;
  mini_fault fault; /* receives the first */
} mini_block;

typedef struct mini_vector {
  union {
    mini_int128 exact[64];
    double real[64];
    mini_bytes bytes[64];
  };
  uint64_t valid;  /* the rows that have a value; others hold harmless ones */
  uint64_t failed; /* the rows for which there was a fault */
} mini_vector;

/* Computing first the side that needs more, a tree of n leaves needs log2(n) + 1 vectors (Sethi and
 * Ullman, 1970). This many serve the largest filter, with one side of a comparison kept. */
enum { MINI_REGISTERS = 24 };

/* Computes into `registers[0]`, and may use those after it. */
void mini_scalar_compute(const mini_scalar *scalar, mini_block *block, mini_vector *registers);

/* The rows for which `left op right` holds. `op` is one of the six comparisons, or a function that
 * looks for a string in another. */
uint64_t mini_scalar_compare(int32_t op, const mini_scalar *const sides[2],
                             const mini_vector vectors[2], size_t count, bool unordered_nan);

/* Whether a comparison holds, given that its left side is below, at or above its right. */
static inline bool mini_order_satisfies(int32_t op, int order) {
  switch (op) {
    case MINI_EQUAL: return order == 0;
    case MINI_NOT_EQUAL: return order != 0;
    case MINI_LESS: return order < 0;
    case MINI_LESS_EQUAL: return order <= 0;
    case MINI_GREATER: return order > 0;
    default: return order >= 0;
  }
}

static inline mini_uint128 mini_magnitude_of(mini_int128 value) {
  return value < 0 ? 0 - (mini_uint128)value : (mini_uint128)value;
}

static inline bool mini_fits_int64(mini_int128 value) { return value == (int64_t)value; }

/* False if the product overflows. Clang's built-in for signed numbers needs a library of its own.
 */
static inline bool mini_exact_multiply(mini_int128 a, mini_int128 b, mini_int128 *out) {
  if (MINI_LIKELY(mini_fits_int64(a) && mini_fits_int64(b))) {
    *out = (mini_int128)(int64_t)a * (int64_t)b;
    return true;
  }
  mini_uint128 product = 0;
  bool overflows = __builtin_mul_overflow(mini_magnitude_of(a), mini_magnitude_of(b), &product);
  *out = (mini_int128)((a < 0) != (b < 0) ? 0 - product : product);
  return !overflows && product >> MINI_EXACT_BITS == 0;
}

/* 10^`power` as a double: exactly, up to 10^22. */
double mini_real_power_of_ten(int64_t power);

#endif
