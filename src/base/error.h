/* The one error domain. A code says what kind of answer the user gets. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define COREHOUR_ERROR (g_quark_from_static_string("corehour-error"))

enum error_code {
    ERROR_FAILED,    /* the work could not be done */
    ERROR_USAGE,     /* the request itself is wrong */
    ERROR_REFUSED,   /* policy or funds forbid it */
    ERROR_INPUT,     /* one file or record is bad; others may be fine */
    ERROR_FORBIDDEN, /* the caller may not ask that */
    ERROR_NOT_FOUND, /* the request names something that is not there */
    ERROR_CONFLICT,  /* the request cannot be met as things stand, as when a name is taken */
};

/* Marks a function whose result says whether it failed, so that ignoring the result is a warning. */
#define MUST_CHECK G_GNUC_WARN_UNUSED_RESULT

/* Sets the error and is false, so that a failing function can end with `return fail(...)`. */
#define fail(error, code, ...) (g_set_error(error, COREHOUR_ERROR, code, __VA_ARGS__), false)

/* Returns true if there is an error, and it is ours and has this code. */
static inline bool error_is(const GError *error, enum error_code code)
{
    return g_error_matches(error, COREHOUR_ERROR, code);
}
