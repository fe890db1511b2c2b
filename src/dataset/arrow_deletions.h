/* Reads the Arrow form of a deletion file: an Arrow IPC file with one batch of one uint32 column.
 */
#ifndef MINI_DATASET_ARROW_DELETIONS_H
#define MINI_DATASET_ARROW_DELETIONS_H

#include "base/context.h"

/* As mini_roaring_mark(). A file that lists more than `limit` rows is MINI_CORRUPT. */
mini_status mini_arrow_deletions_mark(mini_context *context, mini_bytes file, uint64_t limit,
                                      uint64_t *bits, mini_error *err);

#endif
