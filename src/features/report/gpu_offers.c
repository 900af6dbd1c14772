#include "features/report/gpu_offers.h"

#include "features/bank/limit_checks.h"
#include "features/bank/price.h"
#include "features/projects/visibility.h"
#include "features/report/gpu_stock.h"
#include "features/report/operations.h"
#include "model/run_resources.h"

#include <math.h>

/* Nominal and usable sizes differ by up to an eighth, so a GPU is smaller only below this part of another. */
#define SMALLER 0.85

#define MOST_GPUS 1000000

enum cell { TYPE, PARTITION, MEMORY, OWN_MEMORY, SPEED, PRICE, OWN_PRICE, LOSES_DOUBLES, UNTRIED, CELLS };

static const struct column columns[CELLS + 1] = {
    [TYPE] = { "gpu_type", COLUMN_TEXT },
    [PARTITION] = { "other_partition", COLUMN_TEXT },
    [MEMORY] = { "mem_bytes", COLUMN_BYTES },
    [OWN_MEMORY] = { "own_mem_bytes", COLUMN_BYTES },
    [SPEED] = { "speed_millionths", COLUMN_NUMBER },
    [PRICE] = { "per_hour", COLUMN_CREDITS },
    [OWN_PRICE] = { "own_per_hour", COLUMN_CREDITS },
    [LOSES_DOUBLES] = { "loses_double_precision", COLUMN_NUMBER },
    [UNTRIED] = { "partition_is_untried", COLUMN_NUMBER },
};

static const struct parameter parameters[] = {
    { "cluster", "NAME", "the job's cluster" },
    { "user", "NAME", "its user, whose limits count if you may see them" },
    { "project", "NAME", "its project, likewise" },
    { "partition", "NAME", "its partition" },
    { "qos", "NAME", "its QOS" },
    { "cores", "N", "its cores", .type = PARAMETER_COUNT },
    { "nodes", "N", "its nodes", .type = PARAMETER_COUNT },
    { "mem-bytes", "N", "its memory", .type = PARAMETER_COUNT },
    { "gpus", "N", "its GPUs (default 1)", .type = PARAMETER_COUNT },
    { "gpu-type", "NAME", "their type" },
    { "resources", "LIST", "what else it holds, such as license/matlab=1" },
    { "device", "NAME", "the driver's name for its GPUs" },
    { "device-bytes", "N", "the memory of each, by the driver", .type = PARAMETER_COUNT },
    { "by-scheduler", NULL, "its load is known only from the scheduler's figures" },
    { 0 },
};

/* The job that is asked about, and what it is compared with. */
struct comparison {
    struct run job;
    struct gpu_kind kind;
    books_t *books;
};

static bool read_job(const params_t *params, struct run *job, GError **error)
{
    const char *type = params_text(params, "gpu-type");

    run_init(job);
    job->partition = params_text(params, "partition");
    job->qos = params_text(params, "qos");
    job->cores = params_number(params, "cores", UNKNOWN);
    job->nodes = params_number(params, "nodes", UNKNOWN);
    job->memory = params_number(params, "mem-bytes", UNKNOWN);
    job->gpus = params_number(params, "gpus", 1);
    job->gpu_types = type ? type : "";
    job->resources = params_has(params, "resources") ? params_get(params, "resources") : "";
    if (job->gpus < 1 || job->gpus > MOST_GPUS)
        return fail(error, ERROR_USAGE, "gpus must be from 1 to %d", MOST_GPUS);
    if (strchr(job->gpu_types, '=') || !run_resources_are_valid(job))
        return fail(error, ERROR_USAGE,
                    "give one GPU type such as a100, and other resources as license/matlab=1");
    return true;
}

/* The offers would betray an owner's limits and partitions, so only one that the caller may see is taken. */
static void read_owner(const struct request *request, struct run *job)
{
    const char *user = params_text(request->params, "user");
    const char *name = params_text(request->params, "project");

    if (reads_everything(&request->caller) || texts_are_same(user, request->caller.user))
        job->user = user;
    if (!name && job->user)
        name = projects_default(request->store, job->user, job->cluster);
    const struct project *project = name ? projects_find(request->store, name) : NULL;
    if (project && may_see_project(request, project->name))
        job->billed = project->name;
}

/* Returns UNKNOWN where Slurm's own figure is charged, since that is known only of jobs that have run. */
static int64_t hourly_price(const books_t *books, struct run job)
{
    g_autofree char *lower = g_ascii_strdown(job.gpu_types, -1);

    job.gpu_types = lower;
    job.billing = 0;
    const int64_t price = price_at_start(books->rates, &job, books->now, HOUR * 1000);
    job.billing = MILLION;
    return price == price_at_start(books->rates, &job, books->now, HOUR * 1000) ? price : UNKNOWN;
}

static bool is_smaller(const struct gpu_kind *kind, const struct gpu_kind *own, int64_t gpus)
{
    /* A program can use only one slice, and slices cannot exchange data as whole GPUs do. */
    if (!gpu_kind_is_known(kind) || kind->maker != own->maker || (kind->slices > 0 && gpus > 1))
        return false;
    return (double)kind->most_bytes < SMALLER * (double)own->least_bytes ||
           gpu_kind_speed_over(kind, own).most < SMALLER;
}

static bool has_room(const struct gpu_lot *lot, const struct run *job)
{
    const int64_t node_cores = job->nodes > 0 ? job->cores / job->nodes : UNKNOWN;

    return (!is_known(lot->count) || lot->count >= job->gpus) &&
           (lot->node_cores <= 0 || lot->node_cores >= node_cores);
}

/* Adds a row and returns true, unless the job would not fit the lot, be refused there, or pay more. */
static bool add_offer(const struct comparison *comparison, const struct gpu_lot *lot, table_t *result)
{
    const struct run *job = &comparison->job;
    const struct gpu_kind *own = &comparison->kind;
    const bool stays = !lot->partition || g_strcmp0(lot->partition, job->partition) == 0;
    g_autofree char *type = g_ascii_strdown(lot->type, -1);
    struct run moved = *job;

    moved.gpu_types = type;
    moved.partition = stays ? job->partition : lot->partition;
    moved.limit = 0; /* the limits on time are the same everywhere, and the job has kept them */
    if (!is_smaller(&lot->kind, own, job->gpus) || !has_room(lot, job) ||
        !limits_could_allow(comparison->books, &moved))
        return false;
    const int64_t own_price = hourly_price(comparison->books, *job);
    const int64_t price = hourly_price(comparison->books, moved);
    const bool is_priced = is_known(price) && is_known(own_price);
    /* Another partition has weights of its own, by which even a smaller GPU may cost more. */
    if (is_priced ? price > own_price : !stays)
        return false;
    ADD_ROW(result, value_text(lot->type), value_text(stays ? NULL : lot->partition),
            value_quantity(lot->kind.least_bytes),
            value_quantity(own->least_bytes == own->most_bytes ? own->least_bytes : UNKNOWN),
            value_quantity(llround(gpu_kind_speed_over(&lot->kind, own).least * MILLION)),
            value_quantity(is_priced ? price : UNKNOWN), value_quantity(is_priced ? own_price : UNKNOWN),
            value_integer(gpu_kind_loses_doubles(&lot->kind, own)),
            value_integer(!stays && !lot->is_familiar));
    return true;
}

static bool list_offers(const struct request *request, table_t *result, GError **error)
{
    const params_t *params = request->params;
    g_autofree char *cluster = gpu_stock_cluster(request);
    g_autoptr(books_t) books = books_open(request, false);
    struct comparison comparison = { .books = books };
    const char *offered = NULL;

    if (!read_job(params, &comparison.job, error))
        return false;
    comparison.job.cluster = cluster;
    read_owner(request, &comparison.job);
    table_add_columns(result, columns);
    const struct held_gpus held = {
        .user = comparison.job.user,
        .project = comparison.job.billed,
        .partition = comparison.job.partition,
        .type = params_text(params, "gpu-type"),
        .device = params_text(params, "device"),
        .device_bytes = params_number(params, "device-bytes", UNKNOWN),
    };
    g_autoptr(gpu_stock_t) stock = gpu_stock_read(request, cluster, &held);
    comparison.kind = stock->own_kind;
    if (!gpu_kind_is_known(&comparison.kind))
        return true;
    /* What Slurm calls the utilisation of an AMD GPU is a count of its occupied compute units. */
    if (comparison.kind.maker == MAKER_AMD && params_has(params, "by-scheduler"))
        return true;
    for (size_t i = 0; i < stock->lots->len; i++) {
        const struct gpu_lot *lot = &g_array_index(stock->lots, struct gpu_lot, i);
        const bool is_own = g_ascii_strcasecmp(lot->type, comparison.job.gpu_types) == 0;
        if (!is_own && g_strcmp0(lot->type, offered) != 0 && add_offer(&comparison, lot, result))
            offered = lot->type;
    }
    return true;
}

const struct operation gpu_offers_operation = {
    .name = "gpu-offers",
    .summary = "List the smaller GPU types that a job could ask for, with their prices",
    .parameters = { parameters },
    .permission = FOR_USERS,
    .transaction = READS,
    .run = list_offers,
};

static void set_if_given(params_t *params, const char *name, const char *text)
{
    if (text && *text)
        params_set(params, name, text);
}

static void set_if_known(params_t *params, const char *name, int64_t number)
{
    if (is_known(number))
        params_set_number(params, name, number);
}

params_t *gpu_offers_question(const struct job *job, const struct gpu_need *need, const char *cluster)
{
    params_t *params = params_new();

    set_if_given(params, "cluster", cluster);
    set_if_given(params, "user", job->user);
    set_if_given(params, "project", job->project);
    set_if_given(params, "partition", job->queue);
    set_if_given(params, "qos", job->qos);
    set_if_known(params, "cores", job->cores);
    set_if_known(params, "nodes", job->nodes);
    set_if_known(params, "mem-bytes", job->mem_bytes);
    set_if_known(params, "gpus", job->gpus);
    set_if_given(params, "gpu-type", job->gpu_types);
    set_if_given(params, "resources", job->resources);
    set_if_given(params, "device", need->device);
    set_if_known(params, "device-bytes", need->device_bytes);
    if (!need->device && !is_known(need->device_bytes))
        params_set(params, "by-scheduler", "true");
    return params;
}

static void offer_free(void *data)
{
    struct gpu_offer *offer = data;

    g_free(offer->type);
    g_free(offer->partition);
    g_free(offer);
}

GPtrArray *gpu_offers_take(const table_t *rows)
{
    GPtrArray *offers = g_ptr_array_new_with_free_func(offer_free);

    for (size_t i = 0; i < table_rows(rows) && table_has_shape(rows, 0, CELLS, NULL); i++) {
        const struct value *row = table_row(rows, i);
        if (row[TYPE].kind != VALUE_TEXT)
            continue;
        struct gpu_offer *offer = g_new(struct gpu_offer, 1);
        *offer = (struct gpu_offer){
            .type = g_strdup(row[TYPE].text),
            .partition = g_strdup(text_of_value(row[PARTITION])),
            .mem_bytes = quantity_of_value(row[MEMORY]),
            .own_bytes = quantity_of_value(row[OWN_MEMORY]),
            .speed = quantity_of_value(row[SPEED]),
            .price = quantity_of_value(row[PRICE]),
            .own_price = quantity_of_value(row[OWN_PRICE]),
            .loses_doubles = quantity_of_value(row[LOSES_DOUBLES]) > 0,
            .is_untried = quantity_of_value(row[UNTRIED]) > 0,
        };
        g_ptr_array_add(offers, offer);
    }
    return offers;
}
