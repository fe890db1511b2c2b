/* Reads pages into an array that is exported as views (arrow/string_views.h). */
#ifndef MINI_PRIMITIVE_VIEWS_H
#define MINI_PRIMITIVE_VIEWS_H

#include "primitive/open_page.h"

/* As mini_page_read(), into an array in either form. The first page whose dictionary is worth
 * pointing into puts it in the view form; until then it stays plain. */
mini_status mini_views_read(mini_read_worker *worker, const mini_open_page *page, mini_rows rows,
                            const mini_target *target);

#endif
