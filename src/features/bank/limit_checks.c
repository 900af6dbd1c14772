#include "features/bank/limit_checks.h"

#include "features/bank/caps.h"
#include "features/bank/choices.h"
#include "features/bank/limit_reach.h"
#include "features/bank/limits.h"
#include "model/run_resources.h"
#include "store/pending_charges.h"

/* One job, held against one limit. Amounts are in RESOURCE_UNIT, whatever the limit counts. */
struct limit_test {
    books_t *books;
    const struct run *job;
    int64_t cost; /* in credits */
    const struct limit *limit;
    enum limit_kind kind;
    const char *resource; /* NULL unless the limit is on a named one */
    const char *whose;    /* for messages, such as "project physics" */
    bool is_alone;        /* the job is judged as if nothing else were running */
};

static int64_t units_of(int64_t count)
{
    return CLAMP(count, 0, LARGEST_RESOURCE_AMOUNT / RESOURCE_UNIT) * RESOURCE_UNIT;
}

static int64_t most_allowed(const struct limit_test *test)
{
    int64_t most;

    /* A count that is too large for this is no limit. */
    return parse_scaled(test->limit->value, RESOURCE_UNIT, &most) ? most : INT64_MAX;
}

static int64_t most_held(const struct limit_test *test, const struct run *job)
{
    const struct chooser chooser = { .store = test->books->store,
                                     .offers = &test->books->offers,
                                     .cluster = job->cluster,
                                     .instant = test->books->now };

    return choices_most_held(&chooser, job, test->resource);
}

static int64_t asked_for(const struct limit_test *test)
{
    if (test->resource)
        return most_held(test, test->job);
    return units_of(test->kind == MAX_RUNNING_JOBS ? 1
                                                   : MAX(test->job->cores, test->kind == MAX_RUNNING_CORES));
}

struct summing {
    const struct limit_test *test;
    int64_t sum;
};

static void add_holds(const struct run *each, int64_t holds, void *data)
{
    struct summing *summing = data;
    const __int128 held = (__int128)holds * most_held(summing->test, each);

    if (limit_covers(summing->test->books, summing->test->limit, each->billed))
        summing->sum = (int64_t)MIN(summing->sum + held, LARGEST_RESOURCE_AMOUNT);
}

static int64_t read_in_use(const struct limit_test *test)
{
    const books_t *books = test->books;
    const struct limit *limit = test->limit;

    if (test->resource) {
        struct summing summing = { .test = test };
        pending_charges_read_resources(books->store, limit->user ? NULL : limit->project, limit->user,
                                       books->now, add_holds, &summing);
        return summing.sum;
    }
    const struct in_use in_use =
        pending_charges_in_use(books->store, limit->project, limit->user, books->now);
    return units_of(test->kind == MAX_RUNNING_JOBS ? in_use.jobs : in_use.cores);
}

/* Returns where the books keep how much of the limit is promised to waiting jobs. */
static int64_t *promised_of(const struct limit_test *test)
{
    g_autofree char *key = limit_key(test->limit, "promised");
    int64_t *promised = g_hash_table_lookup(test->books->in_use, key);

    return promised ? promised : sum_for(test->books->in_use, g_steal_pointer(&key));
}

static int64_t in_use_of(const struct limit_test *test)
{
    g_autofree char *key = limit_key(test->limit, "held");

    if (g_hash_table_contains(test->books->in_use, key))
        return *sum_for(test->books->in_use, key);
    const int64_t in_use = read_in_use(test);
    *sum_for(test->books->in_use, g_steal_pointer(&key)) = in_use;
    return in_use;
}

/* Appends what the limit allows, such as "2 h100 GPUs". */
static void append_allowance(GString *text, const struct limit_test *test)
{
    const char *type = test->resource ? resource_type(test->resource) : NULL;

    g_string_append_printf(text, "%s ", test->limit->value);
    if (test->kind == MAX_GPUS || test->kind == MAX_RUNNING_GPUS)
        g_string_append_printf(text, "%s%sGPUs", type ? type : "", type ? " " : "");
    else if (test->resource)
        g_string_append(text, test->resource);
    else
        g_string_append(text, test->kind == MAX_RUNNING_JOBS ? "jobs" : "cores");
}

/* Returns true if some of what counts against a limit on a type was asked for with no type. */
static bool is_guessed(const struct limit_test *test, int64_t asked)
{
    struct resources held;

    run_get_resources(test->job, &held);
    return test->resource && resources_amount(&held, test->resource) < asked;
}

static bool refuse_too_many(const struct limit_test *test, bool is_at_once, int64_t asked, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    const bool lacks_type = is_guessed(test, asked);

    if (is_at_once) {
        append_allowance(g_string_append(text, "At most "), test);
        g_string_append_printf(text, " of %s may be in use at once, and this job alone ", test->whose);
    } else {
        g_string_append_printf(text, "A job of %s may have at most ", test->whose);
        append_allowance(text, test);
        g_string_append(text, ", and this one ");
    }
    resource_append_amount(g_string_append(text, lacks_type ? "names no type and could get " : "asks for "),
                           asked);
    return fail(error, ERROR_REFUSED, "%s%s. %s", text->str, is_at_once ? ", so it can never start" : "",
                lacks_type ? "Name a type, or ask for fewer." : "Ask for fewer.");
}

static bool allow_count(const struct limit_test *test, bool is_at_once, GError **error)
{
    const int64_t asked = asked_for(test);

    if (test->is_alone)
        return asked <= most_allowed(test) || refuse_too_many(test, is_at_once, asked, error);
    /* A job that needs none may start even while others have too many. */
    if (!is_at_once || asked == 0 || in_use_of(test) + *promised_of(test) + asked <= most_allowed(test))
        return true;
    g_autoptr(GString) text = g_string_new("At most ");
    append_allowance(text, test);
    g_string_append_printf(text, " of %s may be in use at once, and ", test->whose);
    resource_append_amount(text, in_use_of(test));
    g_string_append(text, " are now");
    if (*promised_of(test) > 0) {
        resource_append_amount(g_string_append(text, ", with "), *promised_of(test));
        g_string_append(text, " more for jobs that are ahead of this one");
    }
    return fail(error, ERROR_REFUSED, "%s. Wait for a job to end%s.", text->str,
                is_guessed(test, asked) ? ", or name another type" : "");
}

static bool allow_time(const struct limit_test *test, GError **error)
{
    int64_t longest = 0;

    parse_duration(test->limit->value, &longest);
    if (is_known(test->job->limit) && test->job->limit <= longest)
        return true;
    return fail(error, ERROR_REFUSED, "A job of %s may run for at most %s. Give a time limit within that.",
                test->whose, test->limit->value);
}

/* A job that names no partitions or nodes is refused too, since it could be put anywhere. */
static bool allow_names(const struct limit_test *test, const char *asked_list, const char *what,
                        GError **error)
{
    if (limit_lists_all(test->limit, asked_list))
        return true;
    return fail(error, ERROR_REFUSED, "Jobs of %s may use only the %s %s. Name %s among those.", test->whose,
                what, test->limit->value, what);
}

static bool allow(const struct limit_test *test, GError **error)
{
    const struct run *job = test->job;

    switch (test->kind) {
    case MAX_CORES:
    case MAX_GPUS:
    case MAX_RESOURCES_HELD:
        return allow_count(test, false, error);
    case MAX_RUNNING_JOBS:
    case MAX_RUNNING_CORES:
    case MAX_RUNNING_GPUS:
    case MAX_RUNNING_RESOURCES:
        return allow_count(test, true, error);
    case MAX_CREDITS:
        return test->is_alone ||
               cap_allows(test->books, test->limit, job, test->cost, *promised_of(test), error);
    case MAX_TIME:
        return !test->is_alone || allow_time(test, error);
    case PARTITIONS:
        return !test->is_alone || allow_names(test, job->partition, "partitions", error);
    case NODES:
        /* The scheduler's record of a waiting job does not say which nodes it asked for. */
        return !test->is_alone || job->state == STATE_PENDING ||
               allow_names(test, job->hosts, "nodes", error);
    case LIMIT_KINDS:
        break;
    }
    return true;
}

/* Returns the kind of the first limit that refuses the job, or LIMIT_KINDS if none does. */
static enum limit_kind first_refusal(books_t *books, const struct run *job, int64_t cost,
                                     const GArray *limits, bool is_alone, GError **error)
{
    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        g_autofree char *whose = limit_describe_owner(limit);
        g_autofree char *resource = NULL;
        const enum limit_kind kind = limit_kind_of(limit, &resource);
        const struct limit_test test = { .books = books,
                                         .job = job,
                                         .cost = cost,
                                         .limit = limit,
                                         .kind = kind,
                                         .resource = resource,
                                         .whose = whose,
                                         .is_alone = is_alone };
        if (!allow(&test, error))
            return kind;
    }
    return LIMIT_KINDS;
}

bool limits_could_allow(books_t *books, const struct run *job)
{
    g_autoptr(GArray) limits = limits_of_job(books, job);

    return first_refusal(books, job, 0, limits, true, NULL) == LIMIT_KINDS;
}

bool limits_allow(books_t *books, const struct run *job, int64_t cost, bool *waits_its_turn, GError **error)
{
    g_autoptr(GArray) limits = limits_of_job(books, job);

    /* Nobody should be told to wait for one limit when another will never let the job start. */
    if (first_refusal(books, job, cost, limits, true, error) != LIMIT_KINDS)
        return false;
    const enum limit_kind kind = first_refusal(books, job, cost, limits, false, error);
    *waits_its_turn = kind != LIMIT_KINDS && kind != MAX_CREDITS;
    return kind == LIMIT_KINDS;
}

bool limits_caps_allow(books_t *books, const struct run *job, int64_t cost, GError **error)
{
    g_autoptr(GArray) limits = limits_of_job(books, job);

    for (guint i = limits->len; i-- > 0;) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        if (limit_kind_named(limit->name) != MAX_CREDITS && !limit_is_members_cap(limit))
            g_array_remove_index(limits, i);
    }
    return first_refusal(books, job, cost, limits, false, error) == LIMIT_KINDS;
}

void limits_promise(books_t *books, const struct run *job, int64_t tasks, int64_t cost)
{
    g_autoptr(GArray) limits = limits_of_job(books, job);

    for (size_t i = 0; i < limits->len; i++) {
        const struct limit *limit = &g_array_index(limits, struct limit, i);
        g_autofree char *resource = NULL;
        const enum limit_kind kind = limit_kind_of(limit, &resource);
        const struct limit_test test = {
            .books = books, .job = job, .limit = limit, .kind = kind, .resource = resource
        };
        if (kind == MAX_CREDITS)
            *promised_of(&test) += cost;
        if (kind != MAX_RUNNING_JOBS && kind != MAX_RUNNING_CORES && kind != MAX_RUNNING_GPUS &&
            kind != MAX_RUNNING_RESOURCES)
            continue;
        int64_t *promised = promised_of(&test);
        *promised = (int64_t)MIN(*promised + (__int128)asked_for(&test) * tasks, LARGEST_RESOURCE_AMOUNT);
    }
}
