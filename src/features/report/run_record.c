#include "features/report/run_record.h"

#include "features/report/operations.h"
#include "store/commands.h"
#include "store/present_names.h"

#include <signal.h>
#include <string.h>
#include <time.h>

#define SHORTEST_HANDLE 16
#define LONGEST_HANDLE 64
#define LARGEST_FIGURE (INT64_C(1) << 50)

/* The parameters from this one on are numbers, in the order of `figure_indexes`. */
#define FIRST_FIGURE 4

const struct parameter run_record_parameters[] = {
    { "handle", "TEXT", "a random name for the record, of 16 to 64 letters, digits and hyphens" },
    { "inside", "TEXT", "the handle of the job that it is a step of" },
    { "name", "TEXT", "the command's name" },
    { "host", "NAME", "where it ran" },
    { "job", "N", "the scheduler's job that it is a step of", .type = PARAMETER_COUNT },
    { "task", "N", "that job's place in its array", .type = PARAMETER_COUNT },
    { "raw-id", "N", "that job's raw id", .type = PARAMETER_COUNT },
    { "start", "N", "when it started, in seconds since 1970", .type = PARAMETER_COUNT },
    { "elapsed", "N", "how long it ran, in milliseconds", .type = PARAMETER_COUNT },
    { "exit-code", "N", "its exit code", .type = PARAMETER_COUNT },
    { "signal", "N", "the signal that ended it", .type = PARAMETER_COUNT },
    { "user-cpu", "N", "CPU milliseconds in user mode", .type = PARAMETER_COUNT },
    { "system-cpu", "N", "CPU milliseconds in the kernel", .type = PARAMETER_COUNT },
    { "minor-faults", "N", "page faults that needed no disk", .type = PARAMETER_COUNT },
    { "major-faults", "N", "those that did", .type = PARAMETER_COUNT },
    { "processes", "N", "how many it had", .type = PARAMETER_COUNT },
    { "cores", "N", "how many it was allowed", .type = PARAMETER_COUNT },
    { "psize", "N", "the largest resident size of a process, in bytes", .type = PARAMETER_COUNT },
    { "vsize", "N", "the largest virtual size", .type = PARAMETER_COUNT },
    { "mem-peak", "N", "the most that its processes needed together", .type = PARAMETER_COUNT },
    { "uid", "N", "its owner's number, if an administrator says so", .type = PARAMETER_COUNT },
    { 0 },
};

#define N(field) NUMBER_INDEX(field)

/* Where each of those numbers is in a run. */
static const size_t figure_indexes[] = {
    N(job),    N(task),     N(raw_id),     N(start),        N(elapsed),      N(exit_code),
    N(signal), N(user_cpu), N(system_cpu), N(minor_faults), N(major_faults), N(tasks),
    N(cores),  N(max_rss),  N(max_vsize),  N(peak),         N(uid),
};

G_STATIC_ASSERT(FIRST_FIGURE + G_N_ELEMENTS(figure_indexes) + 1 == G_N_ELEMENTS(run_record_parameters));

void run_record_describe(const struct run *record, params_t *params)
{
    params_set(params, "name", record->name);
    params_set(params, "host", record->hosts);
    for (size_t i = 0; i < G_N_ELEMENTS(figure_indexes); i++) {
        int64_t figure = record->numbers[figure_indexes[i]];
        if (is_known(figure))
            params_set_number(params, run_record_parameters[FIRST_FIGURE + i].name, figure);
    }
}

enum run_state state_of_exit(int64_t exit_code, int64_t signal)
{
    if (signal == SIGINT || signal == SIGTERM || signal == SIGHUP)
        return STATE_CANCELLED;
    return exit_code > 0 || signal > 0 ? STATE_FAILED : STATE_COMPLETED;
}

static bool is_handle(const char *text)
{
    size_t length = text ? strlen(text) : 0;

    return length >= SHORTEST_HANDLE && length <= LONGEST_HANDLE &&
           strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-") == length;
}

static bool check_texts(const params_t *params, GError **error)
{
    const char *handle = params_text(params, "handle"), *inside = params_text(params, "inside");
    const char *name = params_text(params, "name"), *host = params_text(params, "host");

    if (!is_handle(handle) || (inside && (!is_handle(inside) || g_str_equal(inside, handle))))
        return fail(error, ERROR_USAGE,
                    "a record needs a handle of its own, of %d to %d letters, digits and hyphens",
                    SHORTEST_HANDLE, LONGEST_HANDLE);
    if ((name && strlen(name) > LONGEST_COMMAND_NAME) || (host && strlen(host) > LONGEST_COMMAND_NAME))
        return fail(error, ERROR_USAGE, "a command's name and host may have %d bytes each",
                    LONGEST_COMMAND_NAME);
    if (inside && params_has(params, "job"))
        return fail(error, ERROR_USAGE, "give either inside or job");
    return true;
}

static bool read_figures(const params_t *params, struct run *record, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(figure_indexes); i++) {
        const char *name = run_record_parameters[FIRST_FIGURE + i].name;
        int64_t figure = params_number(params, name, UNKNOWN);
        if (figure > LARGEST_FIGURE)
            return fail(error, ERROR_USAGE, "the record's %s is beyond belief", name);
        record->numbers[figure_indexes[i]] = figure;
    }
    return true;
}

static bool read_record(const struct request *request, struct run *record, GError **error)
{
    run_init(record);
    if (!read_figures(request->params, record, error))
        return false;
    if (!run_has_started(record) || !is_known(record->elapsed) || !is_known(record->exit_code))
        return fail(error, ERROR_USAGE, "a record needs start, elapsed and exit-code");
    record->end = record->start + (record->elapsed + 500) / 1000;
    if (record->end > time(NULL) + DAY || record->exit_code > UINT8_MAX || record->signal >= NSIG)
        return fail(error, ERROR_USAGE,
                    "the record ends in the future, or has an impossible exit code or signal");
    if (!is_known(record->job))
        record->task = record->raw_id = UNKNOWN;
    record->id_form = is_known(record->task) ? ID_ARRAY : ID_PLAIN;
    record->state = state_of_exit(record->exit_code, record->signal);
    record->cpu = quantity_plus(record->user_cpu, record->system_cpu);
    record->nodes = 1;
    record->name = params_text(request->params, "name");
    record->hosts = params_text(request->params, "host");
    record->scheduler = SCHEDULER_NONE;
    record->cluster = COMMANDS_CLUSTER;
    record->user = request->caller.user;
    /* Filters take a number for a user, so a false one would pass the record off as another's. */
    if (!request->caller.is_administrator)
        record->uid = UNKNOWN;
    present_names_of_run(request->store, record);
    run_add_up(record);
    return true;
}

/* Answers with one row, of the id that the record got. */
static bool store_record(const struct request *request, table_t *result, GError **error)
{
    const char *handle = params_text(request->params, "handle"),
               *inside = params_text(request->params, "inside");
    g_autoptr(GString) id = g_string_new(NULL);
    struct run record;

    if (!check_texts(request->params, error) || !read_record(request, &record, error))
        return false;
    if (is_known(record.job))
        commands_add_guest(request->store, handle, &record);
    else if (!inside)
        commands_add_job(request->store, handle, &record);
    else if (!commands_add_step(request->store, handle, inside, &record))
        return fail(error, ERROR_USAGE, "a step cannot be inside another step");
    run_append_id(id, &record);
    if (record.step)
        g_string_append_printf(id, ".%s", record.step);
    ADD_COLUMNS(result, { "jobstep", COLUMN_TEXT });
    ADD_ROW(result, value_text(id->str));
    return true;
}

const struct operation run_record_operation = {
    .name = "run-record",
    .summary = "For `run`: store what a command of yours used",
    .parameters = { run_record_parameters },
    .permission = FOR_USERS,
    .transaction = WRITES,
    .run = store_record,
};
