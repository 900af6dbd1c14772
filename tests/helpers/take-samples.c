/*
 * Usage: take-samples STORE
 * Stands in for agents and their server, so that tests can have days of samples at once. Each line of
 * standard input is a node's samples in JSON: cluster, host, time_ms, interval_ms, and jobs, which are
 * samples as a recording has them with scheduler, id, uid and user added. With `heard`, in seconds, the node
 * also gets an agent that was last heard then.
 */
#include "features/samples/node_samples.h"
#include "store/agents.h"
#include "store/store.h"

#include <stdio.h>

static const char *text_at(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_at(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void note_agent(store_t *store, const struct node_samples *node, int64_t heard)
{
    struct agent agent;

    agents_find(store, node->cluster, node->host, &agent);
    agent.version = "test";
    agent.seen = heard;
    agent.collected = node->time_ms / 1000;
    agent.interval_ms = node->interval_ms;
    agents_save(store, &agent);
}

static bool take(store_t *store, const json_t *line, GError **error)
{
    const json_t *listed = json_object_get(line, "jobs");
    g_autoptr(GPtrArray) samples = g_ptr_array_new_with_free_func(sample_shape.free);
    g_autofree struct job_sample *jobs = g_new(struct job_sample, json_array_size(listed));

    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *job = json_array_get(listed, i);
        g_ptr_array_add(samples, shape_from_json(&sample_shape, job));
        jobs[i] = (struct job_sample){
            .scheduler = text_at(job, "scheduler"),
            .job_id = text_at(job, "id"),
            .uid = number_at(job, "uid"),
            .sample = samples->pdata[i],
            .user = text_at(job, "user"),
        };
    }
    const struct node_samples node = {
        .cluster = text_at(line, "cluster"),
        .host = text_at(line, "host"),
        .time_ms = number_at(line, "time_ms"),
        .interval_ms = number_at(line, "interval_ms"),
        .jobs = jobs,
        .job_count = samples->len,
    };
    if (number_at(line, "heard"))
        note_agent(store, &node, number_at(line, "heard"));
    return node_samples_take(&(struct request){ .store = store }, &node, error);
}

int main(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(store_t) store = argc == 2 ? store_open(argv[1], true, &error) : NULL;
    bool is_done = store != NULL;

    if (store)
        store_begin(store, BEGIN_WRITE);
    for (json_t *line; is_done && (line = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)); json_decref(line))
        is_done = take(store, line, &error);
    if (is_done && store_commit(store, &error))
        return 0;
    fprintf(stderr, "%s\n", error ? error->message : "name a store");
    return 1;
}
