/* A dictionary array whose rows come from several pages. While they all have one dictionary it
 * shares that; after that it has entries of its own, merged by an interner over its child. */
#ifndef MINI_PAGE_REKEY_H
#define MINI_PAGE_REKEY_H

#include "codec/interner.h"
#include "page/worker.h"

/* Sets `*shares` if keys into `dictionary` hold good in `out`, which takes a share of it if it has
 * no entries yet. */
mini_status mini_keys_share(mini_workspace *work, mini_shared_array *dictionary, mini_array *out,
                            bool *shares);

/* Gives `out` entries of its own, so that more can be added. Its first `count` keys are into the
 * shared ones, if it has such. */
mini_status mini_keys_unshare(mini_read_worker *worker, mini_interner *interner, uint64_t count,
                              mini_array *out);

/* The key of a value, which joins the entries if it is new; MINI_TOO_BIG if no key is left. */
mini_status mini_key_for(mini_interner *interner, const mini_array *out, const mini_view *values,
                         uint64_t slot, uint64_t *key);

/* Turns some keys into `entries` into those of `out`, which only the used entries join. */
mini_status mini_keys_remap(mini_read_worker *worker, mini_interner *interner,
                            const mini_view *entries, mini_range slots, mini_array *out);

#endif
