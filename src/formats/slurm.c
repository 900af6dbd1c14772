#include "formats/slurm.h"

#include <string.h>

void slurm_set_range(struct run *record, const char *range)
{
    record->id_form = ID_RANGE;
    record->range = range;
    if (!scan_count(&range, &record->task))
        record->task = 0;
}

/* sacct cuts a long range short, with or without its bracket. */
static char *parse_range(char *text, struct run *record)
{
    char *end = text + strspn(text, "0123456789,-:%.+");

    if (!g_ascii_isdigit(*text) || (*end && strcmp(end, "]") != 0))
        return NULL;
    *end = '\0';
    slurm_set_range(record, text);
    return end;
}

bool slurm_parse_id(char *text, struct run *record)
{
    const char *rest = text;

    if (!scan_count(&rest, &record->job))
        return false;
    record->id_form = ID_PLAIN;
    if (rest[0] == '_' && rest[1] == '[')
        return parse_range(text + (rest - text) + 2, record) != NULL;
    if (*rest == '_' || *rest == '+') {
        record->id_form = *rest++ == '_' ? ID_ARRAY : ID_COMPONENT;
        if (!scan_count(&rest, &record->task))
            return false;
    }
    if (!scan_char(&rest, '.'))
        return !*rest;
    record->step = rest;
    while (g_ascii_isalnum(*rest) || *rest == '+' || *rest == '_')
        rest++;
    return *record->step && !*rest;
}

bool slurm_parse_exit(const char *text, struct run *record)
{
    int64_t code, signal = 0;

    if (!scan_count(&text, &code) || (scan_char(&text, ':') && !scan_count(&text, &signal)) || *text)
        return false;
    record->exit_code = code;
    record->signal = signal;
    return true;
}

bool slurm_parse_limit(const char *text, int64_t *limit)
{
    static const char *const no_limit[] = { "UNLIMITED", "Partition_Limit", "INVALID", "INFINITE",
                                            "Unknown" };

    if (strchr(text, ':'))
        return parse_duration(text, limit);
    for (size_t i = 0; !g_ascii_isdigit(*text) && i < G_N_ELEMENTS(no_limit); i++)
        if (g_ascii_strcasecmp(text, no_limit[i]) == 0)
            return true;
    return parse_scaled(text, MINUTE * 1000, limit);
}

void gpu_counter_add(struct gpu_counter *counter, const char *name, size_t length, int64_t count)
{
    if (length == 3 && memcmp(name, "gpu", 3) == 0)
        counter->untyped = count;
    else if (length > 3 && memcmp(name, "gpu:", 4) == 0)
        counter->typed = quantity_plus(counter->typed, count);
}

static bool is_named(const char *text, size_t length, const char *name)
{
    return strlen(name) == length && memcmp(text, name, length) == 0;
}

bool slurm_parse_tres(const char *text, int64_t memory_unit, struct tres *tres)
{
    struct gpu_counter gpus = GPU_COUNTER_INIT;
    struct tres found = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

    do {
        size_t length = 0;
        while (text[length] && text[length] != '=' && text[length] != ',')
            length++;
        if (text[length] != '=')
            return false;
        const char *value = text + length + 1;
        bool is_memory = is_named(text, length, "mem");
        int64_t amount = UNKNOWN;
        if (!scan_size(&value, is_memory ? memory_unit : 1, &amount) || (*value && *value != ','))
            amount = UNKNOWN; /* such as a CPU time */
        if (is_memory)
            found.memory = amount;
        else if (is_named(text, length, "cpu"))
            found.cores = amount;
        else if (is_named(text, length, "node"))
            found.nodes = amount;
        else if (is_named(text, length, "gres/gpuutil"))
            found.gpu_use = amount;
        else if (length > 5 && memcmp(text, "gres/", 5) == 0)
            gpu_counter_add(&gpus, text + 5, length - 5, amount);
        text = strchrnul(value, ',');
    } while (*text++);
    found.gpus = gpu_counter_total(&gpus);
    *tres = found;
    return true;
}

int64_t slurm_count_gres(const char *text)
{
    int64_t total = UNKNOWN;

    do {
        const char *end = strchrnul(text, ','), *colon = memrchr(text, ':', (size_t)(end - text));
        const char *last_part = colon ? colon + 1 : end;
        int64_t count;
        if (is_named(text, strcspn(text, ":,"), "gpu"))
            total = quantity_plus(total, scan_count(&last_part, &count) && last_part == end ? count : 1);
        text = end;
    } while (*text++);
    return total;
}

/* Slurm writes zero for what it did not measure: no gatherer, `sacct -X`, or a step between two samples. */
static void tidy_measures(struct run *record)
{
    if (!is_known(record->cpu) && is_known(record->user_cpu) && is_known(record->system_cpu))
        record->cpu = quantity_plus(record->user_cpu, record->system_cpu);
    if (record->cpu == 0 || (!is_known(record->cpu) && MAX(record->user_cpu, record->system_cpu) == 0))
        record->cpu = record->user_cpu = record->system_cpu = UNKNOWN;
    record->max_rss = above_zero(record->max_rss);
    record->max_vsize = above_zero(record->max_vsize);
    record->peak = above_zero(record->peak);
    record->memory = above_zero(record->memory); /* a request for all of a node's */

    /* Some versions lose the tasks on all but the first node. Several nodes cannot hold just one task's
     * memory. */
    if (record->nodes > 1 && record->peak == record->max_rss)
        record->peak = UNKNOWN;
    bool is_one_task = record->cores == 1 || g_strcmp0(record->step, "batch") == 0;
    int64_t tasks = is_known(record->tasks) ? record->tasks : is_one_task ? 1 : UNKNOWN;
    if (record->step && !is_known(record->peak) && tasks > 0) {
        record->peak = quantity_times(record->max_rss, tasks);
        record->weak |= is_known(record->peak) ? NUMBER_BIT(peak) : 0;
    }
}

void slurm_tidy(struct run *record)
{
    bool has_no_hosts = record->hosts && !g_ascii_isdigit(record->hosts[1]) &&
                        (strcmp(record->hosts, "None assigned") == 0 || strcmp(record->hosts, "(null)") == 0);

    if (has_no_hosts)
        record->hosts = NULL;
    /* Cancelled in the queue, it may show when it was expected to start. */
    if (has_no_hosts && record->elapsed <= 0 && run_has_ended(record))
        record->start = NEVER;
    /* It ran, so only the start is missing. */
    if (record->start == NEVER && record->elapsed > 0)
        record->start = UNKNOWN;
    /* A star marks a default that the user did not choose. */
    if (record->wckey)
        record->wckey = text_or_none(record->wckey + (record->wckey[0] == '*'), NULL);
    record->account = text_or_none(record->account, "(null)");
    tidy_measures(record);
}
