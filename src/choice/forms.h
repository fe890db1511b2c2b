/* The forms that a page's chunks could take, and what each would cost. For src/choice alone. */
#ifndef MINI_CHOICE_FORMS_H
#define MINI_CHOICE_FORMS_H

#include "choice/chunks.h"

/* One call of mini_choose(). */
typedef struct mini_chooser {
  mini_workspace *work;
  const mini_chunk_request *request;
  const mini_hints *hints;
  mini_scheme scheme; /* that was asked for, or 0 */
  bool plain;         /* compression=none */
  mini_arena *arena;
  mini_choice *out;
} mini_chooser;

/* The forms that some fixed-width values can take. One that they cannot has a `count` of 0. */
typedef struct mini_word_forms {
  mini_chunk_form flat;
  mini_chunk_form packed;
  mini_chunk_form runs;
  uint64_t changes;
} mini_word_forms;

/* Uncompressed forms. `bytes` is the size of the values under `core`. */
mini_chunk_form mini_plain_form(const mini_chooser *c, mini_codec core, uint64_t count,
                                uint64_t bytes);
mini_chunk_form mini_flat_form(const mini_chooser *c, const mini_rope *words);
mini_chunk_form mini_string_form(const mini_chooser *c, mini_strings strings);

/* Counts, in one pass, what the words would take under each light codec. They must outlive the
 * forms. */
mini_status mini_survey_words(const mini_chooser *c, const mini_rope *words, mini_word_forms *out);

/* The best candidate without general compression, and the best with any that was asked for. */
mini_chunk_form mini_lightest_form(const mini_chooser *c, const mini_word_forms *forms);
mini_status mini_best_form(const mini_chooser *c, const mini_word_forms *forms,
                           mini_chunk_form *best);

/* What `count` dictionary indices of `bits` bits would take, if `changes` of them begin a run. */
uint64_t mini_index_cost(const mini_chooser *c, uint64_t count, uint64_t changes, unsigned bits);

/* Puts `form` under the compression that was asked for. The second function does so to a copy,
 * which replaces `*best` if it is smaller. */
mini_status mini_compress_form(const mini_chooser *c, mini_chunk_form *form);
mini_status mini_try_compressed(const mini_chooser *c, mini_chunk_form form, mini_chunk_form *best);

/* Byte-stream-split, which helps only under general compression. */
bool mini_can_split(const mini_chooser *c, size_t width);
mini_chunk_form mini_split_form(mini_chunk_form flat);

/* Tries LZ4, unasked, on decimals: they are mostly zeros, which no light codec can drop. */
mini_status mini_try_quick_lz4(const mini_chooser *c, mini_chunk_form *best);

#endif
