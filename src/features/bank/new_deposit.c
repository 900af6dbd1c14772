#include "features/bank/new_deposit.h"

#include "features/bank/recharge.h"
#include "store/actions.h"

struct account *deposit_enter(books_t *books, const char *project, struct account terms, const char *key,
                              const char *note)
{
    const struct action action = { .kind = ACTION_DEPOSIT,
                                   .key = key,
                                   .time = terms.since,
                                   .project = project,
                                   .amount = terms.amount,
                                   .note = note };

    terms.action = actions_add(books->store, &action);
    struct entry entry = { .time = terms.since, .kind = ENTRY_DEPOSIT, .action = terms.action, .note = note };
    struct account *deposit = books_new_deposit(books, project, terms);
    books_move(books, &entry, books_account(books, project, ACCOUNT_OUTSIDE), deposit, terms.amount);
    return deposit;
}

bool deposit_apply(const struct request *request, books_t *books, const struct account *deposit,
                   struct span valid, table_t *result, GError **error)
{
    struct recharge recharge =
        recharge_payers(books, (struct span){ valid.from, LAST_TIME }, deposit->project);

    books_funds(books, deposit->project); /* which settles the deposit's balance */
    const bool is_drawn_on = deposit->series != 0 || deposit->balance + deposit->lapsed < deposit->amount;
    if (recharge.runs == 0 && is_drawn_on && valid.from < books->now)
        recharge.runs = books_charged_within(books, deposit->project, valid).runs;
    return recharge_confirm(request, books, valid.from, recharge, result, error);
}
