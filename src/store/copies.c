#include "store/copies.h"

#include "db/sql.h"
#include "store/renames.h"

#include <stdlib.h>
#include <time.h>

/* The caller frees it. What is no file, such as an address, stays as it is. */
static char *whole_path(const char *location)
{
    char *path = realpath(location, NULL);

    return path ? path : g_strdup(location);
}

static void add(store_t *store, enum copy_kind kind, const char *location, struct span ends,
                int64_t last_rename)
{
    sql_run(store,
            "INSERT INTO copies (kind, made_at, host, location, since, until, last_rename)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7)",
            kind, (int64_t)time(NULL), g_get_host_name(), location, ends.from, ends.until, last_rename);
}

void copies_note_archive(store_t *store, const char *path, struct span ends)
{
    g_autofree char *location = whole_path(path);

    if (sql_change(store,
                   "UPDATE copies SET since = least(since, $3), until = greatest(until, $4)"
                   " WHERE kind = $1 AND location = $2",
                   COPY_ARCHIVE, location, ends.from, ends.until) == 0)
        add(store, COPY_ARCHIVE, location, ends, renames_last(store));
}

int64_t copies_begin(store_t *store)
{
    store_begin(store, BEGIN_READ);
    const int64_t last_rename = renames_last(store);
    store_rollback(store);
    return last_rename;
}

static bool note(store_t *store, enum copy_kind kind, const char *location, int64_t last_rename,
                 GError **error)
{
    g_autofree char *whole = whole_path(location);
    bool is_done;

    do {
        store_begin(store, BEGIN_WRITE);
        add(store, kind, whole, (struct span){ 0, LAST_TIME }, last_rename);
        is_done = store_commit(store, error);
    } while (store_retries(store, error));
    return is_done;
}

bool copies_note_backup(store_t *store, const char *path, int64_t last_rename, GError **error)
{
    return note(store, COPY_BACKUP, path, last_rename, error);
}

bool copies_note_transfer(store_t *from, store_t *to, int64_t last_rename, GError **error)
{
    return note(to, COPY_SOURCE, from->name, last_rename, error) &&
           note(from, COPY_TARGET, to->name, last_rename, error);
}

GArray *copies_read(store_t *store)
{
    GArray *copies = g_array_new(FALSE, FALSE, sizeof(struct copy));
    sql_t *rows = sql_start(
        store, "SELECT kind, made_at, host, location, since, until, last_rename FROM copies ORDER BY id");

    while (sql_row(store, rows)) {
        const struct copy copy = { .kind = (unsigned)sql_integer(rows, 0) % COPY_KINDS,
                                   .made_at = sql_integer(rows, 1),
                                   .host = sql_text(store, rows, 2),
                                   .location = sql_text(store, rows, 3),
                                   .ends = { sql_integer(rows, 4), sql_integer(rows, 5) },
                                   .last_rename = sql_integer(rows, 6) };
        g_array_append_val(copies, copy);
    }
    return copies;
}
