#include "metadata.h"

#include <string.h>

/* Metadata is a count, then each key and value after its size; all three are 32-bit numbers. */
static size_t take_size(metadata_cursor *cursor) {
  uint32_t size = 0;
  memcpy(&size, cursor->next, sizeof size);
  cursor->next += sizeof size;
  return size;
}

static const char *take_string(metadata_cursor *cursor, size_t *size) {
  *size = take_size(cursor);
  cursor->next += *size;
  return cursor->next - *size;
}

metadata_cursor metadata_of(const struct ArrowSchema *schema) {
  metadata_cursor cursor = {.next = schema ? schema->metadata : NULL};
  if (cursor.next) cursor.left = take_size(&cursor);
  return cursor;
}

bool metadata_next(metadata_cursor *cursor) {
  if (cursor->left == 0) return false;
  cursor->left--;
  cursor->key = take_string(cursor, &cursor->key_size);
  cursor->value = take_string(cursor, &cursor->value_size);
  return true;
}
