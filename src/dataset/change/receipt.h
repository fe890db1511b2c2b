/* What a worker hands back: its fragments, and what they were written against. */
#ifndef MINI_DATASET_CHANGE_RECEIPT_H
#define MINI_DATASET_CHANGE_RECEIPT_H

#include "dataset/change/addition.h"

/* The addition has one schema. The receipt lies in the change's arena. */
mini_status mini_receipt_make(mini_change *change, const mini_addition *addition, uint64_t task,
                              mini_bytes *out);

/* Makes one addition, in the change's arena, of untrusted receipts, which must outlive it. */
mini_status mini_receipts_join(mini_change *change, const mini_bytes *receipts, size_t count,
                               mini_addition *out);

#endif
