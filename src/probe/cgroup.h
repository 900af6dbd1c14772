/*
 * Finds a job's cgroups on this node from the processes inside them, and reads their counters. The node may
 * have cgroup v1, v2 or a mixture.
 */
#pragma once

#include "model/sample.h"
#include "probe/target.h"

typedef struct cgroups cgroups_t;

/* Reads where the hierarchies are mounted. `target` must outlive the result, which the caller frees. */
cgroups_t *cgroups_new(const struct target *target);
void cgroups_free(cgroups_t *cgroups);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cgroups_t, cgroups_free)

/*
 * Returns whose job a process is in, by its cgroups alone, and remembers the cgroups of our job. `hint` is
 * what the process itself says, which decides where a cgroup's name does not. So the result is never
 * NAMES_SOME_JOB.
 */
enum named_job cgroups_find_job(cgroups_t *cgroups, pid_t pid, enum named_job hint);

/* Returns true once cgroups have been found that count both the job's CPU time and its memory. */
bool cgroups_are_found(const cgroups_t *cgroups);

/* Returns true if the job's counters include the process. The probe's own step is left out of them. */
bool cgroups_count(const cgroups_t *cgroups, pid_t pid);

/* Returns the job's CPU time, or UNKNOWN if no cgroup counts it. Sets `version` to 1 or 2. */
int64_t cgroups_cpu_us(const cgroups_t *cgroups, int *version);

/* Fills in the sample's memory and sets `version`, or returns false if no cgroup counts memory. */
bool cgroups_read_memory(const cgroups_t *cgroups, struct sample *sample, int *version);

/* Fills in how many CPUs and physical cores the job is confined to, if it is confined. */
void cgroups_read_cpuset(cgroups_t *cgroups, struct sample *sample);

/* Returns the version of the hierarchy that counts memory on this machine, or 0 if there is none. */
int cgroups_mounted_version(const cgroups_t *cgroups);
