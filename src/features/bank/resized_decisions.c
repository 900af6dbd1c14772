#include "features/bank/resized_decisions.h"

#include "features/bank/billing.h"
#include "features/bank/resized_parts.h"
#include "store/runs.h"

/* One part's charge, while the job's decisions are shared out. */
struct billed_part {
    int64_t id;
    struct charge charge;
    GArray *decisions;
    const char *project;
    bool is_changed;
};

static void billed_part_clear(void *part)
{
    g_array_unref(((struct billed_part *)part)->decisions);
}

static struct billed_part *billed_at(const GArray *parts, size_t index)
{
    return &g_array_index(parts, struct billed_part, index);
}

static size_t count_moves(const GArray *decisions)
{
    size_t count = 0;

    for (size_t i = 0; i < decisions->len; i++)
        if (decision_at(decisions, i)->kind == ENTRY_REASSIGNMENT)
            count++;
    return count;
}

/* Puts the decision after those that are no later. */
static void add_decision(struct billed_part *part, const struct decision *decision)
{
    size_t index = part->decisions->len;

    while (index > 0 && decision_at(part->decisions, index - 1)->time > decision->time)
        index--;
    g_array_insert_vals(part->decisions, index, decision, 1);
    part->is_changed = true;
}

/* Gives `to` the latest moves of `from`, as many as it lacks. */
static void copy_moves(const struct billed_part *from, struct billed_part *to)
{
    size_t known = count_moves(to->decisions), seen = 0;

    for (size_t i = 0; i < from->decisions->len; i++) {
        const struct decision *decision = decision_at(from->decisions, i);
        if (decision->kind != ENTRY_REASSIGNMENT)
            continue;
        seen++;
        if (seen > known) {
            add_decision(to, decision);
            to->project = from->project;
        }
    }
}

/* Returns how much more could be refunded. That is below zero if the refunds come to more than the charge. */
static int64_t room_for_refunds(const struct billed_part *part)
{
    int64_t room = part->charge.amount;

    for (size_t i = 0; i < part->decisions->len; i++)
        if (decisions_is_standing_refund(part->decisions, i))
            room -= decision_at(part->decisions, i)->amount;
    return room;
}

/* Passes on the refunds that `from` has no room for, the latest first, as far as `to` has room. */
static void pass_refunds(struct billed_part *from, struct billed_part *to)
{
    int64_t surplus = MIN(-room_for_refunds(from), room_for_refunds(to));

    for (size_t i = from->decisions->len; surplus > 0 && i-- > 0;) {
        struct decision *refund = decision_at(from->decisions, i);
        if (!decisions_is_standing_refund(from->decisions, i))
            continue;
        struct decision passed = *refund;
        passed.amount = MIN(surplus, refund->amount);
        refund->amount -= passed.amount;
        surplus -= passed.amount;
        from->is_changed = true;
        add_decision(to, &passed);
    }
}

static void share_among(books_t *books, const GArray *stored_parts)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct billed_part));
    struct stored_run stored;

    g_array_set_clear_func(parts, billed_part_clear);
    for (size_t i = 0; i < stored_parts->len; i++) {
        if (!runs_get(books->store, g_array_index(stored_parts, struct resized_part, i).id, &stored))
            break;
        struct billed_part part = { .id = stored.id,
                                    .charge = charges_get(books->store, stored.id),
                                    .project = store_keep(books->store, stored.run.billed) };
        part.decisions = decisions_read(books->store, part.charge.last_decision);
        g_array_append_val(parts, part);
    }
    for (size_t from = 0; from < parts->len; from++) {
        if (!billed_at(parts, from)->charge.last_decision)
            continue;
        for (size_t to = 0; to < parts->len; to++) {
            copy_moves(billed_at(parts, from), billed_at(parts, to));
            pass_refunds(billed_at(parts, from), billed_at(parts, to));
        }
    }
    for (size_t i = 0; i < parts->len; i++) {
        const struct billed_part *part = billed_at(parts, i);
        if (part->is_changed)
            billing_decide(books, part->id, decisions_save(books->store, 0, part->decisions), part->project);
    }
}

void resized_decisions_share(books_t *books)
{
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    size_t count = books->billed_parts->len;
    struct stored_run stored;

    if (count > 0 && !decisions_exist(books->store))
        count = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t id = g_array_index(books->billed_parts, int64_t, i);
        if (g_hash_table_contains(done, GSIZE_TO_POINTER(id)) || !runs_get(books->store, id, &stored))
            continue;
        g_autoptr(GArray) parts = resized_parts_find(books, &stored.run);
        for (size_t part = 0; part < parts->len; part++)
            g_hash_table_add(done, GSIZE_TO_POINTER(g_array_index(parts, struct resized_part, part).id));
        share_among(books, parts);
    }
    g_array_set_size(books->billed_parts, 0);
}
