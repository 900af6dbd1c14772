/*
 * Adds usage to the groups of a report: it finds each group, counts its users, carries sums up a tree and
 * divides what has several GPU types or nodes. Those who read the usage from the store come here with it.
 */
#pragma once

#include "features/report/profile_views.h"

void summing_begin(summing_t *summing);
void summing_clear(summing_t *summing);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(summing_t, summing_clear)

/* Makes a run the present one, whose usage is divided among its nodes. Returns false if --node has none of
 * them. */
bool summing_choose_nodes(summing_t *summing, const struct stored_run *stored);

/* Returns the part of an amount of the present run that falls to its wanted nodes. */
int64_t summing_share_of_nodes(const summing_t *summing, int64_t amount);

/* Adds usage of a profile, which may be negative. `run` gives only the labels that the profile does not. */
void summing_add(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                 const struct tally *tally);

/* Adds a run's part of some time within a period, and divides it where an attribute changes. */
void summing_add_time(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                      const struct tally *whole, struct span time);

/* Does what summing_add() does, with the sums that only a single run gives. */
void summing_add_run_sums(summing_t *summing, struct profile_view *view, const struct run *run, size_t period,
                          const struct tally *tally, const struct run_sums *sums);

/*
 * These add a run's usage in one period, part by part. Begin the whole, choose each of its GPU types in turn,
 * and if that returns true, add each resource. Every part brings the run's count of jobs, which a group takes
 * only once.
 */
void summing_begin_whole(summing_t *summing, struct profile_view *view, const struct run *run);
bool summing_choose_type(summing_t *summing, struct profile_view *view, const char *type);
void summing_add_resource(summing_t *summing, struct profile_view *view, size_t period,
                          const struct tally *tally, const struct run_sums *sums);

/* Completes the groups and the total, once all usage has been added. */
void summing_finish(summing_t *summing);
