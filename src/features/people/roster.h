/* The users that the store knows of, and how much the caller may see of each. */
#pragma once

#include "api/operation.h"

/* Each includes those before it. */
enum sight {
    SEES_NOTHING,
    SEES_NAME,       /* they are in a project together */
    SEES_ATTRIBUTES, /* the caller sees single jobs of the user, and so may report by their attributes */
    SEES_ADDRESS,    /* the caller is the user, manages a project that names them, or reads everything */
};

/*
 * Returns each user who has a job, is a member of a project, or has been set or imported, with the caller's
 * enum sight of them. Those of whom the caller sees nothing are left out. If `project` is not NULL, so are
 * all but the members and users of it and of the projects below it. The names last until the transaction
 * ends, and the caller frees the table.
 */
GHashTable *roster_read(const struct request *request, const char *project);

/* Returns the caller's sight of a user, by such a table. */
enum sight roster_sight(GHashTable *roster, const char *user);
