/* Row numbers and masks, from Python sequences, buffers such as NumPy's, and Arrow data. */
#include "native.h"

/* A run of integers or booleans in someone else's memory. */
typedef struct chunk {
  const uint8_t *data;
  const uint8_t *validity; /* may be NULL */
  int64_t offset, length, stride;
  size_t width; /* in bytes; 0 for packed bits */
  bool is_signed, is_bool, big_endian;
} chunk;

/* Where the values go. With a `bitmap` they are a mask over `rows` rows; without, row numbers. */
typedef struct gather {
  uint64_t rows;
  uint64_t *numbers;
  uint8_t *bitmap;
  size_t count;
} gather;

static bool bit_at(const uint8_t *bits, int64_t i) { return bits[i / 8] >> (i % 8) & 1; }

static bool is_null(const chunk *from, int64_t i) {
  return from->validity && !bit_at(from->validity, from->offset + i);
}

/* Signed values come sign-extended. */
static uint64_t value_at(const chunk *from, int64_t i) {
  if (from->width == 0) return bit_at(from->data, from->offset + i);
  const uint8_t *at = from->data + (from->offset + i) * from->stride;
  uint64_t value = 0;
  if (from->width == sizeof value && !from->big_endian) {
    memcpy(&value, at, sizeof value);
    return value;
  }
  for (size_t b = 0; b < from->width; b++)
    value = value << 8 | at[from->big_endian ? b : from->width - 1 - b];
  uint64_t sign = (uint64_t)from->is_signed << (from->width * 8 - 1);
  return (value ^ sign) - sign;
}

static bool refuse_type(const gather *into, const char *found) {
  PyErr_Format(PyExc_TypeError,
               into->bitmap ? "a mask must be a flat sequence of booleans, not %s"
                            : "rows must be a flat sequence of integers, not %s",
               found);
  return false;
}

static bool refuse_row(const gather *into, PyObject *row) {
  if (!row) return false;
  if (into->rows == MINI_PY_IDS) {
    mini_py_refuse(MINI_PY_ROW_OUT_OF_RANGE, "no row has the id or address %S", row);
  } else {
    mini_py_refuse(MINI_PY_ROW_OUT_OF_RANGE, "row %S is out of range: there are %llu rows", row,
                   (mini_py_u64)into->rows);
  }
  Py_DECREF(row);
  return false;
}

static bool make_room(gather *into, size_t more) {
  if (into->bitmap || more == 0) return true;
  uint64_t *numbers = NULL;
  if (more < SIZE_MAX / sizeof *numbers - into->count)
    numbers = realloc(into->numbers, (into->count + more) * sizeof *numbers);
  if (!numbers) {
    PyErr_NoMemory();
    return false;
  }
  into->numbers = numbers;
  return true;
}

static bool add_number(gather *into, uint64_t value, bool is_signed) {
  bool negative = is_signed && (int64_t)value < 0;
  uint64_t row = negative ? value + into->rows : value;
  if (row >= into->rows || (negative && into->rows == MINI_PY_IDS))
    return refuse_row(
        into, negative ? PyLong_FromLongLong((int64_t)value) : PyLong_FromUnsignedLongLong(value));
  into->numbers[into->count++] = row;
  return true;
}

/* Flags past the last row are only counted, for the message. */
static void add_flag(gather *into, bool flag) {
  if (into->count < into->rows) into->bitmap[into->count / 8] |= (uint8_t)(flag << into->count % 8);
  into->count++;
}

static unsigned eight_bits_at(const uint8_t *bits, int64_t i) {
  unsigned pair = bits[i / 8] | (unsigned)bits[(i + 7) / 8] << 8;
  return pair >> (i % 8) & 0xff;
}

/* The sum sets the top bit of each byte that is not 0, and the product gathers those bits. */
static unsigned eight_bytes_at(const uint8_t *at) {
  const uint64_t low = 0x7f7f7f7f7f7f7f7f;
  uint64_t bytes;
  memcpy(&bytes, at, sizeof bytes);
  uint64_t tops = (((bytes & low) + low) | bytes) & ~low;
  return (unsigned)((tops >> 7) * 0x0102040810204080 >> 56);
}

/* Adds Arrow's bits or NumPy's adjacent bytes eight at a time, since one at a time they would take
 * as long as the scan. Gives how many it added. */
static int64_t add_flags_by_eights(gather *into, chunk from) {
  if (from.width != 0 && (from.width != 1 || from.stride != 1)) return 0;
  uint8_t *bitmap = into->bitmap;
  uint64_t rows = into->rows;
  size_t count = into->count;
  int64_t i = 0;
  for (; from.length - i >= 8 && count + 8 <= rows; i += 8, count += 8) {
    int64_t at = from.offset + i;
    unsigned flags = from.width ? eight_bytes_at(from.data + at) : eight_bits_at(from.data, at);
    if (from.validity) flags &= eight_bits_at(from.validity, at);
    bitmap[count / 8] |= (uint8_t)(flags << count % 8);
    if (count % 8) bitmap[count / 8 + 1] = (uint8_t)(flags >> (8 - count % 8));
  }
  into->count = count;
  return i;
}

static bool add_chunk(gather *into, const chunk *from) {
  if (from->is_bool != (into->bitmap != NULL))
    return refuse_type(into, from->is_bool ? "booleans; a file's scan() takes a mask" : "integers");
  if (!make_room(into, (size_t)from->length)) return false;
  for (int64_t i = into->bitmap ? add_flags_by_eights(into, *from) : 0; i < from->length; i++) {
    if (into->bitmap) {
      add_flag(into, !is_null(from, i) && value_at(from, i));
    } else if (is_null(from, i)) {
      return mini_py_refuse(MINI_INVALID_ARGUMENT, "row number %zu is null", into->count);
    } else if (!add_number(into, value_at(from, i), from->is_signed)) {
      return false;
    }
  }
  return true;
}

static bool is_named(const char *name, const char *one, const char *other) {
  return strcmp(name, one) == 0 || strcmp(name, other) == 0;
}

/* Booleans and nulls of NumPy, pandas and pyarrow are known by name, as none need be installed.
 * Whether anything else is true, such as NaN or "False", says nothing about what was meant. */
static bool add_foreign_flag(gather *into, PyObject *item, const char *type) {
  if (is_named(type, "NAType", "NullScalar")) {
    add_flag(into, false);
    return true;
  }
  bool of_arrow = strcmp(type, "BooleanScalar") == 0;
  if (!of_arrow && !is_named(type, "bool", "bool_")) return refuse_type(into, type);
  PyObject *flag = PyObject_CallMethod(item, of_arrow ? "as_py" : "item", NULL);
  if (!flag) return false;
  add_flag(into, flag == Py_True);
  Py_DECREF(flag);
  return true;
}

static bool add_flag_item(gather *into, PyObject *item) {
  if (PyBool_Check(item) || item == Py_None) {
    add_flag(into, item == Py_True);
    return true;
  }
  PyObject *name = PyType_GetName(Py_TYPE(item));
  const char *type = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
  bool ok = type && add_foreign_flag(into, item, type);
  Py_XDECREF(name);
  return ok;
}

static bool add_item(gather *into, PyObject *item) {
  if (into->bitmap) return add_flag_item(into, item);
  if (PyBool_Check(item)) return refuse_type(into, "booleans; a file's scan() takes a mask");
  int overflow;
  long long value = PyLong_AsLongLongAndOverflow(item, &overflow);
  if (overflow) {
    unsigned long long large = PyLong_AsUnsignedLongLong(item);
    if (!PyErr_Occurred()) return add_number(into, large, false);
    PyErr_Clear();
    return refuse_row(into, Py_NewRef(item));
  }
  return !(value == -1 && PyErr_Occurred()) && add_number(into, (uint64_t)value, true);
}

static bool add_iterable(gather *into, PyObject *object) {
  PyObject *items = PySequence_Tuple(object);
  if (!items) return false;
  Py_ssize_t count = PyTuple_Size(items);
  bool ok = make_room(into, (size_t)count);
  for (Py_ssize_t i = 0; ok && i < count; i++) ok = add_item(into, PyTuple_GetItem(items, i));
  Py_DECREF(items);
  return ok;
}

static bool is_one_of(const char *format, const char *letters) {
  return format[0] != '\0' && format[1] == '\0' && strchr(letters, format[0]);
}

static bool add_view(gather *into, const Py_buffer *view) {
  if (view->ndim != 1) return refuse_type(into, "an array of another shape");
  if (view->shape[0] == 0) return true; /* numpy.array([]) holds floats */
  const char *format = view->format ? view->format : "B";
  chunk from = {.data = view->buf,
                .length = view->shape[0],
                .stride = view->strides ? view->strides[0] : view->itemsize,
                .width = (size_t)view->itemsize,
                .big_endian = format[0] == '>' || format[0] == '!'};
  if (format[0] != '\0' && strchr("@=<>!", format[0])) format++;
  if (!is_one_of(format, "?bhilqnBHILQN")) return refuse_type(into, "an array of another type");
  from.is_bool = is_one_of(format, "?");
  from.is_signed = is_one_of(format, "bhilqn");
  return add_chunk(into, &from);
}

/* The buffer of NumPy's masked array would show what lies under its mask. */
static bool add_masked(gather *into, PyObject *object) {
  PyObject *items = PyObject_CallMethod(object, "tolist", NULL);
  bool ok = items && add_iterable(into, items);
  Py_XDECREF(items);
  return ok;
}

static bool add_buffer(gather *into, PyObject *object) {
  if (PyObject_HasAttrString(object, "hardmask")) return add_masked(into, object);
  Py_buffer view;
  if (PyObject_GetBuffer(object, &view, PyBUF_RECORDS_RO) < 0) return false;
  bool ok = add_view(into, &view);
  PyBuffer_Release(&view);
  return ok;
}

static bool add_array(gather *into, const struct ArrowSchema *schema,
                      const struct ArrowArray *array) {
  static const char integers[] = "cCsSiIlL"; /* signed and unsigned, in doubling widths */
  if (array->length == 0) return true;
  chunk from = {
      .offset = array->offset, .length = array->length, .is_bool = is_one_of(schema->format, "b")};
  if (schema->dictionary || !(from.is_bool || is_one_of(schema->format, integers)))
    return refuse_type(into, "Arrow data of another type");
  if (!from.is_bool) {
    ptrdiff_t position = strchr(integers, schema->format[0]) - integers;
    from.width = (size_t)1 << position / 2;
    from.stride = (int64_t)from.width;
    from.is_signed = position % 2 == 0;
  }
  from.validity = array->null_count != 0 ? array->buffers[0] : NULL;
  from.data = array->buffers[1];
  return add_chunk(into, &from);
}

static bool add_arrow_array(gather *into, PyObject *object) {
  PyObject *pair = PyObject_CallMethod(object, "__arrow_c_array__", NULL);
  if (!pair) return false;
  PyObject *first, *second;
  const struct ArrowSchema *schema =
      PyArg_ParseTuple(pair, "OO", &first, &second) ? mini_py_schema_in(first) : NULL;
  const struct ArrowArray *array = schema ? mini_py_array_in(second) : NULL;
  bool ok = array && add_array(into, schema, array);
  Py_DECREF(pair);
  return ok;
}

static bool add_arrays(gather *into, const struct ArrowSchema *schema,
                       struct ArrowArrayStream *stream) {
  for (;;) {
    struct ArrowArray array;
    int code;
    MINI_PY_UNLOCKED(code = stream->get_next(stream, &array));
    if (code != 0) return mini_py_refuse_stream(stream, code);
    if (!array.release) return true;
    bool ok = add_array(into, schema, &array);
    array.release(&array);
    if (!ok) return false;
  }
}

static bool add_arrow_stream(gather *into, PyObject *object) {
  PyObject *stream = PyObject_CallMethod(object, "__arrow_c_stream__", NULL);
  PyObject *schema = stream ? mini_py_stream_schema(NULL, stream) : NULL;
  bool ok = schema && add_arrays(into, mini_py_schema_in(schema), mini_py_stream_in(stream));
  Py_XDECREF(schema);
  Py_XDECREF(stream);
  return ok;
}

static bool add_any(gather *into, PyObject *object) {
  if (PyList_Check(object) || PyTuple_Check(object)) return add_iterable(into, object);
  if (PyBytes_Check(object) || PyUnicode_Check(object)) return refuse_type(into, "a string");
  if (PyLong_Check(object)) return refuse_type(into, "a single number");
  if (PyObject_CheckBuffer(object)) return add_buffer(into, object);
  if (PyObject_HasAttrString(object, "__arrow_c_array__")) return add_arrow_array(into, object);
  if (PyObject_HasAttrString(object, "__arrow_c_stream__")) return add_arrow_stream(into, object);
  return add_iterable(into, object);
}

bool mini_py_read_rows(PyObject *object, uint64_t file_rows, mini_py_rows *out) {
  gather into = {.rows = file_rows};
  bool ok = add_any(&into, object);
  *out = (mini_py_rows){into.numbers, into.count};
  return ok;
}

/* pack_mask(mask, rows) gives the mask as a bitmap. */
PyObject *mini_py_pack_mask(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *mask;
  gather into = {0};
  if (!PyArg_ParseTuple(args, "OO&", &mask, mini_py_to_u64, &into.rows)) return NULL;
  size_t size = into.rows / 8 + 1;
  into.bitmap = mini_py_calloc(size, 1);
  bool ok = into.bitmap && add_any(&into, mask);
  if (ok && into.count != into.rows)
    ok = mini_py_refuse(MINI_INVALID_ARGUMENT, "the mask has %zu entries for %llu rows", into.count,
                        (mini_py_u64)into.rows);
  PyObject *bitmap = ok ? PyBytes_FromStringAndSize((char *)into.bitmap, (Py_ssize_t)size) : NULL;
  free(into.bitmap);
  free(into.numbers);
  return bitmap;
}
