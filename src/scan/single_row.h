/* One row of a local file, read on the spot. It needs no sizing, thread or round trip, and takes so
 * little time that setting up the driver's units would add half as much again. */
#ifndef MINI_SCAN_SINGLE_ROW_H
#define MINI_SCAN_SINGLE_ROW_H

#include "scan/driver.h"

/* Whether the driver has yet to give just such a row. */
bool mini_is_single_row(const mini_driver *driver);

/* Reads it, and moves the driver to its end. If the row needs the driver after all, for the sake of
 * the disk or of a limit, it gives MINI_OK and no batch. */
mini_status mini_read_single_row(mini_driver *driver, struct ArrowArray *out, mini_error *err);

#endif
