/* Public structs that begin with `struct_size`, which the caller may have compiled shorter or
 * longer than we have. */
#ifndef MINI_BASE_VERSIONED_H
#define MINI_BASE_VERSIONED_H

#include "base/common.h"

/* Copies the caller's struct, which may be NULL, into our own of `size` bytes, and zeroes what it
 * lacks. Members that we do not know must be zero. `name` is the struct's, for the message. */
mini_status mini_versioned_read(const void *theirs, void *ours, size_t size, const char *name,
                                mini_error *err);

/* Copies as much of our struct as the caller's has room for, leaving its `struct_size` alone. */
void mini_versioned_write(void *theirs, const void *ours, size_t size);

/* Refuses any bit of `flags` that is not among `known`. */
mini_status mini_check_flags(uint64_t flags, uint64_t known, const char *name, mini_error *err);

#endif
