#include "features/bank/charge_entries.h"

/* What one payer pays for one project's run, at one time and for one kind of reason. */
struct posting {
    int64_t time;
    enum entry_kind kind; /* a correction counts as a charge */
    const char *payer, *project;
    int64_t entered;                 /* the amount that the journal has */
    int64_t wanted;                  /* the amount that it should have */
    const struct decision *decision; /* the refund or move that wants it, if any */
};

static struct posting *posting_at(const GArray *postings, size_t index)
{
    return &g_array_index(postings, struct posting, index);
}

static void add_posting(GArray *postings, struct posting added)
{
    for (size_t i = 0; i < postings->len; i++) {
        struct posting *posting = posting_at(postings, i);
        if (posting->time == added.time && posting->kind == added.kind &&
            texts_are_same(posting->payer, added.payer) && texts_are_same(posting->project, added.project)) {
            posting->entered += added.entered;
            posting->wanted += added.wanted;
            posting->decision = added.decision;
            return;
        }
    }
    if (added.payer && added.project)
        g_array_append_val(postings, added);
}

/* Adds what the journal has, from the last entry back. Returns the id of the charge's first entry. */
static int64_t add_entered(books_t *books, const struct charge *charge, GArray *postings)
{
    struct entry entry = { .previous = charge->last_entry };

    while (entry.previous && ledger_get_entry(books->store, entry.previous, &entry)) {
        const struct account *source = books_account_by_id(books, entry.source);
        const struct account *target = books_account_by_id(books, entry.target);
        if (!source || !target)
            break;
        bool is_spending = target->kind == ACCOUNT_SPENT;
        struct posting posting = {
            .time = entry.time,
            .kind = entry.kind == ENTRY_CORRECTION ? ENTRY_CHARGE : entry.kind,
            .payer = is_spending ? source->project : target->project,
            .project = is_spending ? target->project : source->project,
            .entered = is_spending ? entry.amount : -entry.amount,
        };
        add_posting(postings, posting);
    }
    return entry.id;
}

struct charge_summary charge_entries_read(books_t *books, const struct charge *charge)
{
    g_autoptr(GArray) postings = g_array_new(FALSE, FALSE, sizeof(struct posting));
    struct charge_summary summary = { .first_entry = add_entered(books, charge, postings) };

    for (size_t i = 0; i < postings->len; i++)
        summary.net += posting_at(postings, i)->entered;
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

/* Adds what the journal should have. Returns how much of the price is refunded. */
static int64_t add_wanted(const GArray *decisions, const struct run *run, const struct charge_terms *terms,
                          GArray *postings)
{
    struct posting posting = { .time = terms->span.until, .kind = ENTRY_CHARGE, .wanted = terms->price };
    int64_t net = terms->price;

    set_owner(&posting, decisions, 0, run, terms);
    add_posting(postings, posting);
    for (size_t i = 0; i < decisions->len; i++) {
        const struct decision *decision = decision_at(decisions, i);
        if (decision->kind != ENTRY_REFUND && !is_entered_move(decision, terms))
            continue;
        posting.time = MAX(decision->time, terms->span.until);
        posting.kind = decision->kind;
        posting.decision = decision;
        if (decision->kind == ENTRY_REFUND) {
            posting.wanted = -CLAMP(decision->amount, 0, net);
            net += posting.wanted;
            add_posting(postings, posting);
        } else {
            /* A move gives the old owner back what is left, and charges the new one as much. */
            posting.wanted = -net;
            add_posting(postings, posting);
            set_owner(&posting, decisions, i + 1, run, terms);
            posting.wanted = net;
            add_posting(postings, posting);
        }
    }
    return terms->price - net;
}

/* Tells the books which period's deposits the amount falls on. */
static void note_posting(books_t *books, const struct posting *posting, int64_t started, int64_t amount)
{
    if (amount == 0)
        return;
    books_note_demand(books, posting->payer, started, amount);
    if (posting->kind != ENTRY_CHARGE)
        adjustments_add(books->store, posting->payer,
                        (struct adjustment){ .time = posting->time, .started = started, .amount = amount });
}

static void enter_differences(books_t *books, struct charge *charge, const struct run *run,
                              const struct charge_terms *terms, const GArray *postings)
{
    g_autoptr(GString) job = g_string_new(NULL);
    bool was_charged = false;

    run_append_id(job, run);
    for (size_t i = 0; i < postings->len; i++)
        was_charged |= posting_at(postings, i)->entered != 0;
    for (size_t i = 0; i < postings->len; i++) {
        const struct posting *posting = posting_at(postings, i);
        if (posting->wanted == posting->entered && charge->started == terms->span.from)
            continue;
        struct entry entry = { .time = posting->time,
                               .kind = posting->kind == ENTRY_CHARGE && was_charged ? ENTRY_CORRECTION
                                                                                    : posting->kind,
                               .previous = charge->last_entry,
                               .who = posting->decision ? posting->decision->who : NULL,
                               .note = posting->decision ? posting->decision->note : terms->note,
                               .cluster = run->cluster,
                               .job = job->str,
                               .user = run->user };
        books_move(books, &entry, books_account(books, posting->payer, ACCOUNT_DEBT),
                   books_account(books, posting->project, ACCOUNT_SPENT), posting->wanted - posting->entered);
        charge->last_entry = entry.previous;
        note_posting(books, posting, charge->started, -posting->entered);
        note_posting(books, posting, terms->span.from, posting->wanted);
    }
}

/* Enters the differences, and updates the charge. If `decisions` is NULL, no entries at all are wanted. */
static void reconcile(books_t *books, struct charge *charge, const struct run *run,
                      const struct charge_terms *terms, const GArray *decisions)
{
    g_autoptr(GArray) postings = g_array_new(FALSE, FALSE, sizeof(struct posting));

    add_entered(books, charge, postings);
    int64_t refunded = decisions ? add_wanted(decisions, run, terms, postings) : 0;
    enter_differences(books, charge, run, terms, postings);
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
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);

    reconcile(books, charge, run, &terms, decisions);
}

void charge_entries_cancel(books_t *books, struct charge *charge, const struct run *run, const char *note)
{
    reconcile(books, charge, run, &(struct charge_terms){ .note = note }, NULL);
}
