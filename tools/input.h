/* The file or dataset that a command works on, opened as the command line asks. */
#ifndef MINI_TOOLS_INPUT_H
#define MINI_TOOLS_INPUT_H

#include "command.h"

typedef struct input {
  mini_context *context;
  mini_readable data;
  mini_file_info info;            /* of a file */
  mini_dataset_info dataset_info; /* of a dataset */
  mini_columns columns;
  mini_read_options options; /* as the request has them; they point into this struct */
} input;

/* Refuses a file where the command needs a dataset, and the reverse. Call input_close() whether or
 * not it succeeds. */
mini_status input_open(input *in, const request *asked, const char *path, mini_error *err);
void input_close(input *in);

/* Runs a command of one operand: opens it, with any --where in its options, does the work, and
 * reports a failure. */
typedef mini_status (*input_work)(input *in, const request *asked, text *out, mini_error *err);
outcome run_on_input(input_work work, const request *asked, text *out);

#endif
