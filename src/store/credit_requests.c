#include "store/credit_requests.h"

#include "db/sql.h"

#define SELECT_REQUESTS                                                                                      \
    "SELECT id, project, asked_by, note, asked_at, amount, since, until, deposit, state, decided_by, "       \
    "answer,"                                                                                                \
    " decided_at, granted_amount, granted_since, granted_until, granted_deposit, action, extended"           \
    " FROM requests"

int64_t credit_requests_add(store_t *store, const struct credit_request *request)
{
    const struct request_terms *asked = &request->asked;

    return sql_insert(
        store,
        "INSERT INTO requests (project, asked_by, note, asked_at, amount, since, until, deposit,"
        " state) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        request->project, request->asked_by, request->note, request->asked_at, null_if_unknown(asked->amount),
        null_if_unknown(asked->since), null_if_unknown(asked->until), null_if_unknown(asked->deposit),
        REQUEST_PENDING);
}

void credit_requests_decide(store_t *store, const struct credit_request *request)
{
    const struct request_terms *granted = &request->granted;

    sql_run(store,
            "UPDATE requests SET state = $2, decided_by = $3, answer = $4, decided_at = $5,"
            " granted_amount = $6, granted_since = $7, granted_until = $8, granted_deposit = $9,"
            " action = $10, extended = $11 WHERE id = $1",
            request->id, request->state, request->decided_by, request->answer, request->decided_at,
            null_if_unknown(granted->amount), null_if_unknown(granted->since),
            null_if_unknown(granted->until), null_if_unknown(granted->deposit),
            null_if_unknown(request->action), null_if_unknown(request->extended));
}

static struct request_terms read_terms(sql_t *row, int first)
{
    return (struct request_terms){ .amount = sql_quantity(row, first),
                                   .since = sql_quantity(row, first + 1),
                                   .until = sql_quantity(row, first + 2),
                                   .deposit = sql_quantity(row, first + 3) };
}

static struct credit_request read_request(store_t *store, sql_t *row)
{
    return (struct credit_request){ .id = sql_integer(row, 0),
                                    .project = sql_text(store, row, 1),
                                    .asked_by = sql_text(store, row, 2),
                                    .note = sql_text(store, row, 3),
                                    .asked_at = sql_integer(row, 4),
                                    .asked = read_terms(row, 5),
                                    .state = (unsigned)sql_integer(row, 9) % REQUEST_STATES,
                                    .decided_by = sql_text(store, row, 10),
                                    .answer = sql_text(store, row, 11),
                                    .decided_at = sql_quantity(row, 12),
                                    .granted = read_terms(row, 13),
                                    .action = sql_quantity(row, 17),
                                    .extended = sql_quantity(row, 18) };
}

bool credit_requests_get(store_t *store, int64_t id, struct credit_request *request)
{
    sql_t *row = sql_start(store, SELECT_REQUESTS " WHERE id = $1", id);

    if (!sql_row(store, row))
        return false;
    *request = read_request(store, row);
    sql_reset(row);
    return true;
}

GArray *credit_requests_read(store_t *store, int64_t decided_since)
{
    GArray *requests = g_array_new(FALSE, FALSE, sizeof(struct credit_request));
    sql_t *rows = sql_start(store, SELECT_REQUESTS " WHERE state = $1 OR decided_at >= $2 ORDER BY id",
                            REQUEST_PENDING, decided_since);

    while (sql_row(store, rows)) {
        const struct credit_request request = read_request(store, rows);
        g_array_append_val(requests, request);
    }
    return requests;
}
