#include "features/report/job_fields.h"

#include "features/projects/project_of.h"
#include "features/report/gpu_shares.h"
#include "features/report/selection.h"
#include "model/doubt.h"
#include "model/match.h"
#include "model/run_resources.h"
#include "model/step_overlap.h"
#include "model/tally.h"
#include "schedulers/list.h"
#include "schedulers/slurm/spelling.h"

/* A shell reports a command that a signal ended with this plus the signal's number. */
#define SIGNAL_BASE 128

/* Returns a copy that lasts as long as the line. An empty text is unknown. */
static struct value made_text(const struct job_line *line, const char *text)
{
    return value_text(*text ? g_string_chunk_insert(line->texts, text) : NULL);
}

static struct value id(const struct job_line *line, size_t is_raw)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (line->run->id_form == ID_NONE || (is_raw && !is_known(raw_id_of(line->run))))
        return value_unknown();
    if (is_raw)
        g_string_printf(text, "%" G_GINT64_FORMAT, raw_id_of(line->run));
    else
        run_append_id(text, line->run);
    if (line->item->step)
        g_string_append_printf(text, ".%s", line->item->step);
    return made_text(line, text->str);
}

/* A text of the run or the step, whichever the line is about. */
static struct value own_text(const struct job_line *line, size_t field)
{
    return value_text(line->item->texts[field]);
}

/* As in sacct, a step's line leaves these blank, so that sums by user do not count it. */
static struct value job_text(const struct job_line *line, size_t field)
{
    return value_text(line->item->step ? NULL : line->run->texts[field]);
}

static struct value user(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_text(line->item != line->run ? NULL : user_of(line->run, NULL));
}

static struct value group(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_text(line->item->step ? NULL : group_of(line->run, NULL));
}

static struct value project(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_text(project_of(line->run, line->request->config, line->request->store));
}

/* A step has its run's values, and like `user` and `project`, it shows only the project's. */
static struct value attribute(const struct job_line *line, size_t index)
{
    const struct holders holders = { text_of_value(user(line, 0)), text_of_value(project(line, 0)) };

    return value_text(attribute_field_value(line->request, attribute_field_at(line->attributes, index),
                                            holders, deciding_instant(line->run)));
}

static struct value scheduler(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    const struct scheduler *found = scheduler_of_run(line->run);

    return value_text(found ? found->name : NULL);
}

static struct value state(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_text(run_state_name(line->item));
}

static struct value own_number(const struct job_line *line, size_t field)
{
    return value_quantity(line->item->numbers[field]);
}

static struct value job_number(const struct job_line *line, size_t field)
{
    return value_quantity(line->item->step ? UNKNOWN : line->run->numbers[field]);
}

static struct value instant(const struct job_line *line, size_t field)
{
    return value_quantity(line->item->numbers[field] > NEVER ? line->item->numbers[field] : UNKNOWN);
}

static struct value summed(const struct job_line *line, size_t field)
{
    return value_quantity(run_sum_with_steps(line->item, field));
}

/* A resized job's CPU time is divided among its parts, wherever its steps are listed. */
static struct value cpu_time(const struct job_line *line, size_t field)
{
    const struct run *item = line->item;

    if (!item->step && item->start == NEVER)
        return value_unknown();
    if (item->step || !run_is_part(item))
        return summed(line, field);
    return value_quantity(item->total_cpu);
}

/* The most that the job or any of its steps had. */
static struct value largest(const struct job_line *line, size_t field)
{
    int64_t most = line->item->numbers[field];

    for (size_t i = 0; i < line->item->step_count; i++)
        most = MAX(most, line->item->steps[i].numbers[field]);
    return value_quantity(most);
}

static struct value error_of(const struct run *item)
{
    if (!run_has_ended(item))
        return value_unknown();
    if (is_known(item->server_code))
        return value_integer(-item->server_code);
    /* An exit code comes first, since Slurm shows running out of memory as signal 125, which is none. */
    if (item->exit_code <= 0 && item->signal > 0)
        return value_quantity(quantity_plus(SIGNAL_BASE, item->signal));
    return value_quantity(item->exit_code);
}

/* Where the steps are not shown, a job that says 0 takes the first error of any step. */
static struct value error_code(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    struct value error = error_of(line->item);

    if (!line->is_total)
        return error;
    for (size_t i = 0; i < line->item->step_count; i++) {
        struct value of_step = error_of(&line->item->steps[i]);
        if (of_step.kind == VALUE_INTEGER && of_step.integer != 0 &&
            (error.kind == VALUE_UNKNOWN || error.integer == 0))
            error = of_step;
    }
    return error;
}

static struct value exit_code(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    const struct run *item = line->item;
    char text[48] = "";

    if (is_known(item->server_code) || is_known(item->exit_code))
        g_snprintf(text, sizeof text, "%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT,
                   is_known(item->server_code) ? -item->server_code : item->exit_code, MAX(item->signal, 0));
    return made_text(line, text);
}

static struct value in_units(int64_t milliseconds, size_t unit)
{
    return value_quantity(is_known(milliseconds) ? milliseconds / (int64_t)unit : UNKNOWN);
}

static struct value elapsed(const struct job_line *line, size_t unit)
{
    return in_units(run_time(line->item), unit);
}

static struct value core_time(const struct job_line *line, size_t unit)
{
    return in_units(run_core_time(line->item), unit);
}

static struct value cost(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    struct tally tally = tally_of_run(line->run);
    bool is_priced = run_has_usage(line->run) && (tally.sums[SUM_COST] > 0 || !tally.sums[SUM_CORES_MISSING]);

    /* What `corehour run` measured comes from no scheduler, and is never charged. */
    if (!is_priced || line->run->scheduler == SCHEDULER_NONE || line->item->step)
        return value_unknown();
    return value_quantity(tally.sums[SUM_COST]);
}

static struct value limit(const struct job_line *line, size_t unit)
{
    return in_units(line->item->step ? UNKNOWN : line->run->limit, unit);
}

static struct value waited(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_quantity(line->item->step ? UNKNOWN : quantity_times(run_wait(line->run), 1000));
}

static struct value peak(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return value_quantity(line->item->step ? line->item->peak : line->item->total_peak);
}

static struct value ceiling(const struct job_line *line, size_t argument)
{
    return line->item->step ? peak(line, argument) : value_quantity(run_memory_ceiling(line->item));
}

/* Until a run has ended, its figures leave out the steps that are still going. */
static struct value efficiency(const struct job_line *line, int64_t used, int64_t held)
{
    bool has_run = run_time(line->item) > 0 || run_core_time(line->item) > 0;

    return has_run && run_has_ended(line->item) ? value_ratio(used, held) : value_unknown();
}

static struct value cpu_efficiency(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return efficiency(line, line->item->step ? line->item->cpu : doubt_credible_cpu(line->item),
                      core_time(line, 1).integer);
}

static struct value memory_efficiency(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return efficiency(line, line->item->step ? line->item->peak : doubt_credible_peak(line->item),
                      line->item->memory);
}

static struct value time_efficiency(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return efficiency(line, run_time_against_limit(line->item), limit(line, 1).integer);
}

static struct value gpu_efficiency(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return efficiency(line, line->item->gpus > 0 ? MIN(line->item->gpu_use, MILLION) : UNKNOWN, MILLION);
}

static struct value allocated(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (line->item->start != NEVER && line->item->state != STATE_PENDING)
        slurm_append_tres(text, line->item);
    return made_text(line, text->str);
}

/* Several types come with their counts, in the form that --gpus takes: a100=2,h100=1. */
static struct value gpu_type(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    if (line->item->gpus <= 0)
        return value_unknown();
    if (!has_gpu_mix(line->item))
        return value_text(gpu_type_of(line->item));

    g_autoptr(GString) text = g_string_new(NULL);
    struct resources held;
    run_get_resources(line->item, &held);
    resources_separate(&held);
    for (const struct resource *each = held.items; each < held.items + held.count; each++) {
        const char *type = gpu_type_of_resource(each->name);
        if (!type)
            continue;
        g_string_append_printf(text, "%s%s=", text->len ? "," : "", type);
        resource_append_amount(text, each->amount);
    }
    return made_text(line, text->str);
}

static struct value other_resources(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    return line->item->resources ? made_text(line, line->item->resources) : value_unknown();
}

static struct value rounded_energy(const struct job_line *line, G_GNUC_UNUSED size_t argument)
{
    g_autoptr(GString) text = g_string_new(NULL);

    if (is_known(line->item->energy))
        slurm_append_energy(text, line->item->energy);
    return made_text(line, text->str);
}

/* These give the index of a run's number or text, as an argument for a field's function. */
#define N(field) NUMBER_INDEX(field)
#define T(field) TEXT_INDEX(field)

/* clang-format off */
const struct job_field job_fields[] = {
    { { "jobstep", COLUMN_TEXT, "the job's id, or job.step" }, "JobID job", id, false },
    { { "jobidraw", COLUMN_TEXT, "the id that Slurm gave an array task" }, "", id, true },
    { { "jobname", COLUMN_TEXT, "the name of the job or step" }, "name", own_text, T(name) },
    { { "cluster", COLUMN_TEXT, "the cluster's name" }, "", own_text, T(cluster) },
    { { "user", COLUMN_TEXT, "who submitted it" }, "", user },
    { { "uid", COLUMN_NUMBER, "the user's number" }, "", job_number, N(uid) },
    { { "group", COLUMN_TEXT, "its Unix group" }, "", group },
    { { "gid", COLUMN_NUMBER, "the group's number" }, "", job_number, N(gid) },
    { { "project", COLUMN_TEXT, "whom it is billed to" }, "", project },
    { { "account", COLUMN_TEXT, "the scheduler's account" }, "", own_text, T(account) },
    { { "wckey", COLUMN_TEXT, "Slurm's workload characterization key" }, "", job_text, T(wckey) },
    { { "partition", COLUMN_TEXT, "the partition or queue" }, "queue", job_text, T(partition) },
    { { "qos", COLUMN_TEXT, "the quality of service" }, "", job_text, T(qos) },
    { { "reservation", COLUMN_TEXT, "the reservation that it ran in" }, "", job_text, T(reservation) },
    { { "status", COLUMN_TEXT, "COMPLETED, FAILED and so on" }, "State", state },
    { { "error", COLUMN_NUMBER,
        "the exit code, or 128 plus the signal; with --total the first that is not 0" },
      "", error_code },
    { { "exitcode", COLUMN_TEXT, "code:signal" }, "", exit_code },
    { { "submit", COLUMN_TIME, "when it was submitted" }, "submitted", instant, N(submit) },
    { { "eligible", COLUMN_TIME, "when it was free to start" }, "", instant, N(eligible) },
    { { "start", COLUMN_TIME, "when it started" }, "", instant, N(start) },
    { { "end", COLUMN_TIME, "when it ended" }, "finished", instant, N(end) },
    { { "wait", COLUMN_DURATION, "from submission to start" }, "", waited },
    { { "elapsed", COLUMN_DURATION, "run time" }, "", elapsed, 1 },
    { { "elapsedraw", COLUMN_NUMBER, "run time in whole seconds" }, "", elapsed, 1000 },
    { { "suspended", COLUMN_DURATION, "time spent suspended" }, "", own_number, N(suspended) },
    { { "timelimit", COLUMN_DURATION, "the time asked for" }, "", limit, 1 },
    { { "timelimitraw", COLUMN_NUMBER, "the same in minutes" }, "", limit, MINUTE * 1000 },
    { { "ncpus", COLUMN_COUNT, "cores allocated, or asked for if it has not started" },
      "AllocCPUS cores", own_number, N(cores) },
    { { "nnodes", COLUMN_COUNT, "nodes" }, "AllocNodes nodes", own_number, N(nodes) },
    { { "gpus", COLUMN_COUNT, "GPUs" }, "", own_number, N(gpus) },
    { { "mem", COLUMN_BYTES, "memory allocated, in all" }, "ReqMem", own_number, N(memory) },
    { { "alloctres", COLUMN_TEXT, "all that it was given, as Slurm writes it" }, "", allocated },
    { { "nodelist", COLUMN_TEXT, "where it ran" }, "", own_text, T(hosts) },
    { { "nprocs", COLUMN_COUNT, "tasks; for a job, summed over its steps" }, "NTasks", summed, N(tasks) },
    { { "cputime", COLUMN_DURATION, "cores times run time" }, "", core_time, 1 },
    { { "core_seconds", COLUMN_THOUSANDTHS, "the same in seconds" }, "CPUTimeRAW", core_time, 1 },
    { { "cpu", COLUMN_DURATION, "CPU time used: user plus system" }, "TotalCPU", cpu_time, N(cpu) },
    { { "usercpu", COLUMN_DURATION, "CPU time in user mode" }, "", summed, N(user_cpu) },
    { { "systemcpu", COLUMN_DURATION, "CPU time in the kernel" }, "", summed, N(system_cpu) },
    { { "minflt", COLUMN_COUNT, "minor page faults; for a job, the most of any step" },
      "", largest, N(minor_faults) },
    { { "majflt", COLUMN_COUNT, "major page faults, likewise" }, "MaxPages", largest, N(major_faults) },
    { { "psize", COLUMN_BYTES, "the largest resident size of any task" }, "MaxRSS rss", largest, N(max_rss) },
    { { "vsize", COLUMN_BYTES, "the largest virtual size" }, "MaxVMSize", largest, N(max_vsize) },
    { { "mem_peak", COLUMN_BYTES, "the most memory that all tasks held together" }, "", peak },
    { { "gpu_peak", COLUMN_NUMBER, "the highest GPU utilisation that any task saw, in percent" },
      "", largest, N(gpu_peak) },
    { { "cpu_eff", COLUMN_RATIO, "CPU time used over core time allocated" }, "", cpu_efficiency },
    { { "mem_eff", COLUMN_RATIO, "peak memory over memory allocated" }, "", memory_efficiency },
    { { "time_eff", COLUMN_RATIO, "run time over time limit" }, "", time_efficiency },
    { { "gpu_eff", COLUMN_RATIO, "GPU time that agents found busy over GPU time allocated" },
      "", gpu_efficiency },
    { { "cost", COLUMN_CREDITS, "credits, less refunds" }, "", cost },
    { { "comment", COLUMN_TEXT, "the user's comment" }, "", job_text, T(comment) },
    { { "workdir", COLUMN_TEXT, "its working directory" }, "", job_text, T(work_dir) },
    { { "scheduler", COLUMN_TEXT, "the scheduler that ran it, as --scheduler names it" }, "", scheduler },
    { { "gpu_type", COLUMN_TEXT, "its type of GPU; several come with their counts" }, "", gpu_type },
    { { "resources", COLUMN_TEXT, "shards, licences and all else but GPUs and billing" }, "", other_resources },
    { { "billing", COLUMN_COUNT, "Slurm's own price for an hour of it" }, "", own_number, N(billing) },
    { { "energy", COLUMN_COUNT, "joules that its nodes used, for it and any other job on them" },
      "ConsumedEnergyRaw", own_number, N(energy) },
    { { "consumedenergy", COLUMN_TEXT, "the same with K, M or G for powers of 1000" }, "", rounded_energy },
    { { "gpu_mem_peak", COLUMN_BYTES, "the most GPU memory that any task held" }, "", largest, N(gpu_memory) },
    { { "mem_ceiling", COLUMN_BYTES, "mem_peak, if steps that overlapped had their peaks together" },
      "", ceiling },
    { { 0 } },
};
/* clang-format on */

static bool has_name(const struct job_field *field, const char *name)
{
    g_auto(GStrv) others = g_strsplit(field->other_names, " ", -1);

    for (char **other = others; *other; other++)
        if (g_ascii_strcasecmp(*other, name) == 0)
            return true;
    return g_ascii_strcasecmp(field->column.name, name) == 0;
}

const struct job_field *job_field_named(const char *name)
{
    for (const struct job_field *field = job_fields; field->value; field++)
        if (has_name(field, name))
            return field;
    return NULL;
}

struct job_field job_field_of_attribute(size_t index)
{
    return (struct job_field){ .column.type = COLUMN_TEXT, .value = attribute, .argument = index };
}

void job_fields_describe(table_t *description)
{
    for (const struct job_field *field = job_fields; field->value; field++) {
        g_autofree char *others = g_strdelimit(g_strdup(field->other_names), " ", '/');
        g_autofree char *help = g_strdup_printf(*others ? "%s (also %s)" : "%s", field->column.help, others);
        const struct value row[] = { value_text(field->column.name), value_text(help) };
        table_add_row(description, row);
    }
    attribute_fields_describe(description, "at the run's end");
}
