/* Keeps the disk busy for a local file that is not in the page cache. The thread that first misses
 * plans the whole window as if the file were remote, in fetchers of its own, and has the system
 * start on every range. Decoding goes on as ever, and finds the bytes there or on their way. This
 * is only advice, so a failure here is left for the real read to meet. */
#include "base/error.h"
#include "io/page_cache_hints.h"
#include "scan/driver.h"

static void advise(mini_fetcher *fetcher) {
  mini_range *ranges = (mini_range *)fetcher->wanted.data;
  size_t count =
      mini_ranges_coalesce(ranges, mini_rows_in(&fetcher->wanted).count, MINI_LOCAL_GAP_BYTES);
  fetcher->wanted.size = count * sizeof *ranges;
  for (size_t i = 0; i < count; i++) mini_input_will_need(fetcher->input, ranges[i]);
}

static void gather_if_cached(mini_fetcher *fetcher) {
  fetcher->gathering = mini_input_has_page_cache(fetcher->input);
}

static mini_status advise_rows(mini_window *window, bool operands, mini_rows rows,
                               mini_read_worker *worker, mini_fetch_group *group) {
  MINI_TRY(mini_window_plan_rows(window, operands, (mini_rows){0}, worker, group));
  mini_group_each_fetcher(group, gather_if_cached);
  for (;;) {
    mini_status status = mini_window_plan_rows(window, operands, rows, worker, group);
    mini_group_each_fetcher(group, advise);
    if (status != MINI_PENDING) return status;
    MINI_TRY(mini_group_round(group, &worker->cancel, worker->work.err));
  }
}

void mini_window_advise(void *state) {
  mini_window *window = state;
  bool operands = window->stage == MINI_WINDOW_TESTING; /* which no running task changes */
  if (atomic_exchange(&window->advised[operands], true)) return;
  mini_driver *driver = window->driver;
  atomic_store(&driver->cold, true);
  mini_error ignored;
  mini_read_worker worker;
  mini_driver_init_worker(driver, &worker);
  worker.work.err = mini_error_begin(NULL, &ignored);
  mini_fetch_group group = mini_group_empty(driver->requester);
  mini_rowset set = mini_rowset_empty(driver->context);
  if (mini_rowset_cut(&set, mini_window_rows(window, operands), window->span) == MINI_OK)
    (void)advise_rows(window, operands, set.rows, &worker, &group);
  mini_rowset_free(&set);
  mini_read_worker_free(&worker);
  mini_group_clear(&group);
}
