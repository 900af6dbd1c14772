#include "schedulers/pbs/log.h"

#include "logs/reading.h"
#include "schedulers/answers.h"
#include "schedulers/pbs/held.h"
#include "schedulers/pbs/pairs.h"
#include "schedulers/pbs/reruns.h"
#include "schedulers/pbs/size.h"

#include <signal.h>
#include <string.h>

#define ID_OFFSET (PBS_STAMP_LENGTH + 3)
#define SIGNAL_BASE 256
#define JOULES_PER_KILOWATT_HOUR 3600000

struct reader {
    reading_t *reading;
    GString *record;
    const char *values[PBS_KEY_COUNT];
    struct pbs_description job;
    struct host_names hosts;
    GString *resources; /* the room for the run's */
    GHashTable *phases; /* a set of struct phase */
    struct pbs_reruns reruns;
};

/* The types of record: S a start, E an end and R a requeue. For c, u and e, see struct phase. */
static bool begins_phase(char type)
{
    return type == 'S' || type == 'c';
}

static bool ends_attempt(char type)
{
    return type == 'E' || type == 'R';
}

static bool recognises(const char *line)
{
    static const char shape[] = "00/00/0000 00:00:00;?;";

    /* A 0 stands for any digit, and the ? for the type. */
    for (size_t i = 0; shape[i]; i++) {
        bool fits = shape[i] == '0' ? g_ascii_isdigit(line[i]) : line[i] == shape[i] || shape[i] == '?';
        if (!line[i] || !fits)
            return false;
    }
    return true;
}

/* Skips the record because of this key's value, and returns false. */
static bool refuse(struct reader *reader, enum pbs_key key, const char *expected)
{
    reading_skip_for_value(reader->reading, pbs_keys[key], reader->values[key], expected);
    return false;
}

/* Reads 6, 6.server, 6[3].server, or old Torque's 6-3.server. The parent 6[] is left as a range. */
static bool parse_id(const char *id, struct run *run)
{
    if (!scan_count(&id, &run->job))
        return false;
    if (scan_char(&id, '[')) {
        if (!scan_count(&id, &run->task))
            run->id_form = ID_RANGE;
        if (!scan_char(&id, ']'))
            return false;
    } else if (scan_char(&id, '-') && !scan_count(&id, &run->task)) {
        return false;
    }
    return *id == '.' || *id == ';';
}

static bool read_time(struct reader *reader, enum pbs_key key, bool is_needed, int64_t *instant)
{
    const char *text = reader->values[key];

    if (!text && !is_needed)
        return true;
    if (text && parse_epoch(text, instant))
        return true;
    return refuse(reader, key, "a time in seconds since 1970");
}

/* A job that is run again keeps the etime of its first attempt. Torque has its own name for their count. */
static void read_eligible(const struct reader *reader, struct run *run)
{
    const char *count = reader->values[reader->values[PBS_RUN_COUNT] ? PBS_RUN_COUNT : PBS_START_COUNT];
    int64_t attempts;

    if (reader->values[PBS_ELIGIBLE] && parse_epoch(reader->values[PBS_ELIGIBLE], &run->eligible) && count &&
        parse_count(count, &attempts) && attempts > 1)
        run->weak |= NUMBER_BIT(eligible);
}

static bool read_times(struct reader *reader, struct run *run, char type)
{
    if (!read_time(reader, PBS_SUBMIT, false, &run->submit) ||
        !read_time(reader, PBS_START, !ends_attempt(type), &run->start) ||
        !read_time(reader, PBS_END, ends_attempt(type), &run->end))
        return false;
    read_eligible(reader, run);
    run->limit = duration_or_unknown(reader->values[PBS_LIMIT]);
    run->elapsed = duration_or_unknown(reader->values[PBS_USED_TIME]);
    if (reader->values[PBS_USED_TIME] && !is_known(run->elapsed))
        return refuse(reader, PBS_USED_TIME, "a duration");
    if (!run_has_started(run))
        run->start = run->elapsed > 0 ? UNKNOWN : NEVER;
    if (run->elapsed == 0 && run_has_started(run) && run->end > run->start + 5 * MINUTE)
        reading_warn(reader->reading, "resources_used.walltime is 0 though the job lasted minutes or more; "
                                      "such runs count as 0, as the scheduler says");
    return true;
}

/*
 * Only the records that begin a phase say how large the nodes are of a job that takes them whole. What the
 * others say is second best, and gives way in the store, since those may be in another day's log.
 */
static bool read_sizes(struct reader *reader, struct run *run, char type, fields_t *final_fields)
{
    if (!pbs_read_size(reader->values, &reader->hosts, run))
        return refuse(reader, PBS_HOSTS, "a list of hosts and slots");
    run->hosts = text_or_none(reader->hosts.list->str, NULL);
    const int64_t asked = run->cores;
    const bool is_whole = pbs_takes_whole_nodes(reader->values);
    if (begins_phase(type) && pbs_read_assigned(reader->values, run))
        *final_fields = is_whole || run->cores > asked || type == 'c' ? SIZE_FIELDS : NO_FIELDS;
    else if (is_whole)
        run->weak |= SIZE_FIELDS;
    else if (type == 'c')
        *final_fields = SIZE_FIELDS;
    return true;
}

static void read_resources(struct reader *reader, struct run *run)
{
    struct holdings holdings;

    holdings_begin(&holdings, &reader->reading->options->resources);
    pbs_gather(&reader->job, run, &holdings);
    holdings_give(&holdings, run, reader->resources);
    holdings_warn(&holdings, reader->reading);
}

/* Torque writes zero wherever nothing measures it. */
static int64_t count_joules(const char *const *values)
{
    int64_t joules = count_or_unknown(values[PBS_USED_JOULES]);

    if (values[PBS_USED_KILOWATT_HOURS])
        parse_scaled(values[PBS_USED_KILOWATT_HOURS], JOULES_PER_KILOWATT_HOUR, &joules);
    return above_zero(joules);
}

/* A job that ended before the first poll shows no memory and no CPU time. */
static void read_use(const struct reader *reader, struct run *run)
{
    int64_t memory = size_or_unknown(reader->values[PBS_USED_MEMORY], 1);

    run->peak = above_zero(memory);
    run->energy = count_joules(reader->values);
    run->max_vsize = above_zero(size_or_unknown(reader->values[PBS_USED_VMEM], 1));
    run->cpu = duration_or_unknown(reader->values[PBS_USED_CPU]);
    if (run->cpu == 0 && memory == 0)
        run->cpu = UNKNOWN;
}

static bool read_outcome(struct reader *reader, struct run *run)
{
    const char *text = reader->values[PBS_EXIT];
    int64_t status;

    run->state = STATE_ENDED;
    if (!text)
        return true;
    bool is_negative = scan_char(&text, '-');
    if (!parse_count(text, &status))
        return refuse(reader, PBS_EXIT, "a number");
    if (is_negative) {
        run->server_code = status;
        /* The two families number their reasons differently. Only Torque names the owner. */
        bool is_torque = reader->values[PBS_OWNER] != NULL;
        if (status == (is_torque ? 11 : 29))
            run->state = STATE_TIMEOUT;
        else
            run->state = status == (is_torque ? 10 : 27) ? STATE_OUT_OF_MEMORY : STATE_FAILED;
        return true;
    }
    run->exit_code = status < SIGNAL_BASE ? status : 0;
    run->signal = status < SIGNAL_BASE ? 0 : status % 128;
    run->state = status == 0 ? STATE_COMPLETED : STATE_FAILED;
    if (run->signal == SIGTERM)
        run->state = is_known(run->limit) && run_time(run) >= run->limit ? STATE_TIMEOUT : STATE_CANCELLED;
    return true;
}

/*
 * The latest phase of one attempt. A job that gives nodes back has phases. A `u` record ends one and a `c`
 * record begins the next. At the job's end an `e` record has the last phase's size, and the E record after it
 * has the first one's again. They become the parts of a resized job (model/resize.h).
 */
struct phase {
    int64_t job, task, start; /* these tell which attempt */
    int64_t began;            /* UNKNOWN if the log does not have the end of the phase before */
    int64_t cores, nodes, gpus, memory;
    char *hosts, *gpu_types, *resources;
};

static guint hash_attempt(const void *phase)
{
    return g_int64_hash(&((const struct phase *)phase)->job) +
           g_int64_hash(&((const struct phase *)phase)->task);
}

static gboolean are_one_attempt(const void *first, const void *second)
{
    const struct phase *a = first, *b = second;

    return a->job == b->job && a->task == b->task && a->start == b->start;
}

static void free_texts(struct phase *phase)
{
    g_free(phase->hosts);
    g_free(phase->gpu_types);
    g_free(phase->resources);
}

static void free_phase(void *phase)
{
    free_texts(phase);
    g_free(phase);
}

/* Where the phases before are in another log, the start is the job's until the store meets those. */
static void end_last_phase(const struct phase *phase, struct run *run)
{
    run->first_start = run->start;
    if (!is_known(phase->began))
        run->weak |= NUMBER_BIT(start);
    run->cores = phase->cores;
    run->nodes = phase->nodes;
    run->gpus = phase->gpus;
    run->memory = phase->memory;
    run->hosts = phase->hosts;
    run->gpu_types = phase->gpu_types;
    run->resources = phase->resources;
    /* Its start needs no change here, so the store cannot tell that it must yield to the phase's c record. */
    if (phase->began == run->start)
        run->weak |= SIZE_FIELDS;
}

/* A `u` record has no end of its own, and its run time is the whole job's so far. */
static bool end_phase(struct phase *phase, struct run *run)
{
    const int64_t began = phase->began;

    run->state = STATE_RESIZING;
    run->elapsed = MAX(run->elapsed, 0);
    run->end = run->start + run->elapsed / 1000;
    phase->began = run->end;
    /* Nodes that are given back one by one between two polls make phases that took no time. */
    return run->end > began;
}

/*
 * Takes each record of a log in turn, and makes it the part that it stands for. Returns false if it stands
 * for none. The run may borrow its texts until the next call.
 */
static bool make_part(GHashTable *phases, struct run *run, char type)
{
    const struct phase attempt = { .job = run->job, .task = run->task, .start = run->start };
    struct phase *phase = g_hash_table_lookup(phases, &attempt);

    if (ends_attempt(type)) {
        if (phase && is_known(phase->cores))
            end_last_phase(phase, run);
        return true;
    }
    if (type == 'S')
        return true;
    if (!run_has_started(run))
        return false;
    if (!phase) {
        phase = g_new(struct phase, 1);
        *phase = attempt;
        phase->began = phase->cores = UNKNOWN;
        g_hash_table_add(phases, phase);
    }
    if (type == 'u')
        return end_phase(phase, run);
    phase->cores = run->cores;
    phase->nodes = run->nodes;
    phase->gpus = run->gpus;
    phase->memory = run->memory;
    free_texts(phase);
    phase->hosts = g_strdup(run->hosts);
    phase->gpu_types = g_strdup(run->gpu_types);
    phase->resources = g_strdup(run->resources);
    if (type == 'e' || !is_known(phase->began))
        return false;
    run->first_start = run->start;
    run->start = phase->began;
    return true;
}

/* Cuts the record into its values. */
static void take_values(struct reader *reader, const struct pbs_pairs *pairs)
{
    for (size_t key = 0; key < PBS_KEY_COUNT; key++) {
        reader->values[key] = pairs->at[key].value;
        if (pairs->at[key].value)
            *pairs->at[key].end = '\0';
    }
    reader->job.values = reader->values;
    reader->job.other_count = pairs->other_count;
    for (size_t i = 0; i < pairs->other_count; i++) {
        *strchr(pairs->others[i].key, '=') = *pairs->others[i].at.end = '\0';
        reader->job.others[i] = (struct pbs_attribute){ pairs->others[i].key, pairs->others[i].at.value };
    }
}

static void read_run(struct reader *reader, const struct pbs_pairs *pairs, struct run *run, char type)
{
    fields_t final_fields = NO_FIELDS;

    take_values(reader, pairs);
    if (!read_times(reader, run, type) || !read_sizes(reader, run, type, &final_fields) ||
        !read_outcome(reader, run))
        return;
    read_resources(reader, run);
    if (type == 'S' && run_has_started(run))
        pbs_reruns_note_time(&reader->reruns, reader->record->str, run->start);
    if (type == 'E' && run->end > NEVER)
        pbs_reruns_note_time(&reader->reruns, reader->record->str, run->end);
    if (type != 'E')
        run->state = begins_phase(type) ? STATE_RUNNING : STATE_REQUEUED;
    if (ends_attempt(type))
        read_use(reader, run);
    if (!make_part(reader->phases, run, type))
        return;
    run->is_torque = reader->values[PBS_OWNER] ? 1 : UNKNOWN;
    if (type == 'S' && run->is_torque == 1 && run_has_started(run)) {
        run->log_offset = pbs_reruns_log_offset(&reader->reruns);
        final_fields |= NUMBER_BIT(log_offset);
    }
    run->user = text_or_none(reader->values[PBS_USER], NULL);
    run->group = text_or_none(reader->values[PBS_GROUP], NULL);
    run->account = text_or_none(reader->values[PBS_ACCOUNT], NULL);
    run->project = text_or_none(reader->values[PBS_PROJECT], "_pbs_project_default");
    run->name = text_or_none(reader->values[PBS_NAME], NULL);
    run->partition = text_or_none(reader->values[PBS_QUEUE], NULL);
    run->reservation = text_or_none(reader->values[PBS_RESERVATION], NULL);
    reading_emit_with_final(reader->reading, run, final_fields);
}

/* A line break in quoted text makes further lines, which this joins to the record until its quotes close. */
static enum pbs_verdict find_pairs_across_lines(struct reader *reader, size_t message,
                                                struct pbs_pairs *pairs)
{
    input_t *input = reader->reading->input;

    for (size_t joined = 0;; joined++) {
        enum pbs_verdict verdict = pbs_find_pairs(reader->record->str + message, pairs);
        if (verdict != PBS_OPEN_QUOTE || joined == MAX_RECORD_LINES || reader->record->len > MAX_LINE_LENGTH)
            return verdict;
        const char *line = input_line(input);
        if (!line)
            return verdict;
        if (recognises(line)) {
            input_unread(input);
            return verdict;
        }
        g_string_append_c(reader->record, '\n');
        g_string_append(reader->record, line);
    }
}

static void read_record(struct reader *reader, const char *line)
{
    char type = line[PBS_STAMP_LENGTH + 1];
    const char *id_end = strchr(line + ID_OFFSET, ';');
    bool is_run = begins_phase(type) || ends_attempt(type) || type == 'u' || type == 'e';
    struct pbs_pairs pairs;
    struct run run;

    run_init(&run);
    run.scheduler = SCHEDULER_PBS;
    if (!id_end || (is_run && !parse_id(line + ID_OFFSET, &run))) {
        reading_skip(reader->reading, "\"%.40s\" is not a job id", line + ID_OFFSET);
        return;
    }
    size_t message = (size_t)(id_end + 1 - line);
    g_string_assign(reader->record, line);
    g_strchomp(reader->record->str);
    g_string_truncate(reader->record, strlen(reader->record->str));
    enum pbs_verdict verdict = find_pairs_across_lines(reader, message, &pairs);
    if (!is_run || run.id_form == ID_RANGE)
        return;
    if (type == 'R' && reader->record->len == message && !input_ended_mid_line(reader->reading->input)) {
        pbs_reruns_add(&reader->reruns, reader->record->str, &run);
        return;
    }
    if (verdict == PBS_REPEATS)
        reading_warn(reader->reading,
                     "a key comes twice, perhaps from a user's text; the server's own was taken");
    if (verdict == PBS_AMBIGUOUS)
        reading_skip(reader->reading,
                     "ambiguous: a user's text imitates the log's keys, and the record can be "
                     "read in several ways");
    else if (verdict == PBS_OPEN_QUOTE)
        reading_skip(reader->reading, "a quote is not closed; it may be cut short");
    else
        read_run(reader, &pairs, &run, type);
    if (verdict == PBS_OPEN_QUOTE)
        reading_skip_suspect(reader->reading, "quoted text");
}

static bool read_log(reading_t *reading, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL), resources = g_string_new(NULL);
    g_autoptr(GHashTable) phases = g_hash_table_new_full(hash_attempt, are_one_attempt, free_phase, NULL);
    struct reader reader = { .reading = reading, .record = record, .resources = resources, .phases = phases };

    host_names_init(&reader.hosts);
    pbs_reruns_begin(&reader.reruns, reading);
    for (const char *line; (line = reading_next(reading));) {
        if (recognises(line))
            read_record(&reader, line);
        else
            reading_skip(reading, "it does not begin with a date, a time and a type of record");
    }
    pbs_reruns_finish(&reader.reruns);
    host_names_clear(&reader.hosts);
    return true;
}

const struct format pbs_format = { .name = "pbs", .recognises = recognises, .read = read_log };
