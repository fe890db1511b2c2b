/* The driver's units of work, and their stages. scan/driver.h tells how they fit together.
 *
 * The driver's lock guards the stages, the lists and the counts. The rest of a unit belongs to the
 * task that is running on it; where several run at once, they only read what they share. */
#ifndef MINI_SCAN_UNITS_H
#define MINI_SCAN_UNITS_H

#include "scan/selection.h"
#include "scan/table.h"

typedef enum mini_unit_kind {
  MINI_UNIT_FRAGMENT,
  MINI_UNIT_WINDOW,
  MINI_UNIT_BATCH
} mini_unit_kind;

typedef enum mini_unit_io {
  MINI_IO_IDLE,
  MINI_IO_WANTED,   /* a task has named bytes, and the caller's thread has yet to ask for them */
  MINI_IO_STARTING, /* it is asking */
  MINI_IO_PENDING   /* they are on their way */
} mini_unit_io;

/* What every unit begins with. */
typedef struct mini_unit {
  mini_unit_kind kind;
  uint64_t size;          /* of its block */
  struct mini_unit *next; /* in the order of their rows */
  mini_unit_io io;
  mini_fetch_group group;
  mini_pins pins;   /* of its finished tasks */
  uint32_t running; /* tasks */
  /* A failure waits here until all the rows before it have been given. */
  mini_status failure;
  uint64_t failed_task; /* the first in order, so that the message does not depend on timing */
  mini_error *error;    /* NULL if there was no memory for it */
} mini_unit;

typedef struct mini_unit_list {
  mini_unit *first;
  mini_unit *last;
  size_t count;
} mini_unit_list;

/* ---- Fragments ---- */

typedef enum mini_fragment_stage {
  MINI_FRAGMENT_OPENING, /* its files, and its deleted rows */
  MINI_FRAGMENT_PRUNING, /* by statistics */
  MINI_FRAGMENT_OPEN     /* windows are cut from it */
} mini_fragment_stage;

/* A part of the output, in the order of decoding. */
typedef struct mini_step {
  const mini_reader *reader;
  uint32_t part;
  uint32_t target; /* its place among the parts of all the readers */
} mini_step;

typedef struct mini_fragment_unit {
  mini_unit unit;
  mini_fragment_stage stage;
  size_t index;
  mini_fragment *open;
  mini_arena arena;
  mini_buffer runs;          /* of `rows`, unless they are the scan's own */
  mini_rows rows;            /* physical: selected, live and not pruned */
  mini_buffer certain;       /* mini_range: rows that the statistics accept */
  mini_range uncut;          /* what is in no window yet */
  bool local;                /* all its files are */
  bool blocks_in_background; /* one of them has a blocking source that is thread-safe */
  bool passing; /* so much of it is read that its pages are not worth keeping: page/cache.h */
  mini_row_size output_size;
  uint64_t shared_rows; /* most in a batch, if threads are to share it: mini_sizing_shared_rows() */
  mini_row_size operand_size; /* all together */
  float *operand_costs;
  mini_step *steps;
  uint32_t step_count;
  mini_unit_list windows;
  /* The pins of the last window and batch to end, which keep their pages open for the next. */
  mini_pins lingering[2];
} mini_fragment_unit;

/* ---- Windows ---- */

typedef enum mini_window_stage {
  MINI_WINDOW_PLANNING_TEST, /* makes its bitmaps, and fetches the operands */
  MINI_WINDOW_TESTING,
  MINI_WINDOW_TESTED,   /* an offset or a limit has it wait for the windows before it */
  MINI_WINDOW_PLANNING, /* fetches the output of the rows that are left */
  MINI_WINDOW_FEEDING   /* batches are cut from it, while its last round may still be arriving */
} mini_window_stage;

typedef struct mini_window {
  mini_unit unit;
  mini_window_stage stage;
  struct mini_driver *driver;
  mini_fragment_unit *fragment;
  mini_range span;
  mini_rows rows;      /* its rows are those of these that lie in `span` */
  uint64_t count;      /* of them, once it is tested */
  uint64_t cut_count;  /* before the test, the offset and the limit */
  uint64_t batch_rows; /* as they were when it was cut */
  uint64_t most_bytes; /* for a round */
  uint64_t bytes;      /* that the driver counts it as fetching */
  bool sized;          /* it can no longer give rows back to its fragment */
  /* What a plan leaves for the driver: */
  uint64_t planned_bytes;
  bool shortened;
  /* With a condition; bit i is row `bits_start + i`: */
  mini_buffer alive;
  mini_buffer doubtful; /* to be tested */
  uint64_t bits_start;
  uint64_t next_test; /* the bit at which the next task begins */
  /* Once it is tested: */
  uint64_t skipped;   /* rows of the offset that fell in it, until the scan has passed them */
  mini_range ungiven; /* what the host has yet to get */
  uint64_t ungiven_count;
  mini_range uncut; /* what is in no batch yet */
  uint64_t uncut_count;
  mini_unit_list batches;
  /* For a local file that is not in the page cache: */
  mini_miss_handler on_miss;
  atomic_bool advised[2]; /* for its output, and for its operands */
} mini_window;

/* ---- Batches ---- */

typedef enum mini_batch_stage {
  MINI_BATCH_PREPARING, /* lists its rows, waits for their bytes, and makes its arrays */
  MINI_BATCH_DECODING,
  MINI_BATCH_ASSEMBLING, /* may fetch blobs from other objects */
  MINI_BATCH_READY,
  MINI_BATCH_GIVEN /* it stays until the next call, for the sake of its row numbers */
} mini_batch_stage;

typedef struct mini_batch {
  mini_unit unit;
  mini_batch_stage stage;
  mini_window *window;
  mini_range span;
  uint64_t count;
  uint64_t expected_bytes;
  uint64_t bytes; /* once it is ready */
  mini_rowset rows;
  uint64_t look_after; /* the requester's `reports` from which its bytes are worth looking for */
  uint32_t next_step;  /* to look at, and later to decode */
  uint64_t allowance;  /* of work that is left */
  mini_budget budget;
  bool checked;          /* its pieces have been */
  mini_array *arrays;    /* when it is ready, unless it is exported */
  struct ArrowArray out; /* when it is */
  mini_array **targets;  /* for each part */
  mini_array *pieces[];  /* for each reader */
} mini_batch;

static inline const mini_assembly *mini_output_of(const mini_fragment_unit *fragment) {
  return fragment->open->assemblies;
}

#endif
