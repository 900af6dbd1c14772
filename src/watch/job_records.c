#include "watch/job_records.h"

#include "features/report/job_rows.h"
#include "store/commands.h"

#include <inttypes.h>
#include <string.h>

static bool operate(store_t *store, const char *name, const params_t *params, const struct feed *feed,
                    table_t *result, GError **error)
{
    const struct request request = { store, { .is_administrator = true }, params, NULL, feed };

    return operation_call(operation_named(name), &request, result, error);
}

char *job_records_stored_id(const char *id, char task_mark)
{
    const char *cursor = id;
    int64_t number = 0, task;

    scan_count(&cursor, &number);
    char mark = *cursor;
    bool has_mark = mark && (strchr("_[+", mark) || mark == task_mark);
    if (has_mark && scan_char(&cursor, mark) && scan_count(&cursor, &task))
        return g_strdup_printf("%" PRId64 "%c%" PRId64, number, mark == '+' ? '+' : '_', task);
    return g_strdup_printf("%" PRId64, number);
}

/* Asks the server, the user's own store or a scratch one. */
static bool ask_jobs(const struct search *search, const struct remote *records, const char *clusters,
                     bool is_from_store, GPtrArray *jobs, GError **error)
{
    g_autofree char *id =
        job_records_stored_id(search->query.id, search->adapter ? search->adapter->task_mark : '_');
    g_autoptr(params_t) params = job_rows_question(id, clusters);
    g_autoptr(table_t) rows = table_new();
    const struct job_rows_choice choice = { search->adapter, search->query.id, is_from_store, is_from_store };

    return records->ask("jobs", params, rows, records->data, error) &&
           job_rows_take(rows, &choice, jobs, error);
}

bool job_records_from_store(const struct search *search, const struct remote *records, const char *cluster,
                            GPtrArray *jobs, GError **error)
{
    g_autofree char *clusters = cluster ? g_strconcat(cluster, "," COMMANDS_CLUSTER, NULL) : NULL;

    return ask_jobs(search, records, clusters, true, jobs, error);
}

static bool ask_own_store(const char *operation, const params_t *params, table_t *result, void *store,
                          GError **error)
{
    return operate(store, operation, params, NULL, result, error);
}

struct remote job_records_in_store(store_t *store)
{
    return (struct remote){ ask_own_store, store };
}

static bool take_record(const struct run *record, void *data)
{
    bool is_probe = record->step && g_strcmp0(record->name, PROBE_STEP_NAME) == 0;

    if (!is_probe)
        batch_add(data, record);
    return true;
}

static void ignore_note(G_GNUC_UNUSED size_t line, G_GNUC_UNUSED const char *message,
                        G_GNUC_UNUSED bool is_loss, G_GNUC_UNUSED void *data)
{
}

static void ignore_complaint(G_GNUC_UNUSED const char *message, G_GNUC_UNUSED void *data)
{
}

static batch_t *hand_over(void *data)
{
    return g_steal_pointer((batch_t **)data);
}

/* The records go through a scratch store, so that they count by the very same rules as in reports. */
bool job_records_from_scheduler(const struct search *search, GPtrArray *jobs, GError **error)
{
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) counts = table_new();
    g_autoptr(zone_t) zone = zone_open("+00:00", error); /* both logs count seconds since 1970 */
    g_autoptr(store_t) store = zone ? store_open_scratch(error) : NULL;

    if (!store)
        return false;
    g_autoptr(batch_t) batch = batch_new("accounting");
    struct read_options options = { zone, .cluster = "default", .gpu_resource = search->query.gpu_resource,
                                    .gpu_count = search->query.gpus_per_job ? GPUS_PER_JOB : GPUS_PER_SLOT };
    batch->starts_log = true;
    params_set(params, "force", "true");
    bool is_read = search->adapter->read_history(search->query.id, &options,
                                                 &(struct sink){ take_record, ignore_note, batch }, error) &&
                   operate(store, "import", params, &(struct feed){ hand_over, ignore_complaint, &batch },
                           counts, error);
    const struct remote scratch = job_records_in_store(store);
    return is_read && ask_jobs(search, &scratch, NULL, false, jobs, error);
}
