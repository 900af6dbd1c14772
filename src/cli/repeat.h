/* For commands that work on the live scheduler, once or --every so often. */
#pragma once

#include "cli/command.h"
#include "schedulers/history.h"
#include "store/store.h"

/* 0 if there is no --every. */
bool repeat_read_interval(const struct invocation *call, int64_t *seconds, GError **error);

/* With no cluster yet. */
struct history_request passes_request(const struct invocation *call);

/* That of the option, else the scheduler's own name for it, else the config's. */
char *repeat_cluster(const struct invocation *call, const char *option, const struct history_source *source,
                     GError **error);

typedef bool (*pass_fn)(struct invocation *call, void *data, GError **error);

/* With an interval, it returns only if the command line is wrong. A pass that `store` cuts off starts over.
 */
bool repeat_make(struct invocation *call, store_t *store, int64_t interval, pass_fn pass, void *data,
                 GError **error);

/*
 * Of the processes that run this command with --every on one store and for one subject, one at a time has the
 * duty. For the others this is false with no error. `store` is NULL where a server is asked.
 */
bool repeat_take_leader_lock(const struct invocation *call, store_t *store, const char *subject,
                             GError **error);
