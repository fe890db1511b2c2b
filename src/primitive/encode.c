#include "primitive/encode.h"

#include "base/error.h"
#include "choice/old_readers.h"
#include "codec/value_codec.h"
#include "constant/constant.h"
#include "fullzip/fullzip.h"
#include "kernels/crc32c.h"
#include "miniblock/miniblock.h"
#include "page/tag.h"
#include "primitive/gather.h"
#include "stats/statistics.h"

typedef struct encoder {
  mini_workspace *work;
  const mini_column_settings *settings;
  mini_shred_request request;
  const mini_page_rows *rows;
  uint64_t longest; /* value, as far as is known */
  mini_chunk_demand demand;
  mini_distinct distinct; /* of all the values, if a page made a dictionary of them */
  mini_encoded *out;
} encoder;

static uint64_t chunk_budget(const encoder *self, const mini_nesting *nesting) {
  return mini_miniblock_level_budget(nesting, self->settings->format, self->longest);
}

/* Values that fit no chunk go to full-zip, where the plan plays no part, or into a dictionary,
 * which leaves their indices for the chunks. */
static uint64_t plan_budget(const mini_nesting *nesting, const void *state) {
  const encoder *self = state;
  uint64_t budget = chunk_budget(self, nesting);
  return budget ? budget
                : mini_miniblock_level_budget(nesting, self->settings->format, sizeof(uint32_t));
}

static mini_status shred(encoder *self) {
  mini_levels_free(&self->out->levels);
  return mini_shred(self->work, &self->request, &self->out->arena, &self->out->levels);
}

/* Some of what the levels should have been made for shows only in the values or in the plan. Making
 * them again is rare, and leaves the values as they are. */
static mini_status settle_levels(encoder *self, bool zipped) {
  const mini_levels *levels = &self->out->levels;
  if (!levels->rep) return MINI_OK;
  if (!zipped && plan_budget(&levels->nesting, self) < levels->budget) MINI_TRY(shred(self));
  /* Lance fails on a fixed-width full-zip page that declares fewer nulls than its neighbours. */
  zipped |= levels->plan.kind == MINI_PLAN_UNSPLITTABLE_OVER_BUDGET;
  if (!zipped || self->request.declare_all_nulls ||
      self->settings->leaf->kind == MINI_KIND_BINARY) {
    return MINI_OK;
  }
  self->request.declare_all_nulls = true;
  return shred(self);
}

/* Copies values that lie in several strands together. */
static mini_status join(mini_encoded *out, mini_rope *values) {
  if (values->strand_count == 1) return MINI_OK;
  mini_view all;
  MINI_TRY(mini_rope_window(out->arena.context, values, (mini_range){0, values->length}, &out->copy,
                            &all));
  *values = out->values = mini_rope_of(&all);
  return MINI_OK;
}

static uint64_t nulls_in(const mini_rope *values) {
  if (values->strand_count > 1) return 0;
  return mini_view_nulls(mini_rope_whole(values), (mini_range){0, values->length});
}

static mini_page_input input_for(encoder *self, const mini_piece *piece) {
  mini_rope values = self->out->values;
  bool is_all = mini_range_size(piece->values) == values.length;
  if (!is_all) {
    mini_view some = mini_view_slice(mini_rope_whole(&values), piece->values.start,
                                     mini_range_size(piece->values));
    values = mini_rope_of(&some);
  }
  return (mini_page_input){.work = self->work,
                           .arena = &self->out->arena,
                           .levels = &self->out->levels,
                           .piece = piece,
                           .values = values,
                           .nulls = nulls_in(&values),
                           .hints = &self->settings->hints,
                           .format = self->settings->format,
                           .checksums = self->settings->checksums,
                           .threads = self->rows->threads,
                           .distinct = is_all && values.length ? &self->distinct : NULL};
}

static mini_status refuse_row(const encoder *self, const mini_piece *piece) {
  const mini_field *leaf = self->settings->leaf;
  const char *remedy = "give the row fewer null or empty lists";
  if (leaf->kind == MINI_KIND_DICTIONARY) remedy = "cast the dictionary to the type of its values";
  if (mini_values_can_zip(leaf, MINI_FORMAT_2_2)) remedy = "version \"2.2\" can hold the row";
  return mini_fail(self->work->err, MINI_UNSUPPORTED,
                   "row %" PRIu64 " has %" PRIu64
                   " levels and too few values to cut them into chunks"
                   " (the budget is %" PRIu64 " levels), and full-zip cannot hold its values; %s",
                   self->rows->first_row + piece->rows.start, mini_range_size(piece->levels),
                   self->out->levels.budget, remedy);
}

/* Whether a batch gave the page a dictionary with entries. An all-null page would lose them. */
static bool has_categories(const mini_page_input *input) {
  if (input->values.field->kind != MINI_KIND_DICTIONARY || input->values.length == 0) return false;
  const mini_value_run *runs = (const mini_value_run *)input->levels->runs.data;
  for (size_t i = 0; i < input->levels->runs.size / sizeof *runs; i++) {
    const mini_view *entries = runs[i].leaf->children;
    if (mini_view_nulls(entries, (mini_range){0, entries->length}) < entries->length) return true;
  }
  return false;
}

static bool suits_all_null(const mini_page_input *input) {
  return input->nulls == input->values.length && !has_categories(input) &&
         mini_readers_take_all_null(mini_page_length(input), mini_range_size(input->piece->levels));
}

static bool suits_constant(const encoder *self, const mini_page_input *input) {
  return mini_prefers_constant(self->settings, &input->values, input->levels->def != NULL);
}

static mini_status encode_planned(const encoder *self, const mini_page_input *input,
                                  mini_encoded_page *page) {
  if (input->piece->over_budget) {
    if (mini_values_can_zip(self->settings->leaf, input->format))
      return mini_fullzip_encode(input, page);
    if (input->nulls == input->values.length) return mini_all_null_encode(input, page);
    return refuse_row(self, input->piece);
  }
  if (suits_all_null(input)) return mini_all_null_encode(input, page);
  if (suits_constant(self, input)) return mini_constant_encode(input, page);
  return mini_miniblock_encode(input, self->demand, page);
}

static mini_status encode_wide(const encoder *self, const mini_page_input *input,
                               mini_encoded_page *page) {
  const mini_column_settings *settings = self->settings;
  if (suits_all_null(input)) return mini_all_null_encode(input, page);
  if (suits_constant(self, input)) return mini_constant_encode(input, page);
  if (settings->leaf->child_count == 0 && settings->hints.layout != MINI_WANT_FULLZIP &&
      input->levels->plan.kind == MINI_PLAN_FITS) {
    MINI_TRY(mini_miniblock_encode(input, MINI_DICTIONARY_IF_IT_PAYS, page));
    if (page->buffer_count) return MINI_OK;
  }
  mini_page_input joined = *input;
  MINI_TRY(join(self->out, &joined.values));
  return mini_fullzip_encode(&joined, page);
}

/* The page means nothing, and is the same at any depth. */
mini_layout mini_empty_struct_layout(void) {
  static const uint8_t one_nullable_layer[] = {MINI_LAYER_NULLABLE_ITEM};
  return (mini_layout){.kind = MINI_PAGE_CONSTANT, .layers = one_nullable_layer, .layer_count = 1};
}

static mini_status encode_without_values(const encoder *self, const mini_page_input *input,
                                         mini_encoded_page *page) {
  if (self->settings->leaf->kind == MINI_KIND_NULL) return mini_all_null_encode(input, page);
  assert(input->nulls == 0); /* a struct that may have some has a placeholder */
  page->layout = mini_empty_struct_layout();
  return MINI_OK;
}

typedef mini_status (*piece_encoder)(const encoder *, const mini_page_input *, mini_encoded_page *);

static mini_status encode_pieces(encoder *self, const mini_piece *pieces, size_t count,
                                 piece_encoder encode) {
  mini_encoded *out = self->out;
  out->pages = mini_arena_array(&out->arena, count, sizeof *out->pages);
  if (!out->pages) return mini_arena_failure(&out->arena);
  for (size_t i = 0; i < count; i++) {
    mini_encoded_page *page = &out->pages[out->page_count++];
    for (size_t b = 0; b < MINI_MAX_PAGE_BUFFERS; b++)
      page->owned[b] = mini_buffer_empty(self->work->context);
    mini_page_input input = input_for(self, &pieces[i]);
    page->rows = mini_range_size(pieces[i].rows);
    page->decoded_bytes =
        mini_rope_size(&input.values) + 4 * page->rows * out->levels.nesting.max_rep;
    MINI_TRY(encode(self, &input, page));
  }
  return MINI_OK;
}

static mini_status encode_whole(encoder *self, piece_encoder encode) {
  const mini_plan *plan = &self->out->levels.plan;
  mini_piece whole = *mini_plan_piece(plan, mini_plan_count(plan) - 1);
  whole = (mini_piece){{0, whole.rows.stop}, {0, whole.levels.stop}, {0, whole.values.stop}, false};
  return encode_pieces(self, &whole, 1, encode);
}

static mini_status encode_values(encoder *self) {
  mini_encoded *out = self->out;
  const mini_field *leaf = self->settings->leaf;
  if (leaf->kind == MINI_KIND_NULL || (leaf->kind == MINI_KIND_STRUCT && leaf->child_count == 0)) {
    return encode_whole(self, encode_without_values);
  }
  self->longest = mini_longest_value(self->settings, &out->values);
  bool fits = chunk_budget(self, &out->levels.nesting) != 0;
  bool keyed = !fits && mini_prefers_keys(leaf);
  if (keyed) self->demand = MINI_DICTIONARY_ALWAYS;
  bool zipped = !keyed && mini_prefers_fullzip(self->settings, &out->values,
                                               out->value_count - out->null_count, fits);
  if (!fits && !zipped && !keyed) {
    return mini_fail(
        self->work->err, MINI_UNSUPPORTED,
        "values of %" PRIu64 " bytes fit in no chunk, and full-zip cannot hold this type%s",
        self->longest,
        self->settings->format == MINI_FORMAT_2_1 ? "; version \"2.2\" has larger chunks" : "");
  }
  MINI_TRY(settle_levels(self, zipped));
  if (zipped) return encode_whole(self, encode_wide);
  const mini_plan *plan = &out->levels.plan;
  if (plan->kind != MINI_PLAN_FITS) MINI_TRY(join(out, &out->values));
  return encode_pieces(self, mini_plan_piece(plan, 0), mini_plan_count(plan), encode_planned);
}

static void release_input(mini_encoded *out) {
  mini_levels_free(&out->levels);
  for (size_t i = 0; i < out->page_count; i++) {
    if (out->pages[i].borrows_values) return;
  }
  mini_array_free(out->copy);
  out->copy = NULL;
}

static mini_status checksum_blobs(mini_encoded *out) {
  uint32_t *crcs = mini_arena_array(&out->arena, out->values.length, sizeof *crcs);
  if (!crcs) return mini_arena_failure(&out->arena);
  uint64_t digest = 0;
  for (uint64_t i = 0; i < out->values.length; i++) {
    mini_bytes value = mini_rope_value(&out->values, i);
    crcs[i] = mini_crc32c(out->arena.context->cpu, 0, value.data, value.size);
    digest = mini_tag_digest(digest, crcs[i]);
  }
  out->blob_checksums = crcs;
  out->blob_tag = mini_tag_of(digest);
  return MINI_OK;
}

/* A dictionary's indices are quicker to go through than its values. */
static mini_status make_zones(const encoder *self) {
  mini_encoded *out = self->out;
  const mini_distinct *distinct = &self->distinct;
  if (!distinct->items) return mini_zones_append(self->work->context, &out->values, &out->zones);
  mini_view items = mini_array_flat_view(distinct->items);
  return mini_zones_append_indexed(self->work->context, &out->values, &items,
                                   distinct->indices.data, distinct->width, &out->zones);
}

static mini_status encode(encoder *self) {
  mini_encoded *out = self->out;
  const mini_column_settings *settings = self->settings;
  MINI_TRY(shred(self));
  MINI_TRY(mini_gather_values(self->work, settings->leaf, &out->levels, self->rows->stored,
                              &out->arena, &out->copy, &out->values));
  out->value_count = out->values.length;
  out->null_count = nulls_in(&out->values);
  bool blobs = settings->leaf->storage == MINI_STORED_BLOB;
  if (!blobs) MINI_TRY(encode_values(self));
  if (settings->statistics) MINI_TRY(make_zones(self));
  if (blobs) return settings->checksums ? checksum_blobs(out) : MINI_OK;
  release_input(out);
  return MINI_OK;
}

mini_status mini_encode_pages(mini_workspace *work, const mini_column_settings *settings,
                              const mini_page_rows *rows, mini_encoded *out) {
  *out = (mini_encoded){.arena = mini_arena_empty(work->context),
                        .zones = mini_buffer_empty(work->context)};
  encoder self = {.work = work,
                  .settings = settings,
                  .request = {.leaf = settings->leaf,
                              .segments = rows->segments,
                              .segment_count = rows->segment_count,
                              .declare_all_nulls =
                                  mini_readers_need_all_nulls(settings->leaf, settings->format),
                              .budget = plan_budget,
                              .budget_state = &self},
                  .rows = rows,
                  .longest = mini_expected_longest(settings->leaf),
                  .out = out};
  mini_status status = encode(&self);
  mini_distinct_free(&self.distinct);
  if (status != MINI_TOO_BIG) return status;
  return mini_fail(work->err, MINI_UNSUPPORTED,
                   "from row %" PRIu64
                   " on, a page would pass 2 GiB of strings; cast to a large type",
                   rows->first_row);
}

void mini_encoded_free(mini_encoded *encoded) {
  for (size_t i = 0; i < encoded->page_count; i++) mini_encoded_page_free(&encoded->pages[i]);
  encoded->page_count = 0;
  release_input(encoded);
  mini_buffer_free(&encoded->zones);
  mini_arena_free(&encoded->arena);
}
