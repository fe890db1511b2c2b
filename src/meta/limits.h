/* The limits of mini_file_options, where the host sets none. The writer keeps within them. */
#ifndef MINI_META_LIMITS_H
#define MINI_META_LIMITS_H

enum {
  MINI_DEFAULT_METADATA_BYTES = 1 << 30,
  MINI_DEFAULT_DECODED_BYTES = 1 << 30, /* more for a large file */
  MINI_DEFAULT_COLUMNS = 1000000
};

#endif
