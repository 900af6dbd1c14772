#include "schedulers/history.h"

#include "base/hostlist.h"

#include <string.h>
#include <time.h>

#define MAX_NOTES 100 /* for one batch */

static const struct history_source *const sources[] = {
    &slurm_history, &gridengine_history, &pbs_history, &torque_history, &lsf_history,
};

const struct history_source *history_source_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sources); i++)
        if (strcmp(sources[i]->name, name) == 0)
            return sources[i];
    return NULL;
}

snapshot_t *snapshot_new(const char *cluster)
{
    snapshot_t *snapshot = g_new(snapshot_t, 1);

    *snapshot = (snapshot_t){ cluster, UNKNOWN, g_array_new(FALSE, FALSE, sizeof(struct queued)),
                              g_string_chunk_new(64 * KIB) };
    return snapshot;
}

void snapshot_free(snapshot_t *snapshot)
{
    if (!snapshot)
        return;
    g_array_unref(snapshot->jobs);
    g_string_chunk_free(snapshot->texts);
    g_free(snapshot);
}

void snapshot_add(snapshot_t *snapshot, const struct queued *job)
{
    struct queued copy = *job;
    struct run *run = &copy.run;

    run->cluster = snapshot->cluster;
    run->seen = snapshot->taken;
    run->trust = TRUST_SAFE;
    if (!is_known(run->id_form))
        run->id_form = is_known(run->task) ? ID_ARRAY : ID_PLAIN;
    if (!is_known(run->task))
        run->raw_id = UNKNOWN; /* it is the id itself */
    if (run->state == STATE_PENDING)
        run->start = run->elapsed = UNKNOWN;
    else if (!run_has_started(run))
        return;
    else
        run->blocker = NULL;
    run->early = run_known_fields(run) & ~(ID_FIELDS | NUMBER_BIT(trust));
    run_keep_texts(run, snapshot->texts);
    copy.handle = g_string_chunk_insert(snapshot->texts, job->handle);
    copy.remark = job->remark ? g_string_chunk_insert(snapshot->texts, job->remark) : NULL;
    g_array_append_val(snapshot->jobs, copy);
}

GHashTable *snapshot_handles(const snapshot_t *snapshot, const struct priority_control *control,
                             GHashTable *numbers)
{
    GHashTable *handles = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (size_t i = 0; i < snapshot->jobs->len; i++) {
        const struct queued *job = snapshot_job(snapshot, i);
        const struct run *run = &job->run;
        int64_t tasks =
            g_hash_table_contains(numbers, &run->job) ? MIN(run_task_count(run), control->levels) : 0;
        for (int64_t task = 0; task < tasks; task++) {
            char *handle = control->handle(
                run, run->id_form == ID_RANGE ? ranges_nth(run->range, task) : run->task, job->handle);
            bool waits = run->state == STATE_PENDING || g_hash_table_lookup(handles, handle);
            g_hash_table_insert(handles, handle, GINT_TO_POINTER(waits));
        }
    }
    return handles;
}

bool history_run(const char *const *argv, struct tool_result *result, GError **error)
{
    /* In UTC no hour repeats. Without the last, Slurm cuts long ranges of tasks short. */
    static const char *const settings[] = { "env", "TZ=UTC0", "LC_ALL=C", "SLURM_BITSTR_LEN=0" };
    g_autoptr(GArray) words = g_array_new(TRUE, FALSE, sizeof(char *));

    if (!tool_exists(argv[0]))
        return fail(error, ERROR_FAILED, "%s is not on the PATH", argv[0]);
    g_array_append_vals(words, settings, G_N_ELEMENTS(settings));
    g_array_append_vals(words, argv, g_strv_length((char **)argv));
    if (!tool_run((const char *const *)words->data, result, NULL))
        return fail(error, ERROR_FAILED, "%s did not answer in time", argv[0]);
    g_free(result->name);
    result->name = g_strdup(argv[0]);
    return true;
}

char *history_ask(const char *const *argv, GError **error)
{
    g_auto(tool_result_t) result = { 0 };

    return history_run(argv, &result, error) && tool_succeeded(&result, error) ? g_strdup(result.out->str)
                                                                               : NULL;
}

int64_t history_parse_time(const char *text, const char *format)
{
    struct tm parts = { 0 };

    return text && strptime(text, format, &parts) ? MAX(timegm(&parts), UNKNOWN) : UNKNOWN;
}

bool history_tell(const char *const *argv, GError **error)
{
    g_autofree char *answer = history_ask(argv, error);

    return answer != NULL;
}

bool history_operator_hold(const struct queued *job, const char *reason, GError **error)
{
    return history_tell((const char *[]){ reason ? "qhold" : "qrls", "-h", "o", job->handle, NULL }, error);
}

struct gathering {
    const struct history_request *request;
    const struct history_text *text;
    batch_t *batch;
    GError *failure;
};

static bool take(const struct run *record, void *data)
{
    struct gathering *gathering = data;
    const struct history_request *request = gathering->request;
    struct run copy = *record;

    if (!gathering->text->keeps(&copy, gathering->text->data))
        return true;
    if (batch_is_full(gathering->batch, &copy)) {
        request->deliver(gathering->batch, request->data, &gathering->failure);
        gathering->batch = batch_new(gathering->text->source);
    }
    batch_add(gathering->batch, &copy);
    return !gathering->failure;
}

static void note(size_t line, const char *message, bool is_loss, void *data)
{
    batch_t *batch = ((struct gathering *)data)->batch;

    /* Line 0 is the text as a whole, and a quiet spell leaves that empty. */
    if (line == 0 && !is_loss)
        return;
    batch->skipped += is_loss;
    g_autofree char *text =
        g_strdup_printf("%s:%zu: %s: %s", batch->source, line, is_loss ? "skipped" : "warning", message);
    if (batch->notes->len < MAX_NOTES)
        batch_add_note(batch, text);
}

batch_t *history_read(const struct history_request *request, const struct history_text *text, GError **error)
{
    struct gathering gathering = { request, text, batch_new(text->source) };
    const struct sink sink = { take, note, &gathering };
    struct read_options options = request->options;
    g_autoptr(GError) unreadable = NULL;

    options.type = text->type;
    if (format_read(text->input, &options, &sink, &unreadable) && !gathering.failure)
        return gathering.batch;
    if (gathering.failure)
        g_propagate_error(error, gathering.failure);
    else
        g_propagate_prefixed_error(error, g_steal_pointer(&unreadable), "%s: ", text->source);
    batch_free(gathering.batch);
    return NULL;
}
