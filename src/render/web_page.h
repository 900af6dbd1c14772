/* A web page that holds its own style, scripts and data, and so asks nothing of any other place. */
#pragma once

#include <stdint.h>

/*
 * Returns the page with this body and script, which the caller frees. The script may import web/chart.js and
 * web/dashboard/dom.js, a line for each. It finds the JSON `state` and `refresh_ms` in the element #state.
 */
char *web_page(const char *body, const char *script, const char *state, int64_t refresh_ms);

/* Does the same for a page that never refreshes, and has a style of its own in place of web/page.css. */
char *web_page_styled(const char *body, const char *style, const char *script, const char *state);

/* Returns the hash that a content security policy gives an inline script or style. The caller frees it. */
char *web_fingerprint(const char *text);
