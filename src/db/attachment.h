/*
 * State that a table's file keeps for one transaction, such as a cache or changes that wait to be written.
 * The store makes it on first use, has it flushed before a commit, and frees it when the transaction ends.
 */
#pragma once

#include "db/types.h"

#include <stdbool.h>
#include <stddef.h>

/* It is known by its address, so it must be static. Each function is optional. */
struct attachment_type {
    size_t size;
    void (*init)(store_t *store, void *state);  /* fills in a state that is all zeros */
    void (*flush)(store_t *store, void *state); /* writes what waits; it may defer rows */
    /*
     * With this, the state outlasts a transaction of BEGIN_IMPORT that was committed. It is called before the
     * next use, and brings the state up to date or returns false to have a new one made.
     */
    bool (*resume)(store_t *store, void *state);
    void (*clear)(void *state); /* frees what the state holds */
};

/* Returns the transaction's state of that type, which it makes if there is none. The store frees it. */
void *attachment_get(store_t *store, const struct attachment_type *type);

/* Frees the state of that type without flushing it, so that the next use makes a new one. */
void attachment_drop(store_t *store, const struct attachment_type *type);

/* Flushes every state. */
void attachments_flush(store_t *store);

/* After a commit, frees every state but those that can be resumed. */
void attachments_suspend(store_t *store);

/* Frees every state without flushing it. */
void attachments_free(store_t *store);
