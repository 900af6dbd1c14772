#include "probe/gpu_owner.h"

#include <string.h>

/* A device, and counts of the processes on it. */
struct occupancy {
    const struct gpu_device *device;
    int64_t ours;
    int64_t others; /* known to be outside the job */
    int64_t unseen; /* hidden by hidepid, or in another PID namespace */
    int64_t our_bytes, our_permille;
    bool belongs_to_job;
};

static int64_t add_if_both_known(int64_t sum, int64_t part)
{
    return is_known(sum) && is_known(part) ? sum + part : UNKNOWN;
}

static struct occupancy occupancy_of(const struct job_processes *job, const struct gpu_device *device)
{
    struct occupancy occupancy = { .device = device };

    for (int64_t i = 0; i < device->process_count; i++) {
        const struct gpu_process *user = &device->processes[i];
        const struct process *process = job_processes_find(job, (pid_t)user->pid);
        bool is_on_node =
            job->node_by_pid && g_hash_table_contains(job->node_by_pid, GINT_TO_POINTER(user->pid));
        if (!process && !is_on_node) {
            occupancy.unseen++;
        } else if (!process || process->role != ROLE_MEMBER) {
            occupancy.others++;
        } else {
            occupancy.ours++;
            occupancy.our_bytes = add_if_both_known(occupancy.our_bytes, user->mem_bytes);
            occupancy.our_permille = add_if_both_known(occupancy.our_permille, user->util_permille);
        }
    }
    occupancy.belongs_to_job = occupancy.ours > 0;
    return occupancy;
}

static bool named_by_uuid(const char *const *names, const struct gpu_device *device)
{
    for (; *names; names++)
        if (strlen(*names) > strlen("GPU-") && !g_ascii_isdigit(**names) &&
            g_str_has_prefix(device->uuid, *names))
            return true;
    return false;
}

static bool named_by_number(const char *const *names, const struct gpu_device *device)
{
    int64_t number;

    for (; *names; names++)
        if (parse_count(*names, &number) && number == device->ordinal)
            return true;
    return false;
}

/* Four numberings of GPUs exist, so numbers are believed only if all that can be seen agrees with them. */
static bool numbers_fit(const char *const *names, const struct occupancy *all, size_t count, int64_t given)
{
    int64_t named = 0;

    for (size_t i = 0; i < count; i++) {
        bool is_named = named_by_number(names, all[i].device);
        bool only_others = !all[i].ours && all[i].others + all[i].unseen > 0;
        if (!is_known(all[i].device->ordinal))
            return false;
        if ((is_named && only_others) || (!is_named && all[i].ours > 0))
            return false;
        if (is_named)
            named++;
    }
    return named == given;
}

/* Marks the GPUs that the job was given, whether or not it has processes on them. */
static void mark_given(const struct job_processes *job, struct occupancy *all, size_t count)
{
    const struct target *target = job->target;
    g_auto(GStrv) list = g_strsplit(job->visible_gpus ? job->visible_gpus : "", ",", -1);
    const char *const *names = (const char *const *)list;

    /* A login that another job adopted sees that job's GPUs. */
    if (job->own_job == NAMES_OTHER_JOB)
        return;
    bool sees_only_its_own = (int64_t)count <= target->gpus;
    bool trust_numbers = numbers_fit(names, all, count, target->gpus);
    /* Seen from outside the job, only a GPU's processes can show that a number means another GPU. */
    for (size_t i = 0; i < count; i++)
        if (job->node_by_pid && !is_known(all[i].device->process_count))
            trust_numbers = false;
    for (size_t i = 0; i < count; i++)
        all[i].belongs_to_job |= sees_only_its_own || named_by_uuid(names, all[i].device) ||
                                 (trust_numbers && named_by_number(names, all[i].device));
}

static struct gpu_sample *describe(const struct occupancy *occupancy, bool given_a_share)
{
    const struct gpu_device *device = occupancy->device;
    struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
    bool is_listed = is_known(device->process_count);

    gpu->uuid = g_strdup(device->uuid);
    gpu->name = *device->name ? g_strdup(device->name) : NULL;
    gpu->mem_total_bytes = device->mem_total_bytes;
    /* On a GPU that is the job's alone, processes that cannot be seen are most likely its own. */
    gpu->shared = occupancy->others > 0 ||
                  (occupancy->unseen > 0 && (occupancy->ours > 0 || given_a_share)) ||
                  (given_a_share && !is_listed);
    if (is_listed)
        gpu->processes = gpu->shared ? occupancy->ours : occupancy->ours + occupancy->unseen;
    if (!gpu->shared) {
        gpu->util_permille = device->util_permille;
        gpu->mem_bytes = device->mem_bytes;
        gpu->milliwatts = device->milliwatts;
    } else if (is_listed) {
        gpu->util_permille = MIN(occupancy->our_permille, MILLI);
        gpu->mem_bytes = occupancy->our_bytes;
    }
    return gpu;
}

void gpus_attribute(const struct job_processes *job, const GArray *devices, GPtrArray *gpus)
{
    g_autofree struct occupancy *all = g_new(struct occupancy, devices->len);
    /* If all use can be seen, a GPU that was given but not found has no process of the job. */
    bool sees_all_use = job->own_job != NAMES_OTHER_JOB && (int64_t)devices->len >= job->target->gpus;

    for (size_t i = 0; i < devices->len; i++) {
        all[i] = occupancy_of(job, &g_array_index(devices, struct gpu_device, i));
        sees_all_use &= is_known(all[i].device->process_count);
    }
    mark_given(job, all, devices->len);
    for (size_t i = 0; i < devices->len; i++)
        if (all[i].belongs_to_job)
            g_ptr_array_add(gpus, describe(&all[i], job->target->shares_gpus));
    while ((int64_t)gpus->len < job->target->gpus) {
        struct gpu_sample *unfound = shape_new(&gpu_sample_shape);
        if (sees_all_use)
            unfound->processes = unfound->util_permille = unfound->mem_bytes = 0;
        g_ptr_array_add(gpus, unfound);
    }
}
