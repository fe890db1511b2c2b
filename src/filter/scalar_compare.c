/* Compares two vectors exactly, whatever their types. The common pairs have loops of their own, and
 * hand the rows that they cannot decide to mini_compare_numbers(), which is slow but general. */
#include <math.h>

#include "filter/filter.h"
#include "filter/pattern.h"
#include "filter/scalar.h"
#include "filter/temporal.h"
#include "stats/number.h"

/* Rows in none of these are equal. */
typedef struct verdicts {
  uint64_t less;
  uint64_t greater;
  uint64_t undecided;
} verdicts;

static void set_order(verdicts *v, size_t row, int order) {
  v->less |= (uint64_t)(order < 0) << row;
  v->greater |= (uint64_t)(order > 0) << row;
}

/* What `side` is multiplied by to be in the units of both; 0 if that is too much. */
static mini_int128 factor_of(const mini_domain *side, const mini_domain *other) {
  int64_t power = other->scale > side->scale ? (int64_t)other->scale - side->scale : 0;
  if (power > MINI_EXACT_DIGITS) return 0;
  return mini_power_of_ten(power) * (side->in_days && !other->in_days ? MINI_DAY_SECONDS : 1);
}

/* Here and below, going from the last row to the first lets a verdict be shifted in. */
static verdicts compare_integers(const mini_int128 *a, const mini_int128 *b, size_t count) {
  verdicts v = {0, 0, 0};
  for (size_t i = count; i-- > 0;) {
    v.less = 2 * v.less + (a[i] < b[i]);
    v.greater = 2 * v.greater + (a[i] > b[i]);
  }
  return v;
}

static verdicts compare_exact(const mini_scalar *const sides[2], const mini_vector vectors[2],
                              size_t count) {
  mini_int128 factors[] = {factor_of(&sides[0]->domain, &sides[1]->domain),
                           factor_of(&sides[1]->domain, &sides[0]->domain)};
  uint64_t too_large = factors[0] && factors[1] ? 0 : UINT64_MAX;
  mini_int128 scaled[2][64];
  const mini_int128 *values[] = {vectors[0].exact, vectors[1].exact};
  for (size_t side = 0; side < 2; side++) {
    if (factors[side] == 1) continue;
    for (size_t i = 0; i < count; i++) {
      too_large |= (uint64_t)!mini_exact_multiply(values[side][i], factors[side], &scaled[side][i])
                   << i;
    }
    values[side] = scaled[side];
  }
  verdicts v = compare_integers(values[0], values[1], count);
  v.undecided = too_large;
  return v;
}

static verdicts compare_reals(const double *a, const double *b, size_t count) {
  verdicts v = {0, 0, 0};
  for (size_t i = count; i-- > 0;) {
    v.less = 2 * v.less + (a[i] < b[i]);
    v.greater = 2 * v.greater + (a[i] > b[i]);
  }
  /* The others are equal, unless one is NaN, or a denormal in a host that takes those for 0. */
  for (uint64_t rest = ~(v.less | v.greater) & mini_low_bits(count); rest; rest &= rest - 1) {
    size_t i = (unsigned)__builtin_ctzll(rest);
    int64_t left = mini_float_head(mini_load64(&a[i]), 8);
    int64_t right = mini_float_head(mini_load64(&b[i]), 8);
    set_order(&v, i, (left > right) - (left < right));
  }
  return v;
}

/* The exact side is rounded to a double, which decides unless the two are very close. */
static verdicts compare_mixed(const mini_int128 *exact, int32_t scale, const double *real,
                              size_t count) {
  const double tolerance = 1e-12;
  const int64_t most_lossless = (int64_t)1 << 53;
  verdicts v = {0, 0, scale < 0 || scale > MINI_EXACT_DIGITS ? UINT64_MAX : 0};
  double divisor = mini_real_power_of_ten(v.undecided ? 0 : scale);
  for (size_t i = 0; i < count; i++) {
    bool lossless = scale == 0 && exact[i] <= most_lossless && exact[i] >= -most_lossless;
    double rounded = lossless ? (double)(int64_t)exact[i] : (double)exact[i] / divisor;
    double margin = lossless ? 0 : tolerance * (rounded < 0 ? -rounded : rounded);
    int order = isnan(real[i]) ? -1 : (rounded - margin > real[i]) - (rounded + margin < real[i]);
    set_order(&v, i, order);
    v.undecided |= (uint64_t)(order == 0 && !lossless) << i;
  }
  return v;
}

static verdicts compare_quickly(const mini_scalar *const sides[2], const mini_vector vectors[2],
                                size_t count) {
  if (sides[0]->form == MINI_FORM_BYTES || sides[1]->form == MINI_FORM_BYTES) {
    return (verdicts){0, 0, UINT64_MAX};
  }
  bool left_is_real = sides[0]->form == MINI_FORM_REAL;
  if (sides[0]->form == sides[1]->form) {
    return left_is_real ? compare_reals(vectors[0].real, vectors[1].real, count)
                        : compare_exact(sides, vectors, count);
  }
  verdicts v = compare_mixed(vectors[left_is_real].exact, sides[left_is_real]->domain.scale,
                             vectors[!left_is_real].real, count);
  return left_is_real ? (verdicts){v.greater, v.less, v.undecided} : v;
}

static mini_value number_at(const mini_scalar *side, const mini_vector *vector, size_t row) {
  if (side->form == MINI_FORM_REAL) {
    return (mini_value){.kind = MINI_VALUE_DOUBLE, .as_double = vector->real[row]};
  }
  mini_bytes exact = {(const uint8_t *)&vector->exact[row], sizeof(mini_int128)};
  return (mini_value){.kind = MINI_VALUE_DECIMAL,
                      .scale = side->domain.scale,
                      .as_bytes = side->form == MINI_FORM_EXACT ? exact : vector->bytes[row]};
}

static int compare_row(const mini_scalar *const sides[2], const mini_vector vectors[2],
                       size_t row) {
  if (mini_type_is_bytes(sides[0]->domain.type)) {
    return mini_compare_bytes(vectors[0].bytes[row], vectors[1].bytes[row]);
  }
  mini_value left = number_at(sides[0], &vectors[0], row);
  mini_value right = number_at(sides[1], &vectors[1], row);
  return mini_compare_numbers(&left, &right);
}

static uint64_t nans_of(const mini_scalar *side, const mini_vector *vector, size_t count) {
  uint64_t nans = 0;
  for (size_t i = 0; side->form == MINI_FORM_REAL && i < count; i++) {
    nans |= (uint64_t)(isnan(vector->real[i]) != 0) << i;
  }
  return nans;
}

static uint64_t search(int32_t op, const mini_vector vectors[2], uint64_t rows) {
  uint64_t found = 0;
  for (; rows; rows &= rows - 1) {
    size_t row = (unsigned)__builtin_ctzll(rows);
    mini_segment room[3];
    mini_pattern pattern = mini_pattern_of_function(op, vectors[1].bytes[row], room);
    found |= (uint64_t)mini_pattern_matches(&pattern, vectors[0].bytes[row]) << row;
  }
  return found;
}

uint64_t mini_scalar_compare(int32_t op, const mini_scalar *const sides[2],
                             const mini_vector vectors[2], size_t count, bool unordered_nan) {
  uint64_t valid = vectors[0].valid & vectors[1].valid;
  if (!mini_op_compares(op)) return search(op, vectors, valid);
  verdicts v = compare_quickly(sides, vectors, count);
  v.less &= ~v.undecided;
  v.greater &= ~v.undecided;
  for (uint64_t rows = v.undecided & valid; rows; rows &= rows - 1) {
    size_t row = (unsigned)__builtin_ctzll(rows);
    set_order(&v, row, compare_row(sides, vectors, row));
  }
  uint64_t holds = (mini_order_satisfies(op, -1) ? v.less : 0) |
                   (mini_order_satisfies(op, 1) ? v.greater : 0) |
                   (mini_order_satisfies(op, 0) ? ~(v.less | v.greater) : 0);
  if (!unordered_nan) return holds;
  uint64_t nans = nans_of(sides[0], &vectors[0], count) | nans_of(sides[1], &vectors[1], count);
  return op == MINI_NOT_EQUAL ? holds | nans : holds & ~nans;
}
