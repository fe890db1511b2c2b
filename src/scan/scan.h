/* The cursor that the host holds: a table, the keys that it selected, and the driver that reads
 * them.
 */
#ifndef MINI_SCAN_SCAN_H
#define MINI_SCAN_SCAN_H

#include "scan/take.h"

struct mini_scan {
  mini_driver driver; /* has the table and the context, which the scan owns */
  mini_cancel host_cancel;
  atomic_bool cancelled;
  uint64_t rows;    /* that it gives in all; with a condition, at most */
  bool exact;       /* `rows` is */
  mini_buffer runs; /* of the selection */
  mini_buffer mask;
  mini_take *take; /* NULL unless its batches are gathered */
  /* The row numbers of the last batch. Few hosts ask, so only the room is made in advance. */
  const mini_batch *last;
  mini_buffer last_ranges;
  bool last_listed;
  bool gave_single_row; /* and so has no batch of the driver's */
  /* As an Arrow stream: */
  mini_status stream_status;
  mini_error *stream_error;
};

#endif
