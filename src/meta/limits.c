/* The limits of mini_file_options, and their defaults. */
#include "meta/limits.h"

#include "base/error.h"
#include "base/versioned.h"
#include "meta/catalog.h"

enum { MIB = 1 << 20, MAX_MESSAGE_DEPTH = 256 };

static uint64_t or_default(uint64_t value, uint64_t otherwise) { return value ? value : otherwise; }

mini_status mini_limits_init(mini_limits *limits, const mini_file_options *options,
                             uint64_t file_size, mini_error *err) {
  MINI_TRY(mini_check_flags(options->flags, MINI_FILE_NO_CHECKSUMS, "mini_file_options", err));
  if (options->max_schema_depth > MINI_MAX_DEPTH ||
      options->max_message_depth > MAX_MESSAGE_DEPTH) {
    return mini_fail(err, MINI_INVALID_ARGUMENT,
                     "max_schema_depth is at most %d, and max_message_depth at most %d",
                     MINI_MAX_DEPTH, MAX_MESSAGE_DEPTH);
  }
  uint64_t decoded_bytes = mini_max(MINI_DEFAULT_DECODED_BYTES, mini_mul(file_size, 16));
  *limits = (mini_limits){
      .cache_bytes = or_default(options->cache_bytes, (uint64_t)64 * MIB),
      .metadata_bytes = or_default(options->max_metadata_bytes, MINI_DEFAULT_METADATA_BYTES),
      .decoded_bytes = or_default(options->max_decoded_bytes, decoded_bytes),
      .columns = (uint32_t)or_default(options->max_columns, MINI_DEFAULT_COLUMNS),
      .schema_depth = (uint32_t)or_default(options->max_schema_depth, 64),
      .message_depth = (uint32_t)or_default(options->max_message_depth, 64),
  };
  return MINI_OK;
}
