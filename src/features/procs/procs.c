#include "features/procs/procs.h"

#include "api/arguments.h"
#include "base/text.h"
#include "features/procs/filters.h"
#include "features/procs/selection.h"

const struct parameter procs_parameters[] = {
    { "by", "LIST",
      "any of host cluster user group command job project match, and one of day week month quarter year "
      "(default with --job: command; with --outside-jobs: user,host)" },
    { "list", NULL, "single processes, the last to end first" },
    { "fields", "LIST", "the columns to show", 'o', .aliases = { "format" } },
    { "sort", "FIELD", "rank by this field: figures downwards, names upwards (default cpu_seconds)" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "only the first N rows, in each period if there are periods and other dimensions" },
    { 0 },
};

int64_t column_place(const struct column *columns, const char *name)
{
    for (int64_t place = 0; columns[place].name; place++)
        if (g_ascii_strcasecmp(columns[place].name, name) == 0)
            return place;
    return UNKNOWN;
}

bool procs_need_store(const params_t *params)
{
    static const char *const lists[] = { "by", "fields", "sort" };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) names =
            text_split_list(params_has(params, lists[i]) ? params_get(params, lists[i]) : "");
        for (char **name = names; *name; name++)
            if (column_place(proc_dimensions, *name) >= BY_JOB || g_ascii_strcasecmp(*name, "ambiguous") == 0)
                return true;
    }
    return params_has(params, "list") || proc_filters_ask_of_jobs(params);
}

bool procs_find_needs(const params_t *params, struct pacct_needs *needs)
{
    g_auto(GStrv) names = text_split_list(params_has(params, "by") ? params_get(params, "by") : "");

    needs->commands = params_has(params, "command");
    needs->grain = LAST_TIME;
    needs->window = (struct span){ 0, LAST_TIME };
    for (char **name = names; *name; name++) {
        needs->commands |= column_place(proc_dimensions, *name) == BY_COMMAND;
        if (period_unit_named(*name) != PERIOD_NONE)
            needs->grain = EXPIRED_GRAIN;
    }
    return take_time(params, "since", &needs->window.from, NULL) &&
           take_time(params, "until", &needs->window.until, NULL);
}

bool procs_run(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    int64_t top = INT64_MAX;

    if (!take_count(params, "top", &top, error))
        return false;
    if (top == 0)
        return fail(error, ERROR_USAGE, "--top takes a number from 1 up");
    if (!params_has(params, "list"))
        return procs_sum(request, top, result, error);
    if (params_has(params, "by") || params_has(params, "sort") || params_has(params, "reverse"))
        return fail(
            error, ERROR_USAGE,
            "--list shows single processes in order of ending; it takes no --by, --sort or --reverse");
    return procs_list(request, top, result, error);
}

static void describe(table_t *description, const struct column *columns, const char *prefix)
{
    for (; columns->name; columns++) {
        g_autofree char *help = g_strconcat(prefix, columns->help, NULL);
        ADD_ROW(description, value_text(columns->name), value_text(help));
    }
}

void procs_describe_fields(table_t *description)
{
    describe(description, proc_dimensions, "");
    for (const char *const *name = period_names; *name; name++)
        ADD_ROW(description, value_text(*name), value_text("the period, in the zone of --tz"));
    describe(description, proc_measures, "");
    describe(description, proc_record_fields, "with --list: ");
}
