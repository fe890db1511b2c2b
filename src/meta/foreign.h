/* Says what a file is that cannot be opened, and what to do about it. Each function gives the
 * failure, and may read a few more bytes. `tail` is the end of the file. */
#ifndef MINI_META_FOREIGN_H
#define MINI_META_FOREIGN_H

#include "io/fetch.h"

/* For a file that does not end in Lance's magic bytes. */
mini_status mini_refuse_foreign(mini_fetcher *fetcher, mini_bytes tail, mini_error *err);

/* For one that does, after a version that is not 2.0, 2.1 or 2.2. */
mini_status mini_refuse_version(mini_fetcher *fetcher, mini_bytes tail, mini_error *err);

#endif
