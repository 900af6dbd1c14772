/* What the full-screen view shows below its heading, as lines of text. */
#pragma once

#include "watch/job_view.h"

enum screen_page { PAGE_NODES, PAGE_GPUS, PAGE_PROCESSES, PAGE_ADVICE, PAGES };

/* A line of headings, then the rows. `metric` is the one whose history the nodes show. */
GPtrArray *screen_page_lines(const job_view_t *view, enum screen_page page, enum metric metric, size_t width);
