/* The program: finds the command, checks its options, runs it, and turns a failure into an exit status. */
#include "base/period.h"
#include "cli/commands.h"
#include "cli/options.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>

static bool is_group(const char *word)
{
    for (const struct command *command = commands_all(); command->name; command++)
        if (command_is_in_group(command, word))
            return true;
    return false;
}

/* Tells `share why` from `share`, which is both a command and a group. */
static bool has_subcommand(char **words)
{
    g_autoptr(params_t) ignored = params_new();
    char **rest = options_parse(NULL, words, ignored, NULL);

    return rest && rest[0];
}

/* Moves the operands that are declared as parameters into the options. Fails if there are too many. */
static bool name_operands(struct invocation *call, GError **error)
{
    const struct command *command = call->command;
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    bool takes_any_number = command->operands != NULL;

    for (size_t i = 0; i < parameters->len && call->operands[0]; i++) {
        const struct parameter *parameter = parameters->pdata[i];
        if (!parameter->is_operand)
            continue;
        if (!params_take(call->options, parameter->name, NULL, call->operands[0]))
            return fail(error, ERROR_USAGE, "the %s is given twice, also by --%s; it takes only one",
                        parameter->name, parameter->name);
        call->operands++;
        takes_any_number = false;
    }
    if (call->operands[0] && !takes_any_number)
        return fail(error, ERROR_USAGE, "%s does not take \"%s\"; see `corehour %s --help`", command->name,
                    call->operands[0], command->name);
    return true;
}

/* Finds the command, its options and its operands. The command stays NULL if there is none, or only a
 * `group`. */
static bool parse(char **argv, struct invocation *call, const char **group, GError **error)
{
    char **words = options_parse(NULL, argv, call->options, error);

    if (!words)
        return false;
    if (words[0] && is_group(words[0]) && (!command_named(words[0]) || has_subcommand(words))) {
        *group = words[0];
        words = options_parse(NULL, words, call->options, error);
        if (!words)
            return false;
    }
    if (!words[0])
        return true;

    g_autofree char *name = *group ? g_strconcat(*group, " ", words[0], NULL) : g_strdup(words[0]);
    call->command = command_named(name);
    if (!call->command)
        return fail(error, ERROR_USAGE, "there is no command \"%s\"; --help lists the commands", name);
    call->operands = options_parse(call->command, words, call->options, error);
    return call->operands != NULL;
}

static bool load_settings(struct invocation *call, GError **error)
{
    call->config = config_load(params_get(call->options, "config"), error);
    if (!call->config)
        return false;
    const char *fiscal_year_start = config_get(call->config, "corehour", "fiscal_year_start");
    int64_t month;
    if (fiscal_year_start && parse_month_of_year(fiscal_year_start, &month))
        fiscal_year_set_first_month((int)month);
    const char *configured_zone = config_get(call->config, "corehour", "tz");
    if (configured_zone && !params_has(call->options, "tz"))
        params_set(call->options, "tz", configured_zone);
    call->zone = zone_open(params_get(call->options, "tz"), error);
    return call->zone != NULL;
}

/* The parameters of the command's operation are checked when that is called, which may be on the server. */
static bool check_options(const struct invocation *call, GError **error)
{
    int64_t now = time(NULL);

    if (!params_check(call->options, common_options, now, error))
        return false;
    for (size_t i = 0; i < MAX_OPTION_LISTS; i++)
        if (!params_check(call->options, call->command->options[i], now, error))
            return false;
    return true;
}

static bool dispatch(char **argv, struct invocation *call, GError **error)
{
    const char *group = NULL;

    if (!parse(argv, call, &group, error))
        return false;
    if (params_has(call->options, "version")) {
        puts("corehour " COREHOUR_VERSION);
        return true;
    }
    if (params_has(call->options, "help")) {
        options_print_help(call->command, group);
        return true;
    }
    if (!call->command)
        return fail(error, ERROR_USAGE, "name a command; `corehour %s%s--help` lists them",
                    group ? group : "", group ? " " : "");
    if (!name_operands(call, error) || !load_settings(call, error) || !check_options(call, error))
        return false;
    return call->command->run(call, error);
}

static enum exit_status status_of(const GError *error)
{
    if (error_is(error, ERROR_USAGE))
        return STATUS_USAGE;
    if (error_is(error, ERROR_REFUSED) || error_is(error, ERROR_FORBIDDEN))
        return STATUS_REFUSED;
    return STATUS_FAILED;
}

/* Unlike SIG_IGN, a handler is not passed on to the programs that corehour starts. */
static void do_nothing(G_GNUC_UNUSED int signal)
{
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    struct invocation call = { .options = params_new() };
    g_autoptr(GError) error = NULL;

    /* Only the character set follows the locale: numbers must read the same everywhere. */
    setlocale(LC_CTYPE, "");
    /* A file-size limit should be an error with a message, like a full disk. */
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        signal(SIGXFSZ, SIG_IGN);

    bool is_done = dispatch(argv, &call, &error);
    if (is_done && (fflush(stdout) != 0 || ferror(stdout)))
        is_done = fail(&error, ERROR_FAILED, "cannot write the output: %s", g_strerror(errno));
    if (!is_done) {
        say("%s", error->message);
        call.status = status_of(error);
    }
    zone_free(call.zone);
    config_free(call.config);
    params_free(call.options);
    return call.status;
}
