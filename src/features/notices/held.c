/* Finds the notice `held` among the refusals that `sync` has stored. */
#include "features/notices/finders.h"
#include "store/refusals.h"

#include <inttypes.h>

static void add_held_job(const struct held_job *job, void *found)
{
    g_autofree char *number = g_strdup_printf("%" PRId64, job->number);
    g_autofree char *key = g_strdup_printf("%s:%" PRId64, number, job->submit);
    found_add(found, &(struct notice){
                         .name = { NOTICE_HELD, .user = job->owner, .cluster = job->cluster, .key = key },
                         .text = "held",
                         .facts = FACTS({ "job", number }, { "reason", job->reason }),
                         .page = "job?id={job}&on={cluster}",
                     });
}

bool find_held_jobs(const struct request *request, int64_t now, found_t *found, G_GNUC_UNUSED GError **error)
{
    refusals_read_held(request->store, now - DAY, add_held_job, found);
    return true;
}
