#include "logs/swf.h"

#include <string.h>

enum field {
    JOB,
    SUBMIT,
    WAIT,
    RUN_TIME,
    PROCESSORS,
    MEAN_CPU,
    USED_MEMORY,
    ASKED_PROCESSORS,
    ASKED_TIME,
    ASKED_MEMORY,
    STATUS,
    USER,
    GROUP,
    PROGRAM,
    QUEUE,
    PARTITION,
    FIELDS = 18,
};

#define THOUSAND 1000
#define START_HEADER "UnixStartTime:"

/* Reads thousandths, so that fractions survive. Returns the index of the first bad word, or else FIELDS. */
static size_t parse_numbers(char *const *words, int64_t *numbers)
{
    for (size_t i = 0; i < FIELDS; i++) {
        const char *word = words[i];
        bool is_negative = scan_char(&word, '-');
        if (!parse_scaled(word, THOUSAND, &numbers[i]))
            return i;
        if (is_negative)
            numbers[i] = UNKNOWN;
    }
    return FIELDS;
}

static int64_t whole(int64_t thousandths)
{
    return is_known(thousandths) ? thousandths / THOUSAND : UNKNOWN;
}

static enum run_state state_of(int64_t status)
{
    switch (status) {
    case 0:
        return STATE_FAILED;
    case 1:
        return STATE_COMPLETED;
    case 5:
        return STATE_CANCELLED;
    default:
        return STATE_ENDED;
    }
}

static int64_t memory_in_all(int64_t kilobytes_each, int64_t processors)
{
    return kilobytes_each > 0 ? quantity_times(quantity_times(whole(kilobytes_each), KIB), processors)
                              : UNKNOWN;
}

static void set_times(reading_t *reading, struct run *run, const int64_t *numbers, int64_t origin)
{
    if (!is_known(numbers[SUBMIT]))
        return;
    bool is_since_1970 = whole(numbers[SUBMIT]) > NEVER && is_plausible_epoch(whole(numbers[SUBMIT]));
    if (!is_known(origin) && !is_since_1970) {
        reading_warn(reading, "the log has no UnixStartTime, so its dates count from 2 January 1970");
        origin = DAY;
    }
    int64_t submit = quantity_plus(MAX(origin, 0) * THOUSAND, numbers[SUBMIT]);
    int64_t start = quantity_plus(submit, numbers[WAIT]);
    run->submit = whole(submit);
    run->start = whole(start);
    run->end = is_known(run->elapsed) ? whole(quantity_plus(start, run->elapsed)) : UNKNOWN;
    if (!is_known(run->elapsed) && run->state == STATE_CANCELLED) {
        run->end = run->start;
        run->start = NEVER;
    }
}

static void read_job(reading_t *reading, char *const *words, const int64_t *numbers, int64_t origin)
{
    int64_t status = whole(numbers[STATUS]);
    struct run run;

    /* These are the pieces of a job that was swapped out. It has a row for the whole too. */
    if (status >= 2 && status <= 4)
        return;
    run_init(&run);
    run.scheduler = SCHEDULER_SWF;
    run.job = whole(numbers[JOB]);
    run.state = state_of(status);
    run.elapsed = numbers[RUN_TIME];
    run.limit = numbers[ASKED_TIME];
    run.cores = whole(numbers[PROCESSORS]);
    run.cpu = quantity_times(numbers[MEAN_CPU], run.cores);
    run.memory = memory_in_all(numbers[ASKED_MEMORY], run.cores);
    run.peak = memory_in_all(numbers[USED_MEMORY], run.cores);
    run.user = is_known(numbers[USER]) ? words[USER] : NULL;
    run.group = is_known(numbers[GROUP]) ? words[GROUP] : NULL;
    run.name = is_known(numbers[PROGRAM]) ? words[PROGRAM] : NULL;
    run.qos = is_known(numbers[QUEUE]) ? words[QUEUE] : NULL;
    run.partition = is_known(numbers[PARTITION]) ? words[PARTITION] : NULL;
    set_times(reading, &run, numbers, origin);
    reading_emit(reading, &run);
}

static void read_comment(reading_t *reading, char *comment, int64_t *origin)
{
    comment = g_strstrip(comment);
    if (!g_str_has_prefix(comment, START_HEADER))
        return;
    const char *value = g_strstrip(comment + strlen(START_HEADER));
    if (!parse_epoch(value, origin))
        reading_warn(reading, "UnixStartTime: \"%.40s\" is not a time", value);
    *origin = above_zero(*origin);
}

static bool read_log(reading_t *reading, G_GNUC_UNUSED GError **error)
{
    int64_t origin = UNKNOWN, numbers[FIELDS];
    char *words[FIELDS];

    for (char *line; (line = reading_next(reading));) {
        char *comment = strchr(line, ';');
        if (comment) {
            *comment = '\0';
            read_comment(reading, comment + 1, &origin);
        }
        size_t count = split_words(line, words, FIELDS);
        if (count == 0)
            continue;
        if (count < FIELDS) {
            reading_skip(reading, "it has %zu fields, not 18", count);
            continue;
        }
        size_t bad = parse_numbers(words, numbers);
        if (bad == FIELDS && !is_known(numbers[JOB]))
            bad = JOB;
        if (bad == FIELDS)
            read_job(reading, words, numbers, origin);
        else
            reading_skip(reading, "field %zu, \"%.40s\", is not a valid number", bad + 1, words[bad]);
    }
    return true;
}

static bool recognises(const char *line)
{
    g_autofree char *copy = g_strndup(line, 400);
    char *words[FIELDS];
    int64_t numbers[FIELDS];

    if (line[0] == ';')
        return strstr(line, START_HEADER) || strstr(line, "MaxJobs:");
    return split_words(copy, words, FIELDS) >= FIELDS && parse_numbers(words, numbers) == FIELDS;
}

const struct format swf_format = { .name = "swf", .recognises = recognises, .read = read_log };
