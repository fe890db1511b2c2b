/* Fresh memory for blocks that are large, but too small for huge pages of their own.
 *
 * The first touch of a small page costs a fault, and those outweigh decoding: copying into fresh
 * small pages is about five times as slow as into fresh huge ones. A batch's buffers are mostly
 * well under the 2 MiB of a huge page. So they are cut, one after another, out of shared *regions*
 * that ask for huge pages. A region is unmapped with its last block. Before that, a block that is
 * freed gives its own pages back, so one that lives long holds on to nothing but addresses.
 *
 * Huge pages are not always quicker. A virtual machine may hand its free ones back to its host, and
 * a fault then takes five times as long as on small pages, which it keeps. So faults are timed, and
 * after a slow one the next regions have small pages, which are asked for a block at a time. */
#ifndef MINI_BASE_HUGE_PAGES_H
#define MINI_BASE_HUGE_PAGES_H

#include <stdatomic.h>

#include "base/common.h"

enum { MINI_REGION_LANES = 16 };

/* The regions that are being cut. Threads on different CPUs use different lanes, or they would both
 * fault on, and clear, the same huge page. Ready when zeroed. */
typedef struct mini_regions {
  atomic_int small_regions_left; /* before huge pages are tried again */
  struct mini_region_lane {
    atomic_bool busy;
    struct mini_region *region;
  } lanes[MINI_REGION_LANES];
} mini_regions;

/* Whether blocks of this size go through the two functions below. */
bool mini_suits_regions(uint64_t size);

/* A block aligned to 64, or NULL. With `regions` NULL, it comes from the C library. */
void *mini_regions_allocate(mini_regions *regions, uint64_t size);
void mini_regions_release(void *block, uint64_t size);

/* Stops cutting the current regions, so that they go with their last blocks. */
void mini_regions_close(mini_regions *regions);

/* Gives the system the whole pages of a block whose content is no longer needed. */
void mini_discard_pages(void *block, uint64_t size);

#endif
