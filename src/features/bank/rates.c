/* Setting, listing and importing rates. */
#include "store/rates.h"
#include "features/bank/bank.h"
#include "features/bank/price.h"
#include "schedulers/slurm/billing.h"
#include "store/cluster_names.h"
#include "store/days.h"
#include "store/profiles.h"

#include <string.h>

#define RECENT_DAYS 30

static const char *const part_options[RATE_COMBINING] = { "per-core-hour", "per-gpu-hour", "per-gib-hour",
                                                          "per-node-hour", "factor" };
static const char *const combinings[] = { "sum", "largest", "largest-plus-gpus" };

static void add_columns(table_t *result)
{
    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "partition", COLUMN_TEXT }, { "qos", COLUMN_TEXT },
                { "since", COLUMN_TIME }, { "per_core_hour", COLUMN_REAL }, { "per_gpu_hour", COLUMN_REAL },
                { "per_gib_hour", COLUMN_REAL }, { "per_node_hour", COLUMN_REAL }, { "factor", COLUMN_REAL },
                { "combine", COLUMN_TEXT });
}

static void add_row(table_t *result, const struct rate *rate)
{
    struct value row[4 + RATE_PARTS] = { value_text(rate->cluster), value_text(rate->partition),
                                         value_text(rate->qos), value_quantity(rate->since) };
    size_t combining = (size_t)rate->parts[RATE_COMBINING];

    for (size_t part = 0; part < RATE_COMBINING; part++)
        row[4 + part] =
            rate->parts[part] == UNKNOWN ? value_unknown() : value_real((double)rate->parts[part] / FINE);
    row[4 + RATE_COMBINING] = value_text(combining < G_N_ELEMENTS(combinings) ? combinings[combining] : NULL);
    table_add_row(result, row);
}

bool rate_list(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GArray) rates = rates_read(request->store);

    add_columns(result);
    for (size_t i = 0; i < rates->len; i++)
        add_row(result, &g_array_index(rates, struct rate, i));
    if (rates->len == 0)
        table_add_note(result, "no rate is set, so a core-hour costs one credit");
    return true;
}

static bool has_same_scope(const struct rate *a, const struct rate *b)
{
    return g_strcmp0(a->cluster, b->cluster) == 0 && g_strcmp0(a->partition, b->partition) == 0 &&
           g_ascii_strcasecmp(a->qos ? a->qos : "", b->qos ? b->qos : "") == 0;
}

static bool repeats_last(const GArray *rates, const struct rate *rate)
{
    for (size_t i = rates->len; i-- > 0;) {
        const struct rate *last = &g_array_index(rates, struct rate, i);
        if (has_same_scope(last, rate) && last->since <= rate->since)
            return memcmp(last->parts, rate->parts, sizeof rate->parts) == 0;
    }
    return false;
}

static bool add_rates(const struct request *request, struct rate *rates, size_t count, table_t *result,
                      GError **error)
{
    g_autoptr(books_t) books = open_books(request, true);
    struct span window = { books->now, LAST_TIME };

    if (!take_time(request->params, "since", &window.from, error))
        return false;
    add_columns(result);
    for (size_t i = 0; i < count; i++) {
        rates[i].since = window.from;
        if (!repeats_last(books->rates, &rates[i]))
            rates_add(request->store, &rates[i], books->who);
        add_row(result, &rates[i]);
    }
    g_array_unref(books->rates);
    books->rates = rates_read(request->store);
    return apply_from(request, books, window, NULL, result, error);
}

bool rate_set(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    const char *combining = params_get(params, "combine");
    struct rate rate = rate_with_no_parts();
    bool has_part = combining != NULL;

    rate.cluster = given(params, "cluster");
    rate.partition = given(params, "partition");
    rate.qos = given(params, "qos");
    for (size_t part = 0; part < RATE_COMBINING; part++) {
        const char *text = params_get(params, part_options[part]);
        if (text && !rate_parse_number(text, &rate.parts[part]))
            return fail(error, ERROR_USAGE, "--%s takes a number such as 2 or 0.25, up to 1000000000",
                        part_options[part]);
        has_part |= text != NULL;
    }
    for (size_t i = 0; combining && i < G_N_ELEMENTS(combinings); i++)
        if (strcmp(combining, combinings[i]) == 0)
            rate.parts[RATE_COMBINING] = (int64_t)i;
    if (combining && rate.parts[RATE_COMBINING] == UNKNOWN)
        return fail(error, ERROR_USAGE, "--combine takes sum, largest or largest-plus-gpus");
    if (!has_part)
        return fail(error, ERROR_USAGE, "give at least one price, such as --per-core-hour 1");
    return add_rates(request, &rate, 1, result, error);
}

bool rate_import(const struct request *request, table_t *result, GError **error)
{
    g_autoptr(GArray) rates = g_array_new(FALSE, FALSE, sizeof(struct rate));
    g_autoptr(GStringChunk) texts = g_string_chunk_new(256);
    const char *cluster = given(request->params, "cluster"), *text = params_get(request->params, "text");

    if (!slurm_read_billing(text ? text : "", rates, texts, result->notes, error))
        return false;
    for (size_t i = 0; i < rates->len; i++) {
        struct rate *rate = &g_array_index(rates, struct rate, i);
        rate->cluster = cluster_names_enrol(request->store, cluster ? cluster : rate->cluster);
    }
    return add_rates(request, (struct rate *)rates->data, rates->len, result, error);
}

struct gpu_survey {
    const books_t *books;
    table_t *result;
    GHashTable *named;
};

static void survey_day(G_GNUC_UNUSED int64_t day, int64_t id, const struct tally *tally, void *data)
{
    const struct gpu_survey *survey = data;
    const struct run *profile = tally->sums[SUM_GPU_MS] > 0 ? profiles_get(survey->books->store, id) : NULL;

    if (profile && rate_in_force(survey->books->rates, profile, survey->books->now).parts[RATE_GPU] == 0 &&
        g_hash_table_add(survey->named, g_strjoin("\n", profile->cluster, profile->partition, NULL)))
        ADD_ROW(survey->result, value_text(profile->cluster), value_text(profile->partition));
}

/* Where GPUs were used lately and cost nothing. A site that charges nothing at all has no such places. */
bool rate_check(const struct request *request, table_t *result, G_GNUC_UNUSED GError **error)
{
    g_autoptr(books_t) books = open_books(request, false);
    g_autoptr(GHashTable) named = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    int64_t last_day = days_extent(request->store).until / DAY;

    ADD_COLUMNS(result, { "cluster", COLUMN_TEXT }, { "partition", COLUMN_TEXT });
    if (ledger_is_in_use(request->store))
        days_read(request->store, MAX(last_day - RECENT_DAYS, 0), last_day, survey_day,
                  &(struct gpu_survey){ books, result, named });
    return true;
}
