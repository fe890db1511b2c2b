/* Appends the wanted rows of an open chunk to arrays.
 *
 * A row is a stretch of entries, and an entry has a value unless a list on its path is null or
 * empty. So a selection is carried from rows to entries, whose levels give the nesting, and from
 * entries to values. Without lists the three are the same. One or two runs are carried as ranges.
 * Any other selection becomes a mask, and the chunk is then decoded once, however many runs it has.
 */
#include "codec/chunk_pick.h"
#include "miniblock/decode.h"

/* Each range unpacks the chunk again, but copies its strings in one piece and needs no mask. */
enum { MOST_RANGES = 2 };

static const mini_kernels *kernels_of(const mini_open_chunk *self) {
  return self->worker->work.kernels;
}

/* The entry at which `row` begins, or the end of the chunk that is nearer to it. */
static uint64_t entry_of(const mini_open_chunk *self, uint64_t row) {
  if (row < self->place->first_row) return 0;
  if (row >= self->place[1].first_row) return self->entries;
  row -= self->place->first_row;
  return self->rep.words ? kernels_of(self)->mask_select(self->starts, self->words, row) : row;
}

static uint64_t values_before(const mini_open_chunk *self, uint64_t entry) {
  if (!self->rep.words) return entry;
  if (entry == self->entries) return self->values.count;
  return kernels_of(self)->mask_count(self->visible, entry / 64) +
         mini_popcount(self->visible[entry / 64] & mini_low_bits(entry % 64));
}

static mini_status append_range(const mini_open_chunk *self, mini_range rows,
                                const mini_target *target) {
  mini_workspace *work = &self->worker->work;
  uint64_t start = entry_of(self, rows.start);
  uint64_t stop = entry_of(self, rows.stop);
  MINI_TRY(mini_unshred_planes(work, &self->reader->stored->nesting, &self->rep, &self->def,
                               (mini_range){start, stop}, target->leaf));
  uint64_t first = values_before(self, start);
  uint64_t count = values_before(self, stop) - first;
  if (count == 0) return MINI_OK;
  return mini_chunk_decode(work, self->reader->decoder, &self->values, first, count,
                           target->values);
}

/* Gives each entry the bit of its row. The places where the rows' bits change are moved to the
 * entries that begin those rows, and a running XOR then fills in the entries between. */
static void spread_over_entries(mini_open_chunk *self, uint64_t *rows, uint64_t *entries) {
  uint64_t row_words = mini_ceil_div(mini_range_size(mini_chunk_rows(self->place)), 64);
  uint64_t last = 0;
  for (uint64_t i = 0; i < row_words; i++) {
    uint64_t word = rows[i];
    rows[i] ^= word << 1 | last;
    last = word >> 63;
  }
  rows[row_words] = rows[row_words + 1] = 0;
  self->starts[0] |= self->place->has_preamble; /* the rest of a row counts as a row here */
  kernels_of(self)->mask_expand(rows, self->starts, self->words, entries);
  size_t words = self->words;
  for (size_t i = 0; i < words; i++) { /* by itself, this loop is vectorised */
    for (unsigned shift = 1; shift < 64; shift *= 2) entries[i] ^= entries[i] << shift;
  }
  for (size_t i = 1; i < words; i++) entries[i] ^= -(entries[i - 1] >> 63);
  mini_mask_trim(entries, self->entries);
}

/* Appends the nesting of `kept` entries, which `keep` names. */
static mini_status append_levels(mini_open_chunk *self, const uint64_t *keep, uint64_t kept,
                                 const mini_target *target) {
  size_t words = mini_ceil_div(self->entries, 64);
  mini_planes_compact(kernels_of(self), &self->rep, keep, words);
  mini_planes_compact(kernels_of(self), &self->def, keep, words);
  return mini_unshred_planes(&self->worker->work, &self->reader->stored->nesting, &self->rep,
                             &self->def, (mini_range){0, kept}, target->leaf);
}

/* `keep` is a mask over the chunk's rows, and is overwritten. */
static mini_status append_lists(mini_open_chunk *self, uint64_t *keep, const mini_target *target) {
  if (self->entries == 0) return MINI_OK;
  const mini_kernels *kernels = kernels_of(self);
  uint64_t entries[MINI_WINDOW_WORDS];
  spread_over_entries(self, keep, entries);
  MINI_TRY(append_levels(self, entries, kernels->mask_count(entries, self->words), target));
  if (self->values.count == 0) return MINI_OK;
  kernels->mask_compress(entries, self->visible, self->words, keep);
  return mini_chunk_pick(&self->worker->work, self->reader->decoder, &self->values,
                         (mini_range){0, self->values.count}, keep, target->values);
}

static mini_status append_window(mini_open_chunk *self, mini_rows rows, mini_range window,
                                 const mini_target *target) {
  uint64_t keep[MINI_WINDOW_WORDS];
  mini_rows_to_mask(rows, window, keep);
  uint64_t kept = kernels_of(self)->mask_count(keep, mini_ceil_div(mini_range_size(window), 64));
  if (kept == mini_range_size(window)) return append_range(self, window, target);
  if (self->rep.words) return append_lists(self, keep, target);
  MINI_TRY(append_levels(self, keep, kept, target));
  uint64_t first = self->place->first_row;
  return mini_chunk_pick(&self->worker->work, self->reader->decoder, &self->values,
                         (mini_range){window.start - first, window.stop - first}, keep,
                         target->values);
}

mini_status mini_miniblock_append(mini_open_chunk *chunk, mini_rows rows,
                                  const mini_target *target) {
  mini_range held = mini_chunk_rows(chunk->place);
  if (!rows.mask && (rows.count <= MOST_RANGES || mini_range_size(held) > MINI_WINDOW_ROWS)) {
    for (size_t i = 0; i < rows.count; i++) MINI_TRY(append_range(chunk, rows.ranges[i], target));
    return MINI_OK;
  }
  if (chunk->rep.words || chunk->def.words) return append_window(chunk, rows, held, target);
  for (mini_range window = {held.start, held.start};
       mini_rows_next_window(&rows, held.stop, MINI_WINDOW_ROWS, &window);) {
    MINI_TRY(append_window(chunk, rows, window, target));
  }
  return MINI_OK;
}
