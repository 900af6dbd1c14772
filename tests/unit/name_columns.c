/* Every column that can hold a name is known to renames and to `user erase`, and words are found in text. */
#include "store/name_columns.h"
#include "db/sql.h"
#include "store/erasure_texts.h"
#include "store/store.h"

/* The columns of text or bytes that never name a user or a project. A `cluster` column is one too. */
/* clang-format off */
static const char *const harmless[] = {
    "accounting_gaps.host", "agent_streams.host", "agents.host", "agents.version", "capacities.partition",
    "capacities.resources", "claims.gpu_types", "claims.partition", "claims.qos", "claims.resources",
    "closed_balances.month", "closed_trees.tree", "closings.credit_value", "closings.currency",
    "closings.made_on", "closings.month", "closings.site_address", "closings.site_name", "closings.tree",
    "cluster_names.name", "commands.handle", "copies.host", "decisions.parts", "held_jobs.job",
    "held_jobs.spared", "hold_reasons.id", "hosts.name", "invoice_attributes.name", "invoice_lines.part",
    "invoices.month", "journal.job", "journal.parts", "limits.name", "limits.value", "passes.host",
    "passes.task", "places.handle", "project_attributes.name", "rates.named", "rates.partition",
    "rates.qos", "renames.hash", "renames.salt", "sampled_nodes.host", "shares.share", "syncs.files",
    "syncs.scheduler", "tokens.hash", "tracks.host", "user_attributes.name", "user_spending_kept.zone",
    "notice_facts.name", "notices.key", "notices.mail", "notices.wording",
    "idle_actions.job", "idle_actions.partition", "former_limits.limits",
    "invoices.number", /* it has only digits, which a user's name may happen to equal */
    "copies.location", /* it may have a name, but is of no use unless it stays as it is */
    NULL,
};
/* clang-format on */

static bool is_listed(const char *table, const char *name)
{
    g_autofree char *whole = g_strconcat(table, ".", name, NULL);

    for (const struct name_column *column = name_columns; column->table; column++)
        if (g_str_equal(column->table, table) && g_str_equal(column->column, name))
            return true;
    return g_str_equal(name, "cluster") || g_strv_contains(harmless, whole);
}

static void test_no_column_is_forgotten(void)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(GString) forgotten = g_string_new(NULL);
    size_t count = 0;
    sql_t *rows =
        sql_start(store, "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c"
                         " WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' AND c.type != 'INTEGER'");

    while (sql_row(store, rows)) {
        count++;
        if (!is_listed(sql_lent_text(rows, 0), sql_lent_text(rows, 1)))
            g_string_append_printf(forgotten, "%s.%s ", sql_lent_text(rows, 0), sql_lent_text(rows, 1));
    }
    g_assert_cmpuint(count, >, G_N_ELEMENTS(harmless));
    /* Add each to src/store/name_columns.c, or to the list above if no name can ever stand in it. */
    g_assert_cmpstr(forgotten->str, ==, "");
}

static void test_each_listed_column_exists(void)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);

    for (const struct name_column *column = name_columns; column->table; column++) {
        const char *query = "SELECT 1 FROM pragma_table_info($1) WHERE name = $2";
        if (!sql_exists(store, query, column->table, column->column) ||
            (column->has_id && !sql_exists(store, query, column->table, "id")))
            g_error("%s.%s is not in the schema as it is listed", column->table, column->column);
    }
}

static void test_words_are_replaced_only_where_they_stand_alone(void)
{
    static const struct replacement words[] = { { "al", "X" }, { "Al Lee", "Y" }, { "al@example.org", "Z" } };
    static const char *const cases[][2] = {
        { "al", "X" },
        { "/home/al/jobs-Al.psv", "/home/X/jobs-X.psv" },
        { "AL-2026-7 of AL LEE", "AL-2026-7 of Y" },
        { "for al lee <al@example.org>.", "for Y <Z>." },
        { "al-b and al-c and al.", "al-b and X-c and X." },
        { "also al2 final al\xc3\xa9", NULL },
        { "", NULL },
    };
    g_autoptr(GArray) replacements = g_array_new(FALSE, FALSE, sizeof words[0]);
    g_autoptr(GHashTable) others = g_hash_table_new(g_str_hash, g_str_equal);

    g_array_append_vals(replacements, words, G_N_ELEMENTS(words));
    g_hash_table_add(others, (void *)"al-b");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *found = wording_apply(&(struct wording){ replacements, others }, cases[i][0]);
        g_assert_cmpstr(found, ==, cases[i][1]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/name_columns/no_column_is_forgotten", test_no_column_is_forgotten);
    g_test_add_func("/name_columns/each_listed_column_exists", test_each_listed_column_exists);
    g_test_add_func("/name_columns/words_stand_alone", test_words_are_replaced_only_where_they_stand_alone);
    return g_test_run();
}
