/* `share why`: a job's, a user's or a project's standing in sentences. */
#include "base/text.h"
#include "features/share/operations.h"
#include "features/share/ownership.h"
#include "features/share/standing.h"
#include "model/job_id.h"
#include "store/refusals.h"
#include "store/renames.h"

#include <inttypes.h>
#include <math.h>

#define MAX_RIVALS 3 /* owners that are named as having jobs ahead */
#define EVEN 0.001   /* a smaller balance counts as even */

struct explanation {
    const standing_t *standing;
    const GArray *order;
    table_t *result;
    GStringChunk *words; /* holds the phrases */
};

/* Formats a text that lasts as long as the explanation. */
G_GNUC_PRINTF(2, 3) static const char *phrase(const struct explanation *why, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(why->words, text);
}

/* Adds a sentence to the result. */
#define TELL(why, topic, ...) ADD_ROW((why)->result, value_text(topic), value_text(phrase(why, __VA_ARGS__)))

/* Returns the size of the number in words such as "1,200 cores". The unit may be empty. */
static const char *amount(const struct explanation *why, double number, const char *unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    double size = fabs(number);

    if (size >= 10 || size < NEGLIGIBLE)
        append_grouped(text, size, 0);
    else
        g_string_printf(text, "%.3g", MAX(size, 0.001));
    if (*unit)
        g_string_append_printf(text, " %s%s", unit, g_str_equal(text->str, "1") ? "" : "s");
    return phrase(why, "%s", text->str);
}

static const char *time_span(const struct explanation *why, double hours)
{
    if (hours < 1.5)
        return amount(why, ceil(hours * 60), "minute");
    if (hours < 48)
        return amount(why, round(hours), "hour");
    return amount(why, round(hours / 24), "day");
}

static const char *id_of(const struct explanation *why, const struct run *run, int64_t task)
{
    g_autoptr(GString) id = g_string_new(NULL);
    struct run named = *run;

    if (run->id_form == ID_RANGE && is_known(task)) {
        named.id_form = ID_ARRAY;
        named.task = task;
    }
    run_append_id(id, &named);
    return phrase(why, "%s", id->str);
}

/* Whether the owner and all above it have work. Only then does share_settle() set its figures. */
static bool is_settled(const struct owner *owner)
{
    for (; owner->parent; owner = owner->parent)
        if (!owner_has_work(owner))
            return false;
    return true;
}

static const char *balance_of(const struct explanation *why, const struct owner *owner)
{
    if (fabs(owner->owed) < EVEN)
        return "is even";
    return phrase(why, "%s %s", owner->owed > 0 ? "is owed" : "owes", amount(why, owner->owed, "core-hour"));
}

static void tell_target(const struct explanation *why, const struct owner *owner)
{
    const char *entitled = amount(why, owner->entitled, "core");
    const char *runs =
        why->standing->queue ? phrase(why, ", and runs %s", amount(why, owner->running, "")) : "";
    double repaid = owner->target - owner->entitled;
    bool is_content = fabs(owner->demand - owner->entitled) < NEGLIGIBLE;

    if (fabs(repaid) <= 0.005 * owner->entitled)
        TELL(why, "target", "%s is entitled to %s%s%s.", owner->name, entitled,
             is_content ? ", all that the jobs ask for" : "", runs);
    else
        TELL(why, "target", "%s%s is entitled to %s, %s %s, so has a target of %s%s.",
             repaid * owner->owed < 0 ? "Leaving out those who get all that they ask for, " : "", owner->name,
             entitled, repaid < 0 ? "repays" : "is repaid", amount(why, repaid, ""),
             amount(why, owner->target, ""), runs);
}

static void tell_outlook(const struct explanation *why, const struct owner *owner)
{
    const struct share_rule *rule = &why->standing->owners->rule;
    double sign = owner->owed > 0 ? 1 : -1;
    double now = share_hours_until_even(rule, owner->owed,
                                        sign * (owner->running - owner->fraction * owner->parent->running));
    double on_target = share_hours_until_even(
        rule, owner->owed, sign * (owner->target - owner->fraction * owner->parent->target));

    if (fabs(owner->owed) < EVEN)
        return;
    if (isfinite(now) && why->standing->queue)
        TELL(why, "outlook", "At the present pace the balance is even in about %s.", time_span(why, now));
    else if (isfinite(on_target))
        TELL(why, "outlook", "%s in about %s.",
             why->standing->queue
                 ? "At the present pace the balance does not even out; at the target it would"
                 : "At the target the balance is even",
             time_span(why, on_target));
    else
        TELL(why, "outlook", "At the present pace the balance does not even out%s.",
             rule->half_life > 0 ? ", though old usage fades" : "");
}

static void tell_standing(const struct explanation *why, const struct owner *owner)
{
    const char *within = owner->parent->name ? phrase(why, " in %s", owner->parent->name) : "";
    size_t siblings = owner->parent->working->len;
    double usage = 0;

    if (!is_settled(owner)) {
        TELL(why, "standing", "%s has used %s%s, and has %s.", owner->name,
             amount(why, owner->usage, "core-hour"), within,
             why->standing->owners->tree->assumes_work ? "no share in force"
                                                       : "no job that runs or waits its turn");
        return;
    }
    if (siblings == 1) {
        TELL(why, "standing", "%s has used %s, and is the only one with work%s.", owner->name,
             amount(why, owner->usage, "core-hour"), within);
        return;
    }
    for (size_t i = 0; i < siblings; i++)
        usage += owner_at(owner->parent->working, i)->usage;
    TELL(why, "standing",
         "Among the %zu with work%s, %s has a share of %.3g%% and has used %s of their %s, and so %s.",
         siblings, within, owner->name, 100 * owner->fraction, amount(why, owner->usage, ""),
         amount(why, usage, "core-hour"), balance_of(why, owner));
    if (owner->share <= 0 && owner->fraction <= 0)
        TELL(why, "target", "With no share, its jobs start only when nobody else waits.");
    else if (is_known(why->standing->owners->capacity.cores))
        tell_target(why, owner);
    if (owner->fraction > 0 && is_known(why->standing->owners->capacity.cores))
        tell_outlook(why, owner);
}

/* Tells of each level from the top down. A level with only one owner decides nothing, and is left out. */
static void tell_standings(const struct explanation *why, const struct owner *owner, bool is_subject)
{
    if (!owner->parent)
        return;
    tell_standings(why, owner->parent, false);
    if (is_subject || (is_settled(owner) && owner->parent->working->len > 1))
        tell_standing(why, owner);
}

/* Returns the owner, among `other` and those above it, that competes with `own` or with one above `own`. */
static const struct owner *rival_of(const struct owner *own, const struct owner *other)
{
    while (other != own && !owner_is_within(own, other->parent))
        other = other->parent;
    return other;
}

static void tell_rival(const struct explanation *why, const struct owner *own, const struct owner *rival,
                       size_t jobs)
{
    const char *count = phrase(why, "%zu of those %s", jobs, jobs == 1 ? "belongs" : "belong");

    if (rival == own)
        TELL(why, "ahead", "%s to %s too.", count, own->name);
    else if (!owners_may_see(why->standing->owners, rival))
        TELL(why, "ahead", "%s to another %s.", count, rival->is_user ? "user" : "project");
    else
        TELL(why, "ahead", "%s to %s, %s runs %s of a target of %s and %s%s.", count, rival->name,
             rival->is_user ? "who" : "which", amount(why, rival->running, ""),
             amount(why, rival->target, "core"), balance_of(why, rival),
             rival->running >= rival->target ? ", but has turns as running jobs end" : "");
}

static void tell_position(const struct explanation *why, const struct owner *own, size_t index)
{
    const GPtrArray *owners = why->standing->owners->tree->owners;
    const struct turn *turn = &g_array_index(why->order, struct turn, index);
    const struct run *run = &turn_job(turn)->run;
    const struct owner *user = turn->waiter->bid.user;
    const char *job = owners_may_see(why->standing->owners, user)
                          ? phrase(why, "Job %s (%s, %s)", id_of(why, run, turn_task(turn)), user->name,
                                   amount(why, (double)MAX(run->cores, 1), "core"))
                          : phrase(why, "The next job of %s", own->name);
    g_autofree size_t *ahead = g_new0(size_t, owners->len); /* by rival, its jobs before this one */
    size_t untold = index;

    if (index == 0)
        TELL(why, "place", "%s is first in the fair-share order, and waits only for room.", job);
    else
        TELL(why, "place", "%s waits behind %s%zu job%s in the fair-share order.", job,
             (int64_t)index >= why->standing->depth ? "at least " : "", index, plural((int64_t)index));
    for (size_t i = 0; i < index; i++)
        ahead[rival_of(own, g_array_index(why->order, struct turn, i).waiter->bid.user)->index]++;
    for (int told = 0; told < MAX_RIVALS; told++) {
        size_t largest = 0;
        for (size_t i = 0; i < owners->len; i++)
            if (ahead[i] > ahead[largest])
                largest = i;
        if (ahead[largest] > 0)
            tell_rival(why, own, owner_at(owners, largest), ahead[largest]);
        untold -= ahead[largest];
        ahead[largest] = 0;
    }
    if (untold > 0)
        TELL(why, "ahead", "%zu of those %s to others.", untold, untold == 1 ? "belongs" : "belong");
    if (!standing_is_applied(why->standing))
        TELL(why, "place",
             "`corehour share apply` has not given this order to the scheduler, which goes by its own.");
}

static bool find_refusal(const struct explanation *why, const struct run *run, struct refusal *refusal)
{
    return run->state == STATE_PENDING && refusals_find(why->standing->owners->request->store, run, refusal);
}

/* The bank's sentences name the owner's other projects, so a project's manager is not shown them. */
static void tell_refusal(const struct explanation *why, const struct run *run, int64_t task,
                         const struct refusal *refusal)
{
    const struct caller *caller = &why->standing->owners->request->caller;
    const bool may_see = reads_everything(caller) || g_strcmp0(caller->user, run->user) == 0;
    const char *reason = may_see ? refusal->reason : "Its owner is told why.";

    if (refusal->is_held)
        TELL(why, "place", "Job %s does not wait for fair share, but for the bank. %s", id_of(why, run, task),
             reason);
    else
        TELL(why, "place", "The bank would refuse job %s. %s", id_of(why, run, task), reason);
}

static const char *manual_value(const struct explanation *why, const struct queued *job)
{
    g_autofree char *text = manual_priority_text(why->standing->control, job->priority);

    return phrase(why, "%s", text);
}

static void tell_manual_jobs(const struct explanation *why, const struct owner *owner)
{
    int64_t count = 0;

    for (size_t i = 0; i < why->standing->jobs->len; i++) {
        const struct weighed_job *entry = &g_array_index(why->standing->jobs, struct weighed_job, i);
        if (entry->is_manual && owner_is_within(entry->user, owner))
            count += run_task_count(&entry->queued->run);
    }
    if (count > 0)
        TELL(why, "place",
             "%" PRId64 " job%s of %s %s a priority that was set by hand, which fair share leaves alone.",
             count, plural(count), owner->name, count == 1 ? "has" : "have");
}

/* Tells why a job has no turn in the order. */
static void tell_outsider(const struct explanation *why, const struct weighed_job *entry, int64_t task)
{
    const struct run *run = &entry->queued->run;
    const char *id = id_of(why, run, task);

    if (run->state != STATE_PENDING)
        TELL(why, "place", "Job %s does not wait: it is %s.", id,
             run->state == STATE_RUNNING ? "running" : "suspended");
    else if (run->blocker)
        TELL(why, "place", "Job %s does not wait for fair share. The scheduler's own reason is: %s.", id,
             run->blocker);
    else if (entry->is_manual)
        TELL(why, "place",
             "Job %s has %s that was set by hand, so fair share leaves it alone until that is cleared.", id,
             manual_value(why, entry->queued));
    else if (standing_is_too_wide(why->standing, run))
        TELL(why, "place", "Job %s asks for more cores than the cluster has.", id);
    else if (entry->weight <= 0)
        TELL(why, "place",
             "Job %s costs nothing at today's rates, so it comes after all that cost something.", id);
    else
        TELL(why, "place", "Job %s waits behind earlier tasks of its array.", id);
}

static void tell_owner(const struct explanation *why, const struct owner *owner)
{
    const GArray *jobs = why->standing->jobs;
    const struct weighed_job *example = NULL;
    const struct weighed_job *refused = NULL;
    struct refusal refusal = { 0 };
    int64_t blocked = 0;

    for (size_t index = 0; index < why->order->len; index++) {
        if (owner_is_within(g_array_index(why->order, struct turn, index).waiter->bid.user, owner)) {
            tell_position(why, owner, index);
            break;
        }
    }
    for (size_t i = jobs->len; i-- > 0;) {
        const struct weighed_job *entry = &g_array_index(jobs, struct weighed_job, i);
        if (!owner_is_within(entry->user, owner))
            continue;
        struct refusal found = { 0 };
        if (find_refusal(why, &entry->queued->run, &found) &&
            owners_may_see(why->standing->owners, entry->user) &&
            (!refused || found.is_held || !refusal.is_held)) {
            refused = entry;
            refusal = found;
        }
        if (entry->queued->run.blocker && !found.is_held) {
            blocked += run_task_count(&entry->queued->run);
            if (owners_may_see(why->standing->owners, entry->user))
                example = entry;
        }
    }
    if (example)
        TELL(why, "place",
             "%" PRId64 " job%s of %s %s not wait for fair share. For %s the scheduler's own reason is: %s.",
             blocked, plural(blocked), owner->name, blocked == 1 ? "does" : "do",
             id_of(why, &example->queued->run, UNKNOWN), example->queued->run.blocker);
    else if (blocked > 0)
        TELL(why, "place", "%" PRId64 " job%s of %s %s not wait for fair share.", blocked, plural(blocked),
             owner->name, blocked == 1 ? "does" : "do");
    tell_manual_jobs(why, owner);
    if (refused)
        tell_refusal(why, &refused->queued->run, UNKNOWN, &refusal);
    tell_standings(why, owner, true);
}

/* Returns false if the text names no queued job that the caller may see. */
static bool tell_job(const struct explanation *why, const char *text)
{
    const GArray *jobs = why->standing->jobs;
    const struct weighed_job *found = NULL;
    struct job_id id;

    if (!job_id_parse(text, DOT_IS_TASK, &id))
        return false;
    for (size_t i = 0; i < jobs->len; i++) {
        const struct weighed_job *entry = &g_array_index(jobs, struct weighed_job, i);
        if (run_has_id(&entry->queued->run, &id) && owners_may_see(why->standing->owners, entry->user) &&
            (!found || found->queued->run.state != STATE_PENDING))
            found = entry;
    }
    if (!found)
        return false;
    struct refusal refusal = { 0 };
    if (find_refusal(why, &found->queued->run, &refusal))
        tell_refusal(why, &found->queued->run, id.task, &refusal);
    if (refusal.is_held)
        return true;
    for (size_t index = 0; index < why->order->len; index++) {
        const struct turn *turn = &g_array_index(why->order, struct turn, index);
        if (run_has_id(&turn_job(turn)->run, &id) && (!is_known(id.task) || turn_task(turn) == id.task)) {
            tell_position(why, found->user, index);
            tell_standings(why, found->user, false);
            return true;
        }
    }
    tell_outsider(why, found, id.task);
    return true;
}

/* Returns false if no user or project that the caller may see has this name. */
static bool tell_named(const struct explanation *why, const char *name)
{
    const owners_t *owners = why->standing->owners;

    for (size_t i = 1; i < owners->tree->owners->len; i++) {
        const struct owner *owner = owner_at(owners->tree->owners, i);
        /* Where users have groups of their own names, a user's sentences would only repeat the group's. */
        bool repeats =
            owner->is_user && g_strcmp0(owner->parent->name, name) == 0 && owner->parent->children->len == 1;
        if (g_str_equal(owner->name, name) && !repeats && owners_may_see(owners, owner))
            tell_owner(why, owner);
    }
    return table_rows(why->result) > 0;
}

static bool share_why(const struct request *request, table_t *result, GError **error)
{
    const char *subject = params_text(request->params, "subject");
    g_autoptr(standing_t) standing = standing_open(request, NULL, NULL, error);

    if (!standing)
        return false;
    if (standing->waiters->len > 0 && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_CONFLICT, "the cluster's size is not known; give --capacity");
    g_autoptr(GArray) order = standing_order(standing);
    g_autoptr(GStringChunk) words = g_string_chunk_new(4 * KIB);
    const struct explanation why = { .standing = standing, .order = order, .result = result, .words = words };
    if (!subject)
        subject = request->caller.user;
    ADD_COLUMNS(result, { "topic", COLUMN_TEXT }, { "text", COLUMN_TEXT });
    if (!tell_job(&why, subject) && !tell_named(&why, subject) &&
        !tell_named(&why,
                    renames_present_project(request->store, renames_present_user(request->store, subject))))
        return fail(error, ERROR_NOT_FOUND, "%s has no project, recent user or queued job \"%s\"%s; %s",
                    standing->owners->cluster, subject,
                    reads_everything(&request->caller) ? "" : " that you may see",
                    standing->queue ? "a job shows here from the next `corehour sync` until it ends"
                                    : "`corehour sync` reads the queue");
    standing_add_notes(standing, result);
    return true;
}

const struct operation share_why_operation = {
    .name = "share-why",
    .summary = "Say why a job, a user or a project waits",
    .operands = "[JOB|USER|PROJECT]",
    .examples = "  corehour share why 1234\n"
                "  corehour share why physics\n",
    .parameters = { PARAMETERS({ "subject", "TEXT", "a job, a user or a project (default: you)",
                                 .is_operand = true }),
                    share_parameters, at_parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = share_why,
};
