/* Reports by dated attributes on seeded stores, held against plain arithmetic on single runs and processes.
 */
#include "base/period.h"
#include "features/procs/intake.h"
#include "model/run_resources.h"
#include "store/attributes.h"
#include "store/store.h"
#include "support/history.h"
#include "support/support.h"

#include <math.h>

#define SEEDS 10
#define RUNS 120
#define PROCESSES 400
#define QUESTIONS 25
#define HISTORY_DAYS 130
#define VALUES 5 /* of each holder */
#define FIRST_UID 61000

#define ANY_OF(list) (list)[below(site, G_N_ELEMENTS(list))]

static const char *const zones[] = { "UTC", "Europe/Oslo", "America/St_Johns", "Pacific/Auckland",
                                     "Asia/Kathmandu" };

/* The last user has no department. `team` is below `lab`, and `loose` is no stored project. */
enum holder { ANN, BOB, CY, DEE, LAB, TEAM, LOOSE, HOLDERS };
static const char *const names[HOLDERS] = { "ann", "bob", "cy", "dee", "lab", "team", "loose" };

struct dated {
    int64_t since;
    const char *value;
};

/* What the test knows of a run or a process. Its amount is core-milliseconds, or ticks of CPU time. */
struct usage {
    enum holder user, project;
    int64_t from, until, amount;
    bool has_ended;
};

struct site {
    GRand *random;
    GStringChunk *texts;
    store_t *store;
    const char *zone_name;
    zone_t *zone;
    int64_t origin;
    struct dated values[HOLDERS][VALUES];
    struct usage runs[RUNS], processes[PROCESSES];
};

static int64_t below(struct site *site, int64_t limit)
{
    return g_rand_int_range(site->random, 0, (int)limit);
}

G_GNUC_PRINTF(3, 4) static table_t *answer(struct site *site, const char *operation, const char *format, ...)
{
    g_autoptr(GError) error = NULL;
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *words = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    table_t *table = ask(site->store, NULL, operation, words, &error);
    g_assert_no_error(error);
    return table;
}

/* Most instants fall on a few days, so that changes, edges and the ends of runs meet. */
static int64_t any_instant(struct site *site)
{
    const int64_t day =
        site->origin + DAY * (below(site, 3) ? 11 + below(site, 4) * 31 : below(site, HISTORY_DAYS));
    const int64_t instants[] = { day,
                                 day + DAY / 2,
                                 day + DAY / 2 - 1,
                                 day + below(site, DAY),
                                 day + below(site, DAY),
                                 zone_instants(site->zone, day).first,
                                 zone_instants(site->zone, day + DAY).first };

    return ANY_OF(instants);
}

static int compare_dated(const void *a, const void *b)
{
    return compare_integers(((const struct dated *)a)->since, ((const struct dated *)b)->since);
}

static void give_attributes(struct site *site, enum holder holder)
{
    static const char *const values[] = { "x", "y", "z", NULL };
    struct dated *dated = site->values[holder];

    for (size_t i = 1; i < VALUES; i++)
        dated[i].since = any_instant(site);
    qsort(dated, VALUES, sizeof *dated, compare_dated);
    for (size_t i = 0; i < VALUES; i++) {
        dated[i].value = (holder == ANN || holder == LAB) && i == 0 ? "x" : ANY_OF(values);
        const struct attribute attribute = { holder < LAB ? "department" : "grant", dated[i].value,
                                             dated[i].since, names[holder] };
        attributes_save(site->store, holder < LAB ? OF_USER : OF_PROJECT, &attribute);
    }
}

static const char *value_at(const struct site *site, enum holder holder, int64_t instant)
{
    const char *value = NULL;

    for (size_t i = 0; i < VALUES && site->values[holder][i].since <= instant; i++)
        value = site->values[holder][i].value;
    return !value && holder == TEAM ? value_at(site, LAB, instant) : value;
}

static void give_gpus(struct site *site, struct run *run)
{
    static const char *const kinds[] = { "gres/gpu:a100", "gres/gpu:h100", "gres/gpu" };
    const int64_t a100 = below(site, 3), h100 = below(site, 2), counts[] = { a100, h100, a100 + h100 };
    g_autoptr(GString) room = g_string_new(NULL);
    struct resources list;

    resources_clear(&list);
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        resources_add(&list, kinds[i], strlen(kinds[i]), counts[i] * RESOURCE_UNIT);
    run->gpus = 0;
    run_set_resources(run, &list, room);
    run_keep_texts(run, site->texts);
}

/* Some last no time, some so long that the stored sums lack their middle, and some have not ended. */
static void make_run(struct site *site, size_t index, struct run *run)
{
    const int64_t seconds = below(site, 8) ? below(site, INT64_C(1) << (12 + below(site, 12))) : 0;
    const int64_t start = any_instant(site) - (below(site, 3) ? below(site, seconds + 1) : seconds);
    struct usage *known = &site->runs[index];

    *known = (struct usage){ (enum holder)below(site, LAB), LAB + (enum holder)below(site, HOLDERS - LAB),
                             start, start + seconds, .has_ended = seconds == 0 || below(site, 8) };
    run_init(run);
    run->scheduler = SCHEDULER_SLURM;
    run->cluster = "c";
    run->partition = "p";
    run->job = 1 + (int64_t)index;
    run->id_form = ID_PLAIN;
    run->user = names[known->user];
    run->account = names[known->project];
    run->state = known->has_ended ? STATE_COMPLETED : STATE_RUNNING;
    run->submit = run->start = start;
    run->end = known->has_ended ? known->until : UNKNOWN;
    run->seen = known->has_ended ? UNKNOWN : known->until;
    run->elapsed = seconds * (below(site, 4) ? 1000 : 777);
    run->nodes = 1;
    run->cores = 1 + below(site, 8);
    run->memory = below(site, 2) ? (1 + below(site, 9000)) * MIB : UNKNOWN;
    run->energy = known->has_ended ? run->elapsed : UNKNOWN;
    known->amount = run->cores * run->elapsed;
    give_gpus(site, run);
}

/* They are on a host that no job had, and many are so short that the block's sums stand for them. */
static void add_processes(struct site *site)
{
    g_autoptr(proc_list_t) list = proc_list_new();
    g_auto(proc_intake_t) intake = { .store = site->store, .cluster = "other", .host = "login", .load = 9 };

    for (size_t i = 0; i < PROCESSES; i++) {
        const int64_t seconds = below(site, below(site, 8) ? 20 : 3 * DAY);
        const int64_t start = any_instant(site) - 100 + below(site, 200);
        const enum holder user = (enum holder)below(site, LAB);
        const struct proc_kind kind = proc_kind_of(FIRST_UID + user, 100, "sim");
        site->processes[i] = (struct usage){ user, LOOSE, start, start + seconds, below(site, 9999), true };
        proc_list_add(list, &kind,
                      (struct proc){ .start = start,
                                     .elapsed = seconds * TICKS,
                                     .user_cpu = site->processes[i].amount,
                                     .pid = 2 + (int64_t)i,
                                     .parent = 1 });
        g_hash_table_insert(list->users, GINT_TO_POINTER(FIRST_UID + user), g_strdup(names[user]));
    }
    proc_intake_take(&intake, list);
}

static void make_site(struct site *site, const void *seed)
{
    GQueue batches = G_QUEUE_INIT;
    batch_t *batch = batch_new("log");

    site->random = g_rand_new_with_seed(GPOINTER_TO_UINT(seed));
    site->texts = g_string_chunk_new(KIB);
    site->store = store_open_scratch(NULL);
    site->zone_name = zones[GPOINTER_TO_UINT(seed) % G_N_ELEMENTS(zones)];
    site->zone = zone_open(site->zone_name, NULL);
    site->origin = instant_of("UTC", "2024-09-20");
    table_free(answer(site, "project-add", "project=lab"));
    table_free(answer(site, "project-add", "project=team parent=lab"));
    table_free(answer(site, "cluster-set", "cluster=c cores=800 node-cores=4 gpus=a100=8,h100=8 since=2020"));
    batch->starts_log = true;
    for (size_t i = 0; i < RUNS; i++) {
        struct run run;
        make_run(site, i, &run);
        g_array_append_val(batch->runs, run);
    }
    g_queue_push_tail(&batches, batch);
    table_free(import_batches(site->store, &batches, true));

    store_begin(site->store, BEGIN_WRITE);
    for (enum holder holder = 0; holder < HOLDERS; holder++)
        if (holder != DEE && holder != LOOSE)
            give_attributes(site, holder);
    add_processes(site);
    g_assert_true(store_commit(site->store, NULL));
}

static void clear_site(struct site *site, G_GNUC_UNUSED const void *seed)
{
    store_close(site->store);
    zone_free(site->zone);
    g_string_chunk_free(site->texts);
    g_rand_free(site->random);
}

struct question {
    struct span window;
    enum period_unit unit;
    bool by_department, by_grant, is_tree;
    const char *department, *grant; /* the filters, or NULL */
    GString *words;
};

static struct question make_question(struct site *site, const char *other_keys)
{
    static const char *const filters[] = { NULL, NULL, NULL, "x", "y,z", "(none)", "x,(none)" };
    static const enum period_unit units[] = { PERIOD_NONE, PERIOD_NONE, PERIOD_DAY, PERIOD_WEEK,
                                              PERIOD_MONTH };
    const int64_t first = any_instant(site), second = any_instant(site);
    struct question question = { .window = { 0, LAST_TIME }, .words = g_string_new(NULL) };

    question.unit = ANY_OF(units);
    question.by_department = below(site, 4) > 0;
    question.by_grant = below(site, 2) > 0;
    question.department = ANY_OF(filters);
    question.grant = ANY_OF(filters);
    g_string_printf(question.words, "tz=%s by=%s%s%s,%s", site->zone_name, other_keys,
                    question.by_department ? ",user.department" : "",
                    question.by_grant ? ",project.grant" : "",
                    question.unit == PERIOD_NONE ? "" : period_names[question.unit]);
    if (question.department || question.grant)
        g_string_append(question.words, " where=");
    if (question.department)
        g_string_append_printf(question.words, "user.department=%s%s", question.department,
                               question.grant ? "," : "");
    if (question.grant)
        g_string_append_printf(question.words, "project.grant=%s", question.grant);
    if (first != second && below(site, 3)) {
        question.window = (struct span){ MIN(first, second), MAX(first, second) };
        g_string_append_printf(question.words, " since=%" G_GINT64_FORMAT " until=%" G_GINT64_FORMAT,
                               question.window.from, question.window.until);
    }
    g_test_message("%s", question.words->str);
    return question;
}

struct sums {
    int64_t count, amount;
    unsigned users; /* a set of bits */
};

static struct sums *row_of(GHashTable *rows, const char *period, const char *department, const char *grant,
                           const char *project)
{
    const char *const none = "-";
    g_autofree char *key = g_strjoin(" ", period ? period : none, department ? department : none,
                                     grant ? grant : none, project ? project : none, NULL);

    if (!g_hash_table_contains(rows, key))
        g_hash_table_insert(rows, g_strdup(key), g_new0(struct sums, 1));
    return g_hash_table_lookup(rows, key);
}

static bool is_kept(const char *filter, const char *value)
{
    return !filter || strstr(filter, value ? value : "(none)");
}

/* Returns the next instant at which anything at all changes. */
static int64_t next_cut(struct site *site, const struct question *question, int64_t instant)
{
    int64_t next = question->window.until;

    if (question->unit != PERIOD_NONE)
        next = MIN(next, period_around(question->unit, site->zone, instant).until);
    for (enum holder holder = 0; holder < HOLDERS; holder++)
        for (size_t i = 0; i < VALUES; i++)
            if (site->values[holder][i].since > instant)
                next = MIN(next, site->values[holder][i].since);
    return next;
}

static int64_t amount_before(const struct usage *usage, int64_t instant)
{
    if (instant <= usage->from)
        return 0;
    if (instant >= usage->until)
        return usage->amount;
    return (int64_t)((__int128)usage->amount * (instant - usage->from) / (usage->until - usage->from));
}

static void add_plainly(struct site *site, const struct question *question, const struct usage *usage,
                        GHashTable *rows)
{
    for (int64_t since = MAX(usage->from, question->window.from), until;
         since <= usage->until && since < question->window.until; since = until) {
        const char *department = value_at(site, usage->user, since),
                   *grant = value_at(site, usage->project, since);
        const bool has_period = question->unit != PERIOD_NONE;
        const struct period period =
            period_around(has_period ? question->unit : PERIOD_DAY, site->zone, since);
        const char *projects[] = { names[usage->project], usage->project == TEAM ? "lab" : NULL };

        until = next_cut(site, question, since);
        if (!is_kept(question->department, department) || !is_kept(question->grant, grant))
            continue;
        for (size_t i = 0; i < (question->is_tree && projects[1] ? 2U : 1U); i++) {
            struct sums *row =
                row_of(rows, has_period ? period.label : NULL, question->by_department ? department : NULL,
                       question->by_grant ? grant : NULL, question->is_tree ? projects[i] : NULL);
            row->amount += amount_before(usage, until) - amount_before(usage, since);
            if (usage->has_ended && usage->until < until) {
                row->count++;
                row->users |= 1U << usage->user;
            }
        }
    }
}

static struct sums *row_like(GHashTable *rows, const struct question *question, const table_t *table,
                             size_t row)
{
    const char *period = question->unit == PERIOD_NONE ? "" : period_names[question->unit];

    return row_of(rows, text_of_value(table_cell(table, row, period)),
                  text_of_value(table_cell(table, row, "user.department")),
                  text_of_value(table_cell(table, row, "project.grant")),
                  text_of_value(table_cell(table, row, "project")));
}

static void assert_used_up(void *key, void *value, void *checks_counts)
{
    const struct sums *row = value;

    if (row->amount != 0 || (checks_counts && row->count != 0))
        g_error("the row \"%s\" lacks %" G_GINT64_FORMAT " in amount and %" G_GINT64_FORMAT " in count",
                (const char *)key, row->amount, row->count);
}

static GHashTable *plain_rows(struct site *site, const struct question *question, const struct usage *usages,
                              size_t count)
{
    GHashTable *rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);

    for (size_t i = 0; i < count; i++)
        add_plainly(site, question, &usages[i], rows);
    return rows;
}

/* Each of these keys takes another way through the sums. The rows that differ only in it are added up. */
static void reports_are_exact(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const char *const keys[] = { "cluster", "project", "state,size", "gpu_type", "resource" };

    for (size_t i = 0; i < QUESTIONS; i++) {
        const char *key = keys[i % G_N_ELEMENTS(keys)];
        const bool is_by_resource = g_str_equal(key, "resource"), counts_users = i % G_N_ELEMENTS(keys) < 2;
        struct question question = make_question(site, key);
        g_autoptr(GString) words = question.words;

        question.is_tree = g_str_equal(key, "project");
        g_string_append(words, question.is_tree ? " tree=true" : is_by_resource ? " resource=cpu" : "");
        g_autoptr(GHashTable) rows = plain_rows(site, &question, site->runs, RUNS);
        g_autoptr(table_t) table = answer(site, "report", "%s", words->str);
        for (size_t row = 0; row < table_rows(table); row++) {
            struct sums *wanted = row_like(rows, &question, table, row);
            wanted->count -= table_cell(table, row, "jobs").integer;
            wanted->amount -= is_by_resource
                                  ? llround(table_cell(table, row, "resource_hours").real * HOUR * 1000)
                                  : table_cell(table, row, "core_seconds").integer;
            if (counts_users)
                g_assert_cmpint(table_cell(table, row, "users").integer, ==,
                                __builtin_popcount(wanted->users));
        }
        /* A run with two types of GPU is a job in both rows. */
        g_hash_table_foreach(rows, assert_used_up, GINT_TO_POINTER(!g_str_equal(key, "gpu_type")));
    }
}

static void processes_are_exact(struct site *site, G_GNUC_UNUSED const void *seed)
{
    for (size_t i = 0; i < QUESTIONS / 2; i++) {
        const struct question question = make_question(site, "host");
        g_autoptr(GString) words = question.words;
        g_autoptr(GHashTable) rows = plain_rows(site, &question, site->processes, PROCESSES);
        g_autoptr(table_t) table = answer(site, "procs", "%s", words->str);

        for (size_t row = 0; row < table_rows(table); row++) {
            struct sums *wanted = row_like(rows, &question, table, row);
            wanted->count -= table_cell(table, row, "processes").integer;
            wanted->amount -= llround(table_cell(table, row, "cpu_seconds").real * TICKS);
        }
        g_hash_table_foreach(rows, assert_used_up, GINT_TO_POINTER(true));
    }
}

static void the_end_decides_for_a_listed_run(struct site *site, G_GNUC_UNUSED const void *seed)
{
    g_autoptr(table_t) all = answer(site, "jobs", "fields=user.department,project.grant");
    g_autoptr(table_t) some =
        answer(site, "jobs", "fields=job where=user.department=y,z,project.grant=x,(none)");
    size_t kept = 0;

    g_assert_cmpuint(table_rows(all), ==, RUNS);
    for (size_t i = 0; i < RUNS; i++) {
        const struct usage *run = &site->runs[i];
        const int64_t instant = run->has_ended ? run->until : LAST_TIME;
        const char *department = value_at(site, run->user, instant),
                   *grant = value_at(site, run->project, instant);
        g_assert_cmpstr(text_of_value(table_row(all, i)[0]), ==, department);
        g_assert_cmpstr(text_of_value(table_row(all, i)[1]), ==, grant);
        if (is_kept("y,z", department) && is_kept("x,(none)", grant))
            g_assert_cmpint(g_ascii_strtoll(table_row(some, kept++)[0].text, NULL, 10), ==, i + 1);
    }
    g_assert_cmpuint(table_rows(some), ==, kept);
}

/* This covers every figure, and whether it is known, where the tests above cover the main ones. */
static void a_value_is_like_its_window(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const char *const questions[] = {
        "by=day fields=day,jobs,users,core_seconds,gpu_hours,mem_gib_hours,cost,wait_hours,energy_kwh",
        "by=gpu_type,size sort=size fields=gpu_type,size,jobs,gpu_hours,mem_gib_hours,energy_kwh",
        "by=resource,week sort=resource fields=resource,week,jobs,resource_hours,cost",
    };
    const int64_t first = any_instant(site), since = first - below(site, 2) * below(site, DAY);
    const int64_t second = any_instant(site), until = MAX(second, since + 1 + below(site, DAY));
    const struct attribute values[] = { { "room", "a", 0, "bob" },
                                        { "room", "b", since, "bob" },
                                        { "room", "c", until, "bob" } };

    store_begin(site->store, BEGIN_WRITE);
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        attributes_save(site->store, OF_USER, &values[i]);
    g_assert_true(store_commit(site->store, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++) {
        g_autofree char *by_value =
            g_strdup_printf("%s tz=%s where=user.room=b", questions[i], site->zone_name);
        g_autofree char *by_window =
            g_strdup_printf("%s tz=%s user=bob since=%" G_GINT64_FORMAT " until=%" G_GINT64_FORMAT,
                            questions[i], site->zone_name, since, until);
        g_autofree char *found = ask_csv(site->store, "report", by_value),
                        *wanted = ask_csv(site->store, "report", by_window);
        g_assert_cmpstr(found, ==, wanted);
    }
}

static double sum_of(const table_t *table, const char *field)
{
    double sum = 0;

    for (size_t row = 0; row < table_rows(table); row++)
        sum += table_cell(table, row, field).real;
    return sum;
}

static void utilisations_add_up(struct site *site, G_GNUC_UNUSED const void *seed)
{
    static const char words[] = "since=2024-10 until=2025 fields=utilisation,gpu_utilisation,energy_kwh";
    g_autoptr(table_t) whole = answer(site, "report", "%s", words);
    g_autoptr(table_t) parts = answer(site, "report", "%s by=user.department,project.grant", words);

    for (size_t i = 0; i < whole->columns->len; i++) {
        const char *field = table_column(whole, i)->name;
        g_assert_cmpfloat(sum_of(whole, field), >, 0);
        g_assert_cmpfloat(fabs(sum_of(parts, field) / sum_of(whole, field) - 1), <, 1e-9);
    }
}

static void add_seeded(const char *name, void (*test)(struct site *site, const void *seed), unsigned seeds)
{
    for (unsigned seed = 1; seed <= seeds; seed++) {
        g_autofree char *path = g_strdup_printf("/attributes/%s/seed-%u", name, seed);
        g_test_add(path, struct site, GUINT_TO_POINTER(seed), make_site, test, clear_site);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    const unsigned seeds = g_test_thorough() ? 30 * SEEDS : SEEDS;
    add_seeded("report", reports_are_exact, seeds);
    add_seeded("procs", processes_are_exact, seeds / 2);
    add_seeded("window", a_value_is_like_its_window, seeds);
    add_seeded("utilisation", utilisations_add_up, 2);
    add_seeded("jobs", the_end_decides_for_a_listed_run, 2);
    return g_test_run();
}
