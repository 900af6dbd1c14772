/* `corehour agent release`: switches off the accounting that a killed agent has left on. */
#include "agent/accounting.h"
#include "agent/spool.h"
#include "cli/command.h"

static bool run(struct invocation *call, GError **error)
{
    struct agent_settings settings;
    bool was_own;

    if (!agent_settings_read(call->options, call->config, &settings, error))
        return false;
    if (spool_is_in_use(settings.state_folder))
        return fail(error, ERROR_FAILED,
                    "the agent is running; stop it, and it switches its accounting off itself");
    if (!accounting_release(settings.state_folder, &was_own, error))
        return false;
    say(was_own ? "accounting is switched off"
                : "the kernel does not write to the agent's file, so nothing was changed");
    return true;
}

const struct command agent_release_command = {
    .name = "agent release",
    .summary = "Switch off the accounting that a killed agent has left on",
    .examples = "  corehour agent release\n",
    .options = { agent_folder_parameters },
    .run = run,
};
