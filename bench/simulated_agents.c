/*
 * Usage: simulated-agents URL TOKEN AGENTS ROUNDS
 * Stands for so many nodes at the default frequency, with the agent's own stagger and retries. Prints JSON.
 *
 * Each node has 60 daemons and 4 jobs of 16 processes, every tenth node with a GPU for each job. In each
 * round 100 processes end. A job lasts 4 hours, so some end and start in every round.
 */
#include "agent/sender.h"
#include "client/client.h"
#include "codec/proc_pack.h"
#include "codec/wire_parts.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define DAEMONS 60
#define JOBS 4
#define RANKS 16
#define ENDING 100
#define JOB_ROUNDS 480
#define USERS 500
#define THREADS 500

static const struct agent_settings defaults = {
    .interval_ms = 30000, .slot_us = 1000, .retries = 3, .retry_delay_ms = 5000
};
static const char *const programs[] = { "bash",  "python3",  "sed",   "awk",    "grep", "cp",
                                        "date",  "srun",     "gzip",  "lmod",   "cat",  "mkdir",
                                        "sleep", "hostname", "uname", "gmx_mpi" };

struct node {
    int64_t number, round, failures, due_us;
    char *host;
    struct sender sender; /* only for its stagger */
    GQueue waiting;       /* encoded batches */
};

static struct server_address server;
static int64_t rounds, first_us, first_second;
static int records_made;
static GMutex lock;
static GSequence *calendar; /* of nodes, by when they are due */
static GArray *waits_us;
static struct {
    int64_t taken, bytes, failures, late, unfinished;
} totals;

static int64_t time_of(int64_t round)
{
    return first_second + round * defaults.interval_ms / 1000;
}

struct job {
    int64_t id, uid, start, first_pid;
};

static struct job job_of(const struct node *node, int64_t slot, int64_t round)
{
    int64_t place = node->number * JOBS + slot, age = round + place * 7 % JOB_ROUNDS;
    int64_t generation = age / JOB_ROUNDS;

    return (struct job){ 1000000 * (generation + 1) + place, 2000 + place % USERS,
                         time_of(round - age % JOB_ROUNDS) - 10, 5000 + (generation * JOBS + slot) * RANKS };
}

static void add_process(proc_list_t *list, const struct job *job, const char *command, struct proc proc)
{
    struct proc_kind kind = proc_kind_of(job ? job->uid : 0, job ? job->uid : 0, command);

    kind.tie = job ? TIE_JOB : TIE_OUTSIDE;
    kind.job = job ? job->id : UNKNOWN;
    proc_list_add(list, &kind, proc);
    g_hash_table_insert(list->users, GUINT_TO_POINTER(kind.uid), g_strdup_printf("u%" PRId64, kind.uid));
}

static struct proc running_since(int64_t start, int64_t now, int64_t pid, int64_t percent)
{
    return (struct proc){ .start = start,
                          .elapsed = (now - start) * TICKS,
                          .user_cpu = (now - start) * percent,
                          .system_cpu = (now - start) * percent / 50 + pid % 97,
                          .minor_faults = pid * 7919 % 900000,
                          .flags = PROC_RUNNING,
                          .pid = pid,
                          .parent = 1,
                          .wait_status = UNKNOWN,
                          .vsize_kib = UNKNOWN };
}

static void add_job_sample(GString *out, const struct node *node, const struct job *job, GRand *random)
{
    g_autoptr(sample_t) sample = shape_new(&sample_shape);
    g_autofree char *id = g_strdup_printf("%" PRId64, job->id),
                    *user = g_strdup_printf("u%" PRId64, job->uid);

    sample->source = g_strdup("cgroup2");
    sample->oldest_ms = (time_of(node->round) - job->start) * 1000;
    sample->cpu_ms = sample->oldest_ms * (RANKS - 1);
    sample->millicores = g_rand_int_range(random, 14000, 16000);
    sample->cpus = sample->processes = RANKS;
    sample->mem_bytes = g_rand_int_range(random, 8000000, 9000000) * KIB;
    sample->cache_bytes = g_rand_int_range(random, 0, 1000000) * KIB;
    sample->charged_peak_bytes = 10 * GIB;
    sample->mem_limit_bytes = 32 * GIB;
    sample->oom_kills = 0;
    sample->read_rate = g_rand_int_range(random, 0, 1000000);
    sample->write_rate = g_rand_int_range(random, 0, 1000000);
    if (node->number % 10 == 0) {
        struct gpu_sample *gpu = shape_new(&gpu_sample_shape);
        *gpu = (struct gpu_sample){ g_strdup_printf("GPU-%036" PRId64, job->id % 1000000),
                                    g_strdup("NVIDIA H100"),
                                    g_rand_int_range(random, 0, 1000),
                                    40 * GIB,
                                    80 * GIB,
                                    500000,
                                    1 };
        g_ptr_array_add(sample->gpus, gpu);
    }
    agent_jobs_add(out, &(struct job_sample){ "slurm", id, job->uid, sample, user });
}

static void add_ended(proc_list_t *ended, const struct node *node, GRand *random)
{
    for (int64_t i = 0; i < ENDING; i++) {
        struct job job = job_of(node, i % JOBS, node->round);
        add_process(ended, i % 5 ? &job : NULL, programs[g_rand_int_range(random, 0, G_N_ELEMENTS(programs))],
                    (struct proc){ .start = time_of(node->round) - 9 + i * 8 / ENDING,
                                   .elapsed = g_rand_int_range(random, 1, 90),
                                   .user_cpu = 1,
                                   .minor_faults = g_rand_int_range(random, 100, 3000),
                                   .pid = 100000 + node->round * ENDING + i,
                                   .parent = job.first_pid,
                                   .vsize_kib = g_rand_int_range(random, 2000, 300000) });
    }
}

static void add_ranks(proc_list_t *list, const struct job *job, int64_t now, bool have_ended)
{
    for (int64_t rank = 0; rank < RANKS; rank++) {
        struct proc proc = running_since(job->start, now, job->first_pid + rank, rank ? 80 + rank : 0);
        if (have_ended)
            proc.flags = proc.wait_status = proc.vsize_kib = 0;
        add_process(list, job, rank ? "gmx_mpi" : "bash", proc);
    }
}

static char *make_batch(const struct node *node)
{
    g_autoptr(proc_list_t) running = proc_list_new(), ended = proc_list_new();
    g_autoptr(GString) jobs = g_string_new(NULL), packed_running = g_string_new(NULL);
    g_autoptr(GString) packed_ended = g_string_new(NULL), out = g_string_new(NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed((guint32)(node->number * 1000 + node->round));
    int64_t now = time_of(node->round);

    for (int64_t i = 0; i < DAEMONS; i++) {
        g_autofree char *name = g_strdup_printf("daemon%" PRId64, i);
        add_process(running, NULL, name, running_since(first_second - 20 * DAY, now, 100 + i, i % 10 == 0));
    }
    agent_jobs_begin(jobs);
    for (int64_t slot = 0; slot < JOBS; slot++) {
        struct job job = job_of(node, slot, node->round);
        struct job before = job_of(node, slot, MAX(node->round - 1, 0));
        add_ranks(running, &job, now, false);
        if (before.id != job.id)
            add_ranks(ended, &before, now - 11, true);
        add_job_sample(jobs, node, &job, random);
    }
    add_ended(ended, node, random);
    g_atomic_int_add(&records_made, (int)ended->procs->len);
    proc_pack(packed_running, running);
    proc_pack(packed_ended, ended);
    agent_batch_pack(out, &(struct agent_batch){ node->host, COREHOUR_VERSION, "", first_us, node->round + 1,
                                                 now * 1000, defaults.interval_ms, ACCOUNTING_IS_OWN,
                                                 .records = ended->procs->len, bytes_of(packed_ended),
                                                 bytes_of(packed_running), bytes_of(jobs) });
    return wire_encode(bytes_of(out));
}

static void join_wire_batch(void *wire_batch, void *text)
{
    g_string_append(g_string_append(text, ((GString *)text)->len ? "," : ""), wire_batch);
}

static bool send_waiting(struct node *node)
{
    g_autoptr(GString) wire_batches = g_string_new(NULL);
    g_autoptr(params_t) params = params_new();
    g_autoptr(table_t) receipts = table_new();
    int64_t began_us = g_get_monotonic_time();

    g_queue_foreach(&node->waiting, join_wire_batch, wire_batches);
    params_set(params, "batches", wire_batches->str);
    bool is_sent = client_ask(&server, "agent-report", params, 15000, receipts, NULL);
    int64_t wait_us = g_get_monotonic_time() - began_us;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    (void)locker;
    g_array_append_val(waits_us, wait_us);
    totals.failures += !is_sent;
    if (is_sent)
        sender_learn_slot(&node->sender, receipts, wait_us);
    for (size_t i = 0; is_sent && i < table_rows(receipts); i++) {
        g_autofree char *wire_batch = g_queue_pop_head(&node->waiting);
        totals.taken += !g_str_equal(table_row(receipts, i)[RECEIPT_OUTCOME].text, OUTCOME_REFUSED);
        totals.bytes += (int64_t)strlen(wire_batch);
    }
    return is_sent;
}

static int by_due(const void *left, const void *right, G_GNUC_UNUSED void *data)
{
    const struct node *a = left, *b = right;

    return (a->due_us > b->due_us) - (a->due_us < b->due_us);
}

static int64_t start_us(int64_t round)
{
    return first_us + round * defaults.interval_ms * 1000;
}

static void take_turn(void *item, G_GNUC_UNUSED void *data)
{
    struct node *node = item;

    if (node->failures == 0)
        g_queue_push_tail(&node->waiting, make_batch(node));
    while (node->waiting.length > 0 && send_waiting(node))
        continue;
    g_mutex_lock(&lock);
    node->due_us = g_get_monotonic_time() + g_random_int_range(0, (gint32)defaults.retry_delay_ms * 1000);
    if (node->waiting.length == 0 || ++node->failures > defaults.retries ||
        node->due_us >= start_us(node->round + 1)) {
        totals.late += node->waiting.length > 0 || g_get_monotonic_time() > start_us(node->round + 1);
        node->failures = 0;
        node->due_us = start_us(++node->round) + sender_stagger_us(&node->sender);
    }
    if (node->round < rounds)
        g_sequence_insert_sorted(calendar, node, by_due, NULL);
    else
        totals.unfinished--;
    g_mutex_unlock(&lock);
}

static void dispatch(void)
{
    GThreadPool *pool = g_thread_pool_new(take_turn, NULL, THREADS, FALSE, NULL);

    for (bool is_over = false; !is_over; g_usleep(1000)) {
        g_mutex_lock(&lock);
        for (GSequenceIter *first; !g_sequence_iter_is_end(first = g_sequence_get_begin_iter(calendar)) &&
                                   ((struct node *)g_sequence_get(first))->due_us <= g_get_monotonic_time();
             g_sequence_remove(first))
            g_thread_pool_push(pool, g_sequence_get(first), NULL);
        is_over = totals.unfinished == 0;
        g_mutex_unlock(&lock);
    }
    g_thread_pool_free(pool, FALSE, TRUE);
}

static int by_size(const void *left, const void *right)
{
    return (*(const int64_t *)left > *(const int64_t *)right) -
           (*(const int64_t *)left < *(const int64_t *)right);
}

int main(int argc, char **argv)
{
    int64_t count;

    if (argc != 5 || !parse_count(argv[3], &count) || !parse_count(argv[4], &rounds) || !count || !rounds)
        return 2;
    g_autofree struct node *nodes = g_new0(struct node, count);
    server = (struct server_address){ argv[1], argv[2] };
    first_us = g_get_monotonic_time();
    first_second = g_get_real_time() / G_USEC_PER_SEC;
    calendar = g_sequence_new(NULL);
    waits_us = g_array_new(FALSE, FALSE, sizeof(int64_t));
    totals.unfinished = count;
    for (int64_t i = 0; i < count; i++) {
        struct node *node = &nodes[i];
        *node =
            (struct node){ i, .host = g_strdup_printf("node%04" PRId64, i), { &defaults, .slot = UNKNOWN } };
        node->due_us = first_us + sender_stagger_us(&node->sender);
        g_sequence_insert_sorted(calendar, node, by_due, NULL);
    }
    dispatch();
    g_array_sort(waits_us, by_size);
    printf("{\"taken\": %" PRId64 ", \"bytes\": %" PRId64 ", \"failures\": %" PRId64 ", \"late\": %" PRId64
           ", \"median_us\": %" PRId64 ", \"ended\": %d, \"running\": %d}\n",
           totals.taken, totals.bytes, totals.failures, totals.late,
           g_array_index(waits_us, int64_t, waits_us->len / 2), records_made, DAEMONS + JOBS * RANKS);
    return 0;
}
