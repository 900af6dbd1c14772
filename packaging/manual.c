/*
 * Usage: manual-writer FOLDER
 *
 * Writes the man pages and bash's completion there, from the same declarations that --help reads.
 */
#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MANUAL "The whole manual is in PREFIX/share/doc/corehour; begin with README.md."

/*
 * The fixed part of the completion. _corehour_grammar sets a command's subcommands (words), its options, and
 * those that take a value (valued). _corehour_choices sets the words to an option's values. Bash splits
 * --name=value into three words. Of a list, the last item is completed, and a choice that ends with a dot is
 * only the start of a word.
 */
static const char completer[] =
    "_corehour() {\n"
    "\tlocal cur=${COMP_WORDS[COMP_CWORD]} command='' option='' word i words options valued\n"
    "\t_corehour_grammar ''\n"
    "\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
    "\t\tword=${COMP_WORDS[i]}\n"
    "\t\tif [[ $word == = || \" $valued \" == *\" $word \"* ]]; then\n"
    "\t\t\t[[ $word == = ]] || option=$word\n"
    "\t\t\tif ((i + 1 == COMP_CWORD)); then\n"
    "\t\t\t\t_corehour_choices \"$command $option\"\n"
    "\t\t\t\tcur=${cur#=}\n"
    "\t\t\t\tmapfile -t COMPREPLY < <(compgen -P \"${cur%\"${cur##*,}\"}\" -W \"$words\" -- \"${cur##*,}\")\n"
    "\t\t\t\t[[ ${COMPREPLY[0]} != *. ]] || compopt -o nospace 2>/dev/null\n"
    "\t\t\t\treturn 0\n"
    "\t\t\tfi\n"
    "\t\t\t[[ ${COMP_WORDS[i + 1]} == = ]] || ((++i))\n"
    "\t\telif [[ \" $words \" == *\" $word \"* ]]; then\n"
    "\t\t\t_corehour_grammar \"${command:+$command }$word\"\n"
    "\t\t\tcommand=${command:+$command }$word\n"
    "\t\tfi\n"
    "\tdone\n"
    "\t[[ $cur != -* ]] || words=$options\n"
    "\tmapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$cur\")\n"
    "}\n\n"
    "complete -o default -F _corehour corehour\n";

static char *first_word(const struct command *command)
{
    return g_strndup(command->name, strcspn(command->name, " "));
}

static bool belongs_to(const struct command *command, const char *word)
{
    return command->summary && (g_str_equal(command->name, word) || command_is_in_group(command, word));
}

/* Returns the first word of each command that --help shows, once. Each of them has a man page. */
static GPtrArray *first_words(void)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);

    for (const struct command *command = commands_all(); command->name; command++) {
        g_autofree char *word = first_word(command);
        if (command->summary && !g_ptr_array_find_with_equal_func(words, word, g_str_equal, NULL))
            g_ptr_array_add(words, g_steal_pointer(&word));
    }
    return words;
}

static void append_roff(GString *page, const char *text)
{
    static const char specials[] = "\\-'`~^";
    static const char *const escapes[] = { "\\e", "\\-", "\\(aq", "\\(ga", "\\(ti", "\\(ha" };

    for (; *text; text++) {
        const char *special = strchr(specials, *text);
        if (*text == '.' && g_str_has_suffix(page->str, "\n"))
            g_string_append(page, "\\&");
        if (special)
            g_string_append(page, escapes[special - specials]);
        else
            g_string_append_c(page, *text);
    }
}

/* Appends `form`, which is roff, with the next of the plain texts in place of each %s. */
static void append_form(GString *page, const char *form, const char *const *texts)
{
    for (; *texts; texts++) {
        const char *mark = strstr(form, "%s");
        g_string_append_len(page, form, mark - form);
        append_roff(page, *texts);
        form = mark + strlen("%s");
    }
    g_string_append(page, form);
}

#define ADD(page, form, ...) append_form(page, form, (const char *const[]){ __VA_ARGS__, NULL })

static void add_option(GString *page, const struct parameter *option)
{
    if (!option->help || !parameter_is_option(option))
        return;
    g_autofree char *help = parameter_help(option);

    g_string_append(page, ".TP\n");
    if (option->letter)
        g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->letter);
    for (size_t i = 0; i < G_N_ELEMENTS(option->aliases) && option->aliases[i]; i++)
        ADD(page, "\\fB\\-\\-%s\\fR, ", option->aliases[i]);
    ADD(page, "\\fB\\-\\-%s\\fR \\fI%s\\fR\n%s\n", option->name, option->value_name ? option->value_name : "",
        help);
}

static GString *begin_page(const char *name, const char *section, const char *summary)
{
    GString *page = g_string_new("");

    ADD(page, ".TH %s %s \"\" \"corehour " COREHOUR_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", name,
        section, name, summary);
    return page;
}

/* Writes the text to a file, and frees it. */
static bool save(const char *folder, const char *name, GString *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL), *bytes = g_string_free(text, FALSE);
    g_autoptr(GError) error = NULL;

    if (!g_file_set_contents(path, bytes, -1, &error))
        fprintf(stderr, "%s\n", error->message);
    return !error;
}

static bool write_command_page(const char *folder, const char *word)
{
    g_autofree char *name = g_strconcat("corehour-", word, NULL), *file = g_strconcat(name, ".1", NULL);
    GString *page = NULL;

    for (const struct command *command = commands_all(); command->name; command++) {
        if (!belongs_to(command, word))
            continue;
        if (!page)
            page = begin_page(name, "1", command->summary);
        ADD(page, ".SH \"corehour %s\"\n\\fBcorehour %s\\fR [\\fIOPTION\\fR]... %s\n.PP\n%s.\n",
            command->name, command->name, command->operands ? command->operands : "", command->summary);
        g_autoptr(GPtrArray) parameters = command_parameters(command);
        for (size_t i = 0; i < parameters->len; i++)
            add_option(page, parameters->pdata[i]);
        ADD(page, ".SS Examples\n.nf\n%s.fi\n", command->examples ? command->examples : "");
    }
    if (!page)
        return false;
    ADD(page, ".SH \"SEE ALSO\"\n\\fBcorehour\\fR(1) has the options of every command. %s\n", MANUAL);
    return save(folder, file, page);
}

static bool write_main_page(const char *folder)
{
    GString *page = begin_page("corehour", "1", "usage accounting for Linux clusters");

    g_string_append(page,
                    ".SH SYNOPSIS\n\\fBcorehour\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]...\n.SH COMMANDS\n");
    for (const struct command *command = commands_all(); command->name; command++) {
        g_autofree char *word = first_word(command);
        if (command->summary)
            ADD(page, ".TP\n\\fB%s\\fR\n%s; see \\fBcorehour\\-%s\\fR(1).\n", command->name, command->summary,
                word);
    }
    g_string_append(page, ".SH OPTIONS\nThese may stand before or after the command.\n");
    for (const struct parameter *option = common_options; option->name; option++)
        add_option(page, option);
    ADD(page, ".SH \"EXIT STATUS\"\n%s\n.SH \"SEE ALSO\"\n\\fBcorehour.conf\\fR(5). %s\n",
        "0 done; 1 failed; 2 wrong usage; 3 done, but some records were skipped; 4 refused.", MANUAL);
    return save(folder, "corehour.1", page);
}

static bool write_config_page(const char *folder)
{
    g_autofree char *example = NULL;

    if (!g_file_get_contents(EXAMPLE_CONFIG, &example, NULL, NULL))
        return false;
    GString *page = begin_page("corehour.conf", "5", "the settings of corehour");
    ADD(page, ".SH DESCRIPTION\n.nf\n%s.fi\n.SH \"SEE ALSO\"\n\\fBcorehour\\fR(1)\n", example);
    return save(folder, "corehour.conf.5", page);
}

/* Appends each way to write the option, with the prefix and the suffix around it. */
static void append_spellings(GString *out, const struct parameter *option, const char *prefix,
                             const char *suffix)
{
    g_string_append_printf(out, "%s--%s%s", prefix, option->name, suffix);
    for (size_t i = 0; i < G_N_ELEMENTS(option->aliases) && option->aliases[i]; i++)
        g_string_append_printf(out, "%s--%s%s", prefix, option->aliases[i], suffix);
    if (option->letter)
        g_string_append_printf(out, "%s-%c%s", prefix, option->letter, suffix);
}

/* Adds the case of _corehour_grammar for a command, for a group, or with an empty name for the program. */
static void add_grammar(GString *script, const char *name, const char *subcommands)
{
    const struct command *command = command_named(name);
    g_autoptr(GPtrArray) parameters = command ? command_parameters(command) : g_ptr_array_new();
    g_autoptr(GString) shown = g_string_new(NULL), valued = g_string_new(NULL);

    for (const struct parameter *option = common_options; option->name; option++)
        g_ptr_array_add(parameters, (void *)option);
    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *option = parameters->pdata[i];
        if (!parameter_is_option(option))
            continue;
        if (option->help)
            g_string_append_printf(shown, " --%s", option->name);
        if (option->value_name)
            append_spellings(valued, option, " ", "");
    }
    g_string_append_printf(script, "\t'%s') words='%s' options='%s' valued='%s' ;;\n", name, subcommands,
                           shown->str, valued->str);
}

/* Adds the cases of _corehour_choices for a command's options. */
static void add_choices(GString *script, const struct command *command)
{
    g_autoptr(GPtrArray) parameters = command_parameters(command);
    g_autofree char *prefix = g_strdup_printf("\t'%s ", command->name);

    for (size_t i = 0; i < parameters->len; i++) {
        const struct parameter *option = parameters->pdata[i];
        if (!option->choices || !parameter_is_option(option))
            continue;
        g_autofree char *choices = g_strjoinv(" ", (char **)option->choices);
        g_autofree char *suffix = g_strdup_printf("') words='%s' ;;\n", choices);
        append_spellings(script, option, prefix, suffix);
    }
}

static bool write_completion(const char *folder, const GPtrArray *words)
{
    GString *script = g_string_new("# shellcheck shell=bash\n# Completion for corehour.\n\n");
    g_autoptr(GString) firsts = g_string_new(NULL);

    g_string_append(script, "_corehour_grammar() {\n\tcase $1 in\n");
    for (size_t i = 0; i < words->len; i++) {
        const char *word = words->pdata[i];
        g_autoptr(GString) seconds = g_string_new(NULL);
        for (const struct command *command = commands_all(); command->name; command++) {
            if (!command->summary || !command_is_in_group(command, word))
                continue;
            g_string_append(seconds, strchr(command->name, ' '));
            add_grammar(script, command->name, "");
        }
        add_grammar(script, word, seconds->str);
        g_string_append_printf(firsts, " %s", word);
    }
    add_grammar(script, "", firsts->str);
    g_string_append(script, "\tesac\n}\n\n_corehour_choices() {\n\tcase $1 in\n");
    for (const struct command *command = commands_all(); command->name; command++)
        add_choices(script, command);
    g_string_append_printf(script, "\t*) words='' ;;\n\tesac\n}\n\n%s", completer);
    return save(folder, "corehour.bash", script);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;
    const char *folder = argv[1];
    g_autoptr(GPtrArray) words = first_words();

    if (!write_main_page(folder) || !write_config_page(folder) || !write_completion(folder, words))
        return EXIT_FAILURE;
    for (size_t i = 0; i < words->len; i++)
        if (!write_command_page(folder, words->pdata[i]))
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
