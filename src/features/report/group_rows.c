#include "features/report/group_rows.h"

#include "features/report/job_groups.h"
#include "features/report/job_names.h"

const struct column advice_columns[] = {
    { "kind", COLUMN_TEXT, "a fixed word for the finding" },
    { "advice", COLUMN_TEXT, "the finding, in words" },
    { "directive", COLUMN_TEXT, "the line for the job script" },
    { "group", COLUMN_NUMBER, "the number of its group of like jobs, as in the table of requests" },
    { "jobs", COLUMN_TEXT, "the ids of the jobs that it is about" },
    { 0 },
};

const struct column request_columns[] = {
    { "group", COLUMN_NUMBER, "the number of a group of like jobs, from 1" },
    { "workflow", COLUMN_TEXT, "their name, without what varies between them" },
    { "user", COLUMN_TEXT, "their owner" },
    { "cluster", COLUMN_TEXT, "their cluster, if they were found in a store" },
    { "shortage", COLUMN_TEXT, "out_of_memory or timeout, if that set them apart" },
    { "count", COLUMN_COUNT, "how many they are" },
    { "nodes", COLUMN_COUNT, "the nodes that each had" },
    { "cores_asked", COLUMN_COUNT, "the cores that each had" },
    { "mem_asked_bytes", COLUMN_BYTES, "the memory that each had on a node" },
    { "time_asked", COLUMN_DURATION, "their time limit" },
    { "cores", COLUMN_COUNT, "the cores to ask for" },
    { "mem_bytes", COLUMN_BYTES, "the memory to ask for on a node" },
    { "time_limit", COLUMN_DURATION, "the time limit to ask for" },
    { "request", COLUMN_TEXT, "the lines for the job script; none if they would change nothing" },
    { "jobs", COLUMN_TEXT, "their ids" },
    { 0 },
};

static void add_rows_of_group(table_t *table, const GPtrArray *all, size_t group, const char *ids)
{
    for (size_t i = 0; i < all->len; i++) {
        const struct advice *advice = all->pdata[i];
        g_autofree char *some_ids = advice->jobs ? job_names_fold(advice->jobs) : NULL;
        ADD_ROW(table, value_text(advice->kind), value_text(advice->text), value_text(advice->directive),
                value_integer((int64_t)group + 1), value_text(some_ids ? some_ids : ids));
    }
}

void add_advice_rows(table_t *table, const GPtrArray *advice, const char *job_id)
{
    add_rows_of_group(table, advice, 0, job_id);
}

void add_group_advice_rows(table_t *table, const GPtrArray *groups)
{
    for (size_t i = 0; i < groups->len; i++) {
        const struct job_group *group = groups->pdata[i];
        g_autofree char *ids = job_names_fold(group->like.jobs);
        add_rows_of_group(table, group->advice, i, ids);
    }
}

void add_request_rows(table_t *table, const GPtrArray *groups)
{
    for (size_t i = 0; i < groups->len; i++) {
        const struct job_group *group = groups->pdata[i];
        const struct job *job = group->like.largest;
        const struct next_request request = job_group_request(group);
        g_autofree char *lines = request.lines, *ids = job_names_fold(group->like.jobs);
        ADD_ROW(table, value_integer((int64_t)i + 1), value_text(group->workflow), value_text(job->user),
                value_text(job->cluster), value_text(shortage_kind(shortage_of(job))),
                value_quantity(job_names_count(group->like.jobs)), value_quantity(job->nodes),
                value_quantity(job->cores), value_quantity(job_mem_on_node(job)),
                value_quantity(job->limit_ms), value_quantity(request.cores),
                value_quantity(request.node_bytes), value_quantity(request.limit_ms), value_text(lines),
                value_text(ids));
    }
}
