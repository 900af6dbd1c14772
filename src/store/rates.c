#include "store/rates.h"

#include "db/sql.h"

/*
 * A price has too many digits for one integer, so it is kept as millionths and a rest.
 * These are the first columns of each in the query below.
 */
#define FIRST_MILLIONTHS 4
#define FIRST_REST (FIRST_MILLIONTHS + RATE_PARTS)

GArray *rates_read(store_t *store)
{
    GArray *rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    sql_t *rows = sql_start(
        store, "SELECT cluster, partition, qos, since, per_core, per_gpu, per_gib, per_node, factor,"
               " combining, core_rest, gpu_rest, gib_rest, node_rest, factor_rest FROM rates"
               " ORDER BY since, id");

    while (sql_row(store, rows)) {
        struct rate rate = { .cluster = sql_text(store, rows, 0),
                             .partition = sql_text(store, rows, 1),
                             .qos = sql_text(store, rows, 2),
                             .since = sql_integer(rows, 3) };
        for (int part = 0; part < RATE_COMBINING; part++) {
            int64_t millionths = sql_quantity(rows, FIRST_MILLIONTHS + part);
            rate.parts[part] = is_known(millionths)
                                   ? (fine_t)millionths * MILLION + sql_integer(rows, FIRST_REST + part)
                                   : UNKNOWN;
        }
        rate.parts[RATE_COMBINING] = sql_quantity(rows, FIRST_MILLIONTHS + RATE_COMBINING);
        g_array_append_val(rates, rate);
    }
    return rates;
}

void rates_add(store_t *store, const struct rate *rate, const char *who)
{
    int64_t millionths[RATE_COMBINING], rests[RATE_COMBINING];

    for (size_t part = 0; part < RATE_COMBINING; part++) {
        bool is_stated = rate->parts[part] != UNKNOWN;
        millionths[part] = is_stated ? (int64_t)(rate->parts[part] / MILLION) : UNKNOWN;
        rests[part] = is_stated ? (int64_t)(rate->parts[part] % MILLION) : 0;
    }
    sql_run(store,
            "INSERT INTO rates (cluster, partition, qos, since, who, combining, per_core, per_gpu, per_gib,"
            " per_node, factor, core_rest, gpu_rest, gib_rest, node_rest, factor_rest)"
            " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16)",
            rate->cluster, rate->partition, rate->qos, rate->since, who,
            null_if_unknown((int64_t)rate->parts[RATE_COMBINING]), null_if_unknown(millionths[0]),
            null_if_unknown(millionths[1]), null_if_unknown(millionths[2]), null_if_unknown(millionths[3]),
            null_if_unknown(millionths[4]), rests[0], rests[1], rests[2], rests[3], rests[4]);
}
