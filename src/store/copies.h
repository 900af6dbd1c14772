/* The archives, backups and copies that were made of a store, so that `user erase` can name them. */
#pragma once

#include "db/database.h"
#include "model/run.h"

/* Stores hold these numbers. */
enum copy_kind {
    COPY_ARCHIVE,
    COPY_BACKUP,
    COPY_TARGET, /* a store that `db copy` filled from this one */
    COPY_SOURCE, /* the store that this one was filled from */
    COPY_KINDS,
};

struct copy {
    enum copy_kind kind;
    int64_t made_at;
    const char *host;     /* on which the command ran */
    const char *location; /* a whole path, or an address without its password */
    struct span ends;     /* of an archive: the first and the last end of what it has */
    int64_t last_rename;  /* renames_last() when it was begun */
};

/* Notes that an archive has been given records that ended within this span. */
void copies_note_archive(store_t *store, const char *path, struct span ends);

/* These make their own transactions. The first returns the `last_rename` for a copy that is about to begin.
 */
int64_t copies_begin(store_t *store);
bool copies_note_backup(store_t *store, const char *path, int64_t last_rename, GError **error);

/* Notes in each of the two stores where the other is. */
bool copies_note_transfer(store_t *from, store_t *to, int64_t last_rename, GError **error);

/* Returns an array of each struct copy, oldest first, which the caller frees. Texts last for the transaction.
 */
GArray *copies_read(store_t *store);
