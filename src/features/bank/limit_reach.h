/*
 * Which jobs a limit binds. A project's limit covers the project and those below it. A member's cap also
 * covers the member's jobs in the projects above, so that naming the parent is no way round it.
 */
#pragma once

#include "features/bank/books.h"
#include "store/projects.h"

/*
 * Returns the project whose managers have set the limit, or NULL if an administrator has. Once a project has
 * been moved out of their tree, what they set passes to its own managers.
 */
const char *limit_setter(store_t *store, const struct limit *limit);

/* Returns true for a limit on one user's credits or running GPUs in one project. */
bool limit_is_members_cap(const struct limit *limit);

/* Returns true if the limit binds and counts its user's jobs, or with no user all jobs, in this project. */
bool limit_covers(books_t *books, const struct limit *limit, const char *project);

/* Returns an array of each struct limit that binds the job, by its user and `billed`. The caller frees it. */
GArray *limits_of_job(books_t *books, const struct run *job);

/* Returns whose limit it is, such as "bob in project lab". The caller frees the text. */
char *limit_describe_owner(const struct limit *limit);
