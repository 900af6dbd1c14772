/* Compares the roster with a scheduler's accounts, and works out what to change. It asks nobody. */
#pragma once

#include "features/accounts/roster.h"
#include "features/accounts/step.h"

/* Returns true if a removed member still has an association, so that the plan depends on has_jobs. */
bool plan_needs_jobs(const roster_t *roster, const account_tree_t *tree);

/*
 * Returns the struct steps in the order in which to take them, which puts like ones together. The caller
 * frees the array. It uses the tree as scratch, which is of no use afterwards. `elsewhere` gets the number of
 * projects and members that it leaves to other clusters.
 */
GArray *plan_make(const roster_t *roster, account_tree_t *tree, const struct plan_rules *rules,
                  int64_t *elsewhere);
