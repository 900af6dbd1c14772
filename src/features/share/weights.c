#include "features/share/weights.h"

#include "features/bank/price.h"
#include "store/days.h"
#include "store/profiles.h"

#define HALF_LIVES_READ 20 /* older usage has faded to under a millionth */
#define PRICED_HOURS 1000  /* so that rounding a price costs no digits */
#define RUNS_WORTH_REMEMBERING 20000
#define MAX_REMEMBERED 16

double weigh(const struct scales *scales, const struct run *run, double hours, struct mix *mix)
{
    struct rate rate = rate_in_force(scales->rates, run, scales->at);
    struct run sized = { .cores = MAX(run->cores, 1), .nodes = run->nodes, .memory = run->memory };
    double without_gpus = (double)price_of(&rate, &sized, PRICED_HOURS * HOUR * 1000) / CREDIT / PRICED_HOURS;

    sized.gpus = MAX(run->gpus, 0);
    double weight = !sized.gpus
                        ? without_gpus
                        : (double)price_of(&rate, &sized, PRICED_HOURS * HOUR * 1000) / CREDIT / PRICED_HOURS;
    if (weight <= 0)
        return 0;
    mix->core_hours += hours * (double)sized.cores;
    mix->core_price += hours * without_gpus;
    mix->gpu_hours += hours * (double)sized.gpus;
    mix->gpu_price += hours * (weight - without_gpus);
    return weight;
}

static double faded_hours(const struct scales *scales, struct span span)
{
    int64_t until = MIN(span.until, scales->at);

    return MAX(share_accrue(&scales->rule, (double)(until - span.from) / HOUR), 0) *
           share_fade(&scales->rule, (double)(scales->at - until) / HOUR);
}

double weigh_span(const struct scales *scales, const struct run *run, struct span span, struct mix *mix)
{
    double hours = faded_hours(scales, span);

    return hours * weigh(scales, run, hours, mix);
}

double weigh_usage(const struct scales *scales, const struct run *run, struct mix *mix, int64_t *unsized)
{
    struct span span = run_usage_span(run);
    double seconds = (double)run_time(run) / 1000;

    if (!run_has_usage(run) || seconds <= 0 || !is_known(span.from) || span.from > scales->at)
        return 0;
    *unsized += !is_known(run->cores);
    span.until = MAX(span.until, span.from + 1);
    /* A run that was suspended used less than its span. */
    double hours = faded_hours(scales, span) * seconds / (double)(span.until - span.from);
    return run->cores > 0 ? hours * weigh(scales, run, hours, mix) : 0;
}

double weight_of_core(const struct mix *mix, const struct capacity *capacity)
{
    if (mix->core_price + mix->gpu_price <= 0)
        return 0;
    if (mix->gpu_hours <= 0 || capacity->gpus <= 0 || capacity->cores <= 0)
        return (mix->core_price + mix->gpu_price) / mix->core_hours;
    return mix->core_price / mix->core_hours +
           mix->gpu_price / mix->gpu_hours * (double)capacity->gpus / (double)capacity->cores;
}

/* The usage as it stood at `usage.until`. */
struct summary {
    struct scales scales;
    const bool *wanted;
    uint64_t checksum;
    int64_t runs, made_us;
    struct old_usage usage;
};

static GHashTable *remembered; /* summaries, by all that they depend on */
G_LOCK_DEFINE_STATIC(remembered);

static void summary_free(void *summary)
{
    g_array_unref(((struct summary *)summary)->usage.by_profile);
    g_free(summary);
}

/* Only the counts of ended runs, since a running one changes the other sums of old days at each sync. */
static void check_day(int64_t day, int64_t profile, const struct tally *tally, void *data)
{
    struct summary *summary = data;

    if (tally->sums[SUM_JOBS] > 0 && (size_t)profile < summary->usage.by_profile->len &&
        summary->wanted[profile])
        summary->checksum =
            (summary->checksum ^ (uint64_t)(day << 44 ^ profile << 20 ^ tally->sums[SUM_JOBS])) *
            UINT64_C(0x100000001b3);
}

static void add_old_run(const struct stored_run *stored, void *data)
{
    struct summary *summary = data;
    struct old_usage *usage = &summary->usage;

    if (run_span(&stored->run).until >= usage->until)
        return;
    summary->runs++;
    g_array_index(usage->by_profile, double, stored->profile) +=
        weigh_usage(&summary->scales, &stored->run, &usage->mix, &usage->unsized);
}

static struct old_usage faded_copy(const struct old_usage *usage, const struct scales *scales)
{
    double left = share_fade(&scales->rule, (double)(scales->at - usage->until) / HOUR);
    const struct mix *mix = &usage->mix;
    struct old_usage copy = { usage->until,
                              { mix->core_hours * left, mix->core_price * left, mix->gpu_hours * left,
                                mix->gpu_price * left },
                              usage->unsized,
                              g_array_sized_new(FALSE, FALSE, sizeof(double), usage->by_profile->len) };

    for (size_t i = 0; i < usage->by_profile->len; i++)
        g_array_append_vals(copy.by_profile, &(double){ left * g_array_index(usage->by_profile, double, i) },
                            1);
    return copy;
}

static bool recall(const char *key, const struct scales *scales, struct old_usage *usage)
{
    G_LOCK(remembered);
    const struct summary *known = remembered ? g_hash_table_lookup(remembered, key) : NULL;
    bool is_fresh = known && g_get_monotonic_time() - known->made_us < HOUR * G_USEC_PER_SEC;
    if (is_fresh)
        *usage = faded_copy(&known->usage, scales);
    G_UNLOCK(remembered);
    return is_fresh;
}

static void remember(const char *key, struct summary *summary)
{
    G_LOCK(remembered);
    if (!remembered)
        remembered = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, summary_free);
    if (g_hash_table_size(remembered) >= MAX_REMEMBERED)
        g_hash_table_remove_all(remembered);
    g_hash_table_insert(remembered, g_strdup(key), summary);
    G_UNLOCK(remembered);
}

struct old_usage old_usage_read(store_t *store, const struct scales *scales, const bool *wanted)
{
    int64_t until = MAX(scales->at / DAY - 1, 0) * DAY;
    double reach = HALF_LIVES_READ * scales->rule.half_life * HOUR;
    int64_t from = reach > 0 && reach < (double)until ? (until - (int64_t)reach) / DAY * DAY : 0;
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    struct summary *summary = g_new(struct summary, 1);
    struct old_usage usage;

    /* The summary stands at an earlier time, but is weighed by the rates of now. */
    for (size_t i = 0;
         i < scales->rates->len && g_array_index(scales->rates, struct rate, i).since <= scales->at; i++) {
        g_array_append_vals(rates, &g_array_index(scales->rates, struct rate, i), 1);
        g_array_index(rates, struct rate, i).since = 0;
    }
    *summary = (struct summary){ { rates, scales->rule, until },
                                 wanted,
                                 .made_us = g_get_monotonic_time(),
                                 .usage = { until, .by_profile = g_array_new(FALSE, TRUE, sizeof(double)) } };
    g_array_set_size(summary->usage.by_profile, profiles_count(store));
    days_read(store, from / DAY, until / DAY, check_day, summary);
    g_autofree char *key = g_strdup_printf("%" G_GUINT64_FORMAT " %" G_GINT64_FORMAT " %g %u",
                                           summary->checksum, until, scales->rule.half_life, rates->len);
    if (!recall(key, scales, &usage)) {
        runs_read(store, &(struct run_query){ { from, until }, wanted, UNKNOWN }, add_old_run, summary);
        usage = faded_copy(&summary->usage, scales);
    }
    if (summary->runs >= RUNS_WORTH_REMEMBERING && store_check(store, NULL))
        remember(key, summary);
    else
        summary_free(summary);
    return usage;
}
