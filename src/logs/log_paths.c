#include "logs/log_paths.h"

#include "base/quantity.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void clear_path(void *log)
{
    g_free(((struct log_path *)log)->path);
}

static void add_log(GArray *logs, const char *path, int64_t size, int failure)
{
    struct log_path log = { .path = g_strdup(path), .size = size, .failure = failure };

    g_array_append_val(logs, log);
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static void add_path(GArray *logs, const char *path, bool is_named);

static void add_folder(GArray *logs, const char *folder)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_visible, versionsort);

    if (count < 0) {
        add_log(logs, folder, 0, errno);
        return;
    }
    for (int i = 0; i < count; i++) {
        g_autofree char *path = g_build_filename(folder, entries[i]->d_name, NULL);
        add_path(logs, path, false);
        free(entries[i]);
    }
    free(entries);
}

/* Within a folder, a link to a folder could lead in a circle, and a pipe could wait for ever. */
static void add_path(GArray *logs, const char *path, bool is_named)
{
    bool is_stdin = g_str_equal(path, "-");
    struct stat status;
    int result = is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status);

    if (result != 0) {
        add_log(logs, path, 0, errno);
    } else if (S_ISDIR(status.st_mode) && !is_stdin) {
        if (is_named || !g_file_test(path, G_FILE_TEST_IS_SYMLINK))
            add_folder(logs, path);
    } else if (S_ISREG(status.st_mode)) {
        add_log(logs, path, status.st_size, 0);
    } else if (is_named) {
        add_log(logs, path, UNKNOWN, 0);
    }
}

GArray *log_paths_find(const char *const *paths)
{
    GArray *logs = g_array_new(FALSE, FALSE, sizeof(struct log_path));

    g_array_set_clear_func(logs, clear_path);
    for (const char *const *path = paths; *path; path++) {
        size_t first = logs->len;
        add_path(logs, *path, true);
        for (size_t i = first; i < logs->len; i++)
            g_array_index(logs, struct log_path, i).named = strlen(*path);
    }
    return logs;
}
