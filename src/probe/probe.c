#include "probe/probe.h"

#include "base/calendar.h"
#include "probe/files.h"
#include "probe/gpu_owner.h"

#include <time.h>

#define BUSIEST_PROCESSES 5
#define FIRST_GPU_TIMEOUT_MS 2000 /* a driver that is not kept loaded takes its time to start */
#define GPU_TIMEOUT_MS 500

int64_t probe_clock_ms(void)
{
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000;
}

int64_t probe_clock_under(const char *root)
{
    g_autofree char *uptime = *root ? file_text("%s/proc/uptime", root) : NULL;
    const char *cursor = uptime;
    int64_t now_ms;

    if (cursor && scan_scaled(&cursor, 1000, &now_ms) && now_ms < LAST_TIME * 1000)
        return now_ms;
    return probe_clock_ms();
}

static int64_t microseconds(const probe_t *probe, int64_t ticks)
{
    return ticks * (G_USEC_PER_SEC / probe->job_processes->ticks_per_second);
}

/* Returns the CPU time since the previous reading. `version` is that of the cgroup that gave it, or 0. */
static int64_t read_counters(probe_t *probe, int *version)
{
    int64_t before_us = probe->cgroup_us;

    job_processes_update(probe->job_processes, probe_clock_under(probe->target.root));
    /* The clock is read again next to the counters, since finding the processes can take a while. */
    probe->read_ms = probe_clock_under(probe->target.root);
    meter_counters(&probe->meter, probe->job_processes, probe->read_ms);
    int64_t total_us = cgroups_cpu_us(probe->job_processes->cgroups, version);
    probe->cgroup_us =
        is_known(total_us) ? MAX(0, total_us - microseconds(probe, probe->meter.charged_ticks)) : UNKNOWN;
    if (is_known(probe->cgroup_us) && is_known(before_us))
        return MAX(0, probe->cgroup_us - before_us);
    if (is_known(probe->cgroup_us) && probe->job_processes->node_by_pid && !probe->has_sampled)
        return 0;
    *version = 0;
    return microseconds(probe, probe->meter.recent[COUNTER_TICKS]);
}

probe_t *probe_new(const struct target *target)
{
    probe_t *probe = g_new(probe_t, 1);
    int version;

    *probe = (probe_t){ .target = *target, .cgroup_us = UNKNOWN };
    if (target->gpus != 0)
        probe->gpus = gpu_reader_start(target->root);
    probe->job_processes = job_processes_new(&probe->target);
    read_counters(probe, &version);
    meter_memory(&probe->meter, probe->job_processes, false, probe->read_ms);
    return probe;
}

probe_t *probe_new_for_agent(const struct target *target, GHashTable *node_by_pid)
{
    probe_t *probe = g_new(probe_t, 1);

    *probe = (probe_t){ .target = *target, .cgroup_us = UNKNOWN };
    probe->job_processes = job_processes_new(&probe->target);
    probe->job_processes->node_by_pid = node_by_pid;
    return probe;
}

void probe_free(probe_t *probe)
{
    if (!probe)
        return;
    gpu_reader_stop(probe->gpus);
    job_processes_free(probe->job_processes);
    g_free(probe);
}

static int by_load(const void *left, const void *right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;

    if (a->new_ticks != b->new_ticks)
        return compare_integers(b->new_ticks, a->new_ticks);
    return compare_integers(b->private_bytes, a->private_bytes);
}

static void list_busiest(const probe_t *probe, int64_t span_ms, struct sample *sample)
{
    g_autoptr(GPtrArray) members = g_ptr_array_new();

    for (size_t i = 0; i < probe->job_processes->followed->len; i++) {
        struct process *process = probe->job_processes->followed->pdata[i];
        if (process->role == ROLE_MEMBER && !process->stat.is_zombie)
            g_ptr_array_add(members, process);
    }
    g_ptr_array_sort(members, by_load);
    for (size_t i = 0; i < MIN(members->len, BUSIEST_PROCESSES); i++) {
        const struct process *process = members->pdata[i];
        struct process_sample *busy = shape_new(&process_sample_shape);
        *busy = (struct process_sample){
            .command = g_strdup(process->stat.command),
            .pid = process->pid,
            .threads = process->stat.threads,
            .millicores = microseconds(probe, process->new_ticks) / span_ms,
            .mem_bytes = process->private_bytes,
        };
        g_ptr_array_add(sample->busiest, busy);
    }
}

/* Fills in the sample's memory, and returns the version of the cgroup that gave it, or 0 for /proc. */
static int read_memory(probe_t *probe, struct sample *sample)
{
    int version = 0;
    bool from_cgroup = cgroups_read_memory(probe->job_processes->cgroups, sample, &version);

    meter_memory(&probe->meter, probe->job_processes, !from_cgroup, probe->read_ms);
    sample->mem_bytes =
        from_cgroup ? MAX(0, sample->mem_bytes - probe->meter.charged_bytes) : probe->meter.member_bytes;
    return version;
}

static void read_gpus(probe_t *probe, struct sample *sample)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) devices =
        gpu_reader_read(probe->gpus, probe->has_sampled ? GPU_TIMEOUT_MS : FIRST_GPU_TIMEOUT_MS, &error);

    if (devices)
        gpus_attribute(probe->job_processes, devices, sample->gpus);
    else if (probe->target.gpus > 0)
        sample->gpu_problem = g_strdup(error->message);
}

static char *name_source(int cpu_version, int memory_version)
{
    if (!cpu_version && !memory_version)
        return g_strdup("proc");
    return g_strdup_printf("cgroup%d%s", memory_version ? memory_version : cpu_version,
                           cpu_version && memory_version ? "" : "+proc");
}

struct sample *probe_sample(probe_t *probe)
{
    struct sample *sample = shape_new(&sample_shape);
    const struct meter *meter = &probe->meter;
    int64_t before_ms = probe->read_ms;
    int cpu_version;
    int64_t used_us = read_counters(probe, &cpu_version);
    int64_t span_ms = MAX(1, probe->read_ms - before_ms);

    sample->millicores = used_us / span_ms;
    probe->cpu_us =
        MAX(probe->cpu_us, cpu_version ? probe->cgroup_us : microseconds(probe, meter->member_ticks));
    sample->cpu_ms = probe->cpu_us / 1000;
    sample->oldest_ms = meter->oldest_ms;
    sample->stray_millicores = microseconds(probe, meter->stray_ticks) / span_ms;
    sample->read_rate = meter->recent[COUNTER_READ] * 1000 / span_ms;
    sample->write_rate = meter->recent[COUNTER_WRITTEN] * 1000 / span_ms;
    sample->processes = meter->members;
    int memory_version = read_memory(probe, sample);
    sample->source = name_source(cpu_version, memory_version);
    cgroups_read_cpuset(probe->job_processes->cgroups, sample);
    list_busiest(probe, span_ms, sample);
    if (probe->gpus)
        read_gpus(probe, sample);
    probe->has_sampled = true;
    return sample;
}

struct sample *probe_sample_for_agent(probe_t *probe, size_t other_jobs)
{
    bool is_first = !probe->has_sampled;

    probe->meter.peers = (int64_t)other_jobs;
    struct sample *sample = probe_sample(probe);
    if (is_first)
        sample->millicores = sample->read_rate = sample->write_rate = UNKNOWN;
    sample->stray_millicores = UNKNOWN;
    return sample;
}
