/* The commands, and what they share. */
#ifndef MINI_TOOLS_COMMAND_H
#define MINI_TOOLS_COMMAND_H

#include "mini.h"
#include "text.h"

typedef enum outcome { SUCCEEDED = 0, FAILED = 1, MISUSED = 2 } outcome; /* the exit code */

typedef enum output_form { FORM_AUTO, FORM_TABLE, FORM_JSON } output_form;

typedef struct string_list {
  const char **items;
  size_t count;
} string_list;

/* What the command line asks for. The strings lie in argv. */
typedef struct request {
  const struct command *command;
  string_list operands;
  string_list columns;
  string_list rows;
  uint64_t row_limit; /* of head */
  uint64_t max_width;
  uint64_t threads;
  output_form form;
  uint32_t blobs;
  uint32_t format; /* 0: as the input */
  uint32_t compression;
  int32_t level;
  bool pages;
  bool no_checksums;
  bool quiet;
  bool help;
} request;

/* Each adds what it prints to `out`, and reports its own failures. */
outcome run_inspect(const request *asked, text *out);
outcome run_rows(const request *asked, text *out); /* head, cat and take */
outcome run_verify(const request *asked, text *out);
outcome run_rewrite(const request *asked, text *out);

/* Prints one escaped line to standard error. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* Reports `err` unless `status` is MINI_OK. */
outcome conclude(mini_status status, const char *path, const mini_error *err);

typedef struct input {
  mini_context *context;
  mini_file *file;
  mini_file_info info;
  mini_columns columns;
  mini_read_options options; /* as the request has them; they point into this struct */
} input;

/* Call input_close() whether or not it succeeds. */
mini_status input_open(input *in, const request *asked, const char *path, mini_error *err);
void input_close(input *in);

void add_format_version(text *out, uint32_t format);

/* The columns of the terminal behind `fd`, or 0 if there is none or it does not say. */
size_t terminal_width(int fd);

#endif
