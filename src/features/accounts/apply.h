/*
 * The scheduler's half of `project apply`. It asks the store's half (operations.c) for the roster, reads the
 * scheduler's accounts, and takes the steps of plan.h. It keeps no queue of changes, so a pass may be cut
 * off at any point, and the next does the rest.
 */
#pragma once

#include "client/endpoint.h"
#include "features/accounts/plan.h"

struct accounts_pass {
    const struct account_control *control;
    struct endpoint endpoint;
    const char *cluster; /* its name in corehour */
    bool is_dry_run;
    int64_t elsewhere; /* gets what plan_make() counts */
};

/* Makes one pass. Returns its struct steps, which the caller frees, or NULL if it could not see it through.
 */
GArray *accounts_apply(struct accounts_pass *pass, GError **error);
