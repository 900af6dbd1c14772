#include "features/billing/refund_choice.h"

#include "features/bank/pending_match.h"
#include "features/report/node_filter.h"
#include "features/report/selection.h"

const struct parameter refund_filter_parameters[] = {
    { "jobs", "LIST", "only these: 12 with all its tasks or components, 12_3, or 12_[4-9]", .letter = 'j',
      .type = PARAMETER_LIST },
    { NODE_PARAMETER },
    { 0 },
};

/* The filters that a provisional charge cannot answer, since only a job's record has these. */
static const char *const record_filters[] = { "state", "node",     "name",        "account", "wckey",
                                              "group", "workflow", "reservation", NULL };

/* A stored run that passes the filters. */
struct candidate {
    int64_t id;
    bool is_off_nodes; /* a component that passes all but --node, and may have ended with one that does */
};

struct refund_choice {
    books_t *books;
    selection_t *selection;
    node_filter_t *nodes;
    char **id_texts;     /* the items of --jobs */
    GArray *ids;         /* struct job_id, in order of job; they point into those texts */
    GArray *records;     /* struct candidate */
    GArray *provisional; /* struct pending_charge */

    const char *cluster, *other_cluster; /* the first two that the attempts are on */
    size_t without_nodes;                /* the runs left out since their records name no nodes */
    size_t without_records;              /* the provisional charges left out by `record_filters` */
};

/* Returns the first filter that the request has and that passes the test. */
static const struct parameter *find_filter(const params_t *params,
                                           bool (*passes)(const params_t *params, const char *name))
{
    const struct parameter *const lists[] = { refund_filter_parameters, selection_parameters };

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (const struct parameter *filter = lists[i]; filter->name; filter++)
            if (filter->value_name && params_has(params, filter->name) && passes(params, filter->name))
                return filter;
    return NULL;
}

static bool is_not_cluster(G_GNUC_UNUSED const params_t *params, const char *name)
{
    return !g_str_equal(name, "cluster");
}

static bool is_empty(const params_t *params, const char *name)
{
    const char *text = params_get(params, name);

    return !text[strspn(text, " \t,")];
}

const char *refund_filter_given(const params_t *params)
{
    const struct parameter *filter = find_filter(params, is_not_cluster);

    return filter ? filter->name : NULL;
}

static const struct job_id *id_at(const refund_choice_t *choice, size_t index)
{
    return &g_array_index(choice->ids, struct job_id, index);
}

/* In `jobs`, 12.3 is a step. Grid Engine's users mean a task by it, and must not get the whole array. */
static bool read_ids(refund_choice_t *choice, const params_t *params, GError **error)
{
    choice->id_texts = params_list(params, "jobs");
    for (char **text = choice->id_texts; *text; text++) {
        struct job_id id;
        if (!job_id_parse(*text, DOT_IS_STEP, &id) || id.step)
            return fail(error, ERROR_USAGE,
                        "\"%s\" is not the id of a job or its tasks, such as 12, 12_3 or 12_[4-9]", *text);
        g_array_append_val(choice->ids, id);
    }
    g_array_sort(choice->ids, job_id_compare_jobs);
    return true;
}

/* Returns true if one of the ids that have this job's number names the run. */
static bool is_named_under(const refund_choice_t *choice, int64_t job, const struct run *run)
{
    size_t low = 0, high = choice->ids->len;

    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (id_at(choice, middle)->job < job)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < choice->ids->len && id_at(choice, i)->job == job; i++)
        if (job_id_names(id_at(choice, i), run->job, run->task, run->raw_id))
            return true;
    return false;
}

static bool is_in_window(const refund_choice_t *choice, int64_t end)
{
    return end >= choice->selection->window.from && end < choice->selection->window.until;
}

static void note_cluster(refund_choice_t *choice, const char *cluster)
{
    if (!choice->cluster)
        choice->cluster = store_keep(choice->books->store, cluster);
    else if (!choice->other_cluster && !texts_are_same(cluster, choice->cluster))
        choice->other_cluster = store_keep(choice->books->store, cluster);
}

/* The reading of all runs, or of those that have one number. */
struct reading {
    refund_choice_t *choice;
    int64_t job;
};

/* A task is found under its array's id and under its raw id, and is taken only under the first that fits. */
static bool is_asked_for(const struct reading *reading, const struct run *run)
{
    if (!is_known(reading->job))
        return true;
    if (is_named_under(reading->choice, run->job, run))
        return reading->job == run->job;
    return is_named_under(reading->choice, reading->job, run);
}

static void consider_record(const struct stored_run *stored, void *data)
{
    const struct reading *reading = data;
    refund_choice_t *choice = reading->choice;
    const struct run *run = &stored->run;

    if (!run_has_ended(run) || run->state == STATE_RESIZING || !run->billed ||
        !is_in_window(choice, run_span(run).until) || !is_asked_for(reading, run) ||
        !selection_has_run(choice->selection, run))
        return;
    const struct candidate candidate = { .id = stored->id,
                                         .is_off_nodes = !node_filter_keeps_stored(
                                             choice->nodes, choice->books->store, stored) };
    if (candidate.is_off_nodes && !run->hosts && run_time(run) > 0)
        choice->without_nodes++;
    if (!candidate.is_off_nodes)
        note_cluster(choice, run->cluster);
    if (!candidate.is_off_nodes || run->id_form == ID_COMPONENT)
        g_array_append_val(choice->records, candidate);
}

static void read_records(refund_choice_t *choice, int64_t job)
{
    const selection_t *selection = choice->selection;
    struct reading reading = { .choice = choice, .job = job };
    const struct run_query query = {
        .window = selection->has_window ? selection->window : (struct span){ UNKNOWN, UNKNOWN },
        .wanted = selection->wanted,
        .job = job,
        .is_listing = true,
    };

    runs_read(choice->books->store, &query, consider_record, &reading);
}

/* The search for a component that had one of the nodes, and ended together with `component`. */
struct sibling_search {
    const node_filter_t *nodes;
    const struct run *component;
    bool is_found;
};

static void try_sibling(const struct stored_run *stored, void *data)
{
    struct sibling_search *search = data;
    const struct run *run = &stored->run, *component = search->component;
    const struct span span = run_span(run), own = run_span(component);

    if (run->id_form == ID_COMPONENT && run->job == component->job &&
        texts_are_same(run->cluster, component->cluster) && span.from < own.until && own.from < span.until &&
        ABS(span.until - own.until) <= MINUTE && node_filter_keeps(search->nodes, run))
        search->is_found = true;
}

/* When a node fails, Slurm ends every component of a heterogeneous job, wherever the others are. */
static void settle_components(refund_choice_t *choice)
{
    store_t *store = choice->books->store;
    struct stored_run stored;

    for (size_t i = 0; i < choice->records->len; i++) {
        struct candidate *candidate = &g_array_index(choice->records, struct candidate, i);
        if (!candidate->is_off_nodes || !runs_get(store, candidate->id, &stored))
            continue;
        struct sibling_search search = { .nodes = choice->nodes, .component = &stored.run };
        struct run_query query = run_query_all();
        query.job = stored.run.job;
        runs_read(store, &query, try_sibling, &search);
        candidate->is_off_nodes = !search.is_found;
        if (search.is_found)
            note_cluster(choice, stored.run.cluster);
    }
}

static bool is_of_records(G_GNUC_UNUSED const params_t *params, const char *name)
{
    return g_strv_contains(record_filters, name);
}

static bool read_provisional(refund_choice_t *choice, const struct request *request, GError **error)
{
    g_autoptr(selection_t) selection = selection_new_without(request, record_filters, error);
    g_autoptr(GArray) all = pending_charges_all(request->store);
    const bool needs_record = find_filter(request->params, is_of_records) != NULL;

    for (size_t i = 0; selection && i < all->len; i++) {
        const struct pending_charge *pending = &g_array_index(all, struct pending_charge, i);
        const struct charge *charge = &pending->charge;
        struct run run = pending->run;
        run.state = STATE_ENDED;
        run.start = charge->started;
        run.end = charge->ended;
        if (!charge->payer || !is_in_window(choice, charge->ended) ||
            (choice->ids->len > 0 && !is_named_under(choice, run.job, &run)) ||
            !selection_has_profile(selection, &run) || !selection_has_run(selection, &run))
            continue;
        if (needs_record) {
            choice->without_records += charge->amount > charge->refunded ? 1 : 0;
            continue;
        }
        /* A hook that names no cluster has not made it another one. */
        if (!texts_are_same(run.cluster, UNNAMED_CLUSTER))
            note_cluster(choice, run.cluster);
        g_array_append_vals(choice->provisional, pending, 1);
    }
    return selection != NULL;
}

static bool read_filters(refund_choice_t *choice, const struct request *request, GError **error)
{
    const struct parameter *empty = find_filter(request->params, is_empty);

    /* A script's unset variable must not widen a refund. */
    if (empty)
        return fail(error, ERROR_USAGE, "--%s is empty; give it a value, or leave it out", empty->name);
    if (!selection_check_tree(request->params, error) || !read_ids(choice, request->params, error))
        return false;
    choice->nodes = node_filter_new(request->params, error);
    choice->selection = choice->nodes ? selection_new(request, error) : NULL;
    return choice->selection != NULL;
}

/* Each cluster numbers its own jobs, and may name its nodes as another does. */
static bool check_clusters(const refund_choice_t *choice, const params_t *params, GError **error)
{
    if (choice->other_cluster && !params_has(params, "cluster") &&
        (params_has(params, "jobs") || params_has(params, "node")))
        return fail(
            error, ERROR_CONFLICT,
            "several clusters have such jobs, as %s and %s do; name those that you mean with --cluster",
            choice->cluster, choice->other_cluster);
    return true;
}

static void add_notes(const refund_choice_t *choice, table_t *result)
{
    if (choice->without_nodes > 0)
        table_add_note(result, "runs whose records name no nodes are left out (%zu)", choice->without_nodes);
    if (choice->without_records > 0)
        table_add_note(result,
                       "provisional charges are left out (%zu), since only their records can answer these "
                       "filters; sync or import, and then repeat this",
                       choice->without_records);
}

refund_choice_t *refund_choice_new(const struct request *request, books_t *books, table_t *result,
                                   GError **error)
{
    g_autoptr(refund_choice_t) choice = g_new(refund_choice_t, 1);

    *choice = (refund_choice_t){ .books = books,
                                 .ids = g_array_new(FALSE, FALSE, sizeof(struct job_id)),
                                 .records = g_array_new(FALSE, FALSE, sizeof(struct candidate)),
                                 .provisional = g_array_new(FALSE, FALSE, sizeof(struct pending_charge)) };
    if (!read_filters(choice, request, error))
        return NULL;
    if (choice->ids->len == 0)
        read_records(choice, UNKNOWN);
    for (size_t i = 0; i < choice->ids->len; i++)
        if (i == 0 || id_at(choice, i)->job != id_at(choice, i - 1)->job)
            read_records(choice, id_at(choice, i)->job);
    settle_components(choice);
    if (!read_provisional(choice, request, error) || !check_clusters(choice, request->params, error))
        return NULL;
    add_notes(choice, result);
    return g_steal_pointer(&choice);
}

void refund_choice_free(refund_choice_t *choice)
{
    if (!choice)
        return;
    selection_free(choice->selection);
    node_filter_free(choice->nodes);
    g_strfreev(choice->id_texts);
    g_array_unref(choice->ids);
    g_array_unref(choice->records);
    g_array_unref(choice->provisional);
    g_free(choice);
}

static void visit_part(const refund_choice_t *choice, const struct attempt_part *end, attempt_visit_fn visit,
                       void *data)
{
    g_autoptr(attempt_t) attempt = attempt_ended_by(choice->books, end);

    if (attempt && attempt_total(attempt).amount > 0)
        visit(attempt, end, data);
}

void refund_choice_visit(const refund_choice_t *choice, attempt_visit_fn visit, void *data)
{
    struct stored_run stored;

    for (size_t i = 0; i < choice->records->len; i++) {
        const struct candidate *candidate = &g_array_index(choice->records, struct candidate, i);
        if (candidate->is_off_nodes || !runs_get(choice->books->store, candidate->id, &stored))
            continue;
        const struct attempt_part end = attempt_part_of_record(choice->books, &stored);
        visit_part(choice, &end, visit, data);
    }
    for (size_t i = 0; i < choice->provisional->len; i++) {
        const struct pending_charge *pending = &g_array_index(choice->provisional, struct pending_charge, i);
        const struct attempt_part end = { .pending = *pending, .project = pending->run.billed };
        visit_part(choice, &end, visit, data);
    }
}
