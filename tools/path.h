/* Paths as people type them. */
#ifndef MINI_TOOLS_PATH_H
#define MINI_TOOLS_PATH_H

#include <stdbool.h>

/* The path that `typed` stands for, to be freed: a leading ~ is a home directory, and a file: URL
 * is decoded. Reports a URL that is no local file, and gives NULL. */
char *resolve_path(const char *typed);

/* Whether writing a Lance file at `path` would destroy a file of some other format. */
bool holds_other_format(const char *path);

#endif
