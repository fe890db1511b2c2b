#include "primitive/open_page.h"

#include "base/error.h"

static void destroy(mini_cache_entry *state) {
  mini_open_page *self = (mini_open_page *)state;
  mini_miniblock_close(self->miniblock);
  mini_arena_free(&self->arena);
}

static mini_status number_layers(mini_open_page *self, mini_error *err) {
  mini_stored_page *stored = &self->stored;
  return mini_nesting_create(stored->field, stored->layout.layers, stored->layout.layer_count,
                             &self->arena, &stored->nesting, err);
}

static mini_status unwrap_blob(mini_open_page *self, mini_error *err) {
  mini_stored_page *stored = &self->stored;
  if (stored->field->kind != MINI_KIND_BINARY || stored->nesting.max_rep) {
    return mini_fail(err, MINI_UNSUPPORTED,
                     "a blob page can hold only binary values outside any list");
  }
  self->descriptors = mini_arena_alloc(&self->arena, sizeof *self->descriptors);
  if (!self->descriptors) return mini_arena_failure(&self->arena);
  mini_descriptor_schema_init(self->descriptors);
  self->blob_nesting = stored->nesting;
  self->blob_checksums = stored->layout.blob.value_checksums;
  self->blob_tag = stored->layout.blob.tag;
  stored->field = &self->descriptors->descriptor;
  stored->layout = *stored->layout.blob.inner;
  return number_layers(self, err);
}

static mini_status open_layout(mini_read_worker *worker, mini_open_page *self) {
  mini_stored_page *stored = &self->stored;
  mini_error *err = worker->work.err;
  MINI_TRY(mini_layout_parse(stored->page->encoding, worker->catalog->limits.message_depth,
                             &self->arena, &stored->layout, err));
  MINI_TRY(number_layers(self, err));
  if (stored->layout.kind == MINI_PAGE_BLOB) MINI_TRY(unwrap_blob(self, err));
  if (stored->layout.kind == MINI_PAGE_CONSTANT) {
    return mini_constant_open(worker, stored, &self->arena, &self->constant);
  }
  if (stored->layout.kind == MINI_PAGE_FULLZIP) {
    return mini_fullzip_open(worker, stored, &self->arena, &self->fullzip);
  }
  return mini_miniblock_open(worker, stored, &self->arena, &self->miniblock);
}

mini_status mini_page_open(mini_read_worker *worker, const mini_field *field,
                           const mini_column *column, mini_page *page, const mini_open_page **out) {
  mini_cache_entry *entry = NULL;
  MINI_TRY(mini_cache_find(worker->pages, page, &worker->pins, &entry));
  *out = (const mini_open_page *)entry;
  if (*out) return MINI_OK;
  mini_arena arena = mini_arena_empty(worker->pages_context);
  mini_open_page *self = mini_arena_array(&arena, 1, sizeof *self);
  if (!self) return mini_arena_failure(&arena);
  self->arena = arena;
  self->state.destroy = destroy;
  self->stored = (mini_stored_page){.field = field, .column = column, .page = page};
  mini_status status = open_layout(worker, self);
  if (status != MINI_OK) {
    destroy(&self->state);
    return status;
  }
  const mini_shared_array *dictionary =
      self->miniblock ? mini_miniblock_dictionary(self->miniblock) : NULL;
  self->state.bytes = self->arena.bytes;
  if (dictionary)
    self->state.bytes += dictionary->array.data.capacity + dictionary->array.offsets.capacity;
  entry = &self->state;
  MINI_TRY(mini_cache_add(worker->pages, page, &worker->pins, &entry));
  *out = (const mini_open_page *)entry;
  return mini_workspace_spend(&worker->work, (*out)->state.bytes);
}

mini_status mini_page_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                           const mini_target *target) {
  if (page->miniblock) return mini_miniblock_read(worker, page->miniblock, rows, target);
  if (page->fullzip) return mini_fullzip_read(worker, page->fullzip, rows, target);
  return mini_constant_read(worker, page->constant, rows, target);
}
