#include "features/bank/limit_changes.h"

#include "features/bank/limit_reach.h"
#include "model/resources.h"

char *limit_describe_setter(store_t *store, const struct limit *limit)
{
    const char *setter = limit_setter(store, limit);

    return setter ? g_strconcat("a manager of ", setter, NULL) : g_strdup("an administrator");
}

static bool is_from_further_up(const struct limit_change *change, const struct limit *limit)
{
    return change->tree &&
           !projects_is_within(change->store, limit_setter(change->store, limit), change->tree);
}

/* Returns true if the value allows something that the limit does not. */
static bool is_looser(const char *value, const struct limit *limit)
{
    const enum limit_kind kind = limit_kind_named(limit->name);
    int64_t wanted = INT64_MAX, most = INT64_MAX;

    if (kind == PARTITIONS || kind == NODES)
        return !limit_lists_all(limit, value);
    if (kind == MAX_TIME) {
        parse_long_duration(value, &wanted);
        parse_long_duration(limit->value, &most);
    } else if (kind == MAX_CREDITS) {
        parse_amount(value, &wanted);
        parse_amount(limit->value, &most);
    } else {
        parse_scaled(value, RESOURCE_UNIT, &wanted);
        parse_scaled(limit->value, RESOURCE_UNIT, &most);
    }
    return wanted > most;
}

/* A looser value would have no effect, and would only mislead those who read it. */
static bool check_is_tighter(const struct limit_change *change, const char *name, const char *value,
                             GError **error)
{
    store_t *store = change->store;

    for (const struct project *each = projects_get(store, change->project); each;
         each = projects_parent(store, each)) {
        g_autoptr(GArray) limits = limits_binding(store, each->name, change->user);
        for (size_t i = 0; i < limits->len; i++) {
            const struct limit *limit = &g_array_index(limits, struct limit, i);
            if (!g_str_equal(limit->name, name) || !is_from_further_up(change, limit) ||
                !is_looser(value, limit))
                continue;
            g_autofree char *setter = limit_describe_setter(store, limit);
            g_autofree char *whose = limit_describe_owner(limit);
            return fail(error, ERROR_FORBIDDEN, "%s has set %s to %s for %s, and you may only tighten that",
                        setter, name, limit->value, whose);
        }
    }
    return true;
}

static void remove_limit(store_t *store, struct limit limit)
{
    limit.value = NULL;
    limits_set(store, &limit);
}

bool limit_change_set(const struct limit_change *change, const char *name, const char *value, GError **error)
{
    store_t *store = change->store;
    g_autoptr(GArray) limits = limits_binding(store, change->project, change->user);

    /* Both are taken by --member, but here they would be a name that nobody has. */
    if (change->user && (g_str_equal(change->user, ANYONE) || strchr(change->user, ',')))
        return fail(error, ERROR_USAGE, "--user takes one login name; set the limit for each user by itself");
    if (change->tree && !check_is_tighter(change, name, value, error))
        return false;
    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        if (!texts_are_same(limit->user, change->user) || !g_str_equal(limit->name, name))
            continue;
        g_autofree char *setter = limit_describe_setter(store, limit);
        if (texts_are_same(limit_setter(store, limit), change->tree))
            remove_limit(store, *limit);
        else if (is_looser(value, limit))
            table_add_note(change->notes, "%s has set %s to %s, which still holds; none lifts both", setter,
                           name, limit->value);
    }
    limits_set(store, &(struct limit){ .project = change->project,
                                       .user = change->user,
                                       .name = name,
                                       .value = value,
                                       .set_in = change->tree });
    return true;
}

bool limit_change_lift(const struct limit_change *change, enum limit_kind kind, const char *name,
                       GError **error)
{
    g_autoptr(GArray) limits = limits_binding(change->store, change->project, change->user);
    const struct limit *staying = NULL;
    bool has_lifted = false;

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        const bool is_meant = name ? g_str_equal(limit->name, name) : limit_kind_named(limit->name) == kind;
        if (!is_meant || !texts_are_same(limit->user, change->user))
            continue;
        if (is_from_further_up(change, limit)) {
            staying = limit;
        } else {
            remove_limit(change->store, *limit);
            has_lifted = true;
        }
    }
    if (has_lifted || !staying)
        return true;
    g_autofree char *setter = limit_describe_setter(change->store, staying);
    return fail(error, ERROR_FORBIDDEN, "%s has set %s, so you may not lift it", setter, staying->name);
}
