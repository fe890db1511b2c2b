/* Filters, built from the trees that _filters.py makes, and held in capsules. A tree is a tuple of
 * an operator and its arguments. The operators are those of mini.h, and five for leaves. */
#include "dataset.h"

enum {
  COLUMN = -1, /* (COLUMN, path) */
  MEMBER = -2, /* (MEMBER, tree, name) */
  VALUE = -3,  /* (VALUE, value) */
  LIST = -4,   /* (LIST, (value, ...)) */
  TEXT = -5    /* (TEXT, text) */
};

static const char filter_name[] = "libmini.filter";

int mini_py_to_filter(PyObject *object, void *out) {
  const mini_filter **filter = out;
  *filter = object == Py_None ? NULL : PyCapsule_GetPointer(object, filter_name);
  return object == Py_None || *filter;
}

/* None, a bool, a str, (kind, scale, count) for a time, or what mini_py_to_value() takes. */
static bool to_literal(PyObject *object, mini_value *out) {
  *out = (mini_value){.kind = MINI_VALUE_NONE};
  if (object == Py_None) return true;
  if (PyBool_Check(object)) {
    *out = (mini_value){.kind = MINI_VALUE_BOOL, .as_int = object == Py_True};
    return true;
  }
  if (PyUnicode_Check(object)) {
    Py_ssize_t size = 0;
    const char *text = PyUnicode_AsUTF8AndSize(object, &size);
    out->kind = MINI_VALUE_STRING;
    out->as_bytes = (mini_bytes){(const uint8_t *)text, (size_t)size};
    return text != NULL;
  }
  if (!PyTuple_Check(object) || PyTuple_Size(object) != 3) return mini_py_to_value(object, out);
  long long count = 0;
  bool ok = PyArg_ParseTuple(object, "iiL", &out->kind, &out->scale, &count);
  out->as_int = count;
  return ok;
}

/* Each of these gives false for a Python exception. The builder keeps its own failures. */
static bool add_tree(mini_filter_builder *builder, PyObject *tree, mini_expr *out);

static bool add_list(mini_filter_builder *builder, PyObject *items, mini_expr *out) {
  Py_ssize_t count = PyTuple_Size(items);
  mini_value *values = count < 0 ? NULL : mini_py_calloc((size_t)count, sizeof *values);
  bool ok = values != NULL;
  for (Py_ssize_t i = 0; ok && i < count; i++)
    ok = to_literal(PyTuple_GetItem(items, i), &values[i]);
  if (ok) *out = mini_expr_list(builder, values, (size_t)count);
  free(values);
  return ok;
}

static bool add_operation(mini_filter_builder *builder, int32_t op, PyObject *tree,
                          mini_expr *out) {
  size_t count = (size_t)PyTuple_Size(tree) - 1;
  mini_expr *arguments = mini_py_calloc(count, sizeof *arguments);
  bool ok = arguments != NULL;
  for (size_t i = 0; ok && i < count; i++)
    ok = add_tree(builder, PyTuple_GetItem(tree, (Py_ssize_t)i + 1), &arguments[i]);
  if (ok) *out = mini_expr_apply(builder, op, arguments, count);
  free(arguments);
  return ok;
}

static bool add_leaf(mini_filter_builder *builder, int32_t op, PyObject *tree, mini_expr *out) {
  PyObject *last = PyTuple_GetItem(tree, PyTuple_Size(tree) - 1);
  if (op == LIST) return add_list(builder, last, out);
  if (op == VALUE) {
    mini_value value;
    if (!to_literal(last, &value)) return false;
    *out = mini_expr_value(builder, &value);
    return true;
  }
  const char *text = mini_py_text(last);
  if (!text || (op == MEMBER && !add_tree(builder, PyTuple_GetItem(tree, 1), out))) return false;
  *out = op == MEMBER   ? mini_expr_member(builder, *out, text)
         : op == COLUMN ? mini_expr_column(builder, text)
                        : mini_expr_parse(builder, text);
  return true;
}

static bool add_tree(mini_filter_builder *builder, PyObject *tree, mini_expr *out) {
  int op;
  PyObject *first = PyTuple_GetItem(tree, 0);
  if (!first || !PyArg_Parse(first, "i", &op) || Py_EnterRecursiveCall(" in a filter"))
    return false;
  bool ok = op < 0 ? add_leaf(builder, op, tree, out) : add_operation(builder, op, tree, out);
  Py_LeaveRecursiveCall();
  return ok;
}

static void destroy_filter(PyObject *capsule) {
  mini_filter_release(PyCapsule_GetPointer(capsule, filter_name));
}

/* build_filter(tree, flags) */
PyObject *mini_py_build_filter(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *tree;
  uint32_t flags;
  mini_filter_builder *builder;
  mini_error err;
  if (!PyArg_ParseTuple(args, "OI", &tree, &flags) ||
      !mini_py_ok(mini_filter_builder_create(NULL, flags, &builder, &err), &err))
    return NULL;
  mini_expr condition = 0;
  if (!add_tree(builder, tree, &condition)) {
    mini_filter_builder_discard(builder);
    return NULL;
  }
  mini_filter *filter;
  if (!mini_py_ok(mini_filter_builder_finish(builder, condition, &filter, &err), &err)) return NULL;
  PyObject *capsule = PyCapsule_New(filter, filter_name, destroy_filter);
  if (!capsule) mini_filter_release(filter);
  return capsule;
}

/* check_filter(filter, schema, source=None) gives a byte for each top-level field: 1 if the filter
 * reads it. A source that is a dataset, and has that schema, knows its system columns too. */
PyObject *mini_py_check_filter(PyObject *module, PyObject *args) {
  (void)module;
  const mini_filter *filter;
  PyObject *capsule, *source = Py_None;
  if (!PyArg_ParseTuple(args, "O&O|O", mini_py_to_filter, &filter, &capsule, &source)) return NULL;
  const struct ArrowSchema *schema = mini_py_schema_in(capsule);
  PyObject *used = schema ? PyBytes_FromStringAndSize(NULL, schema->n_children) : NULL;
  if (!used) return NULL;
  uint8_t *flags = (uint8_t *)PyBytes_AsString(used);
  mini_error err;
  mini_status status =
      Py_IS_TYPE(source, mini_py_dataset_type)
          ? mini_dataset_check_filter(mini_py_dataset_of(source), filter, flags, &err)
          : mini_filter_check(filter, schema, flags, &err);
  if (!mini_py_ok(status, &err)) Py_CLEAR(used);
  return used;
}
