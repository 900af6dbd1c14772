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
#define FAREWELL_MS 2000

enum node_state { WAITING, CONNECTING, CONNECTED, LOST, FAILED, DONE };

struct node {
    const struct allocation *allocation;
    enum node_state state;
    enum route route;
    link_t *link;
    int64_t started_ms, deadline_ms;
    struct sample *sample;
    int64_t sample_ms;
    char *problems[2]; /* of the last step, and of the last other route */
};

struct fleet {
    struct event_base *base;
    struct mission mission;
    struct job *job;
    struct node *nodes;
    size_t count;
    GHashTable *links; /* each to a table of its nodes by name, which is empty once it is closed */
    struct event *timer;
    void (*settled)(void *);
    void *data;
    int64_t progress_ms, beat_ms, retry_ms, retry_pause_ms;
};

static int64_t clock_ms(void)
{
    return g_get_monotonic_time() / 1000;
}

static int64_t stale_after_ms(const fleet_t *fleet)
{
    return 2 * fleet->mission.interval_ms + 4000;
}

static void take_route(fleet_t *fleet, struct node *node, enum route first)
{
    node->route = route_from(first, &fleet->mission, node->allocation);
    node->state = node->route == ROUTE_NONE ? FAILED : WAITING;
    if (node->state == FAILED && !fleet->retry_ms)
        fleet->retry_ms = clock_ms() + fleet->retry_pause_ms;
}

static void leave_link(fleet_t *fleet, struct node *node)
{
    GHashTable *served = node->link ? g_hash_table_lookup(fleet->links, node->link) : NULL;

    if (served && g_hash_table_remove(served, node->allocation->node) && g_hash_table_size(served) == 0)
        link_close(node->link, !route_is_step(node->route));
    node->link = NULL;
}

static void give_up_route(fleet_t *fleet, struct node *node, const char *why)
{
    bool had_answered = node->sample && node->sample_ms >= node->started_ms;
    bool is_proven = had_answered && node->sample_ms - node->started_ms > PROVEN_MS;

    set_text(&node->problems[!route_is_step(node->route)], why);
    leave_link(fleet, node);
    take_route(fleet, node, is_proven ? node->route : node->route + 1);
    if (had_answered)
        node->state = LOST;
}

static void look_soon(fleet_t *fleet)
{
    event_active(fleet->timer, EV_TIMEOUT, 0);
}

static void on_heard(link_t *link, struct wire_message message, void *data)
{
    fleet_t *fleet = data;
    struct node *node = g_hash_table_lookup(g_hash_table_lookup(fleet->links, link), message.node);

    if (!node) {
        sample_free(message.sample);
        return;
    }
    if (message.kind == WIRE_GOODBYE) {
        give_up_route(fleet, node, "its probe has stopped");
        return;
    }
    if (!node->sample)
        fleet->progress_ms = clock_ms();
    node->state = CONNECTED;
    node->deadline_ms = clock_ms() + stale_after_ms(fleet) + STRAGGLER_MS;
    if (message.sample) {
        sample_free(node->sample);
        node->sample = message.sample;
        node->sample_ms = clock_ms();
        set_text(&node->sample->route, route_name(node->route));
    }
    if (message.sample && fleet->mission.once) {
        leave_link(fleet, node);
        node->state = DONE;
    }
    if (fleet->settled)
        look_soon(fleet);
}

static void on_ended(link_t *link, void *data)
{
    fleet_t *fleet = data;

    for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++)
        if (node->link == link)
            give_up_route(fleet, node, link_complaint(link) ? link_complaint(link) : "its probe has stopped");
    look_soon(fleet);
}

/* The waiting nodes from `first` on that can share its command. */
static GPtrArray *party_of(const fleet_t *fleet, struct node *first)
{
    GPtrArray *party = g_ptr_array_new();

    g_ptr_array_add(party, first);
    for (struct node *node = first + 1; first->route == ROUTE_STEP && node < fleet->nodes + fleet->count;
         node++)
        if (node->state == WAITING && node->route == ROUTE_STEP &&
            route_can_share(first->allocation, node->allocation))
            g_ptr_array_add(party, node);
    if (first->route == ROUTE_STEP && party->len == 1)
        first->route = ROUTE_NODE_STEP;
    return party;
}

static void launch(fleet_t *fleet, struct node *first)
{
    g_autoptr(GPtrArray) party = party_of(fleet, first);
    g_autoptr(GPtrArray) allocations = g_ptr_array_new();
    g_autoptr(GError) error = NULL;

    for (size_t i = 0; i < party->len; i++)
        g_ptr_array_add(allocations, (void *)((struct node *)party->pdata[i])->allocation);
    g_auto(GStrv) argv = route_command(first->route, &fleet->mission, allocations);
    link_t *link = link_start(fleet->base, argv, (struct link_listener){ on_heard, on_ended, fleet }, &error);
    int64_t timeout_ms = route_is_step(first->route) ? STEP_TIMEOUT_MS + 20 * party->len : OTHER_TIMEOUT_MS;

    if (link)
        g_hash_table_insert(fleet->links, link, g_hash_table_new(g_str_hash, g_str_equal));
    for (size_t i = 0; i < party->len; i++) {
        struct node *node = party->pdata[i];
        node->link = link;
        node->state = CONNECTING;
        node->started_ms = clock_ms();
        node->deadline_ms = node->started_ms + timeout_ms;
        if (link)
            g_hash_table_insert(g_hash_table_lookup(fleet->links, link), node->allocation->node, node);
        else
            give_up_route(fleet, node, error->message);
    }
}

static void expire_silent(fleet_t *fleet, int64_t now_ms)
{
    bool is_retry_time = fleet->retry_ms && now_ms >= fleet->retry_ms && !fleet->mission.once;

    /* Rarely, since each try can use up one of the job's step numbers. */
    if (is_retry_time) {
        fleet->retry_ms = 0;
        fleet->retry_pause_ms = MIN(2 * fleet->retry_pause_ms, LONGEST_RETRY_MS);
    }
    for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
        if (node->state == FAILED && is_retry_time) {
            take_route(fleet, node, 0);
        } else if (node->link && now_ms > node->deadline_ms) {
            g_autofree char *why = g_strdup_printf("no answer by %s", route_name(node->route));
            give_up_route(fleet, node, why);
        }
    }
}

static void launch_waiting(fleet_t *fleet)
{
    size_t connecting = 0;

    for (const struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++)
        connecting += node->state == CONNECTING && node->route != ROUTE_STEP;
    for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
        if (node->state == WAITING && connecting < MAX_CONNECTING) {
            launch(fleet, node);
            connecting++;
        }
    }
}

static bool has_settled(const fleet_t *fleet, int64_t now_ms)
{
    size_t answered = 0, failed = 0, waiting = 0;

    for (const struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
        answered += node->sample != NULL;
        failed += !node->sample && node->state == FAILED;
        waiting += node->state == WAITING;
    }
    return answered + failed == fleet->count ||
           (answered && !waiting && now_ms - fleet->progress_ms > STRAGGLER_MS);
}

static gboolean has_exited(void *link, G_GNUC_UNUSED void *nodes, G_GNUC_UNUSED void *data)
{
    return link_has_exited(link);
}

static void beat(void *link, G_GNUC_UNUSED void *nodes, G_GNUC_UNUSED void *data)
{
    link_beat(link);
}

static void on_timer(G_GNUC_UNUSED evutil_socket_t file, G_GNUC_UNUSED short what, void *data)
{
    fleet_t *fleet = data;
    int64_t now_ms = clock_ms();

    g_hash_table_foreach_remove(fleet->links, has_exited, NULL);
    if (now_ms - fleet->beat_ms > WIRE_BEAT_MS) {
        g_hash_table_foreach(fleet->links, beat, NULL);
        fleet->beat_ms = now_ms;
    }
    expire_silent(fleet, now_ms);
    launch_waiting(fleet);
    evtimer_add(fleet->timer, (&(struct timeval){ .tv_usec = fleet->settled ? 100000 : 500000 }));
    if (fleet->settled && has_settled(fleet, now_ms)) {
        void (*settled)(void *) = fleet->settled;
        fleet->settled = NULL;
        settled(fleet->data);
    }
}

/* Each node that is reached by itself takes three descriptors. */
static void allow_many_files(void)
{
    struct rlimit limit;

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = MAX(limit.rlim_cur, MIN(limit.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

fleet_t *fleet_start(struct event_base *base, const struct mission *mission, void (*settled)(void *),
                     void *data)
{
    fleet_t *fleet = g_new(fleet_t, 1);
    struct job *job = shape_copy(&job_shape, mission->job);

    *fleet = (fleet_t){
        base,
        *mission,
        job,
        g_new0(struct node, job->allocations->len),
        job->allocations->len,
        g_hash_table_new_full(NULL, NULL, (GDestroyNotify)link_free, (GDestroyNotify)g_hash_table_unref),
        evtimer_new(base, on_timer, fleet),
        settled,
        data,
        .retry_pause_ms = FIRST_RETRY_MS,
    };
    fleet->mission.job = job;
    allow_many_files();
    for (size_t i = 0; i < fleet->count; i++) {
        fleet->nodes[i].allocation = job_allocation(job, i);
        take_route(fleet, &fleet->nodes[i], 0);
    }
    look_soon(fleet);
    return fleet;
}

void fleet_stop(fleet_t *fleet)
{
    if (!fleet)
        return;
    for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
        leave_link(fleet, node);
        sample_free(node->sample);
        g_free(node->problems[0]);
        g_free(node->problems[1]);
    }
    for (int64_t deadline_ms = clock_ms() + FAREWELL_MS; clock_ms() < deadline_ms; g_usleep(5000)) {
        g_hash_table_foreach_remove(fleet->links, has_exited, NULL);
        if (g_hash_table_size(fleet->links) == 0)
            break;
    }
    g_hash_table_unref(fleet->links);
    event_free(fleet->timer);
    job_free(fleet->job);
    g_free(fleet->nodes);
    g_free(fleet);
}

static char *problem_of(const struct node *node, int64_t now_ms)
{
    const char *step = node->problems[0], *other = node->problems[1];

    if (step && other && !g_str_equal(step, other))
        return g_strconcat(step, "; ", other, NULL);
    if (node->sample && node->link)
        return g_strdup_printf("no answer for %" PRId64 " s", (now_ms - node->sample_ms) / 1000);
    if (step || other)
        return g_strdup(step ? step : other);
    return g_strdup(node->state == FAILED ? "its name is not safe to hand to ssh" : "no answer yet");
}

struct frame *fleet_frame(const fleet_t *fleet)
{
    struct frame *frame = shape_new(&frame_shape);
    int64_t now_ms = clock_ms();

    frame->time_ms = g_get_real_time() / 1000;
    for (const struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++) {
        bool is_fresh =
            node->sample && (node->state == DONE || now_ms - node->sample_ms <= stale_after_ms(fleet));
        struct sample *sample = is_fresh ? shape_copy(&sample_shape, node->sample) : shape_new(&sample_shape);
        if (!is_fresh)
            sample->problem = problem_of(node, now_ms);
        g_ptr_array_add(frame->samples, sample);
    }
    return frame;
}

bool fleet_has_losses(const fleet_t *fleet)
{
    for (size_t i = 0; i < fleet->count; i++)
        if (fleet->nodes[i].state == LOST)
            return true;
    return false;
}

void fleet_carry_on(fleet_t *fleet, const char *state)
{
    bool has_changed = !job_is(fleet->job, state);

    set_text(&fleet->job->state, state);
    for (struct node *node = fleet->nodes; node < fleet->nodes + fleet->count; node++)
        if (node->state == LOST || (node->state == FAILED && has_changed))
            take_route(fleet, node, has_changed ? 0 : node->route);
    look_soon(fleet);
}
