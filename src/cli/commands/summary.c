/* `corehour summary` prints a period's figures beside those of the period before, or writes them as a page.
 */
#include "base/embedded.h"
#include "cli/output.h"
#include "cli/query.h"
#include "features/report/measures.h"
#include "features/report/operations.h"
#include "render/encode.h"
#include "render/web_page.h"

static const struct parameter summary_options[] = {
    { "html", "FILE", "write one self-contained page with charts instead",
      .excludes = "csv json noheader all", .refuses_empty = true },
    { "file", "PATH", "read this log or folder instead of the store; may be repeated", .letter = 'f',
      .is_repeatable = true },
    { 0 },
};

static bool write_page(const struct invocation *call, const table_t *table, GError **error)
{
    g_autoptr(GString) state = g_string_new("[");

    for (size_t i = 0; i < table_rows(table); i++) {
        g_string_append(state, i > 0 ? ",\n" : "");
        encode_json_row(state, table, table_row(table, i), call->zone);
    }
    g_string_append_c(state, ']');
    g_autofree char *html =
        web_page_styled(embedded_file("web/summary.html"), embedded_file("web/summary.css"),
                        embedded_file("web/summary.js"), state->str);
    if (!output_write_page(html, params_get(call->options, "html"), error))
        return false;
    output_say_notes(table);
    return true;
}

/* Returns the type that a figure has in reports, or COLUMN_TEXT if the row is a remark. */
static enum column_type type_of(const char *figure)
{
    for (size_t i = 0; i < measure_count; i++)
        if (g_strcmp0(measures[i].column.name, figure) == 0)
            return measures[i].column.type;
    return COLUMN_TEXT;
}

/* One column holds unlike figures, so each is written out here in its own way. */
static struct value figure_text(GString *text, enum column_type type, struct value value)
{
    if (value.kind != VALUE_REAL)
        return value_unknown();
    g_string_truncate(text, 0);
    if (type == COLUMN_RATIO || type == COLUMN_PERCENT)
        g_string_printf(text, "%.1f%%", value.real * (type == COLUMN_RATIO ? 100 : 1));
    else if (type == COLUMN_COUNT || (type == COLUMN_REAL && value.real >= 1000))
        append_grouped(text, value.real, 0);
    else
        append_grouped(text, value.real, 2);
    return value_text(text->str);
}

/* What is a percentage itself changes by points. */
static struct value change_text(GString *text, enum column_type type, struct value change)
{
    if (change.kind != VALUE_REAL)
        return value_unknown();
    g_string_printf(text, "%+.1f%s", change.real * (type == COLUMN_PERCENT ? 1 : 100),
                    type == COLUMN_RATIO || type == COLUMN_PERCENT ? " points" : "%");
    return value_text(text->str);
}

/* Adds a column that is headed by the first and last days of a period. */
static void add_period_column(table_t *shown, const zone_t *zone, struct value since, struct value until)
{
    char first[DATE_SIZE], last[DATE_SIZE];
    g_autofree char *heading = NULL;

    if (since.kind == VALUE_INTEGER && until.kind == VALUE_INTEGER) {
        date_write(zone_day(zone, since.integer), first);
        date_write(zone_day(zone, until.integer - 1), last);
        heading = g_strdup_printf("%s to %s", first, last);
    }
    table_add_column(shown, (struct column){ heading ? heading : "previous", COLUMN_REAL });
}

static void lay_out_for_people(const struct invocation *call, const table_t *table, table_t *shown)
{
    g_autoptr(GString) value = g_string_new(NULL), previous = g_string_new(NULL), change = g_string_new(NULL);
    const bool has_sections = params_has(call->options, "all");

    for (size_t i = 0; i < table_rows(table); i++) {
        const enum column_type type = type_of(text_of_value(table_cell(table, i, "figure")));
        if (type == COLUMN_TEXT)
            continue;
        /* The first figure is a total, and so has the whole periods. */
        if (shown->columns->len == 0) {
            if (has_sections)
                ADD_COLUMNS(shown, { "section", COLUMN_TEXT }, { "name", COLUMN_TEXT });
            ADD_COLUMNS(shown, { "figure", COLUMN_TEXT });
            add_period_column(shown, call->zone, table_cell(table, i, "since"),
                              table_cell(table, i, "until"));
            add_period_column(shown, call->zone, table_cell(table, i, "previous_since"),
                              table_cell(table, i, "previous_until"));
            ADD_COLUMNS(shown, { "change", COLUMN_REAL });
        }
        const struct value row[] = {
            table_cell(table, i, "section"),
            table_cell(table, i, "name"),
            table_cell(table, i, "figure"),
            figure_text(value, type, table_cell(table, i, "value")),
            figure_text(previous, type, table_cell(table, i, "previous")),
            change_text(change, type, table_cell(table, i, "change")),
        };
        table_add_row(shown, has_sections ? row : row + 2);
    }
    shown->has_sections = has_sections;
    table_add_notes(shown, table->notes);
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(table_t) table = table_new(), shown = table_new();
    const bool wants_page = params_has(call->options, "html");
    bool is_for_people;

    if (!output_check(call, &is_for_people, error))
        return false;
    if (params_has(call->options, "all") || wants_page)
        params_set(call->options, "all", "true");
    else if (params_has(call->options, "department") || params_has(call->options, "top"))
        return fail(error, ERROR_USAGE, "--department and --top need --html or --all");
    if (!query_ask(call, table, error))
        return false;
    if (call->status == STATUS_FAILED)
        return true;
    /* With nothing stored there are no rows, and a note says so. An empty page would only mislead. */
    if (table_rows(table) == 0 && table->notes->len > 0)
        return fail(error, ERROR_NOT_FOUND, "%s", (const char *)table->notes->pdata[0]);
    if (wants_page)
        return write_page(call, table, error);
    if (is_for_people)
        lay_out_for_people(call, table, shown);
    g_autoptr(output_t) output = output_open(call, is_for_people ? shown : table, error);
    if (output)
        output_finish(output);
    return output != NULL;
}

const struct command summary_command = {
    .name = "summary",
    .operands = "[--file PATH...]",
    .operation = &summary_operation,
    .options = { summary_options, output_options, log_options },
    .run = run,
};
