/* For commands that make a pass over the live scheduler or the store, either once or --every so often. */
#pragma once

#include "cli/command.h"
#include "features/local_endpoint.h"
#include "schedulers/scheduler.h"

/* Reads --every into whole seconds, or 0 if it was not given. */
MUST_CHECK bool repeat_read_interval(const struct invocation *call, int64_t *seconds, GError **error);

/* Returns the scheduler that the command is for, or NULL if there is none or it lacks the ability. */
const struct scheduler *repeat_scheduler(const struct invocation *call, enum scheduler_ability ability,
                                         GError **error);

/* Returns how the config says to read the scheduler's history. The caller adds the cluster. */
struct history_request repeat_history_request(const struct invocation *call);

/*
 * Returns the cluster that the option names, else the scheduler's own name for it, else the config's. Returns
 * NULL if the scheduler fails to answer. The caller frees the name.
 */
char *repeat_cluster(const struct invocation *call, const char *option, const struct scheduler *scheduler,
                     GError **error);

/*
 * Sets `endpoint` to the server if the command sends to one, and local->store to NULL. Else it opens the
 * store into `local`, and the endpoint runs operations there. The caller closes local->store.
 */
MUST_CHECK bool repeat_open_endpoint(const struct invocation *call, bool for_writing,
                                     struct local_store *local, struct endpoint *endpoint, GError **error);

typedef bool (*pass_fn)(struct invocation *call, void *data, GError **error);

/*
 * Makes one pass if the interval is 0. Otherwise it makes one that often, and returns only if the command
 * line is wrong. A pass starts over if its connection to `store`, which may be NULL, is lost.
 */
bool repeat_make(struct invocation *call, store_t *store, int64_t interval, pass_fn pass, void *data,
                 GError **error);

/*
 * Does the same for `sync` and the two `apply`s, and notes in the store how each pass went, for `doctor`. A
 * pass sets the cluster in `history` once it knows it.
 */
bool repeat_make_and_note(struct invocation *call, store_t *store, int64_t interval, pass_fn pass, void *data,
                          const struct history_request *history, GError **error);

/*
 * Of the processes that run this command with --every on one store and for one subject, only one at a time
 * does the work. Returns true for that one, and false with no error for the others. `store` is NULL where a
 * server is asked.
 */
bool repeat_take_leader_lock(const struct invocation *call, store_t *store, const char *subject,
                             GError **error);
