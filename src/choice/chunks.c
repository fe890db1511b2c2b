/* Chooses by kind of value. A dictionary is tried first, since finding that there are too many
 * distinct values is quick, and then the best form without one has to beat it. */
#include "choice/chunks.h"

#include "choice/dictionary.h"
#include "choice/sizes.h"
#include "choice/strings.h"
#include "codec/fixed_list.h"
#include "codec/packed_struct.h"

static mini_status choose_fixed(const mini_chooser *c) {
  const mini_rope *values = c->request->values;
  size_t width = values->field->width;
  mini_chunk_form best = mini_flat_form(c, values);
  if (mini_can_split(c, width) && c->hints->split == MINI_SWITCH_ON) {
    c->out->form = mini_split_form(best);
    return mini_compress_form(c, &c->out->form);
  }
  mini_word_forms forms;
  MINI_TRY(mini_survey_words(c, values, &forms));
  mini_chunk_form light = mini_lightest_form(c, &forms);
  MINI_TRY(mini_try_quick_lz4(c, &light));
  if (width) MINI_TRY(mini_try_fixed_dictionary(c, forms.changes, light.bytes));
  if (c->request->demand == MINI_DICTIONARY_IF_IT_PAYS) return MINI_OK;
  best = light;
  if (c->scheme) MINI_TRY(mini_best_form(c, &forms, &best));
  mini_settle_form(c, &best);
  return MINI_OK;
}

/* The strings as they are. That form needs them in one array. */
static mini_status plain_strings(const mini_chooser *c, mini_chunk_form *out) {
  const mini_rope *values = c->request->values;
  mini_view all;
  MINI_TRY(mini_rope_window(c->work->context, values, (mini_range){0, values->length},
                            &c->out->joined, &all));
  *out = mini_string_form(c, mini_strings_of_view(&all));
  return MINI_OK;
}

/* Compresses the strings if that is asked for. Wide ones that cannot have a full-zip page are also
 * compressed if they would be there. */
static mini_status compress_strings(const mini_chooser *c, mini_chunk_form *form) {
  bool wide =
      form->count && mini_are_wide_strings(c->request->values->field, form->bytes / form->count);
  if (!c->scheme && !wide) return MINI_OK;
  MINI_TRY(plain_strings(c, form));
  mini_string_scheme found = {.scheme = c->scheme};
  if (!c->scheme)
    MINI_TRY(mini_choose_string_scheme(c->work, &form->strings, false, c->hints, &found));
  mini_chooser asking = *c;
  asking.scheme = found.scheme;
  return mini_try_compressed(&asking, *form, form);
}

static mini_status choose_strings(const mini_chooser *c) {
  const mini_rope *values = c->request->values;
  mini_choice *out = c->out;
  /* Until its strings are needed, the plain form is only a size. */
  mini_chunk_form best =
      mini_plain_form(c, (mini_codec){0}, values->length,
                      mini_rope_value_bytes(values) + values->length * values->field->width);
  MINI_TRY(mini_try_string_dictionary(c, best.bytes));
  if (c->request->demand == MINI_DICTIONARY_IF_IT_PAYS) return MINI_OK;
  MINI_TRY(compress_strings(c, &best));
  if (!mini_has_dictionary(c) && !best.scheme)
    MINI_TRY(
        mini_choose_fsst(c->work, values, c->hints, &out->scratch, &out->coded, &out->symbols));
  if (out->coded) best = mini_string_form(c, mini_strings_of_array(out->coded));
  mini_settle_form(c, &best);
  return mini_has_dictionary(c) || best.strings.offsets ? MINI_OK : plain_strings(c, &out->form);
}

/* Booleans, fixed lists and packed structs have only one light form. */
static mini_status choose_other(const mini_chooser *c) {
  const mini_view *values = mini_rope_whole(c->request->values);
  const mini_codec *codec;
  uint64_t bytes;
  if (values->field->kind == MINI_KIND_STRUCT) {
    MINI_TRY(mini_packed_describe(values->field, c->arena, &codec, c->work->err));
    bytes = values->length * (codec->bits / 8);
  } else {
    MINI_TRY(mini_list_describe(values, c->arena, &codec, c->work->err));
    bytes = mini_list_size(codec, values->length, 8);
  }
  mini_chunk_form *form = &c->out->form;
  *form = mini_plain_form(c, *codec, values->length, bytes);
  form->view = values;
  if (mini_form_buffer_count(form) > MINI_MAX_VALUE_BUFFERS) {
    return mini_fail(c->work->err, MINI_UNSUPPORTED,
                     "more than %d nested fixed-size lists have null items",
                     MINI_MAX_VALUE_BUFFERS - 1);
  }
  return mini_try_compressed(c, *form, form);
}

mini_status mini_choose(mini_workspace *work, const mini_chunk_request *request, mini_arena *arena,
                        mini_choice *out) {
  const mini_rope *values = request->values;
  uint32_t compression = request->hints->compression;
  mini_chooser c = {.work = work,
                    .request = request,
                    .hints = request->hints,
                    .scheme = mini_scheme_of(compression),
                    .plain = compression == MINI_COMPRESSION_NONE,
                    .arena = arena,
                    .out = out};
  *out = (mini_choice){.scratch = mini_arena_empty(work->context),
                       .block = mini_buffer_empty(work->context)};
  if (values->field->kind == MINI_KIND_DICTIONARY) {
    MINI_TRY(mini_choose_indices(&c, *values, mini_rope_whole(values)->children));
  } else if (request->demand == MINI_DICTIONARY_ALWAYS && values->length) {
    MINI_TRY(mini_force_dictionary(&c));
  } else if (values->field->kind == MINI_KIND_FIXED) {
    MINI_TRY(choose_fixed(&c));
  } else if (values->field->kind == MINI_KIND_BINARY) {
    MINI_TRY(choose_strings(&c));
  } else if (request->demand != MINI_DICTIONARY_IF_IT_PAYS) {
    MINI_TRY(choose_other(&c));
  }
  out->made = request->demand != MINI_DICTIONARY_IF_IT_PAYS || mini_has_dictionary(&c);
  return MINI_OK;
}

void mini_choice_free(mini_choice *choice) {
  mini_array_free(choice->coded);
  mini_array_free(choice->joined);
  mini_buffer_free(&choice->block);
  mini_distinct_free(&choice->distinct);
  mini_arena_free(&choice->scratch);
  choice->coded = choice->joined = NULL;
}
