#include "support/fake_node.h"

#include <ftw.h>
#include <stdio.h>

char *root;
static int seconds;

void put(const char *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *path = g_strconcat(root, name, NULL), *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0700);
    /* In place, as the kernel's files change, since the probe keeps some open. */
    FILE *file = fopen(path, "w");
    fputs(text, file);
    fclose(file);
}

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

void remove_tree(const char *path)
{
    nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void pass_a_second(void)
{
    g_autofree char *uptime = g_strdup_printf("%d.00 0.00\n", ++seconds);

    put(uptime, "/proc/uptime");
}

void begin(const char *mounts)
{
    if (root)
        remove_tree(root);
    g_free(root);
    root = g_dir_make_tmp("corehour-XXXXXX", NULL);
    seconds = 999;
    pass_a_second();
    put(mounts, "/proc/self/mountinfo");
}

void set_stat(int pid, const char *name, int parent, int ticks, int children_ticks)
{
    g_autofree char *stat = g_strdup_printf("%d (%s) S %d 1 1 0 -1 0 0 0 0 0 %d 0 %d 0 20 0 1 0 %d 0 10 0\n",
                                            pid, name, parent, ticks, children_ticks, pid);

    put(stat, "/proc/%d/stat", pid);
}

void set_owner(int pid, int uid)
{
    g_autofree char *status = g_strdup_printf("Uid:\t%d\t0\t0\t0\nGid:\t100\t0\t0\t0\nRssAnon:\t    1024 "
                                              "kB\nRssFile:\t 9000 kB\nRssShmem:\t 0 kB\n",
                                              uid);

    put(status, "/proc/%d/status", pid);
}

void add_process(int pid, const char *name, int parent, const char *cgroup, const char *environment)
{
    set_stat(pid, name, parent, 0, 0);
    put(cgroup, "/proc/%d/cgroup", pid);
    put(environment, "/proc/%d/environ", pid);
    set_owner(pid, OWNER);
}

void end_process(int pid)
{
    g_autofree char *path = g_strdup_printf("%s/proc/%d", root, pid);

    put("", "/proc/%d/stat", pid);
    remove_tree(path);
}

void set_v2(const char *cgroup, int64_t cpu_ms, int64_t anonymous_mib)
{
    g_autofree char *cpu = g_strdup_printf("usage_usec %" G_GINT64_FORMAT "\nuser_usec 1\n", cpu_ms * 1000);
    g_autofree char *memory =
        g_strdup_printf("anon %" G_GINT64_FORMAT "\nfile 0\nshmem 0\n", anonymous_mib * MIB);

    put(cpu, "/sys/fs/cgroup%s/cpu.stat", cgroup);
    put(memory, "/sys/fs/cgroup%s/memory.stat", cgroup);
}

void add_amd_card(int card, int minor, int kfd_node, const char *id, const char *busy)
{
    g_autofree char *properties = g_strdup_printf("simd_count 416\ndrm_render_minor %d\n", minor);

    put("0x1002\n", "/sys/class/drm/card%d/device/vendor", card);
    put(id, "/sys/class/drm/card%d/device/unique_id", card);
    put(busy, "/sys/class/drm/card%d/device/gpu_busy_percent", card);
    put("4096\n", "/sys/class/drm/card%d/device/mem_info_vram_used", card);
    put("250000000\n", "/sys/class/drm/card%d/device/hwmon/hwmon3/power1_input", card);
    put("", "/sys/class/drm/card%d/device/drm/renderD%d/dev", card, minor);
    put("", "/dev/dri/renderD%d", minor);
    put(id, "/sys/class/kfd/kfd/topology/nodes/%d/gpu_id", kfd_node);
    put(properties, "/sys/class/kfd/kfd/topology/nodes/%d/properties", kfd_node);
}
