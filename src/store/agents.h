/* The agents that have reported, and how far the batches of each have been applied. */
#pragma once

#include "store/store.h"

#include <stdint.h>

struct agent {
    const char *cluster, *host, *version;
    const char *problems; /* NULL if there are none */
    int64_t seen;         /* by the server's clock */
    int64_t collected;    /* when its last batch was, by its own */
    int64_t interval_ms, accounting;
    int64_t batches, dropped_records, dropped_samples;
    int64_t place;  /* in the order in which the agents first came, from 0 */
    int64_t stream; /* of its last batch */
};

/* False if it is new; it then has only its names and its place. Texts last as long as the transaction. */
bool agents_find(store_t *store, const char *cluster, const char *host, struct agent *agent);
void agents_save(store_t *store, const struct agent *agent);

/* False if there was none. Its streams stay, so that its batches still count once. */
bool agents_forget(store_t *store, const char *cluster, const char *host);

/* By cluster and host. */
void agents_visit(store_t *store, void (*visit)(const struct agent *agent, void *data), void *data);

/* Where both clusters have a host, what is known of the new one's stands. */
void agents_rename_cluster(store_t *store, const char *old_name, const char *new_name);

/* The number of the last batch that was applied; UNKNOWN if none was. */
int64_t agents_last_batch(store_t *store, const char *host, int64_t stream);
void agents_note_batch(store_t *store, const char *host, int64_t stream, int64_t number);
