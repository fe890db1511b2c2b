/* How a file was compressed, so that a copy can be too. */
#ifndef MINI_TOOLS_COMPRESSION_H
#define MINI_TOOLS_COMPRESSION_H

#include "input.h"

/* Gives the MINI_COMPRESSION_* under which a writer uses the codecs that the file has. */
mini_status find_compression(const input *in, uint32_t *out, mini_error *err);

/* The first field whose metadata chooses its compression, which outranks the writer's option; or
 * NULL. */
const char *field_with_own_compression(const struct ArrowSchema *parent);

#endif
