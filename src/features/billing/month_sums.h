/* Sums the journal by month, project and kind of line, in one reading however many months there are. */
#pragma once

#include "base/zone.h"
#include "store/closings.h"

/* The entries of one project that become lines together, one for each resource and price. */
struct line_group {
    enum line_kind kind;
    int64_t for_month; /* the first day of the closed month that they belong to; else 0 */
    int64_t section;
    int64_t action;   /* of a fee */
    const char *note; /* of a refund or a fee */
    const char *payer;
    int64_t first_time, last_time;  /* that they are for */
    int64_t amount, earlier_amount; /* their sum, and how much of it is for runs and fees of earlier months */
    charge_parts_t *parts;
};

/* Returns what the group gives back for earlier months, as far as that shows in its lines. */
static inline int64_t group_given_back(const struct line_group *group)
{
    return MAX(-MAX(group->earlier_amount, group->amount), 0);
}

/* What one project was charged in one month. */
struct project_sums {
    GHashTable *groups; /* a set of struct line_group */
    GHashTable *users;  /* the int64_t amount of each user's runs, by name, which may be NULL */
};

/* What went into and out of one payer's funds in one month, but for lapses and bills. */
struct payer_sums {
    int64_t deposited, charged;
    int64_t given_back; /* the sum of group_given_back() over its groups */
};

/* The keys of its tables are names that store_keep() has given. */
struct month_sums {
    GHashTable *projects; /* struct project_sums */
    GHashTable *payers;   /* struct payer_sums */
};

/*
 * Returns a struct month_sums for each struct closing in `months`. Those before `first_itemised` have only
 * their payers. The caller frees the array.
 */
GPtrArray *month_sums_read(store_t *store, zone_t *zone, const GArray *months, size_t first_itemised);

/* Returns the project's groups in the order of an invoice. The caller frees the array, but not the groups. */
GPtrArray *month_sums_groups(const struct project_sums *sums);
