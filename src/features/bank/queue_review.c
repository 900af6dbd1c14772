/* Judges all the waiting jobs of a cluster at once, for `sync`. */
#include "features/bank/admission.h"
#include "features/bank/caps.h"
#include "features/bank/limit_checks.h"
#include "features/bank/operations.h"
#include "store/pending_charges.h"
#include "store/projects.h"
#include "store/refusals.h"
#include "store/runs.h"

/* A hold that lapsed is kept this long, so that a late charge still finds what the job asked for. */
#define KEEP_LAPSED (30 * DAY)

struct queue {
    const char *cluster;
    GArray *runs;
    GStringChunk *texts;
};

static void gather_waiting(const struct stored_run *stored, void *data)
{
    const struct queue *queue = data;
    struct run run = stored->run;

    if (run.state != STATE_PENDING || g_strcmp0(run.cluster, queue->cluster) != 0)
        return;
    run_keep_texts(&run, queue->texts);
    g_array_append_val(queue->runs, run);
}

static int compare_submissions(const void *first, const void *second)
{
    const struct run *a = first, *b = second;

    return a->submit != b->submit ? compare_integers(a->submit, b->submit) : compare_integers(a->job, b->job);
}

/* Returns true if only its turn, or a hold of ours that is about to be lifted, keeps the job waiting. */
static bool could_start(store_t *store, const struct run *job)
{
    struct refusal last;

    return !job->blocker || (refusals_find(store, job, &last) && last.is_held);
}

/*
 * Tells `sync` which waiting jobs would be refused, so that it can hold them in the queue. Funds and the room
 * under caps and running limits go to them in order of submission, and to a range of tasks as a whole. A job
 * that cannot be judged for want of projects gets no row, and so is neither held nor released.
 */
static bool review_queue(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) unpromised = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) projects = projects_names(request->store);
    const bool only_warns = admission_only_warns(request->config);
    const bool holds_jobs = g_strcmp0(config_get(request->config, "bank", "hold_waiting"), "true") == 0;
    size_t unjudged = 0;

    /* Since this runs with every sync, it also does the upkeep. Reading a ledger enters what has lapsed. */
    pending_charges_purge(request->store, books->now - KEEP_LAPSED);
    caps_keep_sums(books);
    for (size_t i = 0; i < projects->len; i++)
        books_ledger(books, projects->pdata[i]);

    runs_read(request->store, &(struct run_query){ { LAST_TIME, LAST_TIME }, .job = UNKNOWN }, gather_waiting,
              &(struct queue){ .cluster = cluster_of_request(request), .runs = runs, .texts = texts });
    g_array_sort(runs, compare_submissions);
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "verdict", COLUMN_TEXT }, { "reason", COLUMN_TEXT },
                { "waits_its_turn", COLUMN_NUMBER });
    for (size_t i = 0; i < runs->len; i++) {
        struct run *job = &g_array_index(runs, struct run, i);
        g_autoptr(GString) id = g_string_new(NULL);
        g_autoptr(GError) refusal = NULL;
        struct admission admission;
        int64_t tasks = run_task_count(job);
        if (admission_check(books, job, tasks, unpromised, &admission, &refusal) && admission.payer)
            *sum_for(unpromised, admission.payer) -= admission.price.total * tasks;
        if (!refusal && holds_jobs && could_start(request->store, job))
            limits_promise(books, job, tasks, admission_cost(&admission, tasks));
        if (admission.lacks_projects && !refusal && !only_warns) {
            unjudged++;
            continue;
        }
        run_append_id(id, job);
        ADD_ROW(result, value_text(id->str), value_text(refusal && !only_warns ? "wait" : "go"),
                value_text(refusal ? refusal->message : NULL), value_integer(admission.waits_its_turn));
    }
    if (unjudged > 0)
        table_add_note(
            result,
            "warning: the store has no projects, so waiting jobs are neither held nor released (%zu "
            "now); is it the right store?",
            unjudged);
    return true;
}

const struct operation queue_review_operation = {
    .name = "queue-review",
    .summary = "Say which waiting jobs lack funds",
    .parameters = { PARAMETERS({ "cluster", "NAME", "the cluster" }) },
    .permission = FOR_SCHEDULERS,
    .transaction = WRITES,
    .run = review_queue,
};
