/* Each fragment's rows are gathered in a bitmap and then packed as Roaring, so that memory follows
 * the rows that go, whether they are few or nearly all. */
#include "dataset/change/deleter.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/bits.h"
#include "base/rowset.h"
#include "base/sort.h"
#include "dataset/change/roaring_write.h"
#include "dataset/deletions.h"
#include "dataset/roaring.h"

enum { DELETIONS_ROARING = 1 };

typedef struct touched {
  const mini_fragment_entry *fragment;
  mini_bytes rows; /* Roaring; absent until they are packed */
  uint64_t count;
  /* The file that an earlier attempt wrote, which serves again while the fragment's own deletions
   * are still `basis`. Both are DeletionFile messages. */
  mini_bytes written;
  mini_bytes basis;
  char path[80]; /* empty if there is no such file */
} touched;

static int compare_id(const void *id, const void *fragment) {
  return mini_compare(*(const uint64_t *)id, ((const mini_fragment_entry *)fragment)->id);
}

const mini_fragment_entry *mini_find_fragment(const mini_manifest *manifest, uint64_t id) {
  if (manifest->fragment_count == 0) return NULL;
  return bsearch(&id, manifest->fragments, manifest->fragment_count, sizeof *manifest->fragments,
                 compare_id);
}

bool mini_same_files(const mini_fragment_entry *a, const mini_fragment_entry *b) {
  if (!b || a->file_count != b->file_count) return false;
  for (uint32_t i = 0; i < a->file_count; i++) {
    if (strcmp(a->files[i].name, b->files[i].name) != 0) return false;
  }
  return true;
}

/* ---- Gathering ---- */

mini_deleter mini_deleter_empty(mini_change *change, const mini_dataset *from) {
  return (mini_deleter){.change = change,
                        .from = from,
                        .fragments = mini_buffer_empty(change->context),
                        .bits = mini_buffer_empty(change->context),
                        .arena = mini_arena_empty(change->context)};
}

static size_t touched_count(const mini_deleter *self) {
  return self->fragments.size / sizeof(touched);
}

static touched *touched_at(const mini_deleter *self, size_t number) {
  return (touched *)(void *)self->fragments.data + number;
}

static touched *last_touched(const mini_deleter *self) {
  return touched_count(self) ? touched_at(self, touched_count(self) - 1) : NULL;
}

static uint64_t *words_of(const mini_deleter *self) { return (uint64_t *)(void *)self->bits.data; }

static mini_status clear_bits(mini_deleter *self, const mini_fragment_entry *fragment) {
  self->bits.size = 0;
  return mini_buffer_append_zeros(&self->bits, mini_round_up(fragment->physical_rows, 64) / 8);
}

static mini_status pack_last(mini_deleter *self) {
  touched *last = last_touched(self);
  if (!last || last->rows.data) return MINI_OK;
  mini_packer packed = mini_packer_empty(self->change->context);
  mini_put_roaring(&packed, words_of(self), self->bits.size / 8);
  return mini_packer_keep(&packed, &self->arena, &last->rows);
}

mini_status mini_deleter_add(mini_deleter *deleter, mini_range addresses) {
  uint64_t id = addresses.start >> 32;
  touched *last = last_touched(deleter);
  if (!last || last->fragment->id != id) {
    assert(!last || last->fragment->id < id);
    MINI_TRY(pack_last(deleter));
    touched next = {.fragment = mini_find_fragment(&deleter->from->manifest, id)};
    assert(next.fragment); /* addresses come from a scan, or have been checked */
    MINI_TRY(clear_bits(deleter, next.fragment));
    MINI_TRY(mini_buffer_append(&deleter->fragments, &next, sizeof next));
    last = last_touched(deleter);
  }
  assert(addresses.stop - (id << 32) <= last->fragment->physical_rows);
  mini_rows_mark((mini_rows){.ranges = &addresses, .count = 1}, id << 32, words_of(deleter));
  last->count += mini_range_size(addresses);
  deleter->rows += mini_range_size(addresses);
  return MINI_OK;
}

/* ---- Applying ---- */

static mini_status moved(const mini_deleter *self, const touched *ours) {
  return mini_fail(self->change->err, MINI_CONFLICT,
                   "another writer has changed, moved or deleted some of these rows, in fragment "
                   "%" PRIu64,
                   ours->fragment->id);
}

mini_status mini_deleter_check_files(const mini_deleter *deleter, const mini_dataset *latest) {
  for (size_t i = 0; i < touched_count(deleter); i++) {
    const touched *ours = touched_at(deleter, i);
    if (!mini_same_files(ours->fragment, mini_find_fragment(&latest->manifest, ours->fragment->id)))
      return moved(deleter, ours);
  }
  return MINI_OK;
}

/* Leaves our rows and the fragment's deleted ones in `bits`. An overlap must conflict: an update
 * deletes a row and writes it again elsewhere, where it would outlive this deletion. */
static mini_status unite(mini_deleter *self, const touched *ours, mini_dataset *latest,
                         const mini_fragment_entry *now) {
  mini_change *change = self->change;
  uint64_t rows = now->physical_rows;
  MINI_TRY(clear_bits(self, now));
  uint64_t *words = words_of(self);
  MINI_TRY(mini_roaring_mark(ours->rows, rows, words, change->err));
  mini_live_rows *live = NULL;
  MINI_TRY(mini_live_rows_load(latest, (size_t)(now - latest->manifest.fragments),
                               &change->options.cancel, &live, change->err));
  uint64_t overlap = 0;
  for (uint64_t i = 0; live && 64 * i < rows; i++) {
    uint64_t deleted = ~mini_load64(live->bits.data + 8 * i) & mini_low_bits(rows - 64 * i);
    overlap |= words[i] & deleted;
    words[i] |= deleted;
  }
  mini_live_rows_release(live);
  return overlap ? moved(self, ours) : MINI_OK;
}

static void discard_file(mini_deleter *self, touched *ours) {
  if (ours->path[0]) mini_change_discard(self->change, ours->path);
  ours->path[0] = '\0';
}

static mini_status write_file(mini_deleter *self, touched *ours, uint64_t version,
                              const mini_fragment_entry *now) {
  mini_change *change = self->change;
  uint64_t id = 0;
  MINI_TRY(mini_random(&id, sizeof id, change->err));
  (void)snprintf(ours->path, sizeof ours->path,
                 "_deletions/%" PRIu64 "-%" PRIu64 "-%" PRIu64 ".bin", now->id, version, id);
  mini_packer packer = mini_packer_empty(change->context);
  mini_put_roaring(&packer, words_of(self), self->bits.size / 8);
  if (packer.status == MINI_OK)
    packer.status = mini_change_put(change, ours->path, mini_packer_view(&packer));
  packer.buffer.size = 0;
  mini_put_uint(&packer, DELETIONS_TYPE, DELETIONS_ROARING);
  mini_put_uint(&packer, DELETIONS_READ_VERSION, version);
  mini_put_uint(&packer, DELETIONS_ID, id);
  mini_put_uint(&packer, DELETIONS_ROWS, now->deleted_rows + ours->count);
  MINI_TRY(mini_packer_keep(&packer, &self->arena, &ours->written));
  mini_bytes basis = now->deletions.message;
  ours->basis = (mini_bytes){mini_arena_copy(&self->arena, basis.data, basis.size), basis.size};
  return ours->basis.data ? MINI_OK : mini_arena_failure(&self->arena);
}

static void put_fragment(mini_packer *to, uint32_t number, const mini_fragment_entry *now,
                         mini_bytes deletions) {
  size_t begun = mini_put_begin(to, number);
  mini_put_except(to, now->message, mini_only(FRAGMENT_DELETIONS));
  mini_put_bytes(to, FRAGMENT_DELETIONS, deletions);
  mini_put_end(to, begun);
}

static mini_status apply_to(mini_deleter *self, touched *ours, const mini_fragment_entry *now,
                            mini_draft *draft, mini_deletion_fields fields) {
  if (!ours->path[0] || !mini_bytes_equal(ours->basis, now->deletions.message)) {
    discard_file(self, ours);
    MINI_TRY(unite(self, ours, draft->latest, now));
    if (now->deleted_rows + ours->count == now->physical_rows) {
      mini_put_uint(&draft->operation, fields.removed, now->id);
      self->change->report.fragments_removed++;
      return MINI_OK;
    }
    MINI_TRY(write_file(self, ours, draft->latest->manifest.version, now));
  }
  put_fragment(&draft->fragments, MANIFEST_FRAGMENTS, now, ours->written);
  put_fragment(&draft->operation, fields.changed, now, ours->written);
  draft->has_deletions = true;
  return MINI_OK;
}

mini_status mini_deleter_apply(mini_deleter *deleter, mini_draft *draft,
                               mini_deletion_fields fields) {
  MINI_TRY(pack_last(deleter));
  const mini_manifest *latest = &draft->latest->manifest;
  size_t next = 0; /* the first of the latest fragments that is not yet in the draft */
  for (size_t i = 0; i < touched_count(deleter); i++, next++) {
    touched *ours = touched_at(deleter, i);
    const mini_fragment_entry *now = mini_find_fragment(latest, ours->fragment->id);
    if (!now || now->physical_rows != ours->fragment->physical_rows) return moved(deleter, ours);
    for (; &latest->fragments[next] < now; next++) mini_draft_keep(draft, &latest->fragments[next]);
    MINI_TRY(apply_to(deleter, ours, now, draft, fields));
  }
  for (; next < latest->fragment_count; next++) mini_draft_keep(draft, &latest->fragments[next]);
  return MINI_OK;
}

void mini_deleter_free(mini_deleter *deleter) {
  for (size_t i = touched_count(deleter); i-- > 0;) discard_file(deleter, touched_at(deleter, i));
  mini_buffer_free(&deleter->fragments);
  mini_buffer_free(&deleter->bits);
  mini_arena_free(&deleter->arena);
}
