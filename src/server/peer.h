/* Who is at the other end of a Unix socket, and what they may do. */
#pragma once

#include "ops/operation.h"

/* The name is interned. False if the kernel does not say. */
bool peer_identify(int descriptor, const config_t *config, struct caller *caller);
