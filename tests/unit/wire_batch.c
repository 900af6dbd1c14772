/* Records from another machine arrive whole, and damaged ones do no harm. */
#include "codec/wire_batch.h"
#include "api/naming.h"
#include "features/operations.h"
#include "store/store.h"

#include <string.h>

#define ROUNDS 3000

static batch_t *some_runs(void)
{
    batch_t *batch = batch_new("a log");
    struct run run;

    batch->starts_log = true;
    batch_add_note(batch, "a note");
    for (int64_t i = 0; i < 4; i++) {
        run_init(&run);
        run.job = 1 + i / 2;
        run.id_form = ID_PLAIN;
        run.scheduler = SCHEDULER_SLURM;
        run.state = STATE_COMPLETED;
        run.submit = run.start = 1740000000;
        run.end = run.start + 90000;
        run.cores = 4;
        run.cluster = "c";
        run.user = "ann";
        run.step = i % 2 ? "0" : NULL;
        batch_add(batch, &run);
    }
    return batch;
}

static void test_a_batch_arrives_whole(void)
{
    g_autoptr(batch_t) batch = some_runs();
    g_autofree char *wire_batch = wire_batch_pack(batch);
    g_autoptr(batch_t) opened = wire_batch_unpack(wire_batch, NULL);
    g_autofree char *again = wire_batch_pack(opened);
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(GError) error = NULL;

    g_assert_cmpstr(again, ==, wire_batch);
    g_assert_cmpuint(opened->runs->len, ==, 2);
    g_assert_cmpstr(g_array_index(opened->runs, struct run, 1).steps[0].step, ==, "0");
    g_assert_null(naming_open_wire_batch(store, wire_batch, "d", &error));
    g_assert_true(error_is(error, ERROR_FORBIDDEN));
}

static void test_an_absurd_request_leaves_the_queue_readable(void)
{
    g_autoptr(batch_t) batch = some_runs();
    g_autoptr(snapshot_t) queue = snapshot_new("c");
    struct queued job = { .run = g_array_index(batch->runs, struct run, 0), .handle = "1" };

    job.run.state = STATE_PENDING;
    job.run.step_count = 0;
    job.run.memory = INT64_C(2000000000000000000);
    queue->taken = 1740000000;
    snapshot_add(queue, &job);
    g_autofree char *text = wire_queue_pack(queue, NULL);
    g_autoptr(snapshot_t) opened = wire_queue_unpack(text, "c", NULL, NULL);

    g_assert_nonnull(opened);
    g_assert_cmpint(snapshot_job(opened, 0)->run.memory, ==, UNKNOWN);
    g_assert_cmpint(snapshot_job(opened, 0)->run.cores, ==, 4);
}

static bool call(store_t *store, const char *name, const params_t *params)
{
    g_autoptr(table_t) result = table_new();
    g_autoptr(GError) error = NULL;

    return operation_call(operation_named(name),
                          &(struct request){ .store = store,
                                             .caller = { .user = "boss", .is_administrator = true },
                                             .params = params },
                          result, &error);
}

static void test_a_damaged_wire_batch_is_refused_or_sound(void)
{
    static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_";
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    g_autoptr(batch_t) batch = some_runs();
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(params_t) none = params_new();
    g_autofree char *whole = wire_batch_pack(batch);
    int refused = 0;

    for (int round = 0; round < ROUNDS; round++) {
        g_autofree char *wire_batch = g_strdup(whole);
        g_autoptr(params_t) params = params_new();
        wire_batch[g_rand_int_range(dice, 0, (gint32)strlen(whole))] =
            letters[g_rand_int_range(dice, 0, sizeof letters)];
        params_set(params, "runs", wire_batch);
        params_set(params, "upload", "one");
        params_set(params, "scheduler", "slurm");
        g_assert_false(call(store, "sync-queue", params));
        if (!call(store, "import-part", params)) {
            refused++;
            continue;
        }
        g_assert_true(call(store, "import", params));
        g_assert_true(call(store, "jobs", none));
        call(store, "import-undo", none);
    }
    g_assert_cmpint(refused, >, ROUNDS / 4);
    g_assert_true(call(store, "report", none));
}

static void test_an_absurd_request_leaves_the_batch_readable(void)
{
    g_autoptr(batch_t) batch = some_runs();

    g_array_index(batch->runs, struct run, 0).memory = INT64_MAX;
    g_autofree char *text = wire_batch_pack(batch);
    g_autoptr(batch_t) arrived = wire_batch_unpack(text, NULL);
    g_assert_nonnull(arrived);
    g_assert_cmpint(g_array_index(arrived->runs, struct run, 0).memory, ==, UNKNOWN);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/wire_batch/whole", test_a_batch_arrives_whole);
    g_test_add_func("/wire_batch/damaged", test_a_damaged_wire_batch_is_refused_or_sound);
    g_test_add_func("/wire_batch/absurd_request", test_an_absurd_request_leaves_the_queue_readable);
    g_test_add_func("/wire_batch/absurd_run", test_an_absurd_request_leaves_the_batch_readable);
    return g_test_run();
}
