/* Reads pages into an Arrow dictionary array. Each page has a dictionary of its own, or none. While
 * they are all the same, the array shares the first; after that they are merged. */
#ifndef MINI_PRIMITIVE_DICTIONARY_H
#define MINI_PRIMITIVE_DICTIONARY_H

#include "codec/interner.h"
#include "primitive/open_page.h"

/* `interner` is over the array's child, and is kept from page to page. Entries that the keys cannot
 * tell apart, or differing dictionaries of an ordered field, give MINI_TOO_BIG. */
mini_status mini_dictionary_read(mini_read_worker *worker, const mini_open_page *page,
                                 mini_rows rows, mini_interner *interner, mini_array *out);

#endif
