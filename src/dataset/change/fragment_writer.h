/* Writes batches of a data schema's own types to new files in `data/`, one after another. */
#ifndef MINI_DATASET_CHANGE_FRAGMENT_WRITER_H
#define MINI_DATASET_CHANGE_FRAGMENT_WRITER_H

#include "dataset/change/data_schema.h"
#include "dataset/change/draft.h"
#include "dataset/change/key_budget.h"

typedef struct mini_fragment_writer {
  mini_change *change;
  const mini_data_schema *schema;
  struct ArrowSchema exported;
  mini_key_budget keys;
  struct mini_shared_batch *batch; /* the current one */
  mini_view *views;                /* of that batch, which is only known to have the right shape */
  mini_writer *file;               /* NULL between files */
  char name[64];
  uint64_t rows;        /* in that file */
  mini_buffer finished; /* a mini_new_fragment for each file that has been ended */
} mini_fragment_writer;

/* `writer` starts zeroed, and is freed after a failure too. */
mini_status mini_fragment_writer_init(mini_fragment_writer *writer, mini_change *change,
                                      const mini_data_schema *schema);
void mini_fragment_writer_free(mini_fragment_writer *writer);

/* Takes over a batch, on failure too, in place of the current one. */
mini_status mini_fragment_writer_hold(mini_fragment_writer *writer, struct ArrowArray *batch);

/* Ends the use of the current batch, whose memory the host may reuse once a call has returned. */
void mini_fragment_writer_drop(mini_fragment_writer *writer);

/* Adds some rows of the current batch to the open file, or to a new one. */
mini_status mini_fragment_writer_put(mini_fragment_writer *writer, mini_range rows);

/* Adds all its rows, ending a file wherever it is full, and drops the batch. */
mini_status mini_fragment_writer_put_all(mini_fragment_writer *writer);

/* A mini_cast_consumer that holds a batch and puts all its rows. */
mini_status mini_fragment_writer_consume(void *writer, struct ArrowArray *batch);

/* Finishes the open file, if there is one. */
mini_status mini_fragment_writer_end_file(mini_fragment_writer *writer);

static inline size_t mini_fragments_written(const mini_fragment_writer *writer) {
  return writer->finished.size / sizeof(mini_new_fragment);
}

static inline const mini_new_fragment *mini_fragment_written(const mini_fragment_writer *writer,
                                                             size_t number) {
  return (const mini_new_fragment *)(const void *)writer->finished.data + number;
}

#endif
