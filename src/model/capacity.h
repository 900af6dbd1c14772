/* What a cluster has to give, whether or not its nodes are up. */
#pragma once

#include <stdint.h>

struct capacity {
    int64_t since; /* the instant from which it holds, until the next one */
    int64_t cores, nodes, gpus;
};
