#include "io/round_trip.h"

#include "base/error.h"

/* The reads and their flags lie behind the struct. */
static uint64_t struct_bytes(uint64_t reads) {
  return mini_add(sizeof(mini_round_trip),
                  mini_mul(reads, sizeof(mini_read) + sizeof(atomic_bool)));
}

static mini_status from_source(const mini_input *input, mini_status status, mini_error *err) {
  return mini_host_status(status, input->store != NULL, "source", err);
}

static void perform(mini_operation *operation) {
  mini_round_trip *trip = (mini_round_trip *)operation;
  const mini_source *source = &trip->input->source;
  size_t count = trip->request.count;
  mini_input_count(trip->input, operation->requester, count, trip->size);
  mini_error err;
  mini_status status =
      source->read(source->state, trip->request.reads, count, mini_error_begin(NULL, &err));
  mini_operation_report(operation, count, from_source(trip->input, status, &err), &err);
}

static void cancel(mini_operation *operation) {
  mini_round_trip *trip = (mini_round_trip *)operation;
  const mini_source *source = &trip->input->source;
  if (source->cancel) source->cancel(source->state, &trip->request);
}

static void destroy(mini_operation *operation) {
  mini_round_trip *trip = (mini_round_trip *)operation;
  mini_context *context = operation->requester->context;
  mini_input_release(trip->input);
  mini_free(context, trip->bytes, trip->capacity);
  mini_free(context, trip, struct_bytes(trip->request.count));
}

static const mini_operation_kind round_trip_kind = {perform, cancel, destroy};

static void list_reads(mini_round_trip *trip, const mini_range *ranges, size_t count,
                       uint64_t longest) {
  mini_read *read = (mini_read *)(trip + 1);
  trip->request.reads = read;
  uint8_t *into = trip->bytes;
  for (size_t i = 0; i < count; i++) {
    for (uint64_t at = ranges[i].start; at < ranges[i].stop; read++) {
      *read = (mini_read){at, mini_min(longest, ranges[i].stop - at), into};
      at += read->size;
      into += read->size;
    }
  }
  trip->arrived = (atomic_bool *)read;
}

mini_status mini_round_trip_create(mini_input *input, mini_requester *requester,
                                   const mini_range *ranges, size_t count, mini_round_trip **out) {
  uint64_t longest = input->source.max_read_bytes ? input->source.max_read_bytes : UINT64_MAX;
  uint64_t size = 0;
  uint64_t reads = 0;
  for (size_t i = 0; i < count; i++) {
    size += mini_range_size(ranges[i]);
    reads += mini_ceil_div(mini_range_size(ranges[i]), longest);
  }
  mini_status status = MINI_OK;
  mini_round_trip *trip = mini_alloc_zeroed(requester->context, struct_bytes(reads), &status);
  *out = NULL;
  if (!trip) return mini_alloc_failure(status);
  mini_operation_init(&trip->operation, &round_trip_kind, requester, reads);
  trip->request = (mini_request){sizeof(mini_request), NULL, reads, requester->user_data};
  trip->input = mini_input_retain(input);
  trip->size = size;
  trip->capacity = mini_add(size, MINI_SLACK);
  trip->bytes = mini_alloc_at_least(requester->context, &trip->capacity, &status);
  if (!trip->bytes) {
    mini_operation_abandon(&trip->operation);
    return mini_alloc_failure(status);
  }
  list_reads(trip, ranges, count, longest);
  *out = trip;
  return MINI_OK;
}

void mini_round_trip_start(mini_round_trip *trip) {
  const mini_source *source = &trip->input->source;
  if (!source->submit || (source->read && mini_input_is_local(trip->input))) {
    mini_operation_defer(&trip->operation, source->flags & MINI_SOURCE_THREAD_SAFE);
    return;
  }
  mini_input_count(trip->input, trip->operation.requester, trip->request.count, trip->size);
  mini_operation_begin(&trip->operation);
  source->submit(source->state, &trip->request);
}

void mini_request_done(mini_request *request, size_t index, mini_status status,
                       const mini_error *err) {
  mini_round_trip *trip =
      (mini_round_trip *)((uint8_t *)request - offsetof(mini_round_trip, request));
  assert(index < request->count);
  mini_error ours;
  mini_error_clear(&ours);
  if (err && status != MINI_OK) ours = *err;
  status = from_source(trip->input, status, &ours);
  if (status == MINI_OK) atomic_store_explicit(&trip->arrived[index], true, memory_order_release);
  mini_operation_report(&trip->operation, 1, status, &ours);
}

bool mini_round_trip_has(const mini_round_trip *trip, mini_range bytes) {
  if (atomic_load(&trip->operation.unreported) == 0 &&
      atomic_load(&trip->operation.status) == MINI_OK) {
    return true;
  }
  const mini_read *reads = trip->request.reads;
  size_t first = 0; /* the last read that starts at or before the bytes */
  for (size_t left = trip->request.count; left > 1; left -= left / 2) {
    if (reads[first + left / 2].offset <= bytes.start) first += left / 2;
  }
  for (size_t i = first; i < trip->request.count && reads[i].offset < bytes.stop; i++) {
    if (!atomic_load_explicit(&trip->arrived[i], memory_order_acquire)) return false;
  }
  return true;
}

/* The trip has memory of its own, so that a failure need not wait for the other reads. */
static mini_status read_by_trip(mini_input *input, mini_requester *requester, mini_read read,
                                mini_error *err) {
  mini_round_trip *trip = NULL;
  mini_range range = {read.offset, read.offset + read.size};
  MINI_TRY(mini_round_trip_create(input, requester, &range, 1, &trip));
  if (!input->source.read) mini_round_trip_start(trip); /* or else awaiting it performs it */
  mini_status status = mini_operation_await(&trip->operation, NULL, err);
  if (status == MINI_OK) memcpy(read.into, trip->bytes, read.size);
  mini_operation_abandon(&trip->operation);
  return status;
}

mini_status mini_input_read(mini_input *input, mini_requester *requester, mini_read read,
                            mini_error *err) {
  MINI_TRY(mini_input_check(input, read.offset, read.size, err));
  if (read.size == 0) return MINI_OK;
  const mini_source *source = &input->source;
  if (source->read && (!source->max_read_bytes || read.size <= source->max_read_bytes)) {
    mini_input_count(input, requester, 1, read.size);
    return from_source(input, source->read(source->state, &read, 1, err), err);
  }
  if (requester) return read_by_trip(input, requester, read, err);
  MINI_TRY(mini_requester_create(input->context, NULL, &requester));
  mini_status status = read_by_trip(input, requester, read, err);
  mini_requester_release(requester);
  return status;
}
