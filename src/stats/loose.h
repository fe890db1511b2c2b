/* Constants that hosts read in different ways, for pruning, which must keep the rows of them all.
 */
#ifndef MINI_STATS_LOOSE_H
#define MINI_STATS_LOOSE_H

#include "stats/order.h"

/* Whether a host that rounds before it compares could find `value` equal to a zone's `bound`. NumPy
 * and DuckDB make a double of an integer or decimal that meets one, and most hosts give a constant
 * the type of a float column. Both are numbers. */
bool mini_may_round_to(mini_order order, const mini_value *value, mini_bytes bound);

enum { MINI_UUID_BYTES = 16 };

/* Reads 32 hexadecimal digits of either case, with any hyphens, in braces or after "urn:uuid:". */
bool mini_parse_uuid(mini_bytes text, uint8_t out[MINI_UUID_BYTES]);

#endif
