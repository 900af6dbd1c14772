/*
 * The store. Its first failure sticks: later calls do nothing until store_commit() or store_check() reports
 * it, so a transaction is written without a check after each step.
 */
#pragma once

#include "base/error.h"

typedef struct store store_t;

/* True for a postgresql:// address; any other location is the path of a file. */
bool store_is_address(const char *location);

/* Only a store that is opened for writing is created. */
store_t *store_open(const char *location, bool for_writing, GError **error);

/* A store that vanishes when it is closed. */
store_t *store_open_scratch(GError **error);

/* The same, to be filled once and asked once. Its life is one transaction, so nothing is ever rolled back. */
store_t *store_open_throwaway(GError **error);

/* Rolls back what was not committed. */
void store_close(store_t *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(store_t, store_close)

bool store_is_scratch(const store_t *store);

enum begin {
    BEGIN_READ,   /* sees one moment's state throughout */
    BEGIN_WRITE,  /* outlasts a power cut once committed */
    BEGIN_IMPORT, /* may be lost whole in a power cut, which is faster */
};

void store_begin(store_t *store, enum begin kind);

/* True if another writer is waiting, so that a long transaction should end soon. */
bool store_is_wanted(store_t *store);

/* Rolls back instead if anything has failed. */
bool store_commit(store_t *store, GError **error);
void store_rollback(store_t *store);
bool store_check(const store_t *store, GError **error);

/*
 * Follows a commit or a rollback. True if the transaction was cut off by a lost connection and has changed
 * nothing, so that it should be run again; the error is then cleared. It gives up after a few in a row.
 */
bool store_retries(store_t *store, GError **error);

/* False if that can never be so. */
bool store_may_be_cut_off(const store_t *store);

/*
 * Makes this process the one that does the named work, for as long as it is connected. Where that is another,
 * it is false with no error. A file's one owner has every duty.
 */
bool store_take_leader_lock(store_t *store, const char *leader_lock, GError **error);

/* Makes reading fail after so long from now; with 0, never. */
void store_limit_time(store_t *store, int64_t seconds);

/* Makes the transaction fail. */
void store_fail(store_t *store, const char *message);

/* A copy that lasts until the transaction ends. Equal texts get the same address. */
const char *store_keep(store_t *store, const char *text);
