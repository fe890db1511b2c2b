/* Statuses as exceptions, exceptions carried across the library, and Ctrl-C. */
#include "native.h"

#include <stdarg.h>
#include <time.h>

/* Taking the GIL can mean a wait of 5 ms, so signals are looked for only this often. */
enum { SIGNAL_INTERVAL_MS = 100 };

#ifdef CLOCK_MONOTONIC_COARSE
#define CHEAP_CLOCK CLOCK_MONOTONIC_COARSE
#else
#define CHEAP_CLOCK CLOCK_MONOTONIC
#endif

static PyObject *error_factory;     /* (status, errno, message) -> exception */
static PyObject *failure_describer; /* exception -> (status, system_error, message) */
static atomic_ulong main_thread;
static int64_t next_signal_check_ms; /* the main thread's alone */

/* File objects and signal handlers run on the thread that called the library. */
static _Thread_local PyObject *held;
static _Thread_local bool held_interrupt; /* it is Ctrl-C or its kin, met in a callback */

PyObject *mini_py_set_error_factory(PyObject *module, PyObject *args) {
  (void)module;
  PyObject *factory, *describer;
  if (!PyArg_ParseTuple(args, "OO", &factory, &describer)) return NULL;
  Py_XDECREF(error_factory);
  Py_XDECREF(failure_describer);
  failure_describer = Py_NewRef(describer);
  error_factory = Py_NewRef(factory);
  Py_RETURN_NONE;
}

PyObject *mini_py_set_main_thread(PyObject *module, PyObject *ident) {
  (void)module;
  uint64_t number;
  if (!mini_py_to_u64(ident, &number)) return NULL;
  main_thread = number;
  Py_RETURN_NONE;
}

PyObject *mini_py_fetch(void) {
  PyObject *type, *value, *traceback;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return value;
}

void mini_py_restore(PyObject *exception) {
  PyErr_Restore(PyObject_Type(exception), exception, PyException_GetTraceback(exception));
}

/* Takes over `message`, which is NULL if making it failed. */
static void raise_message(mini_status status, int system_error, PyObject *message) {
  if (!message) return;
  PyObject *exception = PyObject_CallFunction(error_factory, "iiN", status, system_error, message);
  if (!exception) return;
  PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
  Py_DECREF(exception);
}

void mini_py_raise(mini_status status, const mini_error *err) {
  raise_message(status, err->system_error, mini_py_str(err->message));
}

bool mini_py_refuse(mini_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  raise_message(status, 0, PyUnicode_FromFormatV(format, arguments));
  va_end(arguments);
  return false;
}

PyObject *mini_py_take_held(void) {
  PyObject *exception = held;
  held = NULL;
  held_interrupt = false;
  return exception;
}

bool mini_py_ok(mini_status status, const mini_error *err) {
  if (held) {
    mini_py_restore(mini_py_take_held());
    return false;
  }
  if (status != MINI_OK) mini_py_raise(status, err);
  return status == MINI_OK;
}

void mini_py_hold(mini_error *err) {
  PyObject *exception = mini_py_fetch();
  if (err) {
    PyObject *description = PyObject_Repr(exception);
    const char *text = description ? PyUnicode_AsUTF8AndSize(description, NULL) : NULL;
    PyOS_snprintf(err->message, sizeof err->message, "%s", text ? text : "a Python exception");
    Py_XDECREF(description);
    PyErr_Clear();
  }
  if (held) {
    Py_XDECREF(exception); /* the first one is the cause */
  } else {
    held = exception;
  }
}

mini_status mini_py_describe_failure(PyObject *exception, mini_error *err) {
  mini_status status = MINI_IO;
  const char *message = "a Python exception";
  PyObject *pair = PyObject_CallFunctionObjArgs(failure_describer, exception, NULL);
  err->system_error = 0;
  if (!pair || !PyArg_ParseTuple(pair, "iis", &status, &err->system_error, &message)) PyErr_Clear();
  PyOS_snprintf(err->message, sizeof err->message, "%s", message);
  Py_XDECREF(pair);
  return status;
}

mini_status mini_py_fail(mini_error *err) {
  if (!PyErr_ExceptionMatches(PyExc_Exception)) {
    mini_py_hold(err);
    held_interrupt = true;
    return MINI_CANCELLED;
  }
  PyObject *exception = mini_py_fetch();
  mini_status status = mini_py_describe_failure(exception, err);
  Py_DECREF(exception);
  return status;
}

void mini_py_drop(PyObject *object) {
  if (!object || !Py_IsInitialized()) return;
  PyGILState_STATE gil = PyGILState_Ensure();
  Py_DECREF(object);
  PyGILState_Release(gil);
}

static bool signal_check_is_due(void) {
  if (PyThread_get_thread_ident() != main_thread) return false;
  struct timespec now;
  clock_gettime(CHEAP_CLOCK, &now);
  int64_t now_ms = (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
  if (now_ms < next_signal_check_ms) return false;
  next_signal_check_ms = now_ms + SIGNAL_INTERVAL_MS;
  return true;
}

static int32_t stop_requested(void *state) {
  atomic_bool *stop = state;
  if (held_interrupt) *stop = true;
  if (!*stop && signal_check_is_due()) {
    PyGILState_STATE gil = PyGILState_Ensure();
    if (PyErr_CheckSignals() < 0) {
      mini_py_hold(NULL);
      *stop = true;
    }
    PyGILState_Release(gil);
  }
  return *stop;
}

mini_cancel mini_py_cancel_on_signal(atomic_bool *stop) {
  return (mini_cancel){.requested = stop_requested, .state = stop};
}

void mini_py_watch_signals(mini_read_options *options, atomic_bool *stop) {
  options->cancel = mini_py_cancel_on_signal(stop);
  options->user_data = stop; /* only ever compared with NULL */
}
