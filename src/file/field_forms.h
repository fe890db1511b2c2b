/* The other forms in which a read may ask for a field: as a dictionary, blobs as bytes or as
 * descriptors, and with its id. */
#ifndef MINI_FILE_FIELD_FORMS_H
#define MINI_FILE_FIELD_FORMS_H

#include "file/file.h"

/* Changes `field`, a projection's copy of a stored field, as the options say. */
mini_status mini_apply_field_form(mini_file *file, const mini_read_options *options,
                                  mini_field *field, mini_arena *arena, mini_error *err);

#endif
