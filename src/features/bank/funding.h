/*
 * Decides which deposit pays for what. This is pure arithmetic. The answer is worked out afresh from a
 * payer's deposits and its sums by period, so it cannot depend on the order in which records came.
 */
#pragma once

#include "store/demands.h"
#include "store/ledger.h"

/* A deposit as it was given, before anything was spent or withdrawn. */
struct grant {
    int64_t id;           /* of its account */
    int64_t series;       /* of an instalment; otherwise 0 */
    int64_t since, until; /* runs that start in this time draw on it */
    int64_t amount, credit_limit;
    int64_t left; /* what funding_allot() did not need of it */
};

/*
 * Serves the demands, an array of struct demand by time, from the grants, which come soonest to end first.
 * Each demand draws on the grants that are valid at its time, and a withdrawal first on the one that it was
 * taken from. What they do not cover is debt, which each grant that has begun by `now` pays as it begins.
 * Sets each grant's `left`, and returns the debt that remains.
 */
int64_t funding_allot(GArray *grants, const GArray *demands, int64_t now);

/* Returns the index of the last demand that is not after the instant. The first one's time must be 0. */
size_t funding_period_at(const GArray *demands, int64_t instant);

/* Adds a refund or a move to its run's period, or with a sign of -1 takes it out again. */
void funding_adjust(GArray *demands, const struct adjustment *adjustment, int sign);

/* Returns the sum of the credit limits of the grants that are valid at the instant. A series has one limit.
 */
int64_t funding_credit_limit(const GArray *grants, int64_t instant);

/* When a payer will have nothing available. */
struct run_out {
    int64_t time;   /* UNKNOWN if that never happens */
    bool is_expiry; /* credits lapse unused then; otherwise they are spent */
};

/*
 * Returns when the grants run out if `owed` is taken at once, and then `pace` each second. The grants must
 * have been through funding_allot(), and this uses up their `left`.
 */
struct run_out funding_run_out(GArray *grants, int64_t owed, double pace, int64_t now);

/* Returns an element of an array of struct grant. */
static inline struct grant *grant_at(const GArray *grants, size_t index)
{
    return &g_array_index(grants, struct grant, index);
}

/* Returns an element of an array of struct demand. */
static inline struct demand *demand_at(const GArray *demands, size_t index)
{
    return &g_array_index(demands, struct demand, index);
}
