/*
 * Reads AMD GPUs through sysfs. Compute work goes through the KFD driver, whose nodes are matched to cards by
 * the minor number of their render device.
 */
#include "probe/files.h"
#include "probe/gpu_device.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#define AMD_VENDOR "0x1002"

/* sysfs shows every card, but a job's cgroup lets it open only its own. */
static bool is_hidden(const char *root, int64_t minor)
{
    g_autofree char *path = g_strdup_printf("%s/dev/dri/renderD%" PRId64, root, minor);
    int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file >= 0)
        close(file);
    return file < 0 && (errno == EPERM || errno == ENOENT);
}

/* Sets the device's ordinal, which counts KFD's GPUs, and returns KFD's id of the card, or UNKNOWN. */
static int64_t find_in_topology(const char *root, int64_t minor, struct gpu_device *device)
{
    g_autofree char *folder = g_strconcat(root, "/sys/class/kfd/kfd/topology/nodes", NULL);
    g_autoptr(GPtrArray) nodes = folder_names(folder, "");
    int64_t ordinal = 0;

    for (size_t i = 0; i < nodes->len; i++) {
        g_autofree char *properties = file_text("%s/%s/properties", folder, (char *)nodes->pdata[i]);
        int64_t id = file_number("%s/%s/gpu_id", folder, (char *)nodes->pdata[i]); /* 0 for a CPU */
        if (id <= 0)
            continue;
        if (line_number(properties, "drm_render_minor ") == minor) {
            device->ordinal = ordinal;
            return id;
        }
        ordinal++;
    }
    return UNKNOWN;
}

static void read_processes(const char *root, int64_t kfd_id, struct gpu_device *device)
{
    g_autofree char *folder = g_strconcat(root, "/sys/class/kfd/kfd/proc", NULL);
    g_autoptr(GPtrArray) pids = folder_names(folder, "");
    int64_t pid;

    if (!is_known(kfd_id) || access(folder, R_OK) != 0)
        return;
    device->process_count = 0;
    for (size_t i = 0; i < pids->len && device->process_count < MAX_GPU_PROCESSES; i++) {
        /* A process has this file for every GPU that it could use. */
        int64_t bytes = file_number("%s/%s/vram_%" PRId64, folder, (char *)pids->pdata[i], kfd_id);
        if (bytes > 0 && parse_count(pids->pdata[i], &pid))
            device->processes[device->process_count++] =
                (struct gpu_process){ .pid = pid, .mem_bytes = bytes, .util_permille = UNKNOWN };
    }
}

static int64_t read_milliwatts(const char *card)
{
    g_autofree char *folder = g_strconcat(card, "/hwmon", NULL);
    g_autoptr(GPtrArray) monitors = folder_names(folder, "hwmon");

    if (monitors->len == 0)
        return UNKNOWN;
    int64_t microwatts = file_number("%s/%s/power1_average", folder, (char *)monitors->pdata[0]);
    if (!is_known(microwatts))
        microwatts = file_number("%s/%s/power1_input", folder, (char *)monitors->pdata[0]);
    return is_known(microwatts) ? microwatts / 1000 : UNKNOWN;
}

static void name_device(const char *card, struct gpu_device *device)
{
    g_autofree char *unique = file_text("%s/unique_id", card);
    g_autofree char *product = file_text("%s/product_name", card);
    g_autofree char *uevent = file_text("%s/uevent", card);
    g_autofree char *address = line_text(uevent, "PCI_SLOT_NAME=");

    if (unique)
        g_strstrip(unique);
    if (product)
        g_strstrip(product);
    if (unique && *unique)
        g_snprintf(device->uuid, sizeof device->uuid, "GPU-%s", unique); /* as ROCm writes it */
    else
        g_snprintf(device->uuid, sizeof device->uuid, "PCI-%s", address ? address : "unknown");
    g_strlcpy(device->name, product && *product ? product : "AMD GPU", sizeof device->name);
}

/*
 * Cards can be partitioned from the MI300 on. The first partition's files then sum up all partitions, and the
 * others have no such files.
 */
static bool is_partitioned(const char *card)
{
    g_autofree char *mode = file_text("%s/current_compute_partition", card);

    return mode && strstr(mode, "PX") && !g_str_has_prefix(mode, "SPX");
}

static void read_card(const char *root, const char *card, GArray *devices)
{
    g_autofree char *vendor = file_text("%s/vendor", card);
    g_autofree char *drm = g_strconcat(card, "/drm", NULL);
    g_autoptr(GPtrArray) renderers = folder_names(drm, "renderD");
    int64_t minor = renderers->len ? line_number(renderers->pdata[0], "renderD") : UNKNOWN;
    struct gpu_device device = gpu_device_unknown();

    if (!line_after(vendor, AMD_VENDOR) || !is_known(minor) || is_hidden(root, minor))
        return;
    name_device(card, &device);
    if (!is_partitioned(card)) {
        device.util_permille = quantity_times(file_number("%s/gpu_busy_percent", card), 10);
        device.mem_bytes = file_number("%s/mem_info_vram_used", card);
        device.mem_total_bytes = file_number("%s/mem_info_vram_total", card);
        device.milliwatts = read_milliwatts(card);
        read_processes(root, find_in_topology(root, minor, &device), &device);
    }
    g_array_append_val(devices, device);
}

void amdgpu_read(const char *root, GArray *devices)
{
    g_autofree char *folder = g_strconcat(root, "/sys/class/drm", NULL);
    g_autoptr(GPtrArray) cards = folder_names(folder, "card");

    for (size_t i = 0; i < cards->len; i++) {
        g_autofree char *card = g_strconcat(folder, "/", cards->pdata[i], "/device", NULL);
        if (!strchr(cards->pdata[i], '-')) /* card0-DP-1 is a socket for a screen */
            read_card(root, card, devices);
    }
}
