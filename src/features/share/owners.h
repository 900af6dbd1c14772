/* The tree of those who share one cluster, and the settings by which they share it. */
#pragma once

#include "api/operation.h"
#include "features/share/rule.h"
#include "model/capacity.h"

typedef struct owners {
    const struct request *request;
    const char *cluster;
    struct share_rule rule;
    struct capacity capacity; /* its cores may be unknown */
    share_tree_t *tree;

    enum { BY_PROJECT, BY_GROUP, BY_USER } by;
    GHashTable *projects, *users, *stated;
    GPtrArray *by_profile;
    const char *lack; /* why some get no share, where amounts of nodes are the cause */
} owners_t;

/* The config's settings over the defaults. */
bool read_configured_rule(const config_t *config, struct share_rule *rule, GError **error);
bool read_requested_rule(const params_t *params, struct share_rule *rule, GError **error);

/* With every project, and the capacity that was in force at that time. With no cluster, the request's. */
owners_t *owners_open(const struct request *request, const char *cluster, int64_t instant, GError **error);
void owners_free(owners_t *owners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(owners_t, owners_free)

/* These give the user within the run's project, and add either if it is new. */
struct owner *owners_of_run(owners_t *owners, const struct run *run);
struct owner *owners_of_profile(owners_t *owners, int64_t profile);

/* Once all owners are known. It puts siblings in order of name. */
bool owners_give_shares(owners_t *owners, GError **error);

/* Says who has had jobs but has no share. */
void owners_note_shareless(const owners_t *owners, table_t *result);

/* Users see themselves, their projects and those above; managers see their members too. */
bool owners_may_see(const owners_t *owners, const struct owner *owner);
