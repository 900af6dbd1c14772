#include "cli/output.h"

#include "render/aligned.h"
#include "render/encode.h"
#include "render/terminal.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

const struct parameter output_options[] = {
    { "csv", NULL, "write CSV, with raw numbers" },
    { "json", NULL, "write a JSON array of objects, with raw numbers" },
    { "noheader", NULL, "leave out the header and the total", 'n' },
    { 0 },
};

enum form { FORM_ALIGNED, FORM_CSV, FORM_JSON, FORM_PIPES, FORM_PIPES_CLOSED };

/* The option that asks for each form. Only `jobs` offers the last two, which are sacct's. */
static const char *const form_options[] = { NULL, "csv", "json", "parsable2", "parsable" };

struct output {
    table_t *table;
    const zone_t *zone;
    enum form form;
    bool wants_header;
    size_t rows_written;
    aligned_t *aligned; /* only for FORM_ALIGNED */
    GString *line;
};

/* Prints one row for programs, or the header if `row` is NULL. */
static void write_row(output_t *output, const struct value *row)
{
    GString *line = g_string_truncate(output->line, 0);

    if (output->form == FORM_CSV) {
        encode_csv_row(line, output->table, row, output->zone);
    } else if (output->form == FORM_JSON) {
        g_string_append(line, output->rows_written ? ",\n" : "[\n");
        encode_json_row(line, output->table, row, output->zone);
    } else {
        encode_sacct_row(line, output->table, row, output->zone);
        g_string_append(line, output->form == FORM_PIPES_CLOSED ? "|\n" : "\n");
    }
    fwrite(line->str, 1, line->len, stdout);
    if (row)
        output->rows_written++;
}

static void write_rows(const table_t *table, void *data)
{
    output_t *output = data;

    if (output->aligned) {
        aligned_write(output->aligned, table);
        return;
    }
    if (output->wants_header && output->rows_written == 0 && output->form != FORM_JSON)
        write_row(output, NULL);
    for (size_t row = 0; row < table_rows(table); row++)
        write_row(output, table_row(table, row));
}

static bool choose_form(const params_t *options, enum form *chosen, GError **error)
{
    *chosen = FORM_ALIGNED;
    for (enum form form = FORM_CSV; form < G_N_ELEMENTS(form_options); form++) {
        if (!params_has(options, form_options[form]))
            continue;
        if (*chosen != FORM_ALIGNED)
            return fail(error, ERROR_USAGE, "give either --%s or --%s", form_options[*chosen],
                        form_options[form]);
        *chosen = form;
    }
    return true;
}

bool output_check(const struct invocation *call, bool *is_for_people, GError **error)
{
    enum form form;
    bool is_chosen = choose_form(call->options, &form, error);

    *is_for_people = form == FORM_ALIGNED;
    return is_chosen;
}

output_t *output_open(const struct invocation *call, table_t *table, GError **error)
{
    enum form form;

    if (!choose_form(call->options, &form, error))
        return NULL;
    output_t *output = g_new(output_t, 1);
    *output = (output_t){
        .table = table,
        .zone = call->zone,
        .form = form,
        .wants_header = !params_has(call->options, "noheader"),
        .line = g_string_new(NULL),
    };
    if (form == FORM_ALIGNED)
        output->aligned = aligned_new(call->zone, output->wants_header, terminal_has_colour());
    table->drain = write_rows;
    table->drain_data = output;
    return output;
}

bool output_is_for_people(const output_t *output)
{
    return output->form == FORM_ALIGNED;
}

void output_say_notes(const table_t *table)
{
    for (size_t i = 0; i < table->notes->len; i++)
        say("%s", (const char *)table->notes->pdata[i]);
}

void output_finish(output_t *output)
{
    write_rows(output->table, output);
    if (output->form == FORM_JSON)
        puts(output->rows_written ? "\n]" : "[]");
    output_say_notes(output->table);
}

void output_free(output_t *output)
{
    if (!output)
        return;
    aligned_free(output->aligned);
    g_string_free(output->line, TRUE);
    g_free(output);
}

/* A slip such as `--html corehour.db` must not cost anybody their data. */
static bool holds_other_data(const char *path)
{
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    int first = fgetc(file);
    fclose(file);
    return first != EOF && first != '<';
}

bool output_write_page(const char *html, const char *path, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);

    if (g_str_equal(path, "-")) {
        if (fputs(html, stdout) < 0)
            return fail(error, ERROR_FAILED, "cannot write the page");
        return true;
    }
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_FAILED, "%s is not a regular file; --html - writes to standard output",
                    path);
    if (holds_other_data(path))
        return fail(error, ERROR_USAGE, "--html would overwrite %s, which is no web page; name another file",
                    path);
    if (access(folder, W_OK) != 0)
        return fail(error, ERROR_FAILED, "cannot write %s: %s", path, g_strerror(errno));
    return g_file_set_contents(path, html, -1, error);
}
