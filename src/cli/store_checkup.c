#include "cli/store_checkup.h"

#include "cli/call.h"
#include "ops/arguments.h"

#include <mntent.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As the kernel's list of mounts names them, less any "fuse." in front. */
static const char *const network_types[] = {
    "nfs", "nfs4",  "lustre", "gpfs",    "beegfs",    "fhgfs",    "ceph",   "ceph-fuse", "cifs", "smb3",
    "afs", "panfs", "9p",     "wekafs",  "glusterfs", "orangefs", "pvfs2",  "daos",      "gfs2", "ocfs2",
    "dvs", "cvfs",  "sshfs",  "quobyte", "juicefs",   "s3fs",     "rclone", "virtiofs",  NULL,
};

static bool is_below(const char *path, const char *folder)
{
    size_t length = g_str_equal(folder, "/") ? 0 : strlen(folder);

    return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

/* statfs() would not do, since it gives one number for all file systems that are served through FUSE. */
static char *file_system_of(const char *real_path)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    size_t longest = 0;
    char *type = NULL;

    if (!mounts)
        return NULL;
    /* Of two mounts in one place, as an automounter leaves them, the later is on top. */
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if (!is_below(real_path, mount->mnt_dir) || strlen(mount->mnt_dir) < longest)
            continue;
        longest = strlen(mount->mnt_dir);
        g_free(type);
        type = g_strdup(mount->mnt_type);
    }
    endmntent(mounts);
    return type;
}

static bool is_on_network(const char *type)
{
    return g_strv_contains(network_types, g_str_has_prefix(type, "fuse.") ? type + strlen("fuse.") : type);
}

static void add_line(table_t *table, const char *status, const char *detail)
{
    ADD_ROW(table, value_text("store"), value_text(status), value_text(detail));
}

static void check_place(const char *path, table_t *table)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *real_path = realpath(access(path, F_OK) == 0 ? path : folder, NULL);
    g_autofree char *type = real_path ? file_system_of(real_path) : NULL;

    if (!type)
        return;
    g_autofree char *detail =
        g_strdup_printf(is_on_network(type) ? "%s is on a network file system (%s), where SQLite can be "
                                              "damaged; keep it on a local disk, or use PostgreSQL"
                                            : "%s is on a local file system (%s)",
                        path, type);
    add_line(table, is_on_network(type) ? "warning" : "ok", detail);
}

static void check_opening(const char *path, table_t *table)
{
    g_autoptr(GError) failure = NULL;

    store_close(store_open(path, false, &failure));
    if (failure)
        add_line(table, "failed", failure->message);
}

void store_checkup(const struct invocation *call, table_t *table)
{
    g_autofree char *path = call_store_path(call);

    if (!store_is_address(path))
        check_place(path, table);
    /* Others than its owner go through the server, and are not meant to open it. */
    if (store_is_address(path) ? !call_sends_to_server(call) : access(path, W_OK) == 0)
        check_opening(path, table);
}
