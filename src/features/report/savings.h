/* What like jobs would have cost had they followed their advice, at their own rates and run times. */
#pragma once

#include "db/database.h"
#include "features/report/job_groups.h"
#include "features/report/node_use.h"

struct saving {
    const struct job_group *group;
    struct next_request request;
    int64_t jobs;          /* how many of the group's are counted */
    int64_t cost;          /* what those cost */
    int64_t saved;         /* how much less they would have, which may be below zero; see saving_is_known() */
    bool pays_for_billing; /* Slurm's own billing is charged */
    bool may_get_whole_nodes; /* nothing shows that a smaller request would be given less */

    /* For ranking, never for showing. It is `saved`, and a guess at what advice with no line would save. */
    int64_t weight;
};

/* Returns false if `saved` is a guess, which must not be shown. */
static inline bool saving_is_known(const struct saving *saving)
{
    return !saving->pays_for_billing && !saving->may_get_whole_nodes;
}

/*
 * Returns an array of struct saving, one for each struct job_group and in their order. It counts the jobs
 * that ended in the span, and leaves out any whose cost is not simply the price of one size, as after a
 * refund or a resize. The caller frees it.
 */
GArray *savings_of(store_t *store, const GPtrArray *groups, struct span ended, const node_use_t *nodes);
