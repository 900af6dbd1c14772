#include "ops/import_words.h"

#include <stdlib.h>

char *describe_disguise(const struct intake *intake, const struct run *record)
{
    const struct run *twin = intake->twin;
    int64_t gap = record->start > NEVER && twin->start > NEVER
                      ? record->start - twin->start
                      : run_span(record).until - run_span(twin).until;

    switch (intake->disguise) {
    case DISGUISE_CLUSTER:
        return g_strdup_printf(
            "is already stored under the cluster \"%s\", and here it is under \"%s\". If the "
            "log names no cluster, give --as-cluster",
            twin->cluster, record->cluster);
    case DISGUISE_ZONE:
        return g_strdup_printf(
            "is already stored with times %d:%02d %s, so one of the two logs was read in the "
            "wrong time zone. Give this one's with --tz",
            (int)(llabs(gap) / HOUR), (int)(llabs(gap) / MINUTE % 60), gap > 0 ? "earlier" : "later");
    case DISGUISE_CLIPPED:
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

    return g_strdup_printf(
        "was read before with another %s (then %s; now %s). The value that sorts last is kept, whichever "
        "came first; to correct it, take the wrong import back with `import --undo`",
        intake->conflict, before, now);
}

#define REMARK(...) g_ptr_array_add(remarks, g_strdup_printf(__VA_ARGS__))

GPtrArray *describe_host(const proc_intake_t *intake)
{
    GPtrArray *remarks = g_ptr_array_new_with_free_func(g_free);

    if (intake->counts.presumed > 0)
        REMARK("%" G_GINT64_FORMAT
               " of its processes ended in a time whose single records have expired, and are "
               "taken to be counted already; with the archive imported first, they would be compared",
               intake->counts.presumed);
    if (intake->other_cluster)
        REMARK(
            "some of its processes are stored already, under the cluster \"%s\", and stay there; if that %s "
            "is another machine, give --force",
            intake->other_cluster, intake->host);
    if (intake->other_host)
        REMARK(
            "warning: the host \"%s\" has the very same processes as it gives \"%s\"; if one of the two is "
            "wrong, take its import back with `import --undo`",
            intake->other_host, intake->host);
    return remarks;
}
