/* One call of a source or store that may end later, on another thread: a round trip or an open.
 *
 *   made ──begin──► with the host ──reports──► ended
 *     └───defer───► unclaimed ──claim──► performed by one thread ──► ended
 *
 * A host that does not block is handed the operation and reports its parts. A blocking callback is
 * deferred: it is performed by whichever thread claims it first. That is the library's caller, once
 * it has nothing else to do, or another of the context's threads if the callback is thread-safe. So
 * the caller never waits for work that has not begun.
 *
 * The owner and the host each hold a reference, so the owner may abandon it at any time. */
#ifndef MINI_IO_OPERATION_H
#define MINI_IO_OPERATION_H

#include "base/pool.h"
#include "io/requester.h"

typedef struct mini_operation mini_operation;

typedef struct mini_operation_kind {
  void (*perform)(mini_operation *operation); /* calls the blocking callback, and reports */
  void (*cancel)(mini_operation *operation);  /* may be NULL; only of one that is with the host */
  void (*destroy)(mini_operation *operation); /* frees all but the requester */
} mini_operation_kind;

struct mini_operation {
  const mini_operation_kind *kind;
  mini_requester *requester;
  atomic_uint references;
  atomic_bool claimed;
  atomic_size_t unreported;    /* parts */
  _Atomic(mini_status) status; /* the first failure, whose message is then in `err` */
  bool deferred;
  int process; /* that began it: in a child after fork() it will never end */
  mini_offer offer;
  mini_error err;
};

/* Sets up a zeroed operation that ends after `parts` reports. */
void mini_operation_init(mini_operation *operation, const mini_operation_kind *kind,
                         mini_requester *requester, size_t parts);

/* The two ways to start. After the first the caller hands the operation to the host. */
void mini_operation_begin(mini_operation *operation);
void mini_operation_defer(mini_operation *operation, bool thread_safe);

/* Reports `parts` as ended. `status` is already one of ours, and `err` may be NULL. */
void mini_operation_report(mini_operation *operation, size_t parts, mini_status status,
                           const mini_error *err);

/* Performs a deferred operation on this thread, unless it is claimed; gives whether it did. */
bool mini_operation_perform(mini_operation *operation);

/* The first failure as soon as there is one; else MINI_PENDING until it has ended. */
mini_status mini_operation_result(const mini_operation *operation, mini_error *err);

/* Drops the owner's reference, cancelling what is pending. It waits only for a blocking callback
 * that one of the context's own threads is in. Accepts NULL. */
void mini_operation_abandon(mini_operation *operation);

/* Blocks until there is a result, or `cancel`, which may be NULL, asks to stop. */
mini_status mini_operation_await(mini_operation *operation, const mini_cancel *cancel,
                                 mini_error *err);

/* mini_error_from_host(), but what comes `from_store` may also be missing, refused or unsupported.
 */
mini_status mini_host_status(mini_status status, bool from_store, const char *callee,
                             mini_error *err);

#endif
