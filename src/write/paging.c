#include "write/paging.h"

#include "base/hash.h"
#include "choice/dictionary.h"

typedef struct load {
  uint64_t bytes;
  uint64_t entries;
} load;

static const mini_view *descend(const mini_view *batch, const mini_field *field, mini_range *slots,
                                uint64_t *lists) {
  if (field == batch->field) return batch;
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
  return mini_page_weight(found.bytes, found.entries);
}

/* Sizing views means reading them all, which was done once when the part was added. */
static load load_of_part(const mini_part *part, const mini_field *leaf) {
  mini_segment all = part->segment;
  if (all.batch->field == leaf && leaf->view) return (load){part->bytes, mini_range_size(all.rows)};
  return load_of(all.batch, leaf, all.rows);
}

static load load_of_column(const mini_parts *parts, const mini_field *leaf, uint64_t *weight) {
  load total = {0, 0};
  for (size_t i = 0; i < mini_parts_count(parts); i++) {
    load found = load_of_part(mini_part_at(parts, i), leaf);
    total = (load){total.bytes + found.bytes, total.entries + found.entries};
    *weight += mini_page_weight(found.bytes, found.entries);
  }
  return total;
}

uint64_t mini_column_cost(const mini_parts *parts, const mini_field *leaf) {
  uint64_t weight = 0;
  load_of_column(parts, leaf, &weight);
  return mini_encoding_cost(leaf, weight);
}

/* The end of the most of `rows` that weigh no more than `room`; not all of them do. */
static uint64_t rows_within(const mini_view *batch, const mini_field *leaf, mini_range rows,
                            uint64_t room) {
  uint64_t start = rows.start;
  uint64_t stop = rows.stop;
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
  const mini_parts *parts;
  const mini_field *leaf;
  mini_buffer *jobs;
  uint64_t target;
  mini_page_job job; /* being filled */
  uint64_t weight;
  const mini_view *dictionary; /* the job's latest */
  uint64_t dictionary_entries; /* at most, once the job's are merged */
  uint64_t dictionary_bytes;
  mini_dictionaries *dictionaries; /* NULL unless the leaf is a dictionary */
} cutter;

/* Takes a value from a random place in each of many equal stretches of the column. */
static mini_status sample_column(const cutter *self, uint64_t entries, mini_buffer *table,
                                 mini_tally *tally) {
  MINI_TRY(mini_tally_begin(tally, table, MINI_COLUMN_SAMPLES));
  uint64_t stretch = mini_ceil_div(entries, MINI_COLUMN_SAMPLES);
  mini_bytes staged[MINI_STAGED_SAMPLES];
  size_t count = 0; /* of those */
  uint64_t taken = 0;
  uint64_t place = 0;
  uint64_t passed = 0; /* values, in the parts before */
  for (size_t i = 0; i < mini_parts_count(self->parts); i++) {
    mini_segment part = mini_part_at(self->parts, i)->segment;
    mini_range slots = part.rows;
    const mini_view *values = descend(part.batch, self->leaf, &slots, &(uint64_t){0});
    while (place - passed < mini_range_size(slots)) {
      uint64_t slot = slots.start + (place - passed);
      if (mini_view_is_valid(values, slot)) staged[count++] = mini_view_bytes(values, slot);
      if (count == MINI_STAGED_SAMPLES) mini_tally_add(tally, staged, count);
      count %= MINI_STAGED_SAMPLES;
      taken++;
      place = taken * stretch + mini_hash_mix(taken, 0) % stretch;
    }
    passed += mini_range_size(slots);
  }
  mini_tally_add(tally, staged, count);
  return MINI_OK;
}

/* A dictionary decides: the pages are large if all could share one, and small enough to keep the
 * threads busy if none would have one. */
static mini_status choose_page_bytes(const cutter *self, load total,
                                     const mini_page_request *request, uint64_t *out) {
  const mini_field *leaf = self->leaf;
  mini_page_sizes sizes = request->sizes;
  uint64_t average = total.bytes / mini_max(total.entries, 1);
  uint64_t usual = *out = mini_page_bytes(leaf, average, sizes.usual);
  if (self->dictionaries) {
    *out = mini_bytes_beside_dictionaries(usual, sizes.largest,
                                          mini_dictionaries_size(self->dictionaries));
    return MINI_OK;
  }
  uint64_t shared = mini_page_bytes_to_share(leaf, request->hints, request->cost_of_all, usual);
  bool searchable = leaf->kind == MINI_KIND_BINARY || leaf->kind == MINI_KIND_FIXED;
  if (!searchable || !mini_may_get_dictionary(leaf, request->hints)) {
    *out = shared;
    return MINI_OK;
  }
  bool may_grow =
      mini_are_wide_strings(leaf, average) && mini_min(total.bytes, sizes.largest) > usual;
  if (!may_grow && shared >= mini_min(usual, total.bytes)) return MINI_OK;
  mini_buffer table = mini_buffer_empty(self->jobs->context);
  mini_tally sample;
  MINI_TRY(sample_column(self, total.entries, &table, &sample));
  mini_buffer_free(&table);
  if (may_grow && mini_repeats_deserve_large_pages(&sample, total.entries, average)) {
    *out = sizes.largest;
  } else if (mini_seems_unique(&sample)) {
    *out = shared;
  }
  return MINI_OK;
}

/* Some slack, so that rounding never leaves a runt at the end. */
static mini_status set_target(cutter *self, const mini_page_request *request) {
  uint64_t weight = 0;
  uint64_t page_bytes = 0;
  MINI_TRY(choose_page_bytes(self, load_of_column(self->parts, self->leaf, &weight), request,
                             &page_bytes));
  self->target = UINT64_MAX;
  if (weight <= page_bytes) return MINI_OK;
  uint64_t each = mini_ceil_div(weight, mini_ceil_div(weight, page_bytes));
  self->target = each + each / 256;
  return MINI_OK;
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
  if (before == entries) return MINI_OK;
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

/* A dictionary is stored only by a page that has values. */
static void note_stored(const cutter *self, const mini_view *batch, mini_range rows) {
  const mini_view *keys = descend(batch, self->leaf, &rows, &(uint64_t){0});
  if (mini_view_nulls(keys, rows) == mini_range_size(rows)) return;
  self->dictionaries->stored = (mini_stored_entries){keys->children, keys->children->length};
}

static mini_status cut_part(cutter *self, size_t index) {
  mini_segment part = mini_part_at(self->parts, index)->segment;
  for (mini_range left = part.rows; left.start < left.stop;) {
    if (self->dictionaries) MINI_TRY(admit_dictionary(self, part.batch));
    if (self->job.rows == 0) {
      self->job.first_part = index;
      self->job.first_row = left.start - part.rows.start;
      if (self->dictionaries) self->job.stored = self->dictionaries->stored;
    }
    uint64_t room = self->target - mini_min(self->weight, self->target);
    uint64_t weight = self->target == UINT64_MAX ? 0 : weight_of(part.batch, self->leaf, left);
    uint64_t stop = weight <= room ? left.stop : rows_within(part.batch, self->leaf, left, room);
    if (stop == left.start && self->job.rows == 0) stop++;
    if (self->dictionaries) note_stored(self, part.batch, (mini_range){left.start, stop});
    self->job.rows += stop - left.start;
    self->weight += weight;
    if (weight > room) MINI_TRY(end_job(self));
    left.start = stop;
  }
  return MINI_OK;
}

mini_status mini_cut_pages(const mini_parts *parts, const mini_field *leaf,
                           const mini_page_request *request, mini_buffer *jobs) {
  cutter self = {.parts = parts, .leaf = leaf, .jobs = jobs, .job.column = leaf->column};
  if (leaf->kind == MINI_KIND_DICTIONARY) self.dictionaries = mini_parts_dictionaries(parts, leaf);
  MINI_TRY(set_target(&self, request));
  for (size_t i = 0; i < mini_parts_count(parts); i++) MINI_TRY(cut_part(&self, i));
  return end_job(&self);
}

mini_status mini_job_segments(const mini_parts *parts, const mini_page_job *job,
                              mini_buffer *segments) {
  segments->size = 0;
  uint64_t skipped = job->first_row;
  uint64_t left = job->rows;
  for (size_t i = job->first_part; left > 0; i++, skipped = 0) {
    mini_segment segment = mini_part_at(parts, i)->segment;
    segment.rows.start += skipped;
    segment.rows.stop = mini_min(segment.rows.stop, segment.rows.start + left);
    MINI_TRY(mini_buffer_append(segments, &segment, sizeof segment));
    left -= mini_range_size(segment.rows);
  }
  return MINI_OK;
}
