#include "choice/values.h"

#include "choice/strings.h"
#include "codec/fixed_list.h"

typedef struct encoding {
  mini_workspace *work;
  const mini_hints *hints;
  bool has_nulls;
  uint32_t format;
  mini_arena *arena;
} encoding;

static mini_status try_fsst(const encoding *e, const mini_view *values, mini_stored_values *out) {
  mini_arena scratch = mini_arena_empty(e->work->context);
  const uint8_t *symbols = NULL;
  mini_rope strings = mini_rope_of(values);
  mini_status status =
      mini_choose_fsst(e->work, &strings, e->hints, &scratch, &out->owned, &symbols);
  if (status == MINI_OK && symbols) status = mini_codec_add_fsst(e->arena, symbols, &out->codec);
  mini_arena_free(&scratch);
  return status;
}

static mini_status encode_strings(const encoding *e, const mini_view *values,
                                  mini_stored_values *out) {
  out->variable = true;
  out->width = values->field->width;
  out->strings = mini_strings_of_view(values);
  mini_codec variable = {.kind = MINI_CODEC_VARIABLE, .bits = 8 * out->width};
  mini_string_scheme found;
  MINI_TRY(mini_codec_wrap(e->arena, variable, &out->codec));
  MINI_TRY(mini_choose_string_scheme(e->work, &out->strings, e->has_nulls, e->hints, &found));
  mini_scheme scheme = found.scheme;
  if (scheme) {
    MINI_TRY(mini_values_compress(e->work, &out->strings, scheme, e->hints->compression_level,
                                  &out->owned));
    MINI_TRY(mini_codec_compress(e->arena, scheme, &out->codec));
  } else if (!found.are_noise) {
    MINI_TRY(try_fsst(e, values, out));
  }
  if (out->owned) out->strings = mini_strings_of_array(out->owned);
  return MINI_OK;
}

static mini_status encode_field(const encoding *e, const mini_view *values,
                                mini_stored_values *out) {
  if (values->field->kind == MINI_KIND_BINARY) return encode_strings(e, values, out);
  if (mini_list_plain_width(values->field) != UINT64_MAX)
    return mini_values_encode_fixed(e->work, values, e->arena, out);
  return mini_fail(e->work->err, MINI_UNSUPPORTED,
                   "field \"%s\" has a type that a packed struct cannot hold",
                   mini_field_path(values->field).text);
}

/* `fields` is zeroed, with one for each child; the caller frees what they own. */
static mini_status zip_fields(const encoding *e, const mini_view *values,
                              mini_stored_values *fields, mini_stored_values *out) {
  for (uint32_t i = 0; i < values->field->child_count; i++) {
    mini_view child = mini_view_slice(&values->children[i], values->offset, values->length);
    MINI_TRY(encode_field(e, &child, &fields[i]));
  }
  return mini_values_pack(e->work, values, fields, e->arena, out);
}

static mini_status encode_struct(const encoding *e, const mini_view *values,
                                 mini_stored_values *out) {
  const mini_field *field = values->field;
  bool simple = true;
  for (uint32_t i = 0; i < field->child_count; i++) {
    simple = simple && field->children[i].kind == MINI_KIND_FIXED;
  }
  if (simple || e->format < MINI_FORMAT_2_2)
    return mini_values_encode_fixed(e->work, values, e->arena, out);
  mini_stored_values *fields = mini_arena_array(e->arena, field->child_count, sizeof *fields);
  if (!fields) return mini_arena_failure(e->arena);
  mini_status status = zip_fields(e, values, fields, out);
  for (uint32_t i = 0; i < field->child_count; i++) mini_array_free(fields[i].owned);
  return status;
}

mini_status mini_values_encode(mini_workspace *work, const mini_view *values, bool has_nulls,
                               const mini_hints *hints, uint32_t format, mini_arena *arena,
                               mini_stored_values *out) {
  encoding e = {work, hints, has_nulls, format, arena};
  *out = (mini_stored_values){0};
  switch (values->field->kind) {
    case MINI_KIND_BINARY: return encode_strings(&e, values, out);
    case MINI_KIND_STRUCT: return encode_struct(&e, values, out);
    default: return mini_values_encode_fixed(work, values, arena, out);
  }
}
