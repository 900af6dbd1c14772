/* Keeps the stored unfinished runs in step with the queue. Merging only ever adds, so this takes away. */
#include "features/sync/sync.h"

#include "api/arguments.h"
#include "base/text.h"
#include "codec/wire_batch.h"
#include "model/match.h"
#include "store/syncs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MAX_NAMED 20 /* lost runs, in one pass */

/* What a pass has to know of the stored runs that have not ended. They have no steps or packed bytes. */
struct unfinished {
    GArray *runs; /* struct stored_run */
    GStringChunk *texts;
};

static void unfinished_clear(struct unfinished *unfinished)
{
    g_array_unref(unfinished->runs);
    g_string_chunk_free(unfinished->texts);
}

static void keep_run(const struct stored_run *stored, void *data)
{
    struct unfinished *unfinished = data;
    struct stored_run copy = { stored->id, stored->load, stored->profile, stored->run };

    run_keep_texts(&copy.run, unfinished->texts);
    g_array_append_val(unfinished->runs, copy);
}

static struct unfinished read_unfinished(const struct sync *sync)
{
    struct unfinished unfinished = { g_array_new(FALSE, FALSE, sizeof(struct stored_run)),
                                     g_string_chunk_new(64 * KIB) };

    syncs_read_unfinished(sync->store, sync_cluster(sync), keep_run, &unfinished);
    return unfinished;
}

static const struct stored_run *stored_at(const GArray *runs, size_t place)
{
    return &g_array_index(runs, struct stored_run, place);
}

static bool is_running(const struct run *run)
{
    return run->state == STATE_RUNNING || run->state == STATE_SUSPENDED;
}

static bool is_same_job(const struct sync *sync, const struct run *a, const struct run *b)
{
    int64_t slack = sync->source->has_inexact_times ? MINUTE : 0;

    return g_strcmp0(a->cluster, b->cluster) == 0 && match_id(a, b) && llabs(a->submit - b->submit) <= slack;
}

/* True if `ended` is the end of the running run, and not of an attempt before it. */
static bool is_end_of(const struct sync *sync, const struct run *ended, const struct run *running)
{
    return run_has_ended(ended) && run_has_started(ended) && is_same_job(sync, ended, running) &&
           (ended->start >= running->start || run_span(ended).until > running->start);
}

static bool has_stored_end(const struct sync *sync, const struct run *running, const GArray *found)
{
    for (size_t i = 0; i < found->len; i++)
        if (is_end_of(sync, &stored_at(found, i)->run, running))
            return true;
    return false;
}

/* An earlier attempt may have left no record of its end, so only the nearest start is this run's. */
static void align_with(const struct sync *sync, const struct run *ended, GArray *found)
{
    const struct stored_run *nearest = NULL;

    runs_find_near(sync->store, ended, found);
    for (size_t i = 0; i < found->len; i++) {
        const struct run *run = &stored_at(found, i)->run;
        if (is_running(run) && is_end_of(sync, ended, run) && !has_stored_end(sync, run, found) &&
            (!nearest || llabs(run->start - ended->start) < llabs(nearest->run.start - ended->start)))
            nearest = stored_at(found, i);
    }
    if (!nearest)
        return;
    struct run run = nearest->run;
    run.submit = ended->submit;
    run.start = ended->start;
    runs_rewrite(sync->store, nearest, &run);
}

bool sync_align(const struct sync *sync, const batch_t *batch, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));

    store_begin(sync->store, BEGIN_IMPORT);
    runs_expect(sync->store, (const struct run *)batch->runs->data, batch->runs->len);
    for (size_t i = 0; i < batch->runs->len; i++)
        if (run_has_ended(&g_array_index(batch->runs, struct run, i)))
            align_with(sync, &g_array_index(batch->runs, struct run, i), found);
    return store_commit(sync->store, error);
}

/*
 * Only Slurm gives a requeued job a new submit time. With its old one it would be taken for the attempt that
 * has ended, so it waits from that attempt's end.
 */
static void tell_from_earlier_attempts(const struct sync *sync, struct run *waiting, const GArray *found)
{
    const struct run as_queued = *waiting;

    for (size_t i = 0; i < found->len && waiting->scheduler != SCHEDULER_SLURM; i++) {
        const struct run *stored = &stored_at(found, i)->run;
        if (stored->state > STATE_PENDING && is_same_job(sync, stored, &as_queued))
            waiting->submit = MAX(waiting->submit, MAX(MAX(stored->end, stored->start), stored->submit + 1));
    }
}

/* A run may be stored already with times of the log's own, from its record of the start. */
static void adopt_logged_times(const struct sync *sync, struct run *running, const GArray *found)
{
    for (size_t i = 0; i < found->len && sync->source->has_inexact_times; i++) {
        const struct run *stored = &stored_at(found, i)->run;
        if (is_running(stored) && is_same_job(sync, stored, running) &&
            llabs(stored->start - running->start) <= MINUTE && !has_stored_end(sync, stored, found)) {
            running->submit = stored->submit;
            running->start = stored->start;
            return;
        }
    }
}

/* A merge takes suspended for later than running. */
static void note_resumption(const struct sync *sync, const struct run *running, const GArray *found)
{
    for (size_t i = 0; i < found->len && running->state == STATE_RUNNING; i++) {
        struct run run = stored_at(found, i)->run;
        if (run.state == STATE_SUSPENDED && is_same_job(sync, &run, running) && run.start == running->start) {
            run.state = STATE_RUNNING;
            runs_rewrite(sync->store, stored_at(found, i), &run);
        }
    }
}

/* The snapshot's runs, less those whose end is stored already. */
static batch_t *records_of(struct sync *sync, const snapshot_t *snapshot, GArray *found)
{
    batch_t *batch = batch_new("the queue");

    for (size_t i = 0; i < snapshot->jobs->len; i++) {
        struct run run = snapshot_job(snapshot, i)->run;
        runs_find_by_id(sync->store, &run, found);
        if (is_running(&run) && has_stored_end(sync, &run, found))
            continue;
        if (is_running(&run)) {
            adopt_logged_times(sync, &run, found);
            note_resumption(sync, &run, found);
        } else {
            tell_from_earlier_attempts(sync, &run, found);
        }
        *(is_running(&run) ? &sync->counts.running : &sync->counts.waiting) += run_task_count(&run);
        run.line = i + 1;
        batch_add(batch, &run);
    }
    return batch;
}

static guint hash_id(const void *key)
{
    const struct run *run = key;

    return (guint)(run->job * 31 + run->task);
}

static gboolean is_same_entry(const void *first, const void *second)
{
    const struct run *a = first, *b = second;

    return a->job == b->job && a->task == b->task && a->start == b->start;
}

/* Whether the queue still says all that the stored run does. The store may have added its project. */
static bool is_unchanged(const struct run *stored, const struct run *queued)
{
    for (size_t i = 0; i < RUN_NUMBERS; i++)
        if (i != NUMBER_INDEX(seen) && i != NUMBER_INDEX(cost) && stored->numbers[i] != queued->numbers[i])
            return false;
    for (size_t i = 0; i < RUN_TEXTS; i++)
        if (i != TEXT_INDEX(billed) && g_strcmp0(stored->texts[i], queued->texts[i]) != 0)
            return false;
    return true;
}

/* Removes what the queue has outdated, and adds to `missing` the running runs that it lacks. */
static void remove_outdated(const struct sync *sync, const batch_t *queue, GArray *found, GArray *missing)
{
    __attribute__((cleanup(unfinished_clear))) struct unfinished unfinished = read_unfinished(sync);
    g_autoptr(GHashTable) entries = g_hash_table_new(hash_id, is_same_entry);

    for (size_t i = 0; i < queue->runs->len; i++)
        g_hash_table_add(entries, &g_array_index(queue->runs, struct run, i));
    for (size_t i = 0; i < unfinished.runs->len; i++) {
        const struct stored_run *stored = stored_at(unfinished.runs, i);
        const struct run *queued = g_hash_table_lookup(entries, &stored->run);
        if (stored->run.state == STATE_PENDING && !(queued && is_unchanged(&stored->run, queued)))
            syncs_remove_run(sync->store, stored);
        if (queued || !is_running(&stored->run))
            continue;
        runs_find_near(sync->store, &stored->run, found);
        struct run numbers = stored->run;
        memset(numbers.texts, 0, sizeof numbers.texts);
        if (has_stored_end(sync, &stored->run, found))
            syncs_remove_run(sync->store, stored);
        else if (run_has_started(&numbers))
            g_array_append_val(missing, numbers);
    }
}

static void name_lost_run(const struct sync *sync, const struct run *run)
{
    g_autoptr(GString) id = g_string_new(NULL), seen = g_string_new(NULL);

    run_append_id(id, run);
    zone_append_time(sync->history.options.zone, seen, run->seen, false);
    sync_say(sync,
             "job %s of %s is lost: it has left the queue, and the scheduler has no record of its end. It "
             "counts up to %s, when it was last seen",
             id->str, run->user ? run->user : "an unknown user", seen->str);
}

/* The record of an end may trail the queue a little, so a run is lost only once two passes have missed it. */
static bool report_lost(struct sync *sync, int64_t taken, GError **error)
{
    int64_t unsaid = 0;

    store_begin(sync->store, BEGIN_IMPORT);
    __attribute__((cleanup(unfinished_clear))) struct unfinished unfinished = read_unfinished(sync);
    syncs_note_queue(sync->store, sync_cluster(sync), taken);
    if (!store_commit(sync->store, error))
        return false;
    for (size_t i = 0; i < unfinished.runs->len; i++) {
        const struct stored_run *stored = stored_at(unfinished.runs, i);
        if (!is_running(&stored->run) || !is_known(stored->run.seen) || stored->run.seen >= sync->last_synced)
            continue;
        sync->counts.lost++;
        if (g_hash_table_add(sync->said_lost, GSIZE_TO_POINTER(stored->id)) && ++unsaid <= MAX_NAMED)
            name_lost_run(sync, &stored->run);
    }
    if (unsaid > MAX_NAMED)
        sync_say(sync, "and %" PRId64 " more lost job%s", unsaid - MAX_NAMED, plural(unsaid - MAX_NAMED));
    return true;
}

void sync_look_up(struct sync *sync, const GArray *missing)
{
    g_autoptr(GError) failure = NULL;

    if (sync->source->look_up && !sync->source->look_up(&sync->history, missing, &failure)) {
        sync_say(sync, "jobs that have left the queue could not be looked up: %s", failure->message);
        sync->counts.troubles++;
    }
}

static void ask_for_look_up(const struct sync *sync, const GArray *missing)
{
    g_autoptr(batch_t) batch = batch_new("the store");

    for (size_t i = 0; i < missing->len; i++) {
        struct run run = g_array_index(missing, struct run, i);
        run.cluster = sync_cluster(sync);
        batch_add(batch, &run);
    }
    g_autofree char *wire_batch = wire_batch_pack(batch);
    if (missing->len > 0)
        ADD_ROW(sync->actions, value_text("look-up"), value_unknown(), value_unknown(),
                value_text(wire_batch));
}

bool sync_store_queue(struct sync *sync, snapshot_t *snapshot, GError **error)
{
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(struct stored_run));
    g_autoptr(GArray) missing = g_array_new(FALSE, FALSE, sizeof(struct run));

    store_begin(sync->store, BEGIN_IMPORT);
    g_autoptr(batch_t) queue = records_of(sync, snapshot, found);
    remove_outdated(sync, queue, found, missing);
    const struct sync_counts before = sync->counts;
    if (!store_commit(sync->store, error) || !sync_import(sync, g_steal_pointer(&queue), error))
        return false;
    /* The queue has its own counts. */
    sync->counts.new = before.new;
    sync->counts.updated = before.updated;
    if (sync->actions)
        ask_for_look_up(sync, missing);
    else
        sync_look_up(sync, missing);
    return report_lost(sync, snapshot->taken, error);
}
