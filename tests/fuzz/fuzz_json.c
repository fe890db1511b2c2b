/* The input is taken as JSON text and as JSONB. Whatever either direction accepts must give
 * something that the other accepts, and a second trip must change nothing. */
#include "json/jsonb.h"
#include "support/tables.h"

static mini_error err;

typedef struct trip {
  mini_jsonb_encoder encoder;
  mini_buffer jsonb[2];
  mini_buffer text;
} trip;

static bool is_refusal(mini_status status) {
  insist(status == MINI_OK || status == MINI_CORRUPT || status == MINI_LIMIT ||
             status == MINI_UNSUPPORTED,
         "only bad input fails");
  return status != MINI_OK;
}

static mini_status encode(trip *self, mini_bytes text, mini_buffer *out) {
  out->size = 0;
  return mini_jsonb_from_text(&self->encoder, text, out, &err);
}

static void start_from_text(trip *self, mini_bytes text) {
  if (is_refusal(encode(self, text, &self->jsonb[0]))) return;
  self->text.size = 0;
  mini_bytes first = mini_buffer_bytes(&self->jsonb[0]);
  insist(mini_jsonb_to_text(first, &self->text, &err) == MINI_OK, err.message);
  insist(encode(self, mini_buffer_bytes(&self->text), &self->jsonb[1]) == MINI_OK, err.message);
  insist(mini_bytes_equal(first, mini_buffer_bytes(&self->jsonb[1])), "the value is unchanged");
}

/* JSONB may repeat a key, which encoding refuses, so the text is judged by the tokenizer alone. */
static void start_from_jsonb(trip *self, mini_bytes jsonb) {
  self->text.size = 0;
  if (is_refusal(mini_jsonb_to_text(jsonb, &self->text, &err))) return;
  mini_json_reader reader = {.text = mini_buffer_bytes(&self->text)};
  mini_json_token token;
  insist(mini_json_next(&reader, &token, &err) == MINI_OK &&
             mini_json_skip(&reader, token, &err) == MINI_OK &&
             mini_json_next(&reader, &token, &err) == MINI_OK && token.kind == MINI_JSON_END,
         "the text is JSON");
}

/* Mutation seldom finds sizes that add up, so some inputs are the one entry of a container. */
static void start_from_entry(trip *self, mini_bytes input) {
  if (input.size == 0) return;
  uint32_t entry =
      (uint32_t)(input.data[0] & 7) << MINI_JSONB_TYPE_SHIFT | (uint32_t)(input.size - 1);
  uint32_t words[] = {__builtin_bswap32(MINI_JSONB_SCALAR << MINI_JSONB_KIND_SHIFT),
                      __builtin_bswap32(entry)};
  mini_buffer *jsonb = &self->jsonb[0];
  jsonb->size = 0;
  insist(mini_buffer_append(jsonb, words, sizeof words) == MINI_OK &&
             mini_buffer_append(jsonb, input.data + 1, input.size - 1) == MINI_OK,
         "there is memory");
  start_from_jsonb(self, mini_buffer_bytes(jsonb));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mini_context *context = NULL;
  insist(mini_context_or_default(NULL, &context) == MINI_OK, "there is a context");
  mini_buffer empty = mini_buffer_empty(context);
  trip self = {mini_jsonb_encoder_empty(context), {empty, empty}, empty};
  mini_bytes input = {data, size};
  start_from_text(&self, input);
  start_from_jsonb(&self, input);
  start_from_entry(&self, input);
  mini_jsonb_encoder_free(&self.encoder);
  mini_buffer_free(&self.jsonb[0]);
  mini_buffer_free(&self.jsonb[1]);
  mini_buffer_free(&self.text);
  mini_context_release(context);
  return 0;
}
