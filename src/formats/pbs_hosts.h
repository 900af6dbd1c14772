/* What a PBS job was given, from the lists of where it ran. */
#pragma once

#include "core/quantity.h"
#include "formats/host_names.h"

/* Counts the slots in "n1/0+n1/1", "n1/0-27" or "n1/0*13". UNKNOWN if it is not such a list. */
int64_t pbs_count_slots(const char *exec_host, struct host_names *names);

/* Sums a resource over "(n1:ncpus=2:mem=1gb+n1[1]:ncpus=1)+(n2:ncpus=1)". UNKNOWN if none names it. */
int64_t pbs_sum_vnodes(const char *exec_vnode, const char *resource);

/* The GPUs in Torque's "2:ppn=4:gpus=1+n7:gpus=2". */
int64_t pbs_count_asked_gpus(const char *nodes);
