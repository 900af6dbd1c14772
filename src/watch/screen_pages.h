/* What the full-screen view shows below its heading, as lines of text. */
#pragma once

#include "watch/job_view.h"

enum screen_page { PAGE_NODES, PAGE_GPUS, PAGE_PROCESSES, PAGE_ADVICE, PAGES };

/*
 * Returns a line of headings, and then a line for each row. `metric` is the one that the nodes' sparklines
 * show. The caller frees the array.
 */
GPtrArray *screen_page_lines(const job_view_t *view, enum screen_page page, enum metric metric, size_t width);
