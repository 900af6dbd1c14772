/* The sums of some runs as bytes. Only the table `days` has this form, and a migration makes that afresh. */
#pragma once

#include "base/bytes.h"
#include "model/tally.h"

/* The room that writing a tally needs. */
#define LONGEST_TALLY ((size_t)(SUM_COUNT + 1) * LONGEST_NUMBER)

/*
 * Writes a bit mask of the sums that need room, the length of each less one in half a byte, and then those
 * sums with their lowest bytes first. That is read twice as fast as varints. Returns the end of what it
 * wrote.
 */
char *put_tally(char *out, const struct tally *tally);

/* Reads what put_tally() wrote. */
void bytes_read_tally(struct byte_reader *reader, struct tally *tally);
