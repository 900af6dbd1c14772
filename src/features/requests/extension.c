#include "features/requests/extension.h"

#include "features/bank/lapses.h"
#include "features/bank/new_deposit.h"
#include "store/projects.h"

static bool can_be_extended(const struct account *deposit, int64_t until)
{
    return deposit->form == DEPOSIT_PREPAID && deposit->until < until;
}

/*
 * A request that names no deposit is for those that were valid when it was made, however long it then waits.
 * If there were none, it is for those that had ended last.
 */
static void find_own(const struct ledger *ledger, int64_t asked_at, const struct request_terms *terms,
                     GPtrArray *found)
{
    int64_t last_end = UNKNOWN;
    bool had_valid = false;

    for (size_t i = 0; i < ledger->deposits->len; i++) {
        const struct account *deposit = ledger->deposits->pdata[i];
        if (deposit->form != DEPOSIT_PREPAID)
            continue;
        had_valid = had_valid || deposit_is_valid(deposit, asked_at);
        if (deposit->until <= asked_at)
            last_end = MAX(last_end, deposit->until);
    }
    for (size_t i = 0; i < ledger->deposits->len; i++) {
        struct account *deposit = ledger->deposits->pdata[i];
        bool is_meant = had_valid ? deposit_is_valid(deposit, asked_at) : deposit->until == last_end;
        if (is_known(terms->deposit))
            is_meant = deposit->action != 0 && deposit->action == terms->deposit;
        if (is_meant && can_be_extended(deposit, terms->until))
            g_ptr_array_add(found, deposit);
    }
}

static bool ends_with_any(const struct account *deposit, const GPtrArray *others, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (((const struct account *)others->pdata[i])->until == deposit->until)
            return true;
    return false;
}

/* Credits that were transferred keep their end, and that is all that tells where they came from. */
static void add_handed_down(books_t *books, const char *project, GPtrArray *found)
{
    g_autoptr(GPtrArray) names = projects_names(books->store);
    const size_t own = found->len;

    for (size_t i = 0; i < names->len; i++) {
        if (!projects_is_within(books->store, names->pdata[i], project))
            continue;
        const GPtrArray *deposits = books_ledger(books, names->pdata[i])->deposits;
        for (size_t k = 0; k < deposits->len; k++) {
            struct account *deposit = deposits->pdata[k];
            if (deposit->form == DEPOSIT_PREPAID && deposit->action == 0 &&
                ends_with_any(deposit, found, own) && !g_ptr_array_find(found, deposit, NULL))
                g_ptr_array_add(found, deposit);
        }
    }
}

GPtrArray *extension_find(books_t *books, const struct credit_request *asked,
                          const struct request_terms *terms, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new();

    find_own(books_ledger(books, asked->project), asked->asked_at, terms, found);
    if (found->len == 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_REFUSED,
                    "project %s has no %s that ends before then; `corehour bank deposits %s` lists its "
                    "deposits, and --deposit takes an id from there",
                    asked->project, is_known(terms->deposit) ? "such deposit" : "present deposit of its own",
                    asked->project);
        return NULL;
    }
    add_handed_down(books, asked->project, found);
    return g_steal_pointer(&found);
}

int64_t extension_credits(books_t *books, const GPtrArray *deposits, int64_t until)
{
    g_autoptr(GHashTable) payers = g_hash_table_new(g_str_hash, g_str_equal);
    int64_t credits = 0;

    if (until <= books->now)
        return UNKNOWN;
    for (size_t i = 0; i < deposits->len; i++) {
        const char *payer = ((const struct account *)deposits->pdata[i])->project;
        if (g_hash_table_add(payers, (void *)payer))
            credits = MIN(credits + lapses_spared(books, payer, deposits, until), MAX_BALANCE);
    }
    return credits;
}

bool extension_make(const struct request *request, books_t *books, const GPtrArray *deposits, int64_t until,
                    table_t *result, GError **error)
{
    for (size_t i = 0; i < deposits->len; i++) {
        struct account *deposit = deposits->pdata[i];
        const struct span gained = { deposit->until, until };
        books_extend_deposit(books, deposit, until);
        if (gained.from < books->now && !deposit_apply(request, books, deposit, gained, result, error))
            return false;
    }
    return true;
}
