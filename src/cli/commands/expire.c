#include "features/admin/expire.h"
#include "api/arguments.h"
#include "base/time_text.h"
#include "cli/call.h"
#include "cli/output.h"
#include "cli/repeat.h"
#include "codec/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static const struct parameter expire_options[] = {
    { "older-than", "TIME",
      "what ended before this: 400d, or a date (default: the config's [expire] jobs and processes)" },
    { "only", "KIND", "jobs or processes" },
    { "archive", "PATH", "a folder, or a new file (default: the config's, else STORE-archive/)" },
    { "dry-run", NULL, "only count" },
    { "every", "TIME", NULL },
    { 0 },
};

/* It is made when there is something to put in it. */
struct archive_file {
    char *path;
    FILE *stream;
};

static bool sync_folder(const char *folder)
{
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool is_synced = descriptor >= 0 && fsync(descriptor) == 0;

    close(descriptor);
    return is_synced;
}

static bool create(struct archive_file *file)
{
    g_autofree char *folder = g_path_get_dirname(file->path);
    int descriptor = g_mkdir_with_parents(folder, 0700) == 0
                         ? open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)
                         : -1;

    return descriptor >= 0 && (file->stream = fdopen(descriptor, "w")) && sync_folder(folder);
}

static bool keep(const batch_t *batch, void *data, GError **error)
{
    struct archive_file *file = data;
    g_autoptr(GString) part = archive_part(batch, !file->stream, error);

    return part && (((file->stream || create(file)) && fwrite(part->str, part->len, 1, file->stream) == 1 &&
                     fflush(file->stream) == 0 && fdatasync(fileno(file->stream)) == 0) ||
                    fail(error, ERROR_FAILED, "%s: %s; what it could not take is still in the store",
                         file->path, g_strerror(errno)));
}

static char *choose_path(const struct invocation *call, GError **error)
{
    const char *given_path = params_get(call->options, "archive"),
               *folder = config_get(call->config, "expire", "archive");
    g_autofree char *store = call_store_path(call), *beside = g_strconcat(store, "-archive", NULL);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *moment = g_date_time_format(now, "%Y%m%dT%H%M%S");

    if (given_path && !g_str_has_suffix(given_path, "/") && !g_file_test(given_path, G_FILE_TEST_IS_DIR))
        return g_strdup(given_path);
    folder = given_path ? given_path : folder;
    if (!folder && store_is_address(store) &&
        !fail(error, ERROR_USAGE,
              "say where the archive goes, with --archive or with archive in the config's [expire]"))
        return NULL;
    return g_strdup_printf("%s%scorehour-%s-%06d.archive.zst", folder ? folder : beside,
                           folder && g_str_has_suffix(folder, "/") ? "" : "/", moment,
                           g_date_time_get_microsecond(now));
}

static bool read_age(const struct invocation *call, const char *kind, int64_t *before, GError **error)
{
    const char *only = params_get(call->options, "only"), *age = params_get(call->options, "older-than");

    age = age ? age : config_get(call->config, "expire", kind);
    *before = UNKNOWN;
    if (only && !g_str_equal(only, "jobs") && !g_str_equal(only, "processes"))
        return fail(error, ERROR_USAGE, "--only takes jobs or processes, not \"%s\"", only);
    if (!age || (only && !g_str_equal(only, kind)))
        return true;
    if (!parse_time(call->zone, age, time(NULL), TIME_SINCE, before, error)) {
        g_prefix_error(error, "the age of the %s to expire: ", kind);
        return false;
    }
    *before = MAX(*before, 0);
    return *before <= time(NULL) || fail(error, ERROR_USAGE, "\"%s\" is in the future", age);
}

/* The store stays open from pass to pass, and with it the duty. */
static bool move(const struct invocation *call, store_t **store, struct expiry *expiry, GError **error)
{
    g_autoptr(params_t) everything = params_new();

    if (!*store)
        *store = call_open_store(call, false, error);
    return *store && (!expiry->keep || repeat_take_leader_lock(call, *store, "old detail", error)) &&
           expire(&(struct request){ *store, { g_get_user_name(), true }, everything, call->config }, expiry,
                  error);
}

static bool pass(struct invocation *call, void *store, GError **error)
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
    g_autofree char *path = file.path = expiry.keep ? choose_path(call, error) : NULL;
    bool is_done = (path || !expiry.keep) && move(call, store, &expiry, error);
    ADD_COLUMNS(result, { "runs", COLUMN_COUNT }, { "histories", COLUMN_COUNT },
                { "processes", COLUMN_COUNT }, { "archive", COLUMN_TEXT });
    ADD_ROW(result, value_quantity(expiry.runs), value_quantity(expiry.histories),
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
           repeat_make(call, NULL, interval, pass, &store, error);
}

const struct command expire_command = {
    "expire",
    NULL,
    "Move old detail of jobs and processes to an archive that import reads back; totals stay",
    "  corehour expire --older-than 400d --dry-run\n"
    "  corehour expire --older-than 90d --only processes --archive /srv/archive/\n",
    { expire_options, output_options },
    run,
};
