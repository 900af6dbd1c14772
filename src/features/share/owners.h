/* The tree of those who share one cluster, and the settings by which they share it. */
#pragma once

#include "api/operation.h"
#include "features/share/rule.h"
#include "model/capacity.h"

/* --cluster, --capacity, --half-life, --horizon, --floor, --by and --share, which owners_open() reads. */
extern const struct parameter share_parameters[];

typedef struct owners {
    const struct request *request;
    const char *cluster;
    struct share_rule rule;
    struct capacity capacity; /* its cores may be unknown */
    share_tree_t *tree;

    enum { BY_PROJECT, BY_GROUP, BY_USER } by; /* who owns shares */
    GHashTable *projects;                      /* name to struct owner */
    GHashTable *users;                         /* a set of struct owner, by name and parent */
    GHashTable *stated;                        /* name to the text of the share that --share gives it */
    GPtrArray *by_profile;                     /* struct owner; NULL until it is asked for */
    const char *shareless_reason; /* why some get no share, where shares in nodes are the cause */
} owners_t;

/* Sets the rule to the defaults, and then to what the config says. */
MUST_CHECK bool read_configured_rule(const config_t *config, struct share_rule *rule, GError **error);

/* Changes what the parameters say of the rule. */
MUST_CHECK bool read_requested_rule(const params_t *params, struct share_rule *rule, GError **error);

/*
 * Returns a tree of every project, with the capacity that was in force at the instant, or NULL on failure. If
 * `cluster` is NULL, it is the request's, which must be in use. Free it with owners_free().
 */
owners_t *owners_open(const struct request *request, const char *cluster, int64_t instant, GError **error);
void owners_free(owners_t *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owners_t, owners_free)

/* Returns the run's user within the run's project, and adds either to the tree if it is new. */
struct owner *owners_of_run(owners_t *owners, const struct run *run);

/* Does the same for the runs of a stored profile. */
struct owner *owners_of_profile(owners_t *owners, int64_t profile);

/* Gives every owner its share, and puts siblings in order of name. Call it once all owners are known. */
MUST_CHECK bool owners_give_shares(owners_t *owners, GError **error);

/* Adds a note that names those who have had jobs but have no share, if there are any. */
void owners_note_shareless(const owners_t *owners, table_t *result);

/*
 * Returns true if the caller may see the owner's figures. Users see themselves, their projects and the
 * projects above those. Managers see their members too.
 */
bool owners_may_see(const owners_t *owners, const struct owner *owner);
