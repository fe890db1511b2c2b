/* Writes the row ids and versions of a fragment, which dataset/sequence.h reads. Each call puts one
 * field of a DataFragment. There is at least one row. */
#ifndef MINI_DATASET_CHANGE_LINEAGE_H
#define MINI_DATASET_CHANGE_LINEAGE_H

#include "dataset/change/packer.h"

void mini_put_row_ids(mini_packer *to, const uint64_t *ids, uint64_t rows);
void mini_put_row_id_range(mini_packer *to, mini_range ids);

/* `number` is FRAGMENT_CREATED_AT or FRAGMENT_UPDATED_AT. */
void mini_put_versions(mini_packer *to, uint32_t number, const uint64_t *versions, uint64_t rows);
void mini_put_one_version(mini_packer *to, uint32_t number, uint64_t version, uint64_t rows);

#endif
