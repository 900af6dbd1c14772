#include "schedulers/slurm/sacct/columns.h"

#include "logs/resaved.h"
#include "logs/wall_times.h"
#include "schedulers/slurm/sacct/row.h"

#include <string.h>

typedef bool (*parse_fn)(char *text, struct row *row, size_t field);

struct sacct_column {
    const char *name;
    parse_fn parse; /* never given empty text; NULL if the column only has to be passed over */
    size_t field;
    const char *expected; /* set for the columns without which a record is not to be trusted */
    enum freedom freedom;
};

static bool parse_whole(const char *text, const struct row *row, int64_t *number)
{
    return parse_count(text, number) || resaved_parse_whole(text, row->layout->separator == ';', number);
}

static bool take_id(char *text, struct row *row, size_t is_raw)
{
    struct run *id = is_raw ? &row->raw : &row->record;

    /* A tool that takes 12.1 for a number may write it as 12,1, and 100000 as 1e+05 or 100,000. */
    if (row->layout->separator == ';' && !strchr(text, '['))
        g_strdelimit(text, ",", '.');
    if (slurm_parse_id(text, id))
        return true;
    id->step = NULL;
    return parse_whole(text, row, &id->job);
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

static bool take_spelt_time(const char *text, struct row *row, size_t field)
{
    const struct spelt_time spelt = time_spelling_read(text, row->layout->date_order, row->zone);
    const uint64_t bit = UINT64_C(1) << field;

    if (spelt.detail == TIME_OPEN_ORDER)
        row->fault = "is ambiguous: no date in the file shows which number is the day (a spreadsheet may "
                     "have rewritten it); save dates as YYYY-MM-DD, or export with SLURM_TIME_FORMAT unset";
    if (spelt.detail == TIME_OPEN_ZONE)
        row->fault = "is ambiguous: its zone's name has several meanings or none; name the zone with --tz, "
                     "or export with SLURM_TIME_FORMAT unset";
    if (spelt.detail < TIME_WITHOUT_YEAR)
        return false;
    if (spelt.detail == TIME_WITHOUT_YEAR) {
        row->record.numbers[field] = UNKNOWN;
        row->yearless |= bit;
    } else if (spelt.time < DAY) {
        row->record.numbers[field] = NEVER; /* zero, printed in some zone */
    } else {
        row->record.numbers[field] = spelt.time;
        row->walls |= spelt.is_wall ? bit : 0;
        row->to_the_minute |= spelt.detail == TIME_TO_THE_MINUTE ? bit : 0;
        row->to_the_day |= spelt.detail == TIME_TO_THE_DAY ? bit : 0;
    }
    return true;
}

static bool take_time(char *text, struct row *row, size_t field)
{
    int64_t epoch;

    if (wall_times_parse(text, &row->record, field, &row->walls) || take_spelt_time(text, row, field))
        return true;
    if (!parse_whole(text, row, &epoch))
        return false;
    epoch /= epoch >= LAST_TIME && epoch % 1000 == 0 ? 1000 : 1; /* pandas may write milliseconds */
    row->record.numbers[field] = epoch;
    return is_plausible_epoch(epoch);
}

/* sacct shows 1536 as 1.50K, but only where that is exact. */
static bool take_count(char *text, struct row *row, size_t field)
{
    int64_t count;

    if (parse_whole(text, row, &row->record.numbers[field]))
        return true;
    if (!g_str_has_suffix(text, "K") || !parse_size(text, 1, &count) || count % 256 != 0)
        return false;
    row->record.numbers[field] = count;
    return true;
}

/* A bare number here is a spreadsheet's fraction of a day, not seconds. */
static bool parse_clock_time(const char *text, int64_t *milliseconds)
{
    return (strchr(text, ':') && parse_duration(text, milliseconds)) || strcmp(text, "INVALID") == 0 ||
           duration_spelling_read(text, milliseconds);
}

/* sacct gives these their hours, so a spreadsheet has dropped either the hours or the seconds of 1:30. */
static bool parse_run_time(const char *text, struct row *row, int64_t *milliseconds)
{
    const char *colon = row->layout->from_spreadsheet ? strchr(text, ':') : NULL;

    if (!colon || strpbrk(colon + 1, ":."))
        return parse_clock_time(text, milliseconds);
    row->fault = "is ambiguous: it may be hours and minutes, or minutes and seconds; save it as H:MM:SS";
    return false;
}

static bool take_run_time(char *text, struct row *row, size_t field)
{
    return parse_run_time(text, row, &row->record.numbers[field]);
}

static bool take_duration(char *text, struct row *row, size_t field)
{
    return parse_clock_time(text, &row->record.numbers[field]);
}

static bool parse_seconds(const char *text, const struct row *row, int64_t *milliseconds)
{
    int64_t seconds;

    return parse_whole(text, row, &seconds) && is_known(*milliseconds = quantity_times(seconds, 1000));
}

static bool take_seconds(char *text, struct row *row, size_t field)
{
    return parse_seconds(text, row, &row->record.numbers[field]);
}

static bool take_core_time(char *text, struct row *row, size_t is_raw)
{
    return is_raw ? parse_seconds(text, row, &row->core_ms) : parse_run_time(text, row, &row->core_ms);
}

static bool take_size(char *text, struct row *row, size_t field)
{
    int64_t *size = &row->record.numbers[field];

    return parse_size(text, 1, size) || parse_whole(text, row, size) || slurm_is_no_size(text);
}

static bool take_limit(char *text, struct row *row, size_t field)
{
    return slurm_parse_limit(text, &row->record.numbers[field]) ||
           duration_spelling_read(text, &row->record.numbers[field]);
}

static bool take_minutes(char *text, struct row *row, size_t field)
{
    int64_t minutes;

    if (!parse_whole(text, row, &minutes))
        return take_limit(text, row, field);
    row->record.numbers[field] = quantity_times(minutes, MINUTE * 1000);
    return true;
}

static bool take_exit(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    return slurm_parse_exit(text, &row->record);
}

static bool take_tres(char *text, struct row *row, size_t is_usage)
{
    struct sacct_layout *layout = row->layout;

    if (is_usage)
        return slurm_parse_tres(text, 1, &row->used);
    if (strcmp(text, layout->last_tres_text) == 0) {
        row->allocated = layout->last_tres;
        return true;
    }
    if (!slurm_parse_tres(text, MIB, &row->allocated))
        return false;
    if (strlen(text) < sizeof layout->last_tres_text) {
        memcpy(layout->last_tres_text, text, strlen(text) + 1);
        layout->last_tres = row->allocated;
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

static bool take_least_memory(char *text, struct row *row, G_GNUC_UNUSED size_t field)
{
    struct tres least;

    if (!slurm_parse_tres(text, 1, &least))
        return false;
    row->least_memory = least.memory;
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
    if (slurm_is_no_size(text))
        return true;
    if (!scan_size(&rest, MIB, &bytes) || (*rest && (rest[1] || !strchr("cn", *rest))))
        return false;
    row->requested_memory = bytes;
    row->requested_per = *rest;
    return true;
}

#define NUMBER(field) NUMBER_INDEX(field)
#define TEXT(field) take_text, TEXT_INDEX(field)
#define AN_ID "an id such as 12, 12_3 or 12.batch"
#define A_DURATION "[days-]HH:MM:SS"
#define A_TIME "a date and time (SLURM_TIME_FORMAT or a spreadsheet may have rewritten it)"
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
    { "Submit", take_time, NUMBER(submit), A_TIME },
    { "Eligible", take_time, NUMBER(eligible) },
    { "Start", take_time, NUMBER(start), A_TIME },
    { "End", take_time, NUMBER(end), A_TIME },
    { "Elapsed", take_run_time, NUMBER(elapsed), A_DURATION },
    { "ElapsedRaw", take_seconds, NUMBER(elapsed), "whole seconds" },
    { "Suspended", take_duration, NUMBER(suspended) },
    { "Timelimit", take_limit, NUMBER(limit) },
    { "TimelimitRaw", take_minutes, NUMBER(limit) },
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
    { "TRESUsageInMin", take_least_memory },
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

    *layout = (struct sacct_layout){ .count = MIN(count, MAX_COLUMNS), .trust = TRUST_SAFE };
    for (size_t i = 0; i < layout->count; i++) {
        const struct sacct_column *column = layout->columns[i] = column_named(names[i]);
        known += column != NULL;
        if (can_forge_rows(column))
            layout->trust = TRUST_FORGEABLE;
        if (column && column->parse == take_time && layout->time_count < G_N_ELEMENTS(layout->time_columns))
            layout->time_columns[layout->time_count++] = i;
    }
    return known;
}

size_t sacct_layout_find(const struct sacct_layout *layout, const char *name)
{
    size_t place = 0;

    while (place < layout->count &&
           !(layout->columns[place] && g_str_equal(layout->columns[place]->name, name)))
        place++;
    return place;
}

bool sacct_layout_learn_order(struct sacct_layout *layout, char *const *cells)
{
    bool is_open = false;

    for (size_t i = 0; i < layout->time_count && layout->date_order == ORDER_OPEN; i++) {
        const char *cell = cells[layout->time_columns[i]];
        int year;
        if (scan_digits(&cell, 4, &year))
            continue;
        struct spelt_time spelt = time_spelling_read(cell, ORDER_OPEN, NULL);
        layout->date_order = spelt.shows;
        is_open |= spelt.detail == TIME_OPEN_ORDER;
    }
    return is_open;
}

enum freedom sacct_layout_freedom(const struct sacct_layout *layout, size_t place)
{
    const struct sacct_column *column = layout->columns[place];
    bool may_be_list = layout->separator == ',' && column && column->parse == take_text;

    if (may_be_list && column->field == TEXT_INDEX(hosts))
        return TEXT_FREE;
    if (may_be_list && column->field == TEXT_INDEX(partition))
        return TEXT_SELDOM_FREE;
    return sacct_column_freedom(column);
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

void row_init(struct row *row, struct sacct_layout *layout, zone_t *zone)
{
    row->layout = layout;
    row->zone = zone;
    run_init(&row->record);
    row->record.scheduler = SCHEDULER_SLURM;
    row->record.trust = layout->trust;
    row->raw.job = UNKNOWN;
    row->raw.step = row->state = row->fault = NULL;
    row->walls = row->to_the_minute = row->to_the_day = row->yearless = 0;
    row->allocated = row->used = TRES_UNKNOWN;
    row->core_ms = row->gres_gpus = row->requested_memory = row->least_memory = UNKNOWN;
    row->requested_per = 0;
}

bool sacct_layout_accepts(struct sacct_layout *layout, size_t place, const char *text)
{
    const struct sacct_column *column = layout->columns[place];
    struct row row;

    if (!column || !column->parse || !*text || resaved_is_missing(text))
        return !column || column->parse != take_id;
    if (column->parse == take_state)
        return state_from_log(text) != STATE_UNRECOGNISED;
    g_autofree char *copy = g_strdup(text);
    row_init(&row, layout, NULL);
    /* A value that is only ambiguous is still in the right column. */
    return (column->freedom != TEXT_FIXED || !strchr(text, '\n')) &&
           (column->parse(copy, &row, column->field) || (column->parse == take_time && row.fault));
}

bool sacct_layout_accepts_as_one(struct sacct_layout *layout, size_t place, const char *text)
{
    const parse_fn parse = layout->columns[place] ? layout->columns[place]->parse : NULL;

    if (parse == take_time) {
        struct spelt_time spelt = time_spelling_read(text, layout->date_order, NULL);
        return spelt.detail == TIME_TO_THE_SECOND && spelt.is_wall;
    }
    return (parse == take_run_time || parse == take_duration || parse == take_limit || parse == take_exit ||
            parse == take_core_time) &&
           strchr(text, ':') && sacct_layout_accepts(layout, place, text);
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
static bool excuse_cell(reading_t *reading, const struct sacct_column *column, const char *text,
                        const char *fault)
{
    if (resaved_is_missing(text) || slurm_is_no_size(text))
        return true;
    if (!column->expected)
        reading_warn_about(reading, column, "%s: \"%.60s\" cannot be read; such values count as unknown",
                           column->name, text);
    else if (fault)
        reading_skip(reading, "%s: \"%.60s\" %s", column->name, text, fault);
    else
        reading_skip_for_value(reading, column->name, text, column->expected);
    return !column->expected;
}

/* Unlike the other words for nothing, "nan" is also a name that people have. */
static bool is_missing_name(const struct sacct_column *column, const char *text)
{
    return column->parse == take_text && column->freedom != TEXT_FREE && resaved_is_missing(text) &&
           strcmp(text, "nan") != 0;
}

bool row_read_cells(struct row *row, reading_t *reading, char **cells, const bool *is_cut)
{
    const struct sacct_layout *layout = row->layout;

    for (size_t i = 0, count = layout->count; i < count; i++) {
        const struct sacct_column *column = layout->columns[i];
        if (!column || !column->parse || !*cells[i] ||
            (layout->from_spreadsheet && is_missing_name(column, cells[i])))
            continue;
        if (is_cut && is_cut[i]) {
            if (!take_cut_cell(reading, column, cells[i], row))
                return false;
        } else if (!column->parse(cells[i], row, column->field) &&
                   !excuse_cell(reading, column, cells[i], g_steal_pointer(&row->fault))) {
            return false;
        }
    }
    return true;
}
