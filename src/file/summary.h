/* The statistics of whole columns that a file has given to its host, which it keeps until it is
 * closed, since the host points into them. */
#ifndef MINI_FILE_SUMMARY_H
#define MINI_FILE_SUMMARY_H

#include "file/file.h"

void mini_file_free_summaries(mini_file *file);

#endif
