/* Lists of ranges: sorting and joining them, and handing them to the host. */
#include "io/fetch.h"

static bool is_sorted(const mini_range *ranges, size_t count) {
  for (size_t i = 1; i < count; i++) {
    if (ranges[i].start < ranges[i - 1].start) return false;
  }
  return true;
}

/* Puts `moved` at or below `hole` in a heap whose greatest start is on top. */
static void sift_down(mini_range *heap, size_t count, size_t hole, mini_range moved) {
  for (size_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
    child += child + 1 < count && heap[child + 1].start > heap[child].start;
    if (heap[child].start <= moved.start) break;
    heap[hole] = heap[child];
    hole = child;
  }
  heap[hole] = moved;
}

static void heap_sort(mini_range *ranges, size_t count) {
  for (size_t i = count / 2; i-- > 0;) sift_down(ranges, count, i, ranges[i]);
  for (size_t last = count; last-- > 1;) {
    mini_range moved = ranges[last];
    ranges[last] = ranges[0];
    sift_down(ranges, last, 0, moved);
  }
}

size_t mini_ranges_coalesce(mini_range *ranges, size_t count, uint64_t gap) {
  if (!is_sorted(ranges, count)) heap_sort(ranges, count);
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    if (ranges[i].start >= ranges[i].stop) continue;
    if (kept > 0 && ranges[i].start <= mini_add(ranges[kept - 1].stop, gap)) {
      ranges[kept - 1].stop = mini_max(ranges[kept - 1].stop, ranges[i].stop);
    } else {
      ranges[kept++] = ranges[i];
    }
  }
  return kept;
}

mini_status mini_ranges_push(mini_buffer *ranges, mini_range range) {
  if (range.start == range.stop) return MINI_OK;
  if (ranges->size > 0) {
    mini_range *last = (mini_range *)mini_buffer_end(ranges) - 1;
    if (range.start >= last->start && range.start <= last->stop) {
      last->stop = mini_max(last->stop, range.stop);
      return MINI_OK;
    }
  }
  return mini_buffer_append(ranges, &range, sizeof range);
}

mini_status mini_ranges_export(mini_buffer *ranges, mini_ranges *out) {
  *out = (mini_ranges){0};
  if (ranges->size == 0) {
    mini_buffer_free(ranges);
    return MINI_OK;
  }
  mini_status status = MINI_OK;
  mini_buffer *owner = mini_alloc(ranges->context, sizeof *owner, &status);
  if (!owner) return status;
  *owner = *ranges;
  *ranges = mini_buffer_empty(mini_context_retain(owner->context));
  *out = (mini_ranges){(const mini_range *)owner->data, owner->size / sizeof(mini_range), owner};
  return MINI_OK;
}

mini_status mini_ranges_finish(mini_status status, mini_buffer *ranges, mini_ranges *out) {
  *out = (mini_ranges){0};
  if (status == MINI_OK) status = mini_ranges_export(ranges, out);
  mini_buffer_free(ranges);
  return status;
}

void mini_ranges_free(mini_ranges *ranges) {
  if (!ranges) return;
  mini_buffer *owner = ranges->owner;
  *ranges = (mini_ranges){0};
  if (!owner) return;
  mini_context *context = owner->context;
  mini_buffer_free(owner);
  mini_free(context, owner, sizeof *owner);
  mini_context_release(context);
}
