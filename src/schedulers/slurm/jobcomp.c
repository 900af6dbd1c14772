/* Reads the file of Slurm's jobcomp/filetxt, which has one line of Key=value for each run that ended. */
#include "logs/wall_times.h"
#include "schedulers/slurm/formats.h"
#include "schedulers/slurm/jobcomp_pairs.h"
#include "schedulers/slurm/values.h"

#include <string.h>

struct reader {
    reading_t *reading;
    GString *record;
    const char *values[KEY_COUNT];
    bool has_long_lines; /* a line has gone on after WorkDir, as in newer versions */
    bool lacks_year;
    int year, last_month; /* of the last end, where dates have no year */
    int64_t last_end;
};

/* `scontrol show job` looks much the same, but shows jobs that have not ended, and has its name first. */
static bool recognises(const char *line)
{
    const char *user = g_str_has_prefix(line, "JobId=") ? strstr(line, " UserId=") : NULL;

    return user && !g_strstr_len(line, user - line, " JobName=");
}

static bool refuse(struct reader *reader, enum jobcomp_key key, const char *expected)
{
    reading_skip_for_value(reader->reading, jobcomp_keys[key], reader->values[key], expected);
    return false;
}

static bool scan_yearless(const char *text, struct date *date, int64_t *clock)
{
    return scan_digits(&text, 2, &date->month) && scan_char(&text, '/') &&
           scan_digits(&text, 2, &date->day) && scan_char(&text, '-') && scan_clock(&text, false, clock) &&
           !*text;
}

/* The log is in order of ends, so a month far below the last one is in the next year. */
static int year_of(struct reader *reader, enum jobcomp_key key, int month)
{
    if (key != KEY_END)
        return month > reader->last_month ? reader->year - 1 : reader->year;
    if (reader->last_month && month > reader->last_month + 10)
        return reader->year - 1;
    if (month + 1 < reader->last_month)
        reader->year++;
    reader->last_month = month;
    return reader->year;
}

static bool read_time(struct reader *reader, enum jobcomp_key key, struct run *run, size_t field,
                      uint64_t *walls)
{
    const char *text = reader->values[key];
    struct date date;
    int64_t clock;

    if (!text || !*text) {
        if (key == KEY_START || key == KEY_END)
            return refuse(reader, key, "a time");
        return true;
    }
    if (!scan_yearless(text, &date, &clock)) {
        if (!wall_times_parse(text, run, field, walls))
            return refuse(reader, key, "a time");
        return true;
    }
    reader->lacks_year = !reader->year;
    if (reader->lacks_year)
        return false;
    date.year = year_of(reader, key, date.month);
    if (!date_is_valid(date) || date.year <= 1970)
        return refuse(reader, key, "a date in that year");
    run->numbers[field] = date_to_days(date) * DAY + clock;
    *walls |= field_bit(field);
    return true;
}

static bool read_times(struct reader *reader, struct run *run)
{
    uint64_t walls = 0;

    if (!read_time(reader, KEY_END, run, NUMBER_INDEX(end), &walls) ||
        !read_time(reader, KEY_START, run, NUMBER_INDEX(start), &walls) ||
        !read_time(reader, KEY_SUBMIT, run, NUMBER_INDEX(submit), &walls))
        return false;
    if (reader->values[KEY_ELIGIBLE])
        wall_times_parse(reader->values[KEY_ELIGIBLE], run, NUMBER_INDEX(eligible), &walls);
    if (reader->values[KEY_RUN_TIME] && !parse_duration(reader->values[KEY_RUN_TIME], &run->elapsed))
        return refuse(reader, KEY_RUN_TIME, "a duration");
    wall_times_settle(reader->reading, run, walls, reader->last_end);
    reader->last_end = run->end;
    if (!is_known(run->start))
        run->start = NEVER;
    /* After a resize, Slurm logs that moment as the start of the job's later attempts too. */
    if (run_has_started(run) && run->start < run->submit && run->submit <= run->eligible &&
        run->eligible <= run->end && !(run->weak & TIME_FIELDS) && !is_known(run->elapsed)) {
        run->start = run->eligible;
        run->weak |= NUMBER_BIT(start);
    }
    return true;
}

static int64_t number_of(const struct reader *reader, enum jobcomp_key key)
{
    int64_t number = UNKNOWN;

    if (reader->values[key])
        parse_count(reader->values[key], &number);
    return number;
}

static bool read_id(struct reader *reader, struct run *run)
{
    const char *rest = reader->values[KEY_JOB_ID];
    int64_t array = number_of(reader, KEY_ARRAY_JOB), leader = number_of(reader, KEY_HET_JOB);

    if (!rest || !scan_count(&rest, &run->job) || (*rest && *rest != '.'))
        return refuse(reader, KEY_JOB_ID, "a number");
    run->raw_id = run->job;
    /* Versions that name no cluster do not name arrays either. */
    run->id_form = reader->values[KEY_CLUSTER] ? ID_PLAIN : ID_RAW_ONLY;
    int64_t task = number_of(reader, array > 0 ? KEY_ARRAY_TASK : KEY_HET_OFFSET);
    if ((array > 0 || leader > 0) && is_known(task) && task < INT32_MAX) {
        run->job = array > 0 ? array : leader;
        run->task = task;
        run->id_form = array > 0 ? ID_ARRAY : ID_COMPONENT;
    }
    return true;
}

/* Cuts up name(number), and returns the name. */
static const char *read_owner(char *text, int64_t *number)
{
    char *bracket = text ? strrchr(text, '(') : NULL;

    if (bracket) {
        const char *digits = bracket + 1;
        scan_count(&digits, number);
        *bracket = '\0';
    }
    return text_or_none(text, "Unknown");
}

static void read_texts(struct reader *reader, struct run *run)
{
    run->user = read_owner((char *)reader->values[KEY_USER], &run->uid);
    run->group = read_owner((char *)reader->values[KEY_GROUP], &run->gid);
    run->name = text_or_none(reader->values[KEY_NAME], NULL);
    run->partition = text_or_none(reader->values[KEY_PARTITION], "(null)");
    run->hosts = text_or_none(reader->values[KEY_HOSTS], NULL);
    run->work_dir = text_or_none(reader->values[KEY_WORK_DIR], NULL);
    run->reservation = text_or_none(reader->values[KEY_RESERVATION], "(null)");
    run->account = text_or_none(reader->values[KEY_ACCOUNT], NULL);
    run->qos = text_or_none(reader->values[KEY_QOS], "(null)");
    run->wckey = text_or_none(reader->values[KEY_WCKEY], "(null)");
    run->cluster = text_or_none(reader->values[KEY_CLUSTER], "unknown");
}

static bool read_sizes(struct reader *reader, struct run *run)
{
    const char *tres_text = reader->values[KEY_TRES], *gres_text = reader->values[KEY_GRES];
    struct tres requested;

    run->cores = number_of(reader, KEY_CORES);
    run->nodes = number_of(reader, KEY_NODES);
    if (reader->values[KEY_CORES] && !is_known(run->cores))
        return refuse(reader, KEY_CORES, "a whole number");
    if (reader->values[KEY_LIMIT])
        slurm_parse_limit(reader->values[KEY_LIMIT], &run->limit);
    /* The log has what was requested, and a job that got more cores got more of the rest too. */
    if (tres_text && slurm_parse_tres(tres_text, MIB, &requested) && requested.cores == run->cores) {
        run->memory = requested.memory;
        run->gpus = requested.gpus;
    } else if (gres_text) {
        run->gpus = quantity_times(MAX(slurm_count_gres(gres_text), 0), run->nodes);
    }
    run->weak |= NUMBER_BIT(memory) | NUMBER_BIT(gpus);
    return true;
}

/* Every line has ended. One that says PENDING was requeued. */
static void read_state(struct reader *reader, struct run *run)
{
    run->state = reader->values[KEY_STATE] ? state_from_log(reader->values[KEY_STATE]) : STATE_UNRECOGNISED;
    if (!run_has_ended(run)) {
        run->state = run->state == STATE_PENDING ? STATE_REQUEUED : STATE_ENDED;
        run->weak |= NUMBER_BIT(state);
    }
    if (reader->values[KEY_EXIT])
        slurm_parse_exit(reader->values[KEY_EXIT], run);
    run->weak |= NUMBER_BIT(exit_code) | NUMBER_BIT(signal);
}

static void read_run(struct reader *reader, const struct jobcomp_pairs *pairs)
{
    struct run run;

    for (size_t key = 0; key < KEY_COUNT; key++) {
        reader->values[key] = pairs->at[key].value;
        if (pairs->at[key].value)
            *pairs->at[key].end = '\0';
    }
    run_init(&run);
    run.scheduler = SCHEDULER_SLURM;
    run.trust = TRUST_FORGEABLE;
    if (!read_id(reader, &run) || !read_times(reader, &run) || !read_sizes(reader, &run))
        return;
    read_texts(reader, &run);
    read_state(reader, &run);
    slurm_tidy(&run);
    reading_emit(reader->reading, &run);
}

static bool is_cut_short(const struct reader *reader, const struct jobcomp_pairs *pairs)
{
    if (pairs->open_text == KEY_WORK_DIR)
        return reader->has_long_lines;
    return pairs->open_text != KEY_COUNT;
}

/* Joins the lines that a line break in free text has made. Returns what jobcomp_find_pairs() does. */
static int gather(struct reader *reader, struct jobcomp_pairs *pairs)
{
    input_t *input = reader->reading->input;

    for (size_t joined = 0;; joined++) {
        int readings = jobcomp_find_pairs(reader->record->str, pairs);
        if (readings != 1 || pairs->open_text == KEY_COUNT || joined == MAX_RECORD_LINES ||
            reader->record->len > MAX_LINE_LENGTH)
            return readings;
        const char *line = input_line(input);
        if (!line)
            return readings;
        if (recognises(line) || (!*line && !is_cut_short(reader, pairs))) {
            input_unread(input);
            return readings;
        }
        g_string_append_c(reader->record, '\n');
        g_string_append(reader->record, line);
    }
}

static void read_record(struct reader *reader, const char *line)
{
    struct jobcomp_pairs pairs;

    g_strchomp(g_string_assign(reader->record, line)->str);
    g_string_truncate(reader->record, strlen(reader->record->str));
    int readings = gather(reader, &pairs);
    if (readings != 1) {
        reading_skip(reader->reading,
                     readings ? "ambiguous: free text imitates the log's keys, and the line can be read in "
                                "several ways; `sacct --json` has this job safely"
                              : "a key comes twice, or the times are missing");
    } else if (is_cut_short(reader, &pairs) || (reader->has_long_lines && !pairs.at[KEY_SUBMIT].value)) {
        reading_skip(reader->reading, "it is cut short");
        if (pairs.open_text == KEY_NAME)
            reading_skip_suspect(reader->reading, "job name");
    } else {
        if (pairs.at[KEY_RESERVATION].value && pairs.at[KEY_SUBMIT].value)
            reader->has_long_lines = true;
        read_run(reader, &pairs);
    }
}

static bool read_log(reading_t *reading, GError **error)
{
    g_autoptr(GString) record = g_string_new(NULL);
    struct reader reader = {
        .reading = reading, .record = record, .year = reading->options->year, .last_end = UNKNOWN
    };

    for (const char *line; (line = reading_next(reading));) {
        if (g_str_has_prefix(line, "JobId="))
            read_record(&reader, line);
        else
            reading_skip(reading, "it does not begin with JobId=");
        if (reader.lacks_year)
            return fail(error, ERROR_INPUT,
                        "its dates have no year; give the year in which the first job ended with --year");
    }
    return true;
}

const struct format jobcomp_format = { .name = "jobcomp", .recognises = recognises, .read = read_log };
