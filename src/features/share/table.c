/* `share`: the tree with each owner's figures. */
#include "features/share/operations.h"
#include "features/share/standing.h"
#include "store/priority_overrides.h"

#include <math.h>

struct listing {
    const standing_t *standing;
    table_t *result;
    bool indents; /* each name by its depth in the tree */
};

static struct value figure(bool is_meaningful, double number)
{
    return is_meaningful ? value_real(fabs(number) < NEGLIGIBLE ? 0 : number) : value_unknown();
}

static void add_row(const struct listing *listing, const struct owner *owner, int depth, double shares,
                    bool has_work)
{
    const standing_t *standing = listing->standing;
    bool has_size = is_known(standing->owners->capacity.cores);
    g_autofree char *name = g_strdup_printf("%*s%s", listing->indents ? 2 * depth : 0, "", owner->name);

    ADD_ROW(listing->result, value_text(name), figure(true, shares > 0 ? owner->share / shares : 0),
            figure(true, owner->usage), figure(has_work, owner->owed),
            figure(has_size, has_work ? owner->entitled : 0), figure(has_size, has_work ? owner->target : 0),
            figure(standing->queue || owner->running > 0, owner->running),
            figure(standing->queue, owner->waiting), value_text(owner->is_user ? "user" : "project"),
            value_text(owner->parent->name),
            figure(owner->parent->usage > 0, owner->usage / owner->parent->usage));
}

static void add_children(const struct listing *listing, const struct owner *parent, int depth, bool has_work)
{
    double shares = 0;

    for (size_t i = 0; i < parent->children->len; i++)
        shares += owner_at(parent->children, i)->share;
    for (size_t i = 0; i < parent->children->len; i++) {
        const struct owner *owner = owner_at(parent->children, i);
        if (!owners_may_see(listing->standing->owners, owner))
            continue;
        add_row(listing, owner, depth, shares, has_work && owner_has_work(owner));
        add_children(listing, owner, depth + 1, has_work && owner_has_work(owner));
    }
}

static bool share_table(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(standing_t) standing = standing_open(request, NULL, NULL, error);

    if (!standing)
        return false;
    ADD_COLUMNS(result, { "name", COLUMN_TEXT }, { "share", COLUMN_RATIO }, { "usage", COLUMN_REAL },
                { "owed", COLUMN_REAL }, { "entitled", COLUMN_REAL }, { "target", COLUMN_REAL },
                { "running", COLUMN_REAL }, { "waiting", COLUMN_REAL }, { "kind", COLUMN_TEXT },
                { "parent", COLUMN_TEXT }, { "delivered", COLUMN_RATIO });
    const struct listing listing = { .standing = standing,
                                     .result = result,
                                     .indents = params_has(request->params, "indent") };
    add_children(&listing, standing->owners->tree->root, 0, true);
    standing_add_notes(standing, result);
    return true;
}

const struct operation share_operation = {
    .name = "share",
    .summary = "Show each project's and user's share, usage and target",
    .examples = "  corehour share\n"
                "  corehour share --at 2025-06-01 --half-life 14d\n"
                "  corehour share why 1234          why a job waits\n"
                "  corehour share apply --dry-run   the order for the scheduler\n"
                "  corehour share simulate          the policies compared on your history\n",
    .parameters = { share_parameters, at_parameters,
                    PARAMETERS({ "indent", NULL, NULL, .is_api_only = true }) },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = share_table,
};

/* Gives one row if the store has shares, a synced queue or priority overrides, and else none. */
static bool share_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    ADD_COLUMNS(result, { "status", COLUMN_TEXT });
    if (priority_overrides_are_in_use(request->store))
        ADD_ROW(result, value_text("in use"));
    return true;
}

const struct operation share_check_operation = {
    .name = "share-check",
    .summary = "Say whether fair share could be in use",
    .permission = FOR_USERS,
    .transaction = READS,
    .run = share_check,
};
