#include "features/billing/months.h"

#include "base/money.h"
#include "features/projects/visibility.h"
#include "store/ledger.h"

#include <time.h>

/* Here a month is a number, which counts from January of the year 0. */

static int number_of_day(int64_t day)
{
    const struct date date = date_from_days(day);

    return date.year * 12 + date.month - 1;
}

static int64_t first_day_of(int number)
{
    return date_to_days((struct date){ number / 12, number % 12 + 1, 1 });
}

static bool parse_month(const char *text, int *number)
{
    int year = 0, month = 0;

    if (!scan_digits(&text, 4, &year) || !scan_char(&text, '-') || !scan_digits(&text, 2, &month) || *text)
        return false;
    *number = year * 12 + month - 1;
    return year >= 1970 && date_is_valid((struct date){ year, month, 1 });
}

static int number_of(const struct closing *month)
{
    int number = 0;

    parse_month(month->month, &number);
    return number;
}

int64_t month_first_day(const struct closing *month)
{
    return first_day_of(number_of(month));
}

int64_t month_last_day(const struct closing *month)
{
    return first_day_of(number_of(month) + 1) - 1;
}

static struct closing open_month(const config_t *config, zone_t *zone, int number)
{
    const char *value = config_get(config, "bank", "credit_value");
    const char *currency = config_get(config, "bank", "currency");
    struct closing month = {
        .span = { MAX(zone_instants(zone, first_day_of(number) * DAY).first, 0),
                  zone_instants(zone, first_day_of(number + 1) * DAY).first },
        .last_rename = INT64_MAX,
        .credit_value = CREDIT_VALUE_UNIT,
        .currency = currency ? currency : NO_CURRENCY,
        .site_name = config_get(config, "bank", "site_name"),
        .site_address = config_get(config, "bank", "site_address"),
        .remark = config_get(config, "bank", "invoice_remark"),
    };

    if (value)
        parse_credit_value(value, &month.credit_value);
    g_snprintf(month.month, sizeof month.month, "%04d-%02d", number / 12, number % 12 + 1);
    return month;
}

bool month_take(const struct request *request, struct closing *month, GError **error)
{
    g_autoptr(zone_t) zone = site_zone(request);
    g_autofree char *text = g_strstrip(g_strdup(params_get(request->params, "month")));
    const int present = number_of_day(zone_day(zone, time(NULL)));
    int number = present - 1;

    if (g_ascii_strcasecmp(text, "last") != 0 && !parse_month(text, &number))
        return fail(error, ERROR_USAGE, "\"%s\" is no month; write it as 2026-11, or give last", text);
    if (number > present)
        return fail(error, ERROR_USAGE, "%s has not begun", text);
    *month = open_month(request->config, zone, number);
    return true;
}

GArray *months_not_final(const struct request *request, const struct closing *last)
{
    g_autoptr(zone_t) zone = site_zone(request);
    g_autoptr(GArray) stored = closings_all(request->store);
    GArray *months = g_array_new(FALSE, FALSE, sizeof(struct closing));
    int number = number_of(last);
    int64_t since = 0;

    for (size_t i = 0; i < stored->len; i++) {
        const struct closing *month = closing_at(stored, i);
        if (!month->is_final && number_of(month) <= number_of(last))
            g_array_append_vals(months, month, 1);
        number = number_of(month) + 1;
        since = month->span.until;
    }
    const int64_t first_entry = stored->len == 0 ? ledger_first_time(request->store) : UNKNOWN;
    if (is_known(first_entry))
        number = MIN(number, MAX(number_of_day(zone_day(zone, first_entry)), number_of_day(0)));
    for (; number <= number_of(last); number++) {
        struct closing month = open_month(request->config, zone, number);
        month.span.from = since;
        since = month.span.until;
        g_array_append_val(months, month);
    }
    return months;
}

bool month_find_final(store_t *store, struct closing *month)
{
    g_autoptr(GArray) stored = closings_all(store);

    for (size_t i = 0; i < stored->len && closing_at(stored, i)->is_final; i++) {
        struct closing found = *closing_at(stored, i);
        if (number_of(&found) >= number_of(month)) {
            memcpy(found.month, month->month, sizeof found.month);
            *month = found;
            return true;
        }
    }
    return false;
}
