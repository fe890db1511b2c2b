#include "codec/common.h"

#include "codec/general.h"

mini_status mini_codec_wrap(mini_arena *arena, mini_codec outer, const mini_codec **codec) {
  mini_codec *copy = mini_arena_alloc(arena, sizeof *copy);
  if (!copy) return mini_arena_failure(arena);
  *copy = outer;
  copy->inner = *codec;
  *codec = copy;
  return MINI_OK;
}

mini_status mini_codec_compress(mini_arena *arena, mini_scheme scheme, const mini_codec **codec) {
  if (!scheme) return MINI_OK;
  return mini_codec_wrap(arena, (mini_codec){.kind = MINI_CODEC_GENERAL, .scheme = scheme}, codec);
}

mini_status mini_codec_add_fsst(mini_arena *arena, const uint8_t *symbols,
                                const mini_codec **codec) {
  mini_bytes copy = {mini_arena_copy(arena, symbols, MINI_FSST_TABLE_BYTES), MINI_FSST_TABLE_BYTES};
  if (!copy.data) return mini_arena_failure(arena);
  return mini_codec_wrap(arena, (mini_codec){.kind = MINI_CODEC_FSST, .symbols = copy}, codec);
}

mini_status mini_codec_expand(mini_workspace *work, mini_buffer *pair, const mini_codec **codec,
                              mini_bytes *bytes) {
  for (; (*codec)->kind == MINI_CODEC_GENERAL; *codec = (*codec)->inner) {
    mini_buffer *plain = &pair[bytes->data == pair[0].data];
    MINI_TRY(mini_buffer_reset(plain, 0));
    MINI_TRY(mini_decompress(work, (*codec)->scheme, *bytes, plain));
    *bytes = mini_buffer_bytes(plain);
  }
  return MINI_OK;
}

mini_status mini_codec_misfit(mini_error *err, const mini_codec *codec, const char *what) {
  char name[128];
  mini_codec_name(codec, name, sizeof name);
  return mini_fail(err, MINI_CORRUPT, "codec %s cannot hold %s", name, what);
}

mini_status mini_codec_misfit_field(mini_error *err, const mini_codec *codec,
                                    const mini_field *field) {
  char name[128];
  mini_codec_name(codec, name, sizeof name);
  const char *type = field->logical_type ? field->logical_type : field->format;
  return mini_fail(err, MINI_CORRUPT, "codec %s cannot hold values of type %.80s", name,
                   type ? type : "unknown");
}

mini_status mini_wrong_size(mini_error *err, const char *what, uint64_t found, uint64_t count,
                            uint64_t needed) {
  return mini_fail(err, MINI_CORRUPT,
                   "%s buffer has %" PRIu64 " bytes, but %" PRIu64 " values need %" PRIu64, what,
                   found, count, needed);
}

mini_status mini_byte_array_create(mini_context *context, uint64_t most_bytes, mini_array **out) {
  static const mini_field fields[] = {
      {.name = "", .format = "z", .kind = MINI_KIND_BINARY, .width = 4, .node_count = 1},
      {.name = "", .format = "Z", .kind = MINI_KIND_BINARY, .width = 8, .node_count = 1}};
  MINI_TRY(mini_array_create(context, &fields[most_bytes > INT32_MAX], NULL, out));
  MINI_TRY(mini_buffer_reserve(&(*out)->data, 0));
  return mini_array_reserve_offsets(*out, 0);
}

mini_status mini_array_end_value(mini_array *array) {
  MINI_TRY(mini_array_check_reach(array, array->data.size));
  MINI_TRY(mini_array_reserve_offsets(array, 1));
  mini_store_uint(mini_buffer_end(&array->offsets), array->field->width, array->data.size);
  array->offsets.size += array->field->width;
  array->length++;
  return MINI_OK;
}

mini_strings mini_strings_of_view(const mini_view *view) {
  static const uint8_t no_offsets[8]; /* Arrow lets an empty array go without */
  size_t width = view->field->width;
  if (view->length == 0) return (mini_strings){no_offsets, no_offsets, width, 0};
  return (mini_strings){view->data ? view->data : no_offsets, view->offsets + view->offset * width,
                        width, view->length};
}

mini_strings mini_strings_of_array(const mini_array *array) {
  mini_view view = mini_array_flat_view(array);
  return mini_strings_of_view(&view);
}
