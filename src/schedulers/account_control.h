/*
 * A scheduler's accounts and their users on one cluster, and the changes that `project apply` makes to them.
 * All names here are interned, so they last as long as the process.
 */
#pragma once

#include "base/error.h"

/* The account at the top, which is no project. */
#define ROOT_ACCOUNT "root"

/* One user's leave to use one account. */
struct association {
    const char *account, *user;
    GPtrArray *partitions; /* the only ones that it is good for; NULL if it is good for all */
    const char *limits;    /* its own, as words such as MaxJobs=2; NULL if it only inherits */
    bool has_jobs;         /* that run or wait */
};

struct scheduler_account {
    const char *name, *parent; /* only ROOT_ACCOUNT has no parent */
    GPtrArray *associations;
};

struct scheduler_user {
    const char *name;
    const char *default_account; /* NULL if there is none on this cluster */
    bool is_privileged;          /* an operator or administrator of the scheduler */
    GPtrArray *associations;
    GHashTable *coordinates; /* the names of the accounts that the user may manage in the scheduler */
};

typedef struct {
    GHashTable *accounts;     /* struct scheduler_account, by name */
    GHashTable *users;        /* struct scheduler_user, by name in lower case */
    GHashTable *associations; /* see account_tree_association() */
    GHashTable *taken_names;  /* of the accounts of all clusters that share this one's database */
} account_tree_t;

/* Returns an empty tree, which the caller frees with account_tree_free(). */
account_tree_t *account_tree_new(void);
void account_tree_free(account_tree_t *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(account_tree_t, account_tree_free)

/* Returns the name in lower case, interned. Slurm compares all names so. */
const char *account_tree_key(const char *name);

/* These return the tree's record, and add it if it is new. */
struct scheduler_account *account_tree_add_account(account_tree_t *tree, const char *name);
struct scheduler_user *account_tree_add_user(account_tree_t *tree, const char *name);

/* Lets the user use the account in one more partition, or with NULL in all. */
struct association *account_tree_associate(account_tree_t *tree, const char *account, const char *user,
                                           const char *partition);

/* These return NULL if there is none. The capitals of a user's name do not count. */
struct scheduler_account *account_tree_account(const account_tree_t *tree, const char *name);
struct scheduler_user *account_tree_user(const account_tree_t *tree, const char *name);
struct association *account_tree_association(const account_tree_t *tree, const char *account,
                                             const char *user);

enum account_action {
    ADD_ACCOUNT,
    MOVE_ACCOUNT,
    ADD_MEMBER,
    SET_DEFAULT,
    REMOVE_COORDINATOR,
    REMOVE_MEMBER,
    NO_ACTION,
};

struct account_change {
    enum account_action action;
    const char *account;
    const char *parent;     /* for a change of the account itself */
    const char *user;       /* for any other */
    const char *partitions; /* for ADD_MEMBER: a list with commas, or NULL for all */
};

struct account_control {
    /* Returns true if the scheduler's commands would take this name of an account or user as it stands. */
    bool (*takes_name)(const char *name);

    /* Fills an empty tree, but for has_jobs. */
    bool (*read)(account_tree_t *tree, GError **error);

    /* Sets has_jobs. */
    bool (*read_jobs)(account_tree_t *tree, GError **error);

    /*
     * Makes the changes (struct account_change) in their order, with few commands. With `joins`, like ones
     * that follow each other are one request, which is quicker but succeeds or fails as a whole. Fails with
     * ERROR_REFUSED if it has tried all and some were refused, and with another code if it had to stop. Only
     * read() tells which were made.
     */
    bool (*change)(const GArray *changes, bool joins, GError **error);
};
