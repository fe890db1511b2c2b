/* Lance's schema cannot say that a dictionary is ordered, or that a map's keys are sorted. A file
 * says so in a member of ours, but Lance would drop that from a manifest at its next commit. So a
 * manifest says it in the field's metadata, which Lance keeps.
 *
 * Lance also keeps the note when it compacts, though it merges the dictionaries in an order of its
 * own. So the notes hold only while every data file was written with regard to them. The names of
 * such files end in a mark, since a name is all of a file's entry that is ours to choose. */
#ifndef MINI_DATASET_ORDER_NOTE_H
#define MINI_DATASET_ORDER_NOTE_H

#include "arrow/field.h"
#include "dataset/manifest.h"

/* It takes the place of the last hexadecimal digits of a random name, and of its suffix. */
#define MINI_ORDER_MARK "0bde7ed0.lance"

/* Adds the note to each `ordered` field of a tree. */
mini_status mini_write_order_notes(mini_field *root, mini_arena *arena);

bool mini_order_notes_hold(const mini_manifest *manifest);

/* Hides the notes of a tree. If they `hold`, their fields become `ordered`. */
void mini_read_order_notes(mini_field *root, bool hold);

#endif
