/* Talks to the system's page cache about a ready-made source's file. A disk serves many reads at
 * once far faster than one after another, but a thread that reads on the spot has only one in
 * flight. So a read first asks whether its bytes are cached, and at a miss the scan names all that
 * it will need. Where the system cannot tell a miss, no input has a page cache. */
#ifndef MINI_IO_PAGE_CACHE_HINTS_H
#define MINI_IO_PAGE_CACHE_HINTS_H

#include "io/source.h"

bool mini_input_has_page_cache(const mini_input *input);

/* Fills the read and gives true, unless that would wait for the disk. */
bool mini_input_read_cached(mini_input *input, mini_requester *requester, mini_read read);

/* Has the system start to read the bytes, and returns at once. */
void mini_input_will_need(const mini_input *input, mini_range bytes);

#endif
