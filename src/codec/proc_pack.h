/* A list of processes as compressed bytes, for the store, the network and archives alike. */
#pragma once

#include "model/proc.h"

#define MAX_PACKED_PROCS 262144

/* Appends. The list has at most MAX_PACKED_PROCS. */
void proc_pack(GString *out, const proc_list_t *list);

/* NULL if the bytes are damaged or hold an impossible process. */
proc_list_t *proc_unpack(const void *bytes, size_t length);

/* As one zstd frame with a checksum. */
void append_compressed(GString *out, const void *plain, size_t length);
