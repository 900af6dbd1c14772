#include "schedulers/answers.h"

#include <string.h>
#include <time.h>

char *text_unless_none(const char *text)
{
    static const char *const nones[] = { "", "(null)", "None", "N/A", "_pbs_project_default", NULL };

    return text && !g_strv_contains(nones, text) ? g_strdup(text) : NULL;
}

int64_t count_or_unknown(const char *text)
{
    int64_t count;

    return text && parse_count(text, &count) ? count : UNKNOWN;
}

int64_t size_or_unknown(const char *text, int64_t unit)
{
    int64_t bytes;

    return text && parse_size(text, unit, &bytes) ? bytes : UNKNOWN;
}

int64_t duration_or_unknown(const char *text)
{
    int64_t milliseconds;

    return text && parse_duration(text, &milliseconds) ? milliseconds : UNKNOWN;
}

int64_t local_time_or_unknown(const char *text, const char *format)
{
    struct tm parts = { .tm_isdst = -1 };

    return text && strptime(text, format, &parts) ? MAX(mktime(&parts), UNKNOWN) : UNKNOWN;
}

int64_t utc_time_or_unknown(const char *text, const char *format)
{
    struct tm parts = { 0 };

    return text && strptime(text, format, &parts) ? MAX(timegm(&parts), UNKNOWN) : UNKNOWN;
}

char *listed_setting(const char *listing, const char *name)
{
    g_auto(GStrv) lines = g_strsplit(listing ? listing : "", "\n", -1);

    for (char **line = lines; *line; line++) {
        if (!g_str_has_prefix(g_strstrip(*line), name))
            continue;
        const char *rest = *line + strlen(name);
        if (*rest == ' ')
            return g_strdup(rest + strspn(rest, " ="));
    }
    return NULL;
}
