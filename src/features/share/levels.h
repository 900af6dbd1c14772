/* Gives the jobs of an order falling numbers, while changing as few of their old numbers as can be. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/*
 * Changes the levels so that they fall strictly, from at most `top` to at least 1. A level of 0 means that
 * the job has none yet. `count` must not exceed `top`.
 */
void levels_mend(int64_t *levels, size_t count, int64_t top);
