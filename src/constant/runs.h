/* An open constant page. It has no index of its own, so its levels are turned into a table of runs,
 * in which a row can be found. */
#ifndef MINI_CONSTANT_RUNS_H
#define MINI_CONSTANT_RUNS_H

#include "constant/constant.h"

typedef struct mini_level_run {
  uint64_t first_row; /* the first row that begins in this run or later */
  uint64_t count;
  uint16_t rep;
  uint16_t def;
} mini_level_run;

struct mini_constant_reader {
  const mini_stored_page *stored;
  bool has_value;
  mini_bytes value;
  mini_level_run *runs; /* and one more, which marks the end of the page */
  uint64_t run_count;
};

#endif
