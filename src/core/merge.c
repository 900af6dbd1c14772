#include "core/merge.h"

#include <string.h>

/* What a record says of these before the run's end is no guide to their final value. */
#define OUTCOME_FIELDS                                                                                       \
    (NUMBER_BIT(end) | NUMBER_BIT(elapsed) | NUMBER_BIT(exit_code) | NUMBER_BIT(signal) | NUMBER_BIT(cpu) |  \
     NUMBER_BIT(user_cpu) | NUMBER_BIT(system_cpu) | NUMBER_BIT(peak) | NUMBER_BIT(max_rss) |                \
     NUMBER_BIT(max_vsize) | NUMBER_BIT(seen))

/* Clipping by `sacct -T` only ever shortens a run, so of equally good records the longer one wins. */
#define EARLIEST_WINS (NUMBER_BIT(submit) | NUMBER_BIT(start))

static int doubt(const struct run *run, uint64_t bit)
{
    return 2 * !!(run->early & bit) + !!(run->weak & bit);
}

/* `order` is above zero if the other value wins a tie. */
static bool adopts(struct run *into, const struct run *other, uint64_t bit, bool is_missing, int order)
{
    int advantage = doubt(into, bit) - doubt(other, bit);

    if (!is_missing && (advantage < 0 || (advantage == 0 && order <= 0)))
        return false;
    into->weak = (into->weak & ~bit) | (other->weak & bit);
    into->early = (into->early & ~bit) | (other->early & bit);
    return true;
}

/* Where two records are equally sure of the same value, there is nothing to weigh. */
static uint64_t fields_in_question(const struct run *a, const struct run *b)
{
    uint64_t fields = (a->weak ^ b->weak) | (a->early ^ b->early);

#pragma GCC unroll 64
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (a->numbers[i] != b->numbers[i])
            fields |= UINT64_C(1) << i;
#pragma GCC unroll 64
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (!texts_are_same(a->texts[i], b->texts[i]))
            fields |= UINT64_C(1) << (FIRST_TEXT_BIT + i);
    return fields;
}

static void merge_number(struct run *into, const struct run *other, size_t field, uint64_t bit)
{
    int64_t own = into->numbers[field], theirs = other->numbers[field];
    int order = ((theirs > own) - (theirs < own)) * (bit & EARLIEST_WINS ? -1 : 1);

    if (is_known(theirs) && adopts(into, other, bit, !is_known(own), order))
        into->numbers[field] = theirs;
}

static void merge_text(struct run *into, const struct run *other, size_t field, uint64_t bit)
{
    const char *own = into->texts[field], *theirs = other->texts[field];

    if (theirs && adopts(into, other, bit, !own, own ? strcmp(theirs, own) : 0))
        into->texts[field] = theirs;
}

static void merge_fields(struct run *into, const struct run *other, uint64_t fields)
{
    for (fields &= fields_in_question(into, other); fields; fields &= fields - 1) {
        size_t place = (size_t)__builtin_ctzll(fields);
        if (place < RUN_NUMBERS)
            merge_number(into, other, place, UINT64_C(1) << place);
        else if (place >= FIRST_TEXT_BIT && place < FIRST_TEXT_BIT + RUN_TEXTS)
            merge_text(into, other, place - FIRST_TEXT_BIT, UINT64_C(1) << place);
    }
}

/* The parts of an id belong together, so the most exact one is taken whole. */
static void merge_id(struct run *into, const struct run *other)
{
    int64_t order = other->id_form - into->id_form;

    if (order == 0)
        order = run_has_ended(other) - run_has_ended(into);
    if (order == 0)
        order = other->task != into->task ? other->task - into->task : g_strcmp0(other->range, into->range);
    if (order <= 0)
        return;
    /* A range's raw id goes to its last task, which need not be the one that it has turned into. */
    if (into->id_form == ID_RANGE && other->id_form > ID_RANGE)
        into->raw_id = UNKNOWN;
    into->job = other->job;
    into->task = other->task;
    into->id_form = other->id_form;
    into->range = other->range;
}

static void forget_what_is_outdated(struct run *run)
{
    for (size_t i = 0; run->early && run_has_ended(run) && i < RUN_NUMBERS; i++)
        if ((run->early & OUTCOME_FIELDS) >> i & 1)
            run->numbers[i] = UNKNOWN;
    if (run->state != STATE_UNRECOGNISED)
        run->odd_state = NULL;
    if (run->weak | run->early) {
        uint64_t known = run_known_fields(run);
        run->weak &= known;
        run->early &= known;
    }
}

static bool are_both_sure(const struct run *a, const struct run *b, uint64_t bit)
{
    return !((a->weak | a->early | b->weak | b->early) & bit);
}

static bool texts_differ(const char *a, const char *b)
{
    return a && b && strcmp(a, b) != 0;
}

static bool numbers_differ(int64_t a, int64_t b)
{
    return is_known(a) && is_known(b) && a != b;
}

static const char *find_conflict(const struct run *a, const struct run *b)
{
    if (are_both_sure(a, b, TEXT_BIT(user)) && texts_differ(a->user, b->user))
        return "user";
    if (are_both_sure(a, b, TEXT_BIT(account)) && texts_differ(a->account, b->account))
        return "account";
    if (a->start == NEVER || b->start == NEVER)
        return NULL;
    if (are_both_sure(a, b, NUMBER_BIT(cores)) && numbers_differ(a->cores, b->cores))
        return "number of cores";
    if (are_both_sure(a, b, NUMBER_BIT(elapsed)) && numbers_differ(a->elapsed, b->elapsed))
        return "run time";
    return NULL;
}

const char *merge_run(struct run *into, const struct run *other)
{
    const char *conflict = find_conflict(into, other);
    uint64_t fields = ~ID_FIELDS;

    if (other->id_form == ID_RANGE && into->id_form > ID_RANGE)
        fields &= ~NUMBER_BIT(raw_id);
    merge_id(into, other);
    merge_fields(into, other, fields);
    forget_what_is_outdated(into);
    return conflict;
}

/* Named steps such as "batch" first, then numbered ones by number. */
static int compare_step_names(const char *a, const char *b)
{
    const char *rest_a = a, *rest_b = b;
    int64_t number_a = UNKNOWN, number_b = UNKNOWN;

    scan_count(&rest_a, &number_a);
    scan_count(&rest_b, &number_b);
    return number_a != number_b ? (number_a > number_b) - (number_a < number_b) : strcmp(a, b);
}

static int compare_steps(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    int order = compare_step_names(a->step, b->step);

    return order ? order : (a->start > b->start) - (a->start < b->start);
}

void merge_steps(GArray *steps, bool of_one_run)
{
    size_t kept = 0;

    g_array_sort(steps, compare_steps);
    for (size_t i = 0; i < steps->len; i++) {
        const struct run *step = &g_array_index(steps, struct run, i);
        struct run *last = kept ? &g_array_index(steps, struct run, kept - 1) : NULL;
        if (last && strcmp(last->step, step->step) == 0 && (of_one_run || last->start == step->start))
            merge_run(last, step);
        else
            g_array_index(steps, struct run, kept++) = *step;
    }
    g_array_set_size(steps, kept);
}
