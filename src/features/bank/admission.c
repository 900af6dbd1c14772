#include "features/bank/admission.h"

#include "base/users.h"
#include "features/bank/billing.h"
#include "features/bank/billing_by_type.h"
#include "features/bank/job_lookup.h"
#include "features/bank/limit_checks.h"
#include "features/bank/operations.h"
#include "features/bank/pending_match.h"
#include "features/bank/quote_parts.h"
#include "features/bank/trial.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "model/match.h"
#include "store/cluster_names.h"
#include "store/clusters.h"
#include "store/renames.h"

#define MAX_LISTED 12

/* Closing a project closes all below it too. */
static bool is_open(store_t *store, const struct project *project)
{
    while (project && project->is_active)
        project = projects_parent(store, project);
    return !project;
}

static bool is_member(books_t *books, const struct run *job)
{
    return g_strcmp0(project_of_group(books->store, job->group), job->billed) == 0 ||
           projects_role(books->store, job->billed, job->user) != ROLE_NONE;
}

static bool check_project(books_t *books, const struct run *job, GError **error)
{
    const struct project *project = projects_get(books->store, job->billed);

    if (!job->billed && g_strcmp0(config_get(books->config, "bank", "require_project"), "true") == 0)
        return fail(error, ERROR_REFUSED, "Every job must name a project. Submit it again with one.");
    if (!job->billed)
        return true;
    if (!project)
        return fail(error, ERROR_REFUSED, "There is no project \"%s\". Check the spelling.", job->billed);
    if (!is_open(books->store, project))
        return fail(error, ERROR_REFUSED,
                    "Project %s is closed. Use another, or ask an administrator to reopen it.",
                    project->name);
    if (is_member(books, job))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s is not a member of project %s. Ask its manager to add you, or use another.",
                job->user ? job->user : "The user", project->name);
}

int64_t admission_cost(const struct admission *admission, int64_t tasks)
{
    const int64_t cost = quantity_times(admission->price.total, tasks);

    if (!admission->payer)
        return 0;
    return is_known(cost) ? cost : INT64_MAX;
}

static bool check_funds(const struct run *job, const struct admission *admission, int64_t tasks,
                        GError **error)
{
    const int64_t cost = admission_cost(admission, tasks);

    if (cost == 0 || cost <= admission->available)
        return true;
    g_autoptr(GString) text = g_string_new("This job may cost ");
    append_amount(text, cost);
    g_string_append_printf(text, " credits, but project %s has only ", job->billed);
    append_amount(text, admission->available);
    return fail(error, ERROR_REFUSED,
                "%s available. Ask for less time or fewer resources, or for more credits.", text->str);
}

static void list_projects(store_t *store, const char *user, GString *text)
{
    g_autoptr(GPtrArray) names = projects_of_user(store, user);
    size_t listed = 0;

    for (size_t i = 0; i < names->len && listed <= MAX_LISTED; i++) {
        const char *name = names->pdata[i];
        if (!is_open(store, projects_get(store, name)))
            continue;
        g_string_append(text, listed == 0 ? " Your projects: " : ", ");
        g_string_append(text, listed < MAX_LISTED ? name : "and more");
        listed++;
    }
    g_string_append(text, listed ? "." : " You are in no project; ask an administrator.");
}

/* Finding the funds sums the payer's holds, which must not be done again for each job of a queue. */
static int64_t available_to(books_t *books, const char *payer, GHashTable *unpromised)
{
    if (!unpromised)
        return books_funds(books, payer).available;
    if (!g_hash_table_contains(unpromised, payer))
        *sum_for(unpromised, payer) = books_funds(books, payer).available;
    return *sum_for(unpromised, payer);
}

bool admission_check(books_t *books, struct run *job, int64_t tasks, GHashTable *unpromised,
                     struct admission *admission, GError **error)
{
    int64_t start = run_has_started(job) ? job->start : books->now;
    g_autoptr(GError) refusal = NULL;

    job->billed = project_of(job, books->config, books->store);
    *admission = (struct admission){ .payer = books_payer(books, job->billed, start) };
    billing_quote(books, job, start, billing_time_to_hold(books, job), &admission->price);
    if (admission->payer)
        admission->available = available_to(books, admission->payer, unpromised);
    /* A server that was started on a new store by mistake would otherwise stop the whole cluster. */
    if (!check_project(books, job, &refusal) && !projects_exist(books->store)) {
        admission->lacks_projects = true;
        g_clear_error(&refusal);
    }
    if (!refusal &&
        limits_allow(books, job, admission_cost(admission, tasks), &admission->waits_its_turn, &refusal) &&
        check_funds(job, admission, tasks, &refusal))
        return true;
    g_autoptr(GString) text = g_string_new(refusal->message);
    list_projects(books->store, job->user, text);
    return fail(error, ERROR_REFUSED, "%s", text->str);
}

bool admission_only_warns(const config_t *config)
{
    return g_strcmp0(config_get(config, "bank", "warn_only"), "true") == 0;
}

static void add_answer(books_t *books, table_t *result, const char *project, const char *warning,
                       const struct admission *admission, int64_t tasks)
{
    const int64_t amount = (int64_t)MIN((__int128)admission->price.total * tasks, LARGEST_AMOUNT);
    const bool is_limited = admission->payer && !books_has_no_limit(books, admission->payer);

    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "amount", COLUMN_CREDITS },
                { "available", COLUMN_CREDITS }, { "warning", COLUMN_TEXT });
    ADD_ROW(result, value_text(project), value_integer(amount),
            is_limited ? value_integer(admission->available) : value_unknown(), value_text(warning));
}

static bool check_user_is_named(const struct request *request, GError **error)
{
    if (!params_text(request->params, "user"))
        return fail(error, ERROR_USAGE, "the user is missing; --help shows how to give it");
    return true;
}

/*
 * Administrators, schedulers and an auditor's token say whose job it is, and a user who is an auditor may.
 * Anybody else may ask only about their own.
 */
static bool check_asker(const struct request *request, struct run *job, GError **error)
{
    const struct caller *caller = &request->caller;

    if (caller->is_administrator || caller->is_scheduler || caller->is_read_only)
        return check_user_is_named(request, error);
    const char *asker = renames_present_user(request->store, caller->user);
    job->user = job->user ? renames_present_user(request->store, job->user) : asker;
    if (caller->is_auditor && g_strcmp0(asker, job->user) != 0)
        return true;
    /* A group makes its members members of its namesake project, so a user's word for it is not enough. */
    if (job->group && !user_is_in_group(caller->user, job->group))
        job->group = NULL;
    if (g_strcmp0(asker, job->user) != 0)
        return fail(error, ERROR_FORBIDDEN, "You may ask only about your own jobs.");
    return true;
}

/* In warn-only mode a refusal becomes the warning, which the caller frees. */
static bool judge(books_t *books, struct run *job, int64_t tasks, struct admission *admission, char **warning,
                  GError **error)
{
    g_autoptr(GError) refusal = NULL;

    if (admission_check(books, job, tasks, NULL, admission, &refusal)) {
        if (admission->lacks_projects)
            *warning =
                g_strdup("This job is let through unchecked, since corehour has no projects at all. Tell "
                         "an administrator: its server may be running on the wrong store.");
        return true;
    }
    if (!admission_only_warns(books->config)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    *warning =
        g_strconcat("This job is let through for now, but will soon be refused: ", refusal->message, NULL);
    return true;
}

/* When a waiting job is changed, Slurm tells its hook only one of the QOS that the job lists. */
static void recall_qos_list(store_t *store, struct run *job)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));

    if (!is_known(job->job) || !job->qos)
        return;
    runs_find_by_id(store, job, found);
    for (size_t i = 0; i < found->len; i++) {
        const struct run *run = &g_array_index(found, struct stored_run, i).run;
        if (run->state != STATE_PENDING || !run->qos || !match_id(job, run) ||
            !texts_are_same(run->cluster, job->cluster) || !texts_are_same(run->user, job->user))
            continue;
        g_auto(GStrv) listed = g_strsplit(run->qos, ",", -1);
        for (char **qos = listed; *qos; qos++)
            if (g_ascii_strcasecmp(*qos, job->qos) == 0)
                job->qos = store_keep(store, run->qos);
    }
}

/*
 * `rate import` ties its rates to the cluster's name, which people leave out where there is only one. Returns
 * false if the job is left without a cluster although some have prices of their own.
 */
static bool settle_cluster(const books_t *books, struct run *job)
{
    const char *rated = NULL;

    if (!g_str_equal(job->cluster, UNNAMED_CLUSTER) ||
        is_known(cluster_names_scheduler(books->store, job->cluster)))
        return true;
    for (size_t i = 0; i < books->rates->len; i++) {
        const char *cluster = g_array_index(books->rates, struct rate, i).cluster;
        if (cluster && rated && !g_str_equal(cluster, rated))
            return false;
        if (cluster)
            rated = cluster;
    }
    if (!rated)
        return true;
    g_autoptr(GPtrArray) clusters = clusters_names(books->store);
    if (clusters->len > 1)
        return false;
    job->cluster = rated;
    return true;
}

/* Answers `admit`, or `bank quote`, which also says what the price is made of. */
static bool answer_asker(const struct request *request, bool is_quote, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autofree char *warning = NULL;
    struct admission admission;
    struct run job;
    int64_t tasks = MAX(params_number(request->params, "tasks", 1), 1);

    if (!trial_intercept(request, error) || !job_request_read(request, &job, error) ||
        !check_asker(request, &job, error))
        return false;
    if (!settle_cluster(books, &job) && is_quote)
        table_add_note(result, "this leaves out the rates of single clusters; name one with --cluster");
    if (!billing_by_type_apply(books, request->params, &job, error))
        return false;
    recall_qos_list(request->store, &job);
    if (!judge(books, &job, tasks, &admission, &warning, error))
        return false;
    if (is_quote && params_has(request->params, "by")) {
        quote_parts_fill(result, &admission.price, tasks);
        if (warning)
            table_add_note(result, "%s", warning);
        return true;
    }
    /* With warn_only, even somebody who is no member gets this far, and must not see the funds. */
    if (!request->caller.is_scheduler && admission.payer && !is_member(books, &job) &&
        !may_see_project(request, job.billed))
        admission.payer = NULL;
    add_answer(books, result, job.billed, warning, &admission, tasks);
    if (is_quote)
        quote_parts_add_notes(result, &admission.price, tasks);
    return true;
}

static bool admit(const struct request *request, table_t *result, GError **error)
{
    return answer_asker(request, false, result, error);
}

static bool bank_quote(const struct request *request, table_t *result, GError **error)
{
    return answer_asker(request, true, result, error);
}

static const struct parameter optional_name_parameters[] = {
    { JOB_ID_PARAMETER },
    { JOB_CLUSTER_PARAMETER },
    { JOB_START_PARAMETER },
    { 0 },
};

static const struct parameter interactive_parameters[] = {
    { "interactive", NULL, "it cannot wait: admit settles it, and bank hold never refuses it" },
    { 0 },
};

const struct operation admit_operation = {
    .name = "admit",
    .summary = "Say whether a job may be submitted; exit 4 if not",
    .examples = "  corehour admit --user alice --project physics --cores 16 --time 2:00:00\n",
    .parameters = { job_description_parameters, optional_name_parameters,
                    PARAMETERS({ "tasks", "N", "the size of an array", .type = PARAMETER_COUNT },
                               { BILLING_BY_TYPE, "NAME=N,...",
                                 "its billing if its untyped GPUs were of each type", .is_api_only = true }),
                    interactive_parameters },
    .permission = FOR_SUBMITTERS,
    .transaction = READS,
    .run = admit,
};

const struct operation bank_quote_operation = {
    .name = "bank-quote",
    .summary = "Show what a job may cost",
    .examples =
        "  corehour bank quote --user alice --project physics --cores 16 --time 1:00:00\n"
        "  corehour bank quote --user alice --gpus h100=2 --resources license/matlab=1 --time 8:00:00\n",
    .parameters = { job_description_parameters, optional_name_parameters,
                    PARAMETERS({ "tasks", "N", .type = PARAMETER_COUNT, .is_api_only = true },
                               { "by", "resource", "a row for each part of the price",
                                 .type = PARAMETER_CHOICE, .choices = CHOICES("resource") }) },
    .permission = FOR_SUBMITTERS,
    .transaction = READS,
    .run = bank_quote,
};

static void add_repeat(books_t *books, const struct known_run *known, table_t *result)
{
    const char *project = known->has_pending ? known->pending.run.billed
                                             : project_of(&known->record.run, books->config, books->store);
    struct admission admission = { .payer = books_payer(books, project, books->now),
                                   .price.total = known->has_pending ? known->pending.held : 0 };

    if (admission.payer)
        admission.available = books_funds(books, admission.payer).available;
    add_answer(books, result, project, NULL, &admission, 1);
    table_add_note(result, "this run was held or charged before, so nothing has changed");
}

static bool is_repeat(const books_t *books, const struct known_run *known)
{
    const struct pending_charge *pending = &known->pending;

    return is_on_record(known) ||
           (known->has_pending && (pending_charge_is_charged(pending) || pending->expires > books->now));
}

/* Returns a new hold. It replaces one that has lapsed, and keeps what was decided about that. */
static struct pending_charge new_hold(const books_t *books, const struct known_run *known)
{
    struct pending_charge hold = {
        .run_id = known->has_record ? known->record.id : UNKNOWN,
        .run = known->asked,
        .made_at = books->now,
        .who = books->who,
    };

    if (known->has_pending) {
        const struct pending_charge *lapsed = &known->pending;
        hold.id = lapsed->id;
        hold.charge.last_entry = lapsed->charge.last_entry;
        hold.charge.last_decision = lapsed->charge.last_decision;
        hold.is_reassigned = lapsed->is_reassigned;
        if (lapsed->is_reassigned)
            hold.run.billed = lapsed->run.billed;
    }
    return hold;
}

/* Slurm has begun the attempt already and will record it, so that record must be known when it comes. */
static void note_refusal(const books_t *books, struct pending_charge *pending)
{
    if (!run_has_started(&pending->run))
        return;
    pending->run_id = UNKNOWN;
    pending->expires = books->now;
    pending->charge.is_refused = true;
    pending_charges_save(books->store, pending);
}

static bool bank_hold(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    g_autofree char *warning = NULL;
    struct admission admission;
    struct known_run known;

    if (!check_user_is_named(request, error) || !look_up_run(request, books, UNKNOWN, &known, error))
        return false;
    if (is_repeat(books, &known)) {
        add_repeat(books, &known, result);
        return true;
    }
    struct pending_charge pending = new_hold(books, &known);
    struct run *job = &pending.run;
    if (params_has(request->params, "interactive")) {
        admission_check(books, job, 1, NULL, &admission, NULL);
    } else if (params_has(request->params, "caps-only")) {
        admission_check(books, job, 1, NULL, &admission, NULL);
        if (!admission_only_warns(books->config) &&
            !limits_caps_allow(books, job, admission_cost(&admission, 1), error))
            return false;
    } else if (!judge(books, job, 1, &admission, &warning, error)) {
        if (!params_has(request->params, "unnoted"))
            note_refusal(books, &pending);
        return false;
    }
    pending.holder = admission.payer;
    pending.held = admission.payer ? admission.price.total : 0;
    pending.expires = MAX(job->start, books->now) + billing_time_to_hold(books, job) / 1000 + HOLD_GRACE;
    pending_charges_save(request->store, &pending);
    admission.available -= pending.held;
    add_answer(books, result, job->billed, warning, &admission, 1);
    return true;
}

const struct operation bank_hold_operation = {
    .name = "bank-hold",
    .summary = "Set aside the price of a starting job's full time",
    .examples = "  corehour bank hold --job 12 --user alice --project physics --cores 16 --time 1:00:00\n",
    .parameters = { job_name_parameters, job_description_parameters, interactive_parameters,
                    PARAMETERS(
                        { "unnoted", NULL, "a refusal does not make the attempt free", .is_api_only = true },
                        { "caps-only", NULL, "refuse it only for a cap, as hooks do an interactive job",
                          .excludes = "interactive" }) },
    .permission = FOR_SCHEDULERS,
    .transaction = WRITES_IF_REFUSED,
    .run = bank_hold,
};
