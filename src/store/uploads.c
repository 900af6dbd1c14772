#include "store/uploads.h"

#include "db/sql.h"

void uploads_add(store_t *store, const char *upload, const char *part, int64_t now)
{
    sql_run(store,
            "DELETE FROM uploads WHERE upload IN"
            " (SELECT upload FROM uploads GROUP BY 1 HAVING max(made_at) < $1)",
            now - DAY);
    sql_run(store, "INSERT INTO uploads (upload, made_at, part) VALUES ($1, $2, $3)", upload, now, part);
}

char *uploads_take(store_t *store, const char *upload)
{
    int64_t id = sql_number(store, "SELECT min(id) FROM uploads WHERE upload = $1", upload);
    sql_t *row = sql_start(store, "SELECT part FROM uploads WHERE id = $1", id);
    char *part = sql_row(store, row) ? g_strdup(sql_lent_text(row, 0)) : NULL;

    sql_reset(row);
    sql_run(store, "DELETE FROM uploads WHERE id = $1", id);
    return part;
}
