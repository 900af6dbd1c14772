#include "features/report/advice.h"

#include "features/report/script_lines.h"
#include "model/sample.h"

#include <inttypes.h>
#include <math.h>

#define MIN_SERIAL_MILLICORES 700 /* between these two, a job looks like one thread */
#define MAX_SERIAL_MILLICORES 1150
#define CORE_HEADROOM 1.1
#define WASTED_BYTES GIB /* less than this is not worth a word */

static void advice_free(void *data)
{
    struct advice *advice = data;

    g_free(advice->text);
    g_free(advice->directive);
    g_free(advice->gpu_type);
    g_free(advice->partition);
    g_clear_pointer(&advice->jobs, g_ptr_array_unref);
    g_free(advice);
}

struct adviser adviser_for(const struct job *job)
{
    return (struct adviser){ .job = job, .advice = g_ptr_array_new_with_free_func(advice_free) };
}

struct advice *advise(struct adviser *adviser, const char *kind, char *directive, const char *format, ...)
{
    struct advice *advice = g_new(struct advice, 1);
    va_list arguments;

    va_start(arguments, format);
    *advice = (struct advice){
        .kind = kind, .text = g_strdup_vprintf(format, arguments), .directive = directive, .amount = UNKNOWN
    };
    va_end(arguments);
    g_ptr_array_add(adviser->advice, advice);
    return advice;
}

void advice_add_sentence(struct advice *advice, const char *sentence)
{
    g_autofree char *earlier = advice->text;

    advice->text = g_strconcat(earlier, " ", sentence, NULL);
}

struct advice *advice_find(const GPtrArray *advice, const char *kind)
{
    for (size_t i = 0; i < advice->len; i++)
        if (g_str_equal(((const struct advice *)advice->pdata[i])->kind, kind))
            return advice->pdata[i];
    return NULL;
}

char *quantity_text(void (*append)(GString *, int64_t), int64_t quantity)
{
    GString *text = g_string_new(NULL);

    append(text, quantity);
    return g_string_free(text, FALSE);
}

static struct advice *advise_fewer_cores(struct adviser *adviser, const char *opening,
                                         const struct core_use *use)
{
    const double used = (double)use->millicores / MILLI;
    const int64_t enough = MAX((int64_t)fmax(1, ceil(used * CORE_HEADROOM)), use->fewest_cores);
    struct advice *advice =
        advise(adviser, "idle_cores", NULL,
               "%s only %.1f of %" PRId64 " cores. Unless it waits for files or the network, ask for fewer.",
               opening, used, use->cores);

    if (use->is_one_node && enough < use->cores) {
        advice->amount = enough;
        advice->directive = line_for_cores(adviser->job, enough);
    } else if (use->is_one_node) {
        advice_add_sentence(advice, "It could then need a longer time limit.");
    }
    return advice;
}

struct advice *advise_on_cores(struct adviser *adviser, const char *opening, const struct core_use *use)
{
    const int64_t real_cores = use->physical_cores > 0 ? use->physical_cores : use->cores;

    /* A GPU job's cores mostly wait for the GPU, and often come with it whether they are wanted or not. */
    if (!is_known(use->millicores) || real_cores < 2 || adviser->job->gpus > 0)
        return NULL;
    /* Two cores may be the hyperthreads of one, unless the node has said otherwise. */
    const bool has_spare_core = real_cores > 2 || use->physical_cores == 2;
    const bool is_serial = use->millicores >= MIN_SERIAL_MILLICORES &&
                           use->millicores <= MAX_SERIAL_MILLICORES && has_spare_core;
    if (is_serial && use->is_one_node && !use->overruns_one_core) {
        struct advice *advice =
            advise(adviser, "serial", line_for_cores(adviser->job, 1),
                   "%s one core of %" PRId64 ", as a serial program does. Start it with more threads or "
                   "ranks, or ask for one core.",
                   opening, use->cores);
        advice->amount = 1;
        return advice;
    }
    if ((double)use->millicores / MILLI < LOW_CORE_SHARE * (double)real_cores)
        return advise_fewer_cores(adviser, opening, use);
    return NULL;
}

struct advice *advise_on_spare_memory(struct adviser *adviser, const char *subject, int64_t max_bytes,
                                      int64_t limit_bytes, int64_t node_cores)
{
    if (max_bytes <= 0 || (double)max_bytes >= WASTE_SHARE * (double)limit_bytes ||
        limit_bytes - max_bytes < WASTED_BYTES)
        return NULL;
    const int64_t enough = script_round_memory(adviser->job, (double)max_bytes * HEADROOM, node_cores);
    g_autofree char *needed = quantity_text(append_size, max_bytes);
    g_autofree char *limit = quantity_text(append_size, limit_bytes);
    struct advice *advice =
        advise(adviser, "spare_memory", line_for_memory(adviser->job, enough, node_cores),
               "%s needed at most %s of the %s that it has on a node. With less, it would start sooner.",
               subject, needed, limit);

    advice->amount = enough;
    return advice;
}
