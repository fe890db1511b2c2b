#include "support/files.h"
#include "support/forge.h"
#include "support/tables.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

enum { ROOM_TO_GROW = 32, LARGEST_PAYLOAD = 4096 };

typedef struct mutation {
  dice dice;
  uint32_t fields;
  uint32_t victim; /* numbers of fields, in the order in which they are shown */
  mini_wire_field gift;
  uint64_t victim_value;
  uint8_t payload[LARGEST_PAYLOAD + ROOM_TO_GROW];
} mutation;

static uint64_t other_number(dice *d, uint64_t number) {
  switch (dice_roll(d, 6)) {
    case 0: return dice_roll(d, 9);
    case 1: return number + dice_roll(d, 5) - 2;
    case 2: return number * 2;
    case 3: return number / 2;
    case 4: return (uint64_t)8 << dice_roll(d, 5);
    default: return ((uint64_t)2 << dice_roll(d, 64)) - dice_roll(d, 2);
  }
}

static void survey(void *state, forged_field *field) {
  mutation *m = state;
  m->fields++;
  if (dice_roll(&m->dice, m->fields) == 0) m->gift = field->wire;
  if (dice_roll(&m->dice, m->fields) == 0) {
    m->victim = m->fields;
    m->victim_value = field->wire.value;
  }
}

static void change_content(mutation *m, mini_wire_field *wire) {
  if (wire->type != MINI_WIRE_BYTES) {
    wire->value = other_number(&m->dice, wire->value);
  } else if (wire->payload.size <= LARGEST_PAYLOAD) {
    size_t size = wire->payload.size;
    mini_copy(m->payload, wire->payload.data, size);
    wire->payload =
        (mini_bytes){m->payload, LLVMFuzzerMutate(m->payload, size, size + ROOM_TO_GROW)};
  }
}

static void strike(void *state, forged_field *field) {
  mutation *m = state;
  if (--m->victim != 0) return;
  uint32_t number = field->wire.number;
  switch (dice_roll(&m->dice, 8)) {
    case 0: field->copies = 0; break;
    case 1: field->copies = 2; break;
    case 2: field->wire.number = 1 + dice_roll(&m->dice, 14); break;
    case 3: field->wire = m->gift; break;
    case 4:
      field->wire = m->gift;
      field->wire.number = number;
      break;
    default: change_content(m, &field->wire);
  }
}

/* The data comes first, and stays in its place. */
static size_t mutate_data(uint8_t *data, size_t size, dice *d) {
  size_t start = dice_roll(d, (uint32_t)size);
  size_t length = mini_min(size - start, 1 + dice_roll(d, 64));
  LLVMFuzzerMutate(data + start, length, length);
  return size;
}

size_t mutate_file(uint8_t *data, size_t size, size_t room, unsigned seed) {
  mutation m = {.dice.seed = seed};
  uint32_t way = dice_roll(&m.dice, 16);
  if (way == 0 || size == 0) return LLVMFuzzerMutate(data, size, room);
  if (way < 8) return mutate_data(data, size, &m.dice);
  mini_bytes file = {data, size};
  memory_sink out = {0};
  bool sound = forge(file, survey, &m, &out);
  out.size = 0;
  if (sound && way < 10) {
    forge(file, renumber, &(renumbering){m.victim_value, other_number(&m.dice, m.victim_value)},
          &out);
  } else if (sound) {
    forge(file, strike, &m, &out);
  }
  bool fits = sound && out.size <= room;
  if (fits) memcpy(data, out.data, out.size);
  size = fits ? out.size : LLVMFuzzerMutate(data, size, room);
  memory_sink_free(&out);
  return size;
}
