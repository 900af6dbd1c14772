/*
 * The scheduler's half of `sync`. It runs the scheduler's commands, and hands what they say to the store's
 * half, which is the operations in operations.h. It works the same whether those run here or on a server.
 */
#pragma once

#include "client/endpoint.h"
#include "schedulers/scheduler.h"

struct sync_counts {
    int64_t new, updated, skipped; /* of the records in the scheduler's history */
    int64_t running, waiting;      /* jobs and tasks in the queue */
    int64_t lost;                  /* running jobs that have left the queue with no record of their end */
    int64_t held, released;
    int64_t troubles; /* things that could not be done, and did not stop the pass */
};

struct sync {
    struct endpoint endpoint; /* runs the store's half */
    const config_t *config;
    const struct scheduler *scheduler;
    struct history_request history; /* the caller sets its options and log; a pass may respell the cluster */
    int64_t since;                  /* how far back to read; UNKNOWN to go on from the last pass */
    bool rereads;                   /* read from `since` even if an earlier pass has */
    bool is_forced;                 /* near duplicates of stored runs are taken as they are */

    void (*complain)(const char *message);
    void (*show_progress)(int64_t records, double fraction);
    GHashTable *said_lost; /* the store's ids of the lost runs that have been named */

    /* A pass sets these. */
    struct sync_counts counts;
    struct bookmark bookmark;
    bool tends_idle_jobs; /* the site sends the notice idle_job */
    int64_t records_read;
    GHashTable
        *unholdable; /* jobs that the scheduler will not hold; the caller unrefs it after the last pass */
};

/*
 * Runs an operation of the store's half for the cluster, and passes its notes on as complaints. Returns its
 * reply, which has at least `min_rows` rows, or NULL on failure. The caller frees the table.
 */
table_t *sync_ask(const struct sync *sync, const char *operation, params_t *params, size_t min_rows,
                  GError **error);

/* Returns a cell of a reply as a number, or UNKNOWN. */
int64_t reply_number(const table_t *reply, size_t row, const char *column);

/* Returns a cell of a reply as a text, which stays the reply's, or NULL. */
const char *reply_text(const table_t *reply, size_t row, const char *column);

/* Tells the user of something that does not stop the pass. */
void sync_complain(const struct sync *sync, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Counts the skipped records of a batch that has been imported, and fails if the batch was refused. */
MUST_CHECK bool sync_check_import(struct sync *sync, int64_t skipped, int64_t logs_failed, GError **error);
