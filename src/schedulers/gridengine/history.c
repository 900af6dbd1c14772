#include "schedulers/gridengine/history.h"

#include "schedulers/gridengine/log.h"
#include "schedulers/history_log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* A sink that hands on only one job's records. */
struct filter {
    int64_t job;
    const struct sink *sink;
};

static bool pass_if_wanted(const struct run *record, void *data)
{
    const struct filter *filter = data;

    if (record->job != filter->job)
        return true;
    return filter->sink->take(record, filter->sink->data);
}

static void pass_note(size_t line, const char *message, bool is_loss, void *data)
{
    const struct filter *filter = data;

    filter->sink->note(line, message, is_loss, filter->sink->data);
}

static char *accounting_path(void)
{
    const char *root = g_getenv("SGE_ROOT"), *cell = g_getenv("SGE_CELL");

    /* Debian's commands find this root by themselves. */
    return g_build_filename(root ? root : "/var/lib/gridengine", cell ? cell : "default", "common/accounting",
                            NULL);
}

bool gridengine_read_job_records(const char *id, const struct read_options *options, const struct sink *sink,
                                 GError **error)
{
    g_autofree char *path = accounting_path();
    g_autofree char *newer_path = g_strconcat(path, ".jsonl", NULL);
    struct filter filter = { .job = g_ascii_strtoll(id, NULL, 10), .sink = sink };
    const struct sink filtered = { .take = pass_if_wanted, .note = pass_note, .data = &filter };
    int file = open(access(newer_path, F_OK) == 0 ? newer_path : path, O_RDONLY | O_CLOEXEC);

    if (file < 0 && errno == ENOENT)
        return true;
    if (file < 0)
        return fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    char first_byte;
    if (pread(file, &first_byte, 1, 0) == 0) {
        close(file);
        return true;
    }
    g_autoptr(input_t) input = input_from_descriptor(file, error);
    bool is_read = input && format_read_as(&gridengine_format, input, options, &filtered, error);
    close(file);
    return is_read;
}

bool gridengine_read_history(const struct history_request *request, struct bookmark *bookmark, GError **error)
{
    g_autofree char *usual = accounting_path();

    return history_follow_file(request, request->log ? request->log : usual, &gridengine_format, bookmark,
                               error);
}
