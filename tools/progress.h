/* Long work: a bar on standard error while it runs, and a clean stop when the user interrupts. */
#ifndef MINI_TOOLS_PROGRESS_H
#define MINI_TOOLS_PROGRESS_H

#include <stdatomic.h>

#include "command.h"

typedef struct progress {
  const char *label;
  bool visible;
  atomic_flag drawing;  /* held by the one thread that may draw */
  int64_t next_draw_ms; /* guarded by `drawing` */
} progress;

/* The bar shows only on a terminal. Until progress_end(), SIGINT, SIGTERM and SIGHUP are put off.
 */
void progress_begin(progress *bar, const char *label, const request *asked);

/* May be called often, and from several threads at once. */
void progress_show(progress *bar, uint64_t done, uint64_t total);

/* Whether a signal was put off; it fits mini_cancel, and ignores `state`. */
int32_t progress_interrupted(void *state);

/* Erases the bar, and ends the program by the signal that was put off, if any. */
void progress_end(progress *bar);

/* Adds `share`, from 0 to 1, of a bar that is `width` cells long when full. */
void add_bar(text *out, double share, size_t width);

#endif
