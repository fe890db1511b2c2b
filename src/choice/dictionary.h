/* The policy for dictionaries. */
#ifndef MINI_CHOICE_DICTIONARY_H
#define MINI_CHOICE_DICTIONARY_H

#include "choice/forms.h"

/* Whether the hints leave a column free to have one. */
bool mini_may_get_dictionary(const mini_field *leaf, const mini_hints *hints);

/* Whether a page should leave `saved` bytes out of an Arrow dictionary of `bytes`: entries that it
 * does not use, and an earlier page has. An ordered dictionary is never pruned, since its order
 * could not be put together again. */
bool mini_pruning_pays(const mini_field *leaf, uint64_t bytes, uint64_t saved);

/* The size of a sample that is spread evenly over a column's rows, before they are cut into pages.
 */
enum { MINI_COLUMN_SAMPLES = 2048 };

/* Whether `count` wide strings are a few values many times over. */
bool mini_repeats_deserve_large_pages(const mini_tally *sample, uint64_t count,
                                      uint64_t average_bytes);

/* Whether smaller pages would cost nothing in dictionaries that repeat each other. */
bool mini_seems_unique(const mini_tally *sample);

/* Each makes a dictionary the choice if it would clearly beat the given size. `changes` values
 * differ from the one before. */
mini_status mini_try_fixed_dictionary(const mini_chooser *c, uint64_t changes,
                                      uint64_t other_bytes);
mini_status mini_try_string_dictionary(const mini_chooser *c, uint64_t plain_bytes);

/* Makes a dictionary the choice, whatever it costs. There is at least one value. */
mini_status mini_force_dictionary(const mini_chooser *c);

/* Makes indices into `items` the choice. */
mini_status mini_choose_indices(const mini_chooser *c, mini_rope indices, const mini_view *items);

static inline bool mini_has_dictionary(const mini_chooser *c) {
  return c->out->format.dictionary_codec != NULL;
}

/* Makes `form` the choice, unless the dictionary that was chosen is smaller. */
void mini_settle_form(const mini_chooser *c, const mini_chunk_form *form);

#endif
