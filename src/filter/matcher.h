/* A set, compiled to test many values at a time. */
#ifndef MINI_FILTER_MATCHER_H
#define MINI_FILTER_MATCHER_H

#include "filter/set.h"
#include "page/value_test.h"

typedef struct mini_matcher mini_matcher;

/* `set` must outlive the result. */
mini_status mini_matcher_create(const mini_domain *domain, const mini_set *set, mini_arena *arena,
                                const mini_matcher **out);

/* Whether it is a few passes of a vector kernel over the values as they lie. */
bool mini_matcher_is_cheap(const mini_matcher *matcher);

/* As the `run` of a mini_value_test. Bits past the last value mean nothing. */
void mini_matcher_run(const mini_matcher *matcher, const mini_view *values, uint64_t *passed);
/* The same for a bare array of numbers. */
void mini_matcher_run_numbers(const mini_matcher *matcher, const uint8_t *numbers, size_t count,
                              uint64_t *passed);

#endif
