/* A schema that came from pandas has a note in its metadata: JSON that gives, by name, each
 * column's dtype and the columns of the index. pyarrow trusts it over the columns' own types, so a
 * column that took another's name would get its time zone, or become the index. The note therefore
 * follows the columns when they are dropped, renamed or added. */
#ifndef MINI_DATASET_CHANGE_PANDAS_NOTE_H
#define MINI_DATASET_CHANGE_PANDAS_NOTE_H

#include "base/arena.h"

typedef struct mini_renaming {
  const void *state;
  /* What a top-level column is now called; NULL if there is no such column any more. */
  const char *(*new_name)(const void *state, const char *name);
  bool adds_columns;
} mini_renaming;

/* Rewrites the note of a Schema message, if it has one. */
mini_status mini_edit_pandas_note(mini_bytes *schema, mini_renaming renaming, mini_arena *arena);

#endif
