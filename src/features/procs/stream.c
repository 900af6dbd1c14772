#include "features/procs/stream.h"

#include "features/procs/procs.h"
#include "model/proc_condense.h"

/* What one log has had of one host. */
struct bucket {
    char *host;
    size_t log;
    int64_t first_end, last_end;
};

struct stream {
    struct feed logs;
    bool has_several;
    size_t log;
    GArray *buckets;
    GHashTable *seams; /* from the fingerprints at the ends of each batch to its log */
    GPtrArray *notes;
    bool is_spoilt; /* by jobs, by damage, or by processes that may come twice */
};

static bool repeats_a_seam(struct stream *stream, const batch_t *batch, const char *host,
                           struct proc_extent extent)
{
    for (size_t i = 0; i < batch->procs->procs->len; i++) {
        const struct proc *proc = proc_at(batch->procs, i);
        if (proc_end(proc) > extent.first_end + PACCT_SEAM_SECONDS &&
            proc_end(proc) < extent.last_end - PACCT_SEAM_SECONDS)
            continue;
        void *key = GSIZE_TO_POINTER(proc_fingerprint(batch->procs, proc) + g_str_hash(host));
        size_t log = GPOINTER_TO_SIZE(g_hash_table_lookup(stream->seams, key));
        if (log && log != stream->log)
            return true;
        g_hash_table_insert(stream->seams, key, GSIZE_TO_POINTER(stream->log));
    }
    return false;
}

static bool may_repeat(struct stream *stream, const batch_t *batch)
{
    struct proc_extent extent = proc_extent_of(batch->procs);
    g_autofree char *host = host_key(batch->host);
    struct bucket *own = NULL;

    for (size_t i = 0; i < stream->buckets->len; i++) {
        struct bucket *each = &g_array_index(stream->buckets, struct bucket, i);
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
        g_array_append_vals(
            stream->buckets,
            &(struct bucket){ g_strdup(host), stream->log, extent.first_end, extent.last_end }, 1);
    }
    return repeats_a_seam(stream, batch, host, extent);
}

static batch_t *next_batch(void *data)
{
    struct stream *stream = data;
    g_autoptr(batch_t) batch = stream->logs.next(stream->logs.data);

    if (!batch)
        return NULL;
    stream->log += batch->starts_log;
    for (size_t i = 0; i < batch->notes->len; i++)
        g_ptr_array_add(stream->notes, g_strdup(batch->notes->pdata[i]));
    stream->is_spoilt = batch->runs->len > 0 || batch->skipped > 0 || batch->breaks_off ||
                        (batch->procs && stream->has_several && may_repeat(stream, batch));
    return stream->is_spoilt ? NULL : g_steal_pointer(&batch);
}

static void clear_bucket(void *bucket)
{
    g_free(((struct bucket *)bucket)->host);
}

/* "30d" would mean another second to the reader than to the operation. */
static void pin_time(struct invocation *call, const char *name, int64_t instant)
{
    g_autoptr(GString) text = g_string_new(NULL);

    zone_append_time(call->zone, text, instant, true);
    if (params_has(call->options, name))
        params_set(call->options, name, text->str);
}

bool proc_stream_ask(struct invocation *call, log_feed_t *logs, table_t *result)
{
    g_autoptr(GArray) buckets = g_array_new(FALSE, FALSE, sizeof(struct bucket));
    g_autoptr(GHashTable) seams = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(store_t) empty = log_feed_count_files(logs) > 0 ? store_open_scratch(NULL) : NULL;
    struct pacct_needs needs = { .edges = log_feed_count_files(logs) > 1 };

    if (!empty || !procs_find_needs(call->options, &needs))
        return false;
    pin_time(call, "since", needs.window.from);
    pin_time(call, "until", needs.window.until);
    log_feed_sum_processes(logs, &needs);
    struct stream stream = { log_feed_start(logs), needs.edges, 0, buckets, seams, notes };
    g_array_set_clear_func(buckets, clear_bucket);
    if (!call_operation(call, empty, "procs", &(struct feed){ next_batch, NULL, &stream }, result, NULL) ||
        stream.is_spoilt)
        return false;
    for (size_t i = 0; i < notes->len; i++)
        say("%s", (const char *)notes->pdata[i]);
    return true;
}
