/* Changes one project, as `project set` and each row of `project import` do. */
#pragma once

#include "base/params.h"
#include "base/table.h"
#include "store/projects.h"

/* Every change that can be made. */
extern const struct parameter project_parameters[];

/*
 * Applies `changes`, which has any of project_parameters, and makes the project if it is new. If it fails,
 * some changes may have been written, so the caller must roll the transaction back. Users and the
 * parent may be given by former names.
 */
MUST_CHECK bool project_change(store_t *store, const char *name, const params_t *changes, table_t *notes,
                               GError **error);

/* The file that a change comes from. */
struct change_source {
    bool is_dump;        /* it is a scheduler's, and not a spreadsheet */
    const char *cluster; /* whose dump it is, or NULL */
    bool overrules;      /* it may bring removed members back, and undo moves that were made in corehour */
    GHashTable *added;   /* gets the names of new members, for one warn_of_unknown_users() at the end */
};

/* Does the same as project_change(), for a row of `project import`. */
MUST_CHECK bool project_change_from(const struct change_source *source, store_t *store, const char *name,
                                    const params_t *changes, table_t *notes, GError **error);

/* Adds a note about those in a set of names whom this machine does not know. */
void warn_of_unknown_users(GHashTable *users, table_t *notes);

/* Fails with ERROR_USAGE unless the text can be the name of a "project" or a "user", as `what` says. */
MUST_CHECK bool check_holder_name(const char *name, const char *what, GError **error);
