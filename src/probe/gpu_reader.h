/* Reads the GPUs in a child process, since a sick driver can hang whoever calls it beyond any signal. */
#pragma once

#include "probe/gpu_device.h"

typedef struct gpu_reader gpu_reader_t;

/* Starts the child. If that fails, so does each reading. gpu_reader_stop() kills it and frees the reader. */
gpu_reader_t *gpu_reader_start(const char *root);
void gpu_reader_stop(gpu_reader_t *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gpu_reader_t, gpu_reader_stop)

/*
 * Returns an array of struct gpu_device, which the caller frees. Fails if there are no GPUs, or if the
 * drivers take longer than `timeout_ms`.
 */
GArray *gpu_reader_read(gpu_reader_t *reader, int timeout_ms, GError **error);

/* Returns true if the child is alive but has not answered the last request. */
bool gpu_reader_is_waiting(const gpu_reader_t *reader);
