#include "features/bank/charge_entries.h"

#include "store/user_spending.h"

/* What one payer pays for one project's run, at one time and for one kind of reason. */
struct posting {
    int64_t time;
    enum entry_kind kind; /* a correction counts as a charge */
    int64_t action;       /* of a refund or its void; else 0 */
    const char *payer, *project;
    int64_t entered;                 /* the amount that the journal has */
    int64_t wanted;                  /* the amount that it should have */
    charge_parts_t *missing;         /* the parts that it should have, less those that it has */
    const struct decision *decision; /* the refund, void or move that wants it, if any */
};

void charge_terms_set_price(books_t *books, struct charge_terms *terms, const struct price *price)
{
    g_string_truncate(books->price_parts, 0);
    for (size_t i = 0; i < price->count; i++) {
        const struct price_part *held = &price->parts[i];
        if (held->price == 0 && held->amount == 0)
            continue;
        const __int128 whole = held->quantity / FINE, fraction = held->quantity - whole * FINE;
        const __int128 quantity =
            whole * price->milliseconds + (fraction * price->milliseconds + FINE / 2) / FINE;
        struct charge_part part = { .price = MIN(held->price, LARGEST_PART_FIGURE),
                                    .quantity = MIN(quantity, LARGEST_PART_FIGURE),
                                    .amount = held->amount };
        memcpy(part.resource, held->resource, sizeof part.resource);
        if (part.quantity > 0 || part.amount > 0)
            charge_part_pack(books->price_parts, &part, 1);
    }
    terms->price = price->total;
    terms->parts = bytes_of(books->price_parts);
}

static struct posting *posting_at(const GArray *postings, size_t index)
{
    return &g_array_index(postings, struct posting, index);
}

static void posting_clear(void *posting)
{
    g_array_unref(((struct posting *)posting)->missing);
}

static GArray *postings_new(void)
{
    GArray *postings = g_array_new(FALSE, FALSE, sizeof(struct posting));

    g_array_set_clear_func(postings, posting_clear);
    return postings;
}

/* Returns the posting that it has become part of, until the next is added. That is NULL if nobody pays. */
static struct posting *add_posting(GArray *postings, struct posting added)
{
    for (size_t i = 0; i < postings->len; i++) {
        struct posting *posting = posting_at(postings, i);
        if (posting->time == added.time && posting->kind == added.kind && posting->action == added.action &&
            texts_are_same(posting->payer, added.payer) && texts_are_same(posting->project, added.project)) {
            posting->entered += added.entered;
            posting->wanted += added.wanted;
            posting->decision = added.decision;
            return posting;
        }
    }
    if (!added.payer || !added.project)
        return NULL;
    added.missing = charge_parts_new();
    g_array_append_val(postings, added);
    return posting_at(postings, postings->len - 1);
}

/* Adds what the journal has, from the last entry back. */
static struct charge_summary add_entered(books_t *books, const struct charge *charge, GArray *postings)
{
    struct entry entry = { .previous = charge->last_entry };
    struct charge_summary summary = { 0 };

    while (entry.previous && ledger_get_entry(books->store, entry.previous, &entry)) {
        const struct account *source = books_account_by_id(books, entry.source);
        const struct account *target = books_account_by_id(books, entry.target);
        if (!source || !target)
            break;
        bool is_spending = target->kind == ACCOUNT_SPENT;
        struct posting added = {
            .time = entry_true_time(&entry),
            .kind = entry.kind == ENTRY_CORRECTION ? ENTRY_CHARGE : entry.kind,
            .action = entry.action,
            .payer = is_spending ? source->project : target->project,
            .project = is_spending ? target->project : source->project,
            .entered = is_spending ? entry.amount : -entry.amount,
        };
        const struct posting *posting = add_posting(postings, added);
        /* Books that only read go on, so that `bank check` can name the entry. */
        if (posting && !entry_add_parts(&entry, posting->missing, is_spending ? -1 : 1) && books->writes)
            store_fail(books->store, "an entry in the journal is damaged; run `corehour bank check`");
        summary.first_entry = entry.id;
        summary.net += added.entered;
        summary.is_unitemised |= entry.kind != ENTRY_REFUND && entry.parts.length == 0;
    }
    return summary;
}

struct charge_summary charge_entries_read(books_t *books, const struct charge *charge, charge_parts_t *parts)
{
    g_autoptr(GArray) postings = postings_new();
    struct charge_summary summary = add_entered(books, charge, postings);

    for (size_t i = 0; parts && i < postings->len; i++) {
        const charge_parts_t *missing = posting_at(postings, i)->missing;
        for (size_t part = 0; part < missing->len; part++)
            charge_parts_add(parts, charge_part_at(missing, part), -1);
    }
    return summary;
}

/* A run that was moved before it ended is charged where it went, with no entries for the move. */
static bool is_entered_move(const struct decision *decision, const struct charge_terms *terms)
{
    return decision->kind == ENTRY_REASSIGNMENT && decision->time >= MAX(terms->span.until, 1);
}

/* Sets who had the run just before the decision at that index, which is whom the next move took it from. */
static void set_owner(struct posting *posting, const GArray *decisions, size_t index, const struct run *run,
                      const struct charge_terms *terms)
{
    for (size_t i = index; i < decisions->len; i++) {
        const struct decision *decision = decision_at(decisions, i);
        if (is_entered_move(decision, terms)) {
            posting->payer = decision->payer;
            posting->project = decision->project;
            return;
        }
    }
    posting->payer = terms->payer;
    posting->project = run->billed;
}

static void want_amount(const struct posting *posting, enum part_kind kind, int64_t amount)
{
    if (posting && amount != 0)
        charge_parts_add(posting->missing, &(struct charge_part){ .kind = kind, .amount = amount }, 1);
}

/* Wants the price less what has been refunded, or with a sign of -1 wants that given back. */
static void want_price(GArray *postings, struct posting added, const struct charge_terms *terms, int64_t net,
                       int sign)
{
    added.wanted = sign * net;
    const struct posting *posting = add_posting(postings, added);

    if (terms->parts.length == 0) {
        want_amount(posting, PART_UNITEMISED, sign * net);
    } else if (posting) {
        charge_parts_add_packed(posting->missing, terms->parts, sign);
        want_amount(posting, PART_REFUND, sign * (net - terms->price));
    }
}

/* Wants so much given back. A void takes it again at the same time, so that nothing later knows of it. */
static void want_refund(GArray *postings, struct posting added, int64_t amount,
                        const struct decision *its_void)
{
    added.wanted = -amount;
    want_amount(add_posting(postings, added), PART_REFUND, added.wanted);
    if (!its_void)
        return;
    added.kind = ENTRY_VOID;
    added.decision = its_void;
    added.wanted = amount;
    want_amount(add_posting(postings, added), PART_REFUND, added.wanted);
}

/* Adds what the journal should have. Returns how much of the price is refunded. */
static int64_t add_wanted(const GArray *decisions, const struct run *run, const struct charge_terms *terms,
                          GArray *postings)
{
    struct posting posting = { .time = terms->span.until, .kind = ENTRY_CHARGE };
    int64_t net = terms->price;

    set_owner(&posting, decisions, 0, run, terms);
    want_price(postings, posting, terms, net, 1);
    for (size_t i = 0; i < decisions->len; i++) {
        const struct decision *decision = decision_at(decisions, i);
        if (decision->kind != ENTRY_REFUND && !is_entered_move(decision, terms))
            continue;
        posting.time = MAX(decision->time, terms->span.until);
        posting.kind = decision->kind;
        posting.action = decision->action;
        posting.decision = decision;
        if (decision->kind == ENTRY_REFUND) {
            const struct decision *its_void = decisions_void_of(decisions, i);
            const int64_t amount = CLAMP(decision->amount, 0, net);
            want_refund(postings, posting, amount, its_void);
            if (!its_void)
                net -= amount;
        } else {
            /* A move gives the old owner back what is left, and charges the new one as much. */
            want_price(postings, posting, terms, net, -1);
            set_owner(&posting, decisions, i + 1, run, terms);
            want_price(postings, posting, terms, net, 1);
        }
    }
    return terms->price - net;
}

/* Tells the books which period's deposits and caps the amount falls on. */
static void note_posting(books_t *books, const struct posting *posting, const char *user, int64_t started,
                         int64_t amount)
{
    if (amount == 0)
        return;
    books_note_demand(books, posting->payer, started, amount);
    if (store_check(books->store, NULL))
        user_spending_add(books->store, user, posting->project, started, amount);
    if (posting->kind != ENTRY_CHARGE)
        adjustments_add(books->store, posting->payer,
                        (struct adjustment){ .time = posting->time, .started = started, .amount = amount });
}

/* Packs the parts that an entry has to keep. One that is all a refund, or all unitemised, needs none. */
static struct bytes pack_missing(GString *room, const struct posting *posting)
{
    const charge_parts_t *missing = posting->missing;
    const enum part_kind implied = posting->kind == ENTRY_REFUND ? PART_REFUND : PART_UNITEMISED;

    g_string_truncate(room, 0);
    if (missing->len != 1 || charge_part_at(missing, 0)->kind != implied)
        charge_parts_pack(room, missing, posting->wanted < posting->entered ? -1 : 1);
    return bytes_of(room);
}

/* Enters what the journal lacks of the posting, as an entry of this kind with these parts. */
static void enter(books_t *books, struct charge *charge, const struct run *run,
                  const struct charge_terms *terms, const struct posting *posting, enum entry_kind kind,
                  struct bytes parts)
{
    g_autoptr(GString) job = g_string_new(NULL);

    run_append_id(job, run);
    struct entry entry = { .time = posting->time,
                           .kind = kind,
                           .previous = charge->last_entry,
                           .action = posting->action,
                           .who = posting->decision ? posting->decision->who : NULL,
                           .note = posting->decision ? posting->decision->note : terms->note,
                           .cluster = run->cluster,
                           .job = job->str,
                           .user = run->user,
                           .parts = parts };
    books_move(books, &entry, books_account(books, posting->payer, ACCOUNT_DEBT),
               books_account(books, posting->project, ACCOUNT_SPENT), posting->wanted - posting->entered);
    charge->last_entry = entry.previous;
    note_posting(books, posting, run->user, charge->started, -posting->entered);
    note_posting(books, posting, run->user, terms->span.from, posting->wanted);
}

/* If `decisions` is NULL, no entries at all are wanted. Returns how much of the price is refunded. */
static int64_t enter_differences(books_t *books, struct charge *charge, const struct run *run,
                                 struct charge_terms terms, const GArray *decisions)
{
    g_autoptr(GArray) postings = postings_new();
    g_autoptr(GString) room = g_string_new(NULL);
    bool was_charged = false;

    if (add_entered(books, charge, postings).is_unitemised)
        terms.parts.length = 0;
    const int64_t refunded = decisions ? add_wanted(decisions, run, &terms, postings) : 0;
    for (size_t i = 0; i < postings->len; i++)
        was_charged |= posting_at(postings, i)->entered != 0;
    for (size_t i = 0; i < postings->len; i++) {
        const struct posting *posting = posting_at(postings, i);
        if (posting->wanted == posting->entered && posting->missing->len == 0 &&
            charge->started == terms.span.from)
            continue;
        const enum entry_kind kind =
            posting->kind == ENTRY_CHARGE && was_charged ? ENTRY_CORRECTION : posting->kind;
        enter(books, charge, run, &terms, posting, kind, pack_missing(room, posting));
    }
    return refunded;
}

/* Makes the charge say what its entries now do. */
static void update_charge(books_t *books, struct charge *charge, const struct charge_terms *terms,
                          int64_t refunded)
{
    if (charge->payer)
        books_note_spending(books, charge->payer, charge->ended, charge->refunded - charge->amount);
    charge->payer = terms->payer;
    charge->amount = terms->payer ? terms->price : 0;
    charge->refunded = terms->payer ? refunded : 0;
    charge->started = terms->span.from;
    charge->ended = terms->span.until;
    if (charge->payer)
        books_note_spending(books, charge->payer, charge->ended, charge->amount - charge->refunded);
}

void charge_entries_set(books_t *books, struct charge *charge, const struct run *run,
                        struct charge_terms terms)
{
    int64_t refunded = 0;

    if (charge->last_entry || charge->last_decision) {
        g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);
        refunded = enter_differences(books, charge, run, terms, decisions);
    } else if (terms.payer && run->billed) {
        /* Nearly every run of an import is such a first charge, which has nothing to be compared with. */
        const struct posting first = { .time = terms.span.until,
                                       .kind = ENTRY_CHARGE,
                                       .payer = terms.payer,
                                       .project = run->billed,
                                       .wanted = terms.price };
        enter(books, charge, run, &terms, &first, ENTRY_CHARGE, terms.parts);
    }
    update_charge(books, charge, &terms, refunded);
}

void charge_entries_cancel(books_t *books, struct charge *charge, const struct run *run, const char *note)
{
    const struct charge_terms none = { .note = note };

    enter_differences(books, charge, run, none, NULL);
    update_charge(books, charge, &none, 0);
}
