#include "schedulers/slurm/sacct/cell_values.h"

#include "logs/resaved.h"
#include "logs/wall_times.h"

#include <string.h>

void row_init(struct row *row, struct cell_style *style, zone_t *zone)
{
    row->style = style;
    row->zone = zone;
    run_init(&row->record);
    row->record.scheduler = SCHEDULER_SLURM;
    row->raw.job = UNKNOWN;
    row->raw.step = row->state = row->fault = NULL;
    row->walls = row->to_the_minute = row->to_the_day = row->yearless = NO_FIELDS;
    row->allocated = NULL;
    row->requested = row->gres = row->requested_gres = NULL;
    row->total_use = TRES_USAGE_UNKNOWN;
    row->core_ms = row->requested_memory = row->least_memory = row->rounded_energy = UNKNOWN;
    row->requested_per = 0;
}

static inline bool parse_whole(const char *text, const struct row *row, int64_t *number)
{
    const char *end = text;
    int64_t count;

    if (scan_count(&end, &count) && !*end) {
        *number = count;
        return true;
    }
    return resaved_parse_whole(text, row->style->separator == ';', number);
}

static bool read_id(char *text, const struct row *row, struct run *id)
{
    /* A tool that takes 12.1 for a number may write it as 12,1, and 100000 as 1e+05 or 100,000. */
    if (row->style->separator == ';' && !strchr(text, '['))
        g_strdelimit(text, ",", '.');
    if (slurm_parse_id(text, id))
        return true;
    id->step = NULL;
    return parse_whole(text, row, &id->job);
}

static bool read_state(const char *text, struct row *row)
{
    row->state = text;
    while (g_ascii_isalnum(*text) || (*text && strchr("_+ -", *text)))
        text++;
    return g_ascii_isalpha(*row->state) && !*text;
}

static bool read_spelt_time(const char *text, struct row *row, size_t field)
{
    const struct spelt_time spelt = time_spelling_read(text, row->style->date_order, row->zone);
    const fields_t bit = field_bit(field);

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
        row->walls |= spelt.is_wall ? bit : NO_FIELDS;
        row->to_the_minute |= spelt.detail == TIME_TO_THE_MINUTE ? bit : NO_FIELDS;
        row->to_the_day |= spelt.detail == TIME_TO_THE_DAY ? bit : NO_FIELDS;
    }
    return true;
}

static bool read_usual_time(const char *text, struct row *row, size_t field)
{
    struct known_time *known = field == NUMBER_INDEX(end) ? &row->style->known_end : &row->style->known_start;
    const bool has_usual_length = strlen(text) + 1 == sizeof known->text;
    fields_t walls = NO_FIELDS;

    if (has_usual_length && known->wall && memcmp(text, known->text, sizeof known->text) == 0) {
        row->record.numbers[field] = known->wall;
        row->walls |= field_bit(field);
        return true;
    }
    if (!wall_times_parse(text, &row->record, field, &walls))
        return false;
    if (has_usual_length && any_field(walls)) {
        memcpy(known->text, text, sizeof known->text);
        known->wall = row->record.numbers[field];
    }
    row->walls |= walls;
    return true;
}

static bool read_time(const char *text, struct row *row, size_t field)
{
    int64_t epoch;

    if (read_usual_time(text, row, field))
        return true;
    if (read_spelt_time(text, row, field))
        return true;
    if (!parse_whole(text, row, &epoch))
        return false;
    /* pandas may write milliseconds. */
    if (epoch >= LAST_TIME && epoch % 1000 == 0)
        epoch /= 1000;
    if (!is_plausible_epoch(epoch))
        return false;
    row->record.numbers[field] = epoch;
    return true;
}

/* sacct shows 1536 as 1.50K, but only where that is exact. */
static bool read_count(const char *text, const struct row *row, int64_t *number)
{
    int64_t count;

    if (parse_whole(text, row, number))
        return true;
    if (!g_str_has_suffix(text, "K") || !parse_size(text, 1, &count) || count % 256 != 0)
        return false;
    *number = count;
    return true;
}

/* A bare number is refused, since it is a spreadsheet's fraction of a day and not seconds. */
static bool parse_clock_time(const char *text, int64_t *milliseconds)
{
    if (strchr(text, ':') && parse_duration(text, milliseconds))
        return true;
    return strcmp(text, "INVALID") == 0 || duration_spelling_read(text, milliseconds);
}

/* sacct gives these their hours, so a spreadsheet has dropped either the hours or the seconds of 1:30. */
static bool parse_run_time(const char *text, struct row *row, int64_t *milliseconds)
{
    const char *colon = row->style->from_spreadsheet ? strchr(text, ':') : NULL;

    if (!colon || strpbrk(colon + 1, ":."))
        return parse_clock_time(text, milliseconds);
    row->fault = "is ambiguous: it may be hours and minutes, or minutes and seconds; save it as H:MM:SS";
    return false;
}

static bool parse_seconds(const char *text, const struct row *row, int64_t *milliseconds)
{
    int64_t seconds;

    if (!parse_whole(text, row, &seconds))
        return false;
    *milliseconds = quantity_times(seconds, 1000);
    return is_known(*milliseconds);
}

static bool parse_limit(const char *text, int64_t *milliseconds)
{
    return slurm_parse_limit(text, milliseconds) || duration_spelling_read(text, milliseconds);
}

static bool parse_minutes(const char *text, const struct row *row, int64_t *milliseconds)
{
    int64_t minutes;

    if (!parse_whole(text, row, &minutes))
        return parse_limit(text, milliseconds);
    *milliseconds = quantity_times(minutes, MINUTE * 1000);
    return true;
}

static bool read_allocated(const char *text, struct row *row)
{
    struct cell_style *style = row->style;

    if (strcmp(text, style->known[style->latest_known].text) != 0) {
        style->latest_known = !style->latest_known;
        struct known_tres *other = &style->known[style->latest_known];
        if (strcmp(text, other->text) != 0) {
            const size_t size = strlen(text) + 1;
            other->text[0] = '\0';
            if (!slurm_parse_tres(text, MIB, &other->tres))
                return false;
            if (size <= sizeof other->text)
                memcpy(other->text, text, size);
        }
    }
    row->allocated = &style->known[style->latest_known].tres;
    return true;
}

static bool read_use(const char *text, enum cell_type type, struct row *row)
{
    struct tres_usage use;

    if (!slurm_parse_usage(text, &use))
        return false;
    if (type == CELL_TOTAL_USE) {
        row->total_use = use;
    } else if (type == CELL_LEAST_USE) {
        row->least_memory = use.memory;
    } else {
        row->record.gpu_peak = use.gpu_use;
        row->record.gpu_memory = use.gpu_memory;
    }
    return true;
}

/* Unlike sizes, energy has units that are powers of 1000, and sacct rounds it to two decimals of them. */
static bool read_rounded_energy(const char *text, struct row *row)
{
    static const char units[] = "KMGTP";
    const char *letter = strchr(units, text[strlen(text) - 1]);
    int64_t unit = 1000;

    if (!letter)
        return parse_whole(text, row, &row->rounded_energy);
    /* Only Slurm's "no value" is so large. */
    if (*letter == 'P')
        return true;
    for (const char *smaller = units; smaller < letter; smaller++)
        unit *= 1000;
    int64_t joules;
    if (!scan_scaled(&text, unit, &joules) || strcmp(text, (const char[]){ *letter, '\0' }) != 0)
        return false;
    row->rounded_energy = joules;
    return true;
}

/* Older versions of Slurm write 4Gc for each core, and 4Gn for each node. */
static bool read_requested_memory(const char *text, struct row *row)
{
    const char *rest = text;
    int64_t bytes;

    /* This is Slurm's -1, which it shows for some jobs that have not started. */
    if (slurm_is_no_size(text))
        return true;
    if (!scan_size(&rest, MIB, &bytes))
        return false;
    if (*rest && strcmp(rest, "c") != 0 && strcmp(rest, "n") != 0)
        return false;
    row->requested_memory = bytes;
    row->requested_per = *rest;
    return true;
}

bool row_take_cell(struct row *row, enum cell_type type, size_t field, char *text)
{
    int64_t *number = &row->record.numbers[field];

    switch (type) {
    case CELL_UNUSED:
    case CELL_TEXT:
        return true;
    case CELL_ID:
        return read_id(text, row, &row->record);
    case CELL_RAW_ID:
        return read_id(text, row, &row->raw);
    case CELL_STATE:
        return read_state(text, row);
    case CELL_EXIT:
        return slurm_parse_exit(text, &row->record);
    case CELL_TIME:
        return read_time(text, row, field);
    case CELL_COUNT:
        return read_count(text, row, number);
    case CELL_SIZE:
        return parse_size(text, 1, number) || parse_whole(text, row, number) || slurm_is_no_size(text);
    case CELL_RUN_TIME:
        return parse_run_time(text, row, number);
    case CELL_DURATION:
        return parse_clock_time(text, number);
    case CELL_SECONDS:
        return parse_seconds(text, row, number);
    case CELL_LIMIT:
        return parse_limit(text, number);
    case CELL_MINUTES:
        return parse_minutes(text, row, number);
    case CELL_CORE_TIME:
        return parse_run_time(text, row, &row->core_ms);
    case CELL_CORE_SECONDS:
        return parse_seconds(text, row, &row->core_ms);
    case CELL_ALLOCATED:
        return read_allocated(text, row);
    case CELL_TOTAL_USE:
    case CELL_LEAST_USE:
    case CELL_PEAK_USE:
        return read_use(text, type, row);
    case CELL_REQUESTED:
        row->requested = text;
        return true;
    case CELL_GRES:
        row->gres = text;
        return true;
    case CELL_REQUESTED_GRES:
        row->requested_gres = text;
        return true;
    case CELL_ENERGY:
        return parse_whole(text, row, &row->record.energy) || slurm_is_no_size(text);
    case CELL_ROUNDED_ENERGY:
        return read_rounded_energy(text, row) || slurm_is_no_size(text);
    case CELL_REQUESTED_MEMORY:
        return read_requested_memory(text, row);
    }
    return false;
}
