#include "cli/options.h"

#include "cli/commands.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define FIRST_LONG_CODE 256
#define HELP_COLUMN 28

const struct parameter common_options[] = {
    { "db", "PATH|URL",
      "the store: a file, or postgresql://... (or COREHOUR_DB; default "
      "~/.local/share/corehour/corehour.db)" },
    { "server", "URL|unix:PATH", "ask the site's server instead (or COREHOUR_SERVER)", .excludes = "db" },
    { "token-file", "FILE", "prove to it who you are with this token (or COREHOUR_TOKEN)" },
    { "insecure", NULL, "send the token even to another host without TLS" },
    { "config", "FILE", "settings (default /etc/corehour.conf, else ~/.config/corehour/corehour.conf)" },
    { "tz", "ZONE", "the zone of logs, dates and periods that name none (default: local)" },
    { "help", NULL, "show this help", .letter = 'h' },
    { "version", NULL, "show the version" },
    { 0 },
};

/* What getopt_long() needs. A long option's code is FIRST_LONG_CODE plus its index in both arrays. */
struct grammar {
    GString *letters;  /* the short options, as getopt() takes them */
    GArray *names;     /* struct option, for each name and each alias */
    GPtrArray *owners; /* struct parameter, the declaration of each of those */
    bool takes_overrides;
};

static void add_name(struct grammar *grammar, const struct parameter *owner, const char *name)
{
    struct option option = {
        .name = name,
        .has_arg = owner->value_name ? required_argument : no_argument,
        .val = FIRST_LONG_CODE + (int)grammar->names->len,
    };

    g_array_append_val(grammar->names, option);
    g_ptr_array_add(grammar->owners, (void *)owner);
}

static void add_option(struct grammar *grammar, const struct parameter *option)
{
    add_name(grammar, option, option->name);
    for (size_t i = 0; i < G_N_ELEMENTS(option->aliases) && option->aliases[i]; i++)
        add_name(grammar, option, option->aliases[i]);
    if (option->letter)
        g_string_append_printf(grammar->letters, "%c%s", option->letter, option->value_name ? ":" : "");
}

static const struct parameter *owner_of_letter(const struct grammar *grammar, int letter)
{
    for (size_t i = 0; i < grammar->owners->len; i++) {
        const struct parameter *owner = grammar->owners->pdata[i];
        if (owner->letter == letter)
            return owner;
    }
    return NULL;
}

/*
 * Returns NULL if the word only abbreviates the name. getopt_long() takes that, but a later option could make
 * it ambiguous in somebody's script.
 */
static const struct parameter *owner_of_name(const struct grammar *grammar, size_t index, const char *word)
{
    const char *name = g_array_index(grammar->names, struct option, index).name;

    return strcspn(word + 2, "=") == strlen(name) ? grammar->owners->pdata[index] : NULL;
}

static bool take_option(const struct grammar *grammar, int code, char **argv, params_t *options,
                        GError **error)
{
    bool has_separate_value = optarg && optarg == argv[optind - 1];
    const char *word = argv[optind - (has_separate_value ? 2 : 1)];
    const struct parameter *owner = code >= FIRST_LONG_CODE
                                        ? owner_of_name(grammar, code - FIRST_LONG_CODE, word)
                                        : owner_of_letter(grammar, code);

    if (code == ':')
        return fail(error, ERROR_USAGE, "%s needs a value", word);
    if (code == '?' && optopt >= FIRST_LONG_CODE)
        return fail(error, ERROR_USAGE, "%s takes no value", word);
    if (code == '?' && optopt)
        return fail(error, ERROR_USAGE, "there is no option -%c here; --help lists the options", optopt);
    if (!owner)
        return fail(error, ERROR_USAGE, "there is no option %s here; --help lists the options", word);

    if (params_take(options, owner->name, owner, optarg ? optarg : "true"))
        return true;
    /* The values stay out of the messages, since a store's address may hold a password. */
    if (!grammar->takes_overrides)
        return fail(error, ERROR_USAGE, "--%s is given twice, with different values; it takes only one",
                    owner->name);
    say("--%s is given twice, and the last holds", owner->name);
    params_set(options, owner->name, optarg);
    return true;
}

char **options_parse(const struct command *command, char **argv, params_t *options, GError **error)
{
    bool stops_at_operand = !command || command->takes_command;
    g_autoptr(GString) letters = g_string_new(stops_at_operand ? "+:" : ":");
    g_autoptr(GArray) names = g_array_new(TRUE, TRUE, sizeof(struct option));
    g_autoptr(GPtrArray) owners = g_ptr_array_new();
    struct grammar grammar = { letters, names, owners,
                               .takes_overrides = command && command->takes_overrides };
    g_autoptr(GPtrArray) parameters = command ? command_parameters(command) : g_ptr_array_new();
    int argc = (int)g_strv_length(argv);
    int code;

    for (const struct parameter *option = common_options; option->name; option++)
        add_option(&grammar, option);
    for (size_t i = 0; i < parameters->len; i++)
        if (parameter_is_option(parameters->pdata[i]))
            add_option(&grammar, parameters->pdata[i]);

    optind = 0; /* makes glibc start afresh */
    while ((code = getopt_long(argc, argv, letters->str, (void *)names->data, NULL)) != -1)
        if (!take_option(&grammar, code, argv, options, error))
            return NULL;
    return argv + optind;
}

static void print_option(const struct parameter *option)
{
    g_autofree char *help = parameter_help(option);
    int width = option->letter ? printf("  -%c, --%s", option->letter, option->name)
                               : printf("      --%s", option->name);

    if (option->value_name)
        width += printf(" %s", option->value_name);
    printf("%*s%s", MAX(HELP_COLUMN - width, 2), "", help);
    for (size_t i = 0; i < G_N_ELEMENTS(option->aliases) && option->aliases[i]; i++)
        printf("%s--%s", i ? ", " : "; also ", option->aliases[i]);
    putchar('\n');
}

static void print_commands(const char *group)
{
    puts("Usage: corehour COMMAND [OPTION]...\n\nUsage accounting for Linux clusters.\n\nCommands:");
    for (const struct command *command = commands_all(); command->name; command++)
        if (command->summary && (!group || command_is_in_group(command, group)))
            printf("  %-18s%s\n", command->name, command->summary);
    puts("\n`corehour COMMAND --help` shows a command's options and examples.");
}

void options_print_help(const struct command *command, const char *group)
{
    if (command) {
        printf("Usage: corehour %s [OPTION]...%s%s\n\n%s\n\nOptions:\n", command->name,
               command->operands ? " " : "", command->operands ? command->operands : "",
               command->summary ? command->summary : "");
        g_autoptr(GPtrArray) parameters = command_parameters(command);
        for (size_t i = 0; i < parameters->len; i++) {
            const struct parameter *parameter = parameters->pdata[i];
            if (parameter_is_option(parameter) && parameter->help)
                print_option(parameter);
        }
    } else {
        print_commands(group);
    }
    puts("\nOptions of every command:");
    for (const struct parameter *option = common_options; option->name; option++)
        print_option(option);
    if (command && command->examples)
        printf("\nExamples:\n%s", command->examples);
}
