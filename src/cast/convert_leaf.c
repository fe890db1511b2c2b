/* The steps that copy values. */
#include "arrow/import.h"
#include "base/error.h"
#include "cast/convert.h"
#include "cast/numbers.h"
#include "json/jsonb.h"

typedef struct leaf {
  mini_converter *converter;
  const mini_cast_step *step;
  const mini_view *view;
  const mini_picks *picks;
  struct ArrowArray *out;
} leaf;

static mini_status add_buffer(const leaf *self, uint64_t count, uint64_t size, uint8_t **out) {
  return mini_convert_buffer(self->converter, self->out, count, size, out);
}

static mini_status refuse(const leaf *self) {
  return mini_convert_refuse(self->converter, self->step);
}

/* ---- Values of fixed width ---- */

static const uint8_t *fixed_value(const leaf *self, uint64_t i) {
  return mini_view_fixed(self->view, mini_pick_slot(self->picks, i));
}

static mini_status convert_booleans(const leaf *self) {
  uint8_t *bits = NULL;
  MINI_TRY(add_buffer(self, mini_bytes_for_bits(self->picks->count), 1, &bits));
  for (uint64_t i = 0; i < self->picks->count; i++) {
    bool set = mini_pick_is_valid(self->picks, i) &&
               mini_bit(self->view->data, self->view->offset + mini_pick_slot(self->picks, i));
    bits[i / 8] |= (uint8_t)((unsigned)set << i % 8);
  }
  return MINI_OK;
}

/* Copies `width` bytes of each value, from its byte `first` on. */
static mini_status copy_fixed(const leaf *self, size_t first, size_t width) {
  uint8_t *data = NULL;
  MINI_TRY(add_buffer(self, self->picks->count, width, &data));
  for (uint64_t i = 0; i < self->picks->count; i++) {
    if (!mini_pick_is_valid(self->picks, i)) continue;
    const uint8_t *value = fixed_value(self, i) + first;
    if (width == 4 || width == 8) {
      mini_store_uint(data + i * width, width, mini_load_uint(value, width));
    } else {
      mini_copy(data + i * width, value, width);
    }
  }
  return MINI_OK;
}

static mini_status split_intervals(const leaf *self) {
  const mini_field *to = self->step->to;
  MINI_TRY(mini_convert_children(self->converter, self->out, to->child_count));
  leaf member = *self;
  for (uint32_t i = 0, first = 0; i < to->child_count; first += to->children[i++].width) {
    member.out = self->out->children[i];
    MINI_TRY(mini_convert_begin(self->converter, self->picks, member.out));
    MINI_TRY(copy_fixed(&member, first, to->children[i].width));
  }
  return MINI_OK;
}

static mini_status convert_numbers(const leaf *self) {
  const mini_field *to = self->step->to;
  mini_number_cast cast = mini_number_cast_for(self->step->from, to);
  uint8_t *data = NULL;
  MINI_TRY(add_buffer(self, self->picks->count, to->width, &data));
  for (uint64_t i = 0; i < self->picks->count; i++) {
    if (!mini_pick_is_valid(self->picks, i)) continue;
    if (mini_cast_number(&cast, fixed_value(self, i), data + i * to->width)) continue;
    mini_error_set(self->converter->err, "a value of %s does not fit %s exactly",
                   mini_type_name(self->step->from).text, mini_type_name(to).text);
    return refuse(self);
  }
  return MINI_OK;
}

/* ---- Strings and binary ---- */

/* A null is empty. */
static mini_bytes bytes_value(const leaf *self, uint64_t i) {
  if (!mini_pick_is_valid(self->picks, i)) return (mini_bytes){0};
  return mini_view_bytes(self->view, mini_pick_slot(self->picks, i));
}

/* Checks that each value lies in its buffer, and adds up their sizes. */
static mini_status measure_values(const leaf *self, uint64_t *total) {
  for (uint64_t i = 0; i < self->picks->count; i++) {
    if (mini_pick_is_valid(self->picks, i) &&
        !mini_view_bytes_are_inside(self->view, mini_pick_slot(self->picks, i))) {
      mini_error_set(self->converter->err, "it has a value that lies outside its buffer");
      return refuse(self);
    }
    *total = mini_add(*total, bytes_value(self, i).size);
  }
  return MINI_OK;
}

static mini_status write_fixed_size(const leaf *self) {
  size_t width = self->step->to->width;
  uint8_t *data = NULL;
  MINI_TRY(add_buffer(self, self->picks->count, width, &data));
  for (uint64_t i = 0; i < self->picks->count; i++) {
    mini_bytes value = bytes_value(self, i);
    if (mini_pick_is_valid(self->picks, i) && value.size != width) {
      mini_error_set(self->converter->err, "a value has %zu bytes, but the schema's have %zu",
                     value.size, width);
      return refuse(self);
    }
    mini_copy(data + i * width, value.data, value.size);
  }
  return MINI_OK;
}

static mini_status write_plain(const leaf *self, uint64_t total) {
  size_t width = self->step->to->width;
  uint8_t *offsets = NULL;
  uint8_t *data = NULL;
  MINI_TRY(add_buffer(self, self->picks->count + 1, width, &offsets));
  MINI_TRY(add_buffer(self, total, 1, &data));
  for (uint64_t i = 0, end = 0; i < self->picks->count; i++) {
    mini_bytes value = bytes_value(self, i);
    mini_copy(data + end, value.data, value.size);
    end += value.size;
    mini_store_uint(offsets + (i + 1) * width, width, end);
  }
  return MINI_OK;
}

/* With one buffer of bytes; see mini_view_bytes(). */
static mini_status write_views(const leaf *self, uint64_t total) {
  enum { IN_PLACE = 12, PREFIX = 4 };
  uint8_t *view = NULL;
  uint8_t *data = NULL;
  uint8_t *data_size = NULL;
  MINI_TRY(add_buffer(self, self->picks->count, MINI_VIEW_BYTES, &view));
  MINI_TRY(add_buffer(self, total, 1, &data));
  MINI_TRY(add_buffer(self, 1, sizeof total, &data_size));
  mini_store64(data_size, total);
  for (uint64_t i = 0, end = 0; i < self->picks->count; i++, view += MINI_VIEW_BYTES) {
    mini_bytes value = bytes_value(self, i);
    mini_store32(view, (uint32_t)value.size);
    mini_copy(view + 4, value.data, value.size <= IN_PLACE ? value.size : PREFIX);
    if (value.size <= IN_PLACE) continue;
    mini_store32(view + 12, (uint32_t)end);
    mini_copy(data + end, value.data, value.size);
    end += value.size;
  }
  return MINI_OK;
}

static mini_status convert_bytes(const leaf *self) {
  const mini_field *to = self->step->to;
  if (to->kind == MINI_KIND_FIXED && self->step->from->kind == MINI_KIND_FIXED) {
    return copy_fixed(self, 0, to->width);
  }
  uint64_t total = 0;
  MINI_TRY(measure_values(self, &total));
  if (to->kind == MINI_KIND_FIXED) return write_fixed_size(self);
  if (to->width == 8 || total <= INT32_MAX) {
    return to->view ? write_views(self, total) : write_plain(self, total);
  }
  mini_error_set(self->converter->err, "it has over 2 GiB, too much for %s; the schema needs %s",
                 mini_type_name(to).text, to->utf8 ? "large_string" : "large_binary");
  return refuse(self);
}

/* ---- JSON ---- */

/* JSONB is checked by printing it. */
static mini_status append_jsonb(const leaf *self, mini_jsonb_encoder *encoder, mini_bytes value,
                                mini_buffer *jsonb) {
  mini_error *err = self->converter->err;
  if (self->step->from->utf8) return mini_jsonb_from_text(encoder, value, jsonb, err);
  uint64_t size = jsonb->size;
  MINI_TRY(mini_jsonb_to_text(value, jsonb, err));
  jsonb->size = size;
  return mini_buffer_append(jsonb, value.data, value.size);
}

static mini_status write_jsonb(const leaf *self, mini_jsonb_encoder *encoder, mini_buffer *jsonb) {
  uint8_t *offsets = NULL;
  MINI_TRY(add_buffer(self, self->picks->count + 1, sizeof(uint64_t), &offsets));
  for (uint64_t i = 0; i < self->picks->count; i++) {
    mini_status status = mini_pick_is_valid(self->picks, i)
                             ? append_jsonb(self, encoder, bytes_value(self, i), jsonb)
                             : MINI_OK;
    if (status == MINI_CORRUPT || status == MINI_LIMIT || status == MINI_UNSUPPORTED) {
      return refuse(self);
    }
    MINI_TRY(status);
    mini_store64(offsets + (i + 1) * sizeof(uint64_t), jsonb->size);
  }
  uint8_t *data = NULL;
  MINI_TRY(add_buffer(self, jsonb->size, 1, &data));
  mini_copy(data, jsonb->data, jsonb->size);
  return MINI_OK;
}

static mini_status convert_json(const leaf *self) {
  mini_arena *arena = self->converter->arena;
  uint64_t total = 0;
  MINI_TRY(measure_values(self, &total));
  /* JSONB is about as large as its text, so this saves encoding what would then not fit. */
  if (mini_add(arena->bytes, mini_mul(total, 2)) > self->converter->budget) return MINI_TOO_BIG;
  mini_jsonb_encoder encoder = mini_jsonb_encoder_empty(arena->context);
  mini_buffer jsonb = mini_buffer_empty(arena->context);
  mini_status status = write_jsonb(self, &encoder, &jsonb);
  mini_buffer_free(&jsonb);
  mini_jsonb_encoder_free(&encoder);
  return status;
}

mini_status mini_convert_leaf(mini_converter *self, const mini_cast_step *step,
                              const mini_view *view, const mini_picks *picks,
                              struct ArrowArray *out) {
  leaf values = {self, step, view, picks, out};
  switch (step->action) {
    case MINI_CAST_BOOL: return convert_booleans(&values);
    case MINI_CAST_INTERVAL: return split_intervals(&values);
    case MINI_CAST_NUMBER: return convert_numbers(&values);
    case MINI_CAST_JSON: return convert_json(&values);
    default: assert(step->action == MINI_CAST_BYTES); return convert_bytes(&values);
  }
}
