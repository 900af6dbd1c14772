/* `share simulate`: the stored runs, or a scenario, under each policy. */
#include "base/amount.h"
#include "base/text.h"
#include "features/share/operations.h"
#include "features/share/owners.h"
#include "features/share/scenario.h"
#include "store/clusters.h"
#include "store/runs.h"

#include <inttypes.h>
#include <math.h>

struct gathering {
    owners_t *owners;
    struct span window;
    GArray *arrivals;
    GArray *changes;  /* struct change: of the cores that were in use */
    int64_t left_out; /* jobs */
};

struct change {
    int64_t time, cores;
};

static void gather_run(const struct stored_run *stored, void *data)
{
    struct gathering *gathering = data;
    const struct run *run = &stored->run;
    /* A job that was held, or waited for another, could not have started before it was eligible. */
    int64_t ready = MAX(run->submit, run->eligible);
    int64_t submit = ready > 0 ? MIN(ready, run->start) : run->start;
    int64_t seconds = (run_time(run) + 999) / 1000;

    if (!run_has_ended(run) || !run_has_started(run) || submit < gathering->window.from ||
        submit >= gathering->window.until || run_time(run) == 0)
        return;
    if (run_time(run) < 0 || seconds >= LAST_TIME || run->cores <= 0 || run->cores > INT32_MAX) {
        gathering->left_out++;
        return;
    }
    struct arrival arrival = { .user = owners_of_profile(gathering->owners, stored->profile),
                               .submit = submit,
                               .duration = seconds,
                               .limit = CLAMP(run->limit / 1000, seconds, LAST_TIME),
                               .cores = run->cores,
                               .job = run->job };
    struct change changes[] = { { run->start, run->cores }, { run->start + seconds, -run->cores } };
    g_array_append_val(gathering->arrivals, arrival);
    g_array_append_vals(gathering->changes, changes, 2);
}

static int compare_changes(const void *first, const void *second)
{
    const struct change *a = first, *b = second;

    return a->time != b->time ? compare_integers(a->time, b->time) : compare_integers(a->cores, b->cores);
}

static int compare_arrivals(const void *first, const void *second)
{
    const struct arrival *a = first, *b = second;

    return a->submit != b->submit ? compare_integers(a->submit, b->submit) : compare_integers(a->job, b->job);
}

static int64_t peak_cores(GArray *changes)
{
    int64_t busy = 0, peak = 0;

    g_array_sort(changes, compare_changes);
    for (size_t i = 0; i < changes->len; i++) {
        busy += g_array_index(changes, struct change, i).cores;
        peak = MAX(peak, busy);
    }
    return peak;
}

/* Brings the arrivals `load` times as close together. Drops those that are too wide, and returns how many. */
static int64_t fit_arrivals(workload_t *workload, double load)
{
    GArray *arrivals = workload->arrivals;
    guint count = arrivals->len, kept = 0;

    g_array_sort(arrivals, compare_arrivals);
    workload->since = g_array_index(arrivals, struct arrival, 0).submit;
    for (guint i = 0; i < count; i++) {
        struct arrival arrival = g_array_index(arrivals, struct arrival, i);
        arrival.submit = workload->since + llround((double)(arrival.submit - workload->since) / load);
        if (arrival.cores <= workload->cores)
            g_array_index(arrivals, struct arrival, kept++) = arrival;
    }
    g_array_set_size(arrivals, kept);
    const struct arrival *last = &g_array_index(arrivals, struct arrival, kept > 0 ? kept - 1 : 0);
    workload->until = MAX(last->submit, workload->since) + last->duration;
    return count - kept;
}

static workload_t *read_stored_jobs(const struct request *request, struct share_rule *rule, table_t *result,
                                    GError **error)
{
    const params_t *params = request->params;
    const struct span window = { params_number(params, "since", 0),
                                 params_number(params, "until", LAST_TIME) };
    const int64_t load = params_number(params, "load", MILLION);

    if (load < MILLION / 100 || load > 100 * MILLION) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE,
                    "--load is \"%s\"; it must be from 0.01 to 100, such as 1.5", params_get(params, "load"));
        return NULL;
    }
    g_autoptr(owners_t) owners = owners_open(request, NULL, window.until, error);
    if (!owners)
        return NULL;
    g_autoptr(workload_t) workload = workload_new(NULL);
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_autofree bool *wanted = clusters_profiles(request->store, owners->cluster);
    struct gathering gathering = {
        .owners = owners, .window = window, .arrivals = workload->arrivals, .changes = changes
    };
    runs_read(request->store, &(struct run_query){ { window.from, LAST_TIME }, wanted, UNKNOWN }, gather_run,
              &gathering);
    if (!owners_give_shares(owners, error))
        return NULL;
    owners_note_shareless(owners, result);
    workload->cores = is_known(owners->capacity.cores) ? owners->capacity.cores : peak_cores(changes);
    if (workload->arrivals->len == 0)
        table_add_note(result, "%s has no finished job to replay", owners->cluster);
    else if (!is_known(owners->capacity.cores))
        table_add_note(result,
                       "the cluster is taken to have %" PRId64
                       " cores, the most that were in use; --capacity sets that",
                       workload->cores);
    if (workload->arrivals->len > 0)
        gathering.left_out += fit_arrivals(workload, (double)load / MILLION);
    if (gathering.left_out > 0)
        table_add_note(result, "left out: %" PRId64 " job%s of unknown size or wider than the cluster",
                       gathering.left_out, plural(gathering.left_out));
    *rule = owners->rule;
    workload->tree = g_steal_pointer(&owners->tree);
    return g_steal_pointer(&workload);
}

static workload_t *read_scenario(const struct request *request, struct share_rule *rule, GError **error)
{
    static const char *const others[] = { "file",    "since",    "until", "load",
                                          "cluster", "capacity", "by",    "share" };

    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        if (params_has(request->params, others[i])) {
            g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "--%s is for replaying real jobs, not a scenario",
                        others[i]);
            return NULL;
        }
    }
    if (!read_configured_rule(request->config, rule, error))
        return NULL;
    g_autoptr(workload_t) workload = scenario_read(params_get(request->params, "text"), rule, error);
    if (!workload || !read_requested_rule(request->params, rule, error))
        return NULL;
    return g_steal_pointer(&workload);
}

/* The rows of one policy. */
struct comparison {
    const workload_t *workload;
    enum policy policy;
    const struct outcome *outcomes;
    bool indents, has_charts;
    table_t *result;
};

static char *chart_of(const struct outcome *outcome)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < CHART_POINTS; i++)
        g_string_append_printf(text, "%s%.2f", i ? "," : "", outcome->chart[i]);
    return g_string_free(text, FALSE);
}

static void add_row(const struct comparison *comparison, const struct owner *owner, int depth, double owned)
{
    const workload_t *workload = comparison->workload;
    const struct outcome *outcome = &comparison->outcomes[owner->index], *all = comparison->outcomes;
    double room = (double)workload->cores * (double)(workload->until - workload->since);
    g_autofree char *name = g_strdup_printf("%*s%s", comparison->indents ? 2 * depth : 0, "",
                                            owner->parent ? owner->name : "(all)");
    g_autofree char *chart = comparison->has_charts ? chart_of(outcome) : NULL;
    int64_t lockout = outcome->longest_lockout;

    /* The whole cluster's row has the longest lockout of those just below it. */
    if (!owner->parent) {
        lockout = 0;
        for (size_t i = 0; i < owner->children->len; i++)
            lockout = MAX(lockout, comparison->outcomes[owner_at(owner->children, i)->index].longest_lockout);
    }
    ADD_ROW(comparison->result, value_text(policy_names[comparison->policy]), value_text(name),
            value_real(100 * owned),
            all->core_seconds > 0 ? value_real(100 * outcome->core_seconds / all->core_seconds)
                                  : value_unknown(),
            value_real((double)lockout / HOUR), value_ratio(outcome->waited, outcome->jobs * HOUR),
            value_real((double)outcome->longest_wait / HOUR), value_quantity(outcome->jobs),
            owner->parent ? value_unknown() : value_real(100 * outcome->core_seconds / room),
            value_text(owner->parent ? owner->parent->name : NULL), value_quantity(workload->cores),
            value_real((double)(workload->until - workload->since) / DAY), value_text(chart));
}

static bool took_part(const struct comparison *comparison, const struct owner *owner)
{
    const struct outcome *outcome = &comparison->outcomes[owner->index];

    return outcome->jobs > 0 || outcome->core_seconds > 0 || outcome->longest_wait > 0;
}

/* A project's members get no rows. The share of an owner that had no jobs goes to its siblings. */
static void add_children(const struct comparison *comparison, const struct owner *parent, int depth,
                         double owned)
{
    double shares = 0;

    for (size_t i = 0; i < parent->children->len; i++)
        if (took_part(comparison, owner_at(parent->children, i)))
            shares += owner_at(parent->children, i)->share;
    for (size_t i = 0; i < parent->children->len; i++) {
        const struct owner *owner = owner_at(parent->children, i);
        if (!took_part(comparison, owner) || (owner->is_user && parent->parent))
            continue;
        double part = shares > 0 ? owned * owner->share / shares : 0;
        add_row(comparison, owner, depth, part);
        add_children(comparison, owner, depth + 1, part);
    }
}

static bool share_simulate(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    struct share_rule rule;
    g_auto(GStrv) names = params_list(params, "policy");

    for (char **name = names; *name; name++)
        if (!g_strv_contains(policy_names, *name))
            return fail(error, ERROR_USAGE,
                        "there is no policy \"%s\"; they are first-come, fair-tree and corehour", *name);
    g_autoptr(workload_t) workload = params_has(params, "text")
                                         ? read_scenario(request, &rule, error)
                                         : read_stored_jobs(request, &rule, result, error);
    if (!workload)
        return false;
    workload->store = request->store;
    ADD_COLUMNS(result, { "policy", COLUMN_TEXT }, { "name", COLUMN_TEXT }, { "owned", COLUMN_REAL },
                { "delivered", COLUMN_REAL }, { "lockout_hours", COLUMN_REAL }, { "wait_hours", COLUMN_REAL },
                { "max_wait_hours", COLUMN_REAL }, { "jobs", COLUMN_COUNT }, { "utilisation", COLUMN_REAL },
                { "parent", COLUMN_TEXT }, { "capacity", COLUMN_COUNT }, { "days", COLUMN_REAL },
                { "history", COLUMN_TEXT });
    for (enum policy policy = 0; policy < POLICIES; policy++) {
        bool is_chosen = !params_text(params, "policy") ||
                         g_strv_contains((const char *const *)names, policy_names[policy]);
        if (!is_chosen || workload->arrivals->len + workload->floods->len == 0)
            continue;
        g_autofree struct outcome *outcomes = simulate(workload, &rule, policy);
        const struct comparison comparison = {
            .workload = workload,
            .policy = policy,
            .outcomes = outcomes,
            .indents = params_has(params, "indent"),
            .has_charts = params_has(params, "history"),
            .result = result,
        };
        add_children(&comparison, workload->tree->root, 0, 1);
        add_row(&comparison, workload->tree->root, 0, 1);
    }
    table_add_note(result, "the rule had a half-life of %g d, a horizon of %g d and a floor of %g",
                   rule.half_life / 24, rule.horizon / 24, rule.floor);
    return true;
}

static const struct parameter simulate_parameters[] = {
    { "text", "TEXT", "the content of a scenario's file", .is_api_only = true },
    { "since", "TIME", "replay the jobs submitted from then", .type = PARAMETER_TIME },
    { "until", "TIME", "and before then", .type = PARAMETER_END_TIME },
    { "load", "FACTOR", "let them arrive this many times as fast, such as 1.5", .type = PARAMETER_DECIMAL },
    { "policy", "LIST", "only these of first-come, fair-tree and corehour", .type = PARAMETER_LIST,
      .choices = policy_names },
    { "indent", NULL, NULL, .is_api_only = true },  /* names are indented by their depth in the tree */
    { "history", NULL, NULL, .is_api_only = true }, /* the last column has each row's cores over time */
    { 0 },
};

const struct operation share_simulate_operation = {
    .name = "share-simulate",
    .summary = "Compare first-come, Fair Tree and corehour's rule on real or made-up jobs",
    .operands = "[SCENARIO]",
    .examples = "  corehour share simulate --since 90d --half-life 14d --html comparison.html\n"
                "  corehour share simulate --file trace.swf --by group\n"
                "  corehour share simulate examples/scenarios/2-2-4-after-90-days-alone.ini\n",
    .parameters = { simulate_parameters, share_parameters },
    .permission = FOR_AUDITORS,
    .transaction = READS,
    .run = share_simulate,
};
