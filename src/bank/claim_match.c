#include "bank/claim_match.h"

#include "bank/billing.h"

#include <stdlib.h>

/* How far a hook's idea of a start may be from the scheduler's record. */
#define START_SLACK (10 * MINUTE)

/* A claim with no start is about the job's latest run. One that ended well before must at least look like it.
 */
static bool is_earlier_run(books_t *books, const struct claim *claim, const struct run *run)
{
    if (run_has_started(&claim->run) || run_span(run).until >= claim->made_at - START_SLACK)
        return false;
    return run->state >= STATE_REQUEUED || g_strcmp0(run->user, claim->run.user) != 0 ||
           (!claim->is_reassigned &&
            g_strcmp0(project_of(run, books->config, books->store), claim->run.billed) != 0);
}

bool claim_of_run(books_t *books, int64_t id, const struct run *run, struct claim *found)
{
    g_autoptr(GArray) claims = books->has_claims ? claims_of_job(books->store, run) : NULL;
    int64_t nearest = START_SLACK + 1;

    for (size_t i = 0; claims && i < claims->len; i++) {
        const struct claim *claim = &g_array_index(claims, struct claim, i);
        bool has_starts = run_has_started(&claim->run) && run_has_started(run);
        int64_t gap = claim->run_id == id ? -1
                      : has_starts        ? llabs(claim->run.start - run->start)
                                          : START_SLACK;
        bool is_other =
            claim->run_id != id && (is_known(claim->run_id) || is_earlier_run(books, claim, run) ||
                                    (gap > 0 && claim->run.start > run_span(run).until));
        if (!is_other && gap < nearest) {
            nearest = gap;
            *found = *claim;
        }
    }
    return nearest <= START_SLACK;
}
