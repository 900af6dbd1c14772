#include "cli/options.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static const struct command *find_command(const char *name, GError **error)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    g_set_error(error, COREHOUR_ERROR, ERROR_USAGE, "there is no command \"%s\"; --help lists the commands",
                name);
    return NULL;
}

static bool load_settings(struct invocation *call, GError **error)
{
    call->config = config_load(params_get(call->options, "config"), error);
    if (!call->config)
        return false;
    const char *configured_zone = config_get(call->config, "corehour", "tz");
    if (configured_zone && !params_has(call->options, "tz"))
        params_set(call->options, "tz", configured_zone);
    call->zone = zone_open(params_get(call->options, "tz"), error);
    return call->zone != NULL;
}

static bool dispatch(char **argv, struct invocation *call, GError **error)
{
    const struct command *command = NULL;
    char **words = options_parse(NULL, argv, call->options, error);

    if (!words)
        return false;
    if (words[0]) {
        command = find_command(words[0], error);
        call->operands = command ? options_parse(command, words, call->options, error) : NULL;
        if (!call->operands)
            return false;
    }
    if (params_has(call->options, "version")) {
        puts("corehour " COREHOUR_VERSION);
        return true;
    }
    if (params_has(call->options, "help")) {
        options_print_help(command);
        return true;
    }
    if (!command)
        return fail(error, ERROR_USAGE, "name a command; `corehour --help` lists them");
    if (!command->operands && call->operands[0])
        return fail(error, ERROR_USAGE, "%s takes only options, not \"%s\"; see `corehour %s --help`",
                    command->name, call->operands[0], command->name);
    return load_settings(call, error) && command->run(call, error);
}

static bool flush_output(GError **error)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        return fail(error, ERROR_FAILED, "cannot write the output: %s", g_strerror(errno));
    return true;
}

static enum exit_status status_of(const GError *error)
{
    if (error_is(error, ERROR_USAGE))
        return STATUS_USAGE;
    return error_is(error, ERROR_REFUSED) ? STATUS_REFUSED : STATUS_FAILED;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    struct invocation call = { .options = params_new() };
    g_autoptr(GError) error = NULL;

    /* Only the character set follows the locale: numbers must read the same everywhere. */
    setlocale(LC_CTYPE, "");
    /* A file-size limit should be an error with a message, like a full disk. */
    signal(SIGXFSZ, SIG_IGN);

    if (!dispatch(argv, &call, &error) || !flush_output(&error)) {
        say("%s", error->message);
        call.status = status_of(error);
    }
    zone_free(call.zone);
    config_free(call.config);
    params_free(call.options);
    return call.status;
}
