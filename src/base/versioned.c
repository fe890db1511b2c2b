#include "base/versioned.h"

#include "base/error.h"

enum { LARGEST_PLAUSIBLE_STRUCT = 4096 };

mini_status mini_versioned_read(const void *theirs, void *ours, size_t size, const char *name,
                                mini_error *err) {
  memset(ours, 0, size);
  if (!theirs) return MINI_OK;
  size_t their_size = mini_load64(theirs);
  if (their_size < sizeof(size_t) || their_size > LARGEST_PLAUSIBLE_STRUCT) {
    return mini_fail(err, MINI_INVALID_ARGUMENT, "%s has struct_size %zu; set it with MINI_INIT",
                     name, their_size);
  }
  for (size_t i = size; i < their_size; i++) {
    if (((const uint8_t *)theirs)[i] != 0) {
      return mini_fail(err, MINI_UNSUPPORTED, "%s sets a member that libmini %s does not know",
                       name, mini_version());
    }
  }
  memcpy(ours, theirs, mini_min(size, their_size));
  return MINI_OK;
}

void mini_versioned_write(void *theirs, const void *ours, size_t size) {
  size = mini_min(size, mini_load64(theirs));
  if (size <= sizeof(size_t)) return;
  memcpy((uint8_t *)theirs + sizeof(size_t), (const uint8_t *)ours + sizeof(size_t),
         size - sizeof(size_t));
}

mini_status mini_check_flags(uint64_t flags, uint64_t known, const char *name, mini_error *err) {
  if ((flags & ~known) == 0) return MINI_OK;
  return mini_fail(err, MINI_INVALID_ARGUMENT, "%s has the unknown flags 0x%" PRIx64, name,
                   flags & ~known);
}
