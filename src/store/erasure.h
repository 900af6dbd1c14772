/* Replaces a person by a pseudonym everywhere in a store. No amount, line or sum changes. */
#pragma once

#include "store/erasure_survey.h"

/* Erases the person of a survey that this transaction has made. The pseudonym lasts as long as the process.
 */
const char *erase_person(store_t *store, const survey_t *survey);

/* Replaces a name in the texts in which its erasure left it. The survey is of its pseudonym. */
void erase_word(store_t *store, const survey_t *survey, const char *name);

/* Frees an erased name, and the person's numbers, group and project, for somebody new. */
void erasure_free_name(store_t *store, const char *name, const char *pseudonym);

/* Returns true if erasure_purge() can clear the engine's files. On PostgreSQL that is its administrator's
 * work. */
bool erasure_can_purge(const store_t *store);

/* Rewrites the store's file and empties its log, so that no replaced bytes linger. Call it outside
 * transactions. */
MUST_CHECK bool erasure_purge(store_t *store, GError **error);
