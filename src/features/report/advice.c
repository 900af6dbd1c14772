#include "features/report/advice.h"

#include "base/hostlist.h"
#include "model/sample.h"

#include <inttypes.h>
#include <math.h>

#define IDLE_MILLICORES 50
#define BUSY_MILLICORES 500
#define SERIAL_MILLICORES 1150
#define NEAR_LIMIT_SHARE 0.9
#define WASTED_BYTES GIB
#define WASTED_MS (30 * MINUTE * 1000)

enum resource { NODES, CORES, MEMORY, TIME, GPUS, RESOURCES };

/* How each scheduler's scripts ask for things. */
static const struct dialect {
    const char *scheduler;
    const char *lines[RESOURCES];
    const char *size_suffix;
    enum { PER_NODE, PER_JOB, PER_CORE } memory_is;
    bool counts_minutes;
} dialects[] = {
    { "slurm",
      { "#SBATCH --nodes=%s", "#SBATCH --ntasks-per-node=1 --cpus-per-task=%s", "#SBATCH --mem=%s",
        "#SBATCH --time=%s", "#SBATCH --gres=gpu:%s" },
      "" },
    { "pbs",
      { "#PBS -l select=%s:...", "#PBS -l select=...:ncpus=%s", "#PBS -l select=...:mem=%s",
        "#PBS -l walltime=%s", "#PBS -l select=...:ngpus=%s" },
      "B" },
    { "torque",
      { "#PBS -l nodes=%s:...", "#PBS -l nodes=...:ppn=%s", "#PBS -l mem=%s", "#PBS -l walltime=%s",
        "#PBS -l nodes=...:gpus=%s" },
      "B",
      PER_JOB },
    { "gridengine",
      { NULL, "#$ -pe ... %s", "#$ -l h_vmem=%s (or your site's memory resource)", "#$ -l h_rt=%s",
        "#$ -l gpu=%s" },
      "",
      PER_CORE },
    { "lsf",
      { "#BSUB -R \"span[hosts=%s]\"", "#BSUB -n %s", "#BSUB -M %s", "#BSUB -W %s", "#BSUB -gpu \"num=%s\"" },
      "B",
      PER_NODE,
      true },
    { NULL, { NULL }, "" },
};

struct counsel {
    const struct job *job;
    const struct dialect *dialect;
    GPtrArray *advice;
    GStringChunk *texts;
};

static void advice_free(void *data)
{
    struct advice *advice = data;

    g_free(advice->text);
    g_free(advice->directive);
    g_free(advice);
}

static struct counsel counsel_begin(const struct job *job)
{
    const struct dialect *dialect = dialects;

    while (dialect->scheduler && g_strcmp0(dialect->scheduler, job->scheduler) != 0)
        dialect++;
    return (struct counsel){ job, dialect, g_ptr_array_new_with_free_func(advice_free),
                             g_string_chunk_new(256) };
}

static GPtrArray *counsel_end(struct counsel *counsel)
{
    g_string_chunk_free(counsel->texts);
    return counsel->advice;
}

/* Takes over the text, which then lasts until the counsel ends. */
static const char *keep(struct counsel *counsel, char *text)
{
    const char *kept = g_string_chunk_insert(counsel->texts, text);

    g_free(text);
    return kept;
}

static const char *shown(struct counsel *counsel, void (*append)(GString *, int64_t), int64_t quantity)
{
    GString *text = g_string_new(NULL);

    append(text, quantity);
    return keep(counsel, g_string_free(text, FALSE));
}

static char *ask_for(struct counsel *counsel, enum resource resource, const char *amount)
{
    const char *line = counsel->dialect->lines[resource];

    return line ? g_strdup_printf(line, amount) : NULL;
}

static char *ask_for_count(struct counsel *counsel, enum resource resource, int64_t count)
{
    return ask_for(counsel, resource, keep(counsel, g_strdup_printf("%" PRId64, count)));
}

/* With headroom over what one node needs, rounded up to a round figure. */
static char *ask_for_memory(struct counsel *counsel, int64_t node_bytes, int64_t node_cores)
{
    double mebibytes = (double)node_bytes / MIB * HEADROOM;

    if (counsel->dialect->memory_is == PER_JOB)
        mebibytes *= (double)MAX(counsel->job->nodes, 1);
    else if (counsel->dialect->memory_is == PER_CORE)
        mebibytes /= (double)MAX(node_cores, 1);
    bool is_large = mebibytes > 2000;
    double amount = is_large ? ceil(mebibytes / 1024) : MAX(1, ceil(mebibytes / 100)) * 100;
    return ask_for(counsel, MEMORY,
                   keep(counsel, g_strdup_printf("%.0f%s%s", amount, is_large ? "G" : "M",
                                                 counsel->dialect->size_suffix)));
}

static char *ask_for_time(struct counsel *counsel, int64_t needed_ms)
{
    int64_t minutes = (int64_t)ceil((double)needed_ms / 1000 / MINUTE * HEADROOM / 10) * 10;

    return ask_for(counsel, TIME,
                   keep(counsel, g_strdup_printf("%" PRId64 ":%02d%s", minutes / 60, (int)(minutes % 60),
                                                 counsel->dialect->counts_minutes ? "" : ":00")));
}

/* Takes over the directive. */
G_GNUC_PRINTF(4, 5)
static void advise(struct counsel *counsel, const char *kind, char *directive, const char *format, ...)
{
    struct advice *advice = g_new(struct advice, 1);
    va_list arguments;

    va_start(arguments, format);
    *advice = (struct advice){ kind, g_strdup_vprintf(format, arguments), directive };
    va_end(arguments);
    g_ptr_array_add(counsel->advice, advice);
}

/* `millicores` and `cores` are those of the busiest node, or of the whole job if that is all that is known.
 */
static void judge_cores(struct counsel *counsel, int64_t millicores, int64_t cores, int64_t physical_cores,
                        bool is_one_node, const char *verb)
{
    int64_t real_cores = physical_cores > 0 ? physical_cores : cores;
    double used = (double)millicores / MILLI;

    /* A GPU job's cores mostly wait for the GPU, and often come with it whether they are wanted or not. */
    if (!is_known(millicores) || real_cores < 2 || counsel->job->gpus > 0)
        return;
    bool is_serial =
        millicores >= 700 && millicores <= SERIAL_MILLICORES && (real_cores > 2 || physical_cores == 2);
    if (is_serial && is_one_node)
        advise(counsel, "serial", ask_for_count(counsel, CORES, 1),
               "It %s one core of %" PRId64 ", as a serial program does. Start it with more threads or "
               "ranks, or ask for one core.",
               verb, cores);
    else if (used < LOW_CORE_SHARE * (double)real_cores)
        advise(counsel, "idle_cores",
               is_one_node ? ask_for_count(counsel, CORES, (int64_t)MAX(1, ceil(used * 1.1))) : NULL,
               "It %s only %.1f of %" PRId64
               " cores. Unless it waits for files or the network, ask for fewer.",
               verb, used, cores);
}

static bool is_idle(const struct node_evidence *node)
{
    bool does_nothing =
        node->processes == 0 || (is_known(node->millicores) && node->millicores < IDLE_MILLICORES);

    /* Ranks that were started by plain ssh cannot be told from the user's other processes. */
    return does_nothing && node->stray_millicores < BUSY_MILLICORES / 2 && node->idle_gpus >= node->gpus;
}

static double load_of(const struct node_evidence *node)
{
    return (double)node->millicores / MILLI / (double)node->cores;
}

static void judge_nodes(struct counsel *counsel, const struct node_evidence *nodes, size_t count)
{
    const struct node_evidence *busiest = NULL, *lightest = NULL;
    g_autoptr(GPtrArray) idle = g_ptr_array_new();
    int64_t millicores = 0, cores = 0, physical_cores = 0;
    size_t judged = 0;

    for (const struct node_evidence *node = nodes; node < nodes + count; node++) {
        if (is_idle(node))
            g_ptr_array_add(idle, (void *)node->name);
        if (is_idle(node) || !is_known(node->millicores) || node->cores <= 0 ||
            node->stray_millicores >= BUSY_MILLICORES / 2)
            continue;
        busiest = !busiest || load_of(node) > load_of(busiest) ? node : busiest;
        lightest = !lightest || load_of(node) < load_of(lightest) ? node : lightest;
        millicores = quantity_plus(millicores, node->millicores);
        cores = quantity_plus(cores, node->cores);
        physical_cores = quantity_plus(physical_cores, node->physical_cores);
        judged++;
    }
    if (idle->len == count && nodes->millicores >= 0)
        advise(counsel, "idle", NULL, "It is doing next to nothing. If it is not meant to wait, cancel it.");
    if (!busiest)
        return;
    if (idle->len > 0 && busiest->millicores >= 2 * IDLE_MILLICORES)
        advise(counsel, "idle_nodes", ask_for_count(counsel, NODES, (int64_t)(count - idle->len)),
               "%s %s idle. Start the program on every node, with srun or mpirun, or ask for fewer nodes.",
               keep(counsel, hostlist_fold(idle)), idle->len == 1 ? "is" : "are");
    if (busiest->millicores >= BUSY_MILLICORES && load_of(lightest) < load_of(busiest) / 2 &&
        lightest->millicores + BUSY_MILLICORES <= busiest->millicores && counsel->job->gpus <= 0)
        advise(counsel, "imbalance", NULL,
               "The work is uneven: %s uses %.1f of %" PRId64 " cores, but %s only %.1f of %" PRId64
               ". Check how the ranks and the data are divided.",
               busiest->name, (double)busiest->millicores / MILLI, busiest->cores, lightest->name,
               (double)lightest->millicores / MILLI, lightest->cores);
    else if (judged + idle->len == count)
        judge_cores(counsel, millicores, cores, physical_cores, judged == 1, "uses");
}

static void judge_gpus(struct counsel *counsel, const struct node_evidence *nodes, size_t count)
{
    GString *places = g_string_new(NULL);
    int64_t idle = 0, most_used = 0;
    size_t named = 0;

    for (const struct node_evidence *node = nodes; node < nodes + count; node++) {
        most_used = MAX(most_used, node->gpus - MAX(node->idle_gpus, 0));
        if (node->idle_gpus <= 0)
            continue;
        idle += node->idle_gpus;
        if (named++ < 4)
            g_string_append_printf(places, "%s%s on %s", places->len ? "; " : "", node->idle_gpu_names,
                                   node->name);
    }
    const char *where = keep(counsel, g_string_free(places, FALSE));
    if (idle > 0)
        advise(counsel, "idle_gpus",
               most_used > 0 && most_used < nodes->gpus ? ask_for_count(counsel, GPUS, most_used) : NULL,
               "The job leaves %" PRId64 " of its GPUs unused (%s%s). Check that the program was built and "
               "told to use %s, or ask for %s.",
               idle, where, named > 4 ? "; and more" : "", idle == 1 ? "it" : "them",
               most_used ? "fewer" : "none");
}

static void judge_spare_memory(struct counsel *counsel, int64_t max_bytes, int64_t limit_bytes, int64_t cores,
                               const char *opening)
{
    if (max_bytes > 0 && (double)max_bytes < WASTE_SHARE * (double)limit_bytes &&
        limit_bytes - max_bytes >= WASTED_BYTES)
        advise(counsel, "spare_memory", ask_for_memory(counsel, max_bytes, cores),
               "%s needed at most %s of the %s that it has on a node. With less, it would start sooner.",
               opening, shown(counsel, append_size, max_bytes), shown(counsel, append_size, limit_bytes));
}

static double fullness(const struct node_evidence *node)
{
    return node->mem_limit_bytes > 0 ? (double)node->mem_bytes / (double)node->mem_limit_bytes : 0;
}

static void judge_memory(struct counsel *counsel, const struct node_evidence *nodes, size_t count,
                         bool is_mature)
{
    const struct node_evidence *fullest = nodes, *killed = NULL, *largest = nodes;
    bool all_known = true;

    for (const struct node_evidence *node = nodes; node < nodes + count; node++) {
        fullest = fullness(node) > fullness(fullest) ? node : fullest;
        killed = node->oom_kills > 0 ? node : killed;
        largest = node->mem_ceiling_bytes > largest->mem_ceiling_bytes ? node : largest;
        all_known &= is_known(node->mem_ceiling_bytes);
    }
    if (killed)
        advise(counsel, "out_of_memory",
               killed->mem_limit_bytes > 0 ? ask_for_memory(counsel, killed->mem_limit_bytes, killed->cores)
                                           : NULL,
               "%" PRId64 " of its processes on %s %s killed for lack of memory. Ask for more.",
               killed->oom_kills, killed->name, killed->oom_kills == 1 ? "was" : "were");
    else if (fullness(fullest) >= NEAR_LIMIT_SHARE)
        advise(counsel, "near_memory_limit", ask_for_memory(counsel, fullest->mem_bytes, fullest->cores),
               "It has needed %s of the %s that it has on %s, and may be killed if that grows. Ask for more.",
               shown(counsel, append_size, fullest->mem_bytes),
               shown(counsel, append_size, fullest->mem_limit_bytes), fullest->name);
    else if (all_known && is_mature)
        judge_spare_memory(counsel, largest->mem_ceiling_bytes, largest->mem_limit_bytes, largest->cores,
                           "So far it has");
}

GPtrArray *advise_running(const struct job *job, int64_t elapsed_ms, const struct node_evidence *nodes,
                          size_t count)
{
    struct counsel counsel = counsel_begin(job);
    bool is_mature = elapsed_ms >= ADVICE_AFTER_MS && !job_is(job, JOB_SUSPENDED);

    if (count > 0)
        judge_memory(&counsel, nodes, count, is_mature);
    if (count > 0 && is_mature) {
        judge_nodes(&counsel, nodes, count);
        judge_gpus(&counsel, nodes, count);
    }
    return counsel_end(&counsel);
}

static bool is_greater(int64_t quantity, int64_t most, size_t seen)
{
    /* One task that is not known could be the greatest. */
    return seen == 0 || !is_known(quantity) || (is_known(most) && quantity > most);
}

static void judge_completed(struct counsel *counsel, struct job *const *jobs, size_t count)
{
    const struct job *job = counsel->job;
    int64_t longest_ms = UNKNOWN, max_bytes = UNKNOWN, millicores = UNKNOWN;
    const char *subject = count > 1 ? "Its largest task" : "It";
    size_t seen = 0;

    for (size_t i = 0; i < count; i++) {
        const struct job *task = jobs[i];
        if (!job_is(task, JOB_COMPLETED))
            continue;
        bool is_timed = is_known(task->cpu_ms) && task->elapsed_ms > 0;
        int64_t used = is_timed ? task->cpu_ms * MILLI / task->elapsed_ms : UNKNOWN;
        longest_ms = is_greater(task->elapsed_ms, longest_ms, seen) ? task->elapsed_ms : longest_ms;
        max_bytes = is_greater(task->mem_used_bytes, max_bytes, seen) ? task->mem_used_bytes : max_bytes;
        millicores = is_greater(used, millicores, seen++) ? used : millicores;
    }
    /* Schedulers sample seldom, so they miss much of a short job. */
    if (longest_ms < ADVICE_AFTER_MS)
        return;
    judge_cores(counsel, millicores, job->cores, UNKNOWN, job->nodes == 1,
                count > 1 ? "used at most" : "used");
    /* Where memory is asked for each core, the limit is usually on virtual size, which was not measured. */
    if (job->nodes > 0 && counsel->dialect->memory_is != PER_CORE)
        judge_spare_memory(counsel, max_bytes, job->mem_bytes / job->nodes, job->cores / job->nodes, subject);
    if ((double)longest_ms < WASTE_SHARE * (double)job->limit_ms && job->limit_ms - longest_ms >= WASTED_MS)
        advise(counsel, "spare_time", ask_for_time(counsel, longest_ms),
               "%s took %s of the %s that it asked for. With a shorter limit, it would start sooner.",
               count > 1 ? "Its longest task" : "It", shown(counsel, append_duration, longest_ms),
               shown(counsel, append_duration, job->limit_ms));
}

GPtrArray *advise_ended(struct job *const *jobs, size_t count)
{
    struct counsel counsel = counsel_begin(jobs[0]);
    const struct job *job = jobs[0];
    size_t timed_out = 0, out_of_memory = 0, unfinished = 0, without_gpu_use = 0;

    for (size_t i = 0; i < count; i++) {
        timed_out += job_is(jobs[i], "TIMEOUT");
        out_of_memory += job_is(jobs[i], "OUT_OF_MEMORY");
        without_gpu_use += jobs[i]->left_gpus_idle && jobs[i]->elapsed_ms >= ADVICE_AFTER_MS;
        unfinished += !job_has_ended(jobs[i]);
    }
    const char *subject = count > 1 ? "Some of its tasks" : "It";
    if (timed_out)
        advise(&counsel, "timeout", job->limit_ms > 0 ? ask_for_time(&counsel, job->limit_ms) : NULL,
               "%s ran out of time. Ask for more, or save checkpoints.", subject);
    if (out_of_memory)
        advise(&counsel, "out_of_memory",
               job->mem_bytes > 0 && job->nodes > 0
                   ? ask_for_memory(&counsel, job->mem_bytes / job->nodes, job->cores / job->nodes)
                   : NULL,
               "%s ran out of memory. Ask for more.", subject);
    if (without_gpu_use)
        advise(&counsel, "idle_gpus", NULL,
               "%s never used a GPU. Check that the program was built and told to use one, or ask for none.",
               subject);
    if (!timed_out && !out_of_memory && !unfinished)
        judge_completed(&counsel, jobs, count);
    return counsel_end(&counsel);
}
