/* Where each owner of a cluster stands at one moment: its usage, its jobs and its target. */
#pragma once

#include "features/share/lineup.h"
#include "features/share/owners.h"
#include "schedulers/history.h"

/* A waiting or running job. Each waiter's `job` is one of these. */
struct entrant {
    const struct queued *queued;
    struct owner *user;
    double weight;   /* of one task */
    int64_t in_line; /* its tasks that wait for nothing but their turn */
};

typedef struct standing {
    owners_t *owners;
    int64_t at, synced;
    const snapshot_t *queue;                /* NULL if it cannot be seen */
    const struct priority_control *control; /* NULL if the scheduler is not known */
    GHashTable *places;                     /* as priority_overrides_read() gives them */
    int64_t depth;                          /* how many jobs of a partition are given a place */
    GArray *entrants, *runners, *waiters;
    int64_t unsized; /* runs whose cores are not known */

    snapshot_t *stored_queue;
} standing_t;

/* The queue is `live`, with its knob; else what `sync` saw last. */
standing_t *standing_open(const struct request *request, const snapshot_t *live,
                          const struct priority_control *control, GError **error);
void standing_free(standing_t *standing);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(standing_t, standing_free)

/* An array of struct turn, with no more than `depth` tasks of any array. */
GArray *standing_order(const standing_t *standing);

static inline bool standing_is_too_wide(const standing_t *standing, const struct run *run)
{
    return is_known(standing->owners->capacity.cores) && run->cores > standing->owners->capacity.cores;
}

static inline const struct queued *turn_job(const struct turn *turn)
{
    return ((const struct entrant *)turn->waiter->job)->queued;
}

/* The number of its task; UNKNOWN for a plain job. */
int64_t turn_task(const struct turn *turn);

/* Says what the figures rest on, where that is less than a fresh queue and a known capacity. */
void standing_add_notes(const standing_t *standing, table_t *result);
