#include "features/notices/finders.h"

#include "store/outbox_mail.h"

static const struct finder {
    finder_t *find;
    enum notice_kind kind;
    /*
     * Its notices tell how things stand, and it finds all that are still true in each pass. So one that waits
     * gets the newest facts, or is dropped.
     */
    bool tells_state;
} finders[] = {
    { find_low_balances, NOTICE_LOW_BALANCE, true },
    { find_expiring_credits, NOTICE_EXPIRING, true },
    { find_held_jobs, NOTICE_HELD, true },
    { find_waste, NOTICE_WASTE, false },
};

struct found {
    const struct request *request;
    GArray *notices; /* struct notice */
    GArray *closed;  /* struct notice_name, with only a kind and a key */
    GPtrArray *fact_lists;
    GStringChunk *texts;
};

static bool tells_state(enum notice_kind kind)
{
    for (size_t i = 0; i < G_N_ELEMENTS(finders); i++)
        if (finders[i].kind == kind)
            return finders[i].tells_state;
    return false;
}

static const char *keep(const found_t *found, const char *text)
{
    return text ? g_string_chunk_insert_const(found->texts, text) : NULL;
}

static const struct fact *keep_facts(const found_t *found, const struct fact *facts)
{
    GArray *kept = g_array_new(TRUE, FALSE, sizeof(struct fact));

    for (; facts && facts->name; facts++)
        g_array_append_vals(kept, &(struct fact){ keep(found, facts->name), keep(found, facts->value) }, 1);
    g_ptr_array_add(found->fact_lists, kept);
    return (const struct fact *)kept->data;
}

void found_add(found_t *found, const struct notice *notice)
{
    const struct notice_name *name = &notice->name;
    const enum notice_state state = outbox_status(found->request->store, name).state;
    const bool may_reopen = tells_state(name->kind) && (state == NOTICE_WAITING || state == NOTICE_OUTDATED);

    if (state != NOTICE_ABSENT && !may_reopen)
        return;
    const struct notice copy = {
        .name = { name->kind, keep(found, name->user), keep(found, name->project), keep(found, name->cluster),
                  keep(found, name->key) },
        .text = keep(found, notice->text),
        .facts = keep_facts(found, notice->facts),
        .page = keep(found, notice->page),
        .expires = notice->expires,
    };
    g_array_append_val(found->notices, copy);
}

void found_add_for_managers(found_t *found, const struct notice *notice)
{
    g_autoptr(GPtrArray) managers = notice_managers(found->request->store, notice->name.project);
    struct notice each = *notice;

    for (size_t i = 0; i < managers->len; i++) {
        each.name.user = managers->pdata[i];
        found_add(found, &each);
    }
}

void found_close(found_t *found, enum notice_kind kind, const char *key)
{
    const struct notice_name name = { .kind = kind, .key = keep(found, key) };

    g_array_append_val(found->closed, name);
}

found_t *finders_run(const struct request *request, int64_t now, GError **error)
{
    g_autoptr(found_t) found = g_new0(found_t, 1);

    found->request = request;
    found->notices = g_array_new(FALSE, FALSE, sizeof(struct notice));
    found->closed = g_array_new(FALSE, FALSE, sizeof(struct notice_name));
    found->fact_lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    found->texts = g_string_chunk_new(4096);
    store_begin(request->store, BEGIN_READ);
    for (const struct finder *finder = finders; finder < finders + G_N_ELEMENTS(finders); finder++) {
        if (notice_kind_is_on(request->config, finder->kind) && !finder->find(request, now, found, error)) {
            store_rollback(request->store);
            return NULL;
        }
    }
    return store_commit(request->store, error) ? g_steal_pointer(&found) : NULL;
}

void found_free(found_t *found)
{
    if (!found)
        return;
    g_array_unref(found->notices);
    g_array_unref(found->closed);
    g_ptr_array_unref(found->fact_lists);
    g_string_chunk_free(found->texts);
    g_free(found);
}

void found_queue(const found_t *found, int64_t now)
{
    store_t *store = found->request->store;
    g_autoptr(GArray) waiting = outbox_waiting(store);

    for (size_t i = 0; i < waiting->len; i++)
        if (tells_state(stored_notice_at(waiting, i)->name.kind))
            outbox_drop(store, stored_notice_at(waiting, i)->id, NOTICE_OUTDATED);
    for (size_t i = 0; i < found->notices->len; i++) {
        const struct notice *notice = &g_array_index(found->notices, struct notice, i);
        if (!notice_queue(found->request, notice, now) && tells_state(notice->name.kind))
            notice_renew(store, notice);
    }
    for (size_t i = 0; i < found->closed->len; i++) {
        const struct notice_name *name = &g_array_index(found->closed, struct notice_name, i);
        outbox_note_key(store, name->kind, name->key, now);
    }
}
