#include "store/idle_actions.h"

#include "db/sql.h"

#define COLUMNS                                                                                              \
    "time, warning, kind, cluster, job, start, \"user\", project, \"partition\", note, part, idle_ms,"       \
    " warned_idle_ms, mark_ms, suspended_ms, grace"

static void close_row(store_t *store, int64_t id)
{
    sql_run(store, "UPDATE idle_actions SET is_open = 0 WHERE id = $1", id);
}

void idle_actions_add(store_t *store, struct idle_action *action)
{
    const bool is_warning = action->kind == IDLE_WARNED;

    if (!is_warning)
        close_row(store, action->id);
    action->id = sql_insert(
        store,
        "INSERT INTO idle_actions (" COLUMNS ", is_open)"
        " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, 1)",
        action->time, null_if_unknown(is_warning ? UNKNOWN : action->warning), (int64_t)action->kind,
        action->cluster, action->job, action->start, action->user, action->project, action->partition,
        action->note, (int64_t)action->part, null_if_unknown(action->idle_ms), action->warned_idle_ms,
        action->mark_ms, action->suspended_ms, null_if_unknown(action->grace));
    if (is_warning)
        action->warning = action->id;
    if (action->kind == IDLE_CLEARED || action->kind == IDLE_CANCELLED)
        close_row(store, action->id);
}

static GArray *collect(store_t *store, sql_t *row)
{
    GArray *actions = g_array_new(FALSE, FALSE, sizeof(struct idle_action));

    while (sql_row(store, row)) {
        const int64_t kind = sql_integer(row, 2), part = sql_integer(row, 10);
        const struct idle_action action = {
            .time = sql_integer(row, 0),
            .warning = sql_integer(row, kind == IDLE_WARNED ? 16 : 1),
            .kind = (enum idle_action_kind)kind,
            .cluster = sql_text(store, row, 3),
            .job = sql_text(store, row, 4),
            .start = sql_integer(row, 5),
            .user = sql_text(store, row, 6),
            .project = sql_text(store, row, 7),
            .partition = sql_text(store, row, 8),
            .note = sql_text(store, row, 9),
            .part = (enum idle_part)part,
            .idle_ms = sql_quantity(row, 11),
            .warned_idle_ms = sql_integer(row, 12),
            .mark_ms = sql_integer(row, 13),
            .suspended_ms = sql_integer(row, 14),
            .grace = sql_quantity(row, 15),
            .id = sql_integer(row, 16),
        };
        if (kind < 0 || kind >= IDLE_ACTION_KINDS || part < 0 || part >= IDLE_PARTS || !action.job)
            sql_note_damage(store);
        else
            g_array_append_val(actions, action);
    }
    return actions;
}

GArray *idle_actions_open(store_t *store, const char *cluster)
{
    return collect(store, sql_start(store,
                                    "SELECT " COLUMNS ", id FROM idle_actions"
                                    " WHERE is_open = 1 AND cluster = $1 ORDER BY id",
                                    cluster));
}

int64_t idle_actions_last_warning(store_t *store, const struct idle_action *like)
{
    return sql_number(store,
                      "SELECT max(time) FROM idle_actions WHERE job = $1 AND start = $2 AND cluster = $3"
                      " AND kind = $4",
                      like->job, like->start, like->cluster, IDLE_WARNED);
}

int64_t idle_actions_count_cancellations(store_t *store, const char *cluster, int64_t since)
{
    return sql_number(
        store,
        "SELECT count(*) FROM idle_actions a WHERE time >= $1 AND cluster = $2 AND kind = $3"
        " AND NOT EXISTS (SELECT 1 FROM idle_actions b WHERE b.job = a.job AND b.start = a.start"
        " AND b.warning = a.warning AND b.id > a.id AND b.kind = $4)",
        since, cluster, IDLE_CANCELLING, IDLE_FAILED);
}

GArray *idle_actions_between(store_t *store, int64_t since, int64_t until)
{
    return collect(store, sql_start(store,
                                    "SELECT " COLUMNS ", id FROM idle_actions"
                                    " WHERE time >= $1 AND time < $2 ORDER BY id",
                                    since, until));
}
