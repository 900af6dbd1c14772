/* Reads the GPUs in a child process, since a sick driver can hang whoever calls it beyond any signal. */
#pragma once

#include "probe/gpu_device.h"

typedef struct gpu_reader gpu_reader_t;

gpu_reader_t *gpu_reader_start(const char *root);
void gpu_reader_stop(gpu_reader_t *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gpu_reader_t, gpu_reader_stop)

/* An array of struct gpu_device. Fails if there are none, or the drivers take longer than `timeout_ms`. */
GArray *gpu_reader_read(gpu_reader_t *reader, int timeout_ms, GError **error);

/* True if the last reading was never answered. */
bool gpu_reader_is_waiting(const gpu_reader_t *reader);
