#include "logs/time_spellings.h"

#include <string.h>

#define MAX_NUMBERS 6
#define FILLERS " -/.,_"

/* What a text is made of, before it is known which number is which. */
struct parts {
    struct number {
        int value, digits;
    } numbers[MAX_NUMBERS]; /* but for those of a clock with colons */
    size_t count;
    bool has_dots; /* after the first number, as in 1.3.2025 */
    int month;     /* 0 unless it is named */
    int64_t clock;
    enum time_detail clock_detail; /* TIME_TO_THE_DAY if there is no clock */
    char half;                     /* 'a' or 'p' on a clock of twelve hours */
    bool has_offset;
    int64_t offset;
    char zone_name[8];
};

/* The zone database's common abbreviations, in minutes east of UTC. Some have several meanings. */
static const struct {
    const char *name;
    int minutes;
} zone_names[] = {
    { "z", 0 },      { "utc", 0 },    { "gmt", 0 },    { "wet", 0 },     { "west", 60 },   { "bst", 60 },
    { "cet", 60 },   { "cest", 120 }, { "eet", 120 },  { "eest", 180 },  { "sast", 120 },  { "msk", 180 },
    { "ist", 60 },   { "ist", 120 },  { "ist", 330 },  { "idt", 180 },   { "hkt", 480 },   { "jst", 540 },
    { "kst", 540 },  { "awst", 480 }, { "acst", 570 }, { "acdt", 630 },  { "aest", 600 },  { "aedt", 660 },
    { "nzst", 720 }, { "nzdt", 780 }, { "ast", -240 }, { "adt", -180 },  { "est", -300 },  { "edt", -240 },
    { "cst", -360 }, { "cst", 480 },  { "cdt", -300 }, { "mst", -420 },  { "mdt", -360 },  { "pst", -480 },
    { "pst", 480 },  { "pdt", -420 }, { "hst", -600 }, { "akst", -540 }, { "akdt", -480 },
};

/* Returns the number, from 1, of the name that begins with these three or more letters, or else 0. */
static int find_name(const char *word, const char *const *names)
{
    for (int i = 0; strlen(word) >= 3 && names[i]; i++)
        if (g_str_has_prefix(names[i], word))
            return i + 1;
    return 0;
}

static bool take_word(const char *word, struct parts *parts)
{
    static const char *const months[] = { "january",  "february", "march",  "april",     "may",
                                          "june",     "july",     "august", "september", "october",
                                          "november", "december", NULL };
    static const char *const days[] = { "monday", "tuesday", "wednesday", "thursday", "friday",   "saturday",
                                        "sunday", "ystday",  "yesterday", "today",    "tomorrow", NULL };
    static const char *const fillers[] = { "t", "at", "st", "nd", "rd", "th", NULL };

    if (!parts->month && find_name(word, months)) {
        parts->month = find_name(word, months);
        return true;
    }
    if (g_str_equal(word, "am") || g_str_equal(word, "pm")) {
        parts->half = *word;
        return true;
    }
    if (find_name(word, days) || g_strv_contains(fillers, word))
        return true;
    /* One other word, after some number, may name the zone. */
    if (parts->count == 0 || *parts->zone_name || strlen(word) >= sizeof parts->zone_name)
        return false;
    g_strlcpy(parts->zone_name, word, sizeof parts->zone_name);
    return true;
}

static bool scan_word(const char **cursor, struct parts *parts)
{
    char word[16];
    size_t length = 0;

    for (; g_ascii_isalpha((*cursor)[length]) && length + 1 < sizeof word; length++)
        word[length] = g_ascii_tolower((*cursor)[length]);
    *cursor += length;
    word[length] = '\0';
    return take_word(word, parts);
}

static bool scan_clock_part(const char **cursor, struct parts *parts)
{
    const char *start = *cursor;

    if (parts->clock_detail != TIME_TO_THE_DAY || !scan_clock(cursor, true, &parts->clock))
        return false;
    parts->clock_detail = *cursor - start > (int)strlen("HH:MM") ? TIME_TO_THE_SECOND : TIME_TO_THE_MINUTE;
    if (**cursor == '.' && parts->clock_detail == TIME_TO_THE_SECOND)
        *cursor += 1 + strspn(*cursor + 1, G_CSET_DIGITS);
    return true;
}

/* 20250301, 202503011000, 20250301100000 and the 100000 after a date are several numbers in one. */
static bool scan_numbers(const char **cursor, size_t digits, struct parts *parts)
{
    bool is_date = parts->count == 0 && (digits == 8 || digits == 12 || digits == 14);
    bool is_clock = parts->count == 3 && (digits == 4 || digits == 6);

    if (!is_date && !is_clock && digits > 4)
        return false;
    for (const char *end = *cursor + digits; *cursor < end; parts->count++) {
        if (parts->count == MAX_NUMBERS)
            return false;
        struct number *number = &parts->numbers[parts->count];
        if (is_date && parts->count == 0)
            number->digits = 4;
        else
            number->digits = is_date || is_clock ? 2 : (int)digits;
        scan_digits(cursor, number->digits, &number->value);
    }
    if (parts->count == 1 && **cursor == '.')
        parts->has_dots = true;
    return true;
}

static bool scan_part(const char **cursor, struct parts *parts)
{
    size_t digits = strspn(*cursor, G_CSET_DIGITS);
    bool is_past_clock = parts->clock_detail != TIME_TO_THE_DAY || parts->count == MAX_NUMBERS;
    const char *after_offset = *cursor;
    /* In 2025-03-01:10:00:00 the first colon follows the day. */
    bool lacks_day = parts->count == 2 && !parts->month && parts->numbers[0].digits == 4;

    if (digits > 0 && digits <= 2 && (*cursor)[digits] == ':' && !lacks_day)
        return scan_clock_part(cursor, parts);
    if (digits > 0)
        return scan_numbers(cursor, digits, parts);
    if (g_ascii_isalpha(**cursor))
        return scan_word(cursor, parts);
    /* Before the date is over, a minus sign only separates. */
    bool is_past_date = parts->count >= 3 || (parts->count > 0 && (parts->month || **cursor == '+'));
    if (is_past_clock && is_past_date && scan_utc_offset(&after_offset, &parts->offset)) {
        *cursor = after_offset;
        parts->has_offset = true;
        return true;
    }
    if (!strchr(FILLERS ":", **cursor))
        return false;
    ++*cursor;
    return true;
}

/* Numbers beyond those of the date are a clock, as in 2025-03-01_10-00-00. */
static bool settle_clock(struct parts *parts)
{
    size_t first = parts->month ? 2 : 3;

    if (parts->count > first) {
        const struct number *clock = &parts->numbers[first];
        size_t count = parts->count - first;
        if (parts->clock_detail != TIME_TO_THE_DAY || count < 2 || count > 3 || clock[0].value > 23 ||
            clock[1].value > 59 || clock[2].value > 59)
            return false;
        parts->clock = clock[0].value * HOUR + clock[1].value * MINUTE + clock[2].value;
        parts->clock_detail = count == 3 ? TIME_TO_THE_SECOND : TIME_TO_THE_MINUTE;
        parts->count = first;
    }
    if (!parts->half)
        return true;
    bool is_valid = parts->clock >= HOUR && parts->clock < 13 * HOUR;
    parts->clock = parts->clock % (12 * HOUR) + (parts->half == 'p' ? 12 * HOUR : 0);
    return is_valid;
}

static int full_year(struct number year)
{
    if (year.digits > 2)
        return year.value;
    return year.value + (year.value < 69 ? 2000 : 1900);
}

/* Returns false if the file's order of day and month is needed and not known. */
static bool find_date(const struct parts *parts, enum date_order order, struct date *date,
                      enum date_order *shows)
{
    const struct number *numbers = parts->numbers;
    int first = numbers[0].value, second = numbers[1].value;

    if (numbers[0].digits == 4) {
        if (parts->month)
            *date = (struct date){ .year = first, .month = parts->month, .day = second };
        else
            *date = (struct date){ .year = first, .month = second, .day = numbers[2].value };
        return true;
    }
    if (parts->month) {
        *date = (struct date){ .year = full_year(numbers[1]), .month = parts->month, .day = first };
        return true;
    }
    /* Everybody who writes dots puts the day first. But 25/03/01 may as well begin with the year. */
    bool may_begin_with_year = first > 12 && numbers[1].digits == 2 && numbers[2].digits == 2;
    if (parts->has_dots)
        order = ORDER_DAY_FIRST;
    else if ((first > 12) != (second > 12) && !may_begin_with_year)
        *shows = first > 12 ? ORDER_DAY_FIRST : ORDER_MONTH_FIRST;
    if (order == ORDER_OPEN)
        order = *shows;
    date->year = full_year(numbers[2]);
    date->month = order == ORDER_DAY_FIRST ? second : first;
    date->day = order == ORDER_DAY_FIRST ? first : second;
    return order != ORDER_OPEN || first == second;
}

/* Finds what a zone's abbreviation means. Of several meanings it takes the one that fits the user's zone. */
static bool find_offset(const char *name, zone_t *zone, int64_t wall, int64_t *offset)
{
    size_t meanings = 0;

    for (size_t i = 0; i < G_N_ELEMENTS(zone_names); i++) {
        if (strcmp(zone_names[i].name, name) != 0)
            continue;
        meanings++;
        *offset = zone_names[i].minutes * MINUTE;
        if (zone && zone_wall_time(zone, wall - *offset) == wall)
            return true;
    }
    return meanings == 1;
}

struct spelt_time time_spelling_read(const char *text, enum date_order order, zone_t *zone)
{
    struct parts parts = { .clock_detail = TIME_TO_THE_DAY };
    struct spelt_time spelt = { .detail = TIME_UNREADABLE };
    struct date date;

    for (const char *next = text; *next;)
        if (!scan_part(&next, &parts))
            return spelt;
    if (!settle_clock(&parts))
        return spelt;
    if (parts.count < (parts.month ? 2 : 3)) {
        bool is_time = parts.clock_detail != TIME_TO_THE_DAY || (parts.month && parts.count == 1);
        return (struct spelt_time){ .detail = is_time ? TIME_WITHOUT_YEAR : TIME_UNREADABLE };
    }
    bool is_settled = find_date(&parts, order, &date, &spelt.shows);
    if (!is_settled && date_is_valid((struct date){ date.year, MIN(date.month, date.day), 1 }))
        return (struct spelt_time){ .detail = TIME_OPEN_ORDER };
    if (!date_is_valid(date))
        return (struct spelt_time){ .detail = TIME_UNREADABLE };
    int64_t wall = date_to_days(date) * DAY + parts.clock;
    spelt.is_wall = !parts.has_offset && !*parts.zone_name;
    if (!spelt.is_wall && !parts.has_offset && !find_offset(parts.zone_name, zone, wall, &parts.offset))
        return (struct spelt_time){ .detail = TIME_OPEN_ZONE, .shows = spelt.shows };
    spelt.time = spelt.is_wall ? wall : wall - parts.offset;
    spelt.detail = parts.clock_detail;
    return spelt;
}

/* A spreadsheet takes a duration under a day for a time of day. */
static bool read_time_of_day(const char *text, int64_t *milliseconds)
{
    int64_t seconds;

    if (!scan_clock(&text, false, &seconds) || seconds < HOUR || seconds >= 13 * HOUR ||
        (strcmp(text, " AM") != 0 && strcmp(text, " PM") != 0))
        return false;
    *milliseconds = (seconds % (12 * HOUR) + (text[1] == 'P' ? 12 * HOUR : 0)) * 1000;
    return true;
}

static bool read_days_and_clock(const char *text, int64_t *milliseconds)
{
    int64_t days, rest = 0;

    if (!scan_count(&text, &days) || days > INT32_MAX || !g_str_has_prefix(text, " day"))
        return false;
    text += strlen(" day");
    text += strspn(text, "s, ");
    if (*text && !parse_long_duration(text, &rest))
        return false;
    *milliseconds = quantity_plus(days * DAY * 1000, rest);
    return true;
}

static bool read_units(const char *text, int64_t *milliseconds)
{
    static const char letters[] = "dhms";
    static const int64_t units[] = { DAY, HOUR, MINUTE, 1 };
    int64_t total = UNKNOWN, amount;

    scan_char(&text, 'P');
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        const char *next = text + strspn(text, "T ");
        if (!scan_scaled(&next, units[i] * 1000, &amount) || g_ascii_tolower(*next) != letters[i])
            continue;
        total = quantity_plus(total, amount);
        text = next + 1;
    }
    if (*text || !is_known(total))
        return false;
    *milliseconds = total;
    return true;
}

bool duration_spelling_read(const char *text, int64_t *milliseconds)
{
    return read_days_and_clock(text, milliseconds) || read_time_of_day(text, milliseconds) ||
           read_units(text, milliseconds);
}
