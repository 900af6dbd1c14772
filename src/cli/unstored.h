/* Records of `corehour run` that could not be stored at once wait in their owner's data folder, a file each.
 */
#pragma once

#include "cli/command.h"

/* True in a scheduler's job whose store is a file that other nodes may be writing to as well. */
bool unstored_must_wait(const struct invocation *call);

/* Keeps the parameters of "run-record" that the options hold, for the same store or server. */
bool unstored_keep(const struct invocation *call, GError **error);

/* Stores those that wait. What cannot be stored yet stays, without a word. */
void unstored_deliver(const struct invocation *call);
