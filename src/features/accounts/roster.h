/*
 * What corehour wants of one cluster's accounts, as the operation "project-roster" gives it. All names here
 * are interned.
 */
#pragma once

#include "base/error.h"
#include "base/table.h"

/* The columns of "project-roster". */
enum roster_cell {
    ROSTER_KIND,
    ROSTER_PROJECT,
    ROSTER_NAME,
    ROSTER_STANDING,
    ROSTER_CLAIM,
    ROSTER_IS_PLACED,
    ROSTER_LIMITS,
    ROSTER_CELLS
};

/* What a row's name is. A project's own row comes before all that name it, its children's too. */
enum roster_kind {
    ROSTER_PARENT,  /* the project's own row, which alone has a claim and is_placed; no name at the top */
    ROSTER_ACCOUNT, /* an account whose jobs would be the project's; its present name comes first */
    ROSTER_MEMBER,
    ROSTER_DEFAULT,       /* a user whose default the project is on this cluster */
    ROSTER_FORMER_LIMITS, /* a user who had limits of their own when they were last removed here */
};

/* Where two spellings of a member's name differ in this, the first of these counts. */
enum standing {
    STANDING_WANTED,
    STANDING_BY_MANAGER, /* a member whom only a manager wants */
    STANDING_ELSEWHERE,  /* it came from another cluster's dump, and is not added here */
    STANDING_FORMER,     /* a member's former name, which is neither added nor reported */
    STANDING_REMOVED,    /* of a member */
    STANDING_CLOSED,     /* of a project */
    STANDING_EXCLUDED,   /* of a project that the config keeps off this cluster */
};

/* Which accounts that exist already a project may have. A manager must not gain one by choosing its name. */
enum claim {
    CLAIM_NONE,
    CLAIM_OTHER_CLUSTERS, /* those of other clusters, where corehour has made its account */
    CLAIM_ANY,
};

struct roster_member {
    const char *name;
    enum standing standing;
};

struct roster_project {
    const char *name;
    const struct roster_project *parent; /* NULL at the top */
    size_t index, depth;
    enum standing standing;
    enum claim claim;
    bool is_placed;            /* its parent was given in corehour, so its account is to follow */
    GPtrArray *accounts;       /* names, in lower case */
    GHashTable *members;       /* struct roster_member, by name in lower case */
    GHashTable *former_limits; /* texts, by a user's name in lower case */
};

typedef struct {
    GPtrArray *projects;  /* struct roster_project, with parents before their children */
    GHashTable *by_name;  /* the same */
    GHashTable *defaults; /* the same, by a user's name in lower case */
} roster_t;

/* Returns the roster that the table holds, or NULL if it is none. The caller frees it with roster_free(). */
roster_t *roster_of_table(const table_t *table, GError **error);
void roster_free(roster_t *roster);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(roster_t, roster_free)
