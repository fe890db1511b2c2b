#define _GNU_SOURCE /* madvise, sched_getcpu */
#include "base/huge_pages.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
  HUGE_PAGE_BYTES = 2 << 20,
  REGION_BYTES = 64 << 20,
  SMALLEST_BLOCK = 16 << 10, /* below it the C library's recycling matters more than faults do */
  LARGEST_BLOCK = 32 << 20,  /* above it a block is seldom filled at once, as a batch's are */
  SLOW_FAULT_NANOSECONDS =
      1500000, /* about what 2 MiB of small pages take, and ten times the usual */
  SMALL_REGIONS_AFTER_A_SLOW_FAULT = 16,
  HEADER_BYTES = 64 /* before each block: its region, or NULL. Also a region's own. */
};

typedef struct mini_region {
  atomic_uint_fast64_t references; /* its blocks, and its lane */
  atomic_bool has_holes;
  bool huge;
  uint64_t used; /* guarded by its lane */
} region;

void mini_discard_pages(void *block, uint64_t size) {
  uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
  uint64_t skipped = (page - (uintptr_t)block % page) % page;
  if (size < skipped + page) return;
  (void)madvise((uint8_t *)block + skipped, (size - skipped) / page * page, MADV_DONTNEED);
}

/* A sanitizer can only guard blocks that it hands out itself. */
#if defined(MADV_HUGEPAGE) && !defined(MINI_ASAN)
bool mini_suits_regions(uint64_t size) { return size >= SMALLEST_BLOCK && size <= LARGEST_BLOCK; }
static unsigned current_cpu(void) { return (unsigned)sched_getcpu(); }
static void want_huge_pages(region *self, bool wanted) {
  (void)madvise(self, REGION_BYTES, wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE); /* only advice */
}
#else
bool mini_suits_regions(uint64_t size) { return (void)size, false; }
static unsigned current_cpu(void) { return 0; }
static void want_huge_pages(region *self, bool wanted) { (void)self, (void)wanted; }
#endif

/* Maps a little more, to be able to start at a huge page. */
static region *map_region(bool huge) {
  uint8_t *mapped = mmap(NULL, REGION_BYTES + HUGE_PAGE_BYTES, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return NULL;
  size_t before = mini_round_up((uintptr_t)mapped, HUGE_PAGE_BYTES) - (uintptr_t)mapped;
  if (before) (void)munmap(mapped, before);
  (void)munmap(mapped + before + REGION_BYTES, HUGE_PAGE_BYTES - before);
  region *self = (region *)(mapped + before);
  want_huge_pages(self, huge);
  atomic_init(&self->references, 1);
  self->huge = huge;
  self->used = HEADER_BYTES;
  return self;
}

static void release_region(region *self) {
  if (atomic_fetch_sub_explicit(&self->references, 1, memory_order_acq_rel) == 1)
    (void)munmap(self, REGION_BYTES);
}

/* The huge pages past its last block would otherwise stay with it. */
static void close_lane(struct mini_region_lane *lane) {
  region *self = lane->region;
  if (!self) return;
  lane->region = NULL;
  if (self->huge) mini_discard_pages((uint8_t *)self + self->used, REGION_BYTES - self->used);
  release_region(self);
}

static int64_t nanoseconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

static void note_fault(mini_regions *regions, int64_t began) {
  if (nanoseconds_now() - began > SLOW_FAULT_NANOSECONDS)
    atomic_store(&regions->small_regions_left, SMALL_REGIONS_AFTER_A_SLOW_FAULT);
}

static void open_lane(mini_regions *regions, struct mini_region_lane *lane) {
  bool huge = atomic_load(&regions->small_regions_left) <= 0;
  if (!huge) atomic_fetch_sub(&regions->small_regions_left, 1);
  int64_t began = nanoseconds_now();
  lane->region = map_region(huge); /* which touches its first page */
  if (huge) note_fault(regions, began);
}

static bool has_room(const mini_regions *regions, const region *self, uint64_t size) {
  return size <= REGION_BYTES - self->used && !atomic_load(&self->has_holes) &&
         (!self->huge || atomic_load(&regions->small_regions_left) <= 0);
}

/* Touches the huge pages that a block at the region's end will enter; false once one is slow. */
static bool fault_in(mini_regions *regions, region *self, uint64_t size) {
  for (uint64_t at = mini_round_up(self->used, HUGE_PAGE_BYTES); at < self->used + size;
       at += HUGE_PAGE_BYTES) {
    if (atomic_load(&regions->small_regions_left) > 0) return false;
    int64_t began = nanoseconds_now();
    ((volatile uint8_t *)self)[at] = 0;
    note_fault(regions, began);
  }
  return true;
}

/* Gives a block with its header in front, or NULL. */
static uint8_t *cut(mini_regions *regions, struct mini_region_lane *lane, uint64_t size,
                    region **from) {
  if (lane->region && !has_room(regions, lane->region, size)) close_lane(lane);
  if (!lane->region) open_lane(regions, lane);
  if (lane->region && lane->region->huge && !fault_in(regions, lane->region, size)) {
    close_lane(lane);
    lane->region = map_region(false);
  }
  region *self = *from = lane->region;
  if (!self) return NULL;
  atomic_fetch_add_explicit(&self->references, 1, memory_order_relaxed);
  self->used += size;
  return (uint8_t *)self + self->used - size;
}

/* One call for all of a block's small pages takes a third less than a fault for each. */
static void populate(uint8_t *block, uint64_t size) {
#ifdef MADV_POPULATE_WRITE
  uint64_t before = (uintptr_t)block % (uint64_t)sysconf(_SC_PAGESIZE);
  (void)madvise(block - before, before + size, MADV_POPULATE_WRITE);
#else
  (void)block, (void)size;
#endif
}

/* A busy lane is not waited for: its thread may be asleep, or gone with a fork(). */
void *mini_regions_allocate(mini_regions *regions, uint64_t size) {
  assert(mini_suits_regions(size) && size % HEADER_BYTES == 0);
  struct mini_region_lane *lane =
      regions ? &regions->lanes[current_cpu() % MINI_REGION_LANES] : NULL;
  region *from = NULL;
  void *start = NULL;
  if (lane && !atomic_exchange_explicit(&lane->busy, true, memory_order_acquire)) {
    start = cut(regions, lane, HEADER_BYTES + size, &from);
    atomic_store_explicit(&lane->busy, false, memory_order_release);
  }
  if (from && !from->huge) populate(start, HEADER_BYTES + size);
  if (!start && posix_memalign(&start, HEADER_BYTES, HEADER_BYTES + size) != 0) return NULL;
  *(region **)start = from;
  return (uint8_t *)start + HEADER_BYTES;
}

/* The system would gather a region's small pages into huge ones again, holes and all. */
void mini_regions_release(void *block, uint64_t size) {
  void *start = (uint8_t *)block - HEADER_BYTES;
  region *from = *(region **)start;
  if (!from) {
    free(start);
    return;
  }
  if (atomic_load(&from->references) > 1) {
    if (!atomic_exchange(&from->has_holes, true)) want_huge_pages(from, false);
    mini_discard_pages(block, size);
  }
  release_region(from);
}

void mini_regions_close(mini_regions *regions) {
  for (struct mini_region_lane *lane = regions->lanes; lane < regions->lanes + MINI_REGION_LANES;
       lane++) {
    if (atomic_exchange_explicit(&lane->busy, true, memory_order_acquire)) continue;
    close_lane(lane);
    atomic_store_explicit(&lane->busy, false, memory_order_release);
  }
}
