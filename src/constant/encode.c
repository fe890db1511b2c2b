#include "base/cursor.h"
#include "choice/levels.h"
#include "constant/constant.h"

enum { REP, DEF, VALUE, RUNS }; /* owned buffers */
enum { MOST_INLINE_VALUE_BYTES = 32, MOST_INLINE_RUNS = 32 };

static mini_status add_level_buffer(const mini_page_input *input, const uint16_t *levels, bool raw,
                                    mini_buffer *out, const mini_codec **codec,
                                    uint64_t *stated_count, mini_encoded_page *page) {
  mini_range entries = input->piece->levels;
  uint64_t count = mini_range_size(entries);
  if (levels && raw) {
    MINI_TRY(mini_buffer_append(out, levels + entries.start, count * sizeof *levels));
  } else if (levels) {
    uint64_t cuts[] = {entries.start, entries.stop};
    mini_level_blocks blocks = {
        .levels = levels, .cuts = cuts, .count = 1, .format = input->format, .hints = input->hints};
    MINI_TRY(mini_levels_choose(input->work, &blocks, input->arena, codec));
    MINI_TRY(mini_levels_encode(input->work, *codec, levels + entries.start, count, out));
    *stated_count = count;
  }
  mini_page_add_buffer(input, page, mini_buffer_bytes(out), false);
  return MINI_OK;
}

static uint64_t end_of_run(const uint16_t *levels, uint64_t start, uint64_t stop) {
  enum { STEP = 64 };
  if (!levels) return stop;
  uint64_t at = start + 1;
  while (at + STEP <= stop && memcmp(levels + at - 1, levels + at, STEP * sizeof *levels) == 0)
    at += STEP;
  while (at < stop && levels[at] == levels[start]) at++;
  return at;
}

/* A long stretch of empty rows is a run or two. With those in the layout, a read needs no buffer.
 */
static mini_status inline_runs(const mini_page_input *input, mini_encoded_page *page) {
  const mini_levels *levels = input->levels;
  mini_range entries = input->piece->levels;
  mini_buffer *out = &page->owned[RUNS];
  for (uint64_t at = entries.start, runs = 0; at < entries.stop; runs++) {
    if (runs == MOST_INLINE_RUNS) return MINI_OK;
    uint64_t stop = end_of_run(levels->rep, at, end_of_run(levels->def, at, entries.stop));
    uint8_t run[30];
    uint8_t *end = mini_put_varint(run, levels->rep ? levels->rep[at] : 0);
    end = mini_put_varint(mini_put_varint(end, levels->def ? levels->def[at] : 0), stop - at);
    MINI_TRY(mini_buffer_append(out, run, (uint64_t)(end - run)));
    at = stop;
  }
  page->layout.constant.inline_runs = mini_buffer_bytes(out);
  return MINI_OK;
}

static mini_status add_levels(const mini_page_input *input, bool raw, mini_encoded_page *page) {
  mini_constant_layout *layout = &page->layout.constant;
  MINI_TRY(add_level_buffer(input, input->levels->rep, raw, &page->owned[REP], &layout->rep,
                            &layout->rep_count, page));
  MINI_TRY(add_level_buffer(input, input->levels->def, raw, &page->owned[DEF], &layout->def,
                            &layout->def_count, page));
  return inline_runs(input, page);
}

mini_status mini_all_null_encode(const mini_page_input *input, mini_encoded_page *page) {
  page->layout = mini_page_layout(input, MINI_PAGE_CONSTANT);
  if (page->layout.layer_count == 1) return MINI_OK;
  return add_levels(input, input->format == MINI_FORMAT_2_1, page);
}

static mini_status add_value_buffer(const mini_page_input *input, mini_bytes value,
                                    mini_encoded_page *page) {
  const mini_field *field = input->values.field;
  mini_buffer *out = &page->owned[VALUE];
  if (field->kind == MINI_KIND_BINARY) {
    uint32_t header[] = {2, 2 * field->width, (uint32_t)value.size};
    uint64_t end = value.size;
    MINI_TRY(mini_buffer_append(out, header, sizeof header));
    MINI_TRY(mini_buffer_append_zeros(out, field->width));
    MINI_TRY(mini_buffer_append(out, &end, field->width));
  } else {
    uint32_t header[] = {1, (uint32_t)value.size};
    MINI_TRY(mini_buffer_append(out, header, sizeof header));
  }
  MINI_TRY(mini_buffer_append(out, value.data, value.size));
  mini_page_add_buffer(input, page, mini_buffer_bytes(out), false);
  return MINI_OK;
}

mini_status mini_constant_encode(const mini_page_input *input, mini_encoded_page *page) {
  static const uint8_t booleans[] = {0, 1};
  const mini_view *values = &mini_rope_strand(&input->values, 0)->values;
  page->layout = mini_page_layout(input, MINI_PAGE_CONSTANT);
  mini_constant_layout *layout = &page->layout.constant;
  mini_bytes value = values->field->kind == MINI_KIND_BOOL
                         ? (mini_bytes){&booleans[mini_bit(values->data, values->offset)], 1}
                         : mini_view_bytes(values, 0);
  if (values->field->kind == MINI_KIND_BINARY || value.size > MOST_INLINE_VALUE_BYTES) {
    MINI_TRY(add_value_buffer(input, value, page));
  } else {
    layout->has_inline_value = true;
    layout->inline_value =
        (mini_bytes){mini_arena_copy(input->arena, value.data, value.size), value.size};
    if (!layout->inline_value.data) return mini_arena_failure(input->arena);
  }
  return input->levels->def ? add_levels(input, true, page) : MINI_OK;
}
