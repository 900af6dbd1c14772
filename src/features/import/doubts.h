/*
 * An import's warnings about single runs. They wait until the log ends, since a later record may settle the
 * doubt.
 */
#pragma once

#include "model/run.h"

/* Returns an empty set of doubts, by the ids of their runs. The caller unrefs it. */
GHashTable *doubts_new(void);

/* Looks at a run as it is now stored under this id, and adds or withdraws the doubt about it. */
void doubts_note(GHashTable *doubts, int64_t id, const struct run *run);

/* Adds a doubt that the run itself does not show. `words` is not copied, so it must be a constant. */
void doubts_add(GHashTable *doubts, int64_t id, const struct run *run, const char *words);

/* Empties the set, and returns its sentences, a screenful at most. The caller unrefs the array. */
GPtrArray *doubts_take(GHashTable *doubts);
