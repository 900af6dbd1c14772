/* A web page that holds its own style, scripts and data, and so asks nothing of any other place. */
#pragma once

#include <stdint.h>

/* Makes a file of web/ a string constant. CMakeLists.txt lists the sources that use this. */
#define EMBED(symbol, file)                                                                                  \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" WEB_FOLDER "/" file "\"\n.byte 0\n.popsection"); \
    extern const char symbol[] __attribute__((visibility("hidden"))) // NOLINT(bugprone-macro-parentheses)

/* The script runs after web/parts.js and web/chart.js, and finds the JSON `state` and `refresh_ms` in #state.
 */
char *web_page(const char *body, const char *script, const char *state, int64_t refresh_ms);

/* How a content security policy names an inline script or style. */
char *web_fingerprint(const char *text);
