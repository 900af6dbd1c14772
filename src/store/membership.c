#include "store/membership.h"

#include "db/sql.h"

void membership_note_removal(store_t *store, const char *project, const char *user)
{
    sql_run(store, "INSERT INTO removed_members (project, \"user\") VALUES ($1, $2) ON CONFLICT DO NOTHING",
            project, user);
}

void membership_forget_removal(store_t *store, const char *project, const char *user)
{
    sql_run(store, "DELETE FROM removed_members WHERE project = $1 AND \"user\" = $2", project, user);
}

bool membership_was_removed(store_t *store, const char *project, const char *user, bool in_any_case)
{
    if (in_any_case)
        return sql_exists(store,
                          "SELECT 1 FROM removed_members WHERE project = $1 AND lower(\"user\") = lower($2)",
                          project, user);
    return sql_exists(store, "SELECT 1 FROM removed_members WHERE project = $1 AND \"user\" = $2", project,
                      user);
}

bool membership_is_listed(store_t *store, const char *project, const char *user)
{
    return sql_exists(store, "SELECT 1 FROM members WHERE project = $1 AND \"user\" = $2", project, user);
}

void membership_set_source(store_t *store, const char *project, const char *user, const char *cluster)
{
    sql_run(store, "UPDATE members SET cluster = $3 WHERE project = $1 AND \"user\" = $2", project, user,
            cluster);
}

GArray *memberships_all(store_t *store)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct membership));
    sql_t *rows =
        sql_start(store, "SELECT project, \"user\", cluster, 0, is_confirmed FROM members UNION ALL"
                         " SELECT project, \"user\", NULL, 1, 1 FROM removed_members ORDER BY 1, 2, 4");

    while (sql_row(store, rows)) {
        const struct membership membership = { .project = sql_text(store, rows, 0),
                                               .user = sql_text(store, rows, 1),
                                               .cluster = sql_text(store, rows, 2),
                                               .is_removed = sql_integer(rows, 3),
                                               .is_by_manager = !sql_integer(rows, 4) };
        if (membership.project && membership.user)
            g_array_append_val(all, membership);
    }
    return all;
}

void membership_set_former_limits(store_t *store, const char *cluster, struct former_limits former)
{
    if (former.limits)
        sql_run(store,
                "INSERT INTO former_limits (cluster, project, \"user\", limits) VALUES ($1, $2, $3, $4)"
                " ON CONFLICT (cluster, project, \"user\") DO UPDATE SET limits = $4",
                cluster, former.project, former.user, former.limits);
    else
        sql_run(store, "DELETE FROM former_limits WHERE cluster = $1 AND project = $2 AND \"user\" = $3",
                cluster, former.project, former.user);
}

GArray *membership_former_limits(store_t *store, const char *cluster)
{
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct former_limits));
    sql_t *rows = sql_start(
        store, "SELECT project, \"user\", limits FROM former_limits WHERE cluster = $1 ORDER BY 1, 2",
        cluster);

    while (sql_row(store, rows)) {
        const struct former_limits former = { .project = sql_text(store, rows, 0),
                                              .user = sql_text(store, rows, 1),
                                              .limits = sql_text(store, rows, 2) };
        if (former.project && former.user)
            g_array_append_val(all, former);
    }
    return all;
}

struct project_origin membership_origin(store_t *store, const char *project)
{
    struct project_origin origin = { 0 };
    sql_t *rows =
        sql_start(store, "SELECT cluster, is_by_manager, is_placed FROM projects WHERE name = $1", project);

    while (sql_row(store, rows))
        origin = (struct project_origin){ .cluster = sql_text(store, rows, 0),
                                          .is_by_manager = sql_integer(rows, 1),
                                          .is_placed = sql_integer(rows, 2) };
    return origin;
}

void membership_set_origin(store_t *store, const char *project, struct project_origin origin)
{
    sql_run(store, "UPDATE projects SET cluster = $2, is_by_manager = $3, is_placed = $4 WHERE name = $1",
            project, origin.cluster, origin.is_by_manager, origin.is_placed);
}

void membership_mark_by_manager(store_t *store, const char *project)
{
    sql_run(store, "UPDATE projects SET is_by_manager = 1 WHERE name = $1", project);
}

bool membership_made_account(store_t *store, const char *cluster, const char *project)
{
    if (!cluster)
        return sql_exists(store, "SELECT 1 FROM made_accounts WHERE project = $1 LIMIT 1", project);
    return sql_exists(store, "SELECT 1 FROM made_accounts WHERE project = $1 AND cluster = $2", project,
                      cluster);
}

void membership_set_made_account(store_t *store, const char *cluster, const char *project, bool is_made)
{
    if (is_made)
        sql_run(store, "INSERT INTO made_accounts (project, cluster) VALUES ($1, $2) ON CONFLICT DO NOTHING",
                project, cluster);
    else
        sql_run(store, "DELETE FROM made_accounts WHERE project = $1 AND cluster = $2", project, cluster);
}
