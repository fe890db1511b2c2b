#include "codec/reading.h"

void mini_reading_init(mini_reading *reading, mini_context *context, mini_catalog *catalog) {
  mini_buffer empty = mini_buffer_empty(context);
  *reading = (mini_reading){.catalog = catalog,
                            .checksums = catalog->checking,
                            .fetched = empty,
                            .fetched_index = empty,
                            .rep = empty,
                            .def = empty,
                            .masks = empty,
                            .list = empty,
                            .page_rows = empty};
  mini_workspace_init(&reading->work, context, catalog->limits.decoded_bytes);
}

void mini_reading_free(mini_reading *reading) {
  mini_buffer *scratch[] = {&reading->fetched,  &reading->fetched_index, &reading->rep,
                            &reading->def,      &reading->masks,         &reading->list,
                            &reading->page_rows};
  for (size_t i = 0; i < MINI_COUNT_OF(scratch); i++) mini_buffer_free(scratch[i]);
  mini_workspace_free(&reading->work);
}
