/* Two bits for each stored run say what an import did to it, so that a run read twice counts once. */
#pragma once

#include "base/quantity.h"

enum mark { UNSEEN, SEEN, CHANGED, ADDED, MARK_COUNT };

/* Where the marks can be put back to. */
enum savepoint { BEFORE_LOG, BEFORE_TRANSACTION, SAVEPOINTS };

typedef struct marks {
    GByteArray *bits;
    GHashTable *old_pages[SAVEPOINTS];
} marks_t;

marks_t *marks_new(void);
void marks_free(marks_t *marks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(marks_t, marks_free)

enum mark marks_get(const marks_t *marks, int64_t run_id);

/* A mark only ever rises. Returns the one that the run had. */
enum mark marks_raise(marks_t *marks, int64_t run_id, enum mark mark);

void marks_save(marks_t *marks, enum savepoint point);
void marks_go_back(marks_t *marks, enum savepoint point);
