#include "features/billing/month_sums.h"

#include "features/bank/books.h"
#include "features/billing/sections.h"
#include "store/actions.h"
#include "store/renames.h"

struct reading {
    store_t *store;
    zone_t *zone;
    const GArray *months;
    size_t first_itemised;
    GHashTable *accounts; /* struct account, by id */
    GPtrArray *sums;      /* struct month_sums */
};

static int compare_groups(const struct line_group *a, const struct line_group *b)
{
    const int order[] = { compare_integers(a->kind, b->kind),
                          compare_integers(a->for_month, b->for_month),
                          compare_integers(a->section, b->section),
                          compare_integers(a->action, b->action),
                          g_strcmp0(a->note, b->note),
                          g_strcmp0(a->payer, b->payer) };

    for (size_t i = 0; i < G_N_ELEMENTS(order); i++)
        if (order[i] != 0)
            return order[i];
    return 0;
}

static gboolean groups_are_same(const void *first, const void *second)
{
    return compare_groups(first, second) == 0;
}

static guint hash_group(const void *key)
{
    const struct line_group *group = key;

    return (guint)(group->kind + group->for_month + group->section + group->action) +
           g_direct_hash(group->note);
}

static void free_group(void *data)
{
    struct line_group *group = data;

    g_array_unref(group->parts);
    g_free(group);
}

static void free_project_sums(void *data)
{
    struct project_sums *sums = data;

    g_hash_table_unref(sums->groups);
    g_hash_table_unref(sums->users);
    g_free(sums);
}

static void free_month_sums(void *data)
{
    struct month_sums *sums = data;

    g_hash_table_unref(sums->projects);
    g_hash_table_unref(sums->payers);
    g_free(sums);
}

static struct payer_sums *payer_sums(struct month_sums *month, const char *payer)
{
    struct payer_sums *sums = g_hash_table_lookup(month->payers, payer);

    if (!sums) {
        sums = g_new0(struct payer_sums, 1);
        g_hash_table_insert(month->payers, (void *)payer, sums);
    }
    return sums;
}

static struct project_sums *project_sums(struct month_sums *month, const char *project)
{
    struct project_sums *sums = g_hash_table_lookup(month->projects, project);

    if (!sums) {
        sums = g_new(struct project_sums, 1);
        sums->groups = g_hash_table_new_full(hash_group, groups_are_same, free_group, NULL);
        sums->users = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_hash_table_insert(month->projects, (void *)project, sums);
    }
    return sums;
}

static enum line_kind kind_of_line(const struct entry *entry)
{
    if (!entry->job)
        return LINE_FEE;
    if (entry->kind == ENTRY_REFUND || entry->kind == ENTRY_VOID)
        return LINE_REFUND;
    if (entry->kind == ENTRY_REASSIGNMENT)
        return LINE_MOVED;
    return is_known(entry->for_time) ? LINE_LATE : LINE_USAGE;
}

/* A refund or a move goes to the grant that paid for the run, so it has the time of the run's charge. */
static int64_t time_of_usage(store_t *store, const struct entry *entry)
{
    struct entry earlier = *entry;

    while (earlier.kind != ENTRY_CHARGE && earlier.kind != ENTRY_CORRECTION)
        if (!earlier.previous || !ledger_get_entry(store, earlier.previous, &earlier))
            return entry_true_time(entry);
    return entry_true_time(&earlier);
}

/* A void has a note of its own, but must cancel the line of what it takes back. */
static const char *note_of(store_t *store, const struct entry *entry)
{
    struct action action;

    if (entry->kind == ENTRY_VOID && actions_get(store, entry->action, &action))
        return action.note;
    return store_keep(store, entry->note && *entry->note ? entry->note : NULL);
}

static struct line_group *group_of(const struct reading *reading, struct project_sums *sums,
                                   const struct entry *entry, const char *project, const char *payer)
{
    store_t *store = reading->store;
    const int64_t time = entry_true_time(entry);
    struct line_group key = {
        .kind = kind_of_line(entry), .payer = payer, .first_time = time, .last_time = time
    };

    if (is_known(entry->for_time)) {
        const int64_t day = zone_day(reading->zone, time);
        key.for_month = day - date_from_days(day).day + 1;
    }
    if (sections_exist(store, project))
        key.section = section_at(store, project, time_of_usage(store, entry));
    if (key.kind == LINE_FEE)
        key.action = entry->action;
    if (key.kind == LINE_FEE || key.kind == LINE_REFUND)
        key.note = note_of(store, entry);

    struct line_group *group = g_hash_table_lookup(sums->groups, &key);
    if (!group) {
        group = g_new(struct line_group, 1);
        *group = key;
        group->parts = charge_parts_new();
        g_hash_table_add(sums->groups, group);
    }
    group->first_time = MIN(group->first_time, time);
    group->last_time = MAX(group->last_time, time);
    return group;
}

/* `sign` is 1 if the entry charges the project, and -1 if it gives back. */
static void add_charge(const struct reading *reading, size_t month, const struct entry *entry,
                       const char *project, const char *payer, int sign)
{
    struct month_sums *all = reading->sums->pdata[month];
    struct payer_sums *funds = payer_sums(all, payer);

    funds->charged += sign * entry->amount;
    if (month < reading->first_itemised)
        return;
    struct project_sums *sums = project_sums(all, project);
    struct line_group *group = group_of(reading, sums, entry, project, payer);
    if (!entry_add_parts(entry, group->parts, sign))
        store_fail(reading->store, "an entry in the journal is damaged; run `corehour bank check`");
    funds->given_back -= group_given_back(group);
    group->amount += sign * entry->amount;
    if (time_of_usage(reading->store, entry) < closing_at(reading->months, month)->span.from)
        group->earlier_amount += sign * entry->amount;
    funds->given_back += group_given_back(group);
    if (entry->job) {
        const char *user = renames_user_as_of(reading->store, entry->user, entry->id,
                                              closing_at(reading->months, month)->last_rename);
        *sum_for(sums->users, store_keep(reading->store, user)) += sign * entry->amount;
    }
}

static void add_entry(const struct entry *entry, G_GNUC_UNUSED const char *spender, void *data)
{
    const struct reading *reading = data;
    const size_t month = closings_place(reading->months, entry->time);
    const struct account *source = g_hash_table_lookup(reading->accounts, GSIZE_TO_POINTER(entry->source));
    const struct account *target = g_hash_table_lookup(reading->accounts, GSIZE_TO_POINTER(entry->target));

    if (!source || !target) {
        store_fail(reading->store,
                   "the journal names an account that is not there; run `corehour bank check`");
    } else if (target->kind == ACCOUNT_SPENT) {
        add_charge(reading, month, entry, target->project, source->project, 1);
    } else if (source->kind == ACCOUNT_SPENT) {
        add_charge(reading, month, entry, source->project, target->project, -1);
    } else if (entry->kind != ENTRY_INVOICED) {
        if (source->kind != ACCOUNT_OUTSIDE)
            payer_sums(reading->sums->pdata[month], source->project)->deposited -= entry->amount;
        if (target->kind != ACCOUNT_OUTSIDE)
            payer_sums(reading->sums->pdata[month], target->project)->deposited += entry->amount;
    }
}

GPtrArray *month_sums_read(store_t *store, zone_t *zone, const GArray *months, size_t first_itemised)
{
    g_autoptr(GPtrArray) accounts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) by_id = g_hash_table_new(NULL, NULL);
    struct reading reading = { .store = store,
                               .zone = zone,
                               .months = months,
                               .first_itemised = first_itemised,
                               .accounts = by_id,
                               .sums = g_ptr_array_new_with_free_func(free_month_sums) };

    if (months->len == 0)
        return reading.sums;
    for (size_t i = 0; i < months->len; i++) {
        struct month_sums *sums = g_new(struct month_sums, 1);
        sums->projects = g_hash_table_new_full(NULL, NULL, NULL, free_project_sums);
        sums->payers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
        g_ptr_array_add(reading.sums, sums);
    }
    ledger_read_accounts(store, NULL, accounts);
    for (size_t i = 0; i < accounts->len; i++) {
        struct account *account = accounts->pdata[i];
        g_hash_table_insert(by_id, GSIZE_TO_POINTER(account->id), account);
    }
    const struct span period = { closing_at(months, 0)->span.from,
                                 closing_at(months, months->len - 1)->span.until };
    ledger_read_period(store, period, add_entry, &reading);
    return reading.sums;
}

static int compare_groups_at(const void *first, const void *second)
{
    return compare_groups(*(struct line_group *const *)first, *(struct line_group *const *)second);
}

GPtrArray *month_sums_groups(const struct project_sums *sums)
{
    GPtrArray *groups = g_ptr_array_new();
    GHashTableIter each;
    void *group;

    g_hash_table_iter_init(&each, sums->groups);
    while (g_hash_table_iter_next(&each, &group, NULL))
        g_ptr_array_add(groups, group);
    g_ptr_array_sort(groups, compare_groups_at);
    return groups;
}
