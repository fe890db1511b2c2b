/* The counters of a Scan, summed over its passes. A pass may outlive the Scan and run on any
 * thread, so they lie in a block of their own, which needs no GIL. */
#include "native.h"

struct mini_py_tally {
  atomic_int references;
  _Atomic uint64_t round_trips, reads, bytes;
};

static const char tally_name[] = "libmini.tally";

mini_py_tally *mini_py_tally_retain(PyObject *capsule) {
  mini_py_tally *tally = PyCapsule_GetPointer(capsule, tally_name);
  if (tally) tally->references++;
  return tally;
}

void mini_py_tally_release(mini_py_tally *tally) {
  if (tally && --tally->references == 0) free(tally);
}

void mini_py_tally_update(mini_py_tally *tally, const mini_scan *scan, mini_counters *counted) {
  mini_counters now = MINI_INIT(mini_counters);
  mini_scan_counters(scan, &now);
  tally->round_trips += now.round_trips - counted->round_trips;
  tally->reads += now.reads - counted->reads;
  tally->bytes += now.bytes - counted->bytes;
  *counted = now;
}

static void destroy_tally(PyObject *capsule) {
  mini_py_tally_release(PyCapsule_GetPointer(capsule, tally_name));
}

PyObject *mini_py_create_tally(PyObject *module, PyObject *unused) {
  (void)module, (void)unused;
  mini_py_tally *tally = mini_py_calloc(1, sizeof *tally);
  if (!tally) return NULL;
  tally->references = 1;
  PyObject *capsule = PyCapsule_New(tally, tally_name, destroy_tally);
  if (!capsule) free(tally);
  return capsule;
}

PyObject *mini_py_read_tally(PyObject *module, PyObject *capsule) {
  (void)module;
  const mini_py_tally *tally = PyCapsule_GetPointer(capsule, tally_name);
  if (!tally) return NULL;
  return Py_BuildValue("KKK", (mini_py_u64)tally->round_trips, (mini_py_u64)tally->reads,
                       (mini_py_u64)tally->bytes);
}
