/* Reads the portable form of a 32-bit Roaring bitmap (Lemire et al., "Consistently faster and
 * smaller compressed bitmaps with Roaring", and github.com/RoaringBitmap/RoaringFormatSpec). */
#ifndef MINI_DATASET_ROARING_H
#define MINI_DATASET_ROARING_H

#include "base/buffer.h"

/* Sets the bit of each member in `bits`, which has room for `limit` bits, rounded up to whole
 * words. A member that is not below `limit` is MINI_CORRUPT. */
mini_status mini_roaring_mark(mini_bytes stored, uint64_t limit, uint64_t *bits, mini_error *err);

#endif
