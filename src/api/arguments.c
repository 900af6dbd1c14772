#include "api/arguments.h"

#include "base/time_text.h"
#include "base/zone.h"
#include "schedulers/history.h"

#include <time.h>

const char *given(const params_t *params, const char *name)
{
    const char *text = params_get(params, name);

    return text && *text ? text : NULL;
}

bool need(const params_t *params, const char *name, GError **error)
{
    return given(params, name) ||
           fail(error, ERROR_USAGE, "the %s is missing; --help shows how to give it", name);
}

static bool take(const params_t *params, const char *name, bool (*parse)(const char *text, int64_t *value),
                 const char *form, int64_t *value, GError **error)
{
    const char *text = params_get(params, name);

    return !text || parse(text, value) || fail(error, ERROR_USAGE, "%s: \"%s\" is not %s", name, text, form);
}

bool take_count(const params_t *params, const char *name, int64_t *count, GError **error)
{
    return take(params, name, parse_count, "a whole number", count, error);
}

bool take_amount(const params_t *params, const char *name, int64_t *amount, GError **error)
{
    return take(params, name, parse_amount, "an amount such as 5000 or 12.5, up to 100000000000", amount,
                error);
}

bool take_duration(const params_t *params, const char *name, int64_t *milliseconds, GError **error)
{
    return take(params, name, parse_long_duration, "[days-]H:MM:SS", milliseconds, error);
}

bool take_time_in(zone_t *zone, const params_t *params, const char *name, int64_t *instant, GError **error)
{
    const char *text = params_get(params, name);
    int64_t seconds;

    if (!text)
        return true;
    if (!parse_count(text, &seconds) || seconds < 10000) {
        g_autoptr(zone_t) own = zone ? NULL : zone_open(params_get(params, "tz"), error);
        if ((!zone && !own) || !parse_time(zone ? zone : own, text, time(NULL), TIME_SINCE, &seconds, error))
            return false;
    }
    *instant = CLAMP(seconds, 0, LAST_TIME);
    return true;
}

bool take_time(const params_t *params, const char *name, int64_t *instant, GError **error)
{
    return take_time_in(NULL, params, name, instant, error);
}

const struct project *take_project(const struct request *request, const char *name, GError **error)
{
    const char *text = params_get(request->params, name);
    const struct project *project =
        need(request->params, name, error) ? projects_get(request->store, text) : NULL;

    if (!project && text && *text)
        g_set_error(error, COREHOUR_ERROR, ERROR_FAILED,
                    "there is no project \"%s\"; `corehour project add` makes one", text);
    return project;
}

books_t *open_books(const struct request *request, bool writes)
{
    return books_open(request->store, request->config, request->caller.user, writes);
}

const struct history_source *take_scheduler(const params_t *params, GError **error)
{
    const char *name = given(params, "scheduler");
    const struct history_source *source = name ? history_source_named(name) : NULL;

    if (!source)
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE,
                    "the scheduler must be slurm, pbs, torque, gridengine or lsf");
    return source;
}
