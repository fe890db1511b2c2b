#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "path.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define ROWS_HELP                                                                \
  "ROWS is a list of row numbers and START:STOP ranges, such as 7,3,10:20,-1.\n" \
  "Rows count from 0, or from the end if negative. STOP is not included, and\n"  \
  "either end of a range may be left out.\n"
#define FORM_HELP "The output is a table on a terminal, and JSON Lines otherwise.\n"
#define PATH_HELP "PATH is a Lance file, or the directory of a dataset.\n"

static const command commands[] = {
    {COMMAND_INSPECT, "inspect", "PATH", 1, 1, run_inspect,
     "Show the schema, and how the rows are stored",
     PATH_HELP "Given a LanceDB folder, it lists the tables. No row is read.\n"},
    {COMMAND_HEAD, "head", "PATH", 1, 1, run_rows, "Print the first rows", PATH_HELP FORM_HELP},
    {COMMAND_CAT, "cat", "PATH", 1, 1, run_rows, "Print every row", PATH_HELP FORM_HELP ROWS_HELP},
    {COMMAND_TAKE, "take", "PATH ROWS...", 1, SIZE_MAX, run_rows,
     "Print the given rows, in the given order", PATH_HELP FORM_HELP ROWS_HELP},
    {COMMAND_COUNT, "count", "PATH", 1, 1, run_count, "Print the number of rows", PATH_HELP},
    {COMMAND_VERIFY, "verify", "PATH...", 1, SIZE_MAX, run_verify,
     "Read and check everything in each file or dataset",
     "A file without checksums is checked for all that can be without them.\n"},
    {COMMAND_REWRITE, "rewrite", "IN OUT", 2, 2, run_rewrite,
     "Copy a file to another version or compression",
     "The copy has checksums and statistics, and keeps field ids, metadata and\n"
     "global buffers. OUT appears whole or not at all, and may be IN itself.\n"},
    {COMMAND_LOG, "log", "DATASET", 1, 1, run_log, "List the versions of a dataset",
     "The newest comes first. With --at, the list begins at that version.\n"},
    {COMMAND_COMPACT, "compact", "DATASET", 1, 1, run_compact,
     "Join small fragments, and drop their deleted rows",
     "It commits a new version and removes no file: see 'mini cleanup'.\n"
     "The rows that it rewrites move to the end of the dataset.\n"},
    {COMMAND_CLEANUP, "cleanup", "DATASET", 1, 1, run_cleanup,
     "Remove old versions, and the files that only they use",
     "The latest version and the tagged ones always stay. A file that no version\n"
     "names goes once it is 7 days old. AGE is a number and one of the units\n"
     "s, h, d and w, such as 30d.\n"},
};

/* ---- Values -------------------------------------------------------------------------------- */

/* Reports a path that is wrong. */
static bool append_path(string_list *list, const char *typed) {
  char *path = resolve_path(typed);
  if (path) list_append(list, path);
  return path != NULL;
}

static void free_paths(string_list *list) {
  for (size_t i = 0; i < list->count; i++) free((void *)list->items[i]);
  free((void *)list->items);
}

/* Splits at each comma that is not between backticks. */
static void append_split(string_list *list, char *items) {
  bool quoted = false;
  list_append(list, items);
  for (char *at = items; *at; at++) {
    if (*at == '`') quoted = !quoted;
    if (*at != ',' || quoted) continue;
    *at = '\0';
    list_append(list, at + 1);
  }
}

static bool parse_number(const char *word, uint64_t least, uint64_t most, uint64_t *out) {
  char *end = NULL;
  errno = 0;
  *out = strtoull(word, &end, 10);
  return isdigit((unsigned char)word[0]) && !*end && errno == 0 && *out >= least && *out <= most;
}

/* A number without a unit is refused: if days were meant, seconds would remove too much. */
static bool parse_age(const char *word, uint64_t *seconds) {
  static const char units[] = "shdw"; /* "1m" could be typed for a month, and remove far more */
  static const uint64_t unit_seconds[] = {1, 3600, 86400, 604800};
  char *end = NULL;
  uint64_t count = strtoull(word, &end, 10);
  const char *unit = *end ? strchr(units, *end) : NULL;
  if (!isdigit((unsigned char)word[0]) || !unit || end[1] || count > UINT32_MAX) return false;
  *seconds = count * unit_seconds[unit - units];
  return true;
}

/* Finds `word` among choices that are written as "a|b|c". */
static bool parse_choice(const char *word, const char *choices, uint32_t *index) {
  for (*index = 0;; ++*index) {
    size_t size = strcspn(choices, "|");
    if (strlen(word) == size && strncmp(word, choices, size) == 0) return true;
    if (!choices[size]) return false;
    choices += size + 1;
  }
}

/* ---- Options ------------------------------------------------------------------------------- */

typedef enum option_id {
  OPTION_COLUMNS,
  OPTION_ROW_LIMIT,
  OPTION_ROWS,
  OPTION_WHERE,
  OPTION_AT,
  OPTION_BRANCH,
  OPTION_ALLOW,
  OPTION_MOVED_FROM,
  OPTION_FRAGMENT_ROWS,
  OPTION_OLDER_THAN,
  OPTION_DRY_RUN,
  OPTION_JSON,
  OPTION_TABLE,
  OPTION_MAX_WIDTH,
  OPTION_BLOBS,
  OPTION_NO_CHECKSUMS,
  OPTION_PAGES,
  OPTION_VERSION,
  OPTION_COMPRESSION,
  OPTION_LEVEL,
  OPTION_FORCE,
  OPTION_THREADS,
  OPTION_QUIET,
  OPTION_HELP
} option_id;

typedef struct option {
  option_id id;
  unsigned commands;
  const char *letter; /* NULL: it has no short form */
  const char *name;
  const char *value; /* NULL: it takes none; choices are in the order of mini.h's numbers */
  const char *help;
} option;

enum {
  PRINTING = COMMAND_HEAD | COMMAND_CAT | COMMAND_TAKE,
  READING = PRINTING | COMMAND_INSPECT | COMMAND_COUNT | COMMAND_VERIFY,
  WORKING = COMMAND_VERIFY | COMMAND_REWRITE | COMMAND_COMPACT
};

static const option options[] = {
    {OPTION_COLUMNS, PRINTING | COMMAND_VERIFY, "-c", "--columns", "NAMES",
     "Only these columns, such as id,point.x"},
    {OPTION_ROW_LIMIT, COMMAND_HEAD, "-n", "--rows", "COUNT", "How many rows (default: 10)"},
    {OPTION_ROWS, COMMAND_CAT | COMMAND_TAKE, "-r", "--rows", "ROWS", "These rows"},
    {OPTION_WHERE, COMMAND_HEAD | COMMAND_CAT | COMMAND_COUNT, "-w", "--where", "FILTER",
     "Only rows that match, such as \"city = 'Oslo'\""},
    {OPTION_AT, READING | COMMAND_LOG, NULL, "--at", "VERSION|TAG",
     "This version of a dataset (default: the latest)"},
    {OPTION_BRANCH, READING | COMMAND_LOG, NULL, "--branch", "NAME",
     "This branch of a dataset (default: main)"},
    {OPTION_ALLOW, READING | COMMAND_LOG | COMMAND_COMPACT, NULL, "--allow", "PATH",
     "Let a dataset read this path outside itself"},
    {OPTION_MOVED_FROM, READING, NULL, "--moved-from", "PATH",
     "Where a dataset lay when its branch was made"},
    {OPTION_FRAGMENT_ROWS, COMMAND_COMPACT, NULL, "--max-rows-per-file", "COUNT",
     "Most rows in a new fragment (default: 1048576)"},
    {OPTION_OLDER_THAN, COMMAND_CLEANUP, NULL, "--older-than", "AGE",
     "Keep what was the latest within AGE (default: 14d)"},
    {OPTION_DRY_RUN, COMMAND_CLEANUP, "-n", "--dry-run", NULL,
     "List what would be removed, and remove nothing"},
    {OPTION_JSON, COMMAND_LOG, NULL, "--json", NULL, "Print JSON Lines"},
    {OPTION_JSON, COMMAND_INSPECT, NULL, "--json", NULL, "Print one JSON object, pages included"},
    {OPTION_JSON, PRINTING, NULL, "--json", NULL, "Print JSON Lines, even on a terminal"},
    {OPTION_TABLE, PRINTING, NULL, "--table", NULL, "Print a table, even to a pipe or file"},
    {OPTION_MAX_WIDTH, PRINTING, NULL, "--max-width", "CELLS",
     "Cut wider text in a table (default: 40; 0: never)"},
    {OPTION_BLOBS, PRINTING, NULL, "--blobs", "stored|bytes|descriptors",
     "How to show blob columns (default: stored)"},
    {OPTION_NO_CHECKSUMS, PRINTING, NULL, "--no-checksums", NULL,
     "Ignore checksums; damaged data may print wrong"},
    {OPTION_PAGES, COMMAND_INSPECT, "-p", "--pages", NULL,
     "List every page, or every fragment and file"},
    {OPTION_VERSION, COMMAND_REWRITE, NULL, "--version", "2.1|2.2",
     "Format of OUT (default: that of IN; 2.2 for 2.0)"},
    {OPTION_COMPRESSION, COMMAND_REWRITE, NULL, "--compression", "auto|none|lz4|zstd|fsst",
     "Compression of OUT (default: that of IN)"},
    {OPTION_LEVEL, COMMAND_REWRITE, NULL, "--compression-level", "LEVEL",
     "Level of zstd, from 1 to 22"},
    {OPTION_FORCE, COMMAND_REWRITE, "-f", "--force", NULL,
     "Replace OUT even if it is no Lance file"},
    {OPTION_THREADS, PRINTING | COMMAND_COUNT | WORKING, "-j", "--threads", "COUNT",
     "Most threads to use (default: one for each CPU)"},
    {OPTION_QUIET, WORKING | COMMAND_CLEANUP, "-q", "--quiet", NULL, "Print nothing but errors"},
    {OPTION_HELP, UINT_MAX, "-h", "--help", NULL, "Print this help"},
};

static void apply_switch(const option *given, request *out) {
  switch (given->id) {
    case OPTION_JSON: out->form = FORM_JSON; break;
    case OPTION_TABLE: out->form = FORM_TABLE; break;
    case OPTION_NO_CHECKSUMS: out->no_checksums = true; break;
    case OPTION_PAGES: out->pages = true; break;
    case OPTION_DRY_RUN: out->dry_run = true; break;
    case OPTION_FORCE: out->force = true; break;
    case OPTION_QUIET: out->quiet = true; break;
    default: out->help = true; break;
  }
}

static bool apply_value(const option *given, char *value, request *out) {
  uint64_t level = 0;
  switch (given->id) {
    case OPTION_COLUMNS: append_split(&out->columns, value); return true;
    case OPTION_ROWS: append_split(&out->rows, value); return true;
    case OPTION_ROW_LIMIT: return parse_number(value, 0, UINT64_MAX, &out->row_limit);
    case OPTION_MAX_WIDTH: return parse_number(value, 0, UINT32_MAX, &out->max_width);
    case OPTION_THREADS: return parse_number(value, 1, 1024, &out->threads);
    case OPTION_BLOBS: return parse_choice(value, given->value, &out->blobs);
    case OPTION_WHERE: list_append(&out->filters, value); return true;
    case OPTION_AT: out->at = value; return value[0];
    case OPTION_BRANCH: out->branch = value; return value[0];
    case OPTION_ALLOW: return value[0] && append_path(&out->allowed, value);
    case OPTION_MOVED_FROM: list_append(&out->moved_from, value); return value[0];
    case OPTION_FRAGMENT_ROWS: return parse_number(value, 1, UINT32_MAX, &out->fragment_rows);
    case OPTION_OLDER_THAN: out->has_older_than = true; return parse_age(value, &out->older_than);
    case OPTION_COMPRESSION:
      out->has_compression = true;
      return parse_choice(value, given->value, &out->compression);
    case OPTION_VERSION:
      if (!parse_choice(value, given->value, &out->format)) return false;
      out->format += MINI_FORMAT_2_1;
      return true;
    default:
      if (!parse_number(value, 1, 22, &level)) return false;
      out->level = (int32_t)level;
      return true;
  }
}

/* Sets `*attached` to the value in "--name=value" or "-nvalue", or else to NULL. */
static const option *find_option(const command *of, char *word, char **attached) {
  for (const option *each = options; each < options + COUNT(options); each++) {
    if (!(each->commands & of->id)) continue;
    size_t size = strlen(each->name);
    if (strncmp(word, each->name, size) == 0 && (!word[size] || word[size] == '=')) {
      *attached = word[size] ? word + size + 1 : NULL;
      return each;
    }
    if (each->letter && strncmp(word, each->letter, 2) == 0) {
      *attached = word[2] ? word + 2 : NULL;
      return each;
    }
  }
  return NULL;
}

/* Moves `*at` on if the option's value is the next word. */
static bool parse_option(char **words, size_t *at, request *out) {
  char *value = NULL;
  const char *name = out->command->name;
  const option *given = find_option(out->command, words[*at], &value);
  if (!given) {
    report("%s has no option %s; see 'mini %s --help'", name, words[*at], name);
    return false;
  }
  if (!given->value) {
    if (value) report("%s takes no value", given->name);
    apply_switch(given, out);
    return !value;
  }
  if (!value) value = words[++*at];
  if (value && apply_value(given, value, out)) return true;
  report("%s needs %s, not \"%s\"; see 'mini %s --help'", given->name, given->value,
         value ? value : "", name);
  return false;
}

/* ---- The whole line ------------------------------------------------------------------------ */

static const command *find_command(const char *name) {
  for (size_t i = 0; i < COUNT(commands); i++) {
    if (strcmp(name, commands[i].name) == 0) return &commands[i];
  }
  report("there is no %s \"%s\"; see 'mini --help'", name[0] == '-' ? "option" : "command", name);
  return NULL;
}

static bool check_request(const request *asked) {
  const command *of = asked->command;
  if (asked->operands.count < of->least_operands || asked->operands.count > of->most_operands ||
      (of->id == COMMAND_TAKE && asked->rows.count == 0)) {
    report("%s takes %s; see 'mini %s --help'", of->name, of->operands, of->name);
    return false;
  }
  if (asked->level != 0 && asked->compression != MINI_COMPRESSION_ZSTD) {
    report("--compression-level needs --compression zstd");
    return false;
  }
  return true;
}

/* A negative row number is not an option. */
static bool is_option(const char *word) {
  return word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
}

bool parse_request(char **words, request *out) {
  *out = (request){.row_limit = 10, .max_width = 40};
  uint32_t spelling = 0;
  if (parse_choice(words[0], "help|--help|-h", &spelling)) {
    out->help = true;
    if (words[1]) out->command = find_command(words[1]);
    return !words[1] || out->command;
  }
  out->command = find_command(words[0]);
  if (!out->command) return false;
  bool options_ended = false;
  for (size_t at = 1; words[at] && !out->help; at++) {
    if (!options_ended && strcmp(words[at], "--") == 0) {
      options_ended = true;
    } else if (!options_ended && is_option(words[at])) {
      if (!parse_option(words, &at, out)) return false;
    } else if (out->command->id == COMMAND_TAKE && out->operands.count > 0) {
      append_split(&out->rows, words[at]);
    } else if (!append_path(&out->operands, words[at])) {
      return false;
    }
  }
  return out->help || check_request(out);
}

void request_free(request *asked) {
  free_paths(&asked->operands);
  free_paths(&asked->allowed);
  free((void *)asked->moved_from.items);
  free((void *)asked->filters.items);
  free((void *)asked->columns.items);
  free((void *)asked->rows.items);
}

/* ---- Help ---------------------------------------------------------------------------------- */

static void add_option_help(text *out, const option *about) {
  enum { FORM_WIDTH = 23 };
  text form = {0};
  text_format(&form, "%2s%c %s %s", about->letter ? about->letter : "", about->letter ? ',' : ' ',
              about->name, about->value ? about->value : "");
  text_format(out, "  %-*s", FORM_WIDTH, text_string(&form));
  if (form.size > FORM_WIDTH) text_format(out, "\n  %*s", FORM_WIDTH, "");
  text_format(out, " %s\n", about->help);
  text_free(&form);
}

static void add_program_help(text *out) {
  text_add(
      out,
      "Usage: mini COMMAND [OPTIONS] PATH\n\nLook into Lance files and datasets.\n\nCommands:\n");
  for (size_t i = 0; i < COUNT(commands); i++) {
    text_format(out, "  %-9s%s\n", commands[i].name, commands[i].summary);
  }
  text_add(out,
           "\nOptions:\n"
           "  -h, --help     Print this help; after a command, that command's\n"
           "  -V, --version  Print the version\n"
           "\nThe exit code is 0 on success, 1 on failure, and 2 for a wrong command line.\n");
}

void add_help(text *out, const command *about) {
  if (!about) {
    add_program_help(out);
    return;
  }
  text_format(out, "Usage: mini %s [OPTIONS] %s\n\n%s.\n%s\nOptions:\n", about->name,
              about->operands, about->summary, about->details);
  for (size_t i = 0; i < COUNT(options); i++) {
    if (options[i].commands & about->id) add_option_help(out, &options[i]);
  }
}
