#define _POSIX_C_SOURCE 200809L
#include "progress.h"

#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "unicode.h"

enum { BAR_WIDTH = 30, DRAW_EVERY_MS = 100 };

static atomic_int caught_signal;

static void catch_signal(int number) { caught_signal = number; }

/* A signal that the parent had us ignore, as nohup does, stays ignored. */
static void handle_signals(void (*handler)(int)) {
  static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
  for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
    struct sigaction action;
    if (sigaction(numbers[i], NULL, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action.sa_handler = handler;
    action.sa_flags = (int)SA_RESETHAND; /* a second one does not wait */
    (void)sigaction(numbers[i], &action, NULL);
  }
}

int32_t progress_interrupted(void *state) {
  (void)state;
  return caught_signal != 0;
}

void add_bar(text *out, double share, size_t width) {
  static const char *const partial[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  size_t eighths = (size_t)(share * 8 * (double)width + 0.5);
  text_repeat(out, "█", eighths / 8);
  text_add(out, partial[eighths % 8]);
}

void progress_begin(progress *bar, const char *label, const request *asked) {
  bar->label = label;
  bar->visible = !asked->quiet && isatty(STDERR_FILENO);
  bar->next_draw_ms = 0;
  atomic_flag_clear(&bar->drawing);
  handle_signals(catch_signal);
}

static void draw(const char *label, double share) {
  text line = {0};
  text_format(&line, "%s %3d%% ", label, (int)(share * 100));
  size_t bar_start = line.size;
  size_t width = terminal_width(STDERR_FILENO);
  if (width == 0 || width > bar_start + BAR_WIDTH) { /* a line that wraps cannot be redrawn */
    add_bar(&line, share, BAR_WIDTH);
    text_repeat(&line, "·", BAR_WIDTH - display_width(line.data + bar_start));
  }
  (void)fprintf(stderr, "\r%s", text_string(&line));
  text_free(&line);
}

void progress_show(progress *bar, uint64_t done, uint64_t total) {
  if (!bar->visible || atomic_flag_test_and_set(&bar->drawing)) return;
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (now_ms >= bar->next_draw_ms) {
    bar->next_draw_ms = now_ms + DRAW_EVERY_MS;
    draw(bar->label, done < total ? (double)done / (double)total : 1);
  }
  atomic_flag_clear(&bar->drawing);
}

void progress_end(progress *bar) {
  if (bar->next_draw_ms != 0) (void)fputs("\r\033[K", stderr);
  handle_signals(SIG_DFL);
  if (caught_signal != 0) (void)raise(caught_signal); /* so that a shell's loop stops too */
}
