/* The nulls of consecutive layers that have no list between them, as definition levels. */
#ifndef MINI_REPDEF_NULL_CODES_H
#define MINI_REPDEF_NULL_CODES_H

#include "arrow/view.h"
#include "repdef/nesting.h"

/* Layers `inner` to `outer` of a path; only `inner` may be a list. Both arrays begin at the leaf.
 */
typedef struct mini_stretch {
  const mini_layer *layers;
  const mini_view *const *views;
  size_t inner;
  size_t outer;
} mini_stretch;

/* Whether some slot in `slots` is null; a dictionary's null entries count. It may err towards yes.
 */
bool mini_view_may_have_nulls(const mini_view *view, mini_range slots);

/* The slots of the inner layer that `slots` of the outer one cover. */
mini_range mini_stretch_inner_slots(const mini_stretch *stretch, mini_range slots);

/* For each of those, the code of the outermost layer that is null there, or 0. Up to 64 codes past
 * the end are overwritten. */
void mini_stretch_null_codes(const mini_stretch *stretch, mini_range slots, uint16_t *codes);

#endif
