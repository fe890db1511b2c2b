/* Row ids are a list of segments, and every later manifest repeats them, so their size matters.
 * Appends give ranges. Compaction gives ascending ids with gaps, which suit a bitmap. An upsert
 * gives ids in the order of its input, which only an array can hold. */
#include "dataset/change/lineage.h"

#include "dataset/numbers.h"

enum { SEQUENCE_ITEM = 1, RUN_SPAN = 1, RUN_VERSION = 2 };
enum { SEGMENT_RANGE = 1, SEGMENT_BITMAP = 3, SEGMENT_ARRAY = 5 };
enum { RANGE_START = 1, RANGE_END = 2, RANGE_BITS = 3 };
enum { ARRAY_OF_16 = 1, ARRAY_OF_32 = 2, ARRAY_OF_64 = 3, ARRAY_BASE = 1, ARRAY_VALUES = 2 };

enum {
  LEAST_STRETCH = 8, /* fewer ids take less room in an array than in a segment of their own */
  WIDEST_GAP = 128,  /* past this, a bitmap's zeros cost more than a new segment */
  LEAST_RANGE = 256  /* and past this, its ones do */
};

/* Puts a U64Segment as field `number`. With `ids`, it has only those of the range. */
static void put_range(mini_packer *to, uint32_t number, mini_range range, const uint64_t *ids) {
  size_t segment = mini_put_begin(to, number);
  size_t kind = mini_put_begin(to, ids ? SEGMENT_BITMAP : SEGMENT_RANGE);
  mini_put_uint(to, RANGE_START, range.start);
  mini_put_uint(to, RANGE_END, range.stop);
  if (ids) {
    size_t bits = mini_put_begin(to, RANGE_BITS);
    mini_put_zeros(to, mini_ceil_div(mini_range_size(range), 8));
    for (uint64_t bit = 0; to->status == MINI_OK && bit + 1 < mini_range_size(range); ids++) {
      bit = *ids - range.start;
      to->buffer.data[bits + bit / 8] |= (uint8_t)(1U << bit % 8);
    }
    mini_put_end(to, bits);
  }
  mini_put_end(to, kind);
  mini_put_end(to, segment);
}

static void put_array(mini_packer *to, const uint64_t *ids, uint64_t count) {
  if (count == 0) return;
  uint64_t least = UINT64_MAX;
  uint64_t most = 0;
  for (uint64_t i = 0; i < count; i++) {
    least = mini_min(least, ids[i]);
    most = mini_max(most, ids[i]);
  }
  uint32_t form = most - least <= UINT16_MAX   ? ARRAY_OF_16
                  : most - least <= UINT32_MAX ? ARRAY_OF_32
                                               : ARRAY_OF_64;
  uint64_t base = form == ARRAY_OF_64 ? 0 : least;
  size_t segment = mini_put_begin(to, SEQUENCE_ITEM);
  size_t kind = mini_put_begin(to, SEGMENT_ARRAY);
  size_t array = mini_put_begin(to, form);
  if (base) mini_put_uint(to, ARRAY_BASE, base);
  size_t values = mini_put_begin(to, ARRAY_VALUES);
  for (uint64_t i = 0; i < count; i++) mini_put_raw(to, &(uint64_t){ids[i] - base}, 1U << form);
  mini_put_end(to, values);
  mini_put_end(to, array);
  mini_put_end(to, kind);
  mini_put_end(to, segment);
}

/* How many ids, from the first, are one long range or else ascend by small steps. */
static uint64_t stretch_length(const uint64_t *ids, uint64_t count) {
  uint64_t range_start = 0;
  for (uint64_t i = 1; i < count; i++) {
    bool adjacent = ids[i] == ids[i - 1] + 1;
    if (adjacent && range_start > 0 && i - range_start >= LEAST_RANGE) return range_start;
    if (adjacent) continue;
    if (ids[i] <= ids[i - 1] || ids[i] - ids[i - 1] > WIDEST_GAP) return i;
    if (range_start == 0 && i >= LEAST_RANGE) return i;
    range_start = i;
  }
  return count;
}

void mini_put_row_ids(mini_packer *to, const uint64_t *ids, uint64_t rows) {
  size_t begun = mini_put_begin(to, FRAGMENT_ROW_IDS);
  uint64_t done = 0;
  for (uint64_t at = 0, count = 0; at < rows; at += count) {
    count = stretch_length(ids + at, rows - at);
    if (count < LEAST_STRETCH) continue;
    put_array(to, ids + done, at - done);
    mini_range range = {ids[at], ids[at + count - 1] + 1};
    put_range(to, SEQUENCE_ITEM, range, mini_range_size(range) == count ? NULL : ids + at);
    done = at + count;
  }
  put_array(to, ids + done, rows - done);
  mini_put_end(to, begun);
}

void mini_put_row_id_range(mini_packer *to, mini_range ids) {
  size_t begun = mini_put_begin(to, FRAGMENT_ROW_IDS);
  put_range(to, SEQUENCE_ITEM, ids, NULL);
  mini_put_end(to, begun);
}

static void put_run(mini_packer *to, mini_range rows, uint64_t version) {
  size_t begun = mini_put_begin(to, SEQUENCE_ITEM);
  put_range(to, RUN_SPAN, rows, NULL);
  mini_put_uint(to, RUN_VERSION, version);
  mini_put_end(to, begun);
}

void mini_put_versions(mini_packer *to, uint32_t number, const uint64_t *versions, uint64_t rows) {
  size_t begun = mini_put_begin(to, number);
  for (mini_range run = {0, 0}; run.start < rows; run.start = run.stop) {
    while (run.stop < rows && versions[run.stop] == versions[run.start]) run.stop++;
    put_run(to, run, versions[run.start]);
  }
  mini_put_end(to, begun);
}

void mini_put_one_version(mini_packer *to, uint32_t number, uint64_t version, uint64_t rows) {
  size_t begun = mini_put_begin(to, number);
  put_run(to, (mini_range){0, rows}, version);
  mini_put_end(to, begun);
}
