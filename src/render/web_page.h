/* A web page that holds its own style, scripts and data, and so asks nothing of any other place. */
#pragma once

#include <stdint.h>

/* Makes a file of web/ a string constant. CMakeLists.txt lists the sources that use this. */
#define EMBED(symbol, file)                                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" WEB_FOLDER "/" file "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

/*
 * Returns the page with this body and script, which the caller frees. The script may import web/chart.js and
 * web/dashboard/dom.js, a line for each. It finds the JSON `state` and `refresh_ms` in the element #state.
 */
char *web_page(const char *body, const char *script, const char *state, int64_t refresh_ms);

/* Returns the hash by which a content security policy names an inline script or style. The caller frees it.
 */
char *web_fingerprint(const char *text);
