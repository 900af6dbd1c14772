#include "features/report/run_record.h"

#include "api/arguments.h"
#include "store/commands.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <time.h>

#define SHORTEST_HANDLE 16
#define LONGEST_HANDLE 64
#define LARGEST_FIGURE (INT64_C(1) << 50)

/* Those from FIRST_FIGURE on are the numbers at these places in a run. */
#define FIRST_FIGURE 4

const struct parameter run_record_parameters[] = {
    { "handle", "TEXT", "a random name for the record, of 16 to 64 letters, digits and hyphens" },
    { "inside", "TEXT", "the handle of the job that it is a step of" },
    { "name", "TEXT", "the command's name" },
    { "host", "NAME", "where it ran" },
    { "job", "N", "the scheduler's job that it is a step of" },
    { "task", "N", "that job's place in its array" },
    { "raw-id", "N", "that job's raw id" },
    { "start", "N", "when it started, in seconds since 1970" },
    { "elapsed", "N", "how long it ran, in milliseconds" },
    { "exit-code", "N", "its exit code" },
    { "signal", "N", "the signal that ended it" },
    { "user-cpu", "N", "CPU milliseconds in user mode" },
    { "system-cpu", "N", "CPU milliseconds in the kernel" },
    { "minor-faults", "N", "page faults that needed no disk" },
    { "major-faults", "N", "those that did" },
    { "processes", "N", "how many it had" },
    { "cores", "N", "how many it was allowed" },
    { "psize", "N", "the largest resident size of a process, in bytes" },
    { "vsize", "N", "the largest virtual size" },
    { "mem-peak", "N", "the most that its processes needed together" },
    { "uid", "N", "its owner's number, if an administrator says so" },
    { 0 },
};

#define N(field) NUMBER_INDEX(field)

static const size_t places[] = {
    N(job),    N(task),     N(raw_id),     N(start),        N(elapsed),      N(exit_code),
    N(signal), N(user_cpu), N(system_cpu), N(minor_faults), N(major_faults), N(tasks),
    N(cores),  N(max_rss),  N(max_vsize),  N(peak),         N(uid),
};

G_STATIC_ASSERT(FIRST_FIGURE + G_N_ELEMENTS(places) + 1 == G_N_ELEMENTS(run_record_parameters));

void run_record_describe(const struct run *record, params_t *params)
{
    params_set(params, "name", record->name);
    params_set(params, "host", record->hosts);
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        g_autofree char *text = g_strdup_printf("%" PRId64, record->numbers[places[i]]);
        if (is_known(record->numbers[places[i]]))
            params_set(params, run_record_parameters[FIRST_FIGURE + i].name, text);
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
    const char *handle = given(params, "handle"), *inside = given(params, "inside");
    const char *name = given(params, "name"), *host = given(params, "host");

    if (!is_handle(handle) || (inside && (!is_handle(inside) || g_str_equal(inside, handle))))
        return fail(error, ERROR_USAGE,
                    "a record needs a handle of its own, of %d to %d letters, digits and hyphens",
                    SHORTEST_HANDLE, LONGEST_HANDLE);
    if ((name && strlen(name) > LONGEST_COMMAND_NAME) || (host && strlen(host) > LONGEST_COMMAND_NAME))
        return fail(error, ERROR_USAGE, "a command's name and host may have %d bytes each",
                    LONGEST_COMMAND_NAME);
    return !inside || !given(params, "job") || fail(error, ERROR_USAGE, "give either inside or job");
}

static bool read_figures(const params_t *params, struct run *record, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const char *name = run_record_parameters[FIRST_FIGURE + i].name;
        if (!take_count(params, name, &record->numbers[places[i]], error))
            return false;
        if (record->numbers[places[i]] > LARGEST_FIGURE)
            return fail(error, ERROR_USAGE, "the record's %s is beyond belief", name);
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
    record->name = given(request->params, "name");
    record->hosts = given(request->params, "host");
    record->scheduler = SCHEDULER_NONE;
    record->cluster = COMMANDS_CLUSTER;
    record->user = request->caller.user;
    /* Filters take a number for a user, so a false one would pass the record off as another's. */
    record->uid = request->caller.is_administrator ? record->uid : UNKNOWN;
    run_add_up(record);
    return true;
}

bool run_record(const struct request *request, table_t *result, GError **error)
{
    const char *handle = given(request->params, "handle"), *inside = given(request->params, "inside");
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
