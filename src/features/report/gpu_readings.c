#include "features/report/gpu_readings.h"

#include "store/days.h"
#include "store/profiles.h"

struct survey {
    store_t *store;
    GHashTable *doubted; /* a set of the clusters on which no busy GPU has been found so far */
};

/* Returns the cluster of a profile that may have Slurm's readings, and else NULL. */
static const char *cluster_with_readings(store_t *store, size_t id)
{
    const struct run *profile = profiles_get(store, (int64_t)id);

    return profile && profile->gpu_types && profile->scheduler == SCHEDULER_SLURM ? profile->cluster : NULL;
}

static void note_cell(const struct cell *cell, void *data)
{
    const struct survey *survey = data;

    if (cell->tally.sums[SUM_GPU_WATCHED] <= cell->tally.sums[SUM_GPU_IDLE])
        return;
    const char *cluster = cluster_with_readings(survey->store, (size_t)cell->profile);
    if (cluster)
        g_hash_table_remove(survey->doubted, cluster);
}

/* The latest month mostly settles it, so the months are read one at a time, backwards. */
static void look_for_busy_gpus(struct survey *survey)
{
    const struct span extent = days_extent(survey->store);

    for (int64_t end_day = extent.until / DAY;
         end_day > extent.from / DAY && g_hash_table_size(survey->doubted) > 0;) {
        const int64_t month = month_of_day(end_day - 1);
        days_sum(survey->store, month, month_after_day(month), false, note_cell, survey);
        end_day = month;
    }
    if (g_hash_table_size(survey->doubted) > 0)
        days_sum(survey->store, NO_DAY, 0, false, note_cell, survey);
}

bool *gpu_readings_believed(store_t *store, const bool *wanted)
{
    g_autoptr(GHashTable) doubted = g_hash_table_new(g_str_hash, g_str_equal);
    const size_t count = profiles_count(store);
    bool *believed = g_new0(bool, count + 1);

    for (size_t id = 0; id < count; id++) {
        const char *cluster = wanted[id] ? cluster_with_readings(store, id) : NULL;
        if (cluster)
            g_hash_table_add(doubted, (void *)cluster);
    }
    look_for_busy_gpus(&(struct survey){ store, doubted });
    for (size_t id = 0; id < count; id++) {
        const char *cluster = wanted[id] ? cluster_with_readings(store, id) : NULL;
        believed[id] = cluster && !g_hash_table_contains(doubted, cluster);
    }
    return believed;
}
