/*
 * Each ended run's time in the queue, in a list for the UTC day of its end. Percentiles cannot be made of
 * sums, and these lists are read thirty times as fast as the runs. They are the level LEVEL_QUEUE of the
 * table `days`.
 */
#pragma once

#include "db/database.h"
#include "model/run.h"

struct queue_time {
    int64_t end; /* of the run; UNKNOWN if it cannot be dated */
    int64_t profile, state;
    int64_t seconds; /* UNKNOWN if it has waited, but the log does not say from when */
};

#define LONGEST_BURST 256

/* Hears of up to LONGEST_BURST times, in no order, that have one profile. They are lent for the call. */
typedef void (*queue_times_fn)(const struct queue_time *times, size_t count, void *data);

/* Sets the time of a run. Returns false if it has none, because it has not ended or has never waited. */
bool queue_time_of(const struct run *run, int64_t profile, struct queue_time *time);

/* Returns the day in whose list the time is, which may be NO_DAY. */
int64_t queue_time_day(const struct queue_time *time);

/* Adds the run's time if `sign` is 1, and takes it away if that is -1. That waits in memory for a while. */
void queue_times_count_run(store_t *store, const struct run *run, int64_t profile, int sign);

/* Writes the changes that wait. */
void queue_times_write(store_t *store);

/* Drops them instead. */
void queue_times_forget_changes(store_t *store);

/* Visits the times of the days from `first_day` up to but not including `end_day`. */
void queue_times_read(store_t *store, int64_t first_day, int64_t end_day, queue_times_fn visit, void *data);
