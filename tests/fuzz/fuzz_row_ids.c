/* The input is a sequence of row ids or of versions. Any part of one that parses must read as the
 * whole does, and each id must be found at its row. */
#include <stdlib.h>

#include "base/error.h"
#include "dataset/sequence.h"
#include "support/tables.h"

enum { MOST_READ = 5000, PROBES = 7 };

typedef struct probe {
  const mini_sequence *sequence;
  uint64_t id;
  uint64_t row;
  bool found;
} probe;

static mini_status note_hit(void *state, size_t index, uint64_t row) {
  probe *p = state;
  uint64_t id = 0;
  insist(index == 0 && row < p->sequence->rows, "a hit is in range");
  mini_sequence_read(p->sequence, (mini_range){row, row + 1}, &id);
  insist(id == p->id, "a hit has the id");
  p->found |= row == p->row;
  return MINI_OK;
}

static void judge(const mini_sequence *sequence, mini_lineage kind) {
  uint64_t count = mini_min(sequence->rows, MOST_READ);
  uint64_t first = sequence->rows - count;
  uint64_t *all = must_allocate(count * sizeof *all);
  mini_sequence_read(sequence, (mini_range){first, first + count}, all);
  for (uint64_t i = 0; i < count; i += count / PROBES + 1) {
    probe p = {.sequence = sequence, .row = first + i};
    mini_sequence_read(sequence, (mini_range){p.row, p.row + 1}, &p.id);
    insist(p.id == all[i], "a row reads the same by itself");
    if (kind != MINI_LINEAGE_ROW_ID) continue;
    insist(mini_sequence_find(sequence, &p.id, 1, note_hit, &p) == MINI_OK && p.found,
           "an id is found at its row");
  }
  free(all);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mini_context_options options = MINI_INIT(mini_context_options);
  options.flags = MINI_CONTEXT_NO_REUSE;
  mini_context *context = NULL;
  insist(mini_context_create(&options, &context, NULL) == MINI_OK, "a context is made");
  mini_bytes message = {data, size};
  for (mini_lineage kind = MINI_LINEAGE_ROW_ID; kind <= MINI_LINEAGE_CREATED; kind++) {
    mini_sequence sequence = {.segments = mini_buffer_empty(context)};
    mini_error err;
    mini_error_clear(&err);
    /* The first attempt fails, but tells how many rows there are. */
    (void)mini_sequence_parse(kind, message, MINI_MAX_FRAGMENT_ROWS, &sequence, &err);
    mini_status status = mini_sequence_parse(kind, message, sequence.rows, &sequence, &err);
    insist(status == MINI_OK || status == MINI_CORRUPT, err.message);
    if (status == MINI_OK) judge(&sequence, kind);
    mini_sequence_free(&sequence);
  }
  mini_context_release(context);
  return 0;
}
