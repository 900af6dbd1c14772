/* `invoice` shows a month's invoices: the stored ones if it is closed, and else drafts from the journal. */
#include "features/billing/drafts.h"
#include "features/billing/invoice_page.h"
#include "features/billing/invoice_rows.h"
#include "features/billing/months.h"
#include "features/billing/operations.h"
#include "features/projects/visibility.h"
#include "store/invoices.h"

/* An invoice names each user's share, so it is for those who see all of the project. */
static void drop_unwanted(const struct request *request, const char *project, GPtrArray *invoices)
{
    for (guint i = invoices->len; i-- > 0;) {
        const struct invoice *invoice = invoices->pdata[i];
        if ((project && !g_str_equal(invoice->project, project)) ||
            !sees_all_of_project(request, invoice->project))
            g_ptr_array_remove_index(invoices, i);
    }
}

static void add_pages(const struct closing *month, const GPtrArray *invoices, table_t *result)
{
    ADD_COLUMNS(result, { "invoice", COLUMN_TEXT }, { "month", COLUMN_TEXT }, { "project", COLUMN_TEXT },
                { "page", COLUMN_TEXT });
    for (size_t i = 0; i < invoices->len; i++) {
        const struct invoice *invoice = invoices->pdata[i];
        g_autofree char *page = invoice_page(month, invoice);
        ADD_ROW(result, value_text(invoice->number ? invoice->number : "draft"), value_text(month->month),
                value_text(invoice->name), value_text(page));
    }
}

static bool show(const struct request *request, const struct closing *month, const GPtrArray *invoices,
                 table_t *result, GError **error)
{
    const char *project = params_get(request->params, "project");

    if (invoices->len == 0 && project)
        table_add_note(
            result, "project %s was charged nothing in %s; each project below it has an invoice of its own",
            project, month->month);
    else if (invoices->len == 0)
        table_add_note(result, "no project%s was charged in %s",
                       reads_everything(&request->caller) ? "" : " that you manage", month->month);
    else if (!month->is_final)
        table_add_note(result, "%s is not closed, so this is a draft and may still change", month->month);
    if (!params_has(request->params, "pages"))
        return invoice_rows_fill(request, month, invoices, result, error);
    add_pages(month, invoices, result);
    return true;
}

static bool show_drafts(const struct request *request, const struct closing *month, table_t *result,
                        GError **error)
{
    g_autoptr(GArray) months = months_not_final(request, month);
    g_autoptr(drafts_t) drafts = drafts_make(request, months, true);
    const bool has_users =
        params_has(request->params, "pages") || texts_are_same(params_get(request->params, "by"), "user");

    /* The month lies before the first of those that are being closed, or the work was interrupted. */
    if (drafts->months->len == 0) {
        g_autoptr(GPtrArray) none = invoices_new();
        return show(request, month, none, result, error);
    }
    const struct draft *draft = draft_at(drafts, 0);
    drop_unwanted(request, params_get(request->params, "project"), draft->invoices);
    for (size_t i = 0; has_users && i < draft->invoices->len; i++)
        drafts_add_full_names(drafts, request->store, draft->invoices->pdata[i]);
    return show(request, &draft->month, draft->invoices, result, error);
}

static bool show_invoices(const struct request *request, table_t *result, GError **error)
{
    const char *project = params_get(request->params, "project");
    struct closing month;

    if (!month_take(request, &month, error) || (project && !project_take(request, "project", error)))
        return false;
    if (project && !sees_all_of_project(request, project))
        return fail(error, ERROR_FORBIDDEN,
                    "the invoices of project %s are for its managers; `bank statement` shows a member's view",
                    project);
    if (!month_find_final(request->store, &month))
        return show_drafts(request, &month, result, error);
    g_autoptr(GPtrArray) invoices = invoices_read(request->store, month.month, project);
    drop_unwanted(request, project, invoices);
    return show(request, &month, invoices, result, error);
}

static const struct parameter invoice_parameters[] = {
    { MONTH_OPERAND },
    { "project", "NAME", "only this project's", .type = PARAMETER_PROJECT, .refuses_empty = true },
    { "by", "project|user", "a row for each invoice, or for each of its users", .type = PARAMETER_CHOICE,
      .choices = CHOICES("project", "user") },
    { "attr", "LIST", "add a column for each of these attributes of the projects", .type = PARAMETER_LIST },
    { "fields", "LIST", "the columns to show, which may be attributes such as project.grant",
      .type = PARAMETER_LIST, .letter = 'o' },
    { "pages", NULL, "give each invoice as a web page, in the field page", .is_api_only = true },
    { "for-people", .is_api_only = true },
    { 0 },
};

const struct operation invoice_operation = {
    .name = "invoice",
    .summary = "Show a month's invoices, as a table or as printable pages",
    .operands = "MONTH",
    .examples = "  corehour invoice 2026-11 --project physics\n"
                "  corehour invoice 2026-11 --attr grant --csv\n"
                "  corehour invoice last --html invoices\n",
    .parameters = { invoice_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = show_invoices,
};
