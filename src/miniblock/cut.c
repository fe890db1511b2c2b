#include "miniblock/cut.h"

#include "codec/levels.h"
#include "miniblock/chunk.h"
#include "miniblock/miniblock.h"

enum {
  /* A point read decodes all of a chunk's levels, so chunks keep to this many where they can. */
  LEVEL_TARGET = 8192,
  LEVEL_BUFFER_MAX_BYTES = 65535,
  /* The largest header, and the tag and checksum. */
  CHUNK_OVERHEAD = 8 + 4 * MINI_MAX_VALUE_BUFFERS + MINI_CHUNK_ALIGN
};

static uint64_t chunk_room(uint32_t format) {
  return (format == MINI_FORMAT_2_1 ? (uint64_t)32 << 10 : (uint64_t)1 << 30) - CHUNK_OVERHEAD;
}

static uint64_t level_bytes(const mini_nesting *nesting, uint64_t count) {
  uint64_t rep = nesting->max_rep ? mini_levels_bound(count, nesting->max_rep) : 0;
  uint64_t def = nesting->max_def ? mini_levels_bound(count, nesting->max_def) : 0;
  if (mini_max(rep, def) > LEVEL_BUFFER_MAX_BYTES) return UINT64_MAX;
  return mini_round_up(rep, MINI_CHUNK_ALIGN) + mini_round_up(def, MINI_CHUNK_ALIGN);
}

uint64_t mini_miniblock_level_budget(const mini_nesting *nesting, uint32_t format,
                                     uint64_t longest) {
  uint64_t pair = mini_chunk_pair_bound(longest);
  if (mini_add(pair, level_bytes(nesting, 2)) > chunk_room(format)) return 0;
  uint64_t low = 2; /* the most levels known to fit */
  uint64_t high = MINI_CHUNK_MAX_LEVELS;
  while (low < high) {
    uint64_t middle = (low + high + 1) / 2;
    if (level_bytes(nesting, middle) <= chunk_room(format) - pair) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

uint64_t mini_values_per_chunk(const mini_page_input *input) {
  uint64_t levels = mini_range_size(input->piece->levels);
  if (!input->levels->rep || levels <= LEVEL_TARGET) return 0;
  return mini_max(2, mini_floor_pow2(LEVEL_TARGET * input->values.length / levels));
}

typedef struct cutter {
  const mini_page_input *input;
  const mini_chunk_encoder *encoder;
  uint64_t level; /* where the next chunk begins */
  uint64_t value;
  uint64_t budget;
} cutter;

/* Where a chunk of `count` values ends: as late as the next value and the budget allow. The plan
 * counts on that. */
static uint64_t end_of_chunk(const cutter *self, uint64_t count) {
  const uint8_t *visible = self->input->levels->visible;
  if (!visible) return self->level + count;
  uint64_t limit = mini_min(self->level + self->budget, self->input->piece->levels.stop);
  return mini_bits_select(visible, self->level, limit, count);
}

/* A chunk of more than two values must stay clear of the budget: if the budget ended it, the next
 * chunk would start earlier than after chunks of two, and the plan might no longer hold. */
static bool is_comfortable(const cutter *self, uint64_t count, uint64_t end) {
  const mini_page_input *input = self->input;
  uint64_t levels = end - self->level;
  if (input->levels->rep && levels > mini_min(LEVEL_TARGET, self->budget - 1)) return false;
  if (input->format != MINI_FORMAT_2_1 || !input->levels->def) return true;
  uint64_t bytes = level_bytes(&input->levels->nesting, levels);
  uint64_t room = chunk_room(input->format);
  return bytes < room / 2 &&
         mini_chunk_encoder_fit(self->encoder, self->value, room - bytes) >= count;
}

/* Skips the counts that hold too many levels in any case: trying each would be a long search. */
static uint64_t within_level_target(const cutter *self, uint64_t count) {
  const mini_page_input *input = self->input;
  if (!input->levels->rep || input->piece->levels.stop - self->level <= LEVEL_TARGET) return count;
  uint64_t most = mini_bits_count(input->levels->visible, self->level, LEVEL_TARGET);
  return count <= mini_max(most, 2) ? count : mini_floor_pow2(mini_max(most, 2));
}

static void cut_one(cutter *self) {
  uint64_t left = self->input->values.length - self->value;
  uint64_t count = left;
  if (left > 2)
    count = mini_chunk_encoder_fit(self->encoder, self->value, chunk_room(self->input->format));
  count = within_level_target(self, mini_min(count, MINI_CHUNK_MAX_VALUES));
  uint64_t end = end_of_chunk(self, count);
  while (count > 2 && !is_comfortable(self, count, end)) {
    count = mini_floor_pow2(count - 1);
    end = end_of_chunk(self, count);
  }
  self->level = end;
  self->value += count;
}

mini_status mini_cut_chunks(const mini_page_input *input, const mini_chunk_encoder *encoder,
                            mini_cuts *cuts) {
  cutter self = {input, encoder, input->piece->levels.start, 0, input->levels->budget};
  for (;;) {
    MINI_TRY(mini_buffer_append(&cuts->levels, &self.level, sizeof self.level));
    MINI_TRY(mini_buffer_append(&cuts->values, &self.value, sizeof self.value));
    if (self.level == input->piece->levels.stop) return MINI_OK;
    cut_one(&self);
  }
}
