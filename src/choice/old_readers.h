/* Forms that the format allows, but that some release of Lance misreads. Each answer is for all the
 * releases that read `format`; docs/compatibility.md lists them. */
#ifndef MINI_CHOICE_OLD_READERS_H
#define MINI_CHOICE_OLD_READERS_H

#include "arrow/field.h"

bool mini_readers_take_fullzip(const mini_field *leaf);

/* Lance up to release 6 takes each entry of an all-null page for a row. */
static inline bool mini_readers_take_all_null(uint64_t rows, uint64_t entries) {
  return entries == rows;
}

/* A dictionary whose items are bit-packed. */
bool mini_readers_take_packed_dictionaries(uint32_t format);

/* Whether every nullable field above `leaf` must declare nulls, also in a page that has none. */
bool mini_readers_need_all_nulls(const mini_field *leaf, uint32_t format);

/* Gives a MINI_LAYER_* for each of the `depth` fields from `leaf` outwards. A layer may declare
 * nulls and empty lists that the page does not have. */
void mini_choose_layers(const mini_field *leaf, size_t depth, const bool *has_nulls,
                        bool declare_all_nulls, uint8_t *kinds);

#endif
