/* Paths and URIs as text. Nothing here touches a store.
 *
 * Whether one location lies below another is decided on their *normal forms*. That of a local file
 * is its absolute path, that of any other "scheme://authority/path" with its escapes decoded. No
 * part is empty, `.` or `..`, and there is no `/` at the end, so the top of the file system is "".
 */
#ifndef MINI_DATASET_LOCATION_H
#define MINI_DATASET_LOCATION_H

#include "base/common.h"

enum { MINI_MAX_PATH = 4096 }; /* bytes of a path or URI, with its NUL */

static inline bool mini_is_alphanumeric(uint8_t c) {
  return (uint8_t)(c - '0') < 10 || (uint8_t)((c | 0x20) - 'a') < 26;
}

/* Whether a name is safe between two `/`, and whether a path is made of such names. */
bool mini_is_path_part(mini_bytes name);
bool mini_is_relative_path(mini_bytes path);

bool mini_location_is_uri(mini_bytes location);

/* `out` has room for the text, and may be the same. A `%` that starts no escape stands for itself.
 */
mini_bytes mini_percent_decode(mini_bytes text, uint8_t *out);

/* Writes the normal form into `out`, of MINI_MAX_PATH bytes. A relative path stays relative, and
 * may start with `..`. False if it is too long, holds a NUL or, in a URI, a backslash, or climbs
 * above the top. */
bool mini_location_normalize(mini_bytes location, char *out);

/* What follows `outer` in `inner`, without the `/` between; or NULL unless it is or lies below it.
 */
const char *mini_location_below(const char *outer, const char *inner);

#endif
