#include "features/sync/verify_compare.h"

#include "base/text.h"
#include "codec/wire_batch.h"
#include "features/projects/visibility.h"
#include "features/sync/operations.h"
#include "features/sync/store_half.h"
#include "model/run_resources.h"
#include "store/clusters.h"
#include "store/present_names.h"
#include "store/syncs.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

/* While `sync` runs as a service, the store is never quite up to date. It may be behind by this much. */
#define LONGEST_LAG (10 * MINUTE)

const struct column verify_columns[] = {
    { "job", COLUMN_TEXT },
    { "user", COLUMN_TEXT },
    { "end", COLUMN_TIME },
    { "field", COLUMN_TEXT },
    { "store", COLUMN_TEXT },
    { "scheduler", COLUMN_TEXT },
    { 0 },
};

struct gathering {
    store_t *store;
    struct span window;
    batch_t *batch;
    GArray *steps;
};

static void gather(const struct stored_run *stored, void *data)
{
    const struct gathering *gathering = data;
    struct run run = stored->run;
    const int64_t end = run_span(&run).until;

    if (!run_has_ended(&run) || end < gathering->window.from || end >= gathering->window.until)
        return;
    runs_unpack_steps(gathering->store, stored, g_array_set_size(gathering->steps, 0));
    run.steps = (struct run *)gathering->steps->data;
    run.step_count = gathering->steps->len;
    for (size_t i = 0; i < run.step_count; i++)
        run.max_rss = MAX(run.max_rss, run.steps[i].max_rss);
    /* The totals are what reports use. Those of a part are its share of the job's, which no record states. */
    run.cpu = run_is_part(&run) ? run_sum_with_steps(&run, NUMBER_INDEX(cpu)) : run.total_cpu;
    run.peak = run_is_part(&run) ? run_peak_with_steps(&run) : run.total_peak;
    /* Where Slurm's total is missing or lacks nodes, the peak is an estimate that it cannot confirm. */
    for (size_t i = 0; i < run.step_count; i++)
        if (run_is_weak(&run.steps[i], NUMBER_BIT(peak)))
            run.peak = UNKNOWN;
    run.steps = NULL;
    run.step_count = 0;
    batch_add(gathering->batch, &run);
}

batch_t *verify_read_stored(store_t *store, const char *cluster, struct span window)
{
    g_autofree bool *wanted = clusters_profiles(store, cluster);
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(struct run));
    struct gathering gathering = {
        .store = store, .window = window, .batch = batch_new("the store"), .steps = steps
    };

    runs_read(store, &(struct run_query){ window, wanted, UNKNOWN, .is_listing = true }, gather, &gathering);
    return gathering.batch;
}

struct comparing {
    GArray *rows; /* struct value, VERIFY_CELLS for each */
    GStringChunk *texts;
    zone_t *zone;
    struct verdict verdict;
    int64_t unlisted; /* stored runs that lack the list of named resources which the scheduler has */
};

static void add_difference(struct comparing *comparing, const struct run *run, const char *field,
                           const char *stored, const char *scheduled)
{
    g_autoptr(GString) id = g_string_new(NULL);

    run_append_id(id, run);
    const struct value row[VERIFY_CELLS] = {
        [VERIFY_JOB] = value_text(g_string_chunk_insert(comparing->texts, id->str)),
        [VERIFY_USER] = value_text(run->user),
        [VERIFY_END] = value_quantity(run_span(run).until),
        [VERIFY_FIELD] = value_text(field),
        [VERIFY_STORED] = value_text(stored),
        [VERIFY_SCHEDULER] = value_text(scheduled),
    };
    g_array_append_vals(comparing->rows, row, VERIFY_CELLS);
}

static void compare_texts(struct comparing *comparing, const struct run *run, const char *field,
                          const char *stored, const char *scheduled)
{
    if (g_strcmp0(stored, scheduled) != 0)
        add_difference(comparing, run, field, stored, scheduled);
}

enum unit { PLAIN, INSTANT, MILLISECONDS };

static const char *text_of(struct comparing *comparing, int64_t number, enum unit unit)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (!is_known(number) || (unit == INSTANT && number == NEVER))
        return NULL;
    if (unit == INSTANT)
        zone_append_time(comparing->zone, text, number, true);
    else if (unit == MILLISECONDS && number % 1000 != 0)
        g_string_printf(text, "%" G_GINT64_FORMAT ".%03d", number / 1000, (int)(number % 1000));
    else
        g_string_printf(text, "%" G_GINT64_FORMAT, unit == MILLISECONDS ? number / 1000 : number);
    return g_string_chunk_insert(comparing->texts, text->str);
}

struct figure {
    const char *name;
    enum unit unit;
    int64_t stored, scheduled; /* what the store and the scheduler say */
    int64_t tolerance;
};

/* sacct cuts each step's CPU time to milliseconds, and from an hour on the job's to seconds. */
static int64_t cpu_tolerance(const struct run *scheduled)
{
    return scheduled->cpu >= HOUR * 1000 ? 1000 : 10;
}

static void compare_figures(struct comparing *comparing, const struct run *stored,
                            const struct run *scheduled)
{
    /* An archive has the tasks' sizes, and the store has no peak where Slurm's is known to be too low. */
    const bool has_detail = !is_known(stored->archived), has_peaks = stored->peak > 0 && scheduled->peak > 0;
    const bool has_cpu = has_detail || !run_is_part(stored);
    const struct figure figures[] = {
        { "submit", INSTANT, stored->submit, scheduled->submit },
        { "start", INSTANT, stored->start, scheduled->start },
        { "end", INSTANT, stored->end, scheduled->end },
        { "run_seconds", MILLISECONDS, run_time(stored), run_time(scheduled) },
        { "cores", PLAIN, stored->cores, scheduled->cores },
        { "nodes", PLAIN, stored->nodes, scheduled->nodes },
        { "gpus", PLAIN, stored->gpus, scheduled->gpus },
        { "mem_bytes", PLAIN, stored->memory, scheduled->memory },
        { "cpu_seconds", MILLISECONDS, has_cpu ? stored->cpu : scheduled->cpu, scheduled->cpu,
          cpu_tolerance(scheduled) },
        { "max_rss_bytes", PLAIN, has_detail ? stored->max_rss : scheduled->max_rss, scheduled->max_rss,
          KIB },
        { "mem_peak_bytes", PLAIN, has_peaks ? stored->peak : scheduled->peak, scheduled->peak, KIB },
    };

    /* Schedulers write zero for what they have not measured, which the store has as unknown. */
    for (const struct figure *each = figures; each < figures + G_N_ELEMENTS(figures); each++)
        if (llabs(MAX(each->stored, 0) - MAX(each->scheduled, 0)) > each->tolerance)
            add_difference(comparing, scheduled, each->name, text_of(comparing, each->stored, each->unit),
                           text_of(comparing, each->scheduled, each->unit));
}

static const char *amount_text(struct comparing *comparing, int64_t amount)
{
    g_autoptr(GString) text = g_string_new(NULL);

    resource_append_amount(text, amount);
    return g_string_chunk_insert(comparing->texts, text->str);
}

static void compare_amounts(struct comparing *comparing, const struct run *run, const char *name,
                            int64_t stored, int64_t scheduled)
{
    /* The number of all GPUs is among the figures. */
    if (stored != scheduled && strcmp(name, RESOURCE_GPU) != 0)
        add_difference(comparing, run, g_string_chunk_insert(comparing->texts, name),
                       amount_text(comparing, stored), amount_text(comparing, scheduled));
}

/* A run that was stored with no list is not wrong, but the user should know that it can be filled in. */
static void compare_resources(struct comparing *comparing, const struct run *stored,
                              const struct run *scheduled)
{
    struct resources in_store, in_scheduler;

    if (!stored->resources && run_has_named_resources(scheduled))
        comparing->unlisted++;
    if (!stored->resources || !scheduled->resources)
        return;
    run_get_resources(stored, &in_store);
    run_get_resources(scheduled, &in_scheduler);
    for (const struct resource *each = in_store.items; each < in_store.items + in_store.count; each++)
        compare_amounts(comparing, scheduled, each->name, each->amount,
                        resources_amount(&in_scheduler, each->name));
    for (const struct resource *each = in_scheduler.items; each < in_scheduler.items + in_scheduler.count;
         each++)
        if (resources_amount(&in_store, each->name) == 0)
            compare_amounts(comparing, scheduled, each->name, 0, each->amount);
    if (scheduled->energy > 0 && stored->energy > 0 && !run_is_weak(stored, NUMBER_BIT(energy)))
        compare_texts(comparing, scheduled, "energy_joules", text_of(comparing, stored->energy, PLAIN),
                      text_of(comparing, scheduled->energy, PLAIN));
}

/* Either may be NULL. A job that never ran costs nothing, and not every scheduler keeps a record of it. */
static void compare_pair(struct comparing *comparing, const struct run *stored, const struct run *scheduled)
{
    const size_t before = comparing->rows->len;

    if ((!stored || run_time(stored) == 0) && (!scheduled || run_time(scheduled) == 0))
        return;
    if (!stored) {
        add_difference(comparing, scheduled, "run", "missing", "present");
    } else if (!scheduled) {
        add_difference(comparing, stored, "run", "present", "missing");
    } else {
        compare_texts(comparing, scheduled, "user", stored->user, scheduled->user);
        compare_texts(comparing, scheduled, "account", stored->account, scheduled->account);
        compare_texts(comparing, scheduled, "project", stored->project, scheduled->project);
        compare_texts(comparing, scheduled, "wckey", stored->wckey, scheduled->wckey);
        compare_texts(comparing, scheduled, "partition", stored->partition, scheduled->partition);
        compare_texts(comparing, scheduled, "qos", stored->qos, scheduled->qos);
        compare_texts(comparing, scheduled, "state", run_state_name(stored), run_state_name(scheduled));
        compare_figures(comparing, stored, scheduled);
        compare_resources(comparing, stored, scheduled);
    }
    comparing->verdict.compared++;
    if (comparing->rows->len > before)
        comparing->verdict.differing++;
}

/* Runs are paired by their id and some of their times: the surest way first, and then the others. */
enum pairing { BY_START_AND_END, BY_END, BY_START, BY_SUBMIT, PAIRINGS };

static char *key_of(const struct run *run, enum pairing pairing)
{
    const int64_t end = run_span(run).until;
    const int64_t times[PAIRINGS][2] = {
        [BY_START_AND_END] = { run->start, end },
        [BY_END] = { end },
        [BY_START] = { run->start },
        [BY_SUBMIT] = { run->submit },
    };

    return g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %" G_GINT64_FORMAT,
                           run->job, run->task, times[pairing][0], times[pairing][1]);
}

/* Compares those that pair up in this way, and sets them to NULL in both arrays. */
static void pair_up(struct comparing *comparing, GPtrArray *stored, GPtrArray *scheduled,
                    enum pairing pairing)
{
    g_autoptr(GHashTable) slots = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < stored->len; i++)
        if (stored->pdata[i])
            g_hash_table_insert(slots, key_of(stored->pdata[i], pairing), &stored->pdata[i]);
    for (size_t i = 0; i < scheduled->len; i++) {
        if (!scheduled->pdata[i])
            continue;
        g_autofree char *key = key_of(scheduled->pdata[i], pairing);
        void **slot = g_hash_table_lookup(slots, key);
        if (!slot || !*slot)
            continue;
        compare_pair(comparing, *slot, scheduled->pdata[i]);
        *slot = NULL;
        scheduled->pdata[i] = NULL;
    }
}

static GPtrArray *list_runs(const batch_t *batch)
{
    GPtrArray *runs = g_ptr_array_sized_new(batch->runs->len);

    for (size_t i = 0; i < batch->runs->len; i++)
        g_ptr_array_add(runs, &g_array_index(batch->runs, struct run, i));
    return runs;
}

/* Returns the time after which a run may have ended and be missing from the store without any fault. */
static int64_t synced_until(store_t *store, const char *cluster)
{
    struct bookmark bookmark = { 0 };
    int64_t synced;

    if (!syncs_find(store, cluster, &bookmark, &synced))
        return LAST_TIME;
    g_free(bookmark.files);
    return MAX(bookmark.until, time(NULL) - LONGEST_LAG);
}

static void compare_batches(struct comparing *comparing, const batch_t *in_store, const batch_t *in_scheduler,
                            int64_t synced)
{
    g_autoptr(GPtrArray) stored = list_runs(in_store), scheduled = list_runs(in_scheduler);

    for (enum pairing pairing = 0; pairing < PAIRINGS; pairing++)
        pair_up(comparing, stored, scheduled, pairing);
    for (size_t i = 0; i < scheduled->len; i++) {
        if (scheduled->pdata[i] && run_span(scheduled->pdata[i]).until > synced)
            comparing->verdict.unsynced++;
        else
            compare_pair(comparing, NULL, scheduled->pdata[i]);
    }
    for (size_t i = 0; i < stored->len; i++)
        compare_pair(comparing, stored->pdata[i], NULL);
}

static int compare_rows(const void *first, const void *second)
{
    const struct value *a = first, *b = second;
    int order = value_compare(a[VERIFY_END], b[VERIFY_END]);

    if (order == 0)
        order = strverscmp(a[VERIFY_JOB].text, b[VERIFY_JOB].text);
    if (order == 0)
        order = value_compare(a[VERIFY_FIELD], b[VERIFY_FIELD]);
    return order;
}

static void fill_table(const struct comparing *comparing, table_t *result)
{
    const size_t rows = comparing->rows->len / VERIFY_CELLS;
    const struct value counts[VERIFY_CELLS] = {
        [VERIFY_COMPARED] = value_quantity(comparing->verdict.compared),
        [VERIFY_DIFFERING] = value_quantity(comparing->verdict.differing),
        [VERIFY_UNSYNCED] = value_quantity(comparing->verdict.unsynced),
    };

    table_add_columns(result, verify_columns);
    ADD_COLUMNS(result, { "compared", COLUMN_COUNT }, { "differing", COLUMN_COUNT },
                { "unsynced", COLUMN_COUNT });
    table_add_row(result, counts);
    if (rows > 0)
        qsort(comparing->rows->data, rows, sizeof counts, compare_rows);
    for (size_t i = 0; i < rows; i++)
        table_add_row(result, &g_array_index(comparing->rows, struct value, i * VERIFY_CELLS));
}

static bool sync_verify(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const char *cluster = cluster_of_request(request);
    const struct span window = { MIN(params_number(params, "since", 0), LAST_TIME),
                                 MIN(params_number(params, "until", 0), LAST_TIME) };

    g_autoptr(batch_t) scheduled = wire_batch_unpack(params_get(params, "runs"), error);
    if (!scheduled)
        return false;
    for (size_t i = 0; i < scheduled->runs->len; i++)
        present_names_of_run(request->store, &g_array_index(scheduled->runs, struct run, i));
    g_autoptr(batch_t) stored = verify_read_stored(request->store, cluster, window);
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(struct value));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(KIB);
    g_autoptr(zone_t) zone = site_zone(request);
    struct comparing comparing = { .rows = rows, .texts = texts, .zone = zone };

    compare_batches(&comparing, stored, scheduled, synced_until(request->store, cluster));
    fill_table(&comparing, result);
    if (comparing.unlisted > 0)
        table_add_note(result,
                       "the store lacks the GPU types or named resources of %" G_GINT64_FORMAT
                       " run%s; `corehour sync --since DATE --reread` fills them in",
                       comparing.unlisted, plural(comparing.unlisted));
    return true;
}

static const struct parameter verify_parameters[] = {
    { "runs", "BATCH", "all its runs that ended in the window, packed" },
    { "since", "SECONDS", "the window's beginning", .type = PARAMETER_COUNT, .is_required = true },
    { "until", "SECONDS", "the first instant after it", .type = PARAMETER_COUNT, .is_required = true },
    { 0 },
};

const struct operation sync_verify_operation = {
    .name = "sync-verify",
    .summary = "For `sync --verify`: compare a cluster's stored runs with its scheduler's",
    .parameters = { sync_parameters, verify_parameters },
    .permission = FOR_CLUSTERS,
    .transaction = READS,
    .run = sync_verify,
};
