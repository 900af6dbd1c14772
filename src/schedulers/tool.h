/* Runs a scheduler's own command, with no shell and with a deadline. */
#pragma once

#include "base/error.h"

#define LONGEST_WORD 100000 /* to give a command; Linux allows 128 KiB */

/* How a command ended. Start with one that is all zeros; it can then serve one command after another. */
struct tool_result {
    char *name;         /* of the command, for messages */
    int status;         /* its exit status; -1 if a signal ended it */
    GString *out, *err; /* what it printed on each stream */
    bool has_timed_out; /* it was killed, and may or may not have done its work */
};

/* Frees what the result holds, and leaves it all zeros. */
void tool_result_clear(struct tool_result *result);
typedef struct tool_result tool_result_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(tool_result_t, tool_result_clear)

/* A command, and how to run it. Only `argv` is required. */
struct tool_call {
    const char *const *argv;
    const GString *input; /* for its standard input */
    int seconds;          /* how long it may take; 0 for the usual time */

    /*
     * The answer is stored or acted on, so it must be in UTC, in English, and about this machine's cluster.
     * Otherwise it is for a user, and about the cluster that the user's SLURM_CLUSTERS names.
     */
    bool is_for_site;

    /*
     * It may leave a process behind to finish its work, which is neither waited for nor ended. The result's
     * `err` then has the start of what it printed on either stream.
     */
    bool may_detach;

    /* Is called as output arrives, and erases what it has used, so that a long answer is never held whole. */
    void (*consume)(GString *out, void *data);
    void *data;
};

/*
 * Runs the command and fills in the result, which the caller clears. Fails if the command cannot be started
 * or takes too long. A status other than 0 is for the caller to judge.
 */
MUST_CHECK bool tool_call(const struct tool_call *call, struct tool_result *result, GError **error);

/* Does the same as tool_call(), for a user. */
MUST_CHECK bool tool_run(const char *const *argv, struct tool_result *result, GError **error);

/* Does the same as tool_call() for the site, with a text on the command's standard input. */
MUST_CHECK bool tool_feed(const char *const *argv, const GString *text, struct tool_result *result,
                          GError **error);

/* Returns true if the status is 0. Else it fails, quoting the last line that the command printed. */
MUST_CHECK bool tool_succeeded(const struct tool_result *result, GError **error);

/* Returns true if a command of that name is on the PATH. */
bool tool_exists(const char *name);

/* Returns true if the command runs and prints `words` on either stream, whatever its status. */
bool tool_says(const char *const *argv, const char *words);

/*
 * Returns this process's environment, less the variables by which a user's shell or job changes what the
 * commands do. Free it with g_strfreev().
 */
char **tool_environment(void);

/* Does the same as tool_call(), for the site. */
MUST_CHECK bool utc_tool_run(const char *const *argv, struct tool_result *result, GError **error);

/* Runs a command for the site, and returns what it printed, or NULL if it failed. The caller frees it. */
char *utc_tool_ask(const char *const *argv, GError **error);

/* Runs a command for the site, and returns true if it succeeded. */
MUST_CHECK bool utc_tool_tell(const char *const *argv, GError **error);
