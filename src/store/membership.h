/*
 * What `project apply` and `project import` must know beside the projects and their members: who was removed,
 * where each project and member came from, and which of a scheduler's accounts corehour has made. Texts last
 * until the transaction ends.
 */
#pragma once

#include "db/database.h"

/* Notes that the user has been taken out of the project. */
void membership_note_removal(store_t *store, const char *project, const char *user);

/* Forgets that, since the user is a member again. */
void membership_forget_removal(store_t *store, const char *project, const char *user);

/* Returns true if the user has been taken out of the project. Slurm's dump has names in lower case. */
bool membership_was_removed(store_t *store, const char *project, const char *user, bool in_any_case);

/* Returns true if the project lists the user by name, and not only as one of ANYONE. */
bool membership_is_listed(store_t *store, const char *project, const char *user);

/* Sets the cluster whose dump the member came from. NULL is for one who was named in corehour. */
void membership_set_source(store_t *store, const char *project, const char *user, const char *cluster);

struct membership {
    const char *project, *user;
    const char *cluster; /* whose dump it came from, or NULL */
    bool is_removed;
    bool is_by_manager; /* a manager added the user, and no administrator has named them since */
};

/* Returns a struct membership for each present and each removed member. The caller frees the array. */
GArray *memberships_all(store_t *store);

/* The limits of their own that a user had in the project's account, as a text for people. */
struct former_limits {
    const char *project, *user, *limits;
};

/* Keeps what the user has on the cluster as they are removed there. NULL is for no limits. */
void membership_set_former_limits(store_t *store, const char *cluster, struct former_limits former);

/* Returns the cluster's struct former_limits. The caller frees the array. */
GArray *membership_former_limits(store_t *store, const char *cluster);

struct project_origin {
    const char *cluster; /* whose dump made the project, or NULL */
    bool is_by_manager;  /* a manager chose its name, and no administrator has vouched for that */
    bool is_placed;      /* its parent was given in corehour, and not by a dump */
};

/* Returns all zeros if there is no such project. */
struct project_origin membership_origin(store_t *store, const char *project);
void membership_set_origin(store_t *store, const char *project, struct project_origin origin);

/* Notes that a manager has made the project, so that its name gives it no account that exists already. */
void membership_mark_by_manager(store_t *store, const char *project);

/* Returns true if corehour has made the project's account on the cluster, or with NULL on any. */
bool membership_made_account(store_t *store, const char *cluster, const char *project);
void membership_set_made_account(store_t *store, const char *cluster, const char *project, bool is_made);
