/* For commands that work on the live scheduler, once or --every so often. */
#pragma once

#include "cli/command.h"
#include "schedulers/history.h"

/* 0 if there is no --every. */
bool passes_read_interval(const struct invocation *call, int64_t *seconds, GError **error);

/* With no cluster yet. */
struct history_request passes_request(const struct invocation *call);

/* That of the option, else the scheduler's own name for it, else the config's. */
char *passes_cluster(const struct invocation *call, const char *option, const struct history_source *source,
                     GError **error);

typedef bool (*pass_fn)(struct invocation *call, void *data, GError **error);

/* With an interval, it returns only if the command line is wrong. */
bool passes_make(struct invocation *call, int64_t interval, pass_fn pass, void *data, GError **error);
