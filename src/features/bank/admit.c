/* Before a job runs: may it, what may it cost, and holding that much. */
#include "features/bank/admission.h"
#include "features/bank/job_lookup.h"
#include "features/projects/visibility.h"

#include <grp.h>
#include <pwd.h>

/* A hold that lapsed is kept this long, so that a late charge still finds what the job asked for. */
#define KEEP_LAPSED (30 * DAY)

static void add_answer(table_t *result, const char *project, const char *warning,
                       const struct admission *admission)
{
    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "amount", COLUMN_CREDITS },
                { "available", COLUMN_CREDITS }, { "warning", COLUMN_TEXT });
    ADD_ROW(result, value_text(project), value_integer(admission->price),
            admission->payer ? value_integer(admission->available) : value_unknown(), value_text(warning));
}

static bool is_in_group(const char *user, const char *group)
{
    char user_buffer[4 * KIB], group_buffer[256 * KIB];
    struct passwd user_entry, *found_user = NULL;
    struct group group_entry, *found_group = NULL;

    getpwnam_r(user, &user_entry, user_buffer, sizeof user_buffer, &found_user);
    getgrnam_r(group, &group_entry, group_buffer, sizeof group_buffer, &found_group);
    return found_user && found_group &&
           (found_user->pw_gid == found_group->gr_gid ||
            g_strv_contains((const char *const *)found_group->gr_mem, user));
}

/* A group makes its members members of the project of that name, so a user's word for it is not enough. */
static bool check_asker(const struct request *request, struct run *job, GError **error)
{
    const struct caller *caller = &request->caller;

    if (caller->is_administrator || caller->is_scheduler)
        return need(request->params, "user", error);
    job->user = job->user ? job->user : caller->user;
    if (job->group && !is_in_group(caller->user, job->group))
        job->group = NULL;
    return g_strcmp0(caller->user, job->user) == 0 ||
           fail(error, ERROR_FORBIDDEN, "You may ask only about your own jobs.");
}

/* In warn-only mode a refusal becomes the warning, which the caller frees. */
static bool judge(books_t *books, struct run *job, int64_t times, struct admission *admission, char **warning,
                  GError **error)
{
    g_autoptr(GError) refusal = NULL;

    if (admission_check(books, job, times, NULL, admission, &refusal))
        return true;
    if (!admission_only_warns(books->config)) {
        g_propagate_error(error, g_steal_pointer(&refusal));
        return false;
    }
    *warning =
        g_strconcat("This job is let through for now, but will soon be refused: ", refusal->message, NULL);
    return true;
}

bool bank_admit(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, false);
    g_autofree char *warning = NULL;
    struct admission admission;
    struct run job;
    int64_t tasks = 1;

    if (!take_job(request, &job, error) || !check_asker(request, &job, error) ||
        !take_count(request->params, "tasks", &tasks, error) ||
        !judge(books, &job, MAX(tasks, 1), &admission, &warning, error))
        return false;
    admission.price = (int64_t)MIN((__int128)admission.price * MAX(tasks, 1), LARGEST_AMOUNT);
    /* With warn_only, even somebody who is no member gets this far. */
    if (!request->caller.is_scheduler && admission.payer && !admission_is_member(books, &job) &&
        !may_see_project(request, job.billed))
        admission.payer = NULL;
    add_answer(result, job.billed, warning, &admission);
    return true;
}

static void add_repeat(books_t *books, const struct known_run *known, table_t *result)
{
    const char *project = known->has_pending ? known->pending.run.billed
                                             : project_of(&known->record.run, books->config, books->store);
    struct admission admission = { books_payer(books, project, books->now),
                                   known->has_pending ? known->pending.held : 0 };

    if (admission.payer)
        admission.available = books_funds(books, admission.payer).available;
    add_answer(result, project, NULL, &admission);
    table_add_note(result, "this run was held or charged before, so nothing has changed");
}

static bool is_repeat(const books_t *books, const struct known_run *known)
{
    const struct pending_charge *pending = &known->pending;

    return is_on_record(known) ||
           (known->has_pending && (pending_charge_is_charged(pending) || pending->expires > books->now));
}

/* It takes the place of one that has lapsed, and keeps what was decided about that. */
static struct pending_charge new_pending(const books_t *books, struct known_run *known)
{
    struct pending_charge pending = known->has_pending ? known->pending : (struct pending_charge){ 0 };

    if (pending.is_reassigned)
        known->asked.billed = pending.run.billed;
    return (struct pending_charge){ pending.id,
                                    known->has_record ? known->record.id : UNKNOWN,
                                    known->asked,
                                    books->now,
                                    books->who,
                                    .charge = { .last_entry = pending.charge.last_entry,
                                                .last_decision = pending.charge.last_decision },
                                    .is_reassigned = pending.is_reassigned };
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

bool bank_hold(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    g_autofree char *warning = NULL;
    struct admission admission;
    struct known_run known;

    if (!need(request->params, "user", error) || !look_up_run(request, books, UNKNOWN, &known, error))
        return false;
    if (is_repeat(books, &known)) {
        add_repeat(books, &known, result);
        return true;
    }
    struct pending_charge pending = new_pending(books, &known);
    struct run *job = &pending.run;
    if (params_has(request->params, "interactive")) {
        admission_check(books, job, 1, NULL, &admission, NULL);
    } else if (!judge(books, job, 1, &admission, &warning, error)) {
        note_refusal(books, &pending);
        return false;
    }
    pending.holder = admission.payer;
    pending.held = admission.payer ? admission.price : 0;
    pending.expires = MAX(job->start, books->now) + billing_time_to_hold(books, job) / 1000 + HOLD_GRACE;
    pending_charges_save(request->store, &pending);
    admission.available -= pending.held;
    add_answer(result, job->billed, warning, &admission);
    return true;
}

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

    return a->submit != b->submit ? (a->submit > b->submit) - (a->submit < b->submit)
                                  : (a->job > b->job) - (a->job < b->job);
}

static void promise(GHashTable *promised, const struct admission *admission, int64_t tasks)
{
    int64_t *sum = g_hash_table_lookup(promised, admission->payer);

    if (!sum)
        g_hash_table_insert(promised, (void *)admission->payer, sum = g_new0(int64_t, 1));
    *sum += admission->price * tasks;
}

/* Funds go to the waiting jobs in the order in which they were submitted, and to a range of tasks as a whole.
 */
bool bank_review_queue(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(4096);
    g_autoptr(GHashTable) promised = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GPtrArray) projects = projects_names(request->store);

    pending_charges_purge(request->store, books->now - KEEP_LAPSED);
    for (size_t i = 0; i < projects->len; i++)
        books_ledger(books, projects->pdata[i]); /* which enters what has lapsed */
    runs_read(request->store, &(struct run_query){ { LAST_TIME, LAST_TIME }, .job = UNKNOWN }, gather_waiting,
              &(struct queue){ cluster_of_request(request), runs, texts });
    g_array_sort(runs, compare_submissions);
    ADD_COLUMNS(result, { "job", COLUMN_TEXT }, { "verdict", COLUMN_TEXT }, { "reason", COLUMN_TEXT });
    for (size_t i = 0; i < runs->len; i++) {
        struct run *job = &g_array_index(runs, struct run, i);
        g_autoptr(GString) id = g_string_new(NULL);
        g_autoptr(GError) refusal = NULL;
        struct admission admission;
        int64_t tasks = run_task_count(job);
        if (admission_check(books, job, tasks, promised, &admission, &refusal) && admission.payer)
            promise(promised, &admission, tasks);
        run_append_id(id, job);
        ADD_ROW(result, value_text(id->str),
                value_text(refusal && !admission_only_warns(request->config) ? "wait" : "go"),
                value_text(refusal ? refusal->message : NULL));
    }
    return true;
}
