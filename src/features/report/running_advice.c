#include "features/report/running_advice.h"

#include "base/hostlist.h"
#include "features/report/script_lines.h"
#include "model/sample.h"

#include <inttypes.h>

#define BUSY_MILLICORES 500
#define NEAR_LIMIT_SHARE 0.9
#define MAX_NAMED_NODES 4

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

static void judge_nodes(struct adviser *adviser, const struct node_evidence *nodes, size_t count)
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
        if (!busiest || load_of(node) > load_of(busiest))
            busiest = node;
        if (!lightest || load_of(node) < load_of(lightest))
            lightest = node;
        millicores = quantity_plus(millicores, node->millicores);
        cores = quantity_plus(cores, node->cores);
        physical_cores = quantity_plus(physical_cores, node->physical_cores);
        judged++;
    }
    if (idle->len == count && is_known(nodes[0].millicores))
        advise(adviser, "idle", NULL, "It is doing next to nothing. If it is not meant to wait, cancel it.");
    if (!busiest)
        return;
    if (idle->len > 0 && busiest->millicores >= 2 * IDLE_MILLICORES) {
        g_autofree char *names = hostlist_fold(idle);
        advise(adviser, "idle_nodes", line_for_nodes(adviser->job, (int64_t)(count - idle->len)),
               "%s %s idle. Start the program on every node, with srun or mpirun, or ask for fewer nodes.",
               names, idle->len == 1 ? "is" : "are");
    }
    bool is_uneven = load_of(lightest) < load_of(busiest) / 2 &&
                     lightest->millicores + BUSY_MILLICORES <= busiest->millicores;
    if (is_uneven && adviser->job->gpus <= 0)
        advise(adviser, "imbalance", NULL,
               "The work is uneven: %s uses %.1f of %" PRId64 " cores, but %s only %.1f of %" PRId64
               ". Check how the ranks and the data are divided.",
               busiest->name, (double)busiest->millicores / MILLI, busiest->cores, lightest->name,
               (double)lightest->millicores / MILLI, lightest->cores);
    else if (judged + idle->len == count)
        advise_on_cores(adviser, "It uses",
                        &(struct core_use){ .millicores = millicores,
                                            .cores = cores,
                                            .physical_cores = physical_cores,
                                            .is_one_node = judged == 1 });
}

static void judge_gpus(struct adviser *adviser, const struct node_evidence *nodes, size_t count)
{
    g_autoptr(GString) where = g_string_new(NULL);
    int64_t idle = 0, max_used = 0;
    size_t idle_nodes = 0;

    for (const struct node_evidence *node = nodes; node < nodes + count; node++) {
        max_used = MAX(max_used, node->gpus - MAX(node->idle_gpus, 0));
        if (node->idle_gpus <= 0)
            continue;
        idle += node->idle_gpus;
        idle_nodes++;
        if (idle_nodes <= MAX_NAMED_NODES)
            g_string_append_printf(where, "%s%s on %s", where->len ? "; " : "", node->idle_gpu_names,
                                   node->name);
    }
    if (idle > 0)
        advise(adviser, "idle_gpus",
               max_used > 0 && max_used < nodes->gpus
                   ? line_for_gpus(adviser->job, max_used, job_gpu_type(adviser->job), NULL)
                   : NULL,
               "The job leaves %" PRId64 " of its GPUs unused (%s%s). Check that the program was built and "
               "told to use %s, or ask for %s.",
               idle, where->str, idle_nodes > MAX_NAMED_NODES ? "; and more" : "", idle == 1 ? "it" : "them",
               max_used ? "fewer" : "none");
}

static double fullness(const struct node_evidence *node)
{
    return node->mem_limit_bytes > 0 ? (double)node->mem_bytes / (double)node->mem_limit_bytes : 0;
}

static char *line_for_more(const struct job *job, int64_t node_bytes, int64_t node_cores)
{
    return line_for_memory(job, script_round_memory(job, (double)node_bytes * HEADROOM, node_cores),
                           node_cores);
}

static void judge_memory(struct adviser *adviser, const struct node_evidence *nodes, size_t count,
                         bool has_settled)
{
    const struct node_evidence *fullest = nodes, *killed = NULL, *largest = nodes;
    bool all_known = true;

    for (const struct node_evidence *node = nodes; node < nodes + count; node++) {
        if (fullness(node) > fullness(fullest))
            fullest = node;
        if (node->oom_kills > 0)
            killed = node;
        if (node->mem_ceiling_bytes > largest->mem_ceiling_bytes)
            largest = node;
        if (!is_known(node->mem_ceiling_bytes))
            all_known = false;
    }
    if (killed) {
        advise(adviser, "out_of_memory",
               killed->mem_limit_bytes > 0
                   ? line_for_more(adviser->job, killed->mem_limit_bytes, killed->cores)
                   : NULL,
               "%" PRId64 " of its processes on %s %s killed for lack of memory. Ask for more.",
               killed->oom_kills, killed->name, killed->oom_kills == 1 ? "was" : "were");
    } else if (fullness(fullest) >= NEAR_LIMIT_SHARE) {
        g_autofree char *needed = quantity_text(append_size, fullest->mem_bytes);
        g_autofree char *limit = quantity_text(append_size, fullest->mem_limit_bytes);
        advise(adviser, "near_memory_limit", line_for_more(adviser->job, fullest->mem_bytes, fullest->cores),
               "It has needed %s of the %s that it has on %s, and may be killed if that grows. Ask for more.",
               needed, limit, fullest->name);
    } else if (all_known && has_settled) {
        advise_on_spare_memory(adviser, "So far it has", largest->mem_ceiling_bytes, largest->mem_limit_bytes,
                               largest->cores);
    }
}

GPtrArray *advise_running(const struct job *job, int64_t elapsed_ms, const struct node_evidence *nodes,
                          size_t count)
{
    struct adviser adviser = adviser_for(job);
    bool has_settled = elapsed_ms >= ADVICE_AFTER_MS && !job_is(job, JOB_SUSPENDED);

    if (count > 0)
        judge_memory(&adviser, nodes, count, has_settled);
    if (count > 0 && has_settled) {
        judge_nodes(&adviser, nodes, count);
        judge_gpus(&adviser, nodes, count);
    }
    return adviser.advice;
}
