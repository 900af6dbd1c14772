#include "features/report/classes.h"

#include "base/error.h"
#include "base/time_text.h"

#include <string.h>

const char *size_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    static const char *const sizes[] = {
        "1",         "2",         "3-4",        "5-8",         "9-16",        "17-32",
        "33-64",     "65-128",    "129-256",    "257-512",     "513-1024",    "1025-2048",
        "2049-4096", "4097-8192", "8193-16384", "16385-32768", "32769-65536", "65537-",
    };

    if (run->cores < 1)
        return NULL;
    size_t power = run->cores == 1 ? 0 : g_bit_storage((gulong)run->cores - 1);
    return sizes[MIN(power, G_N_ELEMENTS(sizes) - 1)];
}

/* Reads 8, 5-8 or 65-. */
static bool parse_range(const char *item, int64_t *least, int64_t *most)
{
    if (!scan_count(&item, least))
        return false;
    if (!*item) {
        *most = *least;
        return true;
    }
    if (!scan_char(&item, '-'))
        return false;
    *most = INT64_MAX;
    return !*item || parse_count(item, most);
}

bool has_size(const struct run *run, const char *item)
{
    int64_t least, most;

    return parse_range(item, &least, &most) && run->cores >= least && run->cores <= most;
}

bool check_size(const char *item, GError **error)
{
    int64_t least, most;

    if (!parse_range(item, &least, &most) || most < least)
        return fail(error, ERROR_USAGE, "\"%s\" is not a size; give cores as 8, 5-8 or 65-", item);
    return true;
}

const char *gpus_of(const struct run *run, const struct label_context *context)
{
    if (!is_known(run->gpus))
        return NULL;
    append_integer(g_string_truncate(context->buffer, 0), run->gpus, 1);
    return context->buffer->str;
}

bool has_gpus(const struct run *run, const char *item)
{
    int64_t least, most;

    return parse_range(item, &least, &most) && run->gpus >= least && run->gpus <= most;
}

bool check_gpus(const char *item, GError **error)
{
    int64_t least, most;

    if (!parse_range(item, &least, &most) || most < least)
        return fail(error, ERROR_USAGE, "\"%s\" is not a number of GPUs; give 0, 2, 1-4 or 8-", item);
    return true;
}

/* A class has the runs that lasted at least as long as its first bound, and less than its second. */
static const struct {
    const char *label;
    int64_t least; /* in seconds */
} lengths[] = {
    { "0-1m", 0 },     { "1m-10m", MINUTE },   { "10m-1h", 10 * MINUTE },
    { "1h-4h", HOUR }, { "4h-12h", 4 * HOUR }, { "12h-1d", 12 * HOUR },
    { "1d-3d", DAY },  { "3d-7d", 3 * DAY },   { "7d-", 7 * DAY },
};

/*
 * Returns the run time in milliseconds, or UNKNOWN. A resized job is counted with its last part, which may be
 * short, so a part takes in those before it.
 */
static int64_t length_ms(const struct run *run)
{
    const int64_t own = run_time(run);

    if (run->start == NEVER || run->state == STATE_PENDING || run->state == STATE_REVOKED || !is_known(own))
        return UNKNOWN;
    return is_known(run->first_start) ? own + MAX(run->start - run->first_start, 0) * 1000 : own;
}

const char *length_of(const struct run *run, G_GNUC_UNUSED const struct label_context *context)
{
    const int64_t length = length_ms(run);

    for (size_t i = G_N_ELEMENTS(lengths); i-- > 0;)
        if (length >= lengths[i].least * 1000)
            return lengths[i].label;
    return NULL;
}

/* Reads 1h-4h, -10m or 7d-, into milliseconds. */
static bool parse_length_range(const char *item, int64_t *least, int64_t *beyond)
{
    const char *dash = strchr(item, '-');

    if (!dash || g_str_equal(item, "-"))
        return false;
    g_autofree char *first = g_strndup(item, (size_t)(dash - item));
    *least = 0;
    *beyond = INT64_MAX;
    return (!*first || parse_interval(first, BARE_IS_REFUSED, least)) &&
           (!dash[1] || parse_interval(dash + 1, BARE_IS_REFUSED, beyond)) && *least < *beyond;
}

bool has_length(const struct run *run, const char *item)
{
    int64_t least, beyond;

    return parse_length_range(item, &least, &beyond) && length_ms(run) >= least && length_ms(run) < beyond;
}

bool check_length(const char *item, GError **error)
{
    int64_t least, beyond;

    if (!parse_length_range(item, &least, &beyond))
        return fail(error, ERROR_USAGE, "\"%s\" is not a range of run times; give 0-10m, 1h-4h or 7d-", item);
    return true;
}

static int64_t place_of_length(const char *label)
{
    size_t place = 0;

    while (place < G_N_ELEMENTS(lengths) && strcmp(lengths[place].label, label) != 0)
        place++;
    return (int64_t)place;
}

int compare_lengths(const char *a, const char *b)
{
    return compare_integers(place_of_length(a), place_of_length(b));
}
