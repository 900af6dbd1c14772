/*
 * A list of processes as one zstd frame, for the store, the network and archives alike. The frame holds a
 * layout number, the kinds, the names of users and groups, and then the processes column by column.
 */
#pragma once

#include "model/proc.h"

#define MAX_PACKED_PROCS 262144

/* Appends the list, which must have at most MAX_PACKED_PROCS processes. */
void proc_pack(GString *out, const proc_list_t *list);

/* Returns the list, which the caller frees, or NULL for damaged bytes or an impossible process. */
proc_list_t *proc_unpack(const void *bytes, size_t length);

/* Appends any bytes as one zstd frame with a checksum. */
void append_compressed(GString *out, const void *plain, size_t length);
