#include "cast/plan.h"

#include <stdio.h>

#include "arrow/original.h"
#include "arrow/schema.h"
#include "arrow/schema_format.h"
#include "base/error.h"
#include "cast/numbers.h"

typedef struct planner {
  mini_arena *arena;
  bool lossless;
  mini_error *err;
} planner;

/* Names a type that has parameters, which in an Arrow format follow a colon. */
static mini_type_text name_format(const char *format) {
  static const char names[][2][24] = {{"tss:", "timestamp[s"},    {"tsm:", "timestamp[ms"},
                                      {"tsu:", "timestamp[us"},   {"tsn:", "timestamp[ns"},
                                      {"d:", "decimal["},         {"w:", "fixed_size_binary["},
                                      {"+w:", "fixed_size_list["}};
  mini_type_text out;
  (void)snprintf(out.text, sizeof out.text, "the Arrow type %.80s", format);
  for (size_t i = 0; i < MINI_COUNT_OF(names); i++) {
    size_t size = strlen(names[i][0]);
    if (strncmp(format, names[i][0], size) != 0) continue;
    const char *zone = format[0] == 't' && format[size] ? ", tz=" : "";
    (void)snprintf(out.text, sizeof out.text, "%.23s%s%.60s]", names[i][1], zone, format + size);
  }
  return out;
}

mini_type_text mini_type_name(const mini_field *field) {
  const char *format = mini_field_original(field) ? field->original.format : field->format;
  const mini_simple_type *simple = mini_simple_type_by_format(format);
  mini_type_text out;
  (void)snprintf(out.text, sizeof out.text, "%s%.95s%s",
                 field->kind == MINI_KIND_DICTIONARY ? "a dictionary with keys of " : "",
                 simple ? simple->logical_type : name_format(format).text,
                 field->view ? "_view" : "");
  if (mini_field_original(field) == MINI_ORIGINAL_JSON) memcpy(out.text, "JSON", sizeof "JSON");
  return out;
}

/* Puts the field's name before a message that has just been set. */
static mini_status refuse(const planner *self, const mini_field *field) {
  if (field->parent) {
    mini_error_locate(self->err, MINI_INVALID_ARGUMENT, "field \"%s\"",
                      mini_field_path(field).text);
  }
  return MINI_INVALID_ARGUMENT;
}

static mini_status add_steps(const planner *self, mini_cast_step *step, mini_cast_action action,
                             uint32_t count) {
  step->action = action;
  step->inner = mini_arena_array(self->arena, count, sizeof *step->inner);
  return step->inner ? MINI_OK : mini_arena_failure(self->arena);
}

static bool same_layout(const mini_field *from, const mini_field *to) {
  return from->kind == to->kind && from->view == to->view && strcmp(from->format, to->format) == 0;
}

static mini_status plan(const planner *self, const mini_field *from, const mini_field *to,
                        mini_cast_step *step);

/* ---- Structs ---- */

static mini_status plan_by_position(const planner *self, mini_cast_step *step) {
  const mini_field *from = step->from;
  const mini_field *to = step->to;
  if (from->child_count != to->child_count) {
    mini_error_set(self->err, "the batch has %" PRIu32 " fields, but the schema has %" PRIu32,
                   from->child_count, to->child_count);
    return refuse(self, to);
  }
  for (uint32_t i = 0; i < to->child_count; i++) {
    if (mini_field_has_named_members(to) &&
        strcmp(from->children[i].name, to->children[i].name) != 0) {
      mini_error_set(self->err, "the batch has \"%.80s\" in its place", from->children[i].name);
      return refuse(self, &to->children[i]);
    }
    MINI_TRY(plan(self, &from->children[i], &to->children[i], &step->inner[i]));
  }
  return MINI_OK;
}

static mini_status plan_by_name(const planner *self, mini_cast_step *step) {
  const mini_field *to = step->to;
  for (uint32_t i = 0; i < step->from->child_count; i++) {
    const mini_field *given = &step->from->children[i];
    const mini_field *member = NULL;
    uint32_t found = mini_field_find_child(to, given->name, &member);
    if (found != 1 || step->inner[member - to->children].to) {
      mini_error_set(self->err,
                     found ? "its name is repeated" : "the batch has it, but the schema does not");
      return refuse(self, given);
    }
    MINI_TRY(plan(self, given, member, &step->inner[member - to->children]));
  }
  for (uint32_t i = 0; i < to->child_count; i++) {
    if (step->inner[i].to) continue;
    step->inner[i] = (mini_cast_step){.action = MINI_CAST_NULLS, .to = &to->children[i]};
    if (to->children[i].nullable) continue;
    mini_error_set(self->err, "the batch lacks it, and it is not nullable");
    return refuse(self, &to->children[i]);
  }
  return MINI_OK;
}

static bool names_agree(const mini_field *from, const mini_field *to) {
  bool agree = from->child_count == to->child_count;
  for (uint32_t i = 0; agree && i < to->child_count; i++) {
    agree = strcmp(from->children[i].name, to->children[i].name) == 0;
  }
  return agree;
}

static mini_status plan_struct(const planner *self, mini_cast_step *step) {
  const mini_field *from = step->from;
  const mini_field *to = step->to;
  MINI_TRY(add_steps(self, step, MINI_CAST_STRUCT, to->child_count));
  bool needs_placeholder =
      from->child_count == 0 && mini_field_original(to) == MINI_ORIGINAL_EMPTY_STRUCT;
  if (needs_placeholder ||
      (self->lossless && mini_field_has_named_members(to) && !names_agree(from, to))) {
    return plan_by_name(self, step);
  }
  MINI_TRY(plan_by_position(self, step));
  step->same = true;
  for (uint32_t i = 0; i < to->child_count; i++) step->same &= step->inner[i].same;
  return MINI_OK;
}

/* ---- Other types ---- */

static mini_status plan_dictionary(const planner *self, mini_cast_step *step) {
  const mini_field *from = step->from;
  MINI_TRY(add_steps(self, step, MINI_CAST_DICTIONARY, 1));
  MINI_TRY(plan(self, from, step->to->children, step->inner));
  step->same = same_layout(from, step->to) && step->inner->inner->same;
  return MINI_OK;
}

static bool is_list(const mini_field *field) {
  return field->kind == MINI_KIND_LIST || field->kind == MINI_KIND_FIXED_LIST;
}

static bool lists_agree(const mini_field *from, const mini_field *to) {
  if (!is_list(from) || !is_list(to) || from->map != to->map) return false;
  uint32_t size = 0;
  return from->kind == MINI_KIND_LIST || !mini_field_list_size(to, &size) || from->width == size;
}

static bool is_binary(const mini_field *field) {
  return field->kind == MINI_KIND_BINARY || field->format[0] == 'w';
}

static bool bytes_agree(const mini_field *from, const mini_field *to) {
  if (from->kind == MINI_KIND_FIXED && to->kind == MINI_KIND_FIXED) {
    return strcmp(from->format, to->format) == 0;
  }
  return is_binary(from) && is_binary(to) && from->utf8 == to->utf8;
}

/* Text is encoded. Bytes that say that they are JSONB are only checked. */
static bool is_json_source(const mini_field *from) {
  return from->utf8 ||
         (from->kind == MINI_KIND_BINARY && mini_field_has_extension(from, MINI_EXTENSION_JSON));
}

/* For a type without children. Gives MINI_CAST_NULLS if no value of `from` can become a `to`. */
static mini_cast_action choose_action(const planner *self, const mini_field *from,
                                      const mini_field *to) {
  mini_original_kind original = mini_field_original(to);
  bool is_original = original && strcmp(from->format, to->original.format) == 0;
  if (original == MINI_ORIGINAL_JSON)
    return is_json_source(from) ? MINI_CAST_JSON : MINI_CAST_NULLS;
  if (original == MINI_ORIGINAL_INTERVAL && is_original) {
    return to->kind == MINI_KIND_STRUCT ? MINI_CAST_INTERVAL : MINI_CAST_BYTES;
  }
  if (original == MINI_ORIGINAL_DECIMAL && (is_original || same_layout(from, to))) {
    return MINI_CAST_NUMBER;
  }
  if (from->kind == MINI_KIND_BOOL && to->kind == MINI_KIND_BOOL) return MINI_CAST_BOOL;
  if (bytes_agree(from, to)) return MINI_CAST_BYTES;
  bool numbers =
      self->lossless && original != MINI_ORIGINAL_INTERVAL && mini_numbers_agree(from, to);
  return numbers ? MINI_CAST_NUMBER : MINI_CAST_NULLS;
}

static mini_status plan_values(const planner *self, mini_cast_step *step) {
  const mini_field *from = step->from;
  const mini_field *to = step->to;
  if (from->kind == MINI_KIND_STRUCT && to->kind == MINI_KIND_STRUCT)
    return plan_struct(self, step);
  step->same = same_layout(from, to);
  if (lists_agree(from, to)) {
    MINI_TRY(add_steps(self, step, MINI_CAST_LIST, 1));
    MINI_TRY(plan(self, from->children, to->children, step->inner));
    step->same &= step->inner->same;
    return MINI_OK;
  }
  step->action = choose_action(self, from, to);
  if (step->action != MINI_CAST_NULLS || step->same || self->lossless) return MINI_OK;
  mini_error_set(self->err, "the batch has %s, but the schema has %s", mini_type_name(from).text,
                 mini_type_name(to).text);
  return refuse(self, to);
}

static mini_status plan(const planner *self, const mini_field *from, const mini_field *to,
                        mini_cast_step *step) {
  *step = (mini_cast_step){.from = from, .to = to};
  if (to->kind == MINI_KIND_DICTIONARY && !mini_field_is_run_ends(from)) {
    return plan_dictionary(self, step);
  }
  if (from->kind == MINI_KIND_DICTIONARY || mini_field_is_run_ends(from)) {
    MINI_TRY(add_steps(self, step, MINI_CAST_DECODE, 1));
    return plan(self, mini_field_values(from), to, step->inner);
  }
  MINI_TRY(plan_values(self, step));
  if (mini_field_original(to)) step->same = false; /* its values have to be checked */
  return MINI_OK;
}

static mini_status plan_schemas(mini_cast *cast, const mini_field *target,
                                const struct ArrowSchema *given, uint32_t flags, mini_error *err) {
  mini_field *source = NULL;
  mini_status status = mini_schema_import_given(given, &cast->arena, &source, err);
  if (status != MINI_OK) return status == MINI_UNSUPPORTED ? MINI_INVALID_ARGUMENT : status;
  planner self = {&cast->arena, flags & MINI_CAST_LOSSLESS, err};
  return plan(&self, source, target, &cast->root);
}

mini_status mini_cast_create(mini_context *context, const mini_field *target,
                             const struct ArrowSchema *given, uint32_t flags, mini_cast **out,
                             mini_error *err) {
  *out = NULL;
  if (mini_schema_is_stored(target, given)) return MINI_OK;
  mini_arena arena = mini_arena_empty(context);
  mini_cast *cast = mini_arena_array(&arena, 1, sizeof *cast);
  if (!cast) return mini_arena_failure(&arena);
  cast->arena = arena;
  mini_status status = plan_schemas(cast, target, given, flags, err);
  if (status == MINI_OK && !cast->root.same) {
    *out = cast;
  } else {
    mini_cast_free(cast);
  }
  return status;
}

void mini_cast_free(mini_cast *cast) {
  if (cast) mini_arena_free(&cast->arena);
}
