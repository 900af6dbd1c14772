/* The scheduler's half of `sync --verify`. */
#include "features/sync/verify.h"

#include "codec/wire_batch.h"

/* A day with more runs than this is compared in several requests. */
#define RUNS_PER_REQUEST 20000

/* The first parts of a job that was resized may be in logs that are this much older than its end. */
#define LONGEST_JOB (35 * DAY)

struct verifying {
    struct sync *sync;
    const struct remote *remote;
    table_t *differences;
    struct verdict *verdict;
};

static void set_number(params_t *params, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

    params_set(params, name, text);
}

static bool ask(const struct verifying *verifying, const params_t *params, table_t *answer, GError **error)
{
    const struct sync *sync = verifying->sync;
    const struct request request = { sync->store, { g_get_user_name(), true }, params, sync->config };

    if (sync->store)
        return operation_call(operation_named("sync-verify"), &request, answer, error);
    return verifying->remote->ask("sync-verify", params, answer, verifying->remote->data, error);
}

static bool compare(const struct verifying *verifying, const batch_t *runs, struct span window,
                    GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) answer = table_new();
    g_autofree char *wire_batch = wire_batch_pack(runs);

    params_set(params, "cluster", sync_cluster(verifying->sync));
    params_set(params, "runs", wire_batch);
    set_number(params, "since", window.from);
    set_number(params, "until", window.until);
    if (!ask(verifying, params, answer, error) || !table_has_shape(answer, 1, VERIFY_CELLS, error))
        return false;
    verifying->verdict->compared += table_row(answer, 0)[VERIFY_COMPARED].integer;
    verifying->verdict->differing += table_row(answer, 0)[VERIFY_DIFFERING].integer;
    verifying->verdict->unsynced += table_row(answer, 0)[VERIFY_UNSYNCED].integer;
    for (size_t i = 1; i < table_rows(answer); i++)
        table_add_row(verifying->differences, table_row(answer, i));
    return true;
}

static int64_t end_at(const batch_t *batch, size_t place)
{
    return run_span(&g_array_index(batch->runs, struct run, place)).until;
}

static int compare_ends(const void *first, const void *second)
{
    const int64_t a = run_span(first).until, b = run_span(second).until;

    return (a > b) - (a < b);
}

/* Runs that end in the same second stay together, since a request speaks for its whole window. */
static bool compare_in_parts(const struct verifying *verifying, batch_t *runs, struct span window,
                             GError **error)
{
    size_t next = 0;

    g_array_sort(runs->runs, compare_ends);
    do {
        g_autoptr(batch_t) part = batch_new(runs->source);
        while (next < runs->runs->len &&
               (part->runs->len < RUNS_PER_REQUEST || end_at(runs, next) == end_at(runs, next - 1)))
            batch_add(part, &g_array_index(runs->runs, struct run, next++));
        const int64_t until = next < runs->runs->len ? end_at(runs, next) : window.until;
        if (!compare(verifying, part, (struct span){ window.from, until }, error))
            return false;
        window.from = until;
    } while (next < runs->runs->len);
    return true;
}

static bool import_afresh(batch_t *batch, void *fresh, GError **error)
{
    return sync_import(fresh, batch, error);
}

/* Reads the accounting logs from their beginnings, with nothing of what earlier passes stored or saw. */
static store_t *read_logs_afresh(struct sync *sync, int64_t since, GError **error)
{
    g_autoptr(store_t) scratch = store_open_scratch(error);
    struct bookmark bookmark = { MAX(since - LONGEST_JOB, 0), MAX(since - LONGEST_JOB, 0) };
    struct sync fresh = *sync;

    if (!scratch)
        return NULL;
    fresh.store = scratch;
    fresh.history.deliver = import_afresh;
    fresh.history.data = &fresh;
    bool is_read = sync->source->read_history(&fresh.history, &bookmark, error);
    g_free(bookmark.files);
    sync->counts.skipped = fresh.counts.skipped;
    return is_read ? g_steal_pointer(&scratch) : NULL;
}

static batch_t *runs_of_day(const struct sync *sync, store_t *scratch, struct span day, GError **error)
{
    if (!scratch)
        return sync->source->audit(&sync->history, day, error);
    store_begin(scratch, BEGIN_READ);
    g_autoptr(batch_t) runs = verify_read_stored(scratch, sync_cluster(sync), day);
    return store_commit(scratch, error) ? g_steal_pointer(&runs) : NULL;
}

bool verify_cluster(struct sync *sync, const struct remote *remote, struct span window, table_t *differences,
                    struct verdict *verdict, GError **error)
{
    const struct verifying verifying = { sync, remote, differences, verdict };
    g_autoptr(store_t) scratch = sync->source->audit ? NULL : read_logs_afresh(sync, window.from, error);

    table_add_columns(differences, verify_columns);
    if (!sync->source->audit && !scratch)
        return false;
    if (sync->source->check_sees_all && !sync->source->check_sees_all(error))
        return false;
    for (int64_t from = window.from; from < window.until; from += DAY) {
        const struct span day = { from, MIN(from + DAY, window.until) };
        g_autoptr(batch_t) runs = runs_of_day(sync, scratch, day, error);
        if (!runs || !compare_in_parts(&verifying, runs, day, error))
            return false;
        sync->progress((double)(day.until - window.from) / (double)(window.until - window.from),
                       runs->runs->len, sync->data);
    }
    return true;
}
