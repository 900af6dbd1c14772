/*
 * Keeps the records of `corehour run` that cannot be stored at once. They wait in their owner's data folder,
 * one file each.
 */
#pragma once

#include "cli/command.h"

/*
 * Returns true if records must not be stored from here: in a scheduler's job, when the store is a file that
 * other nodes may be writing to as well.
 */
bool unstored_must_wait(const struct invocation *call);

/* Saves the parameters of "run-record" that the call's options hold, for the same store or server later. */
MUST_CHECK bool unstored_keep(const struct invocation *call, GError **error);

/*
 * Stores the records that wait for the call's store or server. Those that cannot be stored yet stay, and
 * nothing is printed.
 */
void unstored_deliver(const struct invocation *call);
