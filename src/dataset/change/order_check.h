/* Each page stores its own dictionary, and a reader joins them in the order in which it meets their
 * entries. For an ordered field that is right, whichever rows are read, only if every dictionary is
 * a prefix of the longest. A version in which that does not hold is never published.
 *
 * The version itself is read, and not the host's batches, so the check also covers files of other
 * workers, and commits that came in between. */
#ifndef MINI_DATASET_CHANGE_ORDER_CHECK_H
#define MINI_DATASET_CHANGE_ORDER_CHECK_H

#include "dataset/change/change.h"

bool mini_is_ordered_dictionary(const mini_field *field);

/* Checks the last `fresh` fragments against each other, and against the rest, which agree. */
mini_status mini_check_orders(mini_change *change, mini_dataset *version, size_t fresh);

#endif
