#include "cli/file_systems.h"

#include <mntent.h>
#include <stdlib.h>
#include <string.h>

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
static char *type_of_mount(const char *real_path)
{
    FILE *mounts = setmntent("/proc/self/mounts", "re");
    size_t longest = 0;
    char *type = NULL;

    if (!mounts)
        return NULL;
    /* Of two mounts in one place, as an automounter leaves them, the later is on top. */
    for (const struct mntent *mount = getmntent(mounts); mount; mount = getmntent(mounts)) {
        if (!is_below(real_path, mount->mnt_dir) || strlen(mount->mnt_dir) < longest)
            continue;
        longest = strlen(mount->mnt_dir);
        g_free(type);
        type = g_strdup(mount->mnt_type);
    }
    endmntent(mounts);
    return type;
}

bool file_system_is_shared(const char *type)
{
    if (g_str_has_prefix(type, "fuse."))
        type += strlen("fuse.");
    return g_strv_contains(network_types, type);
}

char *file_system_of(const char *path)
{
    g_autofree char *real_path = realpath(path, NULL), *folder = g_path_get_dirname(path);

    if (real_path)
        return type_of_mount(real_path);
    return g_str_equal(folder, path) ? NULL : file_system_of(folder);
}
