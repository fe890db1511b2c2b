/* mini: looks into, checks and maintains Lance files and datasets. See docs/command.md. */
#define _XOPEN_SOURCE 700
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "arguments.h"
#include "unicode.h"

static outcome run(char **words, text *out) {
  if (!words[0]) {
    add_help(out, NULL);
    (void)fputs(text_string(out), stderr);
    text_truncate(out, 0);
    return MISUSED;
  }
  if (strcmp(words[0], "--version") == 0 || strcmp(words[0], "-V") == 0) {
    text_format(out, "mini %s\n", mini_version());
    return SUCCEEDED;
  }
  request asked;
  outcome result = parse_request(words, &asked) ? SUCCEEDED : MISUSED;
  if (result == SUCCEEDED && asked.help) {
    add_help(out, asked.command);
  } else if (result == SUCCEEDED) {
    result = asked.command->run(&asked, out);
  }
  request_free(&asked);
  return result;
}

int main(int argc, char **argv) {
  /* A closed pipe and a file past its size limit then come back as errors, which we handle. */
  (void)signal(SIGPIPE, SIG_IGN);
  (void)signal(SIGXFSZ, SIG_IGN);
  load_character_widths();
  text out = {.is_output = true};
  outcome result = run(argv + (argc > 0), &out);
  text_print(&out);
  text_free(&out);
  return (int)result;
}
