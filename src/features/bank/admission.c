#include "features/bank/admission.h"

#include "features/bank/billing.h"
#include "features/bank/limits.h"
#include "features/bank/price.h"
#include "features/projects/project_of.h"
#include "store/projects.h"

#define MAX_LISTED 12

/* Closing a project closes all below it too. */
static bool is_open(store_t *store, const struct project *project)
{
    while (project && project->is_active)
        project = projects_parent(store, project);
    return !project;
}

bool admission_is_member(books_t *books, const struct run *job)
{
    return g_strcmp0(job->group, job->billed) == 0 ||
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
    if (admission_is_member(books, job))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s is not a member of project %s. Ask its manager to add you, or use another.",
                job->user ? job->user : "The user", project->name);
}

static bool check_funds(const struct run *job, const struct admission *admission, int64_t tasks,
                        GError **error)
{
    int64_t cost = quantity_times(admission->price, tasks);

    if (!admission->payer || cost == 0 || (is_known(cost) && cost <= admission->available))
        return true;
    g_autoptr(GString) text = g_string_new("This job may cost ");
    append_amount(text, is_known(cost) ? cost : INT64_MAX);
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

/* A job may name several partitions, and run in any of them. */
static int64_t dearest_price(const books_t *books, const struct run *job, int64_t start)
{
    g_auto(GStrv) partitions = g_strsplit(job->partition ? job->partition : "", ",", -1);
    int64_t time = billing_time_to_hold(books, job);
    struct run placed = *job;

    placed.partition = partitions[0];
    int64_t dearest = price_at_start(books->rates, &placed, start, time);
    for (size_t i = 1; partitions[0] && partitions[i]; i++) {
        placed.partition = partitions[i];
        int64_t price = price_at_start(books->rates, &placed, start, time);
        dearest = MAX(dearest, price);
    }
    return dearest;
}

bool admission_check(books_t *books, struct run *job, int64_t tasks, GHashTable *promised,
                     struct admission *admission, GError **error)
{
    int64_t start = run_has_started(job) ? job->start : books->now;
    g_autoptr(GError) refusal = NULL;

    job->billed = project_of(job, books->config, books->store);
    *admission = (struct admission){ .payer = books_payer(books, job->billed, start),
                                     .price = dearest_price(books, job, start) };
    if (admission->payer) {
        const int64_t *spoken_for = promised ? g_hash_table_lookup(promised, admission->payer) : NULL;
        admission->available =
            books_funds(books, admission->payer).available - (spoken_for ? *spoken_for : 0);
    }
    if (check_project(books, job, &refusal) && limits_allow(books, job, &refusal) &&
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
