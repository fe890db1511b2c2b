/* Frees units. Those of one tree end children first, so each still finds its parent here. */
#include "scan/driver.h"

static void drop_pins(const mini_driver *driver, const mini_fragment_unit *fragment,
                      mini_pins *pins) {
  pins->process = driver->process;
  mini_pins_free(pins, fragment->passing);
}

/* A page that is too large for the cache would otherwise be opened again for every batch. */
static void let_pins_linger(mini_unit *unit, mini_pins *lingering) {
  if (unit->pins.entries.size == 0) return;
  mini_pins older = *lingering;
  *lingering = unit->pins;
  unit->pins = older;
}

static void free_batch(mini_driver *driver, mini_batch *batch) {
  mini_fragment_unit *fragment = batch->window->fragment;
  for (uint32_t i = 0; i < mini_output_of(fragment)->reader_count; i++) {
    mini_array_free(batch->pieces[i]);
  }
  mini_array_free(batch->arrays);
  if (batch->out.release) batch->out.release(&batch->out);
  mini_rowset_free(&batch->rows);
  if (batch->stage == MINI_BATCH_GIVEN) let_pins_linger(&batch->unit, &fragment->lingering[0]);
  drop_pins(driver, fragment, &batch->unit.pins);
}

static void free_window(mini_driver *driver, mini_window *window) {
  mini_buffer_free(&window->alive);
  mini_buffer_free(&window->doubtful);
  let_pins_linger(&window->unit, &window->fragment->lingering[1]);
  drop_pins(driver, window->fragment, &window->unit.pins);
}

static void free_fragment(mini_driver *driver, mini_fragment_unit *fragment) {
  for (size_t i = 0; i < MINI_COUNT_OF(fragment->lingering); i++) {
    drop_pins(driver, fragment, &fragment->lingering[i]);
  }
  if (fragment->open) driver->table->ops->close_fragment(driver->table, fragment->open);
  mini_buffer_free(&fragment->runs);
  mini_buffer_free(&fragment->certain);
  mini_arena_free(&fragment->arena);
}

void mini_units_free(mini_driver *driver, mini_unit *first) {
  while (first) {
    mini_unit *unit = first;
    first = unit->next;
    if (unit->kind == MINI_UNIT_BATCH) free_batch(driver, (mini_batch *)unit);
    if (unit->kind == MINI_UNIT_WINDOW) free_window(driver, (mini_window *)unit);
    if (unit->kind == MINI_UNIT_FRAGMENT) free_fragment(driver, (mini_fragment_unit *)unit);
    assert(!unit->pins.entries.data);
    mini_group_clear(&unit->group);
    mini_free(driver->context, unit->error, sizeof *unit->error);
    mini_free(driver->context, unit, unit->size);
  }
}
