#include "model/run.h"

#include "base/hostlist.h"

#include <string.h>

/* The counts must cover every field. If the second check fails, double FIELD_WORDS. */
G_STATIC_ASSERT(offsetof(struct run, weak) == RUN_NUMBERS * sizeof(int64_t) + RUN_TEXTS * sizeof(char *));
G_STATIC_ASSERT(RUN_NUMBERS <= FIRST_TEXT_BIT && RUN_TEXTS <= FIRST_TEXT_BIT);

void run_init(struct run *run)
{
    __extension__ static const struct run unknown = { .numbers = { [0 ... RUN_NUMBERS - 1] = UNKNOWN } };

    *run = unknown;
}

fields_t run_known_fields(const struct run *run)
{
    return run_known_among(run, ALL_FIELDS);
}

/* An import calls this for every run and step. Looking at all fields with no branch beats picking some. */
fields_t run_known_among(const struct run *run, fields_t fields)
{
    fields_t known = NO_FIELDS;

    /* This gathers the signs, since only UNKNOWN is below zero. */
#pragma GCC unroll 128
    for (size_t i = RUN_NUMBERS; i-- > 0;)
        known[i / 64] = known[i / 64] << 1 | (uint64_t)run->numbers[i] >> 63;
    known = ~known & NUMBER_FIELDS;
#pragma GCC unroll 128
    for (size_t i = RUN_TEXTS; i-- > 0;)
        known[(FIRST_TEXT_BIT + i) / 64] = known[(FIRST_TEXT_BIT + i) / 64] << 1 | (run->texts[i] != NULL);
    return known & fields;
}

bool run_is_same(const struct run *a, const struct run *b)
{
    if (any_field((a->weak ^ b->weak) | (a->early ^ b->early) | (a->forgeable ^ b->forgeable)) ||
        memcmp(a->numbers, b->numbers, sizeof a->numbers) != 0)
        return false;
    if (memcmp(a->texts, b->texts, sizeof a->texts) == 0)
        return true;
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (!texts_are_same(a->texts[i], b->texts[i]))
            return false;
    return true;
}

void run_keep_texts(struct run *run, GStringChunk *texts)
{
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (run->texts[i])
            run->texts[i] = g_string_chunk_insert(texts, run->texts[i]);
}

int64_t run_time(const struct run *run)
{
    if (run->start == NEVER || run->state == STATE_PENDING || run->state == STATE_REVOKED)
        return 0;
    if (is_known(run->elapsed))
        return run->elapsed;
    int64_t end = run_has_ended(run) ? run->end : run->seen;
    if (!run_has_started(run) || end < run->start)
        return UNKNOWN;
    return MAX((end - run->start) * 1000 - MAX(run->suspended, 0), 0);
}

int64_t run_core_time(const struct run *run)
{
    const int64_t time = run_time(run);

    if (time == 0)
        return 0;
    if (is_known(run->cores) && is_known(time))
        return quantity_times(run->cores, time);
    return run->scheduler == SCHEDULER_SLURM ? run->core_time : UNKNOWN;
}

struct span run_span(const struct run *run)
{
    int64_t seconds = MAX(run->elapsed, 0) / 1000;

    if (!run_has_ended(run)) {
        int64_t from = run_has_started(run) ? run->start : run->submit;
        return (struct span){ .from = MAX(from, 0), .until = LAST_TIME };
    }
    if (run_has_started(run)) {
        int64_t until = is_known(run->end) ? run->end : MIN(run->start + seconds, LAST_TIME - 1);
        return (struct span){ .from = MIN(run->start, until), .until = until };
    }
    if (run->start == NEVER) {
        int64_t until = is_known(run->end) ? run->end : run->submit;
        return (struct span){ .from = until, .until = until };
    }
    if (!is_known(run->end))
        return (struct span){ .from = UNKNOWN, .until = UNKNOWN };
    return (struct span){ .from = MAX(run->end - seconds, 0), .until = run->end };
}

int64_t run_wait(const struct run *run)
{
    if (!run_has_started(run) || !is_known(run->submit) || is_known(run->first_start) ||
        run->state == STATE_REVOKED)
        return UNKNOWN;
    /* The start of such a part is only a guess from its submission. */
    if (run->state == STATE_RESIZING && !is_known(run->elapsed) && run_is_weak(run, NUMBER_BIT(start)))
        return UNKNOWN;
    return MAX(run->start - run->submit, 0);
}

/* PBS gives a rerun the eligibility of the first attempt, and format 10 did not mark reruns. */
static bool has_own_eligibility(const struct run *run)
{
    return is_known(run->eligible) && !run_is_weak(run, NUMBER_BIT(eligible)) &&
           (run->scheduler != SCHEDULER_PBS || is_known(run->trust));
}

int64_t run_time_in_queue(const struct run *run)
{
    if (!run_has_started(run) || !has_own_eligibility(run) || is_known(run->first_start) ||
        run->state == STATE_REVOKED)
        return UNKNOWN;
    const int64_t free_to_start = MAX(run->submit, run->eligible);
    /* A later eligibility is another attempt's. Where the log lacks a start, that moment is the guess for it.
     */
    if (run->start < free_to_start || (run->start == free_to_start && run_is_weak(run, NUMBER_BIT(start))))
        return UNKNOWN;
    return run->start - free_to_start;
}

int64_t run_time_against_limit(const struct run *run)
{
    if (!run_is_part(run))
        return run_time(run);
    if (run->state == STATE_RESIZING || run->first_start >= run->start || !is_known(run_time(run)))
        return UNKNOWN;
    return (run->start - run->first_start) * 1000 + run_time(run);
}

const char *run_state_name(const struct run *run)
{
    return run->state == STATE_UNRECOGNISED ? run->odd_state : state_name(run->state);
}

bool run_has_id(const struct run *run, const struct job_id *id)
{
    if (job_id_names(id, run->job, run->task, run->raw_id))
        return true;
    return run->id_form == ID_RANGE && run->range && run->job == id->job &&
           ranges_contain(run->range, id->task);
}

void run_append_id(GString *out, const struct run *run)
{
    struct job_id id = {
        .job = run->job,
        .task = run->task,
        .form = (enum id_form)run->id_form,
        .range = run->id_form == ID_RANGE ? run->range : NULL,
    };

    job_id_append(out, &id, '_');
}

int64_t run_sum_with_steps(const struct run *run, size_t field)
{
    const int64_t own = run->numbers[field];
    int64_t of_steps = UNKNOWN;

    for (size_t i = 0; i < run->step_count; i++)
        of_steps = quantity_plus(of_steps, run->steps[i].numbers[field]);
    if (run_excludes_steps(run) || !is_known(own))
        return quantity_plus(own, of_steps);
    /* sacct makes a job's figure from the steps in its window, so several exports may add up to more. */
    return run->scheduler == SCHEDULER_SLURM ? MAX(own, of_steps) : own;
}

/*
 * This takes the largest step's, since logs do not say which steps ran at once. If one step has only the peak
 * of its largest task, the steps cannot tell.
 */
int64_t run_peak_with_steps(const struct run *run)
{
    int64_t peak = run->peak;

    if (run->step_count > 0 && run_excludes_steps(run))
        return UNKNOWN;
    for (size_t i = 0; i < run->step_count; i++) {
        if (!is_known(run->steps[i].peak) && is_known(run->steps[i].max_rss))
            return run->peak;
        peak = MAX(peak, run->steps[i].peak);
    }
    return peak;
}

int64_t run_gpu_peak_with_steps(const struct run *run)
{
    int64_t peak = run->gpu_peak;

    for (size_t i = 0; i < run->step_count; i++)
        peak = MAX(peak, run->steps[i].gpu_peak);
    return peak;
}

void run_drop_detail(struct run *run)
{
    run->exit_code = run->signal = run->server_code = run->user_cpu = run->system_cpu = run->tasks = UNKNOWN;
    run->max_rss = run->max_vsize = run->minor_faults = run->major_faults = UNKNOWN;
    run->comment = run->work_dir = run->blocker = NULL;
    run->weak &= run_known_fields(run);
    run->early &= run_known_fields(run);
    /* Only Grid Engine's tasks say which nodes their job had. */
    if (!run_excludes_steps(run))
        run->step_count = 0;
}

void run_add_up(struct run *run)
{
    if (is_known(run->archived)) {
        run_drop_detail(run);
        return;
    }
    if (run_is_part(run))
        return;
    run->total_cpu = run_sum_with_steps(run, NUMBER_INDEX(cpu));
    run->total_peak = run_peak_with_steps(run);
    run->total_gpu_peak = run_gpu_peak_with_steps(run);
}

int64_t run_task_count(const struct run *run)
{
    return run->id_form == ID_RANGE && run->range ? MAX(ranges_count(run->range), 1) : 1;
}
