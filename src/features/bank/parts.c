#include "features/bank/parts.h"

#include "features/bank/billing.h"
#include "features/bank/pending_match.h"
#include "model/match.h"
#include "store/runs.h"

struct search {
    const struct run *run;
    GArray *parts;
};

static void gather(const struct stored_run *stored, void *data)
{
    const struct search *search = data;
    const struct run *run = &stored->run;

    if (run_has_ended(run) && run_is_part(run) && match_id(run, search->run) &&
        texts_are_same(run->cluster, search->run->cluster) &&
        attempt_start(run) == attempt_start(search->run))
        g_array_append_vals(search->parts,
                            &(struct part){ stored->id, run_span(run), run->state != STATE_RESIZING }, 1);
}

static int compare_ends(const void *first, const void *second)
{
    const struct part *a = first, *b = second;

    return (a->span.until > b->span.until) - (a->span.until < b->span.until);
}

GArray *parts_stored(books_t *books, const struct run *run)
{
    struct search search = { run, g_array_new(FALSE, FALSE, sizeof(struct part)) };

    runs_read(books->store, &(struct run_query){ { UNKNOWN, UNKNOWN }, .job = run->job }, gather, &search);
    g_array_sort(search.parts, compare_ends);
    return search.parts;
}

GArray *parts_take_share(GArray *decisions, int64_t price)
{
    GArray *share = g_array_new(FALSE, FALSE, sizeof(struct decision));
    int64_t refundable = price;

    for (size_t i = 0; i < decisions->len; i++) {
        struct decision taken = *decision_at(decisions, i);
        taken.amount = MIN(taken.amount, taken.kind == ENTRY_REFUND ? refundable : price);
        refundable -= taken.kind == ENTRY_REFUND ? taken.amount : 0;
        decision_at(decisions, i)->amount -= taken.amount;
        g_array_append_val(share, taken);
    }
    return share;
}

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

static struct billed_part *billed_at(const GArray *parts, size_t place)
{
    return &g_array_index(parts, struct billed_part, place);
}

static size_t count_moves(const GArray *decisions)
{
    size_t count = 0;

    for (size_t i = 0; i < decisions->len; i++)
        count += decision_at(decisions, i)->kind == ENTRY_REASSIGNMENT;
    return count;
}

/* Puts it after those that are no later. */
static void give(struct billed_part *part, const struct decision *decision)
{
    size_t place = part->decisions->len;

    while (place > 0 && decision_at(part->decisions, place - 1)->time > decision->time)
        place--;
    g_array_insert_vals(part->decisions, place, decision, 1);
    part->is_changed = true;
}

static void copy_moves(const struct billed_part *from, struct billed_part *to)
{
    size_t known = count_moves(to->decisions), seen = 0;

    for (size_t i = 0; i < from->decisions->len; i++) {
        if (decision_at(from->decisions, i)->kind == ENTRY_REASSIGNMENT && ++seen > known) {
            give(to, decision_at(from->decisions, i));
            to->project = from->project;
        }
    }
}

/* Below zero if its refunds come to more than its charge. */
static int64_t room_for_refunds(const struct billed_part *part)
{
    int64_t room = part->charge.amount;

    for (size_t i = 0; i < part->decisions->len; i++)
        room -= decision_at(part->decisions, i)->kind == ENTRY_REFUND
                    ? decision_at(part->decisions, i)->amount
                    : 0;
    return room;
}

static void pass_refunds(struct billed_part *from, struct billed_part *to)
{
    int64_t surplus = MIN(-room_for_refunds(from), room_for_refunds(to));

    for (size_t i = from->decisions->len; surplus > 0 && i-- > 0;) {
        struct decision *refund = decision_at(from->decisions, i), passed = *refund;
        if (refund->kind != ENTRY_REFUND)
            continue;
        passed.amount = MIN(surplus, refund->amount);
        refund->amount -= passed.amount;
        surplus -= passed.amount;
        from->is_changed = true;
        give(to, &passed);
    }
}

static void share_among(books_t *books, const GArray *stored_parts)
{
    g_autoptr(GArray) parts = g_array_new(FALSE, FALSE, sizeof(struct billed_part));
    struct stored_run stored;

    g_array_set_clear_func(parts, billed_part_clear);
    for (size_t i = 0; i < stored_parts->len &&
                       runs_get(books->store, g_array_index(stored_parts, struct part, i).id, &stored);
         i++) {
        struct billed_part part = { stored.id, charges_get(books->store, stored.id),
                                    .project = store_keep(books->store, stored.run.billed) };
        part.decisions = decisions_read(books->store, part.charge.last_decision);
        g_array_append_val(parts, part);
    }
    for (size_t from = 0; from < parts->len; from++) {
        for (size_t to = 0; billed_at(parts, from)->charge.last_decision && to < parts->len; to++) {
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

void parts_share_decisions(books_t *books)
{
    size_t count =
        books->billed_parts->len > 0 && decisions_exist(books->store) ? books->billed_parts->len : 0;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    struct stored_run stored;

    for (size_t i = 0; i < count; i++) {
        int64_t id = g_array_index(books->billed_parts, int64_t, i);
        if (g_hash_table_contains(done, GSIZE_TO_POINTER(id)) || !runs_get(books->store, id, &stored))
            continue;
        g_autoptr(GArray) parts = parts_stored(books, &stored.run);
        for (size_t place = 0; place < parts->len; place++)
            g_hash_table_add(done, GSIZE_TO_POINTER(g_array_index(parts, struct part, place).id));
        share_among(books, parts);
    }
    g_array_set_size(books->billed_parts, 0);
}
