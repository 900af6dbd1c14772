#include "features/report/report_call.h"

#include "features/report/operations.h"

/* A midnight is given as its date, since the totals of a member's projects take that in the site's zone. */
static void set_bound(params_t *params, const char *name, zone_t *zone, int64_t instant)
{
    const int64_t day = zone_day(zone, instant);
    g_autoptr(GString) text = g_string_new(NULL);
    char date[DATE_SIZE];

    if (zone_instants(zone, day * DAY).first == instant) {
        date_write(day, date);
        g_string_append(text, date);
    } else {
        zone_append_time(zone, text, instant, true);
    }
    params_set(params, name, text->str);
}

table_t *report_call(const struct request *request, params_t *params, zone_t *zone, struct span window,
                     GError **error)
{
    g_autoptr(table_t) table = table_new();
    struct request inner = *request;

    set_bound(params, "since", zone, window.from);
    set_bound(params, "until", zone, window.until);
    inner.params = params;
    if (!operation_check(&report_operation, params, error) || !report_operation.run(&inner, table, error))
        return NULL;
    return g_steal_pointer(&table);
}

void report_pass_on(const params_t *from, params_t *to, const char *const *names)
{
    for (const char *const *name = names; *name; name++)
        if (params_has(from, *name))
            params_set(to, *name, params_get(from, *name));
}

static bool ask_within(const char *name, const params_t *question, table_t *rows, void *data, GError **error)
{
    const struct operation *const *operation = report_operations;
    g_autoptr(params_t) checked = params_copy(question);
    struct request inner = *(const struct request *)data;

    while (!g_str_equal((*operation)->name, name))
        operation++;
    inner.params = checked;
    return operation_check(*operation, checked, error) && (*operation)->run(&inner, rows, error);
}

struct endpoint report_endpoint(const struct request *request)
{
    return (struct endpoint){ .ask = ask_within, .data = (void *)request };
}
