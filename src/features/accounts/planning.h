/* What the two parts of plan.h share: plan.c plans the accounts, and plan_members.c their users. */
#pragma once

#include "features/accounts/roster.h"
#include "features/accounts/step.h"

/* The accounts come first, with a turn for each depth. These follow. */
#define TURN_OF_MEMBERS (G_MAXSIZE - 2)
#define TURN_OF_LAST_REMOVALS (G_MAXSIZE - 1)
#define TURN_OF_THE_REST G_MAXSIZE

struct planning {
    const roster_t *roster;
    account_tree_t *tree;
    const struct plan_rules *rules;
    GArray *steps;
    const char *
        *homes; /* by a project's index: the account that its new members get, or NULL if it has none */
    GHashTable
        *owners; /* by an account's name: its struct roster_project, or NULL if a manager only covets it */
    int64_t elsewhere;
};

#define ODD_NAME "only names of letters, digits and _ . - @ can be given to the scheduler"

/* Returns the two texts as one, interned. */
static inline const char *step_detail(const char *first, const char *second)
{
    g_autofree char *detail = g_strconcat(first, second, NULL);

    return g_intern_string(detail);
}

/* Adds a step that only reports. The project and the user may be NULL. */
static inline void planning_add_drift(const struct planning *planning, const char *project,
                                      const char *account, const char *user, const char *detail)
{
    const struct step step = { .change = { .action = NO_ACTION, .account = account, .user = user },
                               .project = project,
                               .detail = detail,
                               .status = STEP_DRIFT,
                               .turn = TURN_OF_THE_REST };

    g_array_append_val(planning->steps, step);
}

/* Adds the steps for members and defaults, once `homes` and `owners` are filled. */
void plan_members(struct planning *planning);
