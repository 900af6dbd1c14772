#include "schedulers/slurm/prolog.h"

#include "schedulers/slurm/holds.h"
#include "schedulers/slurm/output.h"
#include "schedulers/slurm/values.h"

#include <inttypes.h>
#include <string.h>

enum cell { RAW_ID, BATCH_FLAG, REQUEUE, START, LIMIT, PARTITION, QOS, TRES, ADMIN_COMMENT, CELLS };

static const char *const fields[CELLS] = {
    "JobID",     "BatchFlag", "Requeue",    "StartTime",     "TimeLimit",
    "Partition", "QOS",       "tres-alloc", "admin_comment",
};

/* Returns a variable, or NULL if it is not set. Slurm prints what is unset as C does, even in these. */
static const char *variable(const char *name)
{
    const char *value = g_getenv(name);

    return value ? text_or_none(value, "(null)") : NULL;
}

/*
 * Fills in the job's cells, and returns the text that they point into, which the caller frees. This is not
 * `scontrol show job`, where a job's name or comment can pass for any other field.
 */
static char *look_up(const char *raw_id, char **cells, GError **error)
{
    g_autofree char *separator = slurm_secret_separator();
    g_autoptr(GString) format = g_string_new("--Format");

    for (size_t i = 0; i < CELLS; i++)
        g_string_append_printf(format, "%c%s:%s", i ? ',' : '=', fields[i], separator);
    const char *argv[] = { "squeue", "--noheader", "--all",     "--noconvert", "--states=all",
                           "--jobs", raw_id,       format->str, NULL };
    g_autofree char *text = utc_tool_ask(argv, error);
    if (!text)
        return NULL;
    /* An array's own id lists all of its tasks. */
    for (char *rest = text; slurm_next_row(&rest, separator, cells, CELLS);)
        if (g_str_equal(g_strchug(cells[RAW_ID]), raw_id))
            return g_steal_pointer(&text);
    g_set_error(error, COREHOUR_ERROR, ERROR_FAILED, "squeue does not show job %s", raw_id);
    return NULL;
}

/* Returns the job's id as sacct shows it. The caller frees it. */
static char *job_name(void)
{
    if (variable("SLURM_ARRAY_JOB_ID"))
        return g_strconcat(variable("SLURM_ARRAY_JOB_ID"), "_", variable("SLURM_ARRAY_TASK_ID"), NULL);
    if (variable("SLURM_HET_JOB_ID"))
        return g_strconcat(variable("SLURM_HET_JOB_ID"), "+", variable("SLURM_HET_JOB_OFFSET"), NULL);
    return g_strdup(variable("SLURM_JOB_ID"));
}

static const char *project_of_job(const config_t *config, const char *cluster)
{
    if (g_strcmp0(config_get_for_cluster(config, cluster, "project_from"), "wckey") != 0)
        return variable("SLURM_JOB_ACCOUNT");
    const char *wckey = variable("SLURM_WCKEY");
    /* Slurm marks a wckey that it filled in with a star. */
    return wckey ? wckey + strspn(wckey, "*") : NULL;
}

static void set_text(params_t *params, const char *name, const char *text)
{
    if (text && *text)
        params_set(params, name, text);
}

/* The list has only what Slurm tracks. So has the job's record, and thus the hold is what the charge will be.
 */
static void set_size(params_t *params, const struct tres *tres, int64_t limit)
{
    g_autoptr(GString) resources = g_string_new(NULL);

    resources_append(resources, &tres->named);
    params_set(params, "resources", resources->str);
    params_set_number(params, "cores", tres->cores);
    if (is_known(tres->nodes))
        params_set_number(params, "nodes", tres->nodes);
    if (is_known(tres->gpus))
        params_set_number(params, "gpus", tres->gpus);
    if (tres->memory > 0) {
        g_autofree char *memory = g_strdup_printf("%" PRId64 "K", tres->memory / KIB);
        params_set(params, "mem", memory);
    }
    if (limit > 0) {
        int64_t seconds = limit / 1000;
        g_autofree char *time = g_strdup_printf("%" PRId64 ":%02" PRId64 ":%02" PRId64, seconds / HOUR,
                                                seconds % HOUR / MINUTE, seconds % MINUTE);
        params_set(params, "time", time);
    }
}

bool slurm_prolog_describe(const config_t *config, params_t *params, GError **error)
{
    char *cells[CELLS];
    g_autofree char *text = look_up(variable("SLURM_JOB_ID"), cells, error);
    g_autofree char *name = job_name();
    const char *cluster = variable("SLURM_CLUSTER_NAME");
    int64_t limit = UNKNOWN;
    struct tres tres;

    if (!text)
        return false;
    if (!slurm_parse_tres(cells[TRES], MIB, &tres) || !is_known(tres.cores))
        return fail(error, ERROR_FAILED, "squeue gave \"%.60s\" for the job's resources", cells[TRES]);
    slurm_parse_limit(cells[LIMIT], &limit);
    set_size(params, &tres, limit);
    set_text(params, "job", name);
    set_text(params, "cluster", cluster);
    set_text(params, "start", cells[START]);
    set_text(params, "project", project_of_job(config, cluster ? cluster : ""));
    set_text(params, "user", variable("SLURM_JOB_USER"));
    set_text(params, "group", variable("SLURM_JOB_GROUP"));
    set_text(params, "nodelist", variable("SLURM_JOB_NODELIST"));
    /* Of a job that lists several, squeue now shows the ones that Slurm has chosen. */
    set_text(params, "partition", cells[PARTITION]);
    set_text(params, "qos", text_or_none(cells[QOS], "(null)"));
    return true;
}

bool slurm_prolog_make_wait(const char *reason, bool *is_interactive, GError **error)
{
    /* Only the first component of a heterogeneous job says that it is a batch job, and it leads the rest. */
    const char *leader = variable("SLURM_HET_JOB_ID");
    g_autofree char *job = leader ? g_strdup(leader) : job_name();
    char *cells[CELLS];
    g_autofree char *text = look_up(leader ? leader : variable("SLURM_JOB_ID"), cells, error);

    *is_interactive = text && g_str_equal(cells[BATCH_FLAG], "0");
    if (!text)
        return false;
    if (*is_interactive)
        return true;
    g_autofree char *id = g_strconcat("JobId=", job, NULL);
    g_autofree char *comment = slurm_hold_comment(reason, cells[ADMIN_COMMENT]);
    g_autofree char *mark = g_strconcat("AdminComment=", comment, NULL);
    /*
     * `sync` knows the job by the mark, which therefore goes on before the hold. --no-requeue is about
     * running twice, and this job has not run. A scrontab job refuses every update, and so could never be
     * released from a hold. It is only requeued, and Slurm tries it again by itself.
     */
    if (!utc_tool_tell((const char *[]){ "scontrol", "update", id, "Requeue=1", mark, NULL }, NULL))
        return utc_tool_tell((const char *[]){ "scontrol", "requeue", job, NULL }, error);
    bool is_requeued = utc_tool_tell((const char *[]){ "scontrol", "requeuehold", job, NULL }, error);
    g_autofree char *as_it_was = g_strconcat("Requeue=", cells[REQUEUE], NULL);
    if (!is_requeued) {
        g_free(utc_tool_ask((const char *[]){ "scontrol", "update", id, as_it_was, NULL }, NULL));
        return false;
    }
    /* requeuehold's hold is the owner's, and this makes it an administrator's, like those of `sync`. */
    return utc_tool_tell((const char *[]){ "scontrol", "update", id, as_it_was, mark, "Priority=0", NULL },
                         error);
}

bool slurm_prolog_cancel(const char *reason, GError **error)
{
    const char *job = variable("SLURM_HET_JOB_ID") ? variable("SLURM_HET_JOB_ID") : variable("SLURM_JOB_ID");
    g_autofree char *id = g_strconcat("JobId=", job, NULL);
    g_autofree char *comment = slurm_hold_comment(reason, "");
    g_autofree char *mark = g_strconcat("AdminComment=", comment, NULL);

    /* The cap holds whether or not the reason can be given. */
    g_free(utc_tool_ask((const char *[]){ "scontrol", "update", id, mark, NULL }, NULL));
    g_free(utc_tool_ask((const char *[]){ "scontrol", "notify", job, comment, NULL }, NULL));
    return utc_tool_tell((const char *[]){ "scancel", job, NULL }, error);
}

bool slurm_prolog_try_commands(GError **error)
{
    return utc_tool_tell((const char *[]){ "squeue", "--noheader", "--me", NULL }, error) &&
           utc_tool_tell((const char *[]){ "scontrol", "show", "config", NULL }, error);
}
