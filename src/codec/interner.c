#include "codec/interner.h"

#include "base/hash.h"

/* `slots` is an open-addressed table of u64, each 0 or a value's number plus 1. */
enum { FIRST_SLOTS = 64 };

void mini_interner_init(mini_interner *interner, mini_array *values) {
  *interner = (mini_interner){.values = values, .slots = mini_buffer_empty(values->data.context)};
  /* A file could otherwise hold values that all collide. Addresses differ from run to run. */
  interner->salt = mini_hash_mix((uintptr_t)interner, (uintptr_t)values);
}

void mini_interner_free(mini_interner *interner) {
  mini_buffer_free(&interner->slots);
  interner->indexed = 0;
}

static mini_bytes value_at(const mini_view *view, uint64_t slot) {
  static const uint8_t booleans[] = {0, 1};
  if (view->field->kind != MINI_KIND_BOOL) return mini_view_bytes(view, slot);
  return (mini_bytes){&booleans[mini_bit(view->data, view->offset + slot)], 1};
}

/* The slot that holds `value`, or the empty one where it belongs. */
static uint64_t *find(const mini_interner *interner, const mini_view *known, mini_bytes value) {
  uint64_t *slots = (uint64_t *)(void *)interner->slots.data;
  uint64_t mask = interner->slots.size / sizeof *slots - 1;
  uint64_t at = mini_hash_salted(value.data, value.size, interner->salt) & mask;
  while (slots[at] && !mini_bytes_equal(value_at(known, slots[at] - 1), value)) {
    at = (at + 1) & mask;
  }
  return &slots[at];
}

/* Enters the values that the table lacks, and leaves it at most half full after one more. */
static mini_status catch_up(mini_interner *interner, const mini_view *known) {
  uint64_t slots = interner->slots.size / sizeof(uint64_t);
  if (slots < 2 * (known->length + 1) || interner->indexed > known->length) {
    slots = mini_max(FIRST_SLOTS, mini_floor_pow2(known->length + 1) * 4);
    interner->slots.size = 0;
    interner->indexed = 0;
    MINI_TRY(mini_buffer_append_zeros(&interner->slots, mini_mul(slots, sizeof(uint64_t))));
  }
  for (; interner->indexed < known->length; interner->indexed++) {
    uint64_t *slot = find(interner, known, value_at(known, interner->indexed));
    if (!*slot) *slot = interner->indexed + 1;
  }
  return MINI_OK;
}

static mini_status append(mini_array *values, mini_bytes value) {
  if (values->field->kind == MINI_KIND_BOOL) {
    MINI_TRY(mini_bits_append_run(&values->data, values->length, value.data[0] != 0, 1));
    values->length++;
  } else {
    MINI_TRY(mini_array_append_value(values, value));
  }
  return mini_validity_append(&values->validity, NULL, 0, 1);
}

mini_status mini_intern_bytes(mini_interner *interner, mini_bytes value, uint64_t *number) {
  mini_view known = mini_array_flat_view(interner->values);
  MINI_TRY(catch_up(interner, &known));
  uint64_t *found = find(interner, &known, value);
  if (!*found) {
    MINI_TRY(append(interner->values, value));
    *found = ++interner->indexed;
  }
  *number = *found - 1;
  return MINI_OK;
}

mini_status mini_intern(mini_interner *interner, const mini_view *from, uint64_t slot,
                        uint64_t *number) {
  return mini_intern_bytes(interner, value_at(from, slot), number);
}

bool mini_interner_find(const mini_interner *interner, const mini_view *known, mini_bytes value,
                        uint64_t *number) {
  assert(interner->indexed > 0 && interner->indexed == known->length);
  uint64_t found = *find(interner, known, value);
  *number = found - 1;
  return found != 0;
}
