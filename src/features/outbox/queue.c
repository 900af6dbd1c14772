#include "features/outbox/queue.h"

#include "store/outbox_mail.h"
#include "store/projects.h"

static void add_facts(store_t *store, int64_t id, const struct notice *notice)
{
    for (const struct fact *fact = notice->facts; fact && fact->name; fact++)
        if (fact->value && *fact->value)
            outbox_add_fact(store, id, fact->name, fact->value);
    if (notice->page)
        outbox_add_fact(store, id, "page", notice->page);
}

bool notice_queue(const struct request *request, const struct notice *notice, int64_t now)
{
    store_t *store = request->store;

    if (!notice_kind_is_on(request->config, notice->name.kind) ||
        outbox_status(store, &notice->name).state != NOTICE_ABSENT)
        return false;
    const int64_t expires = notice->expires ? notice->expires : UNKNOWN;
    add_facts(store, outbox_add(store, &notice->name, notice->text, now, expires), notice);
    return true;
}

void notice_renew(store_t *store, const struct notice *notice)
{
    const int64_t id = outbox_reopen(store, &notice->name);

    if (is_known(id))
        add_facts(store, id, notice);
}

GPtrArray *notice_managers(store_t *store, const char *project)
{
    for (const struct project *each = projects_get(store, project); each;
         each = projects_parent(store, each)) {
        g_autoptr(GPtrArray) managers = projects_people(store, each->name, true);
        if (managers->len > 0)
            return g_steal_pointer(&managers);
    }
    return g_ptr_array_new();
}

void notice_queue_for_managers(const struct request *request, const struct notice *notice, int64_t now)
{
    g_autoptr(GPtrArray) managers = notice_managers(request->store, notice->name.project);
    struct notice each = *notice;

    for (size_t i = 0; i < managers->len; i++) {
        each.name.user = managers->pdata[i];
        notice_queue(request, &each, now);
    }
}
