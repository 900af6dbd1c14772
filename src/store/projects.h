/* The tree of projects, with members, defaults, shares and limits. Texts last until the transaction ends. */
#pragma once

#include "base/quantity.h"
#include "store/store.h"

/* A member of this name lets everybody in. */
#define ANYONE "*"

struct project {
    const char *name, *parent, *description;
    bool is_active;
};

/* NULL if there is none. */
const struct project *projects_get(store_t *store, const char *name);

/* The one of just this name; else the one that has it in lower case; else the only one in other capitals. */
const struct project *projects_find(store_t *store, const char *name);

const struct project *projects_parent(store_t *store, const struct project *project);

/* True if `name` is `ancestor` or lies below it. */
bool projects_is_within(store_t *store, const char *name, const char *ancestor);

void projects_save(store_t *store, const struct project *project);

/* These give an array of texts, in order. */
GPtrArray *projects_names(store_t *store);
GPtrArray *projects_of_user(store_t *store, const char *user);
GPtrArray *projects_people(store_t *store, const char *project, bool managers);
GPtrArray *projects_default_for(store_t *store, const char *project); /* user or user@cluster */
GPtrArray *projects_shares(store_t *store, const char *project);      /* N or cluster=N */

enum role { ROLE_NONE, ROLE_MEMBER, ROLE_MANAGER };

enum role projects_role(store_t *store, const char *project, const char *user);
void projects_set_role(store_t *store, const char *project, const char *user, enum role role);

/* A NULL cluster stands for all that have no setting of their own. */
const char *projects_default(store_t *store, const char *user, const char *cluster);
void projects_set_default(store_t *store, const char *user, const char *cluster, const char *project);
const char *projects_share(store_t *store, const char *project, const char *cluster);

/* A NULL share removes it. */
void projects_set_share(store_t *store, const char *project, const char *cluster, const char *share);

struct limit {
    const char *project, *user; /* either may be NULL */
    const char *name, *value;
};

/* A NULL value removes it. */
void limits_set(store_t *store, const struct limit *limit);

/* An array of struct limit: those of just that project (NULL: of none) that bind the user; or all. */
GArray *limits_binding(store_t *store, const char *project, const char *user);
GArray *limits_all(store_t *store);
