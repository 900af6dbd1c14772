#include "features/procs/stream.h"

#include "base/host_name.h"
#include "base/period.h"
#include "features/procs/operations.h"
#include "model/proc_condense.h"
#include "render/fields.h"
#include "store/proc_blocks.h"

/* The time in which the processes of one log ended. */
struct log_extent {
    const char *host; /* interned */
    size_t log;
    int64_t first_end, last_end;
};

struct stream {
    struct feed logs;
    bool has_several;         /* so one log may repeat what another has */
    size_t log;               /* the number of the one that is being read, from 1 */
    GArray *extents;          /* struct log_extent */
    GHashTable *edge_records; /* from the fingerprint of each process at either end of a batch to its log */
    GPtrArray *notes;
    bool needs_import; /* it has met jobs, damage, or processes that may come twice */
};

/* Returns true if another log had one of the processes at this batch's ends. */
static bool repeats_an_edge(struct stream *stream, const proc_list_t *list, const char *host,
                            struct proc_extent extent)
{
    for (size_t i = 0; i < list->procs->len; i++) {
        const struct proc *proc = proc_at(list, i);
        if (proc_end(proc) > extent.first_end + PACCT_SEAM_SECONDS &&
            proc_end(proc) < extent.last_end - PACCT_SEAM_SECONDS)
            continue;
        void *key = GSIZE_TO_POINTER(proc_fingerprint(list, proc) + g_str_hash(host));
        size_t log = GPOINTER_TO_SIZE(g_hash_table_lookup(stream->edge_records, key));
        if (log && log != stream->log)
            return true;
        g_hash_table_insert(stream->edge_records, key, GSIZE_TO_POINTER(stream->log));
    }
    return false;
}

/* Logs of one host may share processes if their times overlap. If they only touch, the records decide. */
static bool may_repeat(struct stream *stream, const batch_t *batch)
{
    struct proc_extent extent = proc_extent_of(batch->procs);
    g_autofree char *host = host_short_name(batch->host);
    struct log_extent *own = NULL;

    for (size_t i = 0; i < stream->extents->len; i++) {
        struct log_extent *each = &g_array_index(stream->extents, struct log_extent, i);
        if (each->log == stream->log)
            own = each;
        else if (extent.first_end + PACCT_SEAM_SECONDS < each->last_end &&
                 each->first_end + PACCT_SEAM_SECONDS < extent.last_end && g_str_equal(each->host, host))
            return true;
    }
    if (own) {
        own->first_end = MIN(own->first_end, extent.first_end);
        own->last_end = MAX(own->last_end, extent.last_end);
    } else {
        struct log_extent first = {
            .host = g_intern_string(host),
            .log = stream->log,
            .first_end = extent.first_end,
            .last_end = extent.last_end,
        };
        g_array_append_val(stream->extents, first);
    }
    return repeats_an_edge(stream, batch->procs, host, extent);
}

static batch_t *next_batch(void *data)
{
    struct stream *stream = data;
    g_autoptr(batch_t) batch = stream->logs.next(stream->logs.data);

    if (!batch)
        return NULL;
    if (batch->starts_log)
        stream->log++;
    for (size_t i = 0; i < batch->notes->len; i++)
        g_ptr_array_add(stream->notes, g_strdup(batch->notes->pdata[i]));
    if (batch->runs->len > 0 || batch->skipped > 0 || batch->breaks_off)
        stream->needs_import = true;
    else if (batch->procs && stream->has_several)
        stream->needs_import = may_repeat(stream, batch);
    return stream->needs_import ? NULL : g_steal_pointer(&batch);
}

/*
 * Returns a bound of the window, and rewrites its parameter as that very instant. Otherwise "30d" might mean
 * another second to the operation than to the reader.
 */
static int64_t pin_time(params_t *params, const char *name, int64_t fallback)
{
    if (!params_has(params, name))
        return fallback;
    int64_t instant = params_number(params, name, fallback);
    g_autoptr(zone_t) utc = zone_open("UTC", NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    zone_append_time(utc, text, instant, true);
    params_set(params, name, text->str);
    return instant;
}

static bool is_by_period(const params_t *params)
{
    for (const char *const *name = period_names; *name; name++)
        if (fields_include(params_get(params, "by"), *name))
            return true;
    return false;
}

bool proc_stream_sum(const struct proc_stream_logs *logs, const params_t *params, const config_t *config,
                     table_t *result)
{
    g_autoptr(params_t) pinned = params_copy(params);

    if (logs->count == 0 || params_has(params, "list") || params_has(params, "fiscal-year") ||
        procs_needs_jobs(params) || !operation_check(&procs_operation, pinned, NULL))
        return false;
    g_autoptr(store_t) empty = store_open_scratch(NULL);
    if (!empty)
        return false;

    struct pacct_needs needs = {
        .commands = params_has(params, "command") || fields_include(params_get(params, "by"), "command"),
        .edges = logs->count > 1,
        .grain = is_by_period(params) ? EXPIRED_GRAIN : LAST_TIME,
    };
    needs.window.from = pin_time(pinned, "since", 0);
    needs.window.until = pin_time(pinned, "until", LAST_TIME);

    g_autoptr(GArray) extents = g_array_new(FALSE, FALSE, sizeof(struct log_extent));
    g_autoptr(GHashTable) edge_records = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    struct stream stream = {
        .logs = logs->start(&needs, logs->data),
        .has_several = logs->count > 1,
        .extents = extents,
        .edge_records = edge_records,
        .notes = notes,
    };
    const struct feed feed = { .next = next_batch, .data = &stream };
    struct request request = local_request(empty, pinned, config);
    request.feed = &feed;
    if (!operation_call(&procs_operation, &request, result, NULL) || stream.needs_import)
        return false;
    for (size_t i = 0; i < notes->len; i++)
        logs->tell(notes->pdata[i]);
    return true;
}
