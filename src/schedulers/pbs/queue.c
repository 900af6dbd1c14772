#include "schedulers/pbs/queue.h"

#include "base/hostlist.h"
#include "logs/reading.h"
#include "model/job_id.h"
#include "schedulers/answers.h"
#include "schedulers/pbs/attributes.h"
#include "schedulers/pbs/size.h"
#include "schedulers/tool.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#define PBS_RESOURCE "corehour_order"

static const char *request_part(GHashTable *attributes, const char *name, int number)
{
    g_autofree char *whole_name = g_strdup_printf("req_information.%s.%d", name, number);

    return attribute(attributes, whole_name);
}

/* Torque 6 keeps each `-L tasks=2:lprocs=4` apart from Resource_List. */
static int64_t count_task_cores(GHashTable *attributes)
{
    int64_t total = UNKNOWN;
    const char *tasks;

    for (int number = 0; (tasks = request_part(attributes, "task_count", number)); number++) {
        int64_t each = count_or_unknown(request_part(attributes, "lprocs", number)); /* or "all" */
        total = quantity_plus(total, quantity_times(count_or_unknown(tasks), MAX(each, 1)));
    }
    return total;
}

static void read_sizes(GHashTable *attributes, struct run *run)
{
    __attribute__((cleanup(host_names_clear))) struct host_names hosts;
    const char *values[PBS_KEY_COUNT];

    for (size_t key = 0; key < PBS_KEY_COUNT; key++)
        values[key] = attribute(attributes, pbs_keys[key]);
    /* A job that waits again still shows where it last ran. */
    if (run->state == STATE_PENDING)
        values[PBS_HOSTS] = values[PBS_VNODES] = values[PBS_GPU_HOSTS] = NULL;
    host_names_init(&hosts);
    pbs_read_size(values, &hosts, run);
    if (!is_known(run->cores))
        run->cores = count_task_cores(attributes);
    run->limit = duration_or_unknown(values[PBS_LIMIT]);
}

/* Reads 6.server, 6[3].server or the parent 6[].server. Returns its length without the server, or 0. */
static size_t parse_id(const char *id, struct run *run)
{
    const char *rest = id;

    if (!scan_count(&rest, &run->job))
        return 0;
    if (scan_char(&rest, '[')) {
        scan_count(&rest, &run->task);
        if (!scan_char(&rest, ']'))
            return 0;
    }
    return (size_t)(rest - id);
}

/* B is an array that has begun. An exiting job's record is written only once its files have been copied. */
static int64_t state_of(const char *letter)
{
    if (!letter || !*letter)
        return UNKNOWN;
    if (strchr("QHWB", *letter))
        return STATE_PENDING;
    if (strchr("RE", *letter))
        return STATE_RUNNING;
    return strchr("SU", *letter) ? STATE_SUSPENDED : UNKNOWN;
}

/* Makes the run stand for an array's waiting subjobs. Returns their range, or NULL if there are none. */
static char *take_range(GHashTable *attributes, struct run *run)
{
    const char *remaining = attribute(attributes, "array_indices_remaining");
    const char *at_once = attribute(attributes, "max_run_subjobs");

    if (!remaining || ranges_count(remaining) <= 0)
        return NULL;
    char *range =
        count_or_unknown(at_once) > 0 ? g_strconcat(remaining, "%", at_once, NULL) : g_strdup(remaining);
    run->id_form = ID_RANGE;
    run->task = ranges_nth(range, 0);
    run->range = range;
    return range;
}

static void add_job(const char *id, GHashTable *attributes, struct queued *job, snapshot_t *snapshot)
{
    const char *state = attribute(attributes, "job_state"), *owner = attribute(attributes, "Job_Owner");
    const char *holds = attribute(attributes, "Hold_Types");
    g_autofree char *user = owner ? g_strndup(owner, strcspn(owner, "@")) : NULL;
    struct run *run = &job->run;
    bool is_parent = strstr(id, "[]");
    g_autofree char *range = is_parent ? take_range(attributes, run) : NULL;

    if (!is_known(run->state) || (is_parent && !range))
        return;
    run->scheduler = SCHEDULER_PBS;
    run->submit = utc_time_or_unknown(attribute(attributes, "ctime"), PBS_TIME_FORMAT);
    run->start = utc_time_or_unknown(either_attribute(attributes, "stime", "start_time"), PBS_TIME_FORMAT);
    run->elapsed = duration_or_unknown(attribute(attributes, "resources_used.walltime"));
    run->name = attribute(attributes, "Job_Name");
    run->user = attribute(attributes, "euser") ? attribute(attributes, "euser") : user;
    run->group = attribute(attributes, "egroup");
    run->partition = attribute(attributes, "queue");
    run->account = text_or_none(attribute(attributes, "Account_Name"), NULL);
    run->project = text_or_none(attribute(attributes, "project"), "_pbs_project_default");
    if (*state == 'W')
        run->blocker = "a later start time";
    else if (*state == 'H')
        run->blocker = attribute(attributes, "depend") ? "a dependency" : "a hold";
    read_sizes(attributes, run);
    job->handle = id;
    job->is_held = holds && strchr(holds, 'o');
    snapshot_add(snapshot, job);
}

/* Returns a table from each id, such as 6, 6[] or 6[3], to the number of texts that begin with it. */
static GHashTable *count_ids(char **texts)
{
    GHashTable *counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct run run;

    for (; *texts; texts++) {
        char *id = g_strndup(*texts, parse_id(*texts, &run));
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, id));
        g_hash_table_insert(counts, id, GSIZE_TO_POINTER(count + 1));
    }
    return counts;
}

/* OpenPBS cannot hold or alter one subjob, so the parent stands for the waiting. Torque lists no parents. */
static bool is_left_to_parent(const struct run *run, GHashTable *listed)
{
    g_autofree char *parent = g_strdup_printf("%" PRId64 "[]", run->job);

    return run->state == STATE_PENDING && is_known(run->task) && g_hash_table_contains(listed, parent);
}

/*
 * `qstat -f` does not escape line breaks, so a user's text can imitate a whole job there. The short listing
 * has no such text, and only a job that it has too, and that is described just once, is believed.
 */
bool pbs_read_queue(G_GNUC_UNUSED const struct history_request *request, snapshot_t *snapshot, GError **error)
{
    g_autofree char *listing = utc_tool_ask((const char *[]){ "qstat", "-t", NULL }, error);

    if (!listing)
        return false;
    g_autofree char *full = utc_tool_ask((const char *[]){ "qstat", "-f", "-t", NULL }, error);
    if (!full)
        return false;
    snapshot->taken = time(NULL);
    const char *first = g_str_has_prefix(full, "Job Id: ") ? full + strlen("Job Id: ") : full;
    g_auto(GStrv) rows = g_strsplit(listing, "\n", -1), records = g_strsplit(first, "\nJob Id: ", -1);
    g_autoptr(GHashTable) listed = count_ids(rows), described = count_ids(records);
    for (char **record = records; *record; record++) {
        struct queued job = { 0 };
        run_init(&job.run);
        g_autofree char *id = g_strndup(*record, parse_id(*record, &job.run));
        if (!*id || !g_hash_table_contains(listed, id) ||
            GPOINTER_TO_SIZE(g_hash_table_lookup(described, id)) > 1)
            continue;
        g_auto(GStrv) lines = pbs_lines(*record);
        g_autoptr(GHashTable) attributes = pbs_attributes(lines + 1);
        job.run.state = state_of(attribute(attributes, "job_state"));
        if (is_plain_word(lines[0]) && !is_left_to_parent(&job.run, listed))
            add_job(lines[0], attributes, &job, snapshot);
    }
    return true;
}

static void add_node(const char *record, GHashTable *hosts, struct capacity *capacity)
{
    g_auto(GStrv) lines = pbs_lines(record + strspn(record, "\n"));
    g_autoptr(GHashTable) attributes = pbs_attributes(lines);
    int64_t cores = count_or_unknown(either_attribute(attributes, "resources_available.ncpus", "np"));
    const char *host = attribute(attributes, "resources_available.host");

    capacity->gpus +=
        MAX(count_or_unknown(either_attribute(attributes, "resources_available.ngpus", "gpus")), 0);
    if (cores <= 0)
        return;
    capacity->cores = quantity_plus(capacity->cores, cores);
    /* A host may be split into several vnodes. */
    g_hash_table_add(hosts, g_strdup(host ? host : lines[0]));
    capacity->nodes = g_hash_table_size(hosts);
}

bool pbs_read_capacity(G_GNUC_UNUSED const struct history_request *request, G_GNUC_UNUSED int64_t since,
                       GArray *capacities, GError **error)
{
    g_autofree char *answer = utc_tool_ask((const char *[]){ "pbsnodes", "-a", NULL }, error);
    g_autoptr(GHashTable) hosts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    struct capacity capacity = { .since = time(NULL) };

    if (!answer)
        return false;
    g_auto(GStrv) records = g_strsplit(answer, "\n\n", -1);
    for (char **record = records; *record; record++)
        add_node(*record, hosts, &capacity);
    g_array_append_val(capacities, capacity);
    return true;
}

bool pbs_set_hold(const struct queued *job, const char *reason, GError **error)
{
    return utc_tool_tell((const char *[]){ reason ? "qhold" : "qrls", "-h", "o", job->handle, NULL }, error);
}

/* A subjob cannot be altered, so its parent is. */
static char *pbs_handle(const struct run *run, int64_t task, const char *queued_as)
{
    const char *server = queued_as ? strchrnul(queued_as, '.') : "";

    return g_strdup_printf("%" PRId64 "%s%s", run->job, is_known(task) ? "[]" : "", server);
}

static bool set_pbs(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return priority_control_run("qalter", "-l", PBS_RESOURCE "=", settings, count, error);
}

static bool check_pbs(GPtrArray *warnings, GError **error)
{
    g_autofree char *config = utc_tool_ask((const char *[]){ "qstat", "-B", "-f", NULL }, error);

    if (!config)
        return false;
    g_autofree char *formula = listed_setting(config, "job_sort_formula");
    if (g_strcmp0(formula, PBS_RESOURCE) != 0)
        priority_control_warn(
            warnings,
            "job_sort_formula is %s, which would drown out the order; in qmgr, `create resource " PBS_RESOURCE
            " type=float,flag=r` and `set server job_sort_formula=" PBS_RESOURCE "`",
            formula && *formula ? formula : "not set");
    return true;
}

const struct priority_control pbs_priority_control = {
    .levels = 20000,
    .step = 1,
    .batch = 200,
    .batches_only_equals = true,
    .sets_whole_arrays = true,
    .handle = pbs_handle,
    .set = set_pbs,
    .check = check_pbs,
};

static bool set_maui(const struct priority_control_setting *settings, size_t count, GError **error)
{
    return priority_control_run("setspri", NULL, "", settings, count, error);
}

/* A job with a system priority goes before all that have none, whatever Maui's weights are. */
static bool check_maui(GPtrArray *warnings, G_GNUC_UNUSED GError **error)
{
    if (!tool_exists("setspri"))
        priority_control_warn(warnings,
                              "Maui's setspri is not on the PATH, and Torque alone cannot be given an order");
    return true;
}

const struct priority_control maui_priority_control = {
    .levels = 1000,
    .step = 1,
    .batch = 1,
    .batches_only_equals = true,
    .handle = priority_control_bracketed_handle,
    .set = set_maui,
    .check = check_maui,
};
