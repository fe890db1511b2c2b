#include "choice/old_readers.h"

#include "meta/layout.h"

/* On a full-zip page that has a nullable struct outside a list, Lance 0.38 aborts, and releases up
 * to 12 return the wrong strings. Releases up to 6 take its booleans, which are bytes, for bits. */
bool mini_readers_take_fullzip(const mini_field *leaf) {
  if (leaf->kind == MINI_KIND_BOOL) return false;
  bool above_list = false;
  for (const mini_field *field = leaf; field->parent; field = field->parent) {
    if (above_list && field->kind == MINI_KIND_STRUCT && field->nullable) return false;
    above_list |= field->kind == MINI_KIND_LIST;
  }
  return true;
}

/* Lance 0.38 fails on one. */
bool mini_readers_take_packed_dictionaries(uint32_t format) { return format != MINI_FORMAT_2_1; }

/* Lance 0.38 needs every page of a list to declare the same. */
bool mini_readers_need_all_nulls(const mini_field *leaf, uint32_t format) {
  return format == MINI_FORMAT_2_1 && mini_field_in_list(leaf);
}

/* Lance gives a layer only the nulls that the page declares for it. Under an outer null it then
 * finds a valid struct whose required child is null, or a valid key without an entry. So these
 * declare the nulls of all that lies around them, out to the next list. */
static void declare_inherited_nulls(const mini_field *field, uint8_t *kinds, size_t depth) {
  if (depth <= 1) return;
  declare_inherited_nulls(field->parent, kinds + 1, depth - 1);
  bool inherits = field->kind == MINI_KIND_STRUCT || field->kind == MINI_KIND_DICTIONARY ||
                  (field->kind == MINI_KIND_FIXED_LIST && field->storage == MINI_STORED_NESTED);
  if (inherits && kinds[1] == MINI_LAYER_NULLABLE_ITEM) kinds[0] = MINI_LAYER_NULLABLE_ITEM;
}

/* Lance misreads a list that declares no code, and a struct above a list that declares nulls on
 * some pages only. So lists always declare empties, and such structs nulls. */
void mini_choose_layers(const mini_field *leaf, size_t depth, const bool *has_nulls,
                        bool declare_all_nulls, uint8_t *kinds) {
  const mini_field *field = leaf;
  bool above_list = false;
  for (size_t i = 0; i < depth; i++, field = field->parent) {
    bool is_list = field->kind == MINI_KIND_LIST;
    above_list |= is_list || (i > 0 && field->kind == MINI_KIND_FIXED_LIST);
    bool always = declare_all_nulls || (above_list && !is_list);
    bool nulls = has_nulls[i] || (field->nullable && always);
    if (is_list) {
      kinds[i] = nulls ? MINI_LAYER_NULL_AND_EMPTY_LIST : MINI_LAYER_EMPTYABLE_LIST;
    } else {
      kinds[i] = nulls ? MINI_LAYER_NULLABLE_ITEM : MINI_LAYER_VALID_ITEM;
    }
  }
  declare_inherited_nulls(leaf, kinds, depth);
}
