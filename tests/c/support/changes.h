/* Small changes to a dataset in a memory store, and a summary of what it then holds. */
#ifndef MINI_TESTS_CHANGES_H
#define MINI_TESTS_CHANGES_H

#include "support/memory_store.h"
#include "support/tables.h"

/* The columns of the rows that these helpers write. */
#define KEYED_COLUMNS "key=l!~a0 tag=c~f1#u text=u~a1 point=+s~1(x=i~m1 y=+l~s1(item=u~f1))"

/* A stream of one seeded batch, whose first column is an int64 that counts through `keys`. It needs
 * no release, and must not be moved. */
typedef struct keyed_rows {
  struct ArrowArrayStream stream;
  const char *description;
  mini_range keys;
} keyed_rows;

struct ArrowArrayStream *keyed_stream(keyed_rows *rows, const char *description, mini_range keys);

/* Where a change is made. */
typedef struct site {
  memory_store *store;
  mini_context *context; /* may be NULL */
  mini_change_options options;
  mini_error *err;
} site;

/* Fragments have 20 rows. */
site site_of(memory_store *store, mini_context *context, mini_error *err);

/* A `version` of 0 is the latest. */
mini_status site_open(const site *at, uint64_t version, mini_dataset **out);

/* Commits the rows. Or, unless `receipt` is NULL, hands back a copy of a receipt for free(). */
mini_status site_write(const site *at, uint32_t mode, mini_range keys, uint64_t task,
                       mini_bytes *receipt);
mini_status site_commit(const site *at, const mini_bytes *receipts, size_t count);

mini_status site_delete(const site *at, mini_dataset *dataset, const char *filter);
mini_status site_upsert(const site *at, mini_dataset *dataset, mini_range keys);
mini_status site_clean(const site *at, mini_dataset *dataset);

typedef struct contents {
  uint64_t version; /* 0 if there is no dataset */
  uint64_t rows;
  uint64_t digest; /* of the top-level names, and of the rows and their stable ids in any order */
} contents;

/* Reads all of the latest version, and aborts unless every version that is listed can be read. */
contents contents_of(memory_store *store);

static inline bool same_contents(contents a, contents b) {
  return a.version == b.version && a.rows == b.rows && a.digest == b.digest;
}

#endif
