/* The small texts of a dataset: the input is a tag's or a branch's file, a base's path or URI, and
 * a split. Nothing that they give may lead upwards in a store. */
#include "base/error.h"
#include "dataset/refs.h"
#include "dataset/split_bytes.h"
#include "support/tables.h"

static mini_bytes text_of(const char *text) {
  return (mini_bytes){(const uint8_t *)text, strlen(text)};
}

static void judge_ref(mini_context *context, mini_ref_kind kind, mini_bytes json) {
  mini_arena arena = mini_arena_empty(context);
  mini_dataset_entry entry;
  mini_error err;
  mini_error_clear(&err);
  mini_status status = mini_ref_parse(kind, json, &arena, &entry, &err);
  if (status == MINI_OK) {
    insist(entry.version != 0, "there is a version");
    insist(!entry.branch || mini_is_relative_path(text_of(entry.branch)), "a branch stays inside");
  } else {
    insist((status == MINI_CORRUPT || status == MINI_LIMIT) && err.message[0],
           "a failure is damage, and has a message");
  }
  mini_arena_free(&arena);
}

static void judge_location(mini_bytes location) {
  char normal[MINI_MAX_PATH];
  if (!mini_location_normalize(location, normal)) return;
  if (normal[0] != '/' && !mini_location_is_uri(location)) return;
  size_t size = strlen(normal);
  insist(!strstr(normal, "/../") && !strstr(normal, "/./") &&
             (size < 3 || strcmp(normal + size - 3, "/..") != 0),
         "an absolute location has no dots");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.flags = MINI_CONTEXT_NO_REUSE;
  mini_context *context = NULL;
  insist(mini_context_create(&options, &context, NULL) == MINI_OK, "a context is made");
  mini_bytes input = {data, size};
  judge_ref(context, MINI_REF_TAG, input);
  judge_ref(context, MINI_REF_BRANCH, input);
  judge_location(input);
  mini_split_contents split;
  mini_error err;
  mini_error_clear(&err);
  mini_status status = mini_split_decode(context->cpu, input, &split, &err);
  insist(status == MINI_OK || status == MINI_INVALID_ARGUMENT, err.message);
  mini_context_release(context);
  return 0;
}
