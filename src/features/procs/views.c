#include "features/procs/views.h"

#include "base/text.h"
#include "store/profiles.h"

#include <string.h>

#define MAX_CANDIDATES_NAMED 8

const struct column proc_dimensions[PROC_DIMENSIONS] = {
    { "host", COLUMN_TEXT, "the node, without its domain" },
    { "cluster", COLUMN_TEXT, "the node's cluster" },
    { "user", COLUMN_TEXT, "the real user, by number if the name is not known" },
    { "group", COLUMN_TEXT, "the real group" },
    { "command", COLUMN_TEXT,
      "the program's name, as the kernel keeps it: 15 bytes that the process may choose" },
    { "job", COLUMN_TEXT, "the job that it was a part of, or " AMBIGUOUS_LABEL },
    { "project", COLUMN_TEXT, "that job's project" },
    { "match", COLUMN_TEXT, "how its job is known: agent, time, ambiguous, or outside if it had none" },
};

static const char *keep(const viewer_t *viewer, const char *text)
{
    return text ? g_string_chunk_insert_const(viewer->texts, text) : NULL;
}

/* An id that has had two names gets none. */
static void learn_name(const viewer_t *viewer, GHashTable *names, int64_t id, const char *name)
{
    void *known = NULL;

    if (!name || !is_known(id) || id > UINT32_MAX)
        return;
    bool is_new = !g_hash_table_lookup_extended(names, GUINT_TO_POINTER(id), NULL, &known);
    name = keep(viewer, name);
    g_hash_table_insert(names, GUINT_TO_POINTER(id), is_new || known == name ? (void *)name : NULL);
}

void viewer_learn_names(const viewer_t *viewer)
{
    store_t *store = viewer->request->store;

    for (size_t id = 0; id < profiles_count(store); id++) {
        const struct run *profile = profiles_get(store, (int64_t)id);
        if (!profile)
            continue;
        learn_name(viewer, viewer->users, profile->uid, profile->user);
        learn_name(viewer, viewer->groups, profile->gid, profile->group);
    }
}

/* Returns the name that the host recorded for an id, else the one that runs have for it, else the number. */
static const char *name_of(const viewer_t *viewer, GHashTable *recorded, GHashTable *of_runs, int64_t id)
{
    const char *name = proc_name_in(recorded, id);
    char digits[24];

    if (!name)
        name = proc_name_in(of_runs, id);
    if (name)
        return keep(viewer, name);
    g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, id);
    return keep(viewer, digits);
}

void view_prepare(const viewer_t *viewer, const proc_list_t *list, const struct proc_kind *kind,
                  struct view *view, const struct view *alike)
{
    const struct caller *caller = &viewer->request->caller;
    const char **labels = view->labels.by;

    if (alike->is_ready) {
        memcpy(labels, alike->labels.by, BY_COMMAND * sizeof *labels);
    } else {
        labels[BY_HOST] = keep(viewer, viewer->host->name);
        labels[BY_CLUSTER] = keep(viewer, viewer->host->cluster);
        labels[BY_USER_NAME] = name_of(viewer, list->users, viewer->users, kind->uid);
        labels[BY_GROUP_NAME] = name_of(viewer, list->groups, viewer->groups, kind->gid);
    }
    labels[BY_COMMAND] = keep(viewer, *kind->command ? kind->command : NULL);
    view->is_ready = true;
    view->is_own = caller->is_administrator || g_strcmp0(caller->user, labels[BY_USER_NAME]) == 0;
    view->is_wanted =
        (view->is_own || viewer->filters->is_for_manager) &&
        proc_filters_pass_kind(viewer->filters, kind, labels[BY_USER_NAME], labels[BY_GROUP_NAME]);
    if (view->is_wanted && viewer->jobs)
        view->candidates = proc_jobs_candidates(viewer->jobs, kind, labels[BY_USER_NAME]);
}

struct views *views_new(const viewer_t *viewer, const proc_list_t *list)
{
    g_autoptr(proc_list_t) distinct = proc_list_new();
    g_autofree uint32_t *firsts = g_new(uint32_t, list->kinds->len); /* by the kinds of `distinct` */
    struct views *views = g_new(struct views, 1);

    *views = (struct views){
        .each = g_new0(struct view, list->kinds->len),
        .count = list->kinds->len,
        .first_alike = g_new(uint32_t, list->kinds->len),
        .needs_commands = viewer->filters->commands || viewer->needs_commands,
    };
    for (uint32_t i = 0; i < list->kinds->len; i++) {
        struct proc_kind kind = g_array_index(list->kinds, struct proc_kind, i);
        size_t known = distinct->kinds->len;
        memset(kind.command, 0, sizeof kind.command);
        size_t index = (size_t)proc_list_kind(distinct, &kind);
        if (index == known)
            firsts[index] = i;
        views->first_alike[i] = firsts[index];
    }
    return views;
}

void views_free(struct views *views)
{
    for (size_t i = 0; i < views->count; i++)
        g_clear_pointer(&views->each[i].candidates, g_ptr_array_unref);
    g_free(views->each);
    g_free(views->first_alike);
    g_free(views);
}

static const char *name_candidates(const viewer_t *viewer, const GPtrArray *fitting)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GString) text = g_string_new(NULL);

    for (size_t i = 0; i < fitting->len; i++)
        g_ptr_array_add(ids, (void *)((const struct placed_run *)fitting->pdata[i])->id);
    g_ptr_array_sort(ids, text_compare_naturally);
    for (size_t i = 0; i < MIN(ids->len, MAX_CANDIDATES_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)ids->pdata[i]);
    g_string_append(text, ids->len > MAX_CANDIDATES_NAMED ? " ..." : "");
    return keep(viewer, text->len ? text->str : NULL);
}

/* A job that the store does not have goes by the id that its node knew. */
static const char *agents_job_id(const viewer_t *viewer, const struct proc_kind *kind)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &(struct run){ .job = kind->job, .task = kind->task });
    return keep(viewer, id->str);
}

/* An ambiguous process has a project only if all the jobs that it fits have the same, and it is in one of
 * them. */
static const char *project_of_match(const viewer_t *viewer, struct job_match match)
{
    if (match.fitting->len == 0)
        return NULL;
    const struct placed_run *first = match.fitting->pdata[0];
    if (match.how == MATCH_AMBIGUOUS && match.fitting->len == 1 && first->is_on_any_node)
        return keep(viewer, AMBIGUOUS_LABEL);
    for (size_t i = 1; i < match.fitting->len; i++) {
        const struct placed_run *other = match.fitting->pdata[i];
        if (other->project != first->project)
            return keep(viewer, AMBIGUOUS_LABEL);
    }
    return first->project;
}

static const char *job_of_match(const viewer_t *viewer, const struct proc_kind *kind, struct job_match match)
{
    if (match.how == MATCH_AMBIGUOUS)
        return keep(viewer, AMBIGUOUS_LABEL);
    if (match.fitting->len > 0)
        return ((const struct placed_run *)match.fitting->pdata[0])->id;
    return match.how == MATCH_BY_AGENT ? agents_job_id(viewer, kind) : NULL;
}

bool view_match_job(const viewer_t *viewer, const struct proc_kind *kind, const struct proc *proc,
                    struct view *view)
{
    static const char *const match_names[] = {
        [MATCH_OUTSIDE] = "outside",
        [MATCH_BY_AGENT] = "agent",
        [MATCH_BY_TIME] = "time",
        [MATCH_AMBIGUOUS] = "ambiguous",
    };
    struct proc_labels *labels = &view->labels;
    struct job_match match =
        proc_jobs_match(viewer->jobs, view->candidates, kind, labels->by[BY_USER_NAME], proc);

    if (view->is_matched && match.digest == view->match_digest)
        return view->passes;
    view->is_matched = true;
    view->match_digest = match.digest;
    view->passes = proc_filters_pass_match(viewer->filters, kind, match, view->is_own);

    labels->by[BY_MATCH] = match_names[match.how];
    labels->by[BY_JOBS_PROJECT] = project_of_match(viewer, match);
    labels->by[BY_JOB] = job_of_match(viewer, kind, match);
    labels->is_ambiguous = match.how == MATCH_AMBIGUOUS;
    labels->candidates =
        labels->is_ambiguous && viewer->names_candidates ? name_candidates(viewer, match.fitting) : NULL;
    labels->cache = NULL;
    return view->passes;
}
