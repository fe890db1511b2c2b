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

void list_append(string_list *list, const char *item);

/* What the command line asks for. The strings lie in argv, but for the paths, which it owns. */
typedef struct request {
  const struct command *command;
  string_list operands; /* paths, as is the next */
  string_list allowed;
  string_list moved_from;
  string_list filters; /* all must hold */
  string_list columns;
  string_list rows;
  const char *at; /* a version or a tag */
  const char *branch;
  uint64_t fragment_rows;
  uint64_t older_than; /* seconds */
  uint64_t row_limit;  /* of head */
  uint64_t max_width;
  uint64_t threads;
  output_form form;
  uint32_t blobs;
  uint32_t format; /* 0: as the input */
  uint32_t compression;
  int32_t level;
  bool has_compression; /* else it is as the input's */
  bool has_older_than;
  bool dry_run;
  bool pages;
  bool no_checksums;
  bool force;
  bool quiet;
  bool help;
} request;

/* Each adds what it prints to `out`, and reports its own failures. */
outcome run_inspect(const request *asked, text *out);
outcome run_rows(const request *asked, text *out); /* head, cat and take */
outcome run_count(const request *asked, text *out);
outcome run_log(const request *asked, text *out);
outcome run_verify(const request *asked, text *out);
outcome run_rewrite(const request *asked, text *out);
outcome run_compact(const request *asked, text *out);
outcome run_cleanup(const request *asked, text *out);

/* Prints one escaped line to standard error. */
__attribute__((format(printf, 1, 2))) void report(const char *format, ...);

/* Reports `err` unless `status` is MINI_OK. */
outcome conclude(mini_status status, const char *path, const mini_error *err);

/* Writes a message of the command's own to `err`, and gives `status`. */
__attribute__((format(printf, 3, 4))) mini_status fail(mini_error *err, mini_status status,
                                                       const char *format, ...);

/* "2024-02-29T13:45:00Z", to the second. */
void add_instant(text *out, int64_t nanoseconds);
void add_format_version(text *out, uint32_t format);

/* The columns of the terminal behind `fd`, or 0 if there is none or it does not say. */
size_t terminal_width(int fd);

#endif
