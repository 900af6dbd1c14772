#include "schedulers/account_control.h"

static void free_account(void *data)
{
    struct scheduler_account *account = data;

    g_ptr_array_unref(account->associations);
    g_free(account);
}

static void free_user(void *data)
{
    struct scheduler_user *user = data;

    g_ptr_array_unref(user->associations);
    g_hash_table_unref(user->coordinates);
    g_free(user);
}

static void free_association(void *data)
{
    struct association *association = data;

    g_clear_pointer(&association->partitions, g_ptr_array_unref);
    g_free(association);
}

account_tree_t *account_tree_new(void)
{
    account_tree_t *tree = g_new(account_tree_t, 1);

    tree->accounts = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_account);
    tree->users = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_user);
    tree->associations = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_association);
    tree->taken_names = g_hash_table_new(g_str_hash, g_str_equal);
    return tree;
}

void account_tree_free(account_tree_t *tree)
{
    if (!tree)
        return;
    g_hash_table_unref(tree->accounts);
    g_hash_table_unref(tree->users);
    g_hash_table_unref(tree->associations);
    g_hash_table_unref(tree->taken_names);
    g_free(tree);
}

const char *account_tree_key(const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);

    return g_intern_string(lower);
}

struct scheduler_account *account_tree_account(const account_tree_t *tree, const char *name)
{
    return name ? g_hash_table_lookup(tree->accounts, account_tree_key(name)) : NULL;
}

struct scheduler_user *account_tree_user(const account_tree_t *tree, const char *name)
{
    return g_hash_table_lookup(tree->users, account_tree_key(name));
}

static char *association_key(const char *account, const char *user)
{
    return g_strconcat(account_tree_key(account), "\n", account_tree_key(user), NULL);
}

struct association *account_tree_association(const account_tree_t *tree, const char *account,
                                             const char *user)
{
    g_autofree char *key = association_key(account, user);

    return g_hash_table_lookup(tree->associations, key);
}

struct scheduler_account *account_tree_add_account(account_tree_t *tree, const char *name)
{
    struct scheduler_account *account = account_tree_account(tree, name);

    if (account)
        return account;
    account = g_new(struct scheduler_account, 1);
    *account =
        (struct scheduler_account){ .name = account_tree_key(name), .associations = g_ptr_array_new() };
    g_hash_table_insert(tree->accounts, (void *)account->name, account);
    return account;
}

struct scheduler_user *account_tree_add_user(account_tree_t *tree, const char *name)
{
    struct scheduler_user *user = account_tree_user(tree, name);

    if (user)
        return user;
    user = g_new(struct scheduler_user, 1);
    *user = (struct scheduler_user){ .name = g_intern_string(name),
                                     .associations = g_ptr_array_new(),
                                     .coordinates = g_hash_table_new(g_str_hash, g_str_equal) };
    g_hash_table_insert(tree->users, (void *)account_tree_key(name), user);
    return user;
}

struct association *account_tree_associate(account_tree_t *tree, const char *account, const char *user,
                                           const char *partition)
{
    struct association *association = account_tree_association(tree, account, user);

    if (!association) {
        association = g_new(struct association, 1);
        *association = (struct association){ .account = account_tree_key(account),
                                             .user = g_intern_string(user),
                                             .partitions = g_ptr_array_new() };
        g_hash_table_insert(tree->associations, association_key(account, user), association);
        g_ptr_array_add(account_tree_add_account(tree, account)->associations, association);
        g_ptr_array_add(account_tree_add_user(tree, user)->associations, association);
    }
    if (!partition)
        g_clear_pointer(&association->partitions, g_ptr_array_unref);
    else if (association->partitions)
        g_ptr_array_add(association->partitions, (void *)g_intern_string(partition));
    return association;
}
