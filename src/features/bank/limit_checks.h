/* Holds a job against the limits that bind it. */
#pragma once

#include "features/bank/books.h"

/*
 * Returns true if the job keeps the limits of its user, of its project, which is its `billed`, and of the
 * projects above that. Otherwise it fails with ERROR_REFUSED and sentences for the user. What is in use is
 * read once for each limit while the books are open, so a whole queue can be judged with one reading. `cost`
 * is the most that the job may be charged. It sets `waits_its_turn` if the refusal is only for what runs now.
 */
MUST_CHECK bool limits_allow(books_t *books, const struct run *job, int64_t cost, bool *waits_its_turn,
                             GError **error);

/* Does the same for just the caps on spending, and those on a member's running GPUs. */
MUST_CHECK bool limits_caps_allow(books_t *books, const struct run *job, int64_t cost, GError **error);

/* Returns true if those limits would let the job start while nothing else runs. */
bool limits_could_allow(books_t *books, const struct run *job);

/* Counts so many tasks of a waiting job, and their cost, against its limits while the books are open. */
void limits_promise(books_t *books, const struct run *job, int64_t tasks, int64_t cost);
