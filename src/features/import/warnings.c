#include "features/import/warnings.h"

#include <stdlib.h>

char *describe_near_duplicate(const struct intake *intake, const struct run *record, bool hides_clusters)
{
    const struct run *twin = intake->twin;
    int64_t gap = record->start > NEVER && twin->start > NEVER
                      ? record->start - twin->start
                      : run_span(record).until - run_span(twin).until;

    switch (intake->near_duplicate) {
    case NEAR_DUPLICATE_CLUSTER:
        if (hides_clusters)
            return g_strdup("is already stored under another cluster");
        return g_strdup_printf(
            "is already stored under the cluster \"%s\", and here it is under \"%s\". If the "
            "log names no cluster, give --as-cluster",
            twin->cluster, record->cluster);
    case NEAR_DUPLICATE_ZONE:
        return g_strdup_printf(
            "is already stored with times %d:%02d %s, so one of the two logs was read in the "
            "wrong time zone. Give this one's with --tz",
            (int)(llabs(gap) / HOUR), (int)(llabs(gap) / MINUTE % 60), gap > 0 ? "earlier" : "later");
    case NEAR_DUPLICATE_CLIPPED:
        return g_strdup("is already stored with another start, as when `sacct -T` has clipped one of them. "
                        "Export without -T");
    default:
        return g_strdup(
            "seems to be already stored under another id: one log has only array tasks' raw ids, and "
            "the other lacks them. First import an export that has both JobID and JobIDRaw");
    }
}

static char *describe_billing(const struct run *run)
{
    GString *text = g_string_new(NULL);

    g_string_printf(text, "user %s, account %s", run->user ? run->user : "?",
                    run->account ? run->account : "?");
    if (is_known(run->cores) && is_known(run_time(run))) {
        g_string_append_printf(text, ", %" G_GINT64_FORMAT " cores for ", run->cores);
        append_duration(text, run_time(run));
    }
    return g_string_free(text, FALSE);
}

char *describe_conflict(const struct intake *intake, const struct run *record)
{
    g_autofree char *before = describe_billing(intake->twin), *now = describe_billing(record);
    const char *outcome = "The value that sorts last is kept, whichever came first; to correct it, take the "
                          "wrong import back with `import --undo`";

    if (record->trust == TRUST_FORGEABLE && intake->twin->trust >= TRUST_SAFE)
        outcome = "The stored value stays, since users' text can forge a row of this log";
    else if (record->trust >= TRUST_SAFE && intake->twin->trust == TRUST_FORGEABLE)
        outcome = "The new value is kept, since users' text can forge a row of the earlier log";
    return g_strdup_printf("was read before with another %s (then %s; now %s). %s", intake->conflict, before,
                           now, outcome);
}

const char *describe_unconfirmed(const struct intake *intake)
{
    if (intake->safe_source == SAFE_SOURCE_SYNC)
        return "is skipped: `sync` found no such run at that time, and users' text can forge a row of this "
               "log; if the run is real, give --force";
    return "is skipped: a safe export of that time has no such run, and users' text can forge a row of this "
           "log; if that export had only some of the jobs, give --force";
}

#define REMARK(...) g_ptr_array_add(remarks, g_strdup_printf(__VA_ARGS__))

GPtrArray *describe_host(const proc_intake_t *intake, bool hides_clusters)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);

    if (intake->counts.presumed > 0)
        REMARK("%" G_GINT64_FORMAT
               " of its processes ended in a time whose single records have expired, and are "
               "taken to be counted already; with the archive imported first, they would be compared",
               intake->counts.presumed);
    if (intake->other_cluster && hides_clusters)
        REMARK("some of its processes are stored already, under another cluster, and stay there");
    else if (intake->other_cluster)
        REMARK(
            "some of its processes are stored already, under the cluster \"%s\", and stay there; if that %s "
            "is another machine, give --force",
            intake->other_cluster, intake->host);
    if (intake->other_host && hides_clusters)
        REMARK("warning: another host has the very same processes as it gives \"%s\"", intake->host);
    else if (intake->other_host)
        REMARK(
            "warning: the host \"%s\" has the very same processes as it gives \"%s\"; if one of the two is "
            "wrong, take its import back with `import --undo`",
            intake->other_host, intake->host);
    return remarks;
}
