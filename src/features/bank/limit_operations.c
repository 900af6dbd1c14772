/* `limit set` and `limit list`. */
#include "base/hostlist.h"
#include "features/bank/caps.h"
#include "features/bank/limit_changes.h"
#include "features/bank/limit_reach.h"
#include "features/bank/operations.h"
#include "features/projects/change.h"
#include "features/projects/visibility.h"
#include "model/resource_options.h"
#include "store/renames.h"

static bool is_shown(const struct request *request, const struct limit *limit)
{
    const char *project = params_text(request->params, "project");
    const char *user = params_text(request->params, "user");

    if ((project && g_strcmp0(project, limit->project) != 0) || (user && g_strcmp0(user, limit->user) != 0))
        return false;
    if (reads_everything(&request->caller))
        return true;
    if (limit->user)
        return g_strcmp0(limit->user, request->caller.user) == 0 || manages_project(request, limit->project);
    return may_see_project(request, limit->project);
}

static void add_limit(books_t *books, const struct limit *limit, table_t *result)
{
    const bool is_cap = limit_period(limit) != PERIOD_NONE;
    const struct cap_standing standing = is_cap ? cap_standing(books, limit) : (struct cap_standing){ 0 };
    g_autofree char *setter = limit_describe_setter(books->store, limit);

    ADD_ROW(result, value_text(limit->project), value_text(limit->user), value_text(limit->name),
            value_text(limit->value), value_text(setter), value_quantity(is_cap ? standing.spent : UNKNOWN),
            value_quantity(is_cap ? standing.held : UNKNOWN),
            value_quantity(is_cap ? standing.left : UNKNOWN),
            value_quantity(is_cap ? standing.until : UNKNOWN));
}

static bool limit_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(GArray) limits = limits_all(request->store);

    ADD_COLUMNS(result, { "project", COLUMN_TEXT }, { "user", COLUMN_TEXT }, { "limit", COLUMN_TEXT },
                { "value", COLUMN_TEXT }, { "set_by", COLUMN_TEXT }, { "spent", COLUMN_CREDITS },
                { "held", COLUMN_CREDITS }, { "left", COLUMN_CREDITS }, { "until", COLUMN_TIME });
    for (size_t i = 0; i < limits->len; i++)
        if (is_shown(request, &g_array_index(limits, struct limit, i)))
            add_limit(books, &g_array_index(limits, struct limit, i), result);
    return true;
}

#define OF_PROJECT                                                                                           \
    "project", "NAME", "of this project together with those below it", .type = PARAMETER_PROJECT
#define OF_USER "user", "NAME", "of this user; with --project, only within that"

const struct operation limit_list_operation = {
    .name = "limit-list",
    .summary = "List limits, and what is left of each cap on spending",
    .examples = "  corehour limit list --user alice\n",
    .parameters = { PARAMETERS({ OF_PROJECT }, { OF_USER }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = limit_list,
};

static bool is_valid_value(enum limit_kind kind, const char *value)
{
    int64_t number;

    if (kind == PARTITIONS || kind == NODES) {
        g_autoptr(GPtrArray) names = hostlist_expand(value);
        return names && names->len > 0;
    }
    if (kind == MAX_CREDITS)
        return parse_amount(value, &number);
    return kind == MAX_TIME ? parse_long_duration(value, &number) : parse_count(value, &number);
}

/* Returns the name that a limit on this resource is stored under. GPUs have one, whichever option sets it. */
static char *name_of_limit(enum limit_kind kind, const char *resource)
{
    const bool is_for_one_job = kind == MAX_GPUS || kind == MAX_RESOURCES_HELD;

    if (resource_is_gpu(resource))
        return g_strconcat(limit_parameters[is_for_one_job ? MAX_GPUS : MAX_RUNNING_GPUS].name,
                           resource + strlen(RESOURCE_GPU), NULL);
    return g_strconcat(limit_parameters[kind].name, ":", resource, NULL);
}

static bool set_on_resources(const struct limit_change *change, enum limit_kind kind, const char *value,
                             GError **error)
{
    g_autoptr(GArray) items =
        parse_option_items(limit_parameters[kind].name, value, limit_is_on_gpus(kind), error);
    g_autoptr(GString) amount = g_string_new(NULL);

    if (!items)
        return false;
    if (items->len == 0)
        return fail(error, ERROR_USAGE, "--%s is empty; none lifts a limit", limit_parameters[kind].name);
    for (size_t i = 0; i < items->len; i++) {
        const struct option_item *item = &g_array_index(items, struct option_item, i);
        g_autofree char *name = name_of_limit(kind, item->name);
        resource_append_amount(g_string_truncate(amount, 0), MAX(item->amount, 0));
        const bool is_done = is_known(item->amount) ? limit_change_set(change, name, amount->str, error)
                                                    : limit_change_lift(change, kind, name, error);
        if (!is_done)
            return false;
    }
    return true;
}

static bool set_kind(const struct limit_change *change, enum limit_kind kind, const params_t *params,
                     GError **error)
{
    const struct parameter *option = &limit_parameters[kind];
    const char *given = params_get(params, option->name);
    const enum period_unit per =
        kind == MAX_CREDITS ? params_number(params, "per", PERIOD_NONE) : PERIOD_NONE;
    g_autofree char *value = g_strstrip(g_strdup(given));
    g_autofree char *name = g_strjoin(":", option->name, period_names[per], NULL);

    if (g_ascii_strcasecmp(value, "none") == 0)
        return limit_change_lift(change, kind, per == PERIOD_NONE ? NULL : name, error);
    if (limit_is_on_resources(kind))
        return set_on_resources(change, kind, value, error);
    if (!is_valid_value(kind, value))
        return fail(error, ERROR_USAGE, "--%s takes %s or none, not \"%s\"", option->name,
                    kind == MAX_CREDITS ? "an amount such as 5000 or 12.5," : option->value_name, given);
    if (kind == MAX_CREDITS && per == PERIOD_NONE)
        return fail(error, ERROR_USAGE, "--max-credits needs a period, such as --per month");
    return limit_change_set(change, name, value, error);
}

static bool check_owner(const struct request *request, const struct limit_change *change, GError **error)
{
    if (!request->caller.is_administrator && !change->tree)
        return fail(error, ERROR_FORBIDDEN,
                    "only an administrator may set a limit, unless --project names one that you manage");
    if (!change->project && !change->user)
        return fail(error, ERROR_USAGE, "say whose limit it is, with --project, --user or both");
    if (change->project && !project_take(request, "project", error))
        return false;
    if (!change->user || request->caller.is_administrator)
        return true;
    /* Other former names have been followed by now. */
    if (!g_str_equal(renames_present_user(request->store, change->user), change->user))
        return fail(error, ERROR_NOT_FOUND, "%s has been erased", change->user);
    return check_holder_name(change->user, "user", error);
}

/* A cap on a misspelt name, or on jobs that nobody pays for, would otherwise seem to be in force. */
static void note_idle_cap(books_t *books, const struct limit_change *change)
{
    g_autoptr(GPtrArray) own = projects_of_user(books->store, change->user);
    bool is_member = !change->user;

    for (size_t i = 0; i < own->len; i++)
        is_member = is_member || projects_is_within(books->store, own->pdata[i], change->project);
    if (!is_member)
        table_add_note(change->notes, "%s is not listed as a member of %s or of a project below it",
                       change->user, change->project);
    if (!books_payer(books, change->project, books->now))
        table_add_note(change->notes,
                       "project %s has no funds, and a cap counts only the jobs that are charged",
                       change->project);
}

static bool limit_set(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    struct limit_change change = { .store = request->store,
                                   .project = params_text(params, "project"),
                                   .user = params_text(params, "user"),
                                   .notes = result };
    bool has_any = false;

    if (!request->caller.is_administrator)
        change.tree = highest_managed_by(request->store, request->caller.user, change.project);
    if (!check_owner(request, &change, error))
        return false;
    if (params_has(params, "per") && !params_has(params, "max-credits"))
        return fail(error, ERROR_USAGE, "--per is only for --max-credits");
    for (enum limit_kind kind = 0; kind < LIMIT_KINDS; kind++) {
        const bool is_given = params_has(params, limit_parameters[kind].name);
        if (is_given && !set_kind(&change, kind, params, error))
            return false;
        has_any = has_any || is_given;
    }
    if (!has_any)
        return fail(error, ERROR_USAGE, "give at least one limit; --help lists them");
    if (params_has(params, "per")) {
        g_autoptr(books_t) books = books_open(request, false);
        caps_keep_sums(books);
        if (change.project)
            note_idle_cap(books, &change);
    }
    return limit_list(request, result, error);
}

const struct operation limit_set_operation = {
    .name = "limit-set",
    .summary = "Limit a project's or a user's jobs; a value of none lifts a limit",
    .examples = "  corehour limit set --project course --max-cores 8 --max-time 2:00:00 --partitions short\n"
                "  corehour limit set --project physics --user bob --max-credits 500 --per month\n"
                "  corehour limit set --project physics --max-running-gpus 8,h100=2\n"
                "  corehour limit set --user alice --max-running-resources license/matlab=1\n",
    .parameters = { PARAMETERS({ OF_PROJECT, .refuses_empty = true }, { OF_USER, .refuses_empty = true }),
                    limit_parameters,
                    PARAMETERS({ "per", "PERIOD", "for --max-credits: " PERIODS_HELP,
                                 .type = PARAMETER_CHOICE, .choices = period_names }) },
    .permission = FOR_MANAGERS,
    .transaction = WRITES,
    .run = limit_set,
};
