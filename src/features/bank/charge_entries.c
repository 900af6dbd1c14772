#include "features/bank/charge_entries.h"

/* What a payer pays for a project's run, at one time and for one kind of reason. */
struct posting {
    int64_t time;
    enum entry_kind kind; /* a correction counts as a charge */
    const char *payer, *project;
    int64_t entered, wanted;
    const struct decision *decision; /* that wants it, if any */
};

static struct posting *posting_at(const GArray *postings, size_t place)
{
    return &g_array_index(postings, struct posting, place);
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

/* Returns the id of the charge's first entry. */
static int64_t add_entered(books_t *books, const struct charge *charge, GArray *postings)
{
    struct entry entry = { .previous = charge->last_entry };

    while (entry.previous && ledger_get_entry(books->store, entry.previous, &entry)) {
        const struct account *source = books_account_by_id(books, entry.source),
                             *target = books_account_by_id(books, entry.target);
        if (!source || !target)
            break;
        bool is_drawn = target->kind == ACCOUNT_SPENT;
        add_posting(postings,
                    (struct posting){ entry.time, entry.kind == ENTRY_CORRECTION ? ENTRY_CHARGE : entry.kind,
                                      (is_drawn ? source : target)->project,
                                      (is_drawn ? target : source)->project,
                                      is_drawn ? entry.amount : -entry.amount });
    }
    return entry.id;
}

struct charge_history charging_history(books_t *books, const struct charge *charge)
{
    g_autoptr(GArray) postings = g_array_new(FALSE, FALSE, sizeof(struct posting));
    struct charge_history history = { add_entered(books, charge, postings) };

    for (size_t i = 0; i < postings->len; i++)
        history.net += posting_at(postings, i)->entered;
    return history;
}

/* A run that was moved before it ended is charged where it went, with no entries for the move. */
static bool is_entered_move(const struct decision *decision, const struct terms *terms)
{
    return decision->kind == ENTRY_REASSIGNMENT && decision->time >= MAX(terms->span.until, 1);
}

/* Sets whose the run was just before the decision at that place: whom the next move took it from. */
static void set_owner(struct posting *posting, const GArray *decisions, size_t place, const struct run *run,
                      const struct terms *terms)
{
    while (place < decisions->len && !is_entered_move(decision_at(decisions, place), terms))
        place++;
    posting->payer = place < decisions->len ? decision_at(decisions, place)->payer : terms->payer;
    posting->project = place < decisions->len ? decision_at(decisions, place)->project : run->billed;
}

/* Returns how much of the price is refunded. */
static int64_t add_wanted(const GArray *decisions, const struct run *run, const struct terms *terms,
                          GArray *postings)
{
    struct posting posting = { terms->span.until, ENTRY_CHARGE, .wanted = terms->price };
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
        posting.wanted = decision->kind == ENTRY_REFUND ? -CLAMP(decision->amount, 0, net) : -net;
        add_posting(postings, posting);
        if (decision->kind == ENTRY_REFUND) {
            net += posting.wanted;
            continue;
        }
        set_owner(&posting, decisions, i + 1, run, terms);
        posting.wanted = net;
        add_posting(postings, posting);
    }
    return terms->price - net;
}

static void note_posting(books_t *books, const struct posting *posting, int64_t started, int64_t amount)
{
    if (amount == 0)
        return;
    books_note_demand(books, posting->payer, started, amount);
    if (posting->kind != ENTRY_CHARGE)
        adjustments_add(books->store, posting->payer, (struct adjustment){ posting->time, started, amount });
}

static void enter_differences(books_t *books, struct charge *charge, const struct run *run,
                              const struct terms *terms, const GArray *postings)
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

/* With no decisions given, no entries are wanted. */
static void reconcile(books_t *books, struct charge *charge, const struct run *run, const struct terms *terms,
                      const GArray *decisions)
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

void charging_set(books_t *books, struct charge *charge, const struct run *run, struct terms terms)
{
    g_autoptr(GArray) decisions = decisions_read(books->store, charge->last_decision);

    reconcile(books, charge, run, &terms, decisions);
}

void charging_cancel(books_t *books, struct charge *charge, const struct run *run, const char *note)
{
    reconcile(books, charge, run, &(struct terms){ .note = note }, NULL);
}
