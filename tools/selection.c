#include "selection.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "arguments.h"

/* A row number as it was typed. One that is too large to hold counts as the largest. */
typedef struct position {
  uint64_t distance;
  bool from_end;
} position;

typedef struct row_item {
  position start;
  position stop;
  bool is_range;
} row_item;

/* Moves `*at` past a position, if there is one. */
static bool parse_position(const char **at, position *out) {
  bool negative = **at == '-';
  if (!isdigit((unsigned char)(*at)[negative])) return false;
  char *end = NULL;
  out->distance = strtoull(*at + negative, &end, 10);
  out->from_end = negative && out->distance > 0;
  *at = end;
  return true;
}

static bool parse_item(const char *word, row_item *out) {
  *out = (row_item){.stop.from_end = true};
  bool has_start = parse_position(&word, &out->start);
  if (*word != ':') return has_start && !*word;
  word++;
  out->is_range = true;
  (void)parse_position(&word, &out->stop);
  return !*word;
}

bool check_rows(const string_list *rows) {
  for (size_t i = 0; i < rows->count; i++) {
    row_item item;
    if (parse_item(rows->items[i], &item)) continue;
    report("\"%s\" is neither a row number nor a range such as 10:20", rows->items[i]);
    return false;
  }
  return true;
}

static uint64_t clamp(position place, uint64_t rows) {
  uint64_t distance = place.distance < rows ? place.distance : rows;
  return place.from_end ? rows - distance : distance;
}

/* A range ends where the rows do, but a single row must exist. */
static mini_status resolve(const char *word, const input *in, mini_range *out, mini_error *err) {
  uint64_t rows = mini_readable_rows(&in->data);
  row_item item;
  (void)parse_item(word, &item);
  out->start = clamp(item.start, rows);
  out->stop = item.is_range ? clamp(item.stop, rows) : out->start + 1;
  if (item.is_range || item.start.distance - item.start.from_end < rows) return MINI_OK;
  return fail(err, MINI_INVALID_ARGUMENT, "row %.40s is out of range: the %s has %" PRIu64 " row%s",
              word, in->data.file ? "file" : "dataset", rows, rows == 1 ? "" : "s");
}

static mini_status take_ranges(const input *in, const mini_range *ranges, size_t count,
                               mini_scan **out, mini_error *err) {
  if (in->options.filter) {
    return fail(err, MINI_INVALID_ARGUMENT, "with --where, --rows must ascend and not repeat");
  }
  size_t total = 0;
  for (size_t i = 0; i < count; i++) {
    if (__builtin_add_overflow(total, ranges[i].stop - ranges[i].start, &total)) total = SIZE_MAX;
  }
  uint64_t *rows = resize(NULL, total, sizeof *rows);
  uint64_t *next = rows;
  for (size_t i = 0; i < count; i++) {
    for (uint64_t row = ranges[i].start; row < ranges[i].stop; row++) *next++ = row;
  }
  mini_status status = mini_readable_take(&in->data, rows, total, &in->options, out, err);
  free(rows);
  return status;
}

static mini_status scan_listed(const input *in, const string_list *rows, mini_scan **out,
                               mini_error *err) {
  mini_range *ranges = resize(NULL, rows->count, sizeof *ranges);
  size_t count = 0;
  bool ascending = true;
  mini_status status = MINI_OK;
  for (size_t i = 0; i < rows->count && status == MINI_OK; i++) {
    mini_range range;
    status = resolve(rows->items[i], in, &range, err);
    if (range.start >= range.stop) continue;
    if (count > 0 && range.start < ranges[count - 1].stop) ascending = false;
    ranges[count++] = range;
  }
  if (status == MINI_OK) {
    status = ascending ? mini_readable_scan_ranges(&in->data, ranges, count, &in->options, out, err)
                       : take_ranges(in, ranges, count, out, err);
  }
  free(ranges);
  return status;
}

mini_status scan_selection(const input *in, const request *asked, mini_scan **out,
                           mini_error *err) {
  if (asked->rows.count > 0) return scan_listed(in, &asked->rows, out, err);
  mini_read_options options = in->options;
  if (asked->command->id == COMMAND_HEAD) options.limit = &asked->row_limit;
  return mini_readable_scan(&in->data, &options, out, err);
}
