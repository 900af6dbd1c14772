#include "features/billing/line_words.h"

#include "base/calendar.h"
#include "base/money.h"
#include "features/billing/months.h"

const char *line_kind_name(const struct invoice_line *line)
{
    static const char *const names[LINE_KINDS] = {
        [LINE_USAGE] = "usage",     [LINE_FEE] = "fee",          [LINE_REFUND] = "refund",
        [LINE_LATE] = "adjustment", [LINE_MOVED] = "adjustment", [LINE_CARRIED] = "balance",
    };

    return names[line->kind];
}

const char *line_resource(const struct invoice_line *line)
{
    if (line->kind != LINE_USAGE)
        return line_kind_name(line);
    return line->part.kind == PART_RESOURCE ? line->part.resource : "unitemised";
}

static void append_part(GString *out, const struct charge_part *part)
{
    static const struct {
        const char *resource, *words;
    } known[] = { { "cpu", "core-hours" },
                  { "mem", "GiB-hours of memory" },
                  { "node", "node-hours" },
                  { RESOURCE_GPU, "GPU-hours" },
                  { RESOURCE_BILLING, "hours of Slurm's billing units" } };

    if (part->kind != PART_RESOURCE) {
        g_string_append(out, part->kind == PART_REFUND ? "their refunds" : "usage that is not itemised");
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(part->resource, known[i].resource)) {
            g_string_append(out, known[i].words);
            return;
        }
    }
    if (g_str_has_prefix(part->resource, RESOURCE_GPU_TYPE))
        g_string_append_printf(out, "GPU-hours of %s", part->resource + strlen(RESOURCE_GPU_TYPE));
    else
        g_string_append_printf(out, "hours of %s", part->resource);
}

static void append_days(GString *out, const struct invoice_line *line)
{
    char day[DATE_SIZE];

    date_write(line->first_day, day);
    g_string_append_printf(out, ", for %s", day);
    date_write(line->last_day, day);
    if (line->last_day != line->first_day)
        g_string_append_printf(out, " to %s", day);
}

static const char *opening_words(const struct invoice_line *line)
{
    const bool charges = line->part.amount >= 0;

    switch (line->kind) {
    case LINE_FEE:
        return charges ? "Fee" : "Fee taken back";
    case LINE_REFUND:
        return charges ? "Refund taken back" : "Refund";
    case LINE_LATE:
        return "Late records and corrections: ";
    case LINE_MOVED:
        return "Jobs moved between projects: ";
    case LINE_CARRIED:
        return "Balance owed besides these charges";
    default:
        return "";
    }
}

char *line_description(const struct closing *month, const struct invoice *invoice,
                       const struct invoice_line *line)
{
    GString *text = g_string_new(opening_words(line));
    const bool is_usage = line->kind == LINE_USAGE;

    if (is_usage || line->kind == LINE_LATE || line->kind == LINE_MOVED)
        append_part(text, &line->part);
    text->str[0] = g_ascii_toupper(text->str[0]);
    if (line->note)
        g_string_append_printf(text, ": %s", line->note);
    if (line->kind == LINE_LATE || line->first_day < month_first_day(month) ||
        (is_usage && invoice_has_sections(invoice)))
        append_days(text, line);
    if (invoice_has_several_payers(invoice))
        g_string_append_printf(text, ", charged to %s", line->payer);
    return g_string_free(text, FALSE);
}

struct value line_quantity(const struct invoice_line *line)
{
    if (line->kind == LINE_FEE)
        return value_real(line->part.amount < 0 ? -1 : 1);
    return line->part.kind == PART_RESOURCE ? value_real(charge_part_hours(&line->part)) : value_unknown();
}

struct value line_price(const struct closing *month, const struct invoice_line *line)
{
    const double credit_value = (double)month->credit_value / CREDIT_VALUE_UNIT;

    if (line->kind == LINE_FEE)
        return value_real((double)ABS(line->part.amount) / CREDIT * credit_value);
    if (line->part.kind != PART_RESOURCE)
        return value_unknown();
    return value_real((double)line->part.price / (double)FINE * credit_value);
}
