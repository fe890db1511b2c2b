/* Applies a value test to one page, in the way that its layout allows. */
#ifndef MINI_PRIMITIVE_TEST_H
#define MINI_PRIMITIVE_TEST_H

#include "primitive/open_page.h"

/* `rows` count from the page's start, and are not empty. The page holds no lists. */
mini_status mini_page_apply_test(mini_read_worker *worker, const mini_open_page *page,
                                 mini_rows rows, const mini_page_test *test);

#endif
