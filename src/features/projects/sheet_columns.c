#include "features/projects/sheet_columns.h"

#include <string.h>

/* No name of ours is longer, with the slips that are looked for. */
#define LONGEST_HEADING 24

#define SINCE_NAMES "since", "valid_from", "effective_from", "effective_date"

static const struct sheet_column user_columns[] = {
    { "user", false, { "user", "username", "user_name", "login", "login_name" } },
    { "full-name", false, { "full_name", "fullname", "name", "real_name", "display_name" } },
    { "email", false, { "email", "e_mail", "mail", "email_address", "e_mail_address", "mail_address" } },
    { "since", false, { SINCE_NAMES } },
    { 0 },
};

static const struct sheet_column project_columns[] = {
    { "project", false, { "project", "name", "project_name" } },
    { "parent", false, { "parent", "parent_project" } },
    { "member", true, { "members", "member", "users", "user" } },
    { "manager", true, { "managers", "manager" } },
    { "default-for", true, { "default_for", "defaultfor" } },
    { "share", true, { "share", "shares" } },
    { "description", false, { "description" } },
    { "state", false, { "state", "active" } },
    { "since", false, { SINCE_NAMES } },
    { 0 },
};

static const struct sheet_column *const columns[HOLDER_KINDS] = { user_columns, project_columns };

/* Whoever has one of these words in a heading expects a project's column to have an effect. */
static const char *const words_with_effect[] = {
    "member",    "members", "manager", "managers", "users",      "parent",  "status", "closed", "inactive",
    "fairshare", "budget",  "credits", "deposit",  "allocation", "balance", "limit",  NULL,
};

const char *holder_noun(enum holder_kind kind)
{
    return kind == OF_USER ? "user" : "project";
}

const struct sheet_column *sheet_column_named(enum holder_kind kind, const char *heading)
{
    /* Every cell of a file is asked about, since it might be part of a second header. */
    if (strlen(heading) > LONGEST_HEADING)
        return NULL;
    g_autofree char *plain = attributes_plain_name(heading);
    for (const struct sheet_column *column = columns[kind]; column->option; column++)
        if (g_strv_contains(column->names, plain))
            return column;
    return NULL;
}

/* Returns true if so many slips turn one text into the other: a letter added, lost, wrong or swapped. */
static bool is_within_slips(const char *a, const char *b, int slips)
{
    while (*a && *a == *b) {
        a++;
        b++;
    }
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)slips;
    if (slips == 0)
        return false;
    bool is_swap = a[0] == b[1] && a[1] == b[0];
    return is_within_slips(a + 1, b, slips - 1) || is_within_slips(a, b + 1, slips - 1) ||
           is_within_slips(a + 1, b + 1, slips - 1) || (is_swap && is_within_slips(a + 2, b + 2, slips - 1));
}

/* Returns the name of a column of ours that the name may be a slip for, or NULL. */
static const char *column_resembled(enum holder_kind kind, const char *name)
{
    for (const struct sheet_column *column = columns[kind]; column->option; column++) {
        for (const char *const *ours = column->names; *ours; ours++) {
            /* Short words are near to many others, as "name" is to "game". */
            size_t length = strlen(*ours);
            if (length >= 5 && is_within_slips(name, *ours, length >= 7 && ours == column->names ? 2 : 1))
                return column->names[0];
        }
    }
    return NULL;
}

static bool promises_effect(const char *name)
{
    g_auto(GStrv) words = g_strsplit(name, "_", -1);

    for (char **word = words; *word; word++)
        if (g_strv_contains(words_with_effect, *word))
            return true;
    return false;
}

const char *without_holder_prefix(enum holder_kind kind, const char *text)
{
    size_t length = strlen(holder_noun(kind));
    bool has_prefix = g_ascii_strncasecmp(text, holder_noun(kind), length) == 0 && text[length] == '.';

    return has_prefix ? text + length + 1 : text;
}

char *sheet_attribute_named(enum holder_kind kind, const char *heading, bool is_asked, GError **error)
{
    const char *bare = without_holder_prefix(kind, heading);
    g_autofree char *name = attributes_plain_name(bare);
    const char *resembled = column_resembled(kind, name);

    if (!*name) {
        g_set_error(
            error, COREHOUR_ERROR, ERROR_INPUT,
            "the column \"%.60s\" has no letter or digit in its name; rename it, or pass it over with "
            "--ignore-columns",
            heading);
        return NULL;
    }
    if (is_asked || bare != heading || (!resembled && (kind == OF_USER || !promises_effect(name))))
        return g_steal_pointer(&name);
    g_set_error(error, COREHOUR_ERROR, ERROR_INPUT,
                "the column \"%.60s\" is none of %s, %s%s; rename it, pass it over with --ignore-columns, or "
                "call it %s.%.60s if it is an attribute",
                heading,
                kind == OF_USER
                    ? "user, full_name, email and since"
                    : "project, parent, members, managers, default_for, share, state, description "
                      "and since",
                resembled ? "but looks like " : "and would have no effect on jobs or credits",
                resembled ? resembled : "", holder_noun(kind), name);
    return NULL;
}

char *sheet_heading_of(enum holder_kind kind, const char *attribute)
{
    char *plain = kind == OF_USER ? sheet_attribute_named(kind, attribute, false, NULL) : NULL;

    return plain ? plain : g_strconcat(holder_noun(kind), ".", attribute, NULL);
}
