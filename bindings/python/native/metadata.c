/* Gives an exported schema or stream other metadata. Its producer owns the old bytes, so the struct
 * is moved into a wrapper, which holds the new ones. */
#include "native.h"

#include <errno.h>

typedef struct wrapper {
  union {
    struct ArrowSchema schema;
    struct ArrowArrayStream stream;
  };
  size_t size;
  char metadata[];
} wrapper;

static wrapper *wrapper_create(const char *metadata, size_t size) {
  wrapper *self = malloc(sizeof *self + size);
  if (!self) return NULL;
  self->size = size;
  memcpy(self->metadata, metadata, size);
  return self;
}

static void release_schema(struct ArrowSchema *schema) {
  wrapper *self = schema->private_data;
  self->schema.release(&self->schema);
  free(self);
  schema->release = NULL;
}

static bool wrap_schema(struct ArrowSchema *schema, const char *metadata, size_t size) {
  wrapper *self = wrapper_create(metadata, size);
  if (!self) return false;
  self->schema = *schema;
  schema->metadata = self->metadata;
  schema->release = release_schema;
  schema->private_data = self;
  return true;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
  wrapper *self = stream->private_data;
  int code = self->stream.get_schema(&self->stream, out);
  if (code != 0 || wrap_schema(out, self->metadata, self->size)) return code;
  out->release(out);
  return ENOMEM;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
  wrapper *self = stream->private_data;
  return self->stream.get_next(&self->stream, out);
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
  wrapper *self = stream->private_data;
  return self->stream.get_last_error(&self->stream);
}

static void release_stream(struct ArrowArrayStream *stream) {
  wrapper *self = stream->private_data;
  self->stream.release(&self->stream);
  free(self);
  stream->release = NULL;
}

static bool wrap_stream(struct ArrowArrayStream *stream, const char *metadata, size_t size) {
  wrapper *self = wrapper_create(metadata, size);
  if (!self) return false;
  self->stream = *stream;
  *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, self};
  return true;
}

/* replace_metadata(capsule, metadata), which is packed as Arrow packs it. */
PyObject *mini_py_replace_metadata(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *capsule;
  const char *metadata;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(args, "Oy#", &capsule, &metadata, &size)) return NULL;
  bool is_schema = PyCapsule_IsValid(capsule, "arrow_schema");
  void *exported = is_schema ? (void *)mini_py_schema_in(capsule) : mini_py_stream_in(capsule);
  if (!exported) return NULL;
  bool wrapped = is_schema ? wrap_schema(exported, metadata, (size_t)size)
                           : wrap_stream(exported, metadata, (size_t)size);
  return wrapped ? Py_NewRef(Py_None) : PyErr_NoMemory();
}
