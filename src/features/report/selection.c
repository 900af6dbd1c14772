#include "features/report/selection.h"

#include "base/text.h"
#include "base/time_text.h"
#include "features/projects/project_of.h"
#include "features/projects/visibility.h"
#include "store/profiles.h"
#include "store/projects.h"

#include <string.h>
#include <time.h>

static bool read_filters(selection_t *selection, const params_t *params, const char *const *ignored,
                         GError **error)
{
    for (size_t i = 0; i < dimension_count; i++) {
        const struct dimension *dimension = &dimensions[i];
        const char *list = params_get(params, dimension_filter(dimension));
        if (!list || g_strv_contains(ignored, dimension->column.name))
            continue;
        selection->items[i] = text_split_list(list);
        if (!dimension->is_in_profile)
            selection->filters_runs = true;
        if (dimension->needs_runs)
            selection->needs_runs = true;
        if (!dimension->check)
            continue;
        for (char **item = selection->items[i]; *item; item++)
            if (strcmp(*item, NO_LABEL) != 0 && !dimension->check(*item, error))
                return false;
    }
    return true;
}

static bool is_below(store_t *store, const char *project, const char *ancestor_name)
{
    const struct project *ancestor = projects_find(store, ancestor_name);

    return ancestor && projects_is_within(store, project, ancestor->name);
}

/* Returns true if any item of one dimension's filter names the run. */
static bool passes(const selection_t *selection, size_t index, const struct run *run)
{
    const struct dimension *dimension = &dimensions[index];

    if (dimension->has_any)
        return dimension->has_any(run, selection->items[index]);
    if (!dimension->label)
        return true;
    const char *label = dimension->label(run, &selection->naming);
    bool is_tree = selection->sums_tree && index == dimension_index("project");
    bool ignores_case = dimension->is_folded_by_slurm && label && run->scheduler == SCHEDULER_SLURM;

    for (char **item = selection->items[index]; *item; item++) {
        if (strcmp(*item, label ? label : NO_LABEL) == 0)
            return true;
        if (ignores_case && g_ascii_strcasecmp(*item, label) == 0)
            return true;
        if (dimension->takes_patterns && label && text_matches_pattern(label, *item))
            return true;
        if (is_tree && is_below(selection->naming.store, label, *item))
            return true;
        if (dimension->also_matches && dimension->also_matches(run, *item))
            return true;
    }
    return false;
}

struct holders holders_of(const struct run *run, const struct label_context *context)
{
    return (struct holders){ user_of(run, context), project_of(run, context->config, context->store) };
}

int64_t deciding_instant(const struct run *run)
{
    return run_has_ended(run) ? MAX(run_span(run).until, 0) : time(NULL);
}

static struct timeline timeline_of(const selection_t *selection, const struct run *run)
{
    return timelines_get(selection->timelines, holders_of(run, &selection->naming));
}

/* Applies either the filters that a profile can answer, or the others. */
static bool passes_all(const selection_t *selection, const struct run *run, bool of_profile)
{
    for (size_t i = 0; i < dimension_count; i++)
        if (selection->items[i] && dimensions[i].is_in_profile == of_profile && !passes(selection, i, run))
            return false;
    return true;
}

typedef bool (*project_test_fn)(const struct request *request, const char *project);

/* `answers` keeps what `is_open` has said of each project, since many profiles share one. */
static bool may_see_profile(const struct request *request, const struct run *profile, project_test_fn is_open,
                            GHashTable *answers)
{
    void *answer;

    if (reads_everything(&request->caller) ||
        (profile->user && g_strcmp0(profile->user, request->caller.user) == 0))
        return true;
    if (!is_open)
        return false;
    const char *project = project_of(profile, request->config, request->store);
    if (!project)
        return false;
    if (!g_hash_table_lookup_extended(answers, project, NULL, &answer)) {
        answer = GINT_TO_POINTER(is_open(request, project));
        g_hash_table_insert(answers, (void *)project, answer);
    }
    return answer != NULL;
}

static bool takes_all_profiles(const selection_t *selection, const struct request *request)
{
    for (size_t i = 0; i < dimension_count; i++)
        if (selection->items[i] && dimensions[i].is_in_profile)
            return false;
    return reads_everything(&request->caller) && !selection->timelines;
}

/*
 * Wants the caller's own runs, and those of the projects open to them, which are none if `is_open` is NULL.
 * Returns true if any is new.
 */
static bool choose_profiles(selection_t *selection, const struct request *request, project_test_fn is_open)
{
    g_autoptr(GHashTable) answers = g_hash_table_new(g_str_hash, g_str_equal);
    const size_t count = profiles_count(request->store);
    bool has_added = false;
    struct run profile;

    if (takes_all_profiles(selection, request)) {
        memset(selection->wanted, true, count);
        return true;
    }
    for (size_t id = 0; id < count; id++) {
        if (selection->wanted[id] || !profiles_read(request->store, (int64_t)id, &profile) ||
            !passes_all(selection, &profile, true))
            continue;
        if (may_see_profile(request, &profile, is_open, answers) &&
            (!selection->timelines || timeline_may_pass(timeline_of(selection, &profile)))) {
            selection->wanted[id] = true;
            has_added = true;
        }
    }
    return has_added;
}

static struct span window_of(const params_t *params)
{
    return (struct span){ params_number(params, "since", 0), params_number(params, "until", LAST_TIME) };
}

/* Reads a bound again in the selection's zone, so that --since 2025-03 is that zone's first of March. */
static void reread_bound(selection_t *selection, const char *text, enum time_role role, int64_t *bound)
{
    int64_t instant;

    if (text && parse_time(selection->zone, text, time(NULL), role, &instant, NULL))
        *bound = instant;
}

/* Narrows the window to --fiscal-year, if that is given. */
static bool read_fiscal_year(selection_t *selection, const char *text, GError **error)
{
    struct period year;

    if (!text)
        return true;
    if (!parse_fiscal_year(selection->zone, text, &year))
        return fail(error, ERROR_USAGE, "--fiscal-year takes one year, such as 2026 or FY2026, not \"%s\"",
                    text);
    if (year.since >= selection->window.until || year.until <= selection->window.from)
        return fail(error, ERROR_USAGE, "%s is outside the time of --since and --until", year.label);
    selection->has_window = true;
    selection->window.from = MAX(selection->window.from, year.since);
    selection->window.until = MIN(selection->window.until, year.until);
    return true;
}

struct span selection_allowed_window(const selection_t *selection, struct span window)
{
    return selection->is_of_whole_days ? whole_days(selection->zone, window) : window;
}

void selection_add_project_totals(selection_t *selection, const struct request *request, bool is_coarse,
                                  table_t *result)
{
    if (reads_everything(&request->caller))
        return;
    for (size_t i = 0; i < dimension_count; i++)
        if (selection->items[i] && !dimensions[i].is_coarse)
            is_coarse = false;
    if (!is_coarse || where_asks_of(selection->conditions, OF_USER)) {
        table_add_note(
            result, "in such detail, only your own jobs and those of projects that you manage are counted");
        return;
    }
    if (!choose_profiles(selection, request, may_see_project))
        return;

    /* Narrow windows, or days in many zones, would show when the other members' jobs ran. */
    zone_free(selection->zone);
    selection->zone = site_zone(request);
    selection->is_of_whole_days = true;
    selection->window = window_of(request->params);
    reread_bound(selection, params_get(request->params, "since"), TIME_SINCE, &selection->window.from);
    reread_bound(selection, params_get(request->params, "until"), TIME_UNTIL, &selection->window.until);
    read_fiscal_year(selection, params_get(request->params, "fiscal-year"), NULL);
    selection->window = whole_days(selection->zone, selection->window);
    table_add_note(
        result,
        "these are your projects' totals, with the other members' jobs, for whole days in the site's zone");
}

static bool read_window(selection_t *selection, const params_t *params, GError **error)
{
    selection->has_window = params_has(params, "since") || params_has(params, "until");
    selection->window = window_of(params);
    if (selection->window.from >= selection->window.until)
        return fail(error, ERROR_USAGE, "--until must be later than --since, and is not itself included");
    return read_fiscal_year(selection, params_get(params, "fiscal-year"), error);
}

static bool read_conditions(selection_t *selection, const char *const *ignored, GError **error)
{
    const struct request *request = selection->request;

    selection->conditions = where_read(request, error);
    if (selection->conditions && !g_strv_contains(ignored, "where"))
        selection->timelines = timelines_new(request, selection->conditions, NULL);
    return selection->conditions != NULL;
}

selection_t *selection_new_without(const struct request *request, const char *const *ignored, GError **error)
{
    g_autoptr(selection_t) selection = g_new0(selection_t, 1);

    selection->request = request;
    selection->naming = (struct label_context){ .config = request->config,
                                                .store = request->store,
                                                .buffer = g_string_new(NULL) };
    selection->sums_tree = params_has(request->params, "tree");
    selection->zone = zone_open(params_get(request->params, "tz"), error);
    if (!selection->zone || !read_window(selection, request->params, error) ||
        !read_filters(selection, request->params, ignored, error) ||
        !read_conditions(selection, ignored, error))
        return NULL;
    selection->wanted = g_new0(bool, profiles_count(request->store) + 1);
    bool is_manager =
        reads_everything(&request->caller) || projects_have_manager(request->store, request->caller.user);
    choose_profiles(selection, request, is_manager ? sees_all_of_project : NULL);
    return g_steal_pointer(&selection);
}

selection_t *selection_new(const struct request *request, GError **error)
{
    return selection_new_without(request, (const char *const[]){ NULL }, error);
}

void selection_free(selection_t *selection)
{
    if (!selection)
        return;
    for (size_t i = 0; i < dimension_count; i++)
        g_strfreev(selection->items[i]);
    g_string_free(selection->naming.buffer, TRUE);
    zone_free(selection->zone);
    timelines_free(selection->timelines);
    g_clear_pointer(&selection->conditions, g_array_unref);
    g_free(selection->wanted);
    g_free(selection);
}

bool selection_check_tree(const params_t *params, GError **error)
{
    if (params_has(params, "tree") && !params_has(params, "project"))
        return fail(error, ERROR_USAGE, "--tree needs --project");
    return true;
}

bool selection_has_run(const selection_t *selection, const struct run *run)
{
    return selection_has_kind(selection, run, NULL) &&
           (!selection->timelines || timeline_at(timeline_of(selection, run), deciding_instant(run)).passes);
}

bool selection_has_kind(const selection_t *selection, const struct run *run, const struct dimension *ignored)
{
    for (size_t i = 0; i < dimension_count && selection->filters_runs; i++)
        if (selection->items[i] && !dimensions[i].is_in_profile && &dimensions[i] != ignored &&
            !passes(selection, i, run))
            return false;
    return true;
}

bool selection_has_profile(const selection_t *selection, const struct run *record)
{
    return passes_all(selection, record, true);
}

bool selection_has_project(const selection_t *selection, const char *project)
{
    size_t index = dimension_index("project");

    return !selection->items[index] || passes(selection, index, &(struct run){ .billed = project });
}
