/* The other forms in which a read may ask for a field: as a dictionary, blobs as bytes or as
 * descriptors, as its stored type, JSON as text, and with its id. */
#ifndef MINI_FILE_FIELD_FORMS_H
#define MINI_FILE_FIELD_FORMS_H

#include "file/file.h"

/* Changes `field`, a projection's copy of a stored field, as the options say. `file` is
 * used only for MINI_READ_DICTIONARIES. */
mini_status mini_apply_field_form(mini_file *file, const mini_read_options *options,
                                  mini_field *field, mini_arena *arena, mini_error *err);

/* The steps of MINI_READ_DICTIONARIES: whether a field's type allows it, whether a file's field
 * also lies mostly in dictionary pages, and the change itself. */
bool mini_field_can_be_dictionary(const mini_field *field);
mini_status mini_field_suits_dictionary(mini_file *file, const mini_field *field, bool *out,
                                        mini_error *err);
mini_status mini_field_as_dictionary(mini_field *field, mini_arena *arena);

#endif
