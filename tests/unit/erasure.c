/* What `user erase` does to the records that only a server gets: agents' reports, and uploads that wait. */
#include "codec/wire_batch.h"
#include "db/sql.h"
#include "features/procs/from_agent.h"
#include "store/store.h"
#include "store/uploads.h"
#include "support/history.h"

#define NOON INT64_C(1740830400)
#define UID 61001

/* The name may be NULL, as it is once the account has been removed from the node. */
static proc_list_t *one(const char *name, int64_t pid, int64_t seconds, int64_t flags)
{
    proc_list_t *list = proc_list_new();
    const struct proc_kind kind = proc_kind_of(UID, UID, "secret");
    const struct proc proc = { .start = NOON,
                               .elapsed = seconds * TICKS,
                               .user_cpu = seconds * TICKS,
                               .flags = flags,
                               .pid = pid,
                               .parent = 1 };

    proc_list_add(list, &kind, proc);
    if (name) {
        g_hash_table_insert(list->users, GUINT_TO_POINTER(UID), g_strdup(name));
        g_hash_table_insert(list->groups, GUINT_TO_POINTER(UID), g_strdup(name));
    }
    return list;
}

/* It frees the lists. */
static void report(store_t *store, int64_t moment, proc_list_t *ended, proc_list_t *running)
{
    store_begin(store, BEGIN_WRITE);
    proc_report_take(store, &(struct proc_report){ "c", "n1", ended, running, NOON + moment });
    g_assert_true(store_commit(store, NULL));
    proc_list_free(ended);
    proc_list_free(running);
}

static void assert_answer(store_t *store, const char *operation, const char *words, const char *wanted)
{
    g_autofree char *found = ask_csv(store, operation, words);

    g_assert_cmpstr(g_strchomp(found), ==, wanted);
}

static void erase(store_t *store)
{
    g_free(ask_csv(store, "user-erase", "name=zelda yes=true"));
}

static void test_a_process_that_runs_through_an_erasure_counts_once(void)
{
    static const char question[] =
        "by=user,group,command fields=user,group,command,processes,running,cpu_seconds";
    g_autoptr(store_t) store = store_open_scratch(NULL);

    report(store, 30, one("zelda", 6, 10, 0), one("zelda", 7, 30, PROC_RUNNING));
    erase(store);
    assert_answer(store, "procs", question, "erased-1,erased-1,(erased),2,1,40");
    report(store, 60, one("zelda", 6, 10, 0), one("zelda", 7, 60, PROC_RUNNING));
    assert_answer(store, "procs", question, "erased-1,erased-1,(erased),2,1,70");
    report(store, 90, one(NULL, 7, 80, 0), proc_list_new());
    assert_answer(store, "procs", question, "erased-1,erased-1,(erased),2,0,90");
}

static void test_an_upload_that_waits_loses_the_person_and_stays_whole(void)
{
    g_autoptr(store_t) store = store_open_scratch(NULL);
    g_autoptr(batch_t) batch = batch_new("/home/zelda/log");
    struct run run;

    run_init(&run);
    run.job = run.cores = 1;
    run.id_form = ID_PLAIN;
    run.scheduler = SCHEDULER_SLURM;
    run.state = STATE_COMPLETED;
    run.start = NOON;
    run.end = NOON + HOUR;
    run.cluster = "c";
    run.user = "zelda";
    run.name = "secret";
    batch_add(batch, &run);
    batch->starts_log = true;
    g_autofree char *text = wire_batch_pack(batch);
    store_begin(store, BEGIN_WRITE);
    uploads_add(store, "root\nu", text, NOON);
    g_assert_true(store_commit(store, NULL));
    g_free(ask_csv(store, "project-add", "project=lab member=zelda"));
    erase(store);

    store_begin(store, BEGIN_READ);
    g_autoptr(batch_t) waiting = wire_batch_unpack(sql_one_text(store, "SELECT part FROM uploads"), NULL);
    store_rollback(store);
    g_assert_cmpstr(waiting->source, ==, "/home/erased-1/log");
    g_assert_cmpstr(g_array_index(waiting->runs, struct run, 0).user, ==, "erased-1");
    g_assert_cmpstr(g_array_index(waiting->runs, struct run, 0).name, ==, "erased-1");
    g_assert_cmpint(g_array_index(waiting->runs, struct run, 0).end, ==, NOON + HOUR);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/erasure/running_process", test_a_process_that_runs_through_an_erasure_counts_once);
    g_test_add_func("/erasure/upload", test_an_upload_that_waits_loses_the_person_and_stays_whole);
    return g_test_run();
}
