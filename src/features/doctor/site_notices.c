/* Warns of notices that do not get out. */
#include "features/doctor/site.h"

#include <time.h>

/* The daily limit may keep a notice for a day, and cron may make only one pass a day. */
#define LATE_AFTER (2 * DAY)

void site_check_notices(const struct site_checkup *checkup)
{
    g_autoptr(params_t) params = params_new();
    const char *failure = NULL;
    int late = 0;

    params_set(params, "since", "now");
    g_autoptr(table_t) notices = site_ask(checkup, "notice-list", params, NULL);
    for (size_t row = 0; notices && row < table_rows(notices); row++) {
        if (g_strcmp0(answer_text(notices, row, "state"), "waits") != 0)
            continue;
        if (!failure)
            failure = answer_text(notices, row, "error");
        late += answer_number(notices, row, "queued") < time(NULL) - LATE_AFTER;
    }
    if (failure)
        findings_add(checkup->findings, "notices", CHECK_WARNING, "mail is not getting out: %s", failure);
    else if (late > 0)
        findings_add(checkup->findings, "notices", CHECK_WARNING,
                     "%d notice%s waited for over two days; `corehour notify --dry-run` says why, unless the "
                     "server lacks `notify_every`",
                     late, late == 1 ? " has" : "s have");
}
