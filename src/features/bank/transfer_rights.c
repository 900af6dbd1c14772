#include "features/bank/transfer_rights.h"

#include "features/projects/visibility.h"

/* Terms that have ended count too, since their bills may still be open or have credit from a refund. */
static bool check_is_prepaid(books_t *books, const char *project, GError **error)
{
    if (!project || !books_postpaid_terms(books, project))
        return true;
    return fail(error, ERROR_FORBIDDEN,
                "project %s is post-paid, so only an administrator may move its credits; divide it with "
                "`corehour limit set --max-credits`",
                project);
}

/* Returns true if the project has only ever had transferred credits, and has spent more than those. */
static bool is_overdrawn_part(books_t *books, const char *project)
{
    const GPtrArray *deposits = books_ledger(books, project)->deposits;

    for (size_t i = 0; i < deposits->len; i++)
        if (((const struct account *)deposits->pdata[i])->action != 0)
            return false;
    return deposits->len > 0 && books_funds(books, project).balance < 0;
}

/*
 * No deposit will ever pay the debt of such a project. Otherwise a manager could overdraw one after another,
 * and spend more than the tree was given.
 */
static bool check_owes_nothing(books_t *books, const char *tree, GError **error)
{
    g_autoptr(GPtrArray) names = projects_names(books->store);

    for (size_t i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (g_str_equal(name, tree) || !projects_is_within(books->store, name, tree) ||
            !is_overdrawn_part(books, name))
            continue;
        g_autoptr(GString) debt = g_string_new(NULL);
        append_amount(debt, -books_funds(books, name).balance);
        return fail(error, ERROR_REFUSED, "project %s is overdrawn by %s credits; move that much to it first",
                    name, debt->str);
    }
    return true;
}

bool transfer_check_rights(const struct request *request, books_t *books, GError **error)
{
    const char *source = params_get(request->params, "project");
    const char *target = params_get(request->params, "target");

    if (request->caller.is_administrator)
        return true;
    /* Somebody who leads two separate projects has two budgets, which were not given to be pooled. */
    const char *tree = highest_managed_by(books->store, request->caller.user, source);
    if (!tree || !projects_is_within(books->store, target, tree))
        return fail(error, ERROR_FORBIDDEN,
                    "you may move credits only among a project that you manage and those below it");
    const char *payer = books_payer(books, target, books->now);
    /* Its first credits would make it a payer for good, and so change who pays for its jobs. */
    if (!projects_is_within(books->store, payer, tree))
        return fail(error, ERROR_FORBIDDEN,
                    "project %s draws on no funds of yours, so only an administrator may give it its own",
                    target);
    if (!check_is_prepaid(books, source, error) || !check_is_prepaid(books, target, error) ||
        !check_is_prepaid(books, payer, error))
        return false;
    return projects_is_within(books->store, source, target) || is_overdrawn_part(books, target) ||
           check_owes_nothing(books, tree, error);
}
