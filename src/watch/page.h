/* Makes a job's web page, and the JSON that the page draws. Both functions reorder the view's nodes. */
#pragma once

#include "watch/job_view.h"

/*
 * Returns the view as JSON, with the timelines of the nodes whose indexes are in `chosen`, such as 0,4-6.
 * With NULL, it has those of the first few nodes, outliers first. The caller frees the text.
 */
char *page_state(job_view_t *view, const char *chosen);

/*
 * Returns the page, which fetches its state again every `refresh_ms`. With 0 it stands alone, and has every
 * node's timeline. The caller frees the text.
 */
char *page_html(job_view_t *view, int64_t refresh_ms);
