/* `invoice` prints its table, or with --html writes a page for each project into a folder. */
#include "base/text.h"
#include "cli/call.h"
#include "cli/output.h"
#include "features/billing/operations.h"

#include <errno.h>

static const struct parameter invoice_options[] = {
    { "html", "FOLDER", "write a printable page for each project there, as MONTH-PROJECT.html",
      .refuses_empty = true, .excludes = "csv json noheader fields attr by" },
    { 0 },
};

/* A draft has the same file as the final page, so none is left lying beside that. The caller frees the path.
 */
static char *path_of_page(const char *folder, const table_t *pages, size_t row)
{
    g_autofree char *name = g_strdup_printf("%s-%s.html", text_of_value(table_cell(pages, row, "month")),
                                            text_of_value(table_cell(pages, row, "project")));
    g_autofree char *safe_name = g_uri_escape_string(name, NULL, TRUE);

    return g_build_filename(folder, safe_name, NULL);
}

static bool write_pages(struct invocation *call, const char *folder, GError **error)
{
    g_autoptr(table_t) pages = table_new();
    const bool is_one_page = g_str_equal(folder, "-");

    if (is_one_page && !params_has(call->options, "project"))
        return fail(error, ERROR_USAGE, "--html - prints one page, so it needs --project");
    params_set(call->options, "pages", "true");
    if (!call_ask(call, "invoice", USUAL_TIMEOUT_MS, pages, error))
        return false;
    if (!is_one_page && g_mkdir_with_parents(folder, 0777) != 0)
        return fail(error, ERROR_FAILED, "cannot make the folder %s: %s", folder, g_strerror(errno));
    for (size_t row = 0; row < table_rows(pages); row++) {
        const char *page = text_of_value(table_cell(pages, row, "page"));
        g_autofree char *path = is_one_page ? g_strdup("-") : path_of_page(folder, pages, row);
        if (!output_write_page(page ? page : "", path, error))
            return false;
    }
    if (!is_one_page && table_rows(pages) > 0)
        table_add_note(pages, "wrote %zu page%s in %s", table_rows(pages), plural((gint64)table_rows(pages)),
                       folder);
    output_say_notes(pages);
    return true;
}

static bool run(struct invocation *call, GError **error)
{
    if (params_has(call->options, "html"))
        return write_pages(call, params_get(call->options, "html"), error);
    g_autoptr(table_t) result = table_new();
    g_autoptr(output_t) output = output_open(call, result, error);

    if (!output)
        return false;
    if (output_is_for_people(output))
        params_set(call->options, "for-people", "true");
    if (!call_ask(call, "invoice", USUAL_TIMEOUT_MS, result, error))
        return false;
    output_finish(output);
    return true;
}

const struct command invoice_command = {
    .name = "invoice",
    .operation = &invoice_operation,
    .options = { invoice_options, output_options },
    .run = run,
};
