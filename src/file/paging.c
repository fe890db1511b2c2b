#include "file/paging.h"

#include "codec/hash.h"

enum {
  ENTRY_WEIGHT = 2, /* so that a page's levels are bounded too */
  STRING_COST = 4,  /* to encode, against as many bytes of numbers */
  LONG_STRING_BYTES = 1024,
  /* Long strings gain nothing from large pages and are slow to compress, so threads share them out
   * in smaller ones. */
  LONG_STRING_PAGE_DIVISOR = 8,
  /* Wide strings that repeat make a dictionary, which every page would store again. */
  WIDE_STRING_BYTES = 256,
  FEWEST_REPEATS = 8,
  MOST_REPEATED_BYTES = 4 << 20,
  MOST_REPEATED_ITEMS = 3000, /* more repeat too seldom for codec/choice.c to allow that size */
  SEEN_BITS = 16,
  HASHED_BYTES = 32
};

typedef struct load {
  uint64_t bytes;
  uint64_t entries;
} load;

static const mini_view *descend(const mini_view *batch, const mini_field *field, mini_range *slots,
                                uint64_t *lists) {
  if (!field->parent) return batch;
  const mini_view *parent = descend(batch, field->parent, slots, lists);
  if (field->parent->kind == MINI_KIND_LIST) *lists += mini_range_size(*slots);
  if (slots->start < slots->stop) *slots = mini_view_child_range(parent, *slots);
  return &parent->children[field - field->parent->children];
}

static load load_of(const mini_view *batch, const mini_field *leaf, mini_range slots) {
  uint64_t lists = 0;
  const mini_view *view = descend(batch, leaf, &slots, &lists);
  return (load){mini_view_size(view, slots), lists + mini_range_size(slots)};
}

static uint64_t weight_of(const mini_view *batch, const mini_field *leaf, mini_range rows) {
  load found = load_of(batch, leaf, rows);
  return mini_max(found.bytes, ENTRY_WEIGHT * found.entries);
}

static load load_of_column(const mini_held *held, const mini_field *leaf, uint64_t *weight) {
  load total = {0, 0};
  for (size_t i = 0; i < mini_held_count(held); i++) {
    const mini_view *batch = mini_held_view(held, i);
    load found = load_of(batch, leaf, (mini_range){0, batch->length});
    total = (load){total.bytes + found.bytes, total.entries + found.entries};
    *weight += mini_max(found.bytes, ENTRY_WEIGHT * found.entries);
  }
  return total;
}

uint64_t mini_column_cost(const mini_held *held, const mini_field *leaf) {
  uint64_t weight = 0;
  load_of_column(held, leaf, &weight);
  return leaf->kind == MINI_KIND_BINARY ? weight * STRING_COST : weight;
}

/* The end of the most rows from `start` that weigh no more than `room`; not all of them do. */
static uint64_t rows_within(const mini_view *batch, const mini_field *leaf, uint64_t start,
                            uint64_t room) {
  uint64_t stop = batch->length;
  while (stop - start > 1) {
    uint64_t middle = start + (stop - start) / 2;
    uint64_t weight = weight_of(batch, leaf, (mini_range){start, middle});
    if (weight <= room) {
      room -= weight;
      start = middle;
    } else {
      stop = middle;
    }
  }
  return start;
}

typedef struct cutter {
  const mini_held *held;
  const mini_field *leaf;
  mini_buffer *jobs;
  uint64_t target;
  mini_page_job job; /* being filled */
  uint64_t weight;
  const mini_view *dictionary; /* the job's latest */
  uint64_t dictionary_entries; /* at most, once the job's are merged */
  uint64_t dictionary_bytes;
} cutter;

/* From its size, its middle and its ends. A false match only makes a page larger. */
static uint64_t rough_hash(mini_bytes value) {
  size_t part = mini_min(value.size, HASHED_BYTES);
  uint64_t hash = value.size;
  for (size_t i = 0; i < 3; i++) {
    hash = mini_hash_mix(hash, mini_hash_bytes(value.data + (value.size - part) / 2 * i, part));
  }
  return hash;
}

/* Whether every `step`th of the held strings seems to be one of at most `most` values. Among
 * many nulls the sample is thin, so it must also show repeats. */
static bool are_few(const cutter *self, uint64_t step, uint64_t most) {
  uint64_t seen[(1 << SEEN_BITS) / 64] = {0};
  uint64_t distinct = 0;
  uint64_t repeats = 0;
  for (size_t i = 0; i < mini_held_count(self->held); i++) {
    const mini_view *batch = mini_held_view(self->held, i);
    mini_range slots = {0, batch->length};
    const mini_view *values = descend(batch, self->leaf, &slots, &(uint64_t){0});
    for (uint64_t slot = slots.start; slot < slots.stop; slot += step) {
      if (!mini_view_is_valid(values, slot)) continue;
      uint64_t bit = rough_hash(mini_view_bytes(values, slot)) >> (64 - SEEN_BITS);
      bool known = seen[bit / 64] >> bit % 64 & 1;
      distinct += !known;
      repeats += known;
      seen[bit / 64] |= (uint64_t)1 << bit % 64;
      if (distinct > most) return false;
    }
  }
  return repeats > distinct;
}

static uint64_t page_bytes_for(const cutter *self, load total, mini_page_sizes sizes) {
  uint64_t average = total.bytes / mini_max(total.entries, 1);
  if (self->leaf->kind != MINI_KIND_BINARY || average < WIDE_STRING_BYTES) return sizes.usual;
  uint64_t bytes = sizes.usual;
  if (average >= LONG_STRING_BYTES) bytes = mini_ceil_div(bytes, LONG_STRING_PAGE_DIVISOR);
  uint64_t most = mini_min(total.entries / FEWEST_REPEATS, MOST_REPEATED_BYTES / average);
  most = mini_min(most, MOST_REPEATED_ITEMS);
  bool matters = total.bytes > bytes && sizes.of_repeats > bytes;
  uint64_t step = total.entries / (FEWEST_REPEATS * most + 1) | 1;
  return matters && are_few(self, step, most) ? sizes.of_repeats : bytes;
}

/* Some slack, so that rounding never leaves a runt at the end. */
static uint64_t target_weight(const cutter *self, mini_page_sizes sizes) {
  uint64_t weight = 0;
  load total = load_of_column(self->held, self->leaf, &weight);
  uint64_t page_bytes = page_bytes_for(self, total, sizes);
  if (weight <= page_bytes) return UINT64_MAX;
  uint64_t each = mini_ceil_div(weight, mini_ceil_div(weight, page_bytes));
  return each + each / 256;
}

static mini_status end_job(cutter *self) {
  mini_page_job *job = &self->job;
  if (job->rows) MINI_TRY(mini_buffer_append(self->jobs, job, sizeof *job));
  job->rows_before += job->rows;
  job->rows = self->weight = 0;
  self->dictionary = NULL;
  return MINI_OK;
}

/* A page has one dictionary, so a batch with another joins it only if the two can be merged. */
static mini_status admit_dictionary(cutter *self, const mini_view *batch) {
  const mini_view *entries = mini_view_of(batch, self->leaf)->children;
  const mini_view *before = self->dictionary;
  self->dictionary = entries;
  if (before && (entries->repeated || mini_view_equal(before, entries))) return MINI_OK;
  uint64_t bytes = mini_view_size(entries, (mini_range){0, entries->length});
  self->dictionary_entries += entries->length;
  self->dictionary_bytes += bytes;
  if (before && !self->leaf->ordered && self->dictionary_bytes <= INT32_MAX &&
      self->dictionary_entries <= mini_field_key_capacity(self->leaf)) {
    return MINI_OK;
  }
  MINI_TRY(end_job(self));
  self->dictionary = entries;
  self->dictionary_entries = entries->length;
  self->dictionary_bytes = bytes;
  return MINI_OK;
}

static mini_status cut_batch(cutter *self, size_t index) {
  const mini_view *batch = mini_held_view(self->held, index);
  assert(batch->length > 0); /* or `repeated` might refer to a dictionary that was never admitted */
  for (uint64_t row = 0; row < batch->length;) {
    if (self->leaf->kind == MINI_KIND_DICTIONARY) MINI_TRY(admit_dictionary(self, batch));
    if (self->job.rows == 0) {
      self->job.first_batch = index;
      self->job.first_row = row;
    }
    uint64_t room = self->target - mini_min(self->weight, self->target);
    uint64_t weight = self->target == UINT64_MAX
                          ? 0
                          : weight_of(batch, self->leaf, (mini_range){row, batch->length});
    uint64_t stop = weight <= room ? batch->length : rows_within(batch, self->leaf, row, room);
    if (stop == row && self->job.rows == 0) stop++;
    self->job.rows += stop - row;
    self->weight += weight;
    if (weight > room) MINI_TRY(end_job(self));
    row = stop;
  }
  return MINI_OK;
}

mini_status mini_cut_pages(const mini_held *held, const mini_field *leaf, mini_page_sizes sizes,
                           mini_buffer *jobs) {
  cutter self = {.held = held, .leaf = leaf, .jobs = jobs, .job.column = leaf->column};
  self.target = target_weight(&self, sizes);
  for (size_t i = 0; i < mini_held_count(held); i++) MINI_TRY(cut_batch(&self, i));
  return end_job(&self);
}

mini_status mini_job_segments(const mini_held *held, const mini_page_job *job,
                              mini_buffer *segments) {
  segments->size = 0;
  uint64_t row = job->first_row;
  uint64_t left = job->rows;
  for (size_t i = job->first_batch; left > 0; i++, row = 0) {
    const mini_view *batch = mini_held_view(held, i);
    mini_segment segment = {batch, {row, mini_min(batch->length, row + left)}};
    MINI_TRY(mini_buffer_append(segments, &segment, sizeof segment));
    left -= mini_range_size(segment.rows);
  }
  return MINI_OK;
}
