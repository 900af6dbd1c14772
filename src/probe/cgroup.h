/* A job's cgroups on this node: found from the processes inside them, in v1, v2 or a mixture. */
#pragma once

#include "model/sample.h"
#include "probe/target.h"

typedef struct cgroups cgroups_t;

/* Keeps `target`, which must outlive it. */
cgroups_t *cgroups_new(const struct target *target);
void cgroups_free(cgroups_t *cgroups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cgroups_t, cgroups_free)

/*
 * Whose job a process is in, by its cgroups alone; those of our job are remembered. `hint` is what the
 * process itself says, which settles a cgroup whose name does not. Never CLAIM_MAYBE.
 */
enum claim cgroups_claim(cgroups_t *cgroups, pid_t pid, enum claim hint);

/* True once the job's CPU time and memory are both known to be counted. */
bool cgroups_are_found(const cgroups_t *cgroups);

/* True if the job's counters include the process, once the probe's own step is left out of them. */
bool cgroups_count(const cgroups_t *cgroups, pid_t pid);

/* The job's CPU time, or UNKNOWN if no cgroup counts it. `version` is set to 1 or 2. */
int64_t cgroups_cpu_us(const cgroups_t *cgroups, int *version);

/* Fills in the sample's memory, and is false if no cgroup counts it. */
bool cgroups_read_memory(const cgroups_t *cgroups, struct sample *sample, int *version);

/* Fills in the CPUs and physical cores that the job is confined to, if it is. */
void cgroups_read_cpuset(cgroups_t *cgroups, struct sample *sample);

/* The version of the hierarchy that counts memory on this machine, or 0. */
int cgroups_mounted_version(const cgroups_t *cgroups);
