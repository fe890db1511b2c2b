#include "base/error.h"
#include "base/tasks.h"
#include "write/paging.h"
#include "write/writer.h"

enum {
  BYTES_WORTH_THREADS = 128 * 1024,
  HEAVY_SHARE = 8,              /* a heavy column is more than one part in this many of the work */
  WAITING_PAGES_PER_THREAD = 8, /* encoded, and waiting for their turn at the sink */
  /* What a thread holds while it encodes: so many times a page, and a compressor's tables. */
  COPIES_OF_A_PAGE = 4,
  SCRATCH_BYTES_PER_THREAD = 1 << 20
};

typedef struct worker {
  mini_workspace work;
  mini_buffer segments;
} worker;

typedef struct flush {
  mini_writer *writer;
  mini_arena arena;
  mini_buffer jobs;
  uint64_t *costs; /* by column */
  uint64_t total_cost;
  worker *workers;
  uint32_t threads;
  uint32_t available_threads; /* more than `threads` where the jobs are too few to go round */
  mini_encoded *results;      /* by job, modulo the window */
  size_t window;
} flush;

static const mini_page_job *job_at(const flush *self, size_t index) {
  return (const mini_page_job *)self->jobs.data + index;
}

/* A job may ask for its share of the threads, and those that run out of other jobs will join it. An
 * executor or a larger pool would start more than a call may have, so there it gets only those that
 * have no job. */
static uint32_t threads_of_job(const flush *self, const mini_page_job *job) {
  const mini_context *context = self->writer->context;
  const mini_context *owner = context->pool_owner ? context->pool_owner : context;
  if (context->executor.submit || owner->threads > self->available_threads)
    return self->available_threads / self->threads;
  double share = (double)self->costs[job->column] / (double)self->total_cost * (double)job->rows /
                 (double)self->writer->pending.rows;
  return (uint32_t)(share * self->available_threads + 0.5);
}

static mini_status encode_job(void *state, size_t index, uint32_t thread, mini_error *err) {
  flush *self = state;
  mini_writer *writer = self->writer;
  const mini_page_job *job = job_at(self, index);
  const mini_column_settings *settings = &writer->columns[job->column].settings;
  worker *own = &self->workers[thread];
  own->work.err = err;
  MINI_TRY(mini_check_cancel(&writer->options.cancel));
  MINI_TRY(
      mini_job_segments(mini_pending_parts(&writer->pending, settings->leaf), job, &own->segments));
  mini_page_rows rows = {.segments = (const mini_segment *)own->segments.data,
                         .segment_count = own->segments.size / sizeof(mini_segment),
                         .first_row = writer->encoded_rows + job->rows_before,
                         .stored = job->stored,
                         .threads = threads_of_job(self, job)};
  mini_status status =
      mini_encode_pages(&own->work, settings, &rows, &self->results[index % self->window]);
  if (status != MINI_OK)
    mini_error_locate(err, status, "column \"%s\"", mini_field_path(settings->leaf).text);
  return status;
}

mini_status mini_writer_check_metadata(const mini_writer *writer, uint64_t bytes, mini_error *err) {
  if (bytes <= writer->most_metadata_bytes) return MINI_OK;
  return mini_fail(err, MINI_LIMIT,
                   "the file's metadata passes %" PRIu64
                   " bytes, which readers refuse; write several files, or larger pages "
                   "(buffer_bytes, page_bytes)",
                   writer->most_metadata_bytes);
}

static mini_status write_job(void *state, size_t index, mini_error *err) {
  flush *self = state;
  mini_writer *writer = self->writer;
  mini_encoded *result = &self->results[index % self->window];
  mini_workspace *work = &self->workers[0].work;
  work->err = err;
  mini_status status = mini_check_cancel(&writer->options.cancel);
  if (status == MINI_OK) {
    status =
        mini_column_write(work, &writer->columns[job_at(self, index)->column], result, &writer->to);
  }
  mini_encoded_free(result);
  return status == MINI_OK ? mini_writer_check_metadata(writer, writer->to.metadata_bytes, err)
                           : status;
}

static mini_status cut_column(flush *self, size_t column) {
  mini_writer *writer = self->writer;
  const mini_column_settings *settings = &writer->columns[column].settings;
  mini_page_request request = {writer->sizes.page, &settings->hints, self->total_cost};
  return mini_cut_pages(mini_pending_parts(&writer->pending, settings->leaf), settings->leaf,
                        &request, &self->jobs);
}

static mini_status weigh_columns(flush *self) {
  mini_writer *writer = self->writer;
  self->costs = mini_arena_array(&self->arena, writer->column_count + 1, sizeof *self->costs);
  if (!self->costs) return mini_arena_failure(&self->arena);
  for (size_t i = 0; i < writer->column_count; i++) {
    const mini_field *leaf = writer->columns[i].settings.leaf;
    self->costs[i] = 1 + mini_column_cost(mini_pending_parts(&writer->pending, leaf), leaf);
    self->total_cost += self->costs[i];
  }
  return MINI_OK;
}

/* Heavy columns go first, or one thread would end up with them alone. The order is that of the
 * pages in the file, so it is the same for any number of threads. */
static mini_status list_jobs(flush *self) {
  mini_writer *writer = self->writer;
  size_t count = writer->column_count;
  MINI_TRY(weigh_columns(self));
  uint64_t *costs = mini_arena_copy(&self->arena, self->costs, (count + 1) * sizeof *costs);
  if (!costs) return mini_arena_failure(&self->arena);
  for (;;) {
    size_t heaviest = 0;
    for (size_t i = 1; i < count; i++) heaviest = costs[i] > costs[heaviest] ? i : heaviest;
    if (writer->pending.bytes < BYTES_WORTH_THREADS ||
        costs[heaviest] <= self->total_cost / HEAVY_SHARE)
      break;
    MINI_TRY(cut_column(self, heaviest));
    costs[heaviest] = 0; /* marks it as listed */
  }
  for (size_t i = 0; i < count; i++) {
    if (costs[i]) MINI_TRY(cut_column(self, i));
  }
  return MINI_OK;
}

static uint32_t threads_for(const mini_writer *writer) {
  if (writer->pending.bytes < BYTES_WORTH_THREADS) return 1;
  uint64_t each = COPIES_OF_A_PAGE * writer->sizes.page.usual + SCRATCH_BYTES_PER_THREAD;
  return mini_threads_that_fit(writer->context, each);
}

/* Pages that wait for a slow sink may take a quarter of a memory limit. */
static size_t window_for(const mini_writer *writer, uint32_t threads) {
  uint64_t pages = (uint64_t)threads * WAITING_PAGES_PER_THREAD;
  uint64_t limit = writer->context->memory_limit;
  if (limit) pages = mini_min(pages, limit / 4 / writer->sizes.page.usual);
  return mini_max(pages, 1);
}

static mini_status run_jobs(flush *self, mini_error *err) {
  mini_writer *writer = self->writer;
  MINI_TRY(list_jobs(self));
  size_t count = self->jobs.size / sizeof(mini_page_job);
  if (count == 0) return MINI_OK;
  self->available_threads = threads_for(writer);
  uint32_t threads = (uint32_t)mini_min(self->available_threads, count);
  size_t window = window_for(writer, threads);
  self->workers = mini_arena_array(&self->arena, threads, sizeof *self->workers);
  self->results = mini_arena_array(&self->arena, window, sizeof *self->results);
  if (!self->workers || !self->results) return mini_arena_failure(&self->arena);
  self->threads = threads;
  self->window = window;
  for (uint32_t i = 0; i < threads; i++) {
    mini_workspace_init(&self->workers[i].work, writer->context, UINT64_MAX);
    self->workers[i].work.cancel = &writer->options.cancel;
    self->workers[i].segments = mini_buffer_empty(writer->context);
  }
  mini_tasks tasks = {.count = count,
                      .threads = threads,
                      .state = self,
                      .run = encode_job,
                      .collect = write_job,
                      .window = window,
                      .cancel = &writer->options.cancel};
  return mini_tasks_run(writer->context, &tasks, err);
}

mini_status mini_writer_encode_pending(mini_writer *writer, mini_error *err) {
  flush self = {.writer = writer,
                .arena = mini_arena_empty(writer->context),
                .jobs = mini_buffer_empty(writer->context)};
  uint64_t start = writer->to.output.position;
  mini_status status = run_jobs(&self, err);
  for (size_t i = 0; i < self.window; i++) mini_encoded_free(&self.results[i]);
  for (uint32_t i = 0; i < self.threads; i++) {
    mini_workspace_free(&self.workers[i].work);
    mini_buffer_free(&self.workers[i].segments);
  }
  mini_buffer_free(&self.jobs);
  mini_arena_free(&self.arena);
  writer->encoded_rows += writer->pending.rows;
  writer->encoded_bytes += writer->pending.data_bytes;
  writer->page_bytes += writer->to.output.position - start;
  mini_pending_clear(&writer->pending);
  return status;
}
