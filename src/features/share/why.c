/* `share why`: a job's, a user's or a project's standing in sentences. */
#include "features/share/share.h"

#include "api/arguments.h"
#include "base/hostlist.h"
#include "base/text.h"
#include "features/share/standing.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_RIVALS 3

struct story {
    const standing_t *standing;
    const GArray *order;
    table_t *result;
    GStringChunk *words;
};

/* It lasts as long as the story. */
G_GNUC_PRINTF(2, 3) static const char *phrase(const struct story *story, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return g_string_chunk_insert(story->words, text);
}

#define TELL(story, topic, ...)                                                                              \
    ADD_ROW((story)->result, value_text(topic), value_text(phrase(story, __VA_ARGS__)))

static const char *amount(const struct story *story, double number, const char *unit)
{
    g_autoptr(GString) text = g_string_new(NULL);
    double size = fabs(number);

    if (size >= 10 || size < TRACE)
        append_grouped(text, size, 0);
    else
        g_string_printf(text, "%.3g", MAX(size, 0.001));
    if (*unit)
        g_string_append_printf(text, " %s%s", unit, g_str_equal(text->str, "1") ? "" : "s");
    return phrase(story, "%s", text->str);
}

static const char *time_span(const struct story *story, double hours)
{
    return hours < 1.5  ? amount(story, ceil(hours * 60), "minute")
           : hours < 48 ? amount(story, round(hours), "hour")
                        : amount(story, round(hours / 24), "day");
}

static const char *job_id(const struct story *story, const struct run *run, int64_t task)
{
    g_autoptr(GString) id = g_string_new(NULL);
    struct run named = *run;

    if (run->id_form == ID_RANGE && is_known(task)) {
        named.id_form = ID_ARRAY;
        named.task = task;
    }
    run_append_id(id, &named);
    return phrase(story, "%s", id->str);
}

static bool is_settled(const struct owner *owner)
{
    for (; owner->parent; owner = owner->parent)
        if (!owner_has_work(owner))
            return false;
    return true;
}

static const char *balance_of(const struct story *story, const struct owner *owner)
{
    if (fabs(owner->owed) < 0.001)
        return "is even";
    return phrase(story, "%s %s", owner->owed > 0 ? "is owed" : "owes",
                  amount(story, owner->owed, "core-hour"));
}

static void tell_target(const struct story *story, const struct owner *owner)
{
    const char *entitled = amount(story, owner->entitled, "core");
    const char *runs =
        story->standing->queue ? phrase(story, ", and runs %s", amount(story, owner->running, "")) : "";
    double repaid = owner->target - owner->entitled;
    bool is_content = fabs(owner->demand - owner->entitled) < TRACE;

    if (fabs(repaid) <= 0.005 * owner->entitled)
        TELL(story, "target", "%s is entitled to %s%s%s.", owner->name, entitled,
             is_content ? ", all that the jobs ask for" : "", runs);
    else
        TELL(story, "target", "%s%s is entitled to %s, %s %s, so has a target of %s%s.",
             repaid * owner->owed < 0 ? "Leaving out those who get all that they ask for, " : "", owner->name,
             entitled, repaid < 0 ? "repays" : "is repaid", amount(story, repaid, ""),
             amount(story, owner->target, ""), runs);
}

static void tell_outlook(const struct story *story, const struct owner *owner)
{
    const struct share_rule *rule = &story->standing->owners->rule;
    double sign = owner->owed > 0 ? 1 : -1;
    double now = share_hours_until_even(rule, owner->owed,
                                        sign * (owner->running - owner->fraction * owner->parent->running));
    double on_target = share_hours_until_even(
        rule, owner->owed, sign * (owner->target - owner->fraction * owner->parent->target));

    if (fabs(owner->owed) < 0.001)
        return;
    if (isfinite(now) && story->standing->queue)
        TELL(story, "outlook", "At the present pace the balance is even in about %s.", time_span(story, now));
    else if (isfinite(on_target))
        TELL(story, "outlook", "%s in about %s.",
             story->standing->queue
                 ? "At the present pace the balance does not even out; at the target it would"
                 : "At the target the balance is even",
             time_span(story, on_target));
    else
        TELL(story, "outlook", "At the present pace the balance does not even out%s.",
             rule->half_life > 0 ? ", though old usage fades" : "");
}

static void tell_standing(const struct story *story, const struct owner *owner)
{
    const char *within = owner->parent->name ? phrase(story, " in %s", owner->parent->name) : "";
    size_t siblings = owner->parent->working->len;
    double usage = 0;

    if (!is_settled(owner)) {
        TELL(story, "standing", "%s has used %s%s, and has %s.", owner->name,
             amount(story, owner->usage, "core-hour"), within,
             story->standing->owners->tree->assumes_work ? "no share in force"
                                                         : "no job that runs or waits its turn");
        return;
    }
    if (siblings == 1) {
        TELL(story, "standing", "%s has used %s, and is the only one with work%s.", owner->name,
             amount(story, owner->usage, "core-hour"), within);
        return;
    }
    for (size_t i = 0; i < siblings; i++)
        usage += owner_at(owner->parent->working, i)->usage;
    TELL(story, "standing",
         "Among the %zu with work%s, %s has a share of %.3g%% and has used %s of their %s, and so %s.",
         siblings, within, owner->name, 100 * owner->fraction, amount(story, owner->usage, ""),
         amount(story, usage, "core-hour"), balance_of(story, owner));
    if (owner->share <= 0 && owner->fraction <= 0)
        TELL(story, "target", "With no share, its jobs start only when nobody else waits.");
    else if (is_known(story->standing->owners->capacity.cores))
        tell_target(story, owner);
    if (owner->fraction > 0 && is_known(story->standing->owners->capacity.cores))
        tell_outlook(story, owner);
}

/* From the top down. A level with one owner decides nothing. */
static void tell_standings(const struct story *story, const struct owner *owner, bool is_subject)
{
    if (!owner->parent)
        return;
    tell_standings(story, owner->parent, false);
    if (is_subject || (is_settled(owner) && owner->parent->working->len > 1))
        tell_standing(story, owner);
}

/* The one, of `other` and those above it, that stands beside `own` or one above that. */
static const struct owner *rival_of(const struct owner *own, const struct owner *other)
{
    while (other != own && !owner_is_within(own, other->parent))
        other = other->parent;
    return other;
}

static void tell_rival(const struct story *story, const struct owner *own, const struct owner *rival,
                       size_t jobs)
{
    const char *count = phrase(story, "%zu of those %s", jobs, jobs == 1 ? "belongs" : "belong");

    if (rival == own)
        TELL(story, "ahead", "%s to %s too.", count, own->name);
    else if (!owners_may_see(story->standing->owners, rival))
        TELL(story, "ahead", "%s to another %s.", count, rival->is_user ? "user" : "project");
    else
        TELL(story, "ahead", "%s to %s, %s runs %s of a target of %s and %s%s.", count, rival->name,
             rival->is_user ? "who" : "which", amount(story, rival->running, ""),
             amount(story, rival->target, "core"), balance_of(story, rival),
             rival->running >= rival->target ? ", but has turns as running jobs end" : "");
}

static void tell_place(const struct story *story, const struct owner *own, size_t place)
{
    const GPtrArray *owners = story->standing->owners->tree->owners;
    const struct turn *turn = &g_array_index(story->order, struct turn, place);
    const struct run *run = &turn_job(turn)->run;
    const struct owner *user = turn->waiter->bid.user;
    const char *job = owners_may_see(story->standing->owners, user)
                          ? phrase(story, "Job %s (%s, %s)", job_id(story, run, turn_task(turn)), user->name,
                                   amount(story, (double)MAX(run->cores, 1), "core"))
                          : phrase(story, "The next job of %s", own->name);
    g_autofree size_t *ahead = g_new0(size_t, owners->len);
    size_t untold = place;

    if (place == 0)
        TELL(story, "place", "%s is first in the fair-share order, and waits only for room.", job);
    else
        TELL(story, "place", "%s waits behind %s%zu job%s in the fair-share order.", job,
             (int64_t)place >= story->standing->depth ? "at least " : "", place, plural((int64_t)place));
    for (size_t i = 0; i < place; i++)
        ahead[rival_of(own, g_array_index(story->order, struct turn, i).waiter->bid.user)->index]++;
    for (int told = 0; told < MAX_RIVALS; told++) {
        size_t most = 0;
        for (size_t i = 0; i < owners->len; i++)
            most = ahead[i] > ahead[most] ? i : most;
        if (ahead[most] > 0)
            tell_rival(story, own, owner_at(owners, most), ahead[most]);
        untold -= ahead[most];
        ahead[most] = 0;
    }
    if (untold > 0)
        TELL(story, "ahead", "%zu of those %s to others.", untold, untold == 1 ? "belongs" : "belong");
    if (g_hash_table_size(story->standing->places) == 0)
        TELL(story, "place",
             "`corehour share apply` has not given this order to the scheduler, which goes by its own.");
}

static void tell_outsider(const struct story *story, const struct entrant *entrant, int64_t task)
{
    const struct run *run = &entrant->queued->run;
    const char *id = job_id(story, run, task);

    if (run->state != STATE_PENDING)
        TELL(story, "place", "Job %s does not wait: it is %s.", id,
             run->state == STATE_RUNNING ? "running" : "suspended");
    else if (run->blocker)
        TELL(story, "place", "Job %s does not wait for fair share. The scheduler's own reason is: %s.", id,
             run->blocker);
    else if (standing_is_too_wide(story->standing, run))
        TELL(story, "place", "Job %s asks for more cores than the cluster has.", id);
    else if (entrant->weight <= 0)
        TELL(story, "place",
             "Job %s costs nothing at today's rates, so it comes after all that cost something.", id);
    else
        TELL(story, "place", "Job %s waits behind earlier tasks of its array.", id);
}

static void tell_owner(const struct story *story, const struct owner *owner)
{
    const GArray *entrants = story->standing->entrants;
    const struct entrant *example = NULL;
    int64_t blocked = 0;

    for (size_t place = 0; place < story->order->len; place++) {
        if (owner_is_within(g_array_index(story->order, struct turn, place).waiter->bid.user, owner)) {
            tell_place(story, owner, place);
            break;
        }
    }
    for (size_t i = entrants->len; i-- > 0;) {
        const struct entrant *entrant = &g_array_index(entrants, struct entrant, i);
        if (entrant->queued->run.blocker && owner_is_within(entrant->user, owner)) {
            blocked += run_task_count(&entrant->queued->run);
            example = owners_may_see(story->standing->owners, entrant->user) ? entrant : example;
        }
    }
    if (example)
        TELL(story, "place",
             "%" PRId64 " job%s of %s %s not wait for fair share. For %s the scheduler's own reason is: %s.",
             blocked, plural(blocked), owner->name, blocked == 1 ? "does" : "do",
             job_id(story, &example->queued->run, UNKNOWN), example->queued->run.blocker);
    else if (blocked > 0)
        TELL(story, "place", "%" PRId64 " job%s of %s %s not wait for fair share.", blocked, plural(blocked),
             owner->name, blocked == 1 ? "does" : "do");
    tell_standings(story, owner, true);
}

/* 12, 12_3, 12[3], 12.3 or 12+1, and 12.server */
static bool parse_job(const char *text, int64_t *job, int64_t *task)
{
    *task = UNKNOWN;
    if (!scan_count(&text, job) || !strchr("_[.+", *text))
        return false;
    if (*text)
        scan_count(&(const char *){ text + 1 }, task);
    return true;
}

static bool is_that_job(const struct run *run, int64_t job, int64_t task)
{
    if (run->job != job)
        return run->raw_id == job && !is_known(task);
    return !is_known(task) ||
           (run->id_form == ID_RANGE ? ranges_contain(run->range, task) : run->task == task);
}

static bool tell_job(const struct story *story, const char *id)
{
    const GArray *entrants = story->standing->entrants;
    const struct entrant *found = NULL;
    int64_t job, task;

    if (!parse_job(id, &job, &task))
        return false;
    for (size_t i = 0; i < entrants->len; i++) {
        const struct entrant *entrant = &g_array_index(entrants, struct entrant, i);
        if (is_that_job(&entrant->queued->run, job, task) &&
            owners_may_see(story->standing->owners, entrant->user) &&
            (!found || found->queued->run.state != STATE_PENDING))
            found = entrant;
    }
    for (size_t place = 0; found && place < story->order->len; place++) {
        const struct turn *turn = &g_array_index(story->order, struct turn, place);
        if (is_that_job(&turn_job(turn)->run, job, task) && (!is_known(task) || turn_task(turn) == task)) {
            tell_place(story, found->user, place);
            tell_standings(story, found->user, false);
            return true;
        }
    }
    if (found)
        tell_outsider(story, found, task);
    return found != NULL;
}

static bool tell_named(const struct story *story, const char *name)
{
    const owners_t *owners = story->standing->owners;

    for (size_t i = 1; i < owners->tree->owners->len; i++) {
        const struct owner *owner = owner_at(owners->tree->owners, i);
        /* Where each user has a group of the same name, the project's story would only repeat the user's. */
        bool repeats =
            owner->is_user && g_strcmp0(owner->parent->name, name) == 0 && owner->parent->children->len == 1;
        if (g_str_equal(owner->name, name) && !repeats && owners_may_see(owners, owner))
            tell_owner(story, owner);
    }
    return table_rows(story->result) > 0;
}

bool share_why(const struct request *request, table_t *result, GError **error)
{
    const char *subject = given(request->params, "subject");
    g_autoptr(standing_t) standing = standing_open(request, NULL, NULL, error);

    if (!standing)
        return false;
    if (standing->waiters->len > 0 && !is_known(standing->owners->capacity.cores))
        return fail(error, ERROR_FAILED, "the cluster's size is not known; give --capacity");
    g_autoptr(GArray) order = standing_order(standing);
    g_autoptr(GStringChunk) words = g_string_chunk_new(4 * KIB);
    const struct story story = { standing, order, result, words };
    subject = subject ? subject : request->caller.user;
    ADD_COLUMNS(result, { "topic", COLUMN_TEXT }, { "text", COLUMN_TEXT });
    if (!tell_job(&story, subject) && !tell_named(&story, subject))
        return fail(error, ERROR_FAILED, "%s has no project, recent user or queued job \"%s\"%s; %s",
                    standing->owners->cluster, subject,
                    request->caller.is_administrator ? "" : " that you may see",
                    standing->queue ? "a job shows here from the next `corehour sync` until it ends"
                                    : "`corehour sync` reads the queue");
    standing_add_notes(standing, result);
    return true;
}
