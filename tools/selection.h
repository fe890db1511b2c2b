/* The rows that a command line names, and the scan that reads them. */
#ifndef MINI_TOOLS_SELECTION_H
#define MINI_TOOLS_SELECTION_H

#include "input.h"

/* Reports the first of `rows` that is neither a row number nor a range, and returns false. */
bool check_rows(const string_list *rows);

/* Starts the scan of head, cat or take, whose rows have passed check_rows(). */
mini_status scan_selection(const input *in, const request *asked, mini_scan **out, mini_error *err);

#endif
