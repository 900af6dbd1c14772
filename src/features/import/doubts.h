/*
 * An import's warnings about single runs. They wait until the log ends, since a later record may settle the
 * doubt.
 */
#pragma once

#include "model/run.h"

typedef struct doubts doubts_t;

/* Returns an empty list. Free it with doubts_free(). */
doubts_t *doubts_new(void);
void doubts_free(doubts_t *doubts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(doubts_t, doubts_free)

/* Looks at a run as it is now stored under this id, and adds or withdraws the doubt about it. */
void doubts_note(doubts_t *doubts, int64_t id, const struct run *run);

/* Adds a doubt that the run itself does not show. `words` is not copied, so it must be a constant. */
void doubts_add(doubts_t *doubts, int64_t id, const struct run *run, const char *words);

/* Empties the list, and returns its sentences, a screenful at most. The caller unrefs the array. */
GPtrArray *doubts_take(doubts_t *doubts);
