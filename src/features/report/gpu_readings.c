#include "features/report/gpu_readings.h"

#include "features/report/gpu_shares.h"
#include "store/days.h"
#include "store/profiles.h"
#include "store/runs.h"

/* The GPUs of one type, or one mix of types, on one cluster. */
struct gpu_kind {
    bool is_sought; /* the report has some, and no day has been found yet on which one was busy */
    int64_t since;
};

struct survey {
    store_t *store;
    size_t profile_count, sought_count;
    GHashTable *by_name;     /* owns the kinds */
    struct gpu_kind **kinds; /* by profile id; NULL if it can have no readings from Slurm */
    bool *is_news;           /* by profile id: it is of a sought kind, and busy in the days last looked at */
    bool has_news;
};

static bool was_busy(const struct tally *tally)
{
    return tally->sums[SUM_GPU_WATCHED] > tally->sums[SUM_GPU_IDLE];
}

static void find_kinds(struct survey *survey, const bool *wanted)
{
    for (size_t id = 0; id < survey->profile_count; id++) {
        struct run profile;
        if (!profiles_read(survey->store, (int64_t)id, &profile) || !profile.gpu_types || !profile.cluster ||
            profile.scheduler != SCHEDULER_SLURM)
            continue;
        g_autofree char *name = g_strjoin("\n", profile.cluster, gpu_type_of(&profile), NULL);
        struct gpu_kind *kind = g_hash_table_lookup(survey->by_name, name);
        if (!kind) {
            kind = g_new(struct gpu_kind, 1);
            *kind = (struct gpu_kind){ .since = NEVER_BELIEVED };
            g_hash_table_insert(survey->by_name, g_steal_pointer(&name), kind);
        }
        survey->kinds[id] = kind;
        survey->sought_count += wanted[id] && !kind->is_sought;
        kind->is_sought |= wanted[id];
    }
}

static void note_cell(const struct cell *cell, void *data)
{
    struct survey *survey = data;
    const size_t id = (size_t)cell->profile;

    if (was_busy(&cell->tally) && id < survey->profile_count && survey->kinds[id] &&
        survey->kinds[id]->is_sought)
        survey->has_news = survey->is_news[id] = true;
}

/* Returns true if a sought kind was busy in these days. */
static bool look_at_days(struct survey *survey, int64_t first_day, int64_t end_day)
{
    if (survey->has_news)
        memset(survey->is_news, 0, survey->profile_count * sizeof *survey->is_news);
    survey->has_news = false;
    if (survey->sought_count > 0)
        days_sum(survey->store, first_day, end_day, false, note_cell, survey);
    return survey->has_news;
}

static void believe_from(struct survey *survey, struct gpu_kind *kind, int64_t instant)
{
    survey->sought_count -= kind->is_sought;
    kind->is_sought = false;
    kind->since = MIN(kind->since, instant);
}

static void note_run(const struct stored_run *stored, void *data)
{
    struct survey *survey = data;
    const struct tally tally = tally_of_run(&stored->run);
    const struct span span = run_usage_span(&stored->run);

    if (was_busy(&tally) && is_known(span.until) && survey->is_news[stored->profile])
        believe_from(survey, survey->kinds[stored->profile], span.from);
}

static void look_at_month(struct survey *survey, int64_t month)
{
    const int64_t end_day = month_after_day(month);

    if (!look_at_days(survey, month, end_day))
        return;
    for (int64_t day = month; day < end_day; day++) {
        const struct run_query query = { .window = { day * DAY, (day + 1) * DAY },
                                         .wanted = survey->is_news,
                                         .job = UNKNOWN };
        if (look_at_days(survey, day, day + 1))
            runs_read(survey->store, &query, note_run, survey);
    }
}

static void look_for_busy_gpus(struct survey *survey)
{
    const struct span extent = days_extent(survey->store);

    for (int64_t month = month_of_day(extent.from / DAY); month < extent.until / DAY;
         month = month_after_day(month))
        look_at_month(survey, month);
    if (!look_at_days(survey, NO_DAY, 0))
        return;
    /* A run without times says nothing of when, so it vouches only for others without times. */
    for (size_t id = 0; id < survey->profile_count; id++)
        if (survey->is_news[id])
            believe_from(survey, survey->kinds[id], LAST_TIME);
}

int64_t *gpu_readings_believed_since(store_t *store, const bool *wanted)
{
    const size_t count = profiles_count(store);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autofree struct gpu_kind **kinds = g_new0(struct gpu_kind *, count + 1);
    g_autofree bool *is_news = g_new0(bool, count + 1);
    struct survey survey = {
        .store = store, .profile_count = count, .by_name = by_name, .kinds = kinds, .is_news = is_news
    };
    int64_t *since = g_new(int64_t, count + 1);

    find_kinds(&survey, wanted);
    look_for_busy_gpus(&survey);
    for (size_t id = 0; id < count; id++)
        since[id] = wanted[id] && kinds[id] ? kinds[id]->since : NEVER_BELIEVED;
    return since;
}
