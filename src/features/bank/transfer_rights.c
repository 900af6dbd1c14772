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
    return check_is_prepaid(books, source, error) && check_is_prepaid(books, target, error) &&
           check_is_prepaid(books, payer, error);
}
