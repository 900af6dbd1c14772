#include "model/merge.h"

#include "model/resources.h"

#include <string.h>

/* What a record says of these before the run's end is no guide to their final value. */
#define OUTCOME_FIELDS                                                                                       \
    (NUMBER_BIT(end) | NUMBER_BIT(elapsed) | NUMBER_BIT(exit_code) | NUMBER_BIT(signal) | NUMBER_BIT(cpu) |  \
     NUMBER_BIT(user_cpu) | NUMBER_BIT(system_cpu) | NUMBER_BIT(peak) | NUMBER_BIT(max_rss) |                \
     NUMBER_BIT(max_vsize) | NUMBER_BIT(energy) | NUMBER_BIT(gpu_memory) | NUMBER_BIT(seen))

/* Clipping by `sacct -T` only ever shortens a run, so of equally good records the longer one wins. */
#define EARLIEST_WINS (NUMBER_BIT(submit) | NUMBER_BIT(start))

/* This says how far the other fields can be believed, and is not weighed like them. */
#define TRUST_FIELDS NUMBER_BIT(trust)

/* What a forgeable record may add to a complete one. No sum or charge depends on these. */
#define DESCRIPTIVE_FIELDS (NUMBER_BIT(raw_id) | TEXT_BIT(name) | TEXT_BIT(comment) | TEXT_BIT(work_dir))

/* What says how much a run used, what that costs, and who pays. */
#define COUNTED_FIELDS                                                                                       \
    (SIZE_FIELDS | NUMBER_BIT(cpu) | NUMBER_BIT(user_cpu) | NUMBER_BIT(system_cpu) | NUMBER_BIT(peak) |      \
     NUMBER_BIT(max_rss) | NUMBER_BIT(gpu_peak) | NUMBER_BIT(gpu_memory) | NUMBER_BIT(energy) |              \
     TEXT_BIT(user) | TEXT_BIT(account) | TEXT_BIT(partition) | TEXT_BIT(qos))

/* What the store works out for itself. */
#define DERIVED_FIELDS                                                                                       \
    (NUMBER_BIT(total_cpu) | NUMBER_BIT(total_peak) | NUMBER_BIT(total_gpu_peak) | NUMBER_BIT(cost) |        \
     NUMBER_BIT(gpu_use) | NUMBER_BIT(gpu_sampled) | NUMBER_BIT(archived) | NUMBER_BIT(first_start) |        \
     PRICED_FIELDS | TEXT_BIT(billed))

/* Two records that are being joined, with the fields of each that users may have forged. */
struct merging {
    struct run *into;
    const struct run *other;
    fields_t own_forgeable, other_forgeable;
    int bias;            /* above zero if `other` wins every tie, and below if it loses */
    fields_t least_wins; /* the fields in which the smaller number wins a tie */
};

static bool is_trusted(const struct run *run)
{
    return run->trust >= TRUST_SAFE;
}

/*
 * Returns the fields that users may have forged. A run from store format 10 does not say where it came from,
 * so it is as good as whatever it meets.
 */
static fields_t forgeable_fields(const struct run *run, const struct run *partner)
{
    if (is_trusted(run))
        return run->forgeable;
    return run->trust == TRUST_FORGEABLE && is_trusted(partner) ? run_known_fields(run) : NO_FIELDS;
}

static struct merging begin_merging(struct run *into, const struct run *other)
{
    struct merging merging = {
        .into = into,
        .other = other,
        .own_forgeable = forgeable_fields(into, other),
        .other_forgeable = forgeable_fields(other, into),
    };

    /* A PBS job only ever shrinks, and may do so several times in the second in which a part begins. */
    bool are_later_phases =
        into->scheduler == SCHEDULER_PBS && is_known(into->first_start) && is_known(other->first_start);
    merging.least_wins = EARLIEST_WINS | (are_later_phases ? SIZE_FIELDS : NO_FIELDS);
    /* Format 10's readers had faults, so reading a log again must be able to correct such a store. */
    if (!is_known(into->trust) && is_trusted(other) && (run_has_ended(other) || !run_has_ended(into)))
        merging.bias = 1;
    if (!is_known(other->trust) && is_trusted(into) && (run_has_ended(into) || !run_has_ended(other)))
        merging.bias = -1;
    return merging;
}

/* What Slurm has given a job stays the same until it ends, since a resize begins a new run. */
static bool is_allocation(const struct run *run, fields_t bit)
{
    return run->scheduler == SCHEDULER_SLURM && any_field(bit & RESOURCE_FIELDS) && !run_is_weak(run, bit);
}

/*
 * Ranks the doubt about a field. Being seen too early is worst, then being forgeable, then being weak. For an
 * allocation it matters least, so that a later log of what was requested does not replace that.
 */
static int doubt(const struct run *run, fields_t forgeable, fields_t bit)
{
    int rank = 0;

    if (any_field(run->early & bit))
        rank += is_allocation(run, bit) ? 1 : 8;
    if (any_field(forgeable & bit))
        rank += 4;
    /* PBS's eligibility is weak where a record shows a rerun, so such a record knows more than another. */
    const bool weak_is_better = run->scheduler == SCHEDULER_PBS && any_field(bit & NUMBER_BIT(eligible));
    if (run_is_weak(run, bit) != weak_is_better)
        rank += 2;
    return rank;
}

/*
 * Decides whether a field takes the other record's value, and if so takes over its doubts too. `order` is
 * above zero if the other value wins a tie.
 */
static bool adopts(struct merging *merging, fields_t bit, bool is_missing, int order)
{
    struct run *into = merging->into;
    const struct run *other = merging->other;
    int advantage = doubt(into, merging->own_forgeable, bit) - doubt(other, merging->other_forgeable, bit);

    if (merging->bias)
        order = merging->bias;
    if (!is_missing && (advantage < 0 || (advantage == 0 && order <= 0)))
        return false;
    into->weak = (into->weak & ~bit) | (other->weak & bit);
    into->early = (into->early & ~bit) | (other->early & bit);
    merging->own_forgeable = (merging->own_forgeable & ~bit) | (merging->other_forgeable & bit);
    return true;
}

/* Returns the fields to weigh, which leaves out those where both are equally sure of the same value. */
static fields_t fields_in_question(const struct run *a, const struct run *b)
{
    fields_t fields = (a->weak ^ b->weak) | (a->early ^ b->early);

    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (a->numbers[i] != b->numbers[i])
            fields |= field_bit(i);
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (!texts_are_same(a->texts[i], b->texts[i]))
            fields |= field_bit(FIRST_TEXT_BIT + i);
    return fields;
}

/* Returns what adopts() takes as `order` for a text that both have. What a run holds is weighed like its
 * size. */
static int order_of_texts(const struct merging *merging, size_t text, int order_of_gpus)
{
    const char *own = merging->into->texts[text], *theirs = merging->other->texts[text];

    if (text == TEXT_INDEX(gpu_types) && order_of_gpus != 0)
        return order_of_gpus;
    if (text != TEXT_INDEX(resources))
        return strcmp(theirs, own);
    return any_field(merging->least_wins & TEXT_BIT(resources)) ? resources_compare_texts(own, theirs)
                                                                : resources_compare_texts(theirs, own);
}

static void merge_fields(struct merging *merging, fields_t fields)
{
    struct run *into = merging->into;
    const struct run *other = merging->other;
    const int order_of_gpus = any_field(merging->least_wins & NUMBER_BIT(gpus))
                                  ? compare_integers(into->gpus, other->gpus)
                                  : compare_integers(other->gpus, into->gpus);
    size_t index;

    fields &= fields_in_question(into, other) | (merging->own_forgeable ^ merging->other_forgeable);
    for (struct fields_walk walk = fields_walk(fields & ALL_FIELDS); fields_next(&walk, &index);) {
        fields_t bit = field_bit(index);
        if (index < RUN_NUMBERS) {
            int64_t own = into->numbers[index], theirs = other->numbers[index];
            int order = any_field(bit & merging->least_wins) ? compare_integers(own, theirs)
                                                             : compare_integers(theirs, own);
            if (is_known(theirs) && adopts(merging, bit, !is_known(own), order))
                into->numbers[index] = theirs;
        } else {
            size_t text = index - FIRST_TEXT_BIT;
            const char *own = into->texts[text], *theirs = other->texts[text];
            if (theirs && adopts(merging, bit, !own, own ? order_of_texts(merging, text, order_of_gpus) : 0))
                into->texts[text] = theirs;
        }
    }
}

/* The parts of an id belong together, so the most exact one is taken whole. */
static void merge_id(struct run *into, const struct run *other)
{
    int64_t order = other->id_form - into->id_form;

    if (order == 0 && run_has_ended(other) != run_has_ended(into))
        order = run_has_ended(other) ? 1 : -1;
    if (order == 0)
        order = compare_integers(other->task, into->task);
    if (order == 0)
        order = g_strcmp0(other->range, into->range);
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

static void forget_fields(struct run *run, fields_t fields)
{
    size_t index;

    for (struct fields_walk walk = fields_walk(fields & ALL_FIELDS); fields_next(&walk, &index);) {
        if (index < RUN_NUMBERS)
            run->numbers[index] = UNKNOWN;
        else
            run->texts[index - FIRST_TEXT_BIT] = NULL;
    }
}

static void forget_what_is_outdated(struct run *run)
{
    if (run_has_ended(run))
        forget_fields(run, run->early & OUTCOME_FIELDS);
    if (run->state != STATE_UNRECOGNISED)
        run->odd_state = NULL;
    if (any_field(run->weak | run->early)) {
        fields_t known = run_known_fields(run);
        run->weak &= known;
        run->early &= known;
    }
}

static bool are_both_sure(const struct run *a, const struct run *b, fields_t bit)
{
    return !any_field((a->weak | a->early | b->weak | b->early) & bit);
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
    /* PBS logs the nodes that it set aside at a job's start, and at its end only what was asked for. */
    if (a->scheduler != SCHEDULER_PBS && are_both_sure(a, b, NUMBER_BIT(cores)) &&
        numbers_differ(a->cores, b->cores))
        return "number of cores";
    if (are_both_sure(a, b, NUMBER_BIT(elapsed)) && numbers_differ(a->elapsed, b->elapsed))
        return "run time";
    return NULL;
}

static bool is_complete(const struct run *run)
{
    return run->trust == TRUST_COMPLETE && run_has_ended(run);
}

bool merge_withhold_additions(struct run *record, const struct run *stored)
{
    const fields_t additions =
        run_known_among(record, COUNTED_FIELDS) & ~run_known_among(stored, COUNTED_FIELDS);

    forget_fields(record, additions);
    return any_field(additions);
}

static void settle_trust(const struct merging *merging)
{
    struct run *run = merging->into;

    run->forgeable =
        run_known_among(run, merging->own_forgeable & ~(ID_FIELDS | TRUST_FIELDS | DERIVED_FIELDS));
    /* A forgeable record says nothing of where a run from format 10 came from. */
    if (is_known(run->trust) == is_known(merging->other->trust) || merging->bias)
        run->trust = MAX(run->trust, merging->other->trust);
    else
        run->trust = UNKNOWN;
}

/* Format 10 has zero for GPUs that Slurm does not count, and for the use of those that it cannot measure. */
static void forget_false_zeros(struct run *stored, const struct run *record)
{
    if (record->scheduler != SCHEDULER_SLURM || !run_has_ended(record))
        return;
    if (stored->gpus == 0 && (record->trust == TRUST_COMPLETE || is_known(record->memory)))
        stored->gpus = UNKNOWN;
    if (stored->gpu_peak == 0 && (is_known(record->max_rss) || record->gpus > 0))
        stored->gpu_peak = UNKNOWN;
}

/* PBS's S record has the size that a job began with, which says nothing of its later parts. */
static bool has_outdated_size(const struct run *run, const struct run *partner)
{
    return run->scheduler == SCHEDULER_PBS && !run_has_ended(run) && !is_known(run->first_start) &&
           is_known(partner->first_start);
}

/* Keeps what one record says of a run's resources from filling the gaps in a surer record's list. */
static void settle_resources(const struct merging *merging)
{
    struct run *run = merging->into;
    const fields_t sure = ~(merging->own_forgeable | run->weak | run->early);

    /* Slurm has all of these in one list, so a safe record of the end that has some would have had the rest.
     */
    if (any_field(merging->own_forgeable & RESOURCE_FIELDS) &&
        any_field(run_known_among(run, NUMBER_BIT(memory) | TEXT_BIT(resources)) & sure))
        forget_fields(run, merging->own_forgeable & RESOURCE_FIELDS &
                               ~(run->gpus == 0 ? NUMBER_BIT(gpus) : NO_FIELDS));
    /* These are what the job asked for while it waited, and it may have been given something else. */
    if (run->scheduler == SCHEDULER_SLURM && (run_has_started(run) || run->elapsed > 0))
        forget_fields(run, run->weak & run->early & RESOURCE_FIELDS);
    if (run->gpus <= 0)
        run->gpu_types = NULL;
}

const char *merge_run(struct run *into, const struct run *other)
{
    struct merging merging = begin_merging(into, other);
    const char *conflict = merging.bias ? NULL : find_conflict(into, other);
    fields_t fields = ~(ID_FIELDS | TRUST_FIELDS);

    if (merging.bias > 0)
        forget_false_zeros(into, other);
    if (has_outdated_size(into, other))
        into->early |= SIZE_FIELDS;
    if (has_outdated_size(other, into))
        fields &= ~SIZE_FIELDS;
    if (other->id_form == ID_RANGE && into->id_form > ID_RANGE)
        fields &= ~NUMBER_BIT(raw_id);
    merge_id(into, other);
    merge_fields(&merging, fields);
    /* The scheduler has no more on the run than a complete record says, so the rest may have been made up. */
    if (is_complete(into) || is_complete(other))
        forget_fields(into, merging.own_forgeable &
                                ~(ID_FIELDS | TRUST_FIELDS | DERIVED_FIELDS | DESCRIPTIVE_FIELDS));
    settle_resources(&merging);
    forget_what_is_outdated(into);
    settle_trust(&merging);
    return conflict;
}

/* Named steps such as "batch" come first, and then numbered ones by number. */
static int compare_step_names(const char *a, const char *b)
{
    const char *rest_a = a, *rest_b = b;
    int64_t number_a = UNKNOWN, number_b = UNKNOWN;

    scan_count(&rest_a, &number_a);
    scan_count(&rest_b, &number_b);
    return number_a != number_b ? compare_integers(number_a, number_b) : strcmp(a, b);
}

static int compare_steps(const void *first, const void *second)
{
    const struct run *a = first, *b = second;
    int order = compare_step_names(a->step, b->step);

    return order ? order : compare_integers(a->start, b->start);
}

/* Logs list a run's steps in order, and each once, so there is seldom anything to merge. */
static bool are_in_order(const GArray *steps)
{
    for (size_t i = 1; i < steps->len; i++)
        if (compare_step_names(g_array_index(steps, struct run, i - 1).step,
                               g_array_index(steps, struct run, i).step) >= 0)
            return false;
    return true;
}

void merge_steps(GArray *steps, bool of_one_run)
{
    size_t kept = 0;

    if (are_in_order(steps))
        return;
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
