/* The mini-block layout: narrow values in small chunks, each decoded by itself. */
#ifndef MINI_MINIBLOCK_MINIBLOCK_H
#define MINI_MINIBLOCK_MINIBLOCK_H

#include "choice/chunk_encoder.h"
#include "page/encoded_page.h"
#include "page/page_test.h"
#include "page/stored_page.h"

/* The most levels that a chunk can hold beside its header, its checksum and two values of up to
 * `longest` bytes; 0 if it cannot hold those values at all. */
uint64_t mini_miniblock_level_budget(const mini_nesting *nesting, uint32_t format,
                                     uint64_t longest);

/* Encodes a piece that the plan found to fit. If no form meets the demand, it leaves the page
 * without buffers. All that can be inlined is. */
mini_status mini_miniblock_encode(const mini_page_input *input, mini_chunk_demand demand,
                                  mini_encoded_page *page);

typedef struct mini_miniblock_reader mini_miniblock_reader;

mini_status mini_miniblock_open(mini_read_worker *worker, const mini_stored_page *stored,
                                mini_arena *arena, mini_miniblock_reader **out);
void mini_miniblock_close(mini_miniblock_reader *reader); /* accepts NULL; before the arena */

/* The page's dictionary, or NULL. A dictionary array as a target gets indices into it. */
mini_shared_array *mini_miniblock_dictionary(const mini_miniblock_reader *reader);

/* These two take rows with a mask as well. */
mini_status mini_miniblock_read(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                mini_rows rows, const mini_target *target);
mini_status mini_miniblock_test(mini_read_worker *worker, const mini_miniblock_reader *reader,
                                mini_rows rows, const mini_page_test *test);

#endif
