/* The labels of a report's groups. Equal ones have one address, so they compare and hash as pointers. */
#pragma once

#include "base/hash_index.h"
#include "base/pool.h"

/* All zeros is an empty one. */
struct label_set {
    GPtrArray *labels;
    struct hash_index index;
    struct pool texts;
};

/* Returns the set's copy of the label, which it adds if it is new. NULL stays NULL. */
const char *label_set_intern(struct label_set *set, const char *label);

/* Says that this label may soon be asked for. */
void label_set_expect(const struct label_set *set, const char *label);

/* Returns the pointer that is kept for the caller with a set's copy of a label. It is NULL at first. */
static inline void **label_mark(const char *label)
{
    return (void **)label - 1;
}

/* Frees the copies, and leaves the set empty. */
void label_set_clear(struct label_set *set);
