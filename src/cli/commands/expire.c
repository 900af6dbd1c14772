/* `expire` writes its archive on this machine, so it opens the store itself and is no operation. */
#include "features/admin/expire.h"
#include "base/time_text.h"
#include "cli/archive_folder.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/repeat.h"
#include "features/import/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const struct parameter expire_options[] = {
    { "older-than", "TIME",
      "what ended before this: 400d, or a date (default: the config's [expire] jobs and processes)" },
    { "only", "KIND", "jobs or processes", .type = PARAMETER_CHOICE,
      .choices = CHOICES("jobs", "processes") },
    { "archive", "PATH", "a folder, or a new file (default: the config's, else STORE-archive/)" },
    { "dry-run", NULL, "only count" },
    { "every", "TIME", NULL },
    { 0 },
};

/* The file is made only when there is something to put in it. */
struct archive_file {
    char *path;
    FILE *stream; /* NULL until then */
};

static bool sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;

    close(descriptor);
    return is_synced;
}

/* Returns false, with errno set, if it cannot. */
static bool create(struct archive_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);

    if (g_mkdir_with_parents(folder, 0700) != 0)
        return false;
    int descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return false;
    file->stream = fdopen(descriptor, "w");
    return file->stream && sync_folder(folder);
}

/* Returns true once the bytes are on disk, and otherwise false with errno set. */
static bool write_through(struct archive_file *file, const GString *bytes)
{
    if (!file->stream && !create(file))
        return false;
    if (fwrite(bytes->str, bytes->len, 1, file->stream) != 1 || fflush(file->stream) != 0)
        return false;
    return fdatasync(fileno(file->stream)) == 0;
}

static bool keep(const batch_t *batch, void *data, GError **error)
{
    struct archive_file *file = data;
    g_autoptr(GString) part = archive_part(batch, !file->stream, error);

    if (!part)
        return false;
    if (!write_through(file, part))
        return fail(error, ERROR_FAILED, "%s: %s; what it could not take is still in the store", file->path,
                    g_strerror(errno));
    return true;
}

static char *new_path_in(const char *folder)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *moment = g_date_time_format(now, "%Y%m%dT%H%M%S");

    return g_strdup_printf("%s%scorehour-%s-%06d.archive.zst", folder,
                           g_str_has_suffix(folder, "/") ? "" : "/", moment,
                           g_date_time_get_microsecond(now));
}

static char *choose_path(const struct invocation *call, GError **error)
{
    const char *given = params_get(call->options, "archive");

    if (given && !g_str_has_suffix(given, "/") && !g_file_test(given, G_FILE_TEST_IS_DIR))
        return g_strdup(given);
    g_autofree char *folder = given ? g_strdup(given) : archive_folder_of(call, error);
    return folder ? new_path_in(folder) : NULL;
}

/* Sets the instant before which jobs or processes are old, or UNKNOWN if that kind is to stay. */
static bool read_age(const struct invocation *call, const char *kind, int64_t *before, GError **error)
{
    const char *only = params_get(call->options, "only"), *age = params_get(call->options, "older-than");

    if (!age)
        age = config_get(call->config, "expire", kind);
    *before = UNKNOWN;
    if (!age || (only && !g_str_equal(only, kind)))
        return true;
    if (!parse_time(call->zone, age, time(NULL), TIME_SINCE, before, error)) {
        g_prefix_error(error, "the age of the %s to expire: ", kind);
        return false;
    }
    if (*before > time(NULL))
        return fail(error, ERROR_USAGE, "\"%s\" is in the future", age);
    return true;
}

/* With --every, the store stays open from one pass to the next, and so the leader lock stays held. */
static bool move(const struct invocation *call, store_t **store, struct expiry *expiry, GError **error)
{
    g_autoptr(params_t) no_filters = params_new();

    if (!*store)
        *store = call_open_store(call, false, error);
    if (!*store)
        return false;
    if (expiry->keep && !repeat_take_leader_lock(call, *store, "old detail", error))
        return false;
    struct request request = local_request(*store, no_filters, call->config);
    return expire(&request, expiry, error);
}

static bool expire_once(struct invocation *call, void *store, GError **error)
{
    struct archive_file file = { 0 };
    struct expiry expiry = { .keep = params_has(call->options, "dry-run") ? NULL : keep, .data = &file };
    g_autoptr(table_t) result = table_new();
    g_autoptr(output_t) output = output_open(call, result, error);

    if (!output || !read_age(call, "jobs", &expiry.jobs_before, error) ||
        !read_age(call, "processes", &expiry.procs_before, error))
        return false;
    if (!is_known(expiry.jobs_before) && !is_known(expiry.procs_before))
        return fail(error, ERROR_USAGE,
                    "say what is old, with --older-than 400d or in the config's [expire]");
    g_autofree char *path = expiry.keep ? choose_path(call, error) : NULL;
    if (expiry.keep && !path)
        return false;
    expiry.path = file.path = path;
    bool is_done = move(call, store, &expiry, error);
    ADD_COLUMNS(result, { "runs", COLUMN_COUNT }, { "histories", COLUMN_COUNT },
                { "processes", COLUMN_COUNT }, { "archive", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(expiry.runs), value_quantity(expiry.job_series),
            value_quantity(expiry.processes), value_text(file.stream ? path : NULL));
    if (file.stream)
        fclose(file.stream);
    if (is_done)
        output_finish(output);
    else if (file.stream)
        say("keep %s: it holds what was moved until then", path);
    return is_done;
}

static bool run(struct invocation *call, GError **error)
{
    g_autoptr(store_t) store = NULL;
    int64_t interval;

    return repeat_read_interval(call, &interval, error) &&
           repeat_make(call, NULL, interval, expire_once, &store, error);
}

const struct command expire_command = {
    .name = "expire",
    .summary = "Move old detail of jobs and processes to an archive that import reads back; totals stay",
    .examples = "  corehour expire --older-than 400d --dry-run\n"
                "  corehour expire --older-than 90d --only processes --archive /srv/archive/\n",
    .options = { expire_options, output_options },
    .run = run,
};
