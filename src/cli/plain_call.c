#include "cli/plain_call.h"

#include "base/text.h"
#include "cli/output.h"
#include "cli/text_files.h"

const struct parameter field_options[] = {
    { "fields", "LIST", "the columns to show", 'o' },
    { 0 },
};

char *plain_operation_of(const struct invocation *call)
{
    return g_strdelimit(g_strdup(call->command->name), " ", '-');
}

/* Past the last if there is none. */
static size_t column_named(const table_t *table, const char *name)
{
    size_t column = 0;

    while (column < table->columns->len && g_ascii_strcasecmp(table_column(table, column)->name, name) != 0)
        column++;
    return column;
}

static bool is_blank_column(const table_t *table, size_t column)
{
    for (size_t row = 0; row < table_rows(table); row++)
        if (table_row(table, row)[column].kind != VALUE_UNKNOWN)
            return false;
    return table_rows(table) > 0;
}

/* People are spared the columns that have nothing in them. */
static bool choose_columns(const char *list, const table_t *whole, bool is_for_people, GArray *chosen,
                           GError **error)
{
    g_auto(GStrv) names = list ? text_split_list(list) : NULL;
    g_autoptr(GString) all = g_string_new(NULL);

    for (size_t column = 0; column < whole->columns->len; column++) {
        g_string_append_printf(all, " %s", table_column(whole, column)->name);
        if (!names && !(is_for_people && is_blank_column(whole, column)))
            g_array_append_val(chosen, column);
    }
    for (char **name = names; name && *name; name++) {
        size_t column = column_named(whole, *name);
        if (column == whole->columns->len)
            return fail(error, ERROR_USAGE, "there is no field \"%s\"; the fields are%s", *name, all->str);
        g_array_append_val(chosen, column);
    }
    return true;
}

static void copy_columns(const table_t *whole, const GArray *chosen, table_t *shown)
{
    g_autofree struct value *row = g_new(struct value, chosen->len);

    for (size_t i = 0; i < chosen->len; i++)
        table_add_column(shown, *table_column(whole, g_array_index(chosen, size_t, i)));
    for (size_t place = 0; place < table_rows(whole); place++) {
        for (size_t i = 0; i < chosen->len; i++)
            row[i] = table_row(whole, place)[g_array_index(chosen, size_t, i)];
        table_add_row(shown, row);
    }
    for (size_t i = 0; i < whole->notes->len; i++)
        table_add_note(shown, "%s", (const char *)whole->notes->pdata[i]);
}

static bool has_failure(const table_t *table)
{
    size_t status = column_named(table, "status");

    for (size_t row = 0; status < table->columns->len && row < table_rows(table); row++)
        if (value_compare(table_row(table, row)[status], value_text("failed")) == 0)
            return true;
    return false;
}

bool plain_show(const struct invocation *call, const table_t *whole, const char *usual_fields, GError **error)
{
    g_autoptr(table_t) shown = table_new();
    g_autoptr(output_t) output = output_open(call, shown, error);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(size_t));
    const char *fields = params_get(call->options, "fields");

    if (!output ||
        !choose_columns(fields ? fields : usual_fields, whole, output_is_for_people(output), chosen, error))
        return false;
    copy_columns(whole, chosen, shown);
    shown->has_sections = whole->has_sections && !fields;
    output_finish(output);
    return true;
}

bool plain_check_output(const struct invocation *call, bool *is_for_people, GError **error)
{
    g_autoptr(table_t) trial = table_new();
    g_autoptr(output_t) output = output_open(call, trial, error);

    *is_for_people = output && output_is_for_people(output);
    return output != NULL;
}

bool plain_call(struct invocation *call, GError **error)
{
    g_autofree char *operation = plain_operation_of(call);
    g_autoptr(table_t) whole = table_new(), shown = table_new();
    g_autoptr(output_t) output = output_open(call, shown, error);
    g_autoptr(GArray) chosen = g_array_new(FALSE, FALSE, sizeof(size_t));

    if (!output || !call_ask(call, operation, PATIENT, whole, error))
        return false;
    if (!choose_columns(params_get(call->options, "fields"), whole, output_is_for_people(output), chosen,
                        error)) {
        if (operation_named(operation)->transaction == READS)
            return false;
        /* The change is made, and a failure would invite the user to make it again. */
        table_add_note(whole, "done, but %s", (*error)->message);
        g_clear_error(error);
        choose_columns(NULL, whole, output_is_for_people(output), g_array_set_size(chosen, 0), NULL);
    }
    copy_columns(whole, chosen, shown);
    output_finish(output);
    call->status = has_failure(whole) ? STATUS_FAILED : STATUS_DONE;
    return true;
}

static bool check_files_named(const struct invocation *call, GError **error)
{
    return call->operands[0] || fail(error, ERROR_USAGE, "name a file, or - for standard input");
}

bool plain_read_files(struct invocation *call, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (char **path = call->operands; *path; path++)
        if (!text_file_append(*path, text, error))
            return false;
    params_set(call->options, "text", text->str);
    return check_files_named(call, error);
}

bool plain_call_with_files(struct invocation *call, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool is_slurm_conf = g_str_equal(call->command->name, "rate import");

    for (char **path = call->operands; *path; path++)
        if (!text_file_append_marked(*path, is_slurm_conf, text, error))
            return false;
    params_set(call->options, "text", text->str);
    return check_files_named(call, error) && plain_call(call, error);
}
