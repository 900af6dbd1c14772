/* Two bits for each stored run say what an import did to it, so that a run that is read twice counts once. */
#pragma once

#include "base/quantity.h"

enum mark { UNSEEN, SEEN, CHANGED, ADDED, MARK_COUNT };

/* The points to which the marks can be put back. */
enum savepoint { BEFORE_LOG, BEFORE_TRANSACTION, SAVEPOINTS };

typedef struct marks {
    GByteArray *bits;
    GHashTable *old_pages[SAVEPOINTS]; /* by number, the pages of `bits` as they were at each savepoint */
} marks_t;

/* Returns marks in which every run is UNSEEN. Free them with marks_free(). */
marks_t *marks_new(void);
void marks_free(marks_t *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(marks_t, marks_free)

/* Returns the mark of the run with this id in the store. */
enum mark marks_get(const marks_t *marks, int64_t run_id);

/* Gives the run this mark unless it has a higher one, and returns the mark that it had. */
enum mark marks_raise(marks_t *marks, int64_t run_id, enum mark mark);

/* Sets the savepoint to the present state. */
void marks_save(marks_t *marks, enum savepoint point);

/* Puts the marks back as they were at the savepoint, if that has been set. */
void marks_go_back(marks_t *marks, enum savepoint point);
