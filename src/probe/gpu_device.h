/* A GPU as its driver reports it, whoever uses it. It has no pointers, so that it can cross a socket. */
#pragma once

#include "base/quantity.h"

#define MAX_GPU_PROCESSES 256

struct gpu_process {
    int64_t pid, mem_bytes, util_permille;
};

struct gpu_device {
    char uuid[96], name[96];
    int64_t ordinal; /* its number in CUDA_VISIBLE_DEVICES or the like; unknown for a MIG instance */
    int64_t util_permille, mem_bytes, mem_total_bytes, milliwatts;
    int64_t process_count; /* unknown if the driver does not tell */
    struct gpu_process processes[MAX_GPU_PROCESSES];
};

/* Returns a device of which nothing is known yet. */
static inline struct gpu_device gpu_device_unknown(void)
{
    return (struct gpu_device){
        .ordinal = UNKNOWN,
        .util_permille = UNKNOWN,
        .mem_bytes = UNKNOWN,
        .mem_total_bytes = UNKNOWN,
        .milliwatts = UNKNOWN,
        .process_count = UNKNOWN,
    };
}

typedef struct nvml nvml_t;

/*
 * Loads and starts NVIDIA's library, or returns NULL. It stays loaded until the process ends. Any call into
 * it may hang, so only the child of gpu_reader.c makes them.
 */
nvml_t *nvml_open(GError **error);

/* Appends a struct gpu_device for each NVIDIA GPU and MIG instance that this process may open. */
void nvml_read(nvml_t *nvml, GArray *devices);

/* Appends a struct gpu_device for each AMD GPU that this process may open, from sysfs below `root`. */
void amdgpu_read(const char *root, GArray *devices);
