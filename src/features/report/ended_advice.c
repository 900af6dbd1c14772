#include "features/report/ended_advice.h"

#include "features/report/job_names.h"
#include "features/report/script_lines.h"
#include "model/sample.h"

#include <math.h>

#define WASTED_MS (30 * MINUTE * 1000) /* less than this is not worth a word */

enum shortage shortage_of(const struct job *job)
{
    if (job_is(job, "OUT_OF_MEMORY"))
        return SHORT_OF_MEMORY;
    return job_is(job, "TIMEOUT") ? SHORT_OF_TIME : SHORT_OF_NOTHING;
}

const char *shortage_kind(enum shortage shortage)
{
    static const char *const kinds[SHORTAGES] = { NULL, "out_of_memory", "timeout" };

    return kinds[shortage];
}

/* Returns true if the job completed, or may have, so that no advice may leave it short. */
static bool may_have_succeeded(const struct job *job)
{
    return job_is(job, JOB_COMPLETED) || job_is(job, JOB_ENDED);
}

/* The peak is of the whole job, all of which may have been on one node. */
struct needs needs_of(const struct job *job)
{
    const bool has_peak = is_known(job->mem_used_bytes) && !job->was_resized;

    /* A job that was started again may have gone on from a checkpoint. */
    return (struct needs){
        .node_bytes = has_peak ? MAX(job->mem_used_bytes, job->mem_ceiling_bytes) : UNKNOWN,
        .time_ms =
            is_known(job->elapsed_ms) ? quantity_plus(job->elapsed_ms, MAX(job->earlier_ms, 0)) : UNKNOWN,
    };
}

static int64_t millicores_of(const struct job *job)
{
    if (!is_known(job->cpu_ms) || job->elapsed_ms <= 0 || job->was_resized)
        return UNKNOWN;
    const int64_t millicores = quantity_times(job->cpu_ms, MILLI) / job->elapsed_ms;
    /* Slurm may miss nearly all the CPU time of processes that a signal ended. */
    return millicores < IDLE_MILLICORES && !may_have_succeeded(job) ? UNKNOWN : millicores;
}

/*
 * What the jobs show together. Each job raises the needs to its own. But only a witness shows that so little
 * is enough: a job that ran for long enough, whose way of ending is known, and that is of no array that still
 * has tasks to run.
 */
struct evidence {
    struct needs most; /* a figure is UNKNOWN if a job that succeeded lacks it */
    int64_t millicores;
    int64_t least_cores, least_node_bytes, least_limit_ms; /* of their requests */
    int64_t most_node_bytes, most_limit_ms;
    int64_t longest_completed_ms, longest_stopped_ms;
    bool is_one_node;
    bool has_completed_witness, has_core_witness, has_memory_witness;
};

/* Returns true if a job that did not complete outlasted all that did, so that none shows a whole run. */
static bool lacks_whole_run(const struct evidence *evidence)
{
    return !evidence->has_completed_witness ||
           evidence->longest_stopped_ms > MAX(evidence->longest_completed_ms, STOPPED_JUDGED_AFTER_MS);
}

/* Run times are cut to whole seconds, which matters in a short job. It kept at least this many cores busy. */
static int64_t least_millicores_of(const struct job *job)
{
    return millicores_of(job) > 0 ? quantity_times(job->cpu_ms, MILLI) / (job->elapsed_ms + 1000) : 0;
}

/* A job that succeeded and whose figure is not known could have the greatest. */
static void raise_to(int64_t *most, int64_t figure, const struct job *job)
{
    if (is_known(*most))
        *most = is_known(figure) || !may_have_succeeded(job) ? MAX(*most, figure) : UNKNOWN;
}

static void add_request(struct evidence *evidence, const struct job *job)
{
    evidence->least_cores = MIN(evidence->least_cores, job->cores);
    evidence->least_node_bytes = MIN(evidence->least_node_bytes, job_mem_on_node(job));
    evidence->least_limit_ms = MIN(evidence->least_limit_ms, job->limit_ms);
    evidence->most_node_bytes = MAX(evidence->most_node_bytes, job_mem_on_node(job));
    evidence->most_limit_ms = MAX(evidence->most_limit_ms, job->limit_ms);
    evidence->is_one_node &= job->nodes == 1;
}

static void add_job(struct evidence *evidence, const struct job *job, bool is_settled)
{
    const struct needs needs = needs_of(job);
    const bool is_completed = job_is(job, JOB_COMPLETED);
    /* Schedulers sample seldom, so they miss much of a short job. */
    const bool is_witness = is_settled && job_has_ended(job) && !job_is(job, JOB_ENDED) &&
                            job->elapsed_ms >= (is_completed ? ADVICE_AFTER_MS : STOPPED_JUDGED_AFTER_MS);

    add_request(evidence, job);
    raise_to(&evidence->most.node_bytes, needs.node_bytes, job);
    raise_to(&evidence->most.time_ms, needs.time_ms, job);
    if (job->elapsed_ms >= ADVICE_AFTER_MS)
        raise_to(&evidence->millicores, millicores_of(job), job);
    else
        raise_to(&evidence->millicores, least_millicores_of(job), job);
    if (may_have_succeeded(job))
        evidence->longest_completed_ms = MAX(evidence->longest_completed_ms, needs.time_ms);
    else
        evidence->longest_stopped_ms = MAX(evidence->longest_stopped_ms, needs.time_ms);
    if (!is_witness)
        return;
    evidence->has_completed_witness |= is_completed;
    evidence->has_core_witness |= is_known(millicores_of(job));
    evidence->has_memory_witness |= is_known(needs.node_bytes) && !job->was_killed;
}

static struct evidence gather_evidence(const struct like_jobs *like)
{
    g_autoptr(GHashTable) unfinished_arrays = g_hash_table_new(g_str_hash, g_str_equal);
    struct evidence evidence = {
        .most = like->retried,
        .least_cores = INT64_MAX,
        .least_node_bytes = INT64_MAX,
        .least_limit_ms = INT64_MAX,
        .is_one_node = true,
    };

    for (size_t i = 0; i < like->jobs->len; i++) {
        const struct job *job = job_at(like->jobs, i);
        if (job->array_id && !job_has_ended(job))
            g_hash_table_add(unfinished_arrays, job->array_id);
    }
    for (size_t i = 0; i < like->jobs->len; i++) {
        const struct job *job = job_at(like->jobs, i);
        if (job_has_run(job) || may_have_succeeded(job) || shortage_of(job) != SHORT_OF_NOTHING)
            add_job(&evidence, job,
                    !job->array_id || !g_hash_table_contains(unfinished_arrays, job->array_id));
    }
    return evidence;
}

/* Returns the subject of a sentence about some of the jobs. The caller frees it. */
static char *name_some(const struct like_jobs *like, const GPtrArray *some)
{
    return like->is_named ? job_names_sentence(some) : g_strdup("It");
}

char *like_jobs_subject(const struct like_jobs *like, const char *superlative)
{
    const GPtrArray *jobs = like->jobs;

    if (jobs->len == 1)
        return name_some(like, jobs);
    if (!like->is_part && jobs_are_one_array(jobs))
        return g_strdup_printf("Its %s task", superlative);
    return g_strdup_printf("Of %s %" G_GINT64_FORMAT " %ss, the %s", like->is_part ? "the other" : "these",
                           job_names_count(jobs), job_names_noun(jobs), superlative);
}

/*
 * A mean hides bursts. At worst the job did all its work on all its cores at once, and waited for the rest of
 * its time. This returns how long it would then take on fewer.
 */
static double worst_time_ms(const struct job *job, int64_t cores)
{
    const double used = is_known(millicores_of(job)) ? (double)job->cpu_ms / (double)job->elapsed_ms : 0;

    return (double)needs_of(job).time_ms * (1 + used / (double)cores - used / (double)MAX(job->cores, cores));
}

/* Returns the fewest cores on which that worst case ends within the job's limit. */
static int64_t fewest_cores_of(const struct job *job)
{
    if (job->limit_ms <= 0 || job->cores <= 0 || millicores_of(job) <= 0)
        return 1;
    const double spare_ms = (double)MAX(job->limit_ms - job->elapsed_ms, 0);
    return (int64_t)ceil((double)job->cores / (1 + spare_ms * (double)job->cores / (double)job->cpu_ms));
}

/* Many scripts ask for memory for each core, or get it by default, and would lose it with their cores. */
static void keep_memory(struct advice *advice, const struct evidence *evidence)
{
    if (!is_known(advice->amount) || evidence->most.node_bytes <= 0 || evidence->least_node_bytes <= 0)
        return;
    const double wanted = (double)evidence->most.node_bytes * HEADROOM;
    if (wanted <= (double)evidence->least_node_bytes / (double)evidence->least_cores * (double)advice->amount)
        return;
    g_autofree char *size =
        quantity_text(append_size, (int64_t)fmin(wanted, (double)evidence->most_node_bytes));
    g_autofree char *sentence =
        g_strdup_printf("If its memory comes with its cores, see that it keeps %s.", size);
    advice_add_sentence(advice, sentence);
}

/* The advice may be NULL. */
static void warn_unless_completed(struct advice *advice, const struct like_jobs *like,
                                  const struct evidence *evidence)
{
    if (advice && lacks_whole_run(evidence))
        advice_add_sentence(advice,
                            like->jobs->len == 1
                                ? "It did not complete, so a whole run may need more."
                                : "That rests on runs that did not complete, and a whole run may need more.");
}

static const struct advice *judge_cores(struct adviser *adviser, const struct like_jobs *like,
                                        const struct evidence *evidence)
{
    struct core_use use = {
        .millicores = evidence->has_core_witness ? evidence->millicores : UNKNOWN,
        .cores = evidence->least_cores,
        .physical_cores = UNKNOWN,
        .is_one_node = evidence->is_one_node,
    };

    for (size_t i = 0; i < like->jobs->len; i++) {
        const struct job *job = job_at(like->jobs, i);
        use.fewest_cores = MAX(use.fewest_cores, fewest_cores_of(job));
        use.overruns_one_core |= may_have_succeeded(job) && job->limit_ms > 0 && job->cpu_ms > job->limit_ms;
    }
    g_autofree char *subject = like_jobs_subject(like, "busiest");
    g_autofree char *opening = g_strconcat(subject, " used", NULL);
    struct advice *advice = advise_on_cores(adviser, opening, &use);
    if (advice && shortage_of(like->largest) != SHORT_OF_MEMORY)
        keep_memory(advice, evidence);
    warn_unless_completed(advice, like, evidence);
    return advice;
}

/* Some schedulers show in no other way that a job ran out of memory, and its last peak is then missed. */
static void warn_of_killed(struct advice *advice, const struct like_jobs *like)
{
    g_autoptr(GPtrArray) killed = g_ptr_array_new();

    for (size_t i = 0; i < like->jobs->len; i++)
        if (job_at(like->jobs, i)->was_killed)
            g_ptr_array_add(killed, like->jobs->pdata[i]);
    if (!advice || killed->len == 0)
        return;
    g_autofree char *subject = name_some(like, killed);
    g_autofree char *sentence =
        g_strdup_printf("%s ended with exit code 137, and may have run out of memory all the same.", subject);
    advice_add_sentence(advice, sentence);
}

static void judge_spare_memory(struct adviser *adviser, const struct like_jobs *like,
                               const struct evidence *evidence)
{
    /* Where memory is asked for each core, the limit is usually on virtual size, which was not measured. */
    if (!evidence->has_memory_witness || script_has_memory_per_core(adviser->job))
        return;
    g_autofree char *subject = like_jobs_subject(like, "largest");
    struct advice *advice =
        advise_on_spare_memory(adviser, subject, evidence->most.node_bytes, evidence->least_node_bytes,
                               job_cores_on_node(adviser->job));
    warn_unless_completed(advice, like, evidence);
    warn_of_killed(advice, like);
}

/* `on_cores` is the advice on their cores, or NULL. */
static void judge_spare_time(struct adviser *adviser, const struct like_jobs *like,
                             const struct evidence *evidence, const struct advice *on_cores)
{
    const int64_t longest_ms = evidence->most.time_ms, limit_ms = evidence->least_limit_ms;
    double wanted_ms = (double)longest_ms * HEADROOM;

    if (lacks_whole_run(evidence) || !is_known(longest_ms) ||
        (double)longest_ms >= WASTE_SHARE * (double)limit_ms || limit_ms - longest_ms < WASTED_MS)
        return;
    for (size_t i = 0; on_cores && is_known(on_cores->amount) && i < like->jobs->len; i++) {
        const struct job *job = job_at(like->jobs, i);
        /* A serial program takes no longer on one core, but a short job was not found to be one. */
        if (!g_str_equal(on_cores->kind, "serial") || job->elapsed_ms < ADVICE_AFTER_MS)
            wanted_ms = fmax(wanted_ms, worst_time_ms(job, on_cores->amount));
    }

    const int64_t enough_ms = script_round_time(wanted_ms);
    g_autofree char *subject = like_jobs_subject(like, "longest");
    g_autofree char *taken = quantity_text(append_duration, longest_ms);
    g_autofree char *limit = quantity_text(append_duration, limit_ms);
    advise(adviser, "spare_time", line_for_time(adviser->job, enough_ms),
           "%s took %s of the %s that it asked for. With a shorter limit, it would start sooner.", subject,
           taken, limit)
        ->amount = enough_ms;
}

static void judge_shortage(struct adviser *adviser, const struct like_jobs *like,
                           const struct evidence *evidence)
{
    const struct job *job = adviser->job;
    const enum shortage shortage = shortage_of(job);
    g_autofree char *subject = name_some(like, like->jobs);
    struct advice *advice = advise(adviser, shortage_kind(shortage), NULL, "%s ran out of %s", subject,
                                   shortage == SHORT_OF_TIME ? "time. Ask for more, or save checkpoints."
                                                             : "memory. Ask for more.");

    if (shortage == SHORT_OF_TIME && evidence->most_limit_ms > 0) {
        advice->amount =
            script_round_time((double)MAX(evidence->most_limit_ms, like->retried.time_ms) * HEADROOM);
        advice->directive = line_for_time(job, advice->amount);
    } else if (shortage == SHORT_OF_MEMORY && evidence->most_node_bytes > 0) {
        const int64_t too_little = MAX(evidence->most_node_bytes, like->retried.node_bytes);
        advice->amount = script_round_memory(job, (double)too_little * HEADROOM, job_cores_on_node(job));
        advice->directive = line_for_memory(job, advice->amount, job_cores_on_node(job));
    }
}

static void judge_idle_gpus(struct adviser *adviser, const struct like_jobs *like)
{
    g_autoptr(GPtrArray) idle = g_ptr_array_new();

    for (size_t i = 0; i < like->jobs->len; i++)
        if (job_at(like->jobs, i)->left_gpus_idle && job_at(like->jobs, i)->elapsed_ms >= ADVICE_AFTER_MS)
            g_ptr_array_add(idle, like->jobs->pdata[i]);
    if (idle->len == 0)
        return;
    g_autofree char *subject = name_some(like, idle);
    advise(adviser, "idle_gpus", NULL,
           "%s never used a GPU. Check that the program was built and told to use one, or ask for none.",
           subject)
        ->jobs = g_steal_pointer(&idle);
}

GPtrArray *advise_ended(const struct like_jobs *like)
{
    struct adviser adviser = adviser_for(like->largest);
    const enum shortage shortage = shortage_of(like->largest);
    const struct evidence evidence = gather_evidence(like);

    if (shortage != SHORT_OF_NOTHING)
        judge_shortage(&adviser, like, &evidence);
    judge_idle_gpus(&adviser, like);
    /* The exceptions among like jobs are the demanding ones, so they give up nothing. */
    if (shortage != SHORT_OF_NOTHING && like->is_part)
        return adviser.advice;
    const struct advice *on_cores = judge_cores(&adviser, like, &evidence);
    if (shortage != SHORT_OF_MEMORY)
        judge_spare_memory(&adviser, like, &evidence);
    judge_spare_time(&adviser, like, &evidence, on_cores);
    return adviser.advice;
}

GPtrArray *advise_one_ended(const struct job *job)
{
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();

    g_ptr_array_add(jobs, (void *)job);
    return advise_ended(&(struct like_jobs){ .jobs = jobs, .largest = job });
}
