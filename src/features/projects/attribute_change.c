#include "features/projects/attribute_change.h"

#include "base/text.h"
#include "base/time_text.h"
#include "features/projects/sheet_columns.h"
#include "features/projects/visibility.h"
#include "render/fields.h"
#include "store/erasure_texts.h"

#include <string.h>
#include <time.h>

/* The first two count characters. */
#define LONGEST_NAME 64
#define LONGEST_VALUE 254

const struct parameter attribute_parameters[] = {
    { "attr", "NAME=VALUE", "give an attribute a value; NAME= ends it; may be repeated",
      .is_repeatable = true },
    { "since", "DATE", "the day from which the values hold (default: today, or always for a first value)",
      .type = PARAMETER_TIME },
    { "correct", NULL, "replace the value that holds today, or on that day, for all the time that it holds" },
    { 0 },
};

int64_t attribute_day(const change_log_t *log, const params_t *params)
{
    int64_t now = time(NULL), instant = params_number(params, "since", now), in_site_zone;

    /* The date was read in the caller's zone, which need not be the site's. */
    if (params_has(params, "since") &&
        parse_time(log->zone, params_get(params, "since"), now, TIME_SINCE, &in_site_zone, NULL))
        instant = in_site_zone;
    return whole_days(log->zone, (struct span){ instant, LAST_TIME }).from;
}

bool holds_address(const char *text)
{
    for (const char *at = text ? strchr(text, '@') : NULL; at; at = strchr(at + 1, '@'))
        if (at > text && at[-1] != ' ' && at[1] && at[1] != ' ')
            return true;
    return false;
}

bool attribute_tidy_text(store_t *store, const char *what, const char *text, const char **tidy,
                         GError **error)
{
    *tidy = NULL;
    if (!g_utf8_validate(text, -1, NULL))
        return fail(error, ERROR_USAGE, "the %s is not UTF-8 text", what);
    if (g_utf8_strlen(text, -1) > LONGEST_VALUE)
        return fail(error, ERROR_USAGE, "the %s is over the limit of %d characters", what, LONGEST_VALUE);
    /* Values that look alike must be one group in a report, however their accents and blanks were saved. */
    g_autofree char *composed = g_utf8_normalize(text, -1, G_NORMALIZE_NFC);
    g_autoptr(GString) line = g_string_new(NULL);
    bool is_between_words = false;
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character)) {
            is_between_words = line->len > 0;
            continue;
        }
        if (g_unichar_iscntrl(character))
            return fail(error, ERROR_USAGE, "the %s has a control character in it", what);
        if (is_between_words)
            g_string_append_c(line, ' ');
        g_string_append_unichar(line, character);
        is_between_words = false;
    }
    if (line->len > 0 && !g_str_equal(line->str, NO_LABEL))
        *tidy = store_keep(store, line->str);
    return true;
}

bool attribute_read(store_t *store, enum holder_kind kind, const char *setting, struct attribute *attribute,
                    GError **error)
{
    const char *equals = strchr(setting, '=');
    g_autofree char *spelling = g_strndup(setting, equals ? (size_t)(equals - setting) : 0);
    g_autofree char *name = attributes_plain_name(without_holder_prefix(kind, g_strstrip(spelling)));

    if (!equals || !*name)
        return fail(error, ERROR_USAGE, "\"%.80s\" is not NAME=VALUE, such as department=physics", setting);
    if (g_utf8_strlen(name, -1) > LONGEST_NAME)
        return fail(error, ERROR_USAGE, "the attribute's name \"%.80s\" is over the limit of %d characters",
                    name, LONGEST_NAME);
    if (sheet_column_named(kind, name))
        return fail(error, ERROR_USAGE,
                    "%s is a field of every %s, and cannot be an attribute; `corehour %s set --help` has its "
                    "option",
                    name, holder_noun(kind), holder_noun(kind));
    attribute->name = store_keep(store, name);
    g_autofree char *what = g_strconcat("value of ", name, NULL);
    if (!attribute_tidy_text(store, what, equals + 1, &attribute->value, error))
        return false;
    /* A file from before an erasure must not bring the name back, as in pi=alice. */
    attribute->value = attribute_without_erased(store, attribute->name, attribute->value);
    if (kind == OF_USER && holds_address(attribute->value))
        return fail(error, ERROR_USAGE,
                    "%s holds an address, which reports would show to more people than may see one; give it "
                    "as the email, or leave it out (in a file, with --ignore-columns)",
                    name);
    return true;
}

/* Logs what now holds from the change's instant on, which may be an inherited value. */
static void log_change(const change_log_t *log, const struct attribute *change, const char *old)
{
    store_t *store = log->store;
    struct attribute_values own =
        attributes_own(store, log->kind, change->holder, change->name, change->since);
    struct attribute shown = *change;
    size_t next = own.begun;

    shown.value = attributes_value(store, log->kind, change->holder, change->name, change->since);
    while (next < own.count && g_strcmp0(own.all[next].value, change->value) == 0)
        next++;
    /* A first value reaches back, unless the project inherits another for that time. */
    if (own.begun <= 1 &&
        g_strcmp0(attributes_value(store, log->kind, change->holder, change->name, 0), shown.value) == 0)
        shown.since = 0;
    change_log_add_dated(log, &shown, old, next < own.count ? own.all[next].since : LAST_TIME);
}

/* Once all its values have been taken back, the attribute's next value is a first one again. */
static void forget_if_empty(const change_log_t *log, const struct attribute *change)
{
    struct attribute_values own = attributes_own(log->store, log->kind, change->holder, change->name, 0);

    for (size_t i = 0; i < own.count; i++)
        if (own.all[i].value)
            return;
    while (own.count > 0) {
        const struct attribute last = own.all[own.count - 1];
        attributes_remove(log->store, log->kind, &last);
        own = attributes_own(log->store, log->kind, change->holder, change->name, 0);
    }
}

void attribute_put(const change_log_t *log, const struct attribute *change)
{
    const char *old = attributes_value(log->store, log->kind, change->holder, change->name, change->since);
    struct attribute_values own =
        attributes_own(log->store, log->kind, change->holder, change->name, change->since);
    const struct attribute *in_force = own.begun > 0 ? &own.all[own.begun - 1] : NULL;

    if (in_force && in_force->since == change->since && g_strcmp0(in_force->value, change->value) == 0)
        return;
    attributes_save(log->store, log->kind, change);
    log_change(log, change, old);
}

/* Replaces the value that holds at the change's instant, also where the same value was given again. */
static void correct(const change_log_t *log, struct attribute change, struct attribute_values own)
{
    size_t first = own.begun > 0 ? own.begun - 1 : 0, last = first;
    const char *wrong = own.all[first].value;

    while (first > 0 && g_strcmp0(own.all[first - 1].value, wrong) == 0)
        first--;
    while (last + 1 < own.count && g_strcmp0(own.all[last + 1].value, wrong) == 0)
        last++;
    change.since = own.all[first].since;
    for (; last > first; last--) {
        const struct attribute again = own.all[last];
        attributes_remove(log->store, log->kind, &again);
        own = attributes_own(log->store, log->kind, change.holder, change.name, 0);
    }
    attribute_put(log, &change);
}

/* The change's `since` is today. */
static void set_undated(const change_log_t *log, struct attribute change, struct attribute_values own)
{
    const char *old = attributes_value(log->store, log->kind, change.holder, change.name, change.since);
    const char *own_value = own.begun > 0 ? own.all[own.begun - 1].value : NULL;

    if (g_strcmp0(own_value, change.value) == 0) {
        if (old && !change.value && log->kind == OF_PROJECT)
            table_add_note(log->table, "%s has no %s of its own to end", change.holder, change.name);
        return;
    }
    if (own.count == 0)
        change.since = 0;
    attribute_put(log, &change);
    if (own.count == 0 && old && g_strcmp0(old, change.value) != 0)
        table_add_note(log->table,
                       "earlier usage has left the %s %s that %s inherited; to keep it there, take this back "
                       "with --attr %s= --correct, and give --since",
                       change.name, old, change.holder, change.name);
    else if (own_value &&
             g_strcmp0(attributes_value(log->store, log->kind, change.holder, change.name, change.since - 1),
                       own_value) == 0)
        table_add_note(log->table,
                       "usage before today stays with the %s %s; if that was a mistake, repeat this with "
                       "--correct --since 1d",
                       change.name, own_value);
}

bool attributes_check_count(store_t *store, enum holder_kind kind, GError **error)
{
    g_autoptr(GPtrArray) names = attributes_names(store, kind);

    if (names->len > MOST_ATTRIBUTES)
        return fail(error, ERROR_USAGE,
                    "%ss would have %u different attributes, which is over the limit of %d",
                    holder_noun(kind), names->len, MOST_ATTRIBUTES);
    return true;
}

bool attributes_set(const change_log_t *log, const char *holder, const params_t *params, GError **error)
{
    g_autoptr(GHashTable) given = g_hash_table_new(g_str_hash, g_str_equal);
    bool is_dated = params_has(params, "since"), corrects = params_has(params, "correct");

    if (!params_has(params, "attr") && (is_dated || corrects))
        return fail(error, ERROR_USAGE, "--%s is only for --attr, since nothing else has dates",
                    is_dated ? "since" : "correct");
    if (!params_has(params, "attr"))
        return true;
    for (const char *const *setting = params_get_all(params, "attr"); *setting; setting++) {
        struct attribute change = { .holder = holder, .since = attribute_day(log, params) };
        if (!attribute_read(log->store, log->kind, *setting, &change, error))
            return false;
        if (!g_hash_table_add(given, (void *)change.name))
            return fail(error, ERROR_USAGE, "--attr gives %s twice", change.name);
        struct attribute_values own =
            attributes_own(log->store, log->kind, holder, change.name, change.since);
        if (corrects && own.count > 0)
            correct(log, change, own);
        else if (is_dated)
            attribute_put(log, &change);
        else
            set_undated(log, change, own);
        if (!change.value && corrects)
            forget_if_empty(log, &change);
    }
    return attributes_check_count(log->store, log->kind, error);
}
