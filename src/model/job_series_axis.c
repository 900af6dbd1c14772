/* Puts job series on one axis of time, for charts and listings. job_series.h declares these functions. */
#include "model/job_series.h"

#include <math.h>

struct time_axis job_series_axis(const GPtrArray *series_list)
{
    int64_t from_ms = INT64_MAX, until_ms = 0, finest_ms = 1;

    for (size_t i = 0; i < series_list->len; i++) {
        const job_series_t *series = series_list->pdata[i];
        if (series->buckets->len == 0)
            continue;
        from_ms = MIN(from_ms, series_bucket(series, 0)->until_ms - series_bucket(series, 0)->span_ms);
        until_ms = MAX(until_ms, series_bucket(series, series->buckets->len - 1)->until_ms);
        finest_ms = MAX(finest_ms, series->interval_ms);
    }
    if (until_ms <= from_ms)
        return (struct time_axis){ .step_ms = 1 };
    int64_t slots = CLAMP((until_ms - from_ms + finest_ms / 2) / finest_ms, 1, MAX_BUCKETS);
    int64_t step_ms = (until_ms - from_ms + slots - 1) / slots;
    return (struct time_axis){ .from_ms = from_ms, .step_ms = step_ms, .slots = (size_t)slots };
}

static void spread_bucket(const struct bucket *bucket, struct time_axis axis, double *values, double *weights)
{
    int64_t from_ms = bucket->until_ms - bucket->span_ms - axis.from_ms;
    int64_t until_ms = from_ms + bucket->span_ms;

    for (int64_t slot = from_ms / axis.step_ms; slot * axis.step_ms < until_ms; slot++) {
        double shared_ms =
            (double)(MIN(until_ms, (slot + 1) * axis.step_ms) - MAX(from_ms, slot * axis.step_ms));
        for (enum metric metric = 0; metric < METRICS; metric++) {
            size_t index = (size_t)slot * METRICS + metric;
            double value = (double)bucket->values[metric];
            if (value < 0)
                continue;
            if (metric_keeps_peak(metric)) {
                values[index] = fmax(values[index], value);
                weights[index] = 1;
            } else {
                values[index] += value * shared_ms;
                weights[index] += shared_ms;
            }
        }
    }
}

double *job_series_resample(const job_series_t *series, struct time_axis axis)
{
    size_t count = axis.slots * METRICS;
    /* One more than is needed, so that an empty axis does not give NULL. */
    double *values = g_new0(double, count + 1);
    g_autofree double *weights = g_new0(double, count + 1);

    for (size_t i = 0; i < series->buckets->len; i++)
        spread_bucket(series_bucket(series, i), axis, values, weights);
    for (size_t i = 0; i < count; i++)
        values[i] =
            weights[i] > 0 && job_series_has_metric(series, i % METRICS) ? values[i] / weights[i] : NAN;
    return values;
}
