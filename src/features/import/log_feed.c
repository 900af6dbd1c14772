#include "features/import/log_feed.h"

#include "features/import/archive.h"
#include "features/procs/sources.h"
#include "logs/log_paths.h"
#include "schedulers/log_formats.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* With no commit to pay for each, batches that fit the processor's cache are faster. */
#define SMALL_BATCH_SIZE ((size_t)(900 * KIB))
#define BATCHES_AHEAD 2
#define SMALL_BATCHES_AHEAD 12
#define MAX_NOTES 1000 /* for one log */

const struct parameter log_options[] = {
    { "type", "TYPE", "%s (default: recognised from the content)", .help_argument = log_format_names },
    { "as-cluster", "NAME",
      "the cluster, where the log names none (default: from the config, else default)" },
    { "as-host", "NAME", "the host of a pacct file (default: its subfolder's name, else this machine)" },
    { "passwd-file", "PATH",
      "the names for its uids, as `getent passwd` prints them (default: this machine's)" },
    { "group-file", "PATH", "the same for its gids" },
    { "columns", "LIST", "the columns of sacct output that has no header", .type = PARAMETER_LIST },
    { "year", "YEAR", "the year in which an old jobcomp log with no years begins" },
    { "force", NULL,
      "take runs that look like stored ones under another cluster, zone or start, or may be forged" },
    { 0 },
};

struct log_feed {
    struct log_feed_settings settings;
    struct read_options options;
    GArray *paths; /* struct log_path */
    struct pacct_needs pacct_needs;
    proc_sources_t *sources;
    const char *pacct_option; /* an option that was given and is for pacct files alone; else NULL */
    int64_t total_bytes;      /* UNKNOWN if there is a pipe */
    GThread *thread;
    GAsyncQueue *ready; /* batches, and then the feed itself to mark the end */
    GAsyncQueue *room;  /* a token for each batch that the thread may still make */
    int is_cancelled;   /* atomic */
    bool is_drained;    /* the mark of the end has been taken */
    int64_t records_taken;

    /* Only the reading thread uses these. */
    batch_t *batch;
    const struct log_path *log;
    char *host; /* of the current log, once its first processes have come */
    input_t *input;
    int64_t done_bytes; /* of the logs before the current one */
    size_t notes;       /* about the current log's skipped records */
    bool has_read_slurm, has_read_others, has_read_pacct;
};

static bool read_log_options(const params_t *params, struct read_options *options, GError **error)
{
    const char *cluster = params_get(params, "as-cluster");
    const char *year = params_get(params, "year");
    int64_t number = 0;

    options->type = params_get(params, "type");
    options->columns = params_get(params, "columns");
    options->insists_on_cluster = cluster != NULL;
    if (cluster)
        options->cluster = cluster;
    else if (!options->cluster)
        options->cluster = "default";
    if (!*options->cluster)
        return fail(error, ERROR_USAGE, "--as-cluster needs a name");
    if (year && (!parse_count(year, &number) || number < 1980 || number > 2199))
        return fail(error, ERROR_USAGE, "--year takes a year such as 2006, not \"%s\"", year);
    options->year = (int)number;
    if (options->type && !format_named(options->type, error))
        return false;
    options->zone = zone_open(params_get(params, "tz"), error);
    return options->zone != NULL;
}

static const char *find_pacct_option(const params_t *params)
{
    static const char *const names[] = { "as-host", "passwd-file", "group-file" };

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        if (params_has(params, names[i]))
            return names[i];
    return NULL;
}

log_feed_t *log_feed_open(const struct log_feed_settings *settings, const char *const *paths, GError **error)
{
    g_autoptr(log_feed_t) logs = g_new0(log_feed_t, 1);

    logs->settings = *settings;
    logs->options = settings->site;
    logs->ready = g_async_queue_new();
    logs->room = g_async_queue_new();
    logs->paths = log_paths_find(paths);
    logs->pacct_option = find_pacct_option(settings->params);
    if (!read_log_options(settings->params, &logs->options, error))
        return NULL;
    logs->sources = proc_sources_new(settings->params, logs->paths, error);
    if (!logs->sources)
        return NULL;
    if (logs->paths->len == 0) {
        g_set_error(error, COREHOUR_ERROR, ERROR_NOT_FOUND, "there are no files in %s", paths[0]);
        return NULL;
    }
    for (size_t i = 0; i < logs->paths->len && is_known(logs->total_bytes); i++) {
        int64_t size = g_array_index(logs->paths, struct log_path, i).size;
        logs->total_bytes = is_known(size) ? logs->total_bytes + size : UNKNOWN;
    }
    return g_steal_pointer(&logs);
}

/* Hands the current batch to the other thread, and waits if that is too far behind. */
static void send_batch(log_feed_t *logs)
{
    int64_t done = logs->done_bytes + (logs->input ? input_position(logs->input) : 0);

    logs->batch->progress = logs->total_bytes > 0 ? (double)done / (double)logs->total_bytes : -1;
    g_async_queue_pop(logs->room);
    g_async_queue_push(logs->ready, g_steal_pointer(&logs->batch));
}

static void renew_batch(log_feed_t *logs)
{
    batch_t *next = batch_new(logs->batch->source);

    send_batch(logs);
    logs->batch = next;
}

/* Each export is checked against those before it, as if it were a file of its own. */
static void begin_export(void *data)
{
    log_feed_t *logs = data;

    renew_batch(logs);
    logs->batch->starts_log = true;
}

static bool take_record(const struct run *record, void *data)
{
    log_feed_t *logs = data;

    if (batch_is_full(logs->batch, record)) {
        renew_batch(logs);
        batch_reserve(logs->batch, logs->settings.is_stored ? BATCH_SIZE : SMALL_BATCH_SIZE);
    }
    batch_add(logs->batch, record);
    if (record->scheduler == SCHEDULER_SLURM)
        logs->has_read_slurm = true;
    else
        logs->has_read_others = true;
    return !g_atomic_int_get(&logs->is_cancelled);
}

static void add_note(log_feed_t *logs, size_t line, const char *kind, const char *message)
{
    g_autofree char *text = line ? g_strdup_printf("%s:%zu: %s%s", logs->batch->source, line, kind, message)
                                 : g_strdup_printf("%s: %s%s", logs->batch->source, kind, message);

    batch_add_note(logs->batch, text);
}

static void note(size_t line, const char *message, bool is_loss, void *data)
{
    log_feed_t *logs = data;

    if (!is_loss) {
        add_note(logs, line, "warning: ", message);
        return;
    }
    logs->batch->skipped++;
    logs->notes++;
    if (logs->notes <= MAX_NOTES)
        add_note(logs, line, "skipped: ", message);
    else if (logs->notes == MAX_NOTES + 1)
        add_note(logs, line, "", "further skipped records are counted but not listed");
}

static bool find_host(log_feed_t *logs)
{
    bool is_guess;

    logs->host = proc_sources_host(logs->sources, logs->log, &is_guess);
    logs->batch->breaks_off = !is_host_name(logs->host);
    if (logs->batch->breaks_off)
        add_note(logs, 0, "", "its folder is not named like a host; give --as-host");
    else if (is_guess && logs->settings.is_stored)
        add_note(logs, 0, "warning: ",
                 "it is taken to be this machine's; if it is not, `import --undo`, and give --as-host");
    return !logs->batch->breaks_off;
}

static bool take_procs(proc_list_t *procs, void *data)
{
    log_feed_t *logs = data;

    if (!logs->host && !find_host(logs)) {
        proc_list_free(procs);
        return false;
    }
    logs->has_read_pacct = true;
    proc_sources_name(logs->sources, procs);
    batch_set_procs(logs->batch, procs, logs->options.cluster, logs->host);
    renew_batch(logs);
    return !g_atomic_int_get(&logs->is_cancelled);
}

static bool read_archive(log_feed_t *logs, GError **error)
{
    g_autoptr(GError) failure = NULL;

    while (!g_atomic_int_get(&logs->is_cancelled)) {
        batch_t *part = archive_next(logs->input, &failure);
        if (!part)
            break;
        g_free(part->source);
        part->source = g_strdup(logs->batch->source);
        part->starts_log = logs->batch->starts_log;
        batch_free(logs->batch);
        logs->batch = part;
        renew_batch(logs);
    }
    if (failure)
        return fail(error, ERROR_INPUT, "%s", failure->message);
    return true;
}

static bool read_descriptor(log_feed_t *logs, int descriptor, GError **error)
{
    const struct sink sink = { .take = take_record,
                               .note = note,
                               .begin_export = begin_export,
                               .take_procs = take_procs,
                               .data = logs };
    g_autoptr(input_t) input = input_from_descriptor(descriptor, error);

    if (!input)
        return false;
    logs->input = input;
    bool is_read = archive_recognises(input) ? read_archive(logs, error)
                                             : format_read(input, &logs->options, &sink, error);
    logs->input = NULL;
    return is_read;
}

static bool read_path(log_feed_t *logs, const struct log_path *log, GError **error)
{
    if (log->failure)
        return fail(error, ERROR_INPUT, "%s", g_strerror(log->failure));
    if (strcmp(log->path, "-") == 0)
        return read_descriptor(logs, STDIN_FILENO, error);
    int descriptor = open(log->path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return fail(error, ERROR_INPUT, "%s", g_strerror(errno));
    bool is_read = read_descriptor(logs, descriptor, error);
    close(descriptor);
    return is_read;
}

static void note_unused(log_feed_t *logs, const char *option, const char *kind)
{
    g_autofree char *text =
        g_strdup_printf("--%s had no effect: it is for %s, and none was read", option, kind);

    batch_add_note(logs->batch, text);
}

/* Which kinds of log there are shows only once all are read. */
static void note_unused_options(log_feed_t *logs)
{
    bool lacks_slurm = !logs->has_read_slurm && (logs->has_read_others || logs->has_read_pacct);

    if (logs->pacct_option && !logs->has_read_pacct && (logs->has_read_slurm || logs->has_read_others))
        note_unused(logs, logs->pacct_option, "a pacct file");
    if (logs->options.columns && lacks_slurm)
        note_unused(logs, "columns", "an export of sacct");
    if (logs->options.year && lacks_slurm)
        note_unused(logs, "year", "a jobcomp log");
}

static void *read_logs(void *data)
{
    log_feed_t *logs = data;

    for (size_t i = 0; i < logs->paths->len && !g_atomic_int_get(&logs->is_cancelled); i++) {
        const struct log_path *log = &g_array_index(logs->paths, struct log_path, i);
        g_autoptr(GError) error = NULL;
        logs->batch = batch_new(strcmp(log->path, "-") == 0 ? "standard input" : log->path);
        logs->batch->starts_log = true;
        logs->batch->full_size = SMALL_BATCH_SIZE; /* so that the store has work at once */
        logs->log = log;
        logs->notes = 0;
        if (!read_path(logs, log, &error)) {
            add_note(logs, 0, "", error->message);
            logs->batch->breaks_off = true;
        }
        g_clear_pointer(&logs->host, g_free);
        logs->done_bytes += MAX(log->size, 0);
        if (i + 1 == logs->paths->len)
            note_unused_options(logs);
        send_batch(logs);
    }
    g_async_queue_push(logs->ready, logs);
    return NULL;
}

/* Returns NULL once all batches have been taken. */
static batch_t *pop_batch(log_feed_t *logs)
{
    if (logs->is_drained)
        return NULL;
    void *next = g_async_queue_pop(logs->ready);
    g_async_queue_push(logs->room, logs);
    logs->is_drained = next == logs;
    return logs->is_drained ? NULL : next;
}

static batch_t *next_batch(void *data)
{
    log_feed_t *logs = data;
    batch_t *batch = pop_batch(logs);

    if (!batch) {
        logs->settings.hide_progress();
        return NULL;
    }
    logs->records_taken += batch->runs->len;
    if (batch->procs)
        logs->records_taken += batch->procs->procs->len;
    logs->settings.show_progress(logs->records_taken, batch->progress);
    return batch;
}

static void complain(const char *message, void *data)
{
    const log_feed_t *logs = data;

    logs->settings.complain(message);
}

size_t log_feed_count_files(const log_feed_t *logs)
{
    for (size_t i = 0; i < logs->paths->len; i++)
        if (strcmp(g_array_index(logs->paths, struct log_path, i).path, "-") == 0)
            return 0;
    return is_known(logs->total_bytes) ? logs->paths->len : 0;
}

void log_feed_sum_processes(log_feed_t *logs, const struct pacct_needs *needs)
{
    logs->pacct_needs = *needs;
    logs->options.pacct_needs = &logs->pacct_needs;
}

struct feed log_feed_start(log_feed_t *logs)
{
    int ahead = logs->settings.is_stored ? BATCHES_AHEAD : SMALL_BATCHES_AHEAD;

    for (int i = 0; i < ahead; i++)
        g_async_queue_push(logs->room, logs);
    logs->thread = g_thread_new("logs", read_logs, logs);
    return (struct feed){ .next = next_batch, .complain = complain, .data = logs };
}

void log_feed_free(log_feed_t *logs)
{
    if (!logs)
        return;
    g_atomic_int_set(&logs->is_cancelled, 1);
    while (logs->thread && !logs->is_drained)
        batch_free(pop_batch(logs));
    if (logs->thread)
        g_thread_join(logs->thread);
    logs->settings.hide_progress();
    g_async_queue_unref(logs->ready);
    g_async_queue_unref(logs->room);
    g_array_unref(logs->paths);
    proc_sources_free(logs->sources);
    zone_free(logs->options.zone);
    g_free(logs);
}
