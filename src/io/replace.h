/* What a path sink owes to the file that it replaces. A new file takes the old one's name by a
 * rename, which neither asks for the old file's permission nor keeps anything of it. */
#ifndef MINI_IO_REPLACE_H
#define MINI_IO_REPLACE_H

#include "io/staged_file.h"

/* For a staged file that `replaces` the one at `path`. Refuses if that one is read-only to us, or
 * is part of a dataset. Otherwise gives the staged file its owner, mode and extended attributes. */
mini_status mini_prepare_replacement(mini_context *context, const mini_staged_file *file,
                                     const char *path, mini_error *err);

#endif
