#include "features/accounts/apply.h"

#include "base/users.h"

/* So many of the changes that keep failing are tried alone, to learn the scheduler's reason for each. */
#define MOST_TRIED_ALONE 20

struct applying {
    struct accounts_pass *pass;
    roster_t *roster;
    GArray *plan;        /* by the latest look at the scheduler */
    GArray *tried;       /* each struct step that has been sent, once */
    GHashTable *reasons; /* by the key of each of those: why it failed, or NULL if that is not known */
    GError *stop;        /* why the scheduler can be asked for no more changes */
};

static void applying_clear(struct applying *applying)
{
    roster_free(applying->roster);
    g_clear_pointer(&applying->plan, g_array_unref);
    g_array_unref(applying->tried);
    g_hash_table_unref(applying->reasons);
    g_clear_error(&applying->stop);
}

static char *key_of(const struct step *step)
{
    const struct account_change *change = &step->change;

    return g_strdup_printf("%d\n%s\n%s", change->action, change->account,
                           change->user ? account_tree_key(change->user) : "");
}

static bool is_user_known(const char *user)
{
    return is_known(user_id_of(user));
}

static bool ask(const struct accounts_pass *pass, const char *operation, params_t *params, table_t *answer,
                GError **error)
{
    params_set(params, "cluster", pass->cluster);
    return pass->endpoint.ask(operation, params, answer, pass->endpoint.data, error);
}

static bool read_roster(struct applying *applying, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) answer = table_new();

    if (ask(applying->pass, "project-roster", params, answer, error))
        applying->roster = roster_of_table(answer, error);
    return applying->roster != NULL;
}

static bool plan_afresh(struct applying *applying, GError **error)
{
    const struct account_control *control = applying->pass->control;
    const struct plan_rules rules = { .takes_name = control->takes_name, .is_user_known = is_user_known };
    g_autoptr(account_tree_t) tree = account_tree_new();

    if (!control->read(tree, error) ||
        (plan_needs_jobs(applying->roster, tree) && !control->read_jobs(tree, error)))
        return false;
    g_clear_pointer(&applying->plan, g_array_unref);
    applying->plan = plan_make(applying->roster, tree, &rules, &applying->pass->elsewhere);
    return true;
}

/*
 * Tells the store which accounts the plan has yet to make. That is done beforehand, so that after a kill they
 * are still known as ours, and taken back afterwards for those that have failed.
 */
static bool note_new_accounts(const struct applying *applying, bool have_failed, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipt = table_new();

    for (size_t i = 0; i < applying->plan->len; i++) {
        const struct step *step = &g_array_index(applying->plan, struct step, i);
        if (step->change.action != ADD_ACCOUNT)
            continue;
        struct roster_project *project = g_hash_table_lookup(applying->roster->by_name, step->project);
        project->claim = CLAIM_ANY;
        g_string_append_printf(names, "%s\n", project->name);
    }
    params_set(params, "projects", names->str);
    if (have_failed)
        params_set(params, "failed", "true");
    return names->len == 0 || ask(applying->pass, "project-made", params, receipt, error);
}

/* Planned steps come first in a plan. */
static size_t count_planned(const GArray *plan)
{
    size_t count = 0;

    while (count < plan->len && g_array_index(plan, struct step, count).status == STEP_PLANNED)
        count++;
    return count;
}

/* The scheduler forgets a member's own limits with the member, so the store is told of them beforehand. */
static bool note_leaving_members(const struct applying *applying, GError **error)
{
    const size_t count = count_planned(applying->plan);
    g_autoptr(GString) lines = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipt = table_new();

    for (size_t i = 0; i < count; i++) {
        const struct step *step = &g_array_index(applying->plan, struct step, i);
        if (step->change.action == REMOVE_MEMBER)
            g_string_append_printf(lines, "%s\t%s\t%s\n", step->project, step->change.user,
                                   step->limits ? step->limits : "");
    }
    params_set(params, "members", lines->str);
    return lines->len == 0 || ask(applying->pass, "project-leaving", params, receipt, error);
}

static void send_steps(struct applying *applying, size_t first, size_t count, bool joins)
{
    const struct step *steps = &g_array_index(applying->plan, struct step, first);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct account_change));
    g_autoptr(GError) failure = NULL;

    for (size_t i = 0; i < count; i++) {
        if (g_hash_table_insert(applying->reasons, key_of(&steps[i]), NULL))
            g_array_append_val(applying->tried, steps[i]);
        g_array_append_val(changes, steps[i].change);
    }
    if (applying->pass->control->change(changes, joins, &failure))
        return;
    if (!error_is(failure, ERROR_REFUSED))
        applying->stop = g_steal_pointer(&failure);
    else if (count == 1)
        g_hash_table_insert(applying->reasons, key_of(steps), (void *)g_intern_string(failure->message));
}

/*
 * One bad change fails all that were joined with it, so what is left gets a request for each. Only another
 * look tells what has been done, since sacctmgr's status is wrong either way at times.
 */
static bool take_steps(struct applying *applying, GError **error)
{
    enum { JOINED, APART, ALONE };

    for (int manner = JOINED; manner <= ALONE && !applying->stop; manner++) {
        const size_t count = count_planned(applying->plan);
        if (count == 0)
            return true;
        if (manner == APART && count <= MOST_TRIED_ALONE)
            continue;
        if (!note_new_accounts(applying, false, error) || !note_leaving_members(applying, error))
            return false;
        if (manner != ALONE)
            send_steps(applying, 0, count, manner == JOINED);
        for (size_t i = 0; manner == ALONE && i < MIN(count, MOST_TRIED_ALONE) && !applying->stop; i++)
            send_steps(applying, i, 1, false);
        if (!plan_afresh(applying, error)) {
            g_prefix_error(error, "some changes may have been made, and the next pass makes the rest: ");
            return false;
        }
    }
    return note_new_accounts(applying, true, error);
}

/* A step that was sent is done if the last plan no longer has it. */
static GArray *outcome_of(const struct applying *applying)
{
    GArray *outcome = g_array_new(FALSE, FALSE, sizeof(struct step));
    g_autoptr(GHashTable) left = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < applying->plan->len; i++)
        g_hash_table_add(left, key_of(&g_array_index(applying->plan, struct step, i)));
    for (size_t i = 0; i < applying->tried->len; i++) {
        struct step step = g_array_index(applying->tried, struct step, i);
        g_autofree char *key = key_of(&step);
        step.status = STEP_DONE;
        if (!g_hash_table_contains(left, key))
            g_array_append_val(outcome, step);
    }
    for (size_t i = 0; i < applying->plan->len; i++) {
        struct step step = g_array_index(applying->plan, struct step, i);
        if (step.status == STEP_PLANNED) {
            g_autofree char *key = key_of(&step);
            const char *reason =
                applying->stop ? applying->stop->message : g_hash_table_lookup(applying->reasons, key);
            step.status = STEP_FAILED;
            step.detail = g_intern_string(reason ? reason : "the scheduler did not make this change");
        }
        g_array_append_val(outcome, step);
    }
    return outcome;
}

GArray *accounts_apply(struct accounts_pass *pass, GError **error)
{
    __attribute__((cleanup(applying_clear))) struct applying applying = {
        .pass = pass,
        .tried = g_array_new(FALSE, FALSE, sizeof(struct step)),
        .reasons = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };

    if (!read_roster(&applying, error) || !plan_afresh(&applying, error))
        return NULL;
    if (pass->is_dry_run)
        return g_steal_pointer(&applying.plan);
    return take_steps(&applying, error) ? outcome_of(&applying) : NULL;
}
