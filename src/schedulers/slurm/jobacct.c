/*
 * Reads Slurm's old jobacct.log, whose records are words in a fixed order. Layout A names its types of
 * record, and layout B numbers them.
 */
#include "schedulers/answers.h"
#include "schedulers/slurm/formats.h"
#include "schedulers/slurm/values.h"

#include <string.h>

#define MAX_WORDS 64
#define RESIZING_FLAG 8192 /* in a numbered state */
#define BATCH_STEP INT64_C(4294967294)
#define EXTERN_STEP INT64_C(4294967295)

/* The types of record in layout B. */
enum { TYPE_START, TYPE_STEP, TYPE_SUSPENSION, TYPE_END };

/* What later records of a job that has not ended need from earlier ones. */
struct open_job {
    int64_t job, submit; /* the key */
    int64_t start, resized_at, suspended_at, suspended_seconds;
};

struct reader {
    reading_t *reading;
    GHashTable *open_jobs;
    char *words[MAX_WORDS];
    size_t count;
    size_t bad_word; /* the first that was not what it should be; MAX_WORDS if none */
    char step_name[24];
};

static int64_t optional_number(const struct reader *reader, size_t index)
{
    return index < reader->count ? count_or_unknown(reader->words[index]) : UNKNOWN;
}

/* Returns a number that must be there. If not, it notes the bad word so that the record is skipped. */
static int64_t number(struct reader *reader, size_t index)
{
    int64_t value = optional_number(reader, index);

    if (!is_known(value))
        reader->bad_word = MIN(reader->bad_word, index);
    return MAX(value, 0);
}

static int64_t instant(struct reader *reader, size_t index)
{
    int64_t value = number(reader, index);

    if (is_plausible_epoch(value))
        return value;
    reader->bad_word = MIN(reader->bad_word, index);
    return NEVER;
}

/* Returns the milliseconds of two words: seconds, and then microseconds that may exceed a second. */
static int64_t cpu_time(struct reader *reader, size_t index)
{
    return quantity_plus(quantity_times(number(reader, index), 1000), number(reader, index + 1) / 1000);
}

/* Both layouts have these in a row: exit code, tasks, CPUs, elapsed, three CPU times, rusage. */
static void read_step(struct reader *reader, struct run *step, size_t exit_index)
{
    int64_t id = optional_number(reader, 9);

    g_strlcpy(reader->step_name, reader->words[9], sizeof reader->step_name);
    if (id == BATCH_STEP || strcmp(reader->words[9], "-2") == 0)
        step->step = "batch";
    else if (id == EXTERN_STEP)
        step->step = "extern";
    else
        step->step = reader->step_name;
    step->exit_code = optional_number(reader, exit_index);
    /* Some versions write the wait status. */
    if (step->exit_code > 255)
        set_wait_status(step, step->exit_code);
    step->tasks = number(reader, exit_index + 1);
    step->cores = number(reader, exit_index + 2);
    step->elapsed = quantity_times(number(reader, exit_index + 3), 1000);
    step->cpu = cpu_time(reader, exit_index + 4);
    step->user_cpu = cpu_time(reader, exit_index + 6);
    step->system_cpu = cpu_time(reader, exit_index + 8);
    step->minor_faults = optional_number(reader, exit_index + 14);
    step->major_faults = optional_number(reader, exit_index + 15);
}

static int64_t kilobytes(const struct reader *reader, size_t index)
{
    return quantity_times(optional_number(reader, index), KIB);
}

/* Returns the instant of YYYYMMDDhhmmss in UTC. */
static int64_t packed_time(struct reader *reader, size_t index)
{
    const char *text = reader->words[index];
    struct date date;
    int hour, minute, second;

    if (scan_digits(&text, 4, &date.year) && scan_digits(&text, 2, &date.month) &&
        scan_digits(&text, 2, &date.day) && scan_digits(&text, 2, &hour) && scan_digits(&text, 2, &minute) &&
        scan_digits(&text, 2, &second) && !*text && date_is_valid(date) && date.year > 1970)
        return date_to_days(date) * DAY + hour * HOUR + minute * MINUTE + second;
    reader->bad_word = MIN(reader->bad_word, index);
    return NEVER;
}

static void set_lettered_state(struct reader *reader, struct run *record, const char *letters)
{
    record->state = state_from_person(letters);
    if (record->state == STATE_UNRECOGNISED)
        reading_set_state(reader->reading, record, letters);
}

static bool has_fields(struct reader *reader, size_t least, size_t most)
{
    if (reader->count >= least && reader->count <= most)
        return true;
    reading_skip(reader->reading, "a record of its type does not have %zu fields", reader->count);
    return false;
}

/* This and read_layout_b() return false if the record was skipped. */
static bool read_layout_a(struct reader *reader, struct run *record)
{
    const char *type = reader->words[6], *owner = reader->words[4];
    int64_t start = instant(reader, 3);

    if (scan_count(&owner, &record->uid) && scan_char(&owner, '.'))
        scan_count(&owner, &record->gid);
    record->start = start;
    if (number(reader, 8) != (int64_t)reader->count) {
        reading_skip(reader->reading, "it has %zu fields but declares %.20s", reader->count,
                     reader->words[8]);
        return false;
    }
    if (strcmp(type, "JOB_START") == 0) {
        if (!has_fields(reader, 16, 16))
            return false;
        record->state = STATE_RUNNING;
        record->uid = number(reader, 9);
        record->gid = number(reader, 10);
        record->name = reader->words[11];
        record->cores = number(reader, 14);
        record->hosts = reader->words[15];
    } else if (strcmp(type, "JOB_STEP") == 0) {
        if (!has_fields(reader, 38, 38))
            return false;
        read_step(reader, record, 12);
        set_lettered_state(reader, record, reader->words[11]);
        record->end = packed_time(reader, 10);
        record->start = MAX(record->end - record->elapsed / 1000, start);
        record->max_vsize = kilobytes(reader, 36);
        record->max_rss = kilobytes(reader, 37);
    } else if (strcmp(type, "JOB_TERMINATED") == 0) {
        if (!has_fields(reader, 12, 12))
            return false;
        record->elapsed = quantity_times(number(reader, 9), 1000);
        record->end = packed_time(reader, 10);
        set_lettered_state(reader, record, reader->words[11]);
        /* The record itself says that the job has ended, even while it is still COMPLETING. */
        record->state = MAX(record->state, STATE_ENDED);
    } else {
        reading_skip(reader->reading, "\"%.30s\" is not a type of record", type);
        return false;
    }
    return true;
}

static enum run_state numbered_state(int64_t code)
{
    static const enum run_state states[] = {
        STATE_PENDING,   STATE_RUNNING,   STATE_SUSPENDED, STATE_COMPLETED,
        STATE_CANCELLED, STATE_FAILED,    STATE_TIMEOUT,   STATE_NODE_FAIL,
        STATE_PREEMPTED, STATE_BOOT_FAIL, STATE_DEADLINE,  STATE_OUT_OF_MEMORY,
    };

    if (code & RESIZING_FLAG)
        return STATE_RESIZING;
    return (size_t)(code & 0xff) < G_N_ELEMENTS(states) ? states[code & 0xff] : STATE_ENDED;
}

static guint hash_job(const void *key)
{
    return (guint)((const struct open_job *)key)->job;
}

static gboolean is_same_job(const void *a, const void *b)
{
    return memcmp(a, b, offsetof(struct open_job, start)) == 0;
}

static struct open_job *open_job(struct reader *reader, const struct run *record)
{
    struct open_job fresh = { .job = record->job,
                              .submit = record->submit,
                              .start = UNKNOWN,
                              .resized_at = UNKNOWN,
                              .suspended_at = UNKNOWN };
    struct open_job *job = g_hash_table_lookup(reader->open_jobs, &fresh);

    if (!job) {
        job = g_new(struct open_job, 1);
        *job = fresh;
        g_hash_table_add(reader->open_jobs, job);
    }
    return job;
}

static void read_start(struct reader *reader, struct run *run, int64_t time)
{
    struct open_job *job = open_job(reader, run);

    run->state = STATE_RUNNING;
    run->name = reader->words[9];
    run->cores = number(reader, 12);
    run->hosts = reader->words[13];
    run->account = reader->count > 14 ? reader->words[14] : NULL;
    run->start = MAX(time, job->resized_at);
    if (run->start != job->start)
        job->suspended_seconds = 0;
    job->start = run->start;
}

static void end_suspension(struct open_job *job, int64_t time)
{
    if (is_known(job->suspended_at))
        job->suspended_seconds += MAX(time - job->suspended_at, 0);
    job->suspended_at = UNKNOWN;
}

/* The record's own count of seconds is of no use: one timer served all jobs. */
static void read_suspension(struct reader *reader, struct run *run, int64_t time)
{
    struct open_job *job = open_job(reader, run);

    const bool resumes = numbered_state(number(reader, 10)) != STATE_SUSPENDED;
    if (resumes && !is_known(job->suspended_at))
        reading_warn(reader->reading,
                     "a job resumes here whose suspension began in another file, so that time "
                     "counts as run time; join the files with cat, oldest first, and import that");
    if (resumes)
        end_suspension(job, time);
    else if (!is_known(job->suspended_at))
        job->suspended_at = time;
    run->state = STATE_RUNNING;
    run->start = job->start;
    run->suspended = quantity_times(job->suspended_seconds, 1000);
}

/* Its elapsed time takes in suspensions, so it gives the start, and the run time is left to be worked out. */
static void read_end(struct reader *reader, struct run *run, int64_t time)
{
    struct open_job *job = open_job(reader, run);
    enum run_state state = numbered_state(number(reader, 10));

    run->state = state == STATE_PENDING ? STATE_REQUEUED : MAX(state, STATE_ENDED);
    run->end = time;
    run->start = MAX(time - number(reader, 9), NEVER);
    if (is_known(optional_number(reader, 12)))
        set_wait_status(run, optional_number(reader, 12));
    end_suspension(job, time);
    if (job->suspended_seconds > 0)
        run->suspended = quantity_times(job->suspended_seconds, 1000);
    if (run->state == STATE_RESIZING)
        job->resized_at = time;
    else
        g_hash_table_remove(reader->open_jobs, job);
}

static bool read_layout_b(struct reader *reader, struct run *record)
{
    int64_t time = instant(reader, 3);
    int64_t type = optional_number(reader, 8);

    record->submit = instant(reader, 2);
    record->uid = number(reader, 4);
    record->gid = optional_number(reader, 5);
    if (type == TYPE_START) {
        if (!has_fields(reader, 14, 15))
            return false;
        read_start(reader, record, time);
    } else if (type == TYPE_STEP) {
        if (!has_fields(reader, 49, MAX_WORDS))
            return false;
        read_step(reader, record, 11);
        record->state = numbered_state(number(reader, 10));
        record->start = MAX(time - record->elapsed / 1000, NEVER);
        record->end = time;
        record->max_vsize = kilobytes(reader, 35);
        record->max_rss = kilobytes(reader, 38);
        record->name = reader->words[47];
        record->hosts = text_or_none(reader->words[48], "(null)");
    } else if (type == TYPE_SUSPENSION) {
        if (!has_fields(reader, 11, 11))
            return false;
        read_suspension(reader, record, time);
    } else if (type == TYPE_END) {
        if (!has_fields(reader, 11, 13))
            return false;
        read_end(reader, record, time);
    } else {
        reading_skip(reader->reading, "\"%.30s\" is not a type of record", reader->words[8]);
        return false;
    }
    return true;
}

static void read_record(struct reader *reader)
{
    struct run record;

    run_init(&record);
    record.scheduler = SCHEDULER_OLD_SLURM;
    reader->bad_word = MAX_WORDS;
    record.job = number(reader, 0);
    record.partition = text_or_none(reader->words[1], "(null)");
    bool is_layout_a = g_str_has_prefix(reader->words[6], "JOB_");
    bool is_read = is_layout_a ? read_layout_a(reader, &record) : read_layout_b(reader, &record);
    if (!is_read)
        return;
    if (reader->bad_word < MAX_WORDS) {
        reading_skip(reader->reading, "field %zu, \"%.30s\", is not a valid number or time",
                     reader->bad_word + 1, reader->words[reader->bad_word]);
        return;
    }
    slurm_tidy(&record);
    reading_emit(reader->reading, &record);
}

static bool recognises(const char *line)
{
    g_autofree char *copy = g_strndup(line, 400);
    char *words[9];
    int64_t value;

    return split_words(copy, words, 9) >= 11 && parse_count(words[0], &value) &&
           parse_count(words[2], &value) && parse_epoch(words[3], &value) &&
           (g_str_has_prefix(words[6], "JOB_") || strcmp(words[7], "-") == 0);
}

static bool read_log(reading_t *reading, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GHashTable) open_jobs = g_hash_table_new_full(hash_job, is_same_job, g_free, NULL);
    struct reader reader = { .reading = reading, .open_jobs = open_jobs };

    for (char *line; (line = reading_next(reading));) {
        reader.count = split_words(line, reader.words, MAX_WORDS);
        if (reader.count < 11 || reader.count > MAX_WORDS)
            reading_skip(reading, "no record has %zu fields", reader.count);
        else
            read_record(&reader);
    }
    return true;
}

const struct format jobacct_format = { .name = "jobacct", .recognises = recognises, .read = read_log };
