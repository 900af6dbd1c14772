/* This machine's users and groups, as its name service knows them. Any thread may ask. */
#pragma once

#include "base/quantity.h"

/* Returns the name of the user with this id, or NULL if there is none. The caller frees it. */
char *user_name_of(int64_t uid);

/* Returns the name of the group with this id, or NULL if there is none. The caller frees it. */
char *group_name_of(int64_t gid);

/* Returns the id of the user with this name, or UNKNOWN if there is none. */
int64_t user_id_of(const char *user);

/* Returns the person's name as valid UTF-8, or NULL if the user has none. The caller frees it. */
char *user_full_name_of(const char *user);

/* Does the same for the comment field of a user's entry, without any room, telephone or address there. */
char *full_name_in_gecos(const char *gecos);

/* Returns the id of the user's own group, or UNKNOWN if there is no such user. */
int64_t user_group_id(const char *user);

/* Returns true if the group is the user's own, or lists the user as a member. */
bool user_is_in_group(const char *user, const char *group);

/* Returns true if there is a group of this name. */
bool group_exists(const char *group);
