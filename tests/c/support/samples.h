/* Small files that between them hold every layout and codec that the writer has. */
#ifndef MINI_TESTS_SAMPLES_H
#define MINI_TESTS_SAMPLES_H

#include "support/tables.h"

/* Each table comes twice, with different data: in format 2.1, if that can hold it, and in 2.2. */
size_t sample_count(void);
const char *sample_description(size_t sample);

/* `context` may be NULL. The caller frees `file`, after a failure too. */
mini_status sample_write(size_t sample, mini_context *context, table_file *file, mini_error *err);

/* Where the variable MINI_SEEDS names a folder, as scripts/fuzz has it, saves the file there. */
void keep_as_seed(mini_bytes file);

#endif
