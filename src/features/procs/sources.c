#include "features/procs/sources.h"

#include "base/error.h"
#include "base/text.h"

#include <stdlib.h>
#include <string.h>

struct proc_sources {
    char *host;                 /* of --as-host; else NULL */
    bool are_in_folders;        /* the pacct files are in several folders, so each folder is a host's */
    GHashTable *users, *groups; /* names by id; NULL for this machine's */
};

/* Reads a passwd or group file, if one is named. Both have the name first and the number third. */
static bool read_names(const char *path, GHashTable **names, GError **error)
{
    g_autofree char *text = NULL;
    int64_t id;

    if (!path)
        return true;
    if (!g_file_get_contents(path, &text, NULL, error))
        return false;
    const char *start = g_str_has_prefix(text, BYTE_ORDER_MARK) ? text + strlen(BYTE_ORDER_MARK) : text;
    g_auto(GStrv) lines = g_regex_split_simple("\r\n?|\n", start, G_REGEX_RAW, 0);
    *names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (size_t i = 0; lines[i]; i++) {
        const char *line = g_strstrip(lines[i]);
        /* Lines that start with + or - refer to NIS. */
        if (!*line || strchr("#+-", *line))
            continue;
        g_auto(GStrv) fields = g_strsplit(line, ":", 4);
        if (g_strv_length(fields) < 3 || !*fields[0] || !parse_count(fields[2], &id) || id > UINT32_MAX)
            return fail(error, ERROR_INPUT, "%s:%zu: expected NAME:x:NUMBER, as `getent` prints", path,
                        i + 1);
        if (!proc_name_in(*names, id))
            g_hash_table_insert(*names, GUINT_TO_POINTER(id), g_strdup(fields[0]));
    }
    if (g_hash_table_size(*names) == 0)
        return fail(error, ERROR_INPUT, "%s has no names", path);
    return true;
}

static char *folder_of(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    char *real = realpath(folder, NULL);

    return real ? real : g_steal_pointer(&folder);
}

/* These are where a machine keeps its own accounting. */
static bool is_own_folder(const char *folder)
{
    return g_str_equal(folder, "/var/log/account") || g_str_equal(folder, "/var/account");
}

static bool are_in_several_folders(const GArray *paths)
{
    g_autofree char *first = NULL;

    for (size_t i = 0; i < paths->len; i++) {
        const char *path = g_array_index(paths, struct log_path, i).path, *name = strrchr(path, '/');
        if (!strstr(name ? name : path, "pacct"))
            continue;
        g_autofree char *folder = folder_of(path);
        if (!first)
            first = g_steal_pointer(&folder);
        else if (!g_str_equal(folder, first))
            return true;
    }
    return false;
}

proc_sources_t *proc_sources_new(const params_t *options, const GArray *paths, GError **error)
{
    g_autoptr(proc_sources_t) sources = g_new0(proc_sources_t, 1);

    sources->host = g_strdup(params_get(options, "as-host"));
    sources->are_in_folders = are_in_several_folders(paths);
    if (sources->host && !is_host_name(sources->host)) {
        g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "--as-host takes the name of one machine, not \"%s\"",
                    sources->host);
        return NULL;
    }
    if (!read_names(params_get(options, "passwd-file"), &sources->users, error) ||
        !read_names(params_get(options, "group-file"), &sources->groups, error))
        return NULL;
    return g_steal_pointer(&sources);
}

void proc_sources_free(proc_sources_t *sources)
{
    if (!sources)
        return;
    g_free(sources->host);
    g_clear_pointer(&sources->users, g_hash_table_unref);
    g_clear_pointer(&sources->groups, g_hash_table_unref);
    g_free(sources);
}

/* Such a name is a part of the usual path on a node, and no host's. */
static bool is_usual(const char *name)
{
    static const char *const names[] = { "", "var", "log", "account", "acct", "pacct", NULL };

    return g_strv_contains(names, name);
}

char *proc_sources_host(const proc_sources_t *sources, const struct log_path *log, bool *is_guess)
{
    g_autofree char *folder = folder_of(log->path);
    g_auto(GStrv) below = g_strsplit(log->path + MIN(log->named, strlen(log->path)), "/", -1);
    g_auto(GStrv) above = g_strsplit(folder, "/", -1);

    *is_guess = false;
    if (sources->host || is_own_folder(folder))
        return g_strdup(sources->host ? sources->host : g_get_host_name());
    /* Below the folder that the user named, the first unusual folder is the host's. */
    for (char **name = below; *name && name[1]; name++)
        if (!is_usual(*name))
            return g_strdup(*name);
    /* Where the shell has listed the files of several hosts, it is the last one. */
    if (sources->are_in_folders) {
        for (size_t i = g_strv_length(above); i-- > 0;)
            if (!is_usual(above[i]))
                return g_strdup(above[i]);
    }
    *is_guess = true;
    return g_strdup(g_get_host_name());
}

/* A file that was given replaces this machine's names, but root stays root even if the file lacks it. */
static void apply_given_name(GHashTable *names, GHashTable *given, int64_t id)
{
    if (!given)
        return;
    if (proc_name_in(given, id))
        g_hash_table_insert(names, GUINT_TO_POINTER(id), g_strdup(proc_name_in(given, id)));
    else if (id != 0)
        g_hash_table_remove(names, GUINT_TO_POINTER(id));
}

void proc_sources_name(const proc_sources_t *sources, proc_list_t *list)
{
    proc_list_look_up_names(list);
    for (size_t i = 0; i < list->kinds->len; i++) {
        const struct proc_kind *kind = &g_array_index(list->kinds, struct proc_kind, i);
        apply_given_name(list->users, sources->users, kind->uid);
        apply_given_name(list->groups, sources->groups, kind->gid);
    }
}
