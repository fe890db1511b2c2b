#include "page/worker.h"

#include "page/page_test.h"

void mini_read_worker_init(mini_read_worker *worker, mini_context *context) {
  mini_buffer empty = mini_buffer_empty(context);
  *worker = (mini_read_worker){.pins.entries = empty,
                               .fetched = empty,
                               .fetched_index = empty,
                               .rep = empty,
                               .def = empty,
                               .masks = empty,
                               .list = empty,
                               .page_rows = empty,
                               .exact_rows = empty,
                               .verdicts = empty};
  mini_workspace_init(&worker->work, context, 0);
}

void mini_read_worker_free(mini_read_worker *worker) {
  mini_buffer *scratch[] = {&worker->fetched,   &worker->fetched_index, &worker->rep,
                            &worker->def,       &worker->masks,         &worker->list,
                            &worker->page_rows, &worker->exact_rows};
  for (size_t i = 0; i < MINI_COUNT_OF(scratch); i++) mini_buffer_free(scratch[i]);
  mini_verdicts_forget(worker);
  mini_pins_free(&worker->pins, true);
  mini_workspace_free(&worker->work);
}
