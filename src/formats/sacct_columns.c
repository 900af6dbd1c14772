#include "formats/sacct_columns.h"

#include "formats/slurm.h"
#include "formats/wall_times.h"

#include <string.h>

/* A row's values, before those that stand in for others are weighed up. */
struct row {
    struct run record;
    struct run raw; /* JobIDRaw */
    uint64_t walls;
    const char *state;
    struct tres allocated, used;
    struct last_allocation *last_allocation; /* optional */
    int64_t core_ms, gres_gpus, requested_memory;
    char requested_per; /* 'c'ore, 'n'ode, or 0 for the job */
};

typedef bool (*parse_fn)(char *text, struct row *row, size_t field);

struct sacct_column {
    const char *name;
    parse_fn parse; /* never given empty text; NULL if the column only has to be passed over */
    size_t field;
    const char *expected; /* set for the columns without which a record is not to be trusted */
    enum freedom freedom;
};

static bool take_id(char *text, struct row *row, size_t is_raw)
{
    return slurm_parse_id(text, is_raw ? &row->raw : &row->record);
}

static bool take_text(char *text, struct row *row, size_t field)
{
    row->record.texts[field] = text;
    return true;
}

static bool take_state(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    row->state = text;
    while (g_ascii_isalnum(*text) || (*text && strchr("_+ -", *text)))
        text++;
    return g_ascii_isalpha(*row->state) && !*text;
}

static bool take_time(char *text, struct row *row, size_t field)
{
    return wall_times_parse(text, &row->record, field, &row->walls);
}

/* Tools that hold a column as fractions write 3 as 3.0. */
static bool parse_whole(const char *text, int64_t *count)
{
    int64_t whole;

    if (!scan_count(&text, &whole) || (*text && strcmp(text, ".0") != 0))
        return false;
    *count = whole;
    return true;
}

/* sacct shows 1536 as 1.50K, but only where that is exact. */
static bool take_count(char *text, struct row *row, size_t field)
{
    int64_t count;

    if (parse_whole(text, &row->record.numbers[field]))
        return true;
    if (!g_str_has_suffix(text, "K") || !parse_size(text, 1, &count) || count % 256 != 0)
        return false;
    row->record.numbers[field] = count;
    return true;
}

/* A bare number here is a spreadsheet's fraction of a day, not seconds. */
static bool parse_clock_time(const char *text, int64_t *milliseconds)
{
    return strcmp(text, "INVALID") == 0 || (strchr(text, ':') && parse_duration(text, milliseconds));
}

static bool take_duration(char *text, struct row *row, size_t field)
{
    return parse_clock_time(text, &row->record.numbers[field]);
}

static bool parse_seconds(const char *text, int64_t *milliseconds)
{
    int64_t seconds;

    return parse_whole(text, &seconds) && is_known(*milliseconds = quantity_times(seconds, 1000));
}

static bool take_seconds(char *text, struct row *row, size_t field)
{
    return parse_seconds(text, &row->record.numbers[field]);
}

static bool take_core_time(char *text, struct row *row, size_t is_raw)
{
    return is_raw ? parse_seconds(text, &row->core_ms) : parse_clock_time(text, &row->core_ms);
}

static bool take_size(char *text, struct row *row, size_t field)
{
    return parse_size(text, 1, &row->record.numbers[field]) || g_str_has_suffix(text, "?");
}

static bool take_limit(char *text, struct row *row, size_t field)
{
    return slurm_parse_limit(text, &row->record.numbers[field]);
}

static bool take_exit(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    return slurm_parse_exit(text, &row->record);
}

static bool take_tres(char *text, struct row *row, size_t is_usage)
{
    struct last_allocation *last = row->last_allocation;

    if (is_usage)
        return slurm_parse_tres(text, 1, &row->used);
    if (last && strcmp(text, last->text) == 0) {
        row->allocated = last->tres;
        return true;
    }
    if (!slurm_parse_tres(text, MIB, &row->allocated))
        return false;
    if (last && strlen(text) < sizeof last->text) {
        memcpy(last->text, text, strlen(text) + 1);
        last->tres = row->allocated;
    }
    return true;
}

static bool take_gpu_peak(char *text, struct row *row, size_t field)
{
    struct tres most;

    if (!slurm_parse_tres(text, 1, &most))
        return false;
    row->record.numbers[field] = most.gpu_use;
    return true;
}

static bool take_gres(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    row->gres_gpus = slurm_count_gres(text);
    return true;
}

static bool take_requested_memory(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    const char *rest = text;
    int64_t bytes;

    /* This is Slurm's -1, which it shows for some jobs that have not started. */
    if (g_str_has_prefix(text, "18446744073709551616"))
        return true;
    if (!scan_size(&rest, MIB, &bytes) || (*rest && (rest[1] || !strchr("cn?", *rest))))
        return false;
    row->requested_memory = *rest == '?' ? UNKNOWN : bytes;
    row->requested_per = *rest;
    return true;
}

#define NUMBER(field) NUMBER_INDEX(field)
#define TEXT(field) take_text, TEXT_INDEX(field)
#define AN_ID "an id such as 12, 12_3 or 12.batch"
#define A_DURATION "[days-]HH:MM:SS"
#define A_COUNT "a whole number"

static const struct sacct_column columns[] = {
    { "JobID", take_id, false, AN_ID },
    { "JobIDRaw", take_id, true, AN_ID },
    { "Cluster", TEXT(cluster), "" },
    { "User", TEXT(user), "" },
    { "Group", TEXT(group), "" },
    { "UID", take_count, NUMBER(uid) },
    { "GID", take_count, NUMBER(gid) },
    { "Account", TEXT(account), "", TEXT_SELDOM_FREE },
    { "WCKey", TEXT(wckey), "", TEXT_SELDOM_FREE },
    { "Partition", TEXT(partition), "" },
    { "QOS", TEXT(qos), "" },
    { "State", take_state, 0, "a state such as COMPLETED" },
    { "ExitCode", take_exit },
    { "Submit", take_time, NUMBER(submit), TIME_HINT },
    { "Eligible", take_time, NUMBER(eligible) },
    { "Start", take_time, NUMBER(start), TIME_HINT },
    { "End", take_time, NUMBER(end), TIME_HINT },
    { "Elapsed", take_duration, NUMBER(elapsed), A_DURATION },
    { "ElapsedRaw", take_seconds, NUMBER(elapsed), "whole seconds" },
    { "Suspended", take_duration, NUMBER(suspended) },
    { "Timelimit", take_limit, NUMBER(limit) },
    { "TimelimitRaw", take_limit, NUMBER(limit) },
    { "AllocCPUS", take_count, NUMBER(cores), A_COUNT },
    { "NCPUS", take_count, NUMBER(cores), A_COUNT },
    { "NNodes", take_count, NUMBER(nodes) },
    { "AllocNodes", take_count, NUMBER(nodes) },
    { "NTasks", take_count, NUMBER(tasks) },
    { "AllocTRES", take_tres, false, "a list such as cpu=2,mem=4G" },
    { "AllocGRES", take_gres },
    { "ReqMem", take_requested_memory },
    { "CPUTime", take_core_time, false },
    { "CPUTimeRAW", take_core_time, true },
    { "TotalCPU", take_duration, NUMBER(cpu) },
    { "UserCPU", take_duration, NUMBER(user_cpu) },
    { "SystemCPU", take_duration, NUMBER(system_cpu) },
    { "MaxRSS", take_size, NUMBER(max_rss) },
    { "MaxVMSize", take_size, NUMBER(max_vsize) },
    { "MaxPages", take_size, NUMBER(major_faults) },
    { "TRESUsageInTot", take_tres, true },
    { "TRESUsageInMax", take_gpu_peak, NUMBER(gpu_peak) },
    { "NodeList", TEXT(hosts) },
    { "Reservation", TEXT(reservation), NULL, TEXT_SELDOM_FREE },
    { "JobName", TEXT(name), NULL, TEXT_FREE },
    { "Comment", TEXT(comment), NULL, TEXT_FREE },
    { "WorkDir", TEXT(work_dir), NULL, TEXT_FREE },
    { "SubmitLine", .freedom = TEXT_FREE },
    { "Constraints", .freedom = TEXT_FREE },
    { "Container", .freedom = TEXT_FREE },
    { "Extra", .freedom = TEXT_FREE },
    { "Licenses", .freedom = TEXT_FREE },
    { "StdIn", .freedom = TEXT_FREE },
    { "StdOut", .freedom = TEXT_FREE },
    { "StdErr", .freedom = TEXT_FREE },
    { "AdminComment", .freedom = TEXT_SELDOM_FREE },
    { "SystemComment", .freedom = TEXT_SELDOM_FREE },
    { "McsLabel", .freedom = TEXT_SELDOM_FREE },
};

/* "Job ID", "job_id" and "JobID%20" are all JobID. */
static const struct sacct_column *column_named(const char *name)
{
    char letters[32];
    size_t length = 0;

    for (; *name && *name != '%' && length + 1 < sizeof letters; name++)
        if (!strchr(" \t_", *name))
            letters[length++] = *name;
    letters[length] = '\0';
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++)
        if (g_ascii_strcasecmp(columns[i].name, letters) == 0)
            return &columns[i];
    return NULL;
}

/* Slurm takes any WCKey unless a site enforces them. The other seldom free texts are chosen by its staff. */
static bool can_forge_rows(const struct sacct_column *column)
{
    return column && (column->freedom == TEXT_FREE || strcmp(column->name, "WCKey") == 0);
}

size_t sacct_layout_set(struct sacct_layout *layout, char *const *names, size_t count)
{
    size_t known = 0;

    layout->count = MIN(count, MAX_COLUMNS);
    layout->last_job = UNKNOWN;
    layout->last_allocation.text[0] = '\0';
    layout->trust = TRUST_SAFE;
    for (size_t i = 0; i < layout->count; i++) {
        layout->columns[i] = column_named(names[i]);
        known += layout->columns[i] != NULL;
        if (can_forge_rows(layout->columns[i]))
            layout->trust = TRUST_FORGEABLE;
    }
    return known;
}

static bool has(const struct sacct_layout *layout, const char *name)
{
    for (size_t i = 0; i < layout->count; i++)
        if (layout->columns[i] && strcmp(layout->columns[i]->name, name) == 0)
            return true;
    return false;
}

void sacct_layout_review(const struct sacct_layout *layout, reading_t *reading)
{
    if (!has(layout, "State") && !has(layout, "End"))
        reading_warn(reading, "there is no State or End column, so every job is taken to have ended");
    if (!has(layout, "JobID") && !has(layout, "JobIDRaw"))
        reading_warn(reading, "there is no JobID column, so every row %sis taken to be a job",
                     has(layout, "User") ? "with a user " : "");
}

enum freedom sacct_column_freedom(const struct sacct_column *column)
{
    return column ? column->freedom : TEXT_FIXED;
}

bool sacct_column_is_billed(const struct sacct_column *column)
{
    return column && column->expected;
}

const char *sacct_column_name(const struct sacct_column *column)
{
    return column->name;
}

static void row_init(struct row *row)
{
    static const struct tres unknown = { UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN };

    run_init(&row->record);
    row->record.scheduler = SCHEDULER_SLURM;
    row->raw.job = UNKNOWN;
    row->raw.step = row->state = NULL;
    row->walls = 0;
    row->last_allocation = NULL;
    row->allocated = row->used = unknown;
    row->core_ms = row->gres_gpus = row->requested_memory = UNKNOWN;
    row->requested_per = 0;
}

bool sacct_column_accepts(const struct sacct_column *column, const char *text)
{
    struct row row;

    if (!column || !column->parse || !*text)
        return !column || column->parse != take_id;
    if (column->parse == take_state)
        return state_from_log(text) != STATE_UNRECOGNISED;
    g_autofree char *copy = g_strdup(text);
    row_init(&row);
    return (column->freedom != TEXT_FIXED || !strchr(text, '\n')) && column->parse(copy, &row, column->field);
}

/* What is left of a cut value serves only where it cannot be mistaken for another. */
static bool salvage_cut_cell(const struct sacct_column *column, char *text, struct row *row)
{
    const char *dot = strchr(text, '.');

    if (column->parse == take_text) {
        row->record.weak |= UINT64_C(1) << (FIRST_TEXT_BIT + column->field);
        return take_text(g_str_has_prefix(text, "None assi") ? "None assigned" : text, row, column->field);
    }
    if (column->parse == take_id && (strchr(text, '[') || (dot && !g_ascii_isdigit(dot[1])))) {
        struct run *id = column->field ? &row->raw : &row->record;
        bool is_taken = slurm_parse_id(text, id);
        if (is_taken && id->step && strchr("be", id->step[0]))
            id->step = id->step[0] == 'b' ? "batch" : "extern";
        return is_taken;
    }
    if (column->parse == take_state)
        return take_state(text, row, 0);
    return column->parse == take_tres || !column->expected;
}

static bool take_cut_cell(reading_t *reading, const struct sacct_column *column, char *text, struct row *row)
{
    if (column->parse != take_state)
        reading_warn_about(reading, column->name,
                           "sacct cut the %s short (\"%s\"); `sacct -P` writes whole values", column->name,
                           text);
    if (salvage_cut_cell(column, text, row))
        return true;
    reading_skip(reading, "sacct cut the %s short (\"%s\"); export with `sacct -P`", column->name, text);
    return false;
}

/* Reports a cell that cannot be read. True if the row can do without it. */
static bool excuse_cell(reading_t *reading, const struct sacct_column *column, const char *text)
{
    if (column->expected)
        reading_skip_for_value(reading, column->name, text, column->expected);
    else
        reading_warn_about(reading, column, "%s: \"%.60s\" cannot be read; such values count as unknown",
                           column->name, text);
    return !column->expected;
}

/* A spreadsheet turns step 12.0 into the number 12. Unlike a job, a step has no user or partition. */
static bool is_ownerless(const struct sacct_layout *layout, const struct run *record)
{
    return !record->user && !record->partition && (has(layout, "User") || has(layout, "Partition"));
}

static bool settle_id(struct sacct_layout *layout, reading_t *reading, struct row *row)
{
    struct run *record = &row->record;

    if (!is_known(record->job) && is_known(row->raw.job)) {
        record->job = row->raw.job;
        record->step = row->raw.step;
        record->id_form = ID_RAW_ONLY;
    }
    record->raw_id = row->raw.job;
    if (!is_known(record->job) && (has(layout, "JobID") || has(layout, "JobIDRaw"))) {
        reading_skip(reading, "its JobID is empty");
        return false;
    }
    if (!is_known(record->job)) {
        bool is_step = is_ownerless(layout, record) && is_known(layout->last_job);
        record->id_form = ID_NONE;
        record->job = is_step ? layout->last_job : (int64_t)reading->line;
        return !is_step;
    }
    if (!record->step && layout->from_spreadsheet && is_ownerless(layout, record)) {
        if (record->job != layout->last_job || record->task != layout->last_task) {
            reading_skip(reading,
                         "ambiguous: it has no user, so it may be a step whose \".0\" a spreadsheet dropped");
            return false;
        }
        record->step = "0";
    }
    return true;
}

static void settle_sizes(struct row *row)
{
    struct run *record = &row->record;

    if (!is_known(record->cores))
        record->cores = row->allocated.cores;
    if (!is_known(record->nodes))
        record->nodes = row->allocated.nodes;
    if (!is_known(record->cores) && is_known(row->core_ms) && run_time(record) > 0 &&
        row->core_ms % run_time(record) == 0)
        record->cores = row->core_ms / run_time(record);
    if (!is_known(record->elapsed) && is_known(row->core_ms) && record->cores > 0)
        record->elapsed = row->core_ms / record->cores;
    /* Older sites did not track GPUs as a resource of their own. */
    record->gpus = row->allocated.gpus > 0 ? row->allocated.gpus : MAX(row->allocated.gpus, row->gres_gpus);
    record->peak = row->used.memory;
    record->memory = row->allocated.memory;
    if (is_known(record->memory) || !is_known(row->requested_memory) || record->step)
        return;
    int64_t times = row->requested_per == 'c' ? record->cores : row->requested_per == 'n' ? record->nodes : 1;
    record->memory = quantity_times(row->requested_memory, times);
    record->weak |= NUMBER_BIT(memory);
}

static bool settle_state(const struct sacct_layout *layout, reading_t *reading, struct row *row)
{
    struct run *record = &row->record;

    if (row->state) {
        reading_set_state(reading, record, row->state);
    } else if (has(layout, "State") && !record->step) {
        reading_skip(reading, "its State is empty");
        return false;
    } else if (record->end > NEVER || !has(layout, "End")) {
        record->state = STATE_ENDED;
        record->weak |= NUMBER_BIT(state);
    } else {
        record->state = run_has_started(record) || record->elapsed > 0 ? STATE_RUNNING : STATE_PENDING;
    }
    if (run_has_ended(record) && !is_known(record->start) && record->elapsed <= 0 && has(layout, "Start"))
        record->start = NEVER;
    return true;
}

void sacct_read_row(struct sacct_layout *layout, reading_t *reading, char **cells, const bool *is_cut)
{
    struct row row;

    row_init(&row);
    row.last_allocation = &layout->last_allocation;
    row.record.trust = layout->trust;
    for (size_t i = 0, count = layout->count; i < count; i++) {
        const struct sacct_column *column = layout->columns[i];
        if (!column || !column->parse || !*cells[i])
            continue;
        if (is_cut && is_cut[i]
                ? !take_cut_cell(reading, column, cells[i], &row)
                : !column->parse(cells[i], &row, column->field) && !excuse_cell(reading, column, cells[i]))
            return;
    }
    if (!settle_id(layout, reading, &row) || !settle_state(layout, reading, &row))
        return;
    wall_times_settle(reading, &row.record, row.walls, UNKNOWN);
    settle_sizes(&row);
    slurm_tidy(&row.record);
    if (!row.record.step) {
        layout->last_job = row.record.job;
        layout->last_task = row.record.task;
    }
    reading_emit(reading, &row.record);
}
