/* login, whoami, and the group token. */
#include "cli/output.h"
#include "cli/plain_call.h"

#include <stdio.h>

/* People get the secret alone on standard output, ready for a file or a browser. */
static bool print_secret(struct invocation *call, const char *operation, const char *column, GError **error)
{
    g_autoptr(table_t) table = table_new();
    bool is_for_people;

    if (!plain_check_output(call, &is_for_people, error) ||
        !call_ask(call, operation, PATIENT, table, error) ||
        !table_has_shape(table, 1, table->columns->len, error))
        return false;
    if (!is_for_people || table_cell(table, 0, column).kind != VALUE_TEXT)
        return plain_show(call, table, NULL, error);
    puts(table_cell(table, 0, column).text);
    output_say_notes(table);
    return true;
}

static bool run_login(struct invocation *call, GError **error)
{
    return print_secret(call, "login", "link", error);
}

static bool run_create(struct invocation *call, GError **error)
{
    return print_secret(call, "token-create", "token", error);
}

static const struct parameter login_options[] = {
    { "user", "NAME", "for this user (administrators only)" },
    { 0 },
};

static const struct parameter create_options[] = {
    { "user", "NAME", "it acts as this user (default: you)" },
    { "cluster", "NAME", "it reports for this cluster, and for no other" },
    { "metrics", NULL, "it reads /metrics, and nothing else" },
    { "until", "TIME", "it expires then, such as +90d (default: never)" },
    { "label", "TEXT", "what it is for" },
    { 0 },
};

const struct command login_command = {
    "login",
    NULL,
    "Print a one-time link to the dashboard",
    "  corehour login\n",
    { login_options, output_options },
    run_login,
};

const struct command whoami_command = {
    "whoami",
    NULL,
    "Show whom the server takes you for",
    "  corehour whoami\n",
    { field_options, output_options },
    plain_call,
};

const struct command token_create_command = {
    "token create",
    NULL,
    "Make a token for a script, another cluster or Prometheus",
    "  corehour token create --label laptop --until +90d > ~/.corehour-token\n"
    "  corehour token create --cluster hydra\n",
    { create_options, output_options },
    run_create,
};

const struct command token_list_command = {
    "token list",
    NULL,
    "List tokens and browsers' sessions",
    "  corehour token list\n",
    { field_options, output_options },
    plain_call,
};

const struct command token_revoke_command = {
    "token revoke",
    "ID",
    "Revoke a token, and all that was made with it",
    "  corehour token revoke 3\n",
    { field_options, output_options },
    plain_call,
    { "id" },
};
