/* The cache of opened pages: pins, eviction and owners. Then the regions of huge pages. */
#define _DEFAULT_SOURCE /* mincore */
#include <sys/mman.h>
#include <unistd.h>

#include "base/huge_pages.h"
#include "page/cache.h"
#include "support/checks.h"

enum { ITEMS = 300 };

typedef struct item {
  mini_cache_entry entry;
  int destroyed;
} item;

typedef struct fixture {
  counted_memory memory;
  mini_context *context;
  mini_cache_owner owners[2];
  mini_pins pins;
  item items[ITEMS];
} fixture;

static void destroy_item(mini_cache_entry *entry) { ((item *)entry)->destroyed++; }

static fixture *begin(uint64_t idle_bytes) {
  fixture *f = must_allocate(sizeof *f);
  f->context = counted_context(&f->memory, 1);
  assert_int_equal(mini_cache_create(f->context, idle_bytes, &f->owners[0].cache), MINI_OK);
  f->owners[1].cache = f->owners[0].cache;
  f->pins = mini_pins_empty(f->context);
  return f;
}

static void end(fixture *f) {
  mini_pins_free(&f->pins, false);
  mini_cache_leave(&f->owners[0]);
  mini_cache_leave(&f->owners[1]);
  for (size_t i = 0; i < ITEMS; i++)
    assert_int_equal(f->items[i].destroyed, f->items[i].entry.bytes > 0);
  mini_cache_release(f->owners[0].cache);
  mini_context_release(f->context);
  assert_int_equal(f->memory.held, 0);
  free(f);
}

/* An item is its own key, unless it is to meet another's. */
static mini_cache_entry *add(fixture *f, size_t i, size_t key, uint64_t bytes) {
  mini_cache_entry *entry = &f->items[i].entry;
  *entry = (mini_cache_entry){.destroy = destroy_item, .bytes = bytes};
  assert_int_equal(mini_cache_add(&f->owners[i % 2], &f->items[key], &f->pins, &entry), MINI_OK);
  return entry;
}

static bool has(fixture *f, size_t i) {
  mini_cache_entry *found = NULL;
  assert_int_equal(mini_cache_find(&f->owners[i % 2], &f->items[i], &f->pins, &found), MINI_OK);
  mini_pins_drop(&f->pins, false);
  assert_int_equal(found == NULL, f->items[i].destroyed);
  return found != NULL;
}

static void pinned_entries_stay_and_idle_ones_go_oldest_first(void **state) {
  (void)state;
  fixture *f = begin(1000);
  for (size_t i = 0; i < ITEMS - 1; i++) add(f, i, i, 100);
  for (size_t i = 0; i < ITEMS; i++) assert_int_equal(f->items[i].destroyed, 0);
  mini_pins_drop(&f->pins, false);
  assert_true(!has(f, ITEMS - 12) && has(f, ITEMS - 11));
  add(f, ITEMS - 1, ITEMS - 1, 100);
  mini_pins_drop(&f->pins, false);
  assert_true(has(f, ITEMS - 11) && !has(f, ITEMS - 10));
  end(f);
}

static void the_first_entry_for_a_key_wins_and_owners_leave_apart(void **state) {
  (void)state;
  fixture *f = begin(1000);
  mini_cache_entry *first = add(f, 0, 0, 10);
  assert_ptr_equal(add(f, 2, 0, 10), first);
  add(f, 1, 1, 10);
  add(f, 3, 3, 5000);
  mini_pins_drop(&f->pins, false);
  assert_true(has(f, 0) && has(f, 1) && !has(f, 3));
  mini_cache_leave(&f->owners[0]);
  assert_true(!has(f, 0) && has(f, 1));
  end(f);
}

static void a_passing_read_pushes_nothing_out(void **state) {
  (void)state;
  fixture *f = begin(1 << 20);
  add(f, 0, 0, 900 << 10);
  mini_pins_drop(&f->pins, false);
  add(f, 1, 1, 200 << 10);
  mini_pins_drop(&f->pins, true);
  assert_true(has(f, 0) && !has(f, 1));
  end(f);
}

static size_t resident_pages(uint8_t *block, size_t size) {
  size_t page = (size_t)sysconf(_SC_PAGESIZE);
  uint8_t *first = block + (page - (uintptr_t)block % page) % page;
  size_t pages = (size - page) / page;
  unsigned char *flags = must_allocate(pages);
  assert_int_equal(mincore(first, pages * page, flags), 0);
  size_t count = 0;
  for (size_t i = 0; i < pages; i++) count += flags[i] & 1;
  free(flags);
  return count;
}

static void a_block_that_lives_on_keeps_no_freed_neighbour_in_memory(void **state) {
  (void)state;
  enum { SIZE = 512 << 10, BLOCKS = 100 };
#ifdef MINI_ASAN
  assert_false(mini_suits_regions(SIZE));
  return;
#endif
  mini_regions regions = {0};
  uint8_t *blocks[BLOCKS];
  for (size_t i = 0; i < BLOCKS; i++) {
    blocks[i] = mini_regions_allocate(&regions, SIZE);
    assert_true(blocks[i] && (uintptr_t)blocks[i] % 64 == 0);
    memset(blocks[i], (int)i, SIZE);
  }
  mini_regions_close(&regions);
  for (size_t i = 1; i < BLOCKS; i += 2) {
    bool beside_another = blocks[i] == blocks[i - 1] + SIZE + 64;
    mini_regions_release(blocks[i], SIZE);
    if (beside_another) assert_int_equal(resident_pages(blocks[i], SIZE), 0);
  }
  for (size_t i = 0; i < BLOCKS; i += 2) {
    assert_true(blocks[i][0] == i && blocks[i][SIZE - 1] == i);
    mini_regions_release(blocks[i], SIZE);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(pinned_entries_stay_and_idle_ones_go_oldest_first),
      cmocka_unit_test(the_first_entry_for_a_key_wins_and_owners_leave_apart),
      cmocka_unit_test(a_passing_read_pushes_nothing_out),
      cmocka_unit_test(a_block_that_lives_on_keeps_no_freed_neighbour_in_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
