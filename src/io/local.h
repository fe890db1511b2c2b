/* The ready-made source and sink, as the ready-made store uses them. */
#ifndef MINI_IO_LOCAL_H
#define MINI_IO_LOCAL_H

#include "io/staged_file.h"

/* Both take over the descriptor, and close it on failure too. */

/* `name` is for messages. */
mini_status mini_source_adopt_fd(int fd, const char *name, mini_source *out, mini_error *err);

/* The arguments are those of mini_staged_open_in(). */
mini_status mini_sink_in_folder(mini_context *context, int folder, const char *name, uint32_t flags,
                                mini_sink *out, mini_error *err);

#endif
