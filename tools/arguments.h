/* The command line: its grammar and its help. */
#ifndef MINI_TOOLS_ARGUMENTS_H
#define MINI_TOOLS_ARGUMENTS_H

#include "command.h"

typedef enum command_id {
  COMMAND_INSPECT = 1,
  COMMAND_HEAD = 2,
  COMMAND_CAT = 4,
  COMMAND_TAKE = 8,
  COMMAND_VERIFY = 16,
  COMMAND_REWRITE = 32,
  COMMAND_COUNT = 64,
  COMMAND_LOG = 128,
  COMMAND_COMPACT = 256,
  COMMAND_CLEANUP = 512
} command_id;

typedef struct command {
  command_id id;
  const char *name;
  const char *operands;
  size_t least_operands;
  size_t most_operands;
  outcome (*run)(const request *asked, text *out);
  const char *summary;
  const char *details;
} command;

/* `words` are the arguments after the program's name, and end in NULL; lists in them are cut up in
 * place. Reports a mistake and returns false. Call request_free() either way. */
bool parse_request(char **words, request *out);
void request_free(request *asked);

/* The help of one command, or with NULL that of the program. */
void add_help(text *out, const command *about);

#endif
