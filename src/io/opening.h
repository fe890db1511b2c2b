/* The opening of one object of a store. */
#ifndef MINI_IO_OPENING_H
#define MINI_IO_OPENING_H

#include "io/operation.h"
#include "io/source.h"

typedef struct mini_opening {
  mini_operation operation;
  mini_open_request request;
  mini_shared_store *store;
  mini_input *input; /* once it has succeeded */
  char path[];
} mini_opening;

/* End it with mini_operation_abandon(). */
mini_status mini_opening_create(mini_shared_store *store, mini_requester *requester,
                                const char *path, uint64_t size, uint64_t flags,
                                mini_opening **out);

/* Hands it to the store's `submit_open`, or defers it. */
void mini_opening_start(mini_opening *opening);

#endif
