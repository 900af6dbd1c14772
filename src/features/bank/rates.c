/* Sets, lists and imports rates. */
#include "store/rates.h"
#include "features/bank/operations.h"
#include "features/bank/price.h"
#include "features/bank/recharge.h"
#include "schedulers/slurm/billing.h"
#include "store/cluster_names.h"
#include "store/days.h"
#include "store/profiles.h"

#include <string.h>

#define RECENT_DAYS 30

/* The parameters that give the parts of a rate, and the values of --combine by enum combining. */
static const char *const part_options[RATE_COMBINING] = {
    [RATE_CORE] = "per-core-hour", [RATE_GPU] = "per-gpu-hour", [RATE_GIB] = "per-gib-hour",
    [RATE_NODE] = "per-node-hour", [RATE_FACTOR] = "factor",
};
static const char *const combinings[] = { "sum", "largest", "largest-plus-gpus", NULL };

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "partition", COLUMN_TEXT }, { "qos", COLUMN_TEXT },
                { "since", COLUMN_TIME }, { "per_core_hour", COLUMN_REAL }, { "per_gpu_hour", COLUMN_REAL },
                { "per_gib_hour", COLUMN_REAL }, { "per_node_hour", COLUMN_REAL }, { "factor", COLUMN_REAL },
                { "combine", COLUMN_TEXT });
}

static struct value part_value(const struct rate *rate, enum rate_part part)
{
    return rate->parts[part] == UNKNOWN ? value_unknown() : value_real((double)rate->parts[part] / FINE);
}

static void add_row(table_t *result, const struct rate *rate)
{
    size_t combining = (size_t)rate->parts[RATE_COMBINING];

    ADD_ROW(result, value_text(rate->cluster), value_text(rate->partition), value_text(rate->qos),
            value_quantity(rate->since), part_value(rate, RATE_CORE), part_value(rate, RATE_GPU),
            part_value(rate, RATE_GIB), part_value(rate, RATE_NODE), part_value(rate, RATE_FACTOR),
            value_text(combining < G_N_ELEMENTS(combinings) ? combinings[combining] : NULL));
}

static bool rate_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) rates = rates_read(request->store);

    add_columns(result);
    for (size_t i = 0; i < rates->len; i++)
        add_row(result, &g_array_index(rates, struct rate, i));
    if (rates->len == 0)
        table_add_note(result, "no rate is set, so a core-hour costs one credit");
    return true;
}

const struct operation rate_list_operation = {
    .name = "rate-list",
    .summary = "List the rates",
    .examples = "  corehour rate list\n",
    .permission = FOR_USERS,
    .transaction = READS,
    .run = rate_list,
};

static bool has_same_scope(const struct rate *a, const struct rate *b)
{
    return g_strcmp0(a->cluster, b->cluster) == 0 && g_strcmp0(a->partition, b->partition) == 0 &&
           g_ascii_strcasecmp(a->qos ? a->qos : "", b->qos ? b->qos : "") == 0;
}

/* Returns true if the rate says just what the one before it in the same scope says. */
static bool repeats_last(const GArray *rates, const struct rate *rate)
{
    for (size_t i = rates->len; i-- > 0;) {
        const struct rate *last = &g_array_index(rates, struct rate, i);
        if (has_same_scope(last, rate) && last->since <= rate->since)
            return memcmp(last->parts, rate->parts, sizeof rate->parts) == 0;
    }
    return false;
}

/* Stores the rates as from --since, and charges the runs from then on again. */
static bool add_rates(const struct request *request, struct rate *rates, size_t count, table_t *result,
                      GError **error)
{
    g_autoptr(books_t) books = books_open(request, true);
    struct span window = { params_number(request->params, "since", books->now), LAST_TIME };

    add_columns(result);
    for (size_t i = 0; i < count; i++) {
        rates[i].since = window.from;
        if (!repeats_last(books->rates, &rates[i]))
            rates_add(request->store, &rates[i], books->who);
        add_row(result, &rates[i]);
    }
    g_array_unref(books->rates);
    books->rates = rates_read(request->store);
    struct recharge recharge = recharge_runs(books, window, NULL);
    return recharge_confirm(request, books, window.from, recharge, result, error);
}

static const struct parameter since_parameters[] = {
    { "since", "TIME", "for runs that start from then on (default: now)", .type = PARAMETER_TIME },
    { 0 },
};

static bool rate_set(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    struct rate rate = rate_with_no_parts();
    bool has_part = params_has(params, "combine");

    rate.cluster = params_text(params, "cluster");
    rate.partition = params_text(params, "partition");
    rate.qos = params_text(params, "qos");
    rate.parts[RATE_COMBINING] = params_number(params, "combine", UNKNOWN);
    /* A price has twelve decimals, which is more than any type of parameter holds. */
    for (size_t part = 0; part < RATE_COMBINING; part++) {
        const char *text = params_get(params, part_options[part]);
        if (!text)
            continue;
        if (!rate_parse_number(text, &rate.parts[part]))
            return fail(error, ERROR_USAGE, "--%s takes a number such as 2 or 0.25, up to 1000000000",
                        part_options[part]);
        has_part = true;
    }
    if (!has_part)
        return fail(error, ERROR_USAGE, "give at least one price, such as --per-core-hour 1");
    return add_rates(request, &rate, 1, result, error);
}

static const struct parameter set_parameters[] = {
    { "cluster", "NAME", "only on this cluster", .refuses_empty = true },
    { "partition", "NAME", "only in this partition", .refuses_empty = true },
    { "qos", "NAME", "only with this quality of service", .refuses_empty = true },
    { "per-core-hour", "X", "credits (at first 1)" },
    { "per-gpu-hour", "X", "credits (at first 0)" },
    { "per-gib-hour", "X", "credits (at first 0)" },
    { "per-node-hour", "X", "credits (at first 0)" },
    { "factor", "X", "multiplies the price (at first 1)" },
    { "combine", "HOW", "sum (at first), largest, or largest-plus-gpus", .type = PARAMETER_CHOICE,
      .choices = combinings },
    { 0 },
};

const struct operation rate_set_operation = {
    .name = "rate-set",
    .summary = "Set what resources cost",
    .examples = "  corehour rate set --partition gpu --per-gpu-hour 8\n"
                "  corehour rate set --qos high --factor 2\n",
    .parameters = { set_parameters, since_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = rate_set,
};

static bool rate_import(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *cluster = params_text(request->params, "cluster");
    const char *text = params_get(request->params, "text");

    if (!slurm_read_billing(text ? text : "", rates, texts, result->notes, error))
        return false;
    for (size_t i = 0; i < rates->len; i++) {
        struct rate *rate = &g_array_index(rates, struct rate, i);
        rate->cluster = cluster_names_enrol(request->store, cluster ? cluster : rate->cluster);
    }
    return add_rates(request, (struct rate *)rates->data, rates->len, result, error);
}

const struct operation rate_import_operation = {
    .name = "rate-import",
    .summary = "Take rates from Slurm's billing weights and usage factors",
    .operands = "FILE...",
    .examples = "  corehour rate import /etc/slurm/slurm.conf <(sacctmgr show qos -P)\n",
    .parameters = { PARAMETERS({ "text", "TEXT", "the file's content", .is_api_only = true },
                               { "cluster", "NAME", "for this cluster (default: its ClusterName)",
                                 .refuses_empty = true }),
                    since_parameters, recharge_parameters },
    .permission = FOR_ADMINISTRATORS,
    .transaction = WRITES,
    .run = rate_import,
};

struct free_gpu_search {
    const books_t *books;
    table_t *result;
    GHashTable *listed; /* the cluster and partition of each row */
};

static void note_free_gpus(G_GNUC_UNUSED int64_t day, int64_t id, const struct tally *tally, void *data)
{
    const struct free_gpu_search *search = data;
    const books_t *books = search->books;
    const struct run *profile = tally->sums[SUM_GPU_MS] > 0 ? profiles_get(books->store, id) : NULL;

    if (!profile || rate_in_force(books->rates, profile, books->now).parts[RATE_GPU] != 0)
        return;
    if (g_hash_table_add(search->listed, g_strjoin("\n", profile->cluster, profile->partition, NULL)))
        ADD_ROW(search->result, value_text(profile->cluster), value_text(profile->partition));
}

/* Lists the partitions whose GPUs were used lately and cost nothing, unless the site charges nothing. */
static bool rate_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = books_open(request, false);
    g_autoptr(GHashTable) listed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct free_gpu_search search = { .books = books, .result = result, .listed = listed };
    int64_t last_day = days_extent(request->store).until / DAY;

    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "partition", COLUMN_TEXT });
    if (ledger_is_in_use(request->store))
        days_read(request->store, MAX(last_day - RECENT_DAYS, 0), last_day, note_free_gpus, &search);
    return true;
}

const struct operation rate_check_operation = {
    .name = "rate-check",
    .summary = "List the places where GPUs are in use but free",
    .permission = FOR_USERS,
    .transaction = READS,
    .run = rate_check,
};
