#include "primitive/encode.h"

#include "base/error.h"
#include "codec/value_codec.h"
#include "constant/constant.h"
#include "fullzip/fullzip.h"
#include "miniblock/miniblock.h"
#include "primitive/choose.h"
#include "primitive/gather.h"
#include "stats/statistics.h"

typedef struct encoder {
  mini_workspace *work;
  const mini_column_settings *settings;
  mini_shred_request request;
  uint64_t first_row;
  uint64_t longest; /* value, as far as is known */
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

static mini_page_input input_for(const encoder *self, const mini_piece *piece) {
  const mini_view *values = &self->out->values;
  return (mini_page_input){
      .work = self->work,
      .arena = &self->out->arena,
      .levels = &self->out->levels,
      .piece = piece,
      .values = mini_view_slice(values, piece->values.start, mini_range_size(piece->values)),
      .nulls = mini_view_nulls(values, piece->values),
      .hints = &self->settings->hints,
      .format = self->settings->format,
      .checksums = self->settings->checksums};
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
                   self->first_row + piece->rows.start, mini_range_size(piece->levels),
                   self->out->levels.budget, remedy);
}

/* Lance 0.38 misreads an all-null page in which a row has several entries. */
static bool suits_all_null(const mini_page_input *input) {
  return input->nulls == input->values.length &&
         (input->format != MINI_FORMAT_2_1 ||
          mini_range_size(input->piece->levels) == mini_page_length(input));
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
  if (mini_constant_suits(input)) return mini_constant_encode(input, page);
  return mini_miniblock_encode(input, false, page);
}

static mini_status encode_wide(const encoder *self, const mini_page_input *input,
                               mini_encoded_page *page) {
  const mini_column_settings *settings = self->settings;
  if (suits_all_null(input)) return mini_all_null_encode(input, page);
  if (mini_constant_suits(input)) return mini_constant_encode(input, page);
  if (settings->leaf->child_count == 0 && settings->hints.layout != MINI_WANT_FULLZIP &&
      input->levels->plan.kind == MINI_PLAN_FITS) {
    MINI_TRY(mini_miniblock_encode(input, true, page));
    if (page->buffer_count) return MINI_OK;
  }
  return mini_fullzip_encode(input, page);
}

/* A struct without fields takes a page that means nothing, whatever its depth. */
static mini_status encode_without_values(const encoder *self, const mini_page_input *input,
                                         mini_encoded_page *page) {
  static const uint8_t one_nullable_layer[] = {MINI_LAYER_NULLABLE_ITEM};
  if (self->settings->leaf->kind == MINI_KIND_NULL) return mini_all_null_encode(input, page);
  if (input->nulls) {
    return mini_fail(self->work->err, MINI_UNSUPPORTED,
                     "the format cannot hold a null in or around a struct that has no fields");
  }
  page->layout = mini_page_layout(input, MINI_PAGE_CONSTANT);
  page->layout.layers = one_nullable_layer;
  page->layout.layer_count = 1;
  return MINI_OK;
}

typedef mini_status (*piece_encoder)(const encoder *, const mini_page_input *, mini_encoded_page *);

static mini_status encode_pieces(const encoder *self, const mini_piece *pieces, size_t count,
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
    page->decoded_bytes = mini_view_size(&out->values, pieces[i].values) +
                          4 * page->rows * out->levels.nesting.max_rep;
    MINI_TRY(encode(self, &input, page));
  }
  return MINI_OK;
}

static mini_status encode_whole(const encoder *self, piece_encoder encode) {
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
  bool zipped =
      mini_prefers_fullzip(self->settings, &out->values, out->value_count - out->null_count, fits);
  if (!fits && !zipped) {
    return mini_fail(
        self->work->err, MINI_UNSUPPORTED,
        "values of %" PRIu64 " bytes fit in no chunk, and full-zip cannot hold this type%s",
        self->longest,
        self->settings->format == MINI_FORMAT_2_1 ? "; version \"2.2\" has larger chunks" : "");
  }
  MINI_TRY(settle_levels(self, zipped));
  if (zipped) return encode_whole(self, encode_wide);
  const mini_plan *plan = &out->levels.plan;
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

static mini_status encode(encoder *self) {
  mini_encoded *out = self->out;
  const mini_column_settings *settings = self->settings;
  MINI_TRY(shred(self));
  MINI_TRY(mini_gather_values(self->work, settings->leaf, &out->levels, &out->arena, &out->copy,
                              &out->values));
  out->value_count = out->values.length;
  out->null_count = mini_view_nulls(&out->values, (mini_range){0, out->value_count});
  if (settings->statistics)
    MINI_TRY(mini_zones_append(self->work->context, &out->values, &out->zones));
  if (settings->leaf->storage == MINI_STORED_BLOB) return MINI_OK;
  MINI_TRY(encode_values(self));
  release_input(out);
  return MINI_OK;
}

mini_status mini_encode_pages(mini_workspace *work, const mini_column_settings *settings,
                              const mini_segment *segments, size_t segment_count,
                              uint64_t first_row, mini_encoded *out) {
  *out = (mini_encoded){.arena = mini_arena_empty(work->context),
                        .zones = mini_buffer_empty(work->context)};
  bool old_format = settings->format == MINI_FORMAT_2_1;
  encoder self = {.work = work,
                  .settings = settings,
                  .request = {.leaf = settings->leaf,
                              .segments = segments,
                              .segment_count = segment_count,
                              /* Lance 0.38 needs every page of a list to declare the same. */
                              .declare_all_nulls = old_format && mini_field_in_list(settings->leaf),
                              .budget = plan_budget,
                              .budget_state = &self,
                              .chunk_nested_gaps = old_format},
                  .first_row = first_row,
                  .longest = mini_expected_longest(settings->leaf),
                  .out = out};
  mini_status status = encode(&self);
  if (status != MINI_TOO_BIG) return status;
  return mini_fail(work->err, MINI_UNSUPPORTED,
                   "from row %" PRIu64
                   " on, a page would pass 2 GiB of strings; cast to a large type",
                   first_row);
}

void mini_encoded_free(mini_encoded *encoded) {
  for (size_t i = 0; i < encoded->page_count; i++) mini_encoded_page_free(&encoded->pages[i]);
  encoded->page_count = 0;
  release_input(encoded);
  mini_buffer_free(&encoded->zones);
  mini_arena_free(&encoded->arena);
}
