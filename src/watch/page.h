/* The job's web page. */
#pragma once

#include "watch/job_view.h"

/* The picture as JSON, with the histories of the nodes in `chosen`, such as 0,4-6; with NULL, of the oddest.
 */
char *page_state(job_view_t *view, const char *chosen);

/* A live page fetches its state again every `refresh_ms`. With 0 it stands alone, and has every node's
 * history. */
char *page_html(job_view_t *view, int64_t refresh_ms);
