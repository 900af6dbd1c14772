/*
 * The tree of projects, with their members, defaults, shares and limits. Projects and texts last until the
 * transaction ends. The caller frees each array that is returned, but not what is in it.
 */
#pragma once

#include "base/quantity.h"
#include "db/database.h"

/* A member of this name lets everybody in. */
#define ANYONE "*"

/* Begins a query in src/store/ with the table `below`: the names of all the projects under $1. */
#define WITH_PROJECTS_BELOW                                                                                  \
    "WITH RECURSIVE below(name) AS (SELECT name FROM projects WHERE parent = $1"                             \
    " UNION SELECT projects.name FROM projects JOIN below ON parent = below.name)"

struct project {
    const char *name;
    const char *parent, *description; /* either may be NULL */
    bool is_active;
};

/* Returns the project of just this name, or NULL if there is none or the name is NULL. */
const struct project *projects_get(store_t *store, const char *name);

/* Does the same, but falls back on the name in lower case, and then on the only project in other capitals. */
const struct project *projects_find(store_t *store, const char *name);

/* Returns the project above this one, or NULL at the top. */
const struct project *projects_parent(store_t *store, const struct project *project);

/* Returns true if `name` is `ancestor` or lies below it. */
bool projects_is_within(store_t *store, const char *name, const char *ancestor);

/* Adds or replaces a project. */
void projects_save(store_t *store, const struct project *project);

/* Returns true if there is any project. */
bool projects_exist(store_t *store);

/* Returns the names of all projects, in order. */
GPtrArray *projects_names(store_t *store);

/* Returns the names of the projects that have the user, or ANYONE, as a member, in order. */
GPtrArray *projects_of_user(store_t *store, const char *user);

/* Returns the project's members, or only its managers, in order. */
GPtrArray *projects_people(store_t *store, const char *project, bool managers);

/* Returns the members whom an administrator has named, and not just a manager, in order. */
GPtrArray *projects_confirmed_members(store_t *store, const char *project);

/* Notes that only a manager has named this member. projects_set_role() takes that back. */
void projects_mark_unconfirmed(store_t *store, const char *project, const char *user);

/* Returns whose default the project is, each as USER or USER@CLUSTER, in order. */
GPtrArray *projects_default_for(store_t *store, const char *project);

/* Returns the project's shares, each as N or CLUSTER=N, in order of cluster. */
GPtrArray *projects_shares(store_t *store, const char *project);

/* Stores hold these numbers. */
enum role { ROLE_NONE, ROLE_MEMBER, ROLE_MANAGER };

/* Returns the higher of the user's role and that of ANYONE, in just this project. */
enum role projects_role(store_t *store, const char *project, const char *user);

/* Returns true if the user is a manager of any project. */
bool projects_have_manager(store_t *store, const char *user);

/* Sets the user's role. ROLE_NONE removes the user, who then no longer has the project as a default. */
void projects_set_role(store_t *store, const char *project, const char *user, enum role role);

/* Forgets all that has been read, which ends the life of each struct project. A rename calls this. */
void projects_forget(store_t *store);

/* Forgets the default projects that have been read. Another file that changes their table calls this. */
void projects_forget_defaults(store_t *store);

/* In the next four, a NULL cluster stands for all that have no setting of their own. */

/* Returns the user's default project on the cluster, or NULL. */
const char *projects_default(store_t *store, const char *user, const char *cluster);

/* Sets the user's default project on the cluster. */
void projects_set_default(store_t *store, const char *user, const char *cluster, const char *project);

/* Returns the project's share of the cluster, or NULL. */
const char *projects_share(store_t *store, const char *project, const char *cluster);

/* Sets the project's share of the cluster, or with NULL removes it. */
void projects_set_share(store_t *store, const char *project, const char *cluster, const char *share);

struct limit {
    const char *project, *user; /* either may be NULL */
    const char *name, *value;
    const char *set_in; /* the highest project above it that its setter manages; NULL for an administrator */
};

/* Sets a limit, or removes it if its value is NULL. */
void limits_set(store_t *store, const struct limit *limit);

/* Returns an array of struct limit: those of just that project, or with NULL of none, that bind the user. */
GArray *limits_binding(store_t *store, const char *project, const char *user);

/* Returns an array of struct limit: those that name the user, in any project or none. */
GArray *limits_of_user(store_t *store, const char *user);

/* Returns an array of every struct limit, in order of project, user and name. */
GArray *limits_all(store_t *store);
