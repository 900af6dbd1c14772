/*
 * The checks of `doctor` on the site's installation, made from the machine where it runs. They reach the
 * store and the server only through operations, and ask only what the caller may know.
 */
#pragma once

#include "base/findings.h"
#include "client/endpoint.h"
#include "schedulers/scheduler.h"

struct site_checkup {
    struct endpoint endpoint;
    const char *server; /* where the endpoint leads; NULL for a store that is opened here */
    const config_t *config;
    zone_t *zone;
    const struct scheduler *scheduler; /* NULL unless one answers on this machine */
    table_t *findings;

    /* site_check() sets these for the functions after it. */
    bool is_administrator;
    const table_t *site; /* the answer of doctor-site */
    const char *cluster; /* this machine's, as the store names it */
};

/* Makes all the checks that the site's settings and the caller's role call for. Returns false if there is no
 * server or store that answers. */
bool site_check(struct site_checkup *checkup);

/* Reports the last passes of `sync` and `share apply`, and has whoever makes them try the scheduler. */
void site_check_passes(const struct site_checkup *checkup);

/* Tries the scheduler's hooks. Returns true if a trial submission has reached the server. */
bool site_check_hooks(const struct site_checkup *checkup);

/* Warns of resources that the scheduler has and does not record. */
void site_check_tracking(const struct site_checkup *checkup);

/* Warns of notices that do not get out. */
void site_check_notices(const struct site_checkup *checkup);

/* Runs an operation, whose parameters may be NULL. Returns its answer, which the caller frees, or NULL. */
table_t *site_ask(const struct site_checkup *checkup, const char *operation, const params_t *params,
                  GError **error);

/* Returns a text of an answer, which owns it, or NULL if the cell is empty or holds none. */
const char *answer_text(const table_t *answer, size_t row, const char *column);

/* Returns a number of an answer, or UNKNOWN if the cell holds none. */
int64_t answer_number(const table_t *answer, size_t row, const char *column);

/* Returns true if that column of doctor-site says yes. */
bool site_says(const struct site_checkup *checkup, const char *column);
