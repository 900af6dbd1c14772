/* How a scheduler's job scripts ask for things, so that advice can give the line to put there. */
#pragma once

#include <stdbool.h>

/* What a request for memory covers. */
enum memory_scope { MEMORY_PER_NODE, MEMORY_PER_JOB, MEMORY_PER_CORE };

struct directives {
    /* Each is a line with one %s for the amount, or NULL if scripts cannot ask for that. */
    const char *nodes, *cores, *memory, *time, *gpus;
    enum memory_scope memory_scope;
    bool sizes_end_in_b;     /* 4GB, and not 4G */
    bool times_omit_seconds; /* 1:30, and not 1:30:00 */
};
