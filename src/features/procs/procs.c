/* The `procs` operation: sums of processes by any dimensions, or single processes. */
#include "features/procs/listing.h"
#include "features/procs/operations.h"
#include "features/procs/table.h"
#include "features/procs/views.h"
#include "render/fields.h"

/* Says where a field belongs, which the table of sums cannot, since it has never heard of it. */
static bool check_for_list_fields(const char *list, GError **error)
{
    g_auto(GStrv) names = fields_split(list);

    for (char **name = names; *name; name++)
        if (proc_listing_has_field(*name) && !proc_table_has_field(*name))
            return fail(error, ERROR_USAGE, "%s is a field only with --list", *name);
    return true;
}

static bool run_procs(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;

    if (!selection_check_tree(params, error))
        return false;
    if (params_has(params, "list")) {
        if (params_has(params, "by") || params_has(params, "sort") || params_has(params, "reverse"))
            return fail(
                error, ERROR_USAGE,
                "--list shows single processes in order of ending; it takes no --by, --sort or --reverse");
        return proc_listing_fill(request, result, error);
    }
    if (!check_for_list_fields(params_get(params, "fields"), error) ||
        !check_for_list_fields(params_get(params, "sort"), error))
        return false;
    return proc_table_fill(request, result, error);
}

static void describe_fields(table_t *description)
{
    proc_table_describe_fields(description);
    proc_listing_describe_fields(description);
}

static const struct parameter parameters[] = {
    { "by", "LIST", PROC_BY_HELP " (default with --job: command; with --outside-jobs: user,host)",
      .type = PARAMETER_LIST },
    { "list", NULL, "single processes, the last to end first" },
    { "fields", "LIST", "the columns to show", .letter = 'o', .aliases = { "format" },
      .type = PARAMETER_LIST },
    { "sort", "FIELD", "rank by this field: figures downwards, names upwards (default cpu_seconds)" },
    { "reverse", NULL, "rank the other way" },
    { "top", "N", "only the first N rows, in each period if there are periods and other dimensions",
      .type = PARAMETER_COUNT },
    { 0 },
};

const struct operation procs_operation = {
    .name = "procs",
    .summary = "Sum or list the processes that the kernel accounted for, on all nodes",
    .examples = "  corehour procs --by command --since 30d --top 20\n"
                "  corehour procs --job 1234\n"
                "  corehour procs --outside-jobs --host login1,login2\n"
                "  corehour procs --list --user alice --top 50 --file /var/log/account/pacct\n",
    .parameters = { parameters, proc_filter_parameters, selection_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = run_procs,
    .describe_fields = describe_fields,
};
