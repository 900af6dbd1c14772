/* Giving all that a store has of a user or a project to another name. */
#pragma once

#include "store/renames.h"

/* Returns true if the store has any run or setting of the user with this present name. */
bool user_has_runs_or_settings(store_t *store, const char *name);

/* Does the same, but also looks through the journal and the processes. */
bool user_is_stored(store_t *store, const char *name);

/* Returns true if there is such a project, or any run names one so. */
bool project_is_stored(store_t *store, const char *name);

/* Fails with ERROR_CONFLICT if two users have settings that would clash in a merge. */
MUST_CHECK bool user_check_merge(store_t *store, const char *old_name, const char *new_name, GError **error);

/* Renames a user, or merges one into another. With a pseudonym, their commands lose their texts too. */
void user_move(store_t *store, const char *old_name, const char *new_name);

/* Revokes a user's tokens, sign-in links and sessions, and returns how many there were. */
int64_t user_revoke_tokens(store_t *store, const char *user);

/* Renames a project. Unless the old name is only in runs, there must be no project of the new one. */
void project_move(store_t *store, const char *old_name, const char *new_name);

/* Puts the stored profiles through present_names_of_run(). The two functions above do that themselves. */
void profiles_follow_renames(store_t *store);
