#include "api/option_rules.h"

#include <string.h>

#define OF_LOGS "type as-cluster as-host passwd-file group-file columns year force"
#define OF_OUTPUT "csv json noheader fields"

/* In each of these tables, a text is a list of names with blanks between, and no command stands for all. */
static const struct clash {
    const char *commands, *option;
    const char *value; /* NULL for any */
    const char *others;
} clashes[] = {
    { NULL, "server", NULL, "db" },
    { NULL, "hook", NULL, OF_OUTPUT },
    { "import", "undo", NULL, OF_LOGS },
    { "import", "list", NULL, OF_LOGS },
    { "jobs", "long", NULL, "brief" },
    { "job", "load", NULL, "scheduler" },
    { "job share-simulate", "html", "-", OF_OUTPUT " rows" },
};

/* An empty value, as a script's unset variable gives, would widen these to everything or switch them off. */
static const struct needed_value {
    const char *commands, *options;
} needed_values[] = {
    { "rate-set rate-import", "cluster partition qos" },
    { "limit-set", "project user" },
    { "bank-deposit bank-withdraw bank-transfer bank-refund", "id" },
    { "bank-refund bank-reassign agent-forget", "cluster" },
    { "bank-recharge", "project" },
};

static bool has_word(const char *words, const char *word)
{
    g_auto(GStrv) each = g_strsplit(words, " ", -1);

    return g_strv_contains((const char *const *)each, word);
}

static bool check_clash(const struct clash *clash, const params_t *params, GError **error)
{
    const char *value = params_get(params, clash->option);

    if (!value || (clash->value && !g_str_equal(value, clash->value)))
        return true;
    g_auto(GStrv) others = g_strsplit(clash->others, " ", -1);
    for (char **other = others; *other; other++)
        if (params_has(params, *other))
            return fail(error, ERROR_USAGE, "--%s has no effect with --%s%s%s; leave one of them out", *other,
                        clash->option, clash->value ? " " : "", clash->value ? clash->value : "");
    return true;
}

static bool check_values(const struct needed_value *needed, const params_t *params, GError **error)
{
    g_auto(GStrv) options = g_strsplit(needed->options, " ", -1);

    for (char **option = options; *option; option++)
        if (g_strcmp0(params_get(params, *option), "") == 0)
            return fail(error, ERROR_USAGE, "the %s is empty; give one, or leave it out", *option);
    return true;
}

/* Only a report groups projects as a tree. Elsewhere --tree widens the filter, and so needs one. */
static bool check_tree(const char *name, const params_t *params, GError **error)
{
    static const char *const groupings[] = { "by", "fields", "sort" };

    if (!params_has(params, "tree") || params_has(params, "project"))
        return true;
    if (!g_str_equal(name, "report"))
        return fail(error, ERROR_USAGE, "--tree needs --project");
    for (size_t i = 0; i < G_N_ELEMENTS(groupings); i++)
        if (params_has(params, groupings[i]) && strcasestr(params_get(params, groupings[i]), "project"))
            return true;
    return fail(error, ERROR_USAGE, "--tree needs --project or --by project");
}

bool option_rules_check(const char *name, const params_t *params, GError **error)
{
    for (const struct clash *clash = clashes; clash < clashes + G_N_ELEMENTS(clashes); clash++)
        if ((!clash->commands || has_word(clash->commands, name)) && !check_clash(clash, params, error))
            return false;
    for (size_t i = 0; i < G_N_ELEMENTS(needed_values); i++)
        if (has_word(needed_values[i].commands, name) && !check_values(&needed_values[i], params, error))
            return false;
    return check_tree(name, params, error);
}
