/* What the targets for whole files share. */
#ifndef MINI_FUZZ_FILES_H
#define MINI_FUZZ_FILES_H

#include <stddef.h>
#include <stdint.h>

/* Reads the bytes in every way there is, as a file of version 2.`minor` with checksums off. It
 * aborts on invalid Arrow, on a status that damage should not give, and on too much memory. */
void fuzz_file(const uint8_t *data, size_t size, uint8_t minor);

/* For LLVMFuzzerCustomMutator. Changing bytes blindly can neither grow a protobuf field nor change
 * a count in all its places, so this mostly edits the metadata field by field. */
size_t mutate_file(uint8_t *data, size_t size, size_t room, unsigned seed);

#endif
