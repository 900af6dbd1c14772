#include "store/name_columns.h"

#include "db/deferred.h"
#include "db/sql.h"

const struct name_column name_columns[] = {
    { "claims", "user", HOLDS_USER },
    { "claims", "who", HOLDS_USER },
    { "decisions", "who", HOLDS_USER },
    { "defaults", "user", HOLDS_USER },
    { "former_limits", "user", HOLDS_USER },
    { "hold_reasons", "owner", HOLDS_USER },
    { "idle_actions", "user", HOLDS_USER },
    { "limits", "user", HOLDS_USER },
    { "members", "user", HOLDS_USER },
    { "notices", "user", HOLDS_USER },
    { "passes", "account", HOLDS_USER },
    { "people", "user", HOLDS_USER },
    { "rates", "who", HOLDS_USER },
    { "requests", "asked_by", HOLDS_USER },
    { "requests", "decided_by", HOLDS_USER },
    { "removed_members", "user", HOLDS_USER },
    { "unwanted_notices", "user", HOLDS_USER },
    { "user_attributes", "user", HOLDS_USER },
    { "user_spending", "user", HOLDS_USER },

    { "accounts", "project", HOLDS_PROJECT },
    { "actions", "payer", HOLDS_PROJECT },
    { "actions", "project", HOLDS_PROJECT },
    { "adjustments", "payer", HOLDS_PROJECT },
    { "charges", "payer", HOLDS_PROJECT },
    { "claims", "holder", HOLDS_PROJECT },
    { "claims", "payer", HOLDS_PROJECT },
    { "claims", "project", HOLDS_PROJECT },
    { "closed_balances", "payer", HOLDS_PROJECT },
    { "closed_lapses", "payer", HOLDS_PROJECT },
    { "closed_trees", "project", HOLDS_PROJECT },
    { "decisions", "payer", HOLDS_PROJECT },
    { "decisions", "project", HOLDS_PROJECT },
    { "defaults", "project", HOLDS_PROJECT },
    { "demands", "payer", HOLDS_PROJECT },
    { "former_limits", "project", HOLDS_PROJECT },
    { "idle_actions", "project", HOLDS_PROJECT },
    { "invoices", "project", HOLDS_PROJECT },
    { "limits", "project", HOLDS_PROJECT },
    { "limits", "set_in", HOLDS_PROJECT },
    { "made_accounts", "project", HOLDS_PROJECT },
    { "members", "project", HOLDS_PROJECT },
    { "notices", "project", HOLDS_PROJECT },
    { "project_attributes", "project", HOLDS_PROJECT },
    { "projects", "name", HOLDS_PROJECT },
    { "projects", "parent", HOLDS_PROJECT },
    { "removed_members", "project", HOLDS_PROJECT },
    { "requests", "project", HOLDS_PROJECT },
    { "shares", "project", HOLDS_PROJECT },
    { "spending", "payer", HOLDS_PROJECT },
    { "user_spending", "project", HOLDS_PROJECT },
    { "withdrawals", "payer", HOLDS_PROJECT },

    { "closed_trees", "name", HOLDS_CLOSED_PROJECT },
    { "closed_trees", "parent", HOLDS_CLOSED_PROJECT },
    { "invoice_lines", "payer_name", HOLDS_CLOSED_PROJECT },
    { "invoices", "name", HOLDS_CLOSED_PROJECT },
    { "invoices", "payer_name", HOLDS_CLOSED_PROJECT },

    { "actions", "note", HOLDS_FREE_TEXT, .has_id = true },
    { "closings", "remark", HOLDS_FREE_TEXT },
    { "decisions", "note", HOLDS_FREE_TEXT, .has_id = true },
    { "imports", "logs", HOLDS_FREE_TEXT, .has_id = true },
    { "invoice_lines", "note", HOLDS_FREE_TEXT },
    { "invoices", "description", HOLDS_FREE_TEXT, .has_id = true },
    { "journal", "note", HOLDS_FREE_TEXT, .has_id = true },
    { "projects", "description", HOLDS_FREE_TEXT },
    { "requests", "answer", HOLDS_FREE_TEXT, .has_id = true },
    { "requests", "note", HOLDS_FREE_TEXT, .has_id = true },
    { "tokens", "label", HOLDS_FREE_TEXT },

    { "invoice_attributes", "value", HOLDS_ATTRIBUTE },
    { "project_attributes", "value", HOLDS_ATTRIBUTE },
    { "user_attributes", "value", HOLDS_ATTRIBUTE },

    { "agents", "problems", HOLDS_MESSAGE },
    { "hold_reasons", "reason", HOLDS_MESSAGE },
    { "idle_actions", "note", HOLDS_MESSAGE },
    { "notice_facts", "value", HOLDS_MESSAGE },
    { "notices", "error", HOLDS_MESSAGE },
    { "passes", "error", HOLDS_MESSAGE },

    { "keys", "request", HOLDS_REQUEST },

    { "actions", "key", HOLDS_OWN_CASE },
    { "commands", "detail", HOLDS_OWN_CASE },
    { "commands", "owner", HOLDS_OWN_CASE },
    { "days", "sums", HOLDS_OWN_CASE },
    { "invoice_users", "full_name", HOLDS_OWN_CASE },
    { "invoice_users", "user", HOLDS_OWN_CASE },
    { "journal", "user", HOLDS_OWN_CASE },
    { "journal", "who", HOLDS_OWN_CASE },
    { "keys", "key", HOLDS_OWN_CASE },
    { "people", "email", HOLDS_OWN_CASE },
    { "people", "full_name", HOLDS_OWN_CASE },
    { "proc_blocks", "detail", HOLDS_OWN_CASE },
    { "proc_blocks", "sums", HOLDS_OWN_CASE },
    { "profile_blocks", "profiles", HOLDS_OWN_CASE },
    { "renames", "leads_to", HOLDS_OWN_CASE },
    { "renames", "new_name", HOLDS_OWN_CASE },
    { "renames", "old_name", HOLDS_OWN_CASE },
    { "replaced", "detail", HOLDS_OWN_CASE },
    { "replaced", "steps", HOLDS_OWN_CASE },
    { "runs", "detail", HOLDS_OWN_CASE },
    { "runs", "steps", HOLDS_OWN_CASE },
    { "sampled_nodes", "tracks", HOLDS_OWN_CASE },
    { "tokens", "name", HOLDS_OWN_CASE },
    { "tracks", "detail", HOLDS_OWN_CASE },
    { "uploads", "part", HOLDS_OWN_CASE },
    { "uploads", "upload", HOLDS_OWN_CASE },
    { 0 },
};

const char *name_column_statement(const struct name_column *column, const char *pattern)
{
    g_autoptr(GString) text = g_string_new(NULL);

    for (const char *next = pattern; *next; next++) {
        if (next[0] != '$' || !g_ascii_isupper(next[1])) {
            g_string_append_c(text, *next);
            continue;
        }
        next++;
        g_string_append_printf(text, "\"%s\"", *next == 'T' ? column->table : column->column);
    }
    return g_intern_string(text->str);
}

void name_columns_rename(store_t *store, enum column_holds holds, const char *old_name, const char *new_name)
{
    deferred_write(store, NULL);
    for (const struct name_column *column = name_columns; column->table; column++)
        if (column->holds == holds)
            sql_run(store, name_column_statement(column, "UPDATE $T SET $C = $2 WHERE $C = $1"), old_name,
                    new_name);
}

bool name_columns_have(store_t *store, enum column_holds holds, const char *name)
{
    for (const struct name_column *column = name_columns; column->table; column++)
        if (column->holds == holds &&
            sql_exists(store, name_column_statement(column, "SELECT 1 FROM $T WHERE $C = $1 LIMIT 1"), name))
            return true;
    return false;
}
