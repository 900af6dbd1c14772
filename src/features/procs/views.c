#include "features/procs/views.h"

#include "base/text.h"
#include "store/profiles.h"

#include <string.h>

#define MAX_CANDIDATES_NAMED 8

const struct column proc_dimensions[PROC_DIMENSIONS + 1] = {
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
    return text ? g_string_chunk_insert_const(viewer->labels, text) : NULL;
}

/* An id that has had two names gives none. */
static void learn_name(const viewer_t *viewer, GHashTable *names, int64_t id, const char *name)
{
    void *known = NULL;

    if (name && is_known(id) && id <= UINT32_MAX) {
        bool is_new = !g_hash_table_lookup_extended(names, GUINT_TO_POINTER(id), NULL, &known);
        name = keep(viewer, name);
        g_hash_table_insert(names, GUINT_TO_POINTER(id), is_new || known == name ? (void *)name : NULL);
    }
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

static const char *name_of(const viewer_t *viewer, GHashTable *recorded, GHashTable *of_runs, int64_t id)
{
    const char *name = proc_name_in(recorded, id) ? proc_name_in(recorded, id) : proc_name_in(of_runs, id);
    char digits[24];

    if (!name)
        g_snprintf(digits, sizeof digits, "%" G_GINT64_FORMAT, id);
    return keep(viewer, name ? name : digits);
}

void view_prepare(const viewer_t *viewer, const proc_list_t *list, const struct proc_kind *kind,
                  struct view *view, const struct view *owner)
{
    const struct caller *caller = &viewer->request->caller;
    const char **labels = view->sighting.labels;

    if (owner->is_ready) {
        memcpy(labels, owner->sighting.labels, BY_COMMAND * sizeof *labels);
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
    g_autofree uint32_t *firsts = g_new(uint32_t, list->kinds->len);
    struct views *views = g_new(struct views, 1);

    *views = (struct views){ g_new0(struct view, list->kinds->len), list->kinds->len,
                             g_new(uint32_t, list->kinds->len),
                             viewer->filters->commands || viewer->needs_commands };
    for (uint32_t i = 0; i < list->kinds->len; i++) {
        struct proc_kind kind = g_array_index(list->kinds, struct proc_kind, i);
        size_t known = distinct->kinds->len;
        memset(kind.command, 0, sizeof kind.command);
        size_t place = (size_t)proc_list_kind(distinct, &kind);
        if (place == known)
            firsts[place] = i;
        views->first_alike[i] = firsts[place];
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
        g_ptr_array_add(ids, (void *)((const struct placement *)fitting->pdata[i])->id);
    g_ptr_array_sort(ids, text_compare_naturally);
    for (size_t i = 0; i < MIN(ids->len, MAX_CANDIDATES_NAMED); i++)
        g_string_append_printf(text, "%s%s", i ? " " : "", (const char *)ids->pdata[i]);
    g_string_append(text, ids->len > MAX_CANDIDATES_NAMED ? " ..." : "");
    return keep(viewer, text->len ? text->str : NULL);
}

/* A job that the store does not have goes by the id that its node knew. */
static const char *name_tie(const viewer_t *viewer, const struct proc_kind *kind)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, &(struct run){ .job = kind->job, .task = kind->task });
    return keep(viewer, id->str);
}

static void label_job(const viewer_t *viewer, const struct proc_kind *kind, struct verdict verdict,
                      struct sighting *sighting)
{
    static const char *const words[] = { "outside", "agent", "time", "ambiguous" };
    const struct placement *first = verdict.fitting->len ? verdict.fitting->pdata[0] : NULL;
    const char *ambiguous = keep(viewer, AMBIGUOUS_LABEL), *project = first ? first->project : NULL;

    sighting->is_ambiguous = verdict.match == MATCH_AMBIGUOUS;
    for (size_t i = 0; first && i < verdict.fitting->len; i++) {
        const struct placement *each = verdict.fitting->pdata[i];
        if (each->project != first->project ||
            (sighting->is_ambiguous && each->is_adrift && verdict.fitting->len == 1))
            project = ambiguous;
    }
    sighting->labels[BY_MATCH] = words[verdict.match];
    sighting->labels[BY_JOBS_PROJECT] = project;
    sighting->labels[BY_JOB] = sighting->is_ambiguous            ? ambiguous
                               : first                           ? first->id
                               : verdict.match == MATCH_BY_AGENT ? name_tie(viewer, kind)
                                                                 : NULL;
    sighting->candidates =
        sighting->is_ambiguous && viewer->names_candidates ? name_candidates(viewer, verdict.fitting) : NULL;
    sighting->memo = NULL;
}

bool view_passes_as_a_job(const viewer_t *viewer, const struct proc_kind *kind, const struct proc *proc,
                          struct view *view)
{
    struct verdict verdict =
        proc_jobs_judge(viewer->jobs, view->candidates, kind, view->sighting.labels[BY_USER_NAME], proc);

    if (view->is_judged && verdict.mark == view->mark)
        return view->passes;
    view->is_judged = true;
    view->mark = verdict.mark;
    label_job(viewer, kind, verdict, &view->sighting);
    return view->passes = proc_filters_pass_verdict(viewer->filters, kind, verdict, view->is_own);
}
