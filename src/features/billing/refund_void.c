#include "features/billing/refund_void.h"

#include "features/bank/attempt_decisions.h"
#include "features/bank/resized_decisions.h"

static void void_on_records(books_t *books, const GArray *ids, const struct decision *decision)
{
    struct stored_run stored;

    for (size_t i = 0; i < ids->len && runs_get(books->store, g_array_index(ids, int64_t, i), &stored); i++) {
        struct attempt_part part = attempt_part_of_record(books, &stored);
        attempt_part_decide(books, &part, decision, part.project);
        if (run_is_part(&part.pending.run))
            g_array_append_val(books->billed_parts, part.pending.run_id);
    }
    /* A part of a resized job may now have room for another refund, which did not fit before. */
    resized_decisions_share(books);
}

/* These are provisional charges, and runs whose import was taken back. Both lists are in order of id. */
static void void_on_pending(books_t *books, const GArray *ids, const struct decision *decision)
{
    g_autoptr(GArray) all = pending_charges_all(books->store);
    size_t done = 0;

    for (size_t i = 0; i < all->len && done < ids->len; i++) {
        struct attempt_part part = { .pending = g_array_index(all, struct pending_charge, i) };
        if (part.pending.id != g_array_index(ids, int64_t, done))
            continue;
        attempt_part_decide(books, &part, decision, part.pending.run.billed);
        done++;
    }
}

int64_t refund_void(books_t *books, const struct action *action, const char *note)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(int64_t));
    g_autoptr(GArray) pending = g_array_new(FALSE, FALSE, sizeof(int64_t));
    const struct decision decision = {
        .kind = ENTRY_VOID, .time = books->now, .action = action->id, .who = books->who, .note = note
    };
    const int64_t charged_before = books->charged;

    decisions_find_holders(books->store, action->id, runs, pending);
    void_on_records(books, runs, &decision);
    void_on_pending(books, pending, &decision);
    return books->charged - charged_before;
}
