#include "features/report/selection.h"

#include "api/arguments.h"
#include "base/text.h"
#include "base/time_text.h"
#include "features/bank/billing.h"
#include "features/projects/visibility.h"
#include "store/profiles.h"
#include "store/projects.h"

#include <string.h>
#include <time.h>

const struct parameter selection_parameters[] = {
    { "since", "TIME", "from this time on: 2025, 2025-03, 2025-03-01, 2025-03-01T12:00, 30d", 'S',
      .aliases = { "starttime" } },
    { "until", "TIME", "up to but not including this time", 'E', .aliases = { "endtime" } },
    { "cluster", "LIST", "only these clusters", 'M', .aliases = { "clusters" } },
    { "user", "LIST", "only these users, by name or number", 'u', .aliases = { "uid" } },
    { "group", "LIST", "only these groups, by name or number", 'g', .aliases = { "gid" } },
    { "project", "LIST", "only these projects; " NO_LABEL " in any list means runs that have none" },
    { "tree", NULL, "count each project together with those below it" },
    { "account", "LIST", "only these accounts", 'A', .aliases = { "accounts" } },
    { "wckey", "LIST", "only these wckeys", 'W', .aliases = { "wckeys" } },
    { "partition", "LIST", "only these partitions or queues", 'r' },
    { "qos", "LIST", "only these qualities of service", 'q' },
    { "state", "LIST", "only these states: names, or pd r s cd f ca to oom nf pr rq rs bf dl rv", 's' },
    { "name", "LIST", "only jobs with these names; \\, is a comma in a name" },
    { "size", "LIST", "only jobs with so many cores: 8, 5-8 or 65-" },
    { 0 },
};

static bool read_bound(selection_t *selection, const params_t *params, const char *name, int64_t *bound,
                       GError **error)
{
    const char *text = params_get(params, name);

    if (!text)
        return true;
    enum time_role role = g_str_equal(name, "until") ? TIME_UNTIL : TIME_SINCE;
    if (!parse_time(selection->zone, text, time(NULL), role, bound, error)) {
        g_prefix_error(error, "--%s: ", name);
        return false;
    }
    *bound = CLAMP(*bound, 0, LAST_TIME);
    selection->has_window = true;
    return true;
}

static bool read_window(selection_t *selection, const params_t *params, GError **error)
{
    selection->window = (struct span){ 0, LAST_TIME };
    if (!read_bound(selection, params, "since", &selection->window.from, error) ||
        !read_bound(selection, params, "until", &selection->window.until, error))
        return false;
    return selection->window.from < selection->window.until ||
           fail(error, ERROR_USAGE, "--until must be later than --since, and is not itself included");
}

static bool read_filters(selection_t *selection, const params_t *params, GError **error)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++) {
        const char *list = params_get(params, dimensions[i].name);
        if (!list)
            continue;
        selection->items[i] = text_split_list(list);
        selection->filters_runs |= !dimensions[i].is_in_profile;
        for (char **item = selection->items[i]; dimensions[i].check && *item; item++)
            if (strcmp(*item, NO_LABEL) != 0 && !dimensions[i].check(*item, error))
                return false;
    }
    return true;
}

static bool is_below(store_t *store, const char *project, const char *name)
{
    const struct project *ancestor = projects_find(store, name);

    return ancestor && projects_is_within(store, project, ancestor->name);
}

static bool passes(const selection_t *selection, size_t index, const struct run *run)
{
    const struct dimension *dimension = &dimensions[index];
    const char *label = dimension->label(run, &selection->naming);
    bool is_tree = selection->sums_tree && dimension == dimension_named("project");
    bool folds = dimension->is_folded_by_slurm && label && run->scheduler == SCHEDULER_SLURM;

    for (char **item = selection->items[index]; *item; item++)
        if (strcmp(*item, label ? label : NO_LABEL) == 0 ||
            (folds && g_ascii_strcasecmp(*item, label) == 0) ||
            (is_tree && is_below(selection->naming.store, label, *item)) ||
            (dimension->also_matches && dimension->also_matches(run, *item)))
            return true;
    return false;
}

static bool passes_all(const selection_t *selection, const struct run *run, bool of_profile)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        if (selection->items[i] && dimensions[i].is_in_profile == of_profile && !passes(selection, i, run))
            return false;
    return true;
}

typedef bool (*project_test_fn)(const struct request *request, const char *project);

/* Wants the caller's own runs, and those of the projects that pass. True if that adds any. */
static bool choose_profiles(selection_t *selection, const struct request *request, project_test_fn is_open)
{
    g_autoptr(GHashTable) verdicts = g_hash_table_new(g_str_hash, g_str_equal);
    const struct caller *caller = &request->caller;
    bool has_added = false;

    for (size_t id = 0; id < profiles_count(request->store); id++) {
        const struct run *profile = profiles_get(request->store, (int64_t)id);
        if (!profile || selection->wanted[id] || !passes_all(selection, profile, true))
            continue;
        void *is_wanted = GINT_TO_POINTER(caller->is_administrator ||
                                          (profile->user && g_strcmp0(profile->user, caller->user) == 0));
        const char *project = is_wanted ? NULL : project_of(profile, request->config, request->store);
        if (project && !g_hash_table_lookup_extended(verdicts, project, NULL, &is_wanted))
            g_hash_table_insert(verdicts, (void *)project,
                                is_wanted = GINT_TO_POINTER(is_open(request, project)));
        selection->wanted[id] = is_wanted;
        has_added |= selection->wanted[id];
    }
    return has_added;
}

void selection_add_project_totals(selection_t *selection, const struct request *request, bool is_coarse,
                                  table_t *result)
{
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        is_coarse &= !selection->items[i] || dimension_is_coarse(&dimensions[i]);
    if (request->caller.is_administrator)
        return;
    if (!is_coarse)
        table_add_note(
            result, "in such detail, only your own jobs and those of projects that you manage are counted");
    if (!is_coarse || !choose_profiles(selection, request, may_see_project))
        return;
    zone_free(selection->zone);
    selection->zone = site_zone(request);
    read_window(selection, request->params, NULL);
    selection->window = whole_days(selection->zone, selection->window);
    table_add_note(
        result,
        "these are your projects' totals, with the other members' jobs, for whole days in the site's zone");
}

selection_t *selection_new(const struct request *request, GError **error)
{
    g_autoptr(selection_t) selection = g_new0(selection_t, 1);

    selection->naming = (struct naming){ request->config, request->store };
    selection->sums_tree = params_has(request->params, "tree");
    selection->zone = zone_open(params_get(request->params, "tz"), error);
    if (!selection->zone || !read_window(selection, request->params, error) ||
        !read_filters(selection, request->params, error))
        return NULL;
    selection->wanted = g_new0(bool, profiles_count(request->store) + 1);
    choose_profiles(selection, request, manages_project);
    return g_steal_pointer(&selection);
}

void selection_free(selection_t *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < DIMENSION_COUNT; i++)
        g_strfreev(selection->items[i]);
    zone_free(selection->zone);
    g_free(selection->wanted);
    g_free(selection);
}

bool selection_has_run(const selection_t *selection, const struct run *run)
{
    return !selection->filters_runs || passes_all(selection, run, false);
}

bool selection_has_profile(const selection_t *selection, const struct run *record)
{
    return passes_all(selection, record, true);
}

bool selection_has_project(const selection_t *selection, const char *project)
{
    size_t index = (size_t)(dimension_named("project") - dimensions);

    return !selection->items[index] || passes(selection, index, &(struct run){ .billed = project });
}
