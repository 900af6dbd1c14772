#include "schedulers/gridengine/history.h"

#include "schedulers/gridengine/log.h"
#include "schedulers/history_log.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

struct filter {
    int64_t job;
    const struct sink *sink;
};

static bool pass_if_wanted(const struct run *record, void *data)
{
    const struct filter *filter = data;

    return record->job != filter->job || filter->sink->take(record, filter->sink->data);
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
    struct filter filter = { g_ascii_strtoll(id, NULL, 10), sink };
    int file = open(access(newer_path, F_OK) == 0 ? newer_path : path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        return errno == ENOENT || fail(error, ERROR_FAILED, "%s: %s", path, g_strerror(errno));
    bool is_empty = pread(file, &(char){ 0 }, 1, 0) == 0;
    g_autoptr(input_t) input = is_empty ? NULL : input_from_descriptor(file, error);
    bool is_read =
        input && format_read(input, options, &(struct sink){ pass_if_wanted, pass_note, &filter }, error);
    close(file);
    return is_empty || is_read;
}

bool gridengine_read_history(const struct history_request *request, struct bookmark *bookmark, GError **error)
{
    g_autofree char *usual = accounting_path();

    return history_follow_file(request, request->log ? request->log : usual, &gridengine_format, bookmark,
                               error);
}
