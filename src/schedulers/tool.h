/* Runs a scheduler's own command, with no shell and with a deadline. */
#pragma once

#include "base/error.h"

struct tool_result {
    char *name;
    int status; /* its exit status; -1 if a signal ended it */
    GString *out, *err;
};

void tool_result_clear(struct tool_result *result);
typedef struct tool_result tool_result_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tool_result_t, tool_result_clear)

/* Fails if it cannot be started or takes too long; a status other than 0 is for the caller to judge. */
bool tool_run(const char *const *argv, struct tool_result *result, GError **error);

/* The same, with a text on its standard input. */
bool tool_feed(const char *const *argv, const GString *text, struct tool_result *result, GError **error);

/* True if its status is 0; else fails with its last words. */
bool tool_succeeded(const struct tool_result *result, GError **error);

bool tool_exists(const char *name);

/* True if it runs, and `words` are in what it prints. */
bool tool_says(const char *const *argv, const char *words);

/* This process's environment, less the variables by which a user's shell or job changes what the tools do. */
char **tool_environment(void);
