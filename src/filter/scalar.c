/* Loads columns into vectors, and does arithmetic on them. A fault does not stop anything: the row
 * is marked, and whoever knows whether it matters decides. */
#include "filter/scalar.h"

#include <math.h>

static void record(mini_block *block, const mini_scalar *scalar, bool division_by_zero,
                   uint64_t rows, mini_vector *out) {
  rows &= out->valid;
  if (rows && !block->fault.scalar) block->fault = (mini_fault){scalar, division_by_zero};
  out->failed |= rows;
  out->valid &= ~rows;
}

/* ---- Loading ---- */

MINI_INLINE void load_integers(const uint8_t *at, size_t count, bool is_unsigned, size_t width,
                               mini_int128 *restrict out) {
  for (size_t i = 0; i < count; i++) {
    uint64_t bits = mini_load_uint(at + i * width, width);
    out[i] = is_unsigned ? (mini_int128)bits : mini_sign_extend(bits, width);
  }
}

/* Gives the rows whose values do not fit. */
static uint64_t load_exact(const mini_domain *domain, const uint8_t *at, size_t count,
                           mini_int128 *out) {
  uint64_t too_wide = 0;
  switch (domain->width) {
    case 1: load_integers(at, count, domain->is_unsigned, 1, out); break;
    case 2: load_integers(at, count, domain->is_unsigned, 2, out); break;
    case 4: load_integers(at, count, domain->is_unsigned, 4, out); break;
    case 8: load_integers(at, count, domain->is_unsigned, 8, out); break;
    case 16: memcpy(out, at, count * sizeof *out); break;
    default:
      for (size_t i = 0; i < count; i++) {
        mini_int128 halves[2];
        memcpy(halves, at + i * sizeof halves, sizeof halves);
        out[i] = halves[0];
        too_wide |= (uint64_t)(halves[1] != halves[0] >> MINI_EXACT_BITS) << i;
      }
  }
  return too_wide;
}

static void load_real(size_t width, const uint8_t *at, size_t count, double *out) {
  if (width == 8) memcpy(out, at, count * sizeof *out);
  for (size_t i = 0; width == 4 && i < count; i++) {
    float single = 0;
    memcpy(&single, at + 4 * i, sizeof single);
    out[i] = single;
  }
  for (size_t i = 0; width == 2 && i < count; i++) out[i] = mini_float_load(at + 2 * i, 2);
}

/* Loads `count` slots, from `slot` on, into the lanes from `lane` on. Gives those that do not fit.
 */
static uint64_t load_slots(const mini_scalar *scalar, const mini_view *view, uint64_t slot,
                           size_t count, size_t lane, mini_vector *out) {
  if (scalar->form == MINI_FORM_BYTES) {
    for (size_t i = 0; i < count; i++) out->bytes[lane + i] = mini_view_bytes(view, slot + i);
    return 0;
  }
  const uint8_t *at = mini_view_fixed(view, slot);
  if (scalar->form == MINI_FORM_REAL) {
    load_real(scalar->domain.width, at, count, out->real + lane);
    return 0;
  }
  return load_exact(&scalar->domain, at, count, out->exact + lane) << lane;
}

static uint64_t load_by_keys(const mini_scalar *scalar, const mini_view *keys, uint64_t first,
                             mini_vector *out) {
  uint64_t too_wide = 0;
  memset(out->exact, 0, sizeof out->exact);
  for (uint64_t left = out->valid; left; left &= left - 1) {
    size_t lane = (unsigned)__builtin_ctzll(left);
    uint64_t key = mini_load_uint(mini_view_fixed(keys, first + lane), keys->field->width);
    too_wide |= load_slots(scalar, keys->children, key, 1, lane, out);
  }
  return too_wide;
}

static void load(const mini_scalar *scalar, mini_block *block, mini_vector *out) {
  const mini_operand_values *operand = &block->operands[block->single ? 0 : scalar->operand];
  const mini_view *view = operand->view;
  out->valid = mini_low_bits(block->count) &
               (operand->valid ? operand->valid[block->first / 64] : UINT64_MAX);
  out->failed = 0;
  if (scalar->op == MINI_ARRAY_LENGTH) {
    for (size_t i = 0; i < block->count; i++) {
      mini_range row = {block->first + i, block->first + i + 1};
      out->exact[i] = mini_range_size(mini_view_child_range(view, row));
    }
    return;
  }
  uint64_t too_wide = view->field->kind == MINI_KIND_DICTIONARY
                          ? load_by_keys(scalar, view, block->first, out)
                          : load_slots(scalar, view, block->first, block->count, 0, out);
  record(block, scalar, false, too_wide, out);
}

static void load_constant(const mini_scalar *scalar, size_t count, mini_vector *out) {
  out->valid = mini_low_bits(count);
  out->failed = 0;
  for (size_t i = 0; scalar->form == MINI_FORM_EXACT && i < count; i++)
    out->exact[i] = scalar->exact;
  for (size_t i = 0; scalar->form == MINI_FORM_REAL && i < count; i++) out->real[i] = scalar->real;
  for (size_t i = 0; scalar->form == MINI_FORM_BYTES && i < count; i++)
    out->bytes[i] = scalar->bytes;
}

/* ---- Exact arithmetic ---- */

/* `b` is not 0. Narrower divisions are many times faster. */
MINI_INLINE bool divide(bool remainder, mini_int128 a, mini_int128 b, mini_int128 *out) {
  if (MINI_LIKELY(((mini_uint128)a | (mini_uint128)b) >> 32 == 0)) {
    *out = remainder ? (uint32_t)a % (uint32_t)b : (uint32_t)a / (uint32_t)b;
  } else if (b == -1) {
    return !__builtin_sub_overflow(0, remainder ? 0 : a, out);
  } else if (mini_fits_int64(a) && mini_fits_int64(b)) {
    *out = remainder ? (int64_t)a % (int64_t)b : (int64_t)a / (int64_t)b;
  } else {
    *out = remainder ? a % b : a / b;
  }
  return true;
}

MINI_INLINE bool exact_step(int32_t op, mini_int128 a, mini_int128 b, mini_int128 *out) {
  switch (op) {
    case MINI_ADD: return !__builtin_add_overflow(a, b, out);
    case MINI_SUBTRACT: return !__builtin_sub_overflow(a, b, out);
    case MINI_NEGATE: return !__builtin_sub_overflow(0, a, out);
    case MINI_MULTIPLY: return mini_exact_multiply(a, b, out);
    default: return divide(op == MINI_REMAINDER, a, b ? b : 1, out);
  }
}

/* Gives the rows that overflow. `out` is `a` or `b`. */
MINI_INLINE uint64_t exact_loop(int32_t op, const mini_int128 *a, const mini_int128 *b,
                                size_t count, mini_int128 *out) {
  uint64_t overflowed = 0;
  for (size_t i = 0; i < count; i++) {
    if (MINI_UNLIKELY(!exact_step(op, a[i], b[i], &out[i]))) overflowed |= (uint64_t)1 << i;
  }
  return overflowed;
}

static void apply_exact(const mini_scalar *scalar, mini_block *block, const mini_int128 *a,
                        const mini_int128 *b, mini_vector *out) {
  size_t count = block->count;
  if (scalar->can_fail && (scalar->op == MINI_DIVIDE || scalar->op == MINI_REMAINDER)) {
    uint64_t zeros = 0;
    for (size_t i = 0; i < count; i++) zeros |= (uint64_t)(b[i] == 0) << i;
    record(block, scalar, true, zeros, out);
  }
  uint64_t overflowed = 0;
  switch (scalar->op) {
    case MINI_ADD: overflowed = exact_loop(MINI_ADD, a, b, count, out->exact); break;
    case MINI_SUBTRACT: overflowed = exact_loop(MINI_SUBTRACT, a, b, count, out->exact); break;
    case MINI_NEGATE: overflowed = exact_loop(MINI_NEGATE, a, b, count, out->exact); break;
    case MINI_MULTIPLY: overflowed = exact_loop(MINI_MULTIPLY, a, b, count, out->exact); break;
    case MINI_DIVIDE: overflowed = exact_loop(MINI_DIVIDE, a, b, count, out->exact); break;
    default: overflowed = exact_loop(MINI_REMAINDER, a, b, count, out->exact);
  }
  record(block, scalar, false, overflowed, out);
}

/* ---- Floats ---- */

double mini_real_power_of_ten(int64_t power) {
  double result = 1;
  for (; power > 0 && isfinite(result); power--) result *= 10;
  return result;
}

static double magnitude(double value) { return value < 0 ? -value : value; }

/* C's fmod, which lies in a library that we do not link. It is long division in base 2, and each
 * step is exact, since the two numbers subtracted are within a factor of 2. */
static double real_remainder(double a, double b) {
  if (!isfinite(a) || isnan(b) || b == 0) return NAN;
  double rest = magnitude(a);
  double divisor = magnitude(b);
  double step = divisor;
  if (rest < divisor) return a;
  while (2 * step <= rest) step *= 2;
  while (step >= divisor && rest > 0) {
    if (rest >= step) rest -= step;
    if (step == divisor) break;
    step /= 2;
  }
  return a < 0 ? -rest : rest;
}

/* In place: a double is narrower than what it replaces. */
static void make_real(int32_t scale, size_t count, mini_vector *vector) {
  double factor = mini_real_power_of_ten(scale < 0 ? -(int64_t)scale : scale);
  for (size_t i = 0; i < count; i++) {
    mini_int128 exact = vector->exact[i];
    double real = mini_fits_int64(exact) ? (double)(int64_t)exact : (double)exact;
    if (scale != 0 && exact != 0) real = scale > 0 ? real / factor : real * factor;
    vector->real[i] = real;
  }
}

static void apply_real(int32_t op, const double *a, const double *b, size_t count, double *out) {
  for (size_t i = 0; op == MINI_ADD && i < count; i++) out[i] = a[i] + b[i];
  for (size_t i = 0; op == MINI_SUBTRACT && i < count; i++) out[i] = a[i] - b[i];
  for (size_t i = 0; op == MINI_NEGATE && i < count; i++) out[i] = -a[i];
  for (size_t i = 0; op == MINI_MULTIPLY && i < count; i++) out[i] = a[i] * b[i];
  for (size_t i = 0; op == MINI_DIVIDE && i < count; i++) out[i] = a[i] / b[i];
  for (size_t i = 0; op == MINI_REMAINDER && i < count; i++) out[i] = real_remainder(a[i], b[i]);
}

/* ---- The tree ---- */

static void apply(const mini_scalar *scalar, mini_block *block, const mini_vector *a,
                  const mini_vector *b, mini_vector *out) {
  out->valid = a->valid & b->valid;
  out->failed = a->failed | b->failed;
  if (scalar->form == MINI_FORM_EXACT) {
    apply_exact(scalar, block, a->exact, b->exact, out);
    return;
  }
  if (scalar->op == MINI_SCALAR_TO_REAL) {
    make_real(scalar->sides[0]->domain.scale, block->count, out);
  } else {
    apply_real(scalar->op, a->real, b->real, block->count, out->real);
  }
  /* A double is so much wider than a float that rounding twice gives the float's own result. */
  for (size_t i = 0; scalar->domain.width == 4 && i < block->count; i++) {
    out->real[i] = (float)out->real[i];
  }
}

void mini_scalar_compute(const mini_scalar *scalar, mini_block *block, mini_vector *registers) {
  if (scalar->op == MINI_SCALAR_CONSTANT) {
    load_constant(scalar, block->count, registers);
  } else if (!scalar->sides[0]) {
    load(scalar, block, registers);
  } else if (!scalar->sides[1]) {
    mini_scalar_compute(scalar->sides[0], block, registers);
    apply(scalar, block, registers, registers, registers);
  } else {
    size_t first = scalar->sides[1]->registers > scalar->sides[0]->registers;
    mini_scalar_compute(scalar->sides[first], block, &registers[0]);
    mini_scalar_compute(scalar->sides[!first], block, &registers[1]);
    apply(scalar, block, &registers[first], &registers[!first], registers);
  }
}
