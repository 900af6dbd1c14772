/*
 * The warnings about single runs that an import owes its user. They wait until the log ends, since a later
 * record may settle the doubt.
 */
#pragma once

#include "model/run.h"

typedef struct doubts doubts_t;

doubts_t *doubts_new(void);
void doubts_free(doubts_t *doubts);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(doubts_t, doubts_free)

/* Hears of a run as it is now stored under this id. */
void doubts_note(doubts_t *doubts, int64_t id, const struct run *run);

/* Adds a doubt that the run itself does not show. The words are a constant. */
void doubts_add(doubts_t *doubts, int64_t id, const struct run *run, const char *words);

/* The sentences to say, of which there are a screenful at most. It forgets them, and the caller frees them.
 */
GPtrArray *doubts_take(doubts_t *doubts);
