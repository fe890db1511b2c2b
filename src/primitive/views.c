#include "primitive/views.h"

#include "arrow/export.h"
#include "arrow/string_views.h"

/* Views keep a whole dictionary alive, and each of its items costs a little time. So with more
 * items than this for each wanted value, the values are copied out instead. */
enum { ITEMS_PER_VALUE = 4 };

static bool is_worth_sharing(const mini_open_page *page, const mini_shared_array *dictionary,
                             mini_rows rows) {
  double values_per_row =
      (double)page->stored.layout.miniblock.items / (double)page->stored.page->rows;
  return dictionary->array.data.size <= INT32_MAX &&
         (double)dictionary->array.length <=
             ITEMS_PER_VALUE * values_per_row * (double)mini_rows_total(rows);
}

/* The indices are read as the keys of a dictionary array, and then pick among the items' views. */
static mini_status read_through_keys(mini_read_worker *worker, const mini_open_page *page,
                                     mini_rows rows, const mini_target *target) {
  static const mini_field key_field = {.kind = MINI_KIND_DICTIONARY,
                                       .number = MINI_NUMBER_UNSIGNED,
                                       .width = sizeof(uint32_t),
                                       .node_count = 1};
  mini_array *out = target->leaf;
  MINI_TRY(mini_array_check_text(out, worker->work.err));
  MINI_TRY(mini_array_make_views(out));
  mini_array *keys = NULL;
  MINI_TRY(mini_array_create(worker->work.context, &key_field, out->data.budget, &keys));
  mini_status status = mini_page_read(worker, page, rows, &(mini_target){out, keys, 0});
  if (status == MINI_OK) {
    status = mini_array_gather_views(out, mini_miniblock_dictionary(page->miniblock),
                                     (const uint32_t *)keys->data.data, keys->length);
  }
  mini_array_free(keys);
  return status;
}

static mini_status read_part(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                             mini_array *out, mini_shared_array *part) {
  mini_array *plain = &part->array;
  MINI_TRY(mini_page_read(worker, page, rows, &(mini_target){out, plain, 0}));
  /* The check needs to know which strings are hidden by nulls. */
  MINI_TRY(mini_validity_append(&plain->validity, mini_validity_bits(&out->validity), out->length,
                                plain->length));
  MINI_TRY(mini_array_check_text(plain, worker->work.err));
  return mini_array_append_views(out, part);
}

static mini_status read_as_new_part(mini_read_worker *worker, const mini_open_page *page,
                                    mini_rows rows, mini_array *out) {
  mini_shared_array *part = NULL;
  MINI_TRY(mini_shared_array_create(worker->work.context, out->field, &part));
  part->array.data.budget = part->array.offsets.budget = out->data.budget;
  mini_status status = read_part(worker, page, rows, out, part);
  mini_buffer_free(&part->array.offsets);
  mini_shared_array_release(part);
  return status;
}

mini_status mini_views_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                            const mini_target *target) {
  assert(target->leaf == target->values);
  const mini_shared_array *dictionary =
      page->miniblock ? mini_miniblock_dictionary(page->miniblock) : NULL;
  if (dictionary && is_worth_sharing(page, dictionary, rows))
    return read_through_keys(worker, page, rows, target);
  if (mini_array_has_views(target->leaf)) return read_as_new_part(worker, page, rows, target->leaf);
  return mini_page_read(worker, page, rows, target);
}
