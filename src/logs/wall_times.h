/* Turns a record's local times into instants, using the rest of the record where the clocks went back. */
#pragma once

#include "logs/reading.h"

/*
 * Reads a time as Slurm writes it. One with no zone is left as a wall time, and its bit is set in `walls`.
 * `field` is its place in record->numbers.
 */
bool wall_times_parse(const char *text, struct run *record, size_t field, uint64_t *walls);

/* `last_end` is the end of the record before in a log that is written in order, else UNKNOWN. */
void wall_times_settle(reading_t *reading, struct run *record, uint64_t walls, int64_t last_end);
