#include "features/outbox/queue.h"

#include "store/projects.h"

bool notice_queue(const struct request *request, const struct notice *notice, int64_t now)
{
    store_t *store = request->store;

    if (!notice_kind_is_on(request->config, notice->name.kind) ||
        outbox_status(store, &notice->name).state != NOTICE_ABSENT)
        return false;
    const int64_t id =
        outbox_add(store, &notice->name, notice->text, now, notice->expires ? notice->expires : UNKNOWN);
    for (const struct fact *fact = notice->facts; fact && fact->name; fact++)
        if (fact->value && *fact->value)
            outbox_add_fact(store, id, fact->name, fact->value);
    if (notice->page)
        outbox_add_fact(store, id, "page", notice->page);
    return true;
}

void notice_queue_for_managers(const struct request *request, const struct notice *notice, int64_t now)
{
    store_t *store = request->store;
    struct notice each = *notice;

    for (const struct project *project = projects_get(store, notice->name.project); project;
         project = projects_parent(store, project)) {
        g_autoptr(GPtrArray) managers = projects_people(store, project->name, true);
        for (size_t i = 0; i < managers->len; i++) {
            each.name.user = managers->pdata[i];
            notice_queue(request, &each, now);
        }
        if (managers->len > 0)
            return;
    }
}
