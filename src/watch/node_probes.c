#include "watch/node_probes.h"

#include "watch/launcher.h"

#include <inttypes.h>
#include <sys/resource.h>

#define MAX_CONNECTING 32
#define STEP_TIMEOUT_MS 8000 /* plus a little for each node */
#define OTHER_TIMEOUT_MS 15000
#define STRAGGLER_MS 3000 /* how long the first frame waits for the rest, once some nodes have answered */
#define PROVEN_MS 30000   /* a route that worked this long is tried again before the next one */
#define FIRST_RETRY_MS 30000
#define LONGEST_RETRY_MS 600000
#define STOP_TIMEOUT_MS 2000

enum node_state {
    WAITING, /* for its turn to try its route */
    CONNECTING,
    CONNECTED,
    LOST,   /* its probe answered, and then stopped */
    FAILED, /* no route is left */
    DONE,   /* it has sent the one sample that was wanted */
};

struct node {
    const struct allocation *allocation;
    enum node_state state;
    enum route route;
    launcher_t *launcher;
    int64_t started_ms, deadline_ms; /* of the present route */
    struct sample *sample;           /* the latest, or NULL */
    int64_t sample_ms;
    char *step_problem, *other_problem; /* why the last step failed, and the last other route */
};

struct node_probes {
    struct event_base *base;
    struct probe_plan plan;
    struct job *job;
    struct node *nodes;
    size_t count;
    GHashTable *launchers; /* each to a table of its nodes by name, which is empty once it is closed */
    struct event *timer;
    void (*settled)(void *);
    void *data;
    int64_t progress_ms;  /* when a node without a sample last answered */
    int64_t heartbeat_ms; /* when the last one was sent */
    int64_t retry_ms;     /* when failed nodes are tried again, or 0 */
    int64_t retry_pause_ms;
};

static int64_t clock_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static int64_t stale_after_ms(const node_probes_t *probes)
{
    return 2 * probes->plan.interval_ms + 4000;
}

static void take_route(node_probes_t *probes, struct node *node, enum route first)
{
    node->route = route_from(first, &probes->plan, node->allocation);
    node->state = node->route == ROUTE_NONE ? FAILED : WAITING;
    if (node->state == FAILED && !probes->retry_ms)
        probes->retry_ms = clock_ms() + probes->retry_pause_ms;
}

/* Takes the node off its launcher, and closes that if it serves no other node. */
static void leave_launcher(node_probes_t *probes, struct node *node)
{
    if (!node->launcher)
        return;
    GHashTable *served = g_hash_table_lookup(probes->launchers, node->launcher);
    bool was_served = served && g_hash_table_remove(served, node->allocation->node);
    if (was_served && g_hash_table_size(served) == 0)
        launcher_close(node->launcher, !route_is_step(node->route));
    node->launcher = NULL;
}

static void give_up_route(node_probes_t *probes, struct node *node, const char *why)
{
    bool had_answered = node->sample && node->sample_ms >= node->started_ms;
    bool is_proven = had_answered && node->sample_ms - node->started_ms > PROVEN_MS;

    set_text(route_is_step(node->route) ? &node->step_problem : &node->other_problem, why);
    leave_launcher(probes, node);
    take_route(probes, node, is_proven ? node->route : node->route + 1);
    if (had_answered)
        node->state = LOST;
}

static void look_soon(node_probes_t *probes)
{
    event_active(probes->timer, EV_TIMEOUT, 0);
}

static void on_message(launcher_t *launcher, struct probe_message message, void *data)
{
    node_probes_t *probes = data;
    struct node *node = g_hash_table_lookup(g_hash_table_lookup(probes->launchers, launcher), message.node);

    if (!node) {
        sample_free(message.sample);
        return;
    }
    if (message.kind == MESSAGE_GOODBYE) {
        give_up_route(probes, node, "its probe has stopped");
        return;
    }
    if (!node->sample)
        probes->progress_ms = clock_ms();
    node->state = CONNECTED;
    node->deadline_ms = clock_ms() + stale_after_ms(probes) + STRAGGLER_MS;
    if (message.sample) {
        sample_free(node->sample);
        node->sample = message.sample;
        node->sample_ms = clock_ms();
        set_text(&node->sample->route, route_name(node->route));
    }
    if (message.sample && probes->plan.once) {
        leave_launcher(probes, node);
        node->state = DONE;
    }
    if (probes->settled)
        look_soon(probes);
}

static void on_ended(launcher_t *launcher, const char *why, void *data)
{
    node_probes_t *probes = data;

    for (struct node *node = probes->nodes; node < probes->nodes + probes->count; node++)
        if (node->launcher == launcher)
            give_up_route(probes, node, why ? why : "its probe has stopped");
    look_soon(probes);
}

/* Returns `first` and the waiting nodes after it that one step can serve together with it. */
static GPtrArray *group_of(const node_probes_t *probes, struct node *first)
{
    GPtrArray *group = g_ptr_array_new();

    g_ptr_array_add(group, first);
    if (first->route != ROUTE_STEP)
        return group;
    for (struct node *node = first + 1; node < probes->nodes + probes->count; node++)
        if (node->state == WAITING && node->route == ROUTE_STEP &&
            route_can_share(first->allocation, node->allocation))
            g_ptr_array_add(group, node);
    if (group->len == 1)
        first->route = ROUTE_NODE_STEP;
    return group;
}

static void launch(node_probes_t *probes, struct node *first)
{
    g_autoptr(GPtrArray) group = group_of(probes, first);
    g_autoptr(GPtrArray) allocations = g_ptr_array_new();
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; i < group->len; i++)
        g_ptr_array_add(allocations, (void *)((struct node *)group->pdata[i])->allocation);
    g_auto(GStrv) argv = route_command(first->route, &probes->plan, allocations);
    struct launcher_listener listener = { .on_message = on_message, .on_ended = on_ended, .data = probes };
    launcher_t *launcher = launcher_start(probes->base, argv, listener, &error);
    int64_t timeout_ms = route_is_step(first->route) ? STEP_TIMEOUT_MS + 20 * group->len : OTHER_TIMEOUT_MS;

    if (launcher)
        g_hash_table_insert(probes->launchers, launcher, g_hash_table_new(g_str_hash, g_str_equal));
    for (size_t i = 0; i < group->len; i++) {
        struct node *node = group->pdata[i];
        node->launcher = launcher;
        node->state = CONNECTING;
        node->started_ms = clock_ms();
        node->deadline_ms = node->started_ms + timeout_ms;
        if (launcher)
            g_hash_table_insert(g_hash_table_lookup(probes->launchers, launcher), node->allocation->node,
                                node);
        else
            give_up_route(probes, node, error->message);
    }
}

static void expire_silent(node_probes_t *probes, int64_t now_ms)
{
    bool is_retry_time = probes->retry_ms && now_ms >= probes->retry_ms && !probes->plan.once;

    /* Retries get ever rarer, since each can use up one of the job's step numbers. */
    if (is_retry_time) {
        probes->retry_ms = 0;
        probes->retry_pause_ms = MIN(2 * probes->retry_pause_ms, LONGEST_RETRY_MS);
    }
    for (struct node *node = probes->nodes; node < probes->nodes + probes->count; node++) {
        if (node->state == FAILED && is_retry_time) {
            take_route(probes, node, 0);
        } else if (node->launcher && now_ms > node->deadline_ms) {
            g_autofree char *why = g_strdup_printf("no answer by %s", route_name(node->route));
            give_up_route(probes, node, why);
        }
    }
}

static void launch_waiting(node_probes_t *probes)
{
    size_t connecting = 0;

    for (const struct node *node = probes->nodes; node < probes->nodes + probes->count; node++)
        if (node->state == CONNECTING && node->route != ROUTE_STEP)
            connecting++;
    for (struct node *node = probes->nodes; node < probes->nodes + probes->count; node++) {
        if (node->state == WAITING && connecting < MAX_CONNECTING) {
            launch(probes, node);
            connecting++;
        }
    }
}

/* Returns true if every node has answered or failed, or if only stragglers are left. */
static bool has_settled(const node_probes_t *probes, int64_t now_ms)
{
    size_t answered = 0, failed = 0;
    bool has_waiting = false;

    for (const struct node *node = probes->nodes; node < probes->nodes + probes->count; node++) {
        if (node->sample)
            answered++;
        else if (node->state == FAILED)
            failed++;
        has_waiting |= node->state == WAITING;
    }
    if (answered + failed == probes->count)
        return true;
    return answered > 0 && !has_waiting && now_ms - probes->progress_ms > STRAGGLER_MS;
}

static gboolean has_exited(void *launcher, G_GNUC_UNUSED void *nodes, G_GNUC_UNUSED void *data)
{
    return launcher_has_exited(launcher);
}

static void send_heartbeat(void *launcher, G_GNUC_UNUSED void *nodes, G_GNUC_UNUSED void *data)
{
    launcher_send_heartbeat(launcher);
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    node_probes_t *probes = data;
    int64_t now_ms = clock_ms();

    g_hash_table_foreach_remove(probes->launchers, has_exited, NULL);
    if (now_ms - probes->heartbeat_ms > HEARTBEAT_INTERVAL_MS) {
        g_hash_table_foreach(probes->launchers, send_heartbeat, NULL);
        probes->heartbeat_ms = now_ms;
    }
    expire_silent(probes, now_ms);
    launch_waiting(probes);
    evtimer_add(probes->timer, (&(struct timeval){ .tv_usec = probes->settled ? 100000 : 500000 }));
    if (probes->settled && has_settled(probes, now_ms)) {
        void (*settled)(void *) = probes->settled;
        probes->settled = NULL;
        settled(probes->data);
    }
}

/* Raises the limit of open files, since each node that has its own launcher takes three. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

node_probes_t *node_probes_start(struct event_base *base, const struct probe_plan *plan,
                                 void (*settled)(void *), void *data)
{
    node_probes_t *probes = g_new(node_probes_t, 1);
    struct job *job = shape_copy(&job_shape, plan->job);

    *probes = (node_probes_t){
        .base = base,
        .plan = *plan,
        .job = job,
        .nodes = g_new0(struct node, job->allocations->len),
        .count = job->allocations->len,
        .launchers = g_hash_table_new_full(NULL, NULL, (GDestroyNotify)launcher_free,
                                           (GDestroyNotify)g_hash_table_unref),
        .timer = evtimer_new(base, on_timer, probes),
        .settled = settled,
        .data = data,
        .retry_pause_ms = FIRST_RETRY_MS,
    };
    probes->plan.job = job;
    allow_many_files();
    for (size_t i = 0; i < probes->count; i++) {
        probes->nodes[i].allocation = job_allocation(job, i);
        take_route(probes, &probes->nodes[i], 0);
    }
    look_soon(probes);
    return probes;
}

void node_probes_stop(node_probes_t *probes)
{
    if (!probes)
        return;
    for (struct node *node = probes->nodes; node < probes->nodes + probes->count; node++) {
        leave_launcher(probes, node);
        sample_free(node->sample);
        g_free(node->step_problem);
        g_free(node->other_problem);
    }
    for (int64_t deadline_ms = clock_ms() + STOP_TIMEOUT_MS; clock_ms() < deadline_ms; g_usleep(5000)) {
        g_hash_table_foreach_remove(probes->launchers, has_exited, NULL);
        if (g_hash_table_size(probes->launchers) == 0)
            break;
    }
    g_hash_table_unref(probes->launchers);
    event_free(probes->timer);
    job_free(probes->job);
    g_free(probes->nodes);
    g_free(probes);
}

static char *problem_of(const struct node *node, int64_t now_ms)
{
    const char *step = node->step_problem, *other = node->other_problem;

    if (step && other && !g_str_equal(step, other))
        return g_strconcat(step, "; ", other, NULL);
    if (node->sample && node->launcher)
        return g_strdup_printf("no answer for %" PRId64 " s", (now_ms - node->sample_ms) / 1000);
    if (step || other)
        return g_strdup(step ? step : other);
    return g_strdup(node->state == FAILED ? "its name is not safe to hand to ssh" : "no answer yet");
}

struct frame *node_probes_frame(const node_probes_t *probes)
{
    struct frame *frame = shape_new(&frame_shape);
    int64_t now_ms = clock_ms();

    frame->time_ms = g_get_real_time() / 1000;
    for (const struct node *node = probes->nodes; node < probes->nodes + probes->count; node++) {
        bool is_fresh =
            node->sample && (node->state == DONE || now_ms - node->sample_ms <= stale_after_ms(probes));
        struct sample *sample = is_fresh ? shape_copy(&sample_shape, node->sample) : shape_new(&sample_shape);
        if (!is_fresh)
            sample->problem = problem_of(node, now_ms);
        g_ptr_array_add(frame->samples, sample);
    }
    return frame;
}

bool node_probes_have_losses(const node_probes_t *probes)
{
    for (size_t i = 0; i < probes->count; i++)
        if (probes->nodes[i].state == LOST)
            return true;
    return false;
}

void node_probes_resume(node_probes_t *probes, const char *state)
{
    bool has_changed = !job_is(probes->job, state);

    set_text(&probes->job->state, state);
    for (struct node *node = probes->nodes; node < probes->nodes + probes->count; node++)
        if (node->state == LOST || (node->state == FAILED && has_changed))
            take_route(probes, node, has_changed ? 0 : node->route);
    look_soon(probes);
}
