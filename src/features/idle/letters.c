#include "features/idle/letters.h"

#include "base/text.h"
#include "features/outbox/queue.h"

#include <inttypes.h>

#define KEY_BYTES 32

/* A notice is named by the id of its row in the log, which is written into `key`. */
static struct notice_name name_of(const struct idle_action *action, int64_t id, char key[KEY_BYTES])
{
    g_snprintf(key, KEY_BYTES, "%" PRId64, id);
    return (struct notice_name){
        .kind = NOTICE_IDLE_JOB, .user = action->user, .cluster = action->cluster, .key = key
    };
}

/* Returns a time such as "1 hour 30 minutes", rounded down, or NULL if it is unknown. The caller frees it. */
static char *in_words(int64_t seconds)
{
    const int64_t hours = seconds / HOUR, minutes = seconds % HOUR / MINUTE;

    if (!is_known(seconds))
        return NULL;
    if (seconds < MINUTE)
        return g_strdup_printf("%" PRId64 " second%s", seconds, plural(seconds));
    if (hours == 0)
        return g_strdup_printf("%" PRId64 " minute%s", minutes, plural(minutes));
    if (minutes == 0)
        return g_strdup_printf("%" PRId64 " hour%s", hours, plural(hours));
    return g_strdup_printf("%" PRId64 " hour%s %" PRId64 " minute%s", hours, plural(hours), minutes,
                           plural(minutes));
}

void idle_letter_queue(const struct request *request, const struct idle_action *action, const char *name)
{
    const bool is_warning = action->kind == IDLE_WARNED;
    const char *warning_text = is_known(action->grace) ? "idle_job_last_warning" : "idle_job";
    g_autofree char *idle = in_words(action->idle_ms / 1000), *grace = in_words(action->grace);
    char key[KEY_BYTES];
    const struct notice notice = {
        .name = name_of(action, action->id, key),
        .text = is_warning ? warning_text : "idle_job_cancelled",
        .facts = FACTS({ "job", action->job }, { "job_name", name }, { "partition", action->partition },
                       { "what", action->part == IDLE_GPUS ? "GPUs" : "cores" }, { "idle", idle },
                       { "grace", grace }),
        .page = "job?id={job}&on={cluster}",
    };

    notice_queue(request, &notice, action->time);
}

struct notice_status idle_warning_status(store_t *store, const struct idle_action *action)
{
    char key[KEY_BYTES];
    const struct notice_name name = name_of(action, action->warning, key);

    return outbox_status(store, &name);
}

void idle_warning_withdraw(store_t *store, const struct idle_action *action)
{
    char key[KEY_BYTES];
    const struct notice_name name = name_of(action, action->warning, key);

    outbox_withdraw(store, &name);
}
