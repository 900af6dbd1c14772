/* What an operation is given: the store, who is asking, and the parameters. */
#pragma once

#include "base/config.h"
#include "base/params.h"
#include "model/batch.h"
#include "store/store.h"

struct caller {
    const char *user;
    bool is_administrator; /* whoever can open the store itself is one too */
    bool is_auditor;       /* it may read all that an administrator may; see reads_everything() */
    bool is_read_only;     /* it has an auditor's token, so it is no user and can change nothing */
    bool is_scheduler;     /* it is the account that a scheduler's hooks run as */
    const char *cluster;   /* it has this cluster's token, and may speak for that cluster alone; else NULL */
    bool is_monitor;       /* it has a token that reads only /metrics */
    const char *proof;     /* how the server knows who it is */
    int64_t token;         /* the id of the token or session that proved it; else 0 */
    bool may_be_overheard; /* the connection is in clear between hosts, and the site has not said insecure */
};

/* Returns true for administrators and auditors. It decides what is shown, never what may be changed. */
static inline bool reads_everything(const struct caller *caller)
{
    return caller->is_administrator || caller->is_auditor;
}

/* Where an import's records come from. Operations never take paths, since they may run on the server. */
struct feed {
    batch_t *(*next)(void *data);                      /* NULL after the last; the operation frees each */
    void (*complain)(const char *message, void *data); /* tells the user of a record that was not taken */
    void *data;
};

/* It borrows all that it points to. */
struct request {
    store_t *store;
    struct caller caller;
    const params_t *params; /* the operation's own, "tz", and "own-cluster" from the client's config */
    const config_t *config;
    const struct feed *feed; /* NULL unless this process reads logs for the operation */
    const char *address;     /* where the server that was asked listens; NULL on the command line */
};

/* Returns the request of a process that has opened the store itself. It borrows all three arguments. */
struct request local_request(store_t *store, const params_t *params, const config_t *config);

/*
 * Returns the cluster that the request is for: its token's, else the one that it names, else the client's
 * own, else the config's, else "default". The name lasts as long as the request.
 */
const char *cluster_of_request(const struct request *request);
