/*
 * The commands that a scheduler's hooks run. `admit` is for a job's submission and `bank hold` for its start.
 * With --hook they wait only for the hooks' timeout, and always print one line: the project, a tab and any
 * message. `slurm-prolog` does all the work of Slurm's prolog.
 */
#include "base/text.h"
#include "base/users.h"
#include "cli/plain_call.h"
#include "features/bank/admission.h"
#include "features/bank/operations.h"
#include "schedulers/slurm/prolog.h"

#include <stdio.h>
#include <unistd.h>

#define HOOK_TIMEOUT_MS 80
#define UNAVAILABLE "The accounting service is not answering. Try again in a few minutes."

static const struct parameter hook_options[] = {
    { "hook", NULL, "for hooks: print PROJECT, a tab and any message, and exit 0 or 4 within 100 ms",
      .excludes = "csv json noheader fields" },
    { 0 },
};

static bool refuses_on_failure(const config_t *config)
{
    return g_strcmp0(config_get(config, "hooks", "on_failure"), "refuse") == 0 &&
           !admission_only_warns(config);
}

static bool ask_in_time(const struct invocation *call, const struct operation *operation, table_t *answer,
                        GError **error)
{
    const char *timeout = config_get(call->config, "hooks", "timeout_ms");
    int64_t timeout_ms = HOOK_TIMEOUT_MS;

    if (timeout)
        parse_count(timeout, &timeout_ms);
    return call_ask(call, operation->name, timeout_ms, answer, error);
}

/*
 * A refusal that the server notes makes the attempt free. But the server also carries out a request that has
 * been given up on, and by then the job is running. So it is to note only a refusal that has been heard here.
 * The empty table in `answer` may be replaced by another.
 */
static bool hold_at_start(const struct invocation *call, table_t **answer, GError **error)
{
    g_autoptr(params_t) unnoted = params_copy(call->options);
    g_autoptr(GError) failure = NULL;
    struct invocation first = *call;

    params_set(unnoted, "unnoted", "true");
    first.options = unnoted;
    if (ask_in_time(&first, &bank_hold_operation, *answer, &failure))
        return true;
    if (error_is(failure, ERROR_REFUSED)) {
        table_free(*answer);
        *answer = table_new();
        /* Funds may have come in between. */
        if (ask_in_time(call, &bank_hold_operation, *answer, NULL))
            return true;
    }
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static void append_cell(GString *line, const table_t *table, const char *name)
{
    if (table_rows(table) > 0 && table_cell(table, 0, name).kind == VALUE_TEXT)
        text_append_printable(line, table_cell(table, 0, name).text, NULL);
}

static bool run(struct invocation *call, GError **error)
{
    if (!params_has(call->options, "hook"))
        return plain_call(call, error);

    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;
    g_autoptr(GString) line = g_string_new(NULL);
    const struct operation *operation = call->command->operation;
    bool is_admitted = operation == &bank_hold_operation ? hold_at_start(call, &answer, &failure)
                                                         : ask_in_time(call, operation, answer, &failure);

    append_cell(line, answer, "project");
    g_string_append_c(line, '\t');
    append_cell(line, answer, "warning");
    if (error_is(failure, ERROR_REFUSED)) {
        text_append_printable(line, failure->message, NULL);
        call->status = STATUS_REFUSED;
    } else if (!is_admitted) {
        say("%s", failure->message);
        if (refuses_on_failure(call->config)) {
            g_string_append(line, UNAVAILABLE);
            call->status = STATUS_REFUSED;
        }
    }
    puts(line->str);
    return true;
}

const struct command admit_command = {
    .name = "admit",
    .operation = &admit_operation,
    .options = { hook_options, field_options, output_options },
    .run = run,
};

const struct command bank_hold_command = {
    .name = "bank hold",
    .operation = &bank_hold_operation,
    .options = { hook_options, field_options, output_options },
    .run = run,
};

/* For `doctor`: reaches Slurm and the server as for a job, and fails if either does not answer. */
static bool try_prolog(struct invocation *call, const char *project, GError **error)
{
    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;
    g_autofree char *user = user_name_of(geteuid());

    if (!slurm_prolog_try_commands(error))
        return false;
    params_set(call->options, "project", project);
    params_set(call->options, "user", user ? user : "nobody");
    if (ask_in_time(call, &admit_operation, answer, &failure) || error_is(failure, ERROR_REFUSED))
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

/* A job that cannot be stopped will run, so its refusal gives way to a hold, and the run is charged. */
static void hold_anyway(const struct invocation *call)
{
    g_autoptr(table_t) answer = table_new();

    params_set(call->options, "interactive", "true");
    ask_in_time(call, &bank_hold_operation, answer, NULL);
}

/*
 * An interactive job cannot wait, so it runs unless a cap forbids that. Otherwise a member could pass any cap
 * by submitting many at once, each of which fits by itself.
 */
static bool judge_interactive(const struct invocation *call, GError **error)
{
    g_autoptr(params_t) options = params_copy(call->options);
    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;
    struct invocation by_caps = *call;

    params_set(options, "caps-only", "true");
    by_caps.options = options;
    if (ask_in_time(&by_caps, &bank_hold_operation, answer, &failure) || !error_is(failure, ERROR_REFUSED))
        return true;
    return slurm_prolog_cancel(failure->message, error);
}

static bool stop_refused_job(const struct invocation *call, const char *reason, GError **error)
{
    const bool only_warns = admission_only_warns(call->config);
    bool is_interactive;

    if (!only_warns && slurm_prolog_make_wait(reason, &is_interactive, error) &&
        (!is_interactive || judge_interactive(call, error)))
        return true;
    hold_anyway(call);
    return only_warns;
}

/* Fails only if the job should wait and cannot be made to. hooks/slurm-prolog logs all that is said. */
static bool run_prolog(struct invocation *call, GError **error)
{
    const char *trial = g_getenv("COREHOUR_TRIAL");
    g_autoptr(table_t) answer = table_new();
    g_autoptr(GError) failure = NULL;

    if (trial && *trial)
        return try_prolog(call, trial, error);
    if (!g_getenv("SLURM_JOB_ID"))
        return fail(error, ERROR_USAGE, "this command is for Slurm's PrologSlurmctld, and there is no job");
    if (slurm_prolog_describe(call->config, call->options, &failure) &&
        hold_at_start(call, &answer, &failure))
        return true;
    if (error_is(failure, ERROR_REFUSED))
        return stop_refused_job(call, failure->message, error);
    say("%s", failure->message);
    return !refuses_on_failure(call->config) || slurm_prolog_make_wait(UNAVAILABLE, &(bool){ false }, error);
}

const struct command slurm_prolog_command = { .name = "slurm-prolog", .run = run_prolog };
