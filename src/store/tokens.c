#include "store/tokens.h"

#include "db/sql.h"

#include <sys/random.h>

#define SECRET_BYTES 32
#define COLUMNS "SELECT id, kind, name, label, made_at, expires, parent FROM tokens "

/* A secret is random and long, so a plain hash is as good as a slow one. */
static char *hash_of(const char *secret)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, secret, -1);
}

char *tokens_add(store_t *store, struct token *token)
{
    unsigned char bytes[SECRET_BYTES] = { 0 };
    GString *secret = g_string_new("corehour_");

    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        store_fail(store, "the kernel gave no random bytes");
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(secret, "%02x", bytes[i]);
    g_autofree char *hash = hash_of(secret->str);
    sql_run(store, "DELETE FROM tokens WHERE expires <= ?", "i", token->made_at);
    /* None outlasts its parent. */
    int64_t latest = sql_number(store, "SELECT expires FROM tokens WHERE id = ?", "i", token->parent);
    token->expires = is_known(latest) ? MIN(token->expires, latest) : token->expires;
    token->id = sql_insert(
        store,
        "INSERT INTO tokens (hash, kind, name, label, made_at, expires, parent) VALUES (?, ?, ?, ?, ?, ?, ?)",
        "tittiii", hash, (int64_t)token->kind, token->name, token->label, token->made_at, token->expires,
        token->parent);
    return g_string_free(secret, FALSE);
}

static struct token token_at(store_t *store, sql_t *row)
{
    return (struct token){ sql_integer(row, 0),     (unsigned)sql_integer(row, 1) % TOKEN_KINDS,
                           sql_text(store, row, 2), sql_text(store, row, 3),
                           sql_integer(row, 4),     sql_integer(row, 5),
                           sql_integer(row, 6) };
}

bool tokens_find(store_t *store, const char *secret, int64_t now, struct token *token)
{
    g_autofree char *hash = hash_of(secret);
    bool is_found = false;

    for (sql_t *row = sql_start(store, COLUMNS "WHERE hash = ? AND expires > ?", "ti", hash, now);
         sql_row(store, row); is_found = true)
        *token = token_at(store, row);
    return is_found;
}

GArray *tokens_read(store_t *store, int64_t now)
{
    GArray *tokens = g_array_new(FALSE, FALSE, sizeof(struct token));

    for (sql_t *row = sql_start(store, COLUMNS "WHERE expires > ? ORDER BY id", "i", now);
         sql_row(store, row);) {
        struct token token = token_at(store, row);
        g_array_append_val(tokens, token);
    }
    return tokens;
}

void tokens_revoke(store_t *store, int64_t id)
{
    sql_run(store,
            "WITH RECURSIVE family(id) AS (SELECT ? UNION SELECT tokens.id FROM tokens, family WHERE parent "
            "= family.id)"
            " DELETE FROM tokens WHERE id IN (SELECT id FROM family)",
            "i", id);
}
