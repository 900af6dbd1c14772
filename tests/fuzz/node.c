/* Each section is a file of /proc or /sys, or "sample", at which a probe and an agent read them. */
#include "fuzz.h"

#include "probe/gpu_device.h"
#include "probe/node_processes.h"
#include "probe/probe.h"
#include "probe/protocol.h"

#include <ftw.h>

#define SELF 900

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status, G_GNUC_UNUSED int kind,
                        struct FTW *position)
{
    return position->level > 0 ? remove(path) : 0;
}

static void put(const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(scratch_folder(), name, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    bool stays_inside = !strstr(name, "..");
    FILE *file = stays_inside && g_mkdir_with_parents(folder, 0700) == 0 ? fopen(path, "w") : NULL;

    if (file) {
        fprintf(file, "%s\n", text);
        fclose(file);
    }
}

static void measure(probe_t *probe)
{
    g_autoptr(sample_t) sample = probe_sample(probe);
    g_autoptr(GString) out = g_string_new(NULL);

    g_assert_cmpint(sample->millicores, >=, UNKNOWN);
    g_assert_cmpint(sample->mem_bytes, >=, UNKNOWN);
    protocol_append_sample(out, "n1", sample);
}

/* The first section names the scheduler, and its text is the job's id. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GPtrArray) sections = sections_of(data, size);
    char **words = (char **)sections->pdata;

    if (sections->len == 0 || !target_knows_scheduler(words[0]))
        return 0;
    const struct target target = { scratch_folder(), words[0], words[1], "n1", getuid(), SELF, UNKNOWN };
    g_autoptr(GArray) devices = g_array_new(FALSE, FALSE, sizeof(struct gpu_device));
    g_autoptr(probe_t) probe = NULL;
    struct node_processes *node = node_processes_new(scratch_folder(), "n1");

    for (size_t i = 2; i < sections->len; i += 2) {
        g_free(job_key_text(job_in_cgroup(words[i + 1])));
        g_free(job_key_text(job_in_title(words[i + 1])));
        g_free(job_key_text(job_in_environment(words[i + 1], "n1")));
        if (!g_str_equal(words[i], "sample")) {
            put(words[i], words[i + 1]);
            continue;
        }
        node_processes_update(node, true, g_get_real_time() / 1000);
        proc_list_free(node_processes_list_running(node, 100));
        if (probe)
            measure(probe);
        else
            probe = probe_new(&target);
    }
    node_processes_free(node);
    amdgpu_read(scratch_folder(), devices);
    nftw(scratch_folder(), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return 0;
}
