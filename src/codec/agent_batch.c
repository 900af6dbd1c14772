#include "codec/agent_batch.h"

#include "codec/proc_pack.h"
#include "codec/wire_parts.h"
#include "model/job_id.h"
#include "model/job_series.h"

#include <string.h>

#define BATCH_FORMAT 1
#define JOBS_MARK 0
#define LARGEST_FIGURE (INT64_C(1) << 50)
#define LONGEST_TEXT 500

#define OF_SAMPLE(field) offsetof(struct sample, field)
#define OF_GPU(field) offsetof(struct gpu_sample, field)

/* In the order in which they travel. Each list ends with 0, where both structs have a text. */
static const size_t sample_figures[] = {
    OF_SAMPLE(cpu_ms),
    OF_SAMPLE(oldest_ms),
    OF_SAMPLE(millicores),
    OF_SAMPLE(cpus),
    OF_SAMPLE(mem_bytes),
    OF_SAMPLE(cache_bytes),
    OF_SAMPLE(charged_peak_bytes),
    OF_SAMPLE(mem_limit_bytes),
    OF_SAMPLE(oom_kills),
    OF_SAMPLE(read_rate),
    OF_SAMPLE(write_rate),
    OF_SAMPLE(processes),
    0,
};
static const size_t gpu_figures[] = {
    OF_GPU(util_permille), OF_GPU(mem_bytes), OF_GPU(mem_total_bytes),
    OF_GPU(milliwatts),    OF_GPU(processes), 0,
};

void agent_batch_pack(GString *out, const struct agent_batch *batch)
{
    const int64_t numbers[] = { batch->stream,         batch->number,     batch->time_ms,
                                batch->interval_ms,    batch->accounting, batch->losses.records,
                                batch->losses.samples, batch->records };

    pack_quantity(out, BATCH_FORMAT);
    pack_text(out, batch->host);
    pack_text(out, batch->version);
    pack_text(out, batch->problems);
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        pack_quantity(out, numbers[i]);
    pack_bytes(out, batch->ended);
    pack_bytes(out, batch->running);
    pack_bytes(out, batch->jobs);
}

static int64_t take_within(struct opening *opening, int64_t least, int64_t most)
{
    int64_t number = take_quantity(opening, most);

    need_sound(opening, number >= least);
    return MAX(number, least);
}

static const char *take_short_text(struct opening *opening, size_t longest)
{
    const char *text = take_text(opening);

    need_sound(opening, strlen(text) <= longest);
    return text;
}

bool agent_batch_open(struct bytes bytes, struct agent_batch *batch, GError **error)
{
    struct opening opening = { bytes };

    if (take_within(&opening, BATCH_FORMAT, INT32_MAX) > BATCH_FORMAT)
        return fail(error, ERROR_USAGE,
                    "the agent is of a newer corehour than the server; update the server");
    batch->host = take_text(&opening);
    batch->version = take_text(&opening);
    batch->problems = take_short_text(&opening, LONGEST_PROBLEMS);
    batch->stream = take_within(&opening, 0, INT64_MAX - 1);
    batch->number = take_within(&opening, 1, LARGEST_FIGURE);
    batch->time_ms = take_within(&opening, 0, LAST_TIME * 1000 - 1);
    batch->interval_ms = take_within(&opening, 1, LONGEST_INTERVAL * 1000);
    batch->accounting = take_within(&opening, 0, ACCOUNTING_STATES - 1);
    batch->losses.records = take_within(&opening, 0, UINT32_MAX);
    batch->losses.samples = take_within(&opening, 0, UINT32_MAX);
    batch->records = take_within(&opening, 0, MAX_PACKED_PROCS);
    batch->ended = take_bytes(&opening);
    batch->running = take_bytes(&opening);
    batch->jobs = take_bytes(&opening);
    need_sound(&opening,
               opening.rest.length == 0 && is_host_name(batch->host) && is_plain_word(batch->version));
    return end_opening(&opening, error);
}

static void pack_figures(GString *out, const void *object, const size_t *offsets)
{
    for (; *offsets; offsets++) {
        int64_t figure = G_STRUCT_MEMBER(int64_t, object, *offsets);
        pack_quantity(out, figure <= LARGEST_FIGURE ? figure : UNKNOWN);
    }
}

static void take_figures(struct opening *opening, void *object, const size_t *offsets)
{
    for (; *offsets; offsets++)
        G_STRUCT_MEMBER(int64_t, object, *offsets) = take_quantity(opening, LARGEST_FIGURE);
}

void agent_jobs_begin(GString *out)
{
    pack_quantity(out, JOBS_MARK);
}

void agent_jobs_add(GString *out, const struct job_sample *job)
{
    const GPtrArray *gpus = job->sample->gpus;
    g_autofree char *problem = g_strndup(job->sample->gpu_problem, LONGEST_TEXT);

    pack_text(out, job->scheduler);
    pack_text(out, job->job_id);
    pack_text(out, job->user);
    pack_quantity(out, job->uid);
    pack_text(out, job->sample->source);
    pack_text(out, problem);
    pack_figures(out, job->sample, sample_figures);
    pack_quantity(out, MIN(gpus->len, MAX_SERIES_GPUS));
    for (size_t i = 0; i < MIN(gpus->len, MAX_SERIES_GPUS); i++) {
        const struct gpu_sample *gpu = gpus->pdata[i];
        pack_text(out, gpu->uuid);
        pack_text(out, gpu->name);
        pack_quantity(out, gpu->shared);
        pack_figures(out, gpu, gpu_figures);
    }
}

static const char *take_text_or_none(struct opening *opening)
{
    const char *text = take_short_text(opening, LONGEST_TEXT);

    return *text ? text : NULL;
}

static struct job_sample take_job(struct opening *opening)
{
    struct sample *sample = shape_new(&sample_shape);
    struct job_sample job = { take_short_text(opening, LONGEST_TEXT), .sample = sample };

    job.job_id = take_short_text(opening, LONGEST_TEXT);
    job.user = take_text_or_none(opening);
    job.uid = take_quantity(opening, UINT32_MAX);
    sample->source = g_strdup(take_text_or_none(opening));
    sample->gpu_problem = g_strdup(take_text_or_none(opening));
    take_figures(opening, sample, sample_figures);
    for (int64_t count = take_within(opening, 0, MAX_SERIES_GPUS); count > 0 && !opening->failure; count--) {
        struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
        gpu->uuid = g_strdup(take_text_or_none(opening));
        gpu->name = g_strdup(take_text_or_none(opening));
        gpu->shared = take_quantity(opening, 1) > 0;
        take_figures(opening, gpu, gpu_figures);
        g_ptr_array_add(sample->gpus, gpu);
    }
    return job;
}

static void clear_job(void *job)
{
    sample_free((struct sample *)((struct job_sample *)job)->sample);
}

static GArray *take_jobs(struct opening *opening)
{
    GArray *jobs = g_array_new(FALSE, FALSE, sizeof(struct job_sample));

    g_array_set_clear_func(jobs, clear_job);
    take_within(opening, JOBS_MARK, JOBS_MARK);
    while (opening->rest.length > 0) {
        struct job_sample job = take_job(opening);
        g_array_append_val(jobs, job);
        need_sound(opening, jobs->len <= MAX_JOBS_ON_NODE);
    }
    return jobs;
}

/* A node knows only single processes. */
static bool is_possible(const proc_list_t *list, const struct proc *proc, bool is_running, int64_t latest)
{
    const struct proc_kind *kind = kind_of(list, proc);
    struct proc completed = *proc;

    proc_complete(&completed);
    return memcmp(&completed, proc, sizeof *proc) == 0 && proc_end(proc) <= latest &&
           (proc->flags & ~PROC_KERNEL_FLAGS) == (is_running ? PROC_RUNNING : 0) &&
           (!is_running || is_known(proc->pid)) &&
           (kind->tie == TIE_JOB || (!is_known(kind->job) && !is_known(kind->task)));
}

static proc_list_t *take_procs(struct opening *opening, struct bytes bytes, bool is_running, int64_t latest)
{
    proc_list_t *list = proc_unpack(bytes.data, bytes.length);

    need_sound(opening, list != NULL);
    for (size_t i = 0; list && i < list->procs->len; i++)
        need_sound(opening, is_possible(list, proc_at(list, i), is_running, latest));
    return list;
}

bool agent_batch_unpack(const struct agent_batch *batch, agent_contents_t *contents, GError **error)
{
    struct opening opening = { batch->jobs };

    if (batch->jobs.length > 0)
        contents->jobs = take_jobs(&opening);
    if (batch->running.length > 0)
        contents->running = take_procs(&opening, batch->running, true, batch->time_ms / 1000 + DAY);
    /* The kernel's records may be from before the clock was set back. */
    contents->ended =
        batch->ended.length ? take_procs(&opening, batch->ended, false, LAST_TIME) : proc_list_new();
    need_sound(&opening, contents->ended && contents->ended->procs->len == batch->records);
    return end_opening(&opening, error);
}

void agent_contents_clear(agent_contents_t *contents)
{
    proc_list_free(contents->ended);
    proc_list_free(contents->running);
    if (contents->jobs)
        g_array_unref(contents->jobs);
}
