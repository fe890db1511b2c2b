/* A column's statistics, as the bytes of its zones (stats/zone.h). */
#ifndef MINI_FILE_ZONES_H
#define MINI_FILE_ZONES_H

#include "file/file.h"

/* Gives the zones of a field of the file's schema from the file's cache, where `pins` keep them, or
 * else through `fetcher`, which may give MINI_PENDING. They have passed their checksum. `out->data`
 * is NULL unless the field is a column with one value for each row, and has statistics. */
mini_status mini_file_zones(mini_file *file, const mini_field *field, mini_fetcher *fetcher,
                            mini_pins *pins, mini_bytes *out, mini_error *err);

#endif
