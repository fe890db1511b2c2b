/* A value matches if it starts with the first segment, ends with the last, and holds the others in
 * order between them. Each of those is taken where it first fits, since a later place would only
 * leave less room for the rest. So nothing is ever tried twice.
 *
 * For many values, the pattern's needle is first sought in all their bytes at once, by vector
 * comparisons of its first and last byte. Only a value in which it starts is matched in full. */
#include "filter/pattern.h"

#include "base/error.h"
#include "base/utf8.h"
#include "filter/ascii.h"

enum { SEARCH_BYTES = 4096 }; /* searched at a time, so that both passes find them in cache */

/* ---- Compiling ---- */

static size_t character_size(mini_bytes text) {
  return mini_max(1, mini_utf8_character(text.data, text.size));
}

static bool has_prefix(mini_bytes text, mini_bytes prefix) {
  return text.size >= prefix.size && mini_bytes_equal((mini_bytes){text.data, prefix.size}, prefix);
}

static void choose_needle(mini_pattern *pattern) {
  for (size_t i = 1; i + 1 < pattern->count; i++) {
    const mini_segment *segment = &pattern->segments[i];
    size_t run = 0;
    for (size_t at = 0; at < segment->text.size; at++) {
      run = segment->wild && segment->wild[at] ? 0 : run + 1;
      if (run > pattern->needle.size) {
        pattern->needle = (mini_bytes){segment->text.data + at + 1 - run, run};
      }
    }
  }
}

mini_status mini_pattern_like(mini_bytes text, mini_bytes escape, bool utf8, mini_arena *arena,
                              mini_pattern *out, mini_error *err) {
  if (escape.size > 0 && character_size(escape) != escape.size) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "ESCAPE takes one character, not '%.*s'",
                     MINI_EXCERPT(escape));
  }
  size_t most = 1;
  for (size_t i = 0; i < text.size; i++) most += text.data[i] == '%';
  mini_segment *segment = mini_arena_alloc(arena, most * sizeof *segment);
  uint8_t *bytes = mini_arena_alloc(arena, text.size);
  uint8_t *wild = mini_arena_alloc(arena, text.size);
  if (!segment || !bytes || !wild) return mini_arena_failure(arena);
  *out = (mini_pattern){.segments = segment, .count = 1, .utf8 = utf8};
  *segment = (mini_segment){{bytes, 0}, NULL};
  for (mini_bytes rest = text; rest.size > 0; rest = mini_bytes_from(rest, 1)) {
    bool escaped = escape.size > 0 && has_prefix(rest, escape);
    if (escaped) rest = mini_bytes_from(rest, escape.size);
    if (rest.size == 0) {
      return mini_fail(err, MINI_INVALID_ARGUMENT,
                       "the pattern ends in its escape character %.*s; write it twice to match it",
                       MINI_EXCERPT(escape));
    }
    if (escaped || rest.data[0] != '%') {
      *bytes++ = rest.data[0];
      *wild = !escaped && rest.data[0] == '_';
      if (*wild) segment->wild = wild - segment->text.size;
      wild++;
      segment->text.size++;
    } else if (segment->text.size > 0 || out->count == 1) {
      segment = &out->segments[out->count++];
      *segment = (mini_segment){{bytes, 0}, NULL};
    }
  }
  choose_needle(out);
  return MINI_OK;
}

mini_pattern mini_pattern_of_function(int32_t op, mini_bytes text, mini_segment room[3]) {
  bool inside = op == MINI_CONTAINS && text.size > 0;
  room[0] = room[1] = room[2] = (mini_segment){{text.data, 0}, NULL};
  room[op != MINI_STARTS_WITH].text = text;
  return (mini_pattern){
      .segments = room, .count = inside ? 3 : 2, .needle = {text.data, inside ? text.size : 0}};
}

/* ---- One value ---- */

static bool continues(bool utf8, uint8_t byte) { return utf8 && (byte & 0xc0) == 0x80; }

/* Takes the segment off the front of `*rest`, if it is there. */
static bool take_front(const mini_segment *segment, bool utf8, mini_bytes *rest) {
  size_t at = segment->wild ? 0 : segment->text.size;
  if (!segment->wild && !has_prefix(*rest, segment->text)) return false;
  for (size_t i = 0; segment->wild && i < segment->text.size; i++) {
    if (at == rest->size) return false;
    if (!segment->wild[i] && rest->data[at] != segment->text.data[i]) return false;
    at++;
    while (segment->wild[i] && at < rest->size && continues(utf8, rest->data[at])) at++;
  }
  *rest = mini_bytes_from(*rest, at);
  return true;
}

static bool take_back(const mini_segment *segment, bool utf8, mini_bytes *rest) {
  for (size_t i = segment->text.size; i-- > 0;) {
    if (rest->size == 0) return false;
    rest->size--;
    if (segment->wild && segment->wild[i]) {
      while (rest->size > 0 && continues(utf8, rest->data[rest->size])) rest->size--;
    } else if (rest->data[rest->size] != segment->text.data[i]) {
      return false;
    }
  }
  return true;
}

/* Takes everything up to the end of the segment's first occurrence. */
static bool take_through(const mini_segment *segment, bool utf8, mini_bytes *rest) {
  bool starts_wild = segment->wild && segment->wild[0];
  for (; rest->size >= segment->text.size; *rest = mini_bytes_from(*rest, 1)) {
    if (!starts_wild) {
      size_t places = rest->size - segment->text.size + 1;
      const uint8_t *start = memchr(rest->data, segment->text.data[0], places);
      if (!start) return false;
      *rest = mini_bytes_from(*rest, (size_t)(start - rest->data));
    } else if (continues(utf8, rest->data[0])) {
      continue;
    }
    if (take_front(segment, utf8, rest)) return true;
  }
  return false;
}

bool mini_pattern_matches(const mini_pattern *pattern, mini_bytes value) {
  if (!take_front(&pattern->segments[0], pattern->utf8, &value)) return false;
  if (pattern->count == 1) return value.size == 0;
  if (!take_back(&pattern->segments[pattern->count - 1], pattern->utf8, &value)) return false;
  for (size_t i = 1; i + 1 < pattern->count; i++) {
    if (!take_through(&pattern->segments[i], pattern->utf8, &value)) return false;
  }
  return true;
}

/* ---- Many values ---- */

typedef struct search {
  const mini_pattern *pattern;
  const mini_view *values;
  uint64_t *passed;
  uint64_t slot;    /* values before it are decided */
  uint64_t settled; /* where its bytes start */
} search;

static void decide(search *s, uint64_t slot) {
  bool matches = mini_pattern_matches(s->pattern, mini_view_bytes(s->values, slot));
  s->passed[slot / 64] |= (uint64_t)matches << (slot % 64);
}

/* The needle's first and last bytes are at their places from `at` on. */
static void follow_up(search *s, uint64_t at) {
  mini_bytes needle = s->pattern->needle;
  if (at < s->settled) return;
  const uint8_t *found = s->values->data + at;
  if ((mini_load64(found) ^ mini_load64(needle.data)) & mini_low_bits(8 * needle.size)) return;
  while (mini_view_offset(s->values, s->slot + 1) <= at) s->slot++;
  decide(s, s->slot++);
  s->settled = mini_view_offset(s->values, s->slot);
}

static void search_all(search *s, const mini_kernels *kernels) {
  mini_bytes needle = s->pattern->needle;
  uint64_t stop = mini_view_offset(s->values, s->values->length);
  for (uint64_t at = mini_view_offset(s->values, 0); at + needle.size <= stop;) {
    uint64_t firsts[SEARCH_BYTES / 64];
    uint64_t lasts[SEARCH_BYTES / 64];
    size_t count = mini_min(SEARCH_BYTES, stop - needle.size + 1 - at);
    const uint8_t *bytes = s->values->data + at;
    kernels->in_range(bytes, count, 1, needle.data[0], 0, firsts);
    kernels->in_range(bytes + needle.size - 1, count, 1, needle.data[needle.size - 1], 0, lasts);
    for (size_t word = 0; word * 64 < count; word++) {
      for (uint64_t both = firsts[word] & lasts[word]; both; both &= both - 1) {
        follow_up(s, at + 64 * word + (unsigned)__builtin_ctzll(both));
      }
    }
    at = mini_max(at + count, s->settled);
  }
}

void mini_pattern_run(const mini_pattern *pattern, const mini_kernels *kernels,
                      const mini_view *values, uint64_t *passed) {
  if (values->length == 0) return;
  search s = {.pattern = pattern, .values = values, .passed = passed};
  memset(passed, 0, mini_ceil_div(values->length, 64) * sizeof *passed);
  if (pattern->needle.size > 0 && values->field->kind == MINI_KIND_BINARY && values->offsets) {
    search_all(&s, kernels);
  } else {
    for (uint64_t slot = 0; slot < values->length; slot++) decide(&s, slot);
  }
}
