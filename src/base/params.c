#include "base/params.h"

#include "base/amount.h"
#include "base/text.h"
#include "base/time_text.h"

struct entry {
    GPtrArray *values;  /* in the order in which they were set, and then NULL */
    int64_t number;     /* of the last value; UNKNOWN until it has been checked */
    bool is_repeatable; /* all its values count, and not just the last */
};

struct params {
    GHashTable *entries; /* by name */
};

static void entry_free(void *data)
{
    struct entry *entry = data;

    g_ptr_array_unref(entry->values);
    g_free(entry);
}

static struct entry *entry_named(const params_t *params, const char *name)
{
    return g_hash_table_lookup(params->entries, name);
}

char *parameter_help(const struct parameter *parameter)
{
    if (!parameter->help_argument)
        return g_strdup(parameter->help);
    g_auto(GStrv) pieces = g_strsplit(parameter->help, "%s", 2);
    return g_strjoinv(parameter->help_argument(), pieces);
}

params_t *params_new(void)
{
    params_t *params = g_new(params_t, 1);

    params->entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, entry_free);
    return params;
}

void params_free(params_t *params)
{
    if (params)
        g_hash_table_unref(params->entries);
    g_free(params);
}

params_t *params_copy(const params_t *params)
{
    params_t *copy = params_new();
    GHashTableIter names;
    void *name;

    g_hash_table_iter_init(&names, params->entries);
    while (g_hash_table_iter_next(&names, &name, NULL)) {
        for (const char *const *value = params_get_all(params, name); *value; value++)
            params_set(copy, name, *value);
        entry_named(copy, name)->number = entry_named(params, name)->number;
        entry_named(copy, name)->is_repeatable = entry_named(params, name)->is_repeatable;
    }
    return copy;
}

void params_set(params_t *params, const char *name, const char *value)
{
    struct entry *entry = entry_named(params, name);

    if (!entry) {
        entry = g_new0(struct entry, 1);
        entry->values = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(entry->values, NULL);
        g_hash_table_insert(params->entries, g_strdup(name), entry);
    }
    g_ptr_array_insert(entry->values, (int)entry->values->len - 1, g_strdup(value));
    entry->number = UNKNOWN;
}

void params_set_number(params_t *params, const char *name, int64_t number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

    params_set(params, name, text);
    entry_named(params, name)->number = number;
}

void params_append(params_t *params, const char *name, const char *value)
{
    const char *earlier = params_get(params, name);
    g_autofree char *list = earlier ? g_strconcat(earlier, ",", value, NULL) : g_strdup(value);

    params_set(params, name, list);
}

bool params_take(params_t *params, const char *name, const struct parameter *parameter, const char *value)
{
    const char *earlier = params_get(params, name);

    if (parameter && parameter->type == PARAMETER_LIST)
        params_append(params, name, value);
    else if (!earlier || (parameter && parameter->is_repeatable))
        params_set(params, name, value);
    else
        return g_str_equal(earlier, value);
    entry_named(params, name)->is_repeatable = parameter && parameter->is_repeatable;
    return true;
}

static bool read_choice(const struct parameter *parameter, const char *text, int64_t *index, GError **error)
{
    const char *const *choices = parameter->choices;
    g_autoptr(GString) all = g_string_new(NULL);

    for (int64_t i = 0; choices[i]; i++) {
        if (g_str_equal(choices[i], text)) {
            *index = i;
            return true;
        }
        if (i > 0)
            g_string_append(all, choices[i + 1] ? ", " : " or ");
        g_string_append(all, choices[i]);
    }
    return fail(error, ERROR_USAGE, "--%s takes %s, not \"%s\"", parameter->name, all->str, text);
}

static bool read_time(const params_t *params, const struct parameter *parameter, int64_t now,
                      int64_t *instant, GError **error)
{
    enum time_role role = parameter->type == PARAMETER_END_TIME ? TIME_UNTIL : TIME_SINCE;
    g_autoptr(zone_t) zone = zone_open(params_get(params, "tz"), error);

    if (!zone)
        return false;
    if (parse_time(zone, params_get(params, parameter->name), now, role, instant, error))
        return true;
    g_prefix_error(error, "--%s: ", parameter->name);
    return false;
}

/* Works out the number of a value that was given. The types of text have none. */
static bool read_number(const params_t *params, const struct parameter *parameter, int64_t now,
                        int64_t *number, GError **error)
{
    const char *text = params_get(params, parameter->name);
    const char *expected = NULL;

    switch (parameter->type) {
    case PARAMETER_TEXT:
    case PARAMETER_LIST:
    case PARAMETER_PROJECT:
        break;
    case PARAMETER_CHOICE:
        return read_choice(parameter, text, number, error);
    case PARAMETER_TIME:
    case PARAMETER_END_TIME:
        return read_time(params, parameter, now, number, error);
    case PARAMETER_COUNT:
        if (!parse_count(text, number))
            expected = "a whole number";
        break;
    case PARAMETER_DECIMAL:
        if (!parse_scaled(text, MILLION, number))
            expected = "a number such as 1.5";
        break;
    case PARAMETER_AMOUNT:
        if (!parse_amount(text, number))
            expected = "an amount such as 5000 or 12.5, up to 100000000000";
        break;
    case PARAMETER_DURATION:
        if (!parse_long_duration(text, number))
            expected = "[days-]H:MM:SS";
        break;
    case PARAMETER_INTERVAL:
        if (!parse_interval(text, parameter->bare_unit ? BARE_IS_SECONDS : BARE_IS_REFUSED, number))
            expected = "a length of time such as 90s, 5m, 12h or 7d";
        break;
    }
    if (expected)
        return fail(error, ERROR_USAGE, "%s%s: \"%s\" is not %s", parameter->is_operand ? "" : "--",
                    parameter->name, text, expected);
    return true;
}

/* A parameter that would have no effect is refused, so that none is dropped in silence. */
static bool check_exclusions(const params_t *params, const struct parameter *parameter, GError **error)
{
    const char *only_if = parameter->excludes_if;

    if (!parameter->excludes || (only_if && !g_str_equal(params_get(params, parameter->name), only_if)))
        return true;
    g_auto(GStrv) others = g_strsplit(parameter->excludes, " ", -1);
    for (char **other = others; *other; other++)
        if (params_has(params, *other))
            return fail(error, ERROR_USAGE, "--%s has no effect with --%s%s%s; leave one of them out", *other,
                        parameter->name, only_if ? " " : "", only_if ? only_if : "");
    return true;
}

bool params_check(params_t *params, const struct parameter *list, int64_t now, GError **error)
{
    for (const struct parameter *parameter = list; parameter && parameter->name; parameter++) {
        const char *name = parameter->name;

        if (parameter->is_required && !params_text(params, name))
            return fail(error, ERROR_USAGE, "the %s is missing; --help shows how to give it",
                        parameter->noun ? parameter->noun : name);
        if (!params_has(params, name))
            continue;
        if (parameter->refuses_empty && !params_text(params, name))
            return fail(error, ERROR_USAGE, "the %s is empty; give one, or leave it out", name);
        if (!check_exclusions(params, parameter, error) ||
            !read_number(params, parameter, now, &entry_named(params, name)->number, error))
            return false;
    }
    return true;
}

const char *params_get(const params_t *params, const char *name)
{
    const struct entry *entry = entry_named(params, name);

    return entry ? entry->values->pdata[entry->values->len - 2] : NULL;
}

const char *params_text(const params_t *params, const char *name)
{
    const char *text = params_get(params, name);

    return text && *text ? text : NULL;
}

char **params_list(const params_t *params, const char *name)
{
    const char *list = params_text(params, name);

    return list ? text_split_list(list) : g_new0(char *, 1);
}

int64_t params_number(const params_t *params, const char *name, int64_t fallback)
{
    if (!params_has(params, name))
        return fallback;
    int64_t number = entry_named(params, name)->number;
    if (is_known(number))
        return number;
    g_critical("the parameter \"%s\" is read as a number, but was not checked as one", name);
    return fallback;
}

const char *const *params_get_all(const params_t *params, const char *name)
{
    static const char *const none[] = { NULL };
    const struct entry *entry = entry_named(params, name);

    return entry ? (const char *const *)entry->values->pdata : none;
}

void params_visit(const params_t *params, void (*visit)(const char *name, const char *value, void *data),
                  void *data)
{
    GHashTableIter names;
    void *name;

    g_hash_table_iter_init(&names, params->entries);
    while (g_hash_table_iter_next(&names, &name, NULL)) {
        if (!entry_named(params, name)->is_repeatable) {
            visit(name, params_get(params, name), data);
            continue;
        }
        for (const char *const *value = params_get_all(params, name); *value; value++)
            visit(name, *value, data);
    }
}
