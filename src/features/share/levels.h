/* Numbers that put jobs in an order, with as few of them changed as can be. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Makes the levels fall strictly, from at most `top` to at least 1. 0 is no level yet. `count` is at most
 * `top`. */
void levels_mend(int64_t *levels, size_t count, int64_t top);
