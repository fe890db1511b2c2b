/* Single values of the Arrow arrays that a scan exports.
 *
 * A host keeps no state for this, so each call goes by the field's format string. Its first few
 * letters tell the type, and switches on them cost little beside what a host does with a value. The
 * arrays are the library's own and were checked before export, so nothing is checked again. */
#include "arrow/schema_format.h"
#include "stats/order.h"

enum { DAY_MILLISECONDS = 86400000, VIEW_BYTES = 16, MOST_INLINE_BYTES = 12 };

static int32_t kind_of_temporal(const char *format) {
  switch (format[1]) {
    case 'd': return MINI_VALUE_DATE;
    case 't': return MINI_VALUE_TIME;
    case 's': return format[4] ? MINI_VALUE_INSTANT : MINI_VALUE_TIMESTAMP; /* "tsu:ZONE" */
    case 'D': return MINI_VALUE_DURATION;
    default: return MINI_VALUE_INTERVAL;
  }
}

int32_t mini_value_kind(const struct ArrowSchema *field) {
  while (field->dictionary) field = field->dictionary;
  const char *format = field->format;
  switch (format[format[0] == 'v']) { /* a view is "vu" or "vz" */
    case 'b': return MINI_VALUE_BOOL;
    case 'c':
    case 's':
    case 'i':
    case 'l': return MINI_VALUE_INT;
    case 'C':
    case 'S':
    case 'I':
    case 'L': return MINI_VALUE_UINT;
    case 'e':
    case 'f':
    case 'g': return MINI_VALUE_DOUBLE;
    case 'd': return MINI_VALUE_DECIMAL;
    case 'u':
    case 'U': return MINI_VALUE_STRING;
    case 'w':
    case 'z':
    case 'Z': return MINI_VALUE_BYTES;
    case 't': return kind_of_temporal(format);
    case '+': return format[1] == 's' ? MINI_VALUE_STRUCT : MINI_VALUE_LIST;
    default: return MINI_VALUE_NONE;
  }
}

/* ---- Finding a cell's bytes ---- */

static uint64_t slot_of(const mini_cell *cell) { return (uint64_t)cell->array->offset + cell->row; }

static bool bit_of(const mini_cell *cell, size_t buffer) {
  uint64_t slot = slot_of(cell);
  return ((const uint8_t *)cell->array->buffers[buffer])[slot / 8] >> slot % 8 & 1;
}

static bool is_null(const mini_cell *cell) {
  return cell->schema->format[0] == 'n' || (cell->array->buffers[0] && !bit_of(cell, 0));
}

/* The value, key, view or first offset. */
static mini_bytes fixed_bytes(const mini_cell *cell, size_t width) {
  return (mini_bytes){(const uint8_t *)cell->array->buffers[1] + slot_of(cell) * width, width};
}

static size_t width_of_number(char letter) {
  switch (letter) {
    case 'c':
    case 'C': return 1;
    case 's':
    case 'S':
    case 'e': return 2;
    case 'i':
    case 'I':
    case 'f': return 4;
    default: return 8;
  }
}

/* The cell that holds the value: a dictionary's key stands for a row of its values. */
static mini_cell resolved(const mini_cell *given) {
  mini_cell cell = *given;
  while (cell.schema->dictionary && !is_null(&cell)) {
    mini_bytes key = fixed_bytes(&cell, width_of_number(cell.schema->format[0]));
    cell = (mini_cell){cell.schema->dictionary, cell.array->dictionary,
                       mini_load_uint(key.data, key.size)};
  }
  return cell;
}

/* Where the items of a list, or the bytes of a string, lie. `format` is without any "+". */
static mini_range extent_of(const mini_cell *cell, const char *format) {
  if (format[0] == 'w') {
    const char *digits = format + strlen("w:");
    int32_t size = 0;
    (void)mini_parse_int32(&digits, &size);
    return (mini_range){slot_of(cell) * (uint64_t)size, (slot_of(cell) + 1) * (uint64_t)size};
  }
  size_t width = format[0] == 'U' || format[0] == 'Z' || format[0] == 'L' ? 8 : 4;
  const uint8_t *offsets = fixed_bytes(cell, width).data;
  return (mini_range){mini_load_uint(offsets, width), mini_load_uint(offsets + width, width)};
}

/* A view is a size and a short value, or a size, a prefix, a buffer's number and a place in it. */
static mini_bytes viewed_bytes(const mini_cell *cell) {
  const uint8_t *view = fixed_bytes(cell, VIEW_BYTES).data;
  uint32_t size = mini_load32(view);
  if (size <= MOST_INLINE_BYTES) return (mini_bytes){view + 4, size};
  const uint8_t *buffer = cell->array->buffers[2 + mini_load32(view + 8)];
  return (mini_bytes){buffer + mini_load32(view + 12), size};
}

static mini_bytes string_bytes(const mini_cell *cell) {
  const char *format = cell->schema->format;
  if (format[0] == 'v') return viewed_bytes(cell);
  mini_range extent = extent_of(cell, format);
  if (extent.start == extent.stop) return (mini_bytes){(const uint8_t *)"", 0};
  const uint8_t *data = cell->array->buffers[format[0] == 'w' ? 1 : 2];
  return (mini_bytes){data + extent.start, mini_range_size(extent)};
}

/* ---- Values ---- */

static mini_value number_of(const mini_cell *cell, mini_order_kind kind, size_t width) {
  mini_order order = {.kind = kind, .width = (uint32_t)width};
  return mini_order_value(order, fixed_bytes(cell, width));
}

/* "d:precision,scale" or "d:precision,scale,bits". */
static mini_value decimal_of(const mini_cell *cell) {
  const char *rest = strchr(cell->schema->format, ',') + 1;
  mini_value value = {.kind = MINI_VALUE_DECIMAL};
  int32_t bits = 128;
  (void)mini_parse_int32(&rest, &value.scale);
  if (*rest++ == ',') (void)mini_parse_int32(&rest, &bits);
  value.as_bytes = fixed_bytes(cell, (size_t)bits / 8);
  return value;
}

/* The third letter of the format is the unit. */
static mini_value time_of(const mini_cell *cell, int32_t kind) {
  char unit = cell->schema->format[2];
  int32_t scale = unit == 'm' ? 3 : unit == 'u' ? 6 : unit == 'n' ? 9 : 0;
  bool narrow = unit == 'D' || (kind == MINI_VALUE_TIME && scale <= 3);
  int64_t ticks = number_of(cell, MINI_ORDER_SIGNED, narrow ? 4 : 8).as_int;
  if (kind != MINI_VALUE_DATE || narrow)
    return (mini_value){.kind = kind, .scale = scale, .as_int = ticks};
  if (ticks % DAY_MILLISECONDS == 0)
    return (mini_value){.kind = kind, .as_int = ticks / DAY_MILLISECONDS};
  return (mini_value){.kind = MINI_VALUE_TIMESTAMP, .scale = scale, .as_int = ticks};
}

mini_value mini_cell_value(const mini_cell *cell) {
  mini_cell at = resolved(cell);
  if (is_null(&at)) return (mini_value){.kind = MINI_VALUE_NONE};
  const char *format = at.schema->format;
  mini_value value = {.kind = mini_value_kind(at.schema)};
  switch (value.kind) {
    case MINI_VALUE_INT: return number_of(&at, MINI_ORDER_SIGNED, width_of_number(*format));
    case MINI_VALUE_UINT: return number_of(&at, MINI_ORDER_UNSIGNED, width_of_number(*format));
    case MINI_VALUE_DOUBLE: return number_of(&at, MINI_ORDER_FLOAT, width_of_number(*format));
    case MINI_VALUE_DECIMAL: return decimal_of(&at);
    case MINI_VALUE_BOOL: value.as_int = bit_of(&at, 1); break;
    case MINI_VALUE_STRING:
    case MINI_VALUE_BYTES: value.as_bytes = string_bytes(&at); break;
    case MINI_VALUE_INTERVAL:
      value.as_bytes = fixed_bytes(&at, format[2] == 'M' ? 4 : format[2] == 'D' ? 8 : 16);
      break;
    case MINI_VALUE_LIST: value.as_uint = mini_range_size(extent_of(&at, format + 1)); break;
    case MINI_VALUE_STRUCT: value.as_uint = (uint64_t)at.schema->n_children; break;
    default: return time_of(&at, value.kind);
  }
  return value;
}

mini_cell mini_cell_child(const mini_cell *cell, uint64_t index) {
  mini_cell at = resolved(cell);
  const char *format = at.schema->format;
  assert(format[0] == '+');
  if (format[1] == 's')
    return (mini_cell){at.schema->children[index], at.array->children[index], slot_of(&at)};
  uint64_t first = extent_of(&at, format + 1).start;
  return (mini_cell){at.schema->children[0], at.array->children[0], first + index};
}
