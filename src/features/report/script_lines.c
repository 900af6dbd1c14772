#include "features/report/script_lines.h"

#include "schedulers/holdings.h"
#include "schedulers/list.h"

#include <inttypes.h>
#include <math.h>

#define MINUTE_MS (MINUTE * 1000)

/* Logs can hold any figure, and none of these may overflow. */
#define LARGEST_REQUEST 1e18

static const struct directives *directives_for(const struct job *job)
{
    static const struct directives none = { 0 };
    const struct scheduler *scheduler = scheduler_find(job->scheduler);

    return scheduler && scheduler->directives ? scheduler->directives : &none;
}

void script_name_resources(GPtrArray *jobs, const config_t *config)
{
    struct read_options settings = { 0 };

    schedulers_read_settings(config, &settings);
    g_autofree char *type_resource = site_type_resource(&settings.resources);
    for (size_t i = 0; i < jobs->len; i++) {
        struct job *job = jobs->pdata[i];
        set_text(&job->gpu_resource, settings.gpu_resource);
        set_text(&job->gpu_type_resource, type_resource);
    }
}

static char *line_with_count(const char *line, int64_t count)
{
    g_autofree char *amount = g_strdup_printf("%" PRId64, count);

    return line ? g_strdup_printf(line, amount) : NULL;
}

char *line_for_nodes(const struct job *job, int64_t count)
{
    return line_with_count(directives_for(job)->nodes, count);
}

char *line_for_cores(const struct job *job, int64_t count)
{
    return line_with_count(directives_for(job)->cores, count);
}

char *line_for_gpus(const struct job *job, int64_t count, const char *type, const char *partition)
{
    const struct directives *directives = directives_for(job);

    if (!directives->gpus)
        return NULL;
    g_autofree char *line = directives->gpus(job, count, type);
    if (!partition)
        return g_steal_pointer(&line);
    /* Both lines begin with the scheduler's mark, which one line needs only once. */
    g_autofree char *place = g_strdup_printf(directives->partition, partition);
    return g_strconcat(place, strchr(line, ' '), NULL);
}

bool script_has_memory_per_core(const struct job *job)
{
    return directives_for(job)->memory_scope == MEMORY_PER_CORE;
}

/* Returns the MiB that the script names to get so much on each node. */
static double written_mebibytes(const struct job *job, double node_bytes, int64_t node_cores)
{
    if (directives_for(job)->memory_scope == MEMORY_PER_JOB)
        return node_bytes * (double)MAX(job->nodes, 1) / MIB;
    return node_bytes / (double)(script_has_memory_per_core(job) ? MAX(node_cores, 1) : 1) / MIB;
}

int64_t script_round_memory(const struct job *job, double node_bytes, int64_t node_cores)
{
    const double mebibytes = written_mebibytes(job, node_bytes, node_cores);
    double bytes =
        (mebibytes > 2000 ? ceil(mebibytes / KIB) * KIB : fmax(1, ceil(mebibytes / 100)) * 100) * MIB;

    if (directives_for(job)->memory_scope == MEMORY_PER_JOB)
        bytes /= (double)MAX(job->nodes, 1);
    else if (script_has_memory_per_core(job))
        bytes *= (double)MAX(node_cores, 1);
    return (int64_t)fmin(bytes, LARGEST_REQUEST);
}

char *line_for_memory(const struct job *job, int64_t node_bytes, int64_t node_cores)
{
    const struct directives *directives = directives_for(job);
    const double mebibytes = ceil(written_mebibytes(job, (double)node_bytes, node_cores));
    const bool is_whole = fmod(mebibytes, KIB) == 0;
    g_autofree char *amount = g_strdup_printf("%.0f%s%s", is_whole ? mebibytes / KIB : mebibytes,
                                              is_whole ? "G" : "M", directives->sizes_end_in_b ? "B" : "");

    return directives->memory ? g_strdup_printf(directives->memory, amount) : NULL;
}

int64_t script_round_time(double limit_ms)
{
    return (int64_t)ceil(fmin(limit_ms, LARGEST_REQUEST) / (10 * MINUTE_MS)) * 10 * MINUTE_MS;
}

char *line_for_time(const struct job *job, int64_t limit_ms)
{
    const struct directives *directives = directives_for(job);
    const int64_t minutes = (limit_ms - 1) / MINUTE_MS + 1;
    g_autofree char *amount = g_strdup_printf("%" PRId64 ":%02d%s", minutes / 60, (int)(minutes % 60),
                                              directives->times_omit_seconds ? "" : ":00");

    return directives->time ? g_strdup_printf(directives->time, amount) : NULL;
}
