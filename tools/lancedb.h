/* A LanceDB folder, in which each table is a dataset called NAME.lance. */
#ifndef MINI_TOOLS_LANCEDB_H
#define MINI_TOOLS_LANCEDB_H

#include "command.h"

/* If the operand is such a folder, lists its tables with their versions and rows, and returns true.
 */
bool list_tables(const request *asked, text *out);

/* If `path` is such a folder, replaces the message with one that names its tables. */
void name_tables(const char *path, mini_error *err);

#endif
