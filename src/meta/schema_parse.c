/* A schema that belongs to no file. It is read through a catalog that has nothing else. */
#include "meta/schema.h"
#include "meta/schema_message.h"
#include "meta/storage.h"

static mini_status parse(mini_bytes bytes, mini_catalog *catalog, mini_arena *scratch,
                         mini_error *err) {
  Mini__File__Schema *message = NULL;
  MINI_TRY(
      mini_schema_unpack_message(bytes, catalog->limits.message_depth, scratch, &message, err));
  MINI_TRY(mini_schema_from_message(message, catalog, scratch, err));
  (void)mini_storage_recognise(catalog->schema, 0);
  return mini_schema_restore(message, catalog, err);
}

mini_status mini_schema_parse(mini_bytes message, const mini_file_options *options,
                              mini_arena *arena, mini_parsed_schema *out, mini_error *err) {
  mini_catalog catalog = {.context = arena->context, .arena = *arena};
  MINI_TRY(mini_limits_init(&catalog.limits, options, 0, err));
  mini_arena scratch = mini_arena_empty(arena->context);
  mini_status status = parse(message, &catalog, &scratch, err);
  mini_arena_free(&scratch);
  *arena = catalog.arena;
  *out = (mini_parsed_schema){catalog.schema, catalog.fields, catalog.field_count};
  return status;
}
