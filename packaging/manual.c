/* Usage: manual FOLDER. Writes the man pages and bash's completion there, from the table that --help reads.
 */
#include "cli/commands.h"
#include "cli/options.h"

#include <stdio.h>
#include <string.h>

#define MANUAL "The whole manual is in PREFIX/share/doc/corehour; begin with README.md."

static const char completer[] =
    "_corehour() {\n"
    "\tlocal cur=${COMP_WORDS[COMP_CWORD]} command='' word i words options valued\n"
    "\t_corehour_grammar ''\n"
    "\tfor ((i = 1; i < COMP_CWORD; i++)); do\n"
    "\t\tword=${COMP_WORDS[i]}\n"
    "\t\tif [[ $word == = || \" $valued \" == *\" $word \"* ]]; then\n"
    "\t\t\t[[ ${COMP_WORDS[i + 1]} == = ]] || ((++i < COMP_CWORD)) || return 0\n"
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

/* Each %s of the form, which is roff, takes a plain text. */
static void add(GString *page, const char *form, const char *const *texts)
{
    for (const char *mark; *texts && (mark = strstr(form, "%s")); form = mark + 2)
        append_roff(g_string_append_len(page, form, mark - form), *texts++);
    g_string_append(page, form);
}

#define ADD(page, form, ...) add(page, form, (const char *const[]){ __VA_ARGS__, NULL })

static void add_options(GString *page, const struct parameter *option)
{
    for (; option && option->name; option++) {
        if (!option->help || !parameter_is_option(option))
            continue;
        g_string_append(page, ".TP\n");
        if (option->letter)
            g_string_append_printf(page, "\\fB\\-%c\\fR, ", option->letter);
        for (size_t i = 0; i < G_N_ELEMENTS(option->aliases) && option->aliases[i]; i++)
            ADD(page, "\\fB\\-\\-%s\\fR, ", option->aliases[i]);
        ADD(page, "\\fB\\-\\-%s\\fR \\fI%s\\fR\n%s\n", option->name,
            option->value_name ? option->value_name : "", option->help);
    }
}

static GString *begin_page(const char *name, const char *section, const char *summary)
{
    GString *page = g_string_new("");

    ADD(page, ".TH %s %s \"\" \"corehour " COREHOUR_VERSION "\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", name,
        section, name, summary);
    return page;
}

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
        page = page ? page : begin_page(name, "1", command->summary);
        ADD(page, ".SH \"corehour %s\"\n\\fBcorehour %s\\fR [\\fIOPTION\\fR]... %s\n.PP\n%s.\n",
            command->name, command->name, command->operands ? command->operands : "", command->summary);
        for (size_t i = 0; command->operation && i < MAX_PARAMETER_LISTS; i++)
            add_options(page, command->operation->parameters[i]);
        for (size_t i = 0; i < MAX_OPTION_LISTS; i++)
            add_options(page, command->options[i]);
        ADD(page, ".SS Examples\n.nf\n%s.fi\n", command->examples ? command->examples : "");
    }
    if (page)
        ADD(page, ".SH \"SEE ALSO\"\n\\fBcorehour\\fR(1) has the options of every command. %s\n", MANUAL);
    return page && save(folder, file, page);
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
    add_options(g_string_append(page, ".SH OPTIONS\nThese may stand before or after the command.\n"),
                common_options);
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

static void list_options(GString *all, GString *valued, const struct parameter *option)
{
    for (; option && option->name; option++) {
        if (!parameter_is_option(option))
            continue;
        if (option->help)
            g_string_append_printf(all, " --%s", option->name);
        if (option->value_name)
            g_string_append_printf(valued, " --%s", option->name);
        if (option->value_name && option->letter)
            g_string_append_printf(valued, " -%c", option->letter);
    }
}

static void add_case(GString *script, const char *name, const char *words)
{
    g_autoptr(GString) all = g_string_new(NULL), valued = g_string_new(NULL);

    const struct command *command = command_named(name);

    for (size_t i = 0; command && command->operation && i < MAX_PARAMETER_LISTS; i++)
        list_options(all, valued, command->operation->parameters[i]);
    for (size_t i = 0; command && i < MAX_OPTION_LISTS; i++)
        list_options(all, valued, command->options[i]);
    list_options(all, valued, common_options);
    g_string_append_printf(script, "\t'%s') words='%s' options='%s' valued='%s' ;;\n", name, words, all->str,
                           valued->str);
}

static bool write_completion(const char *folder, const GPtrArray *words)
{
    GString *script = g_string_new(
        "# shellcheck shell=bash\n# Completion for corehour.\n\n_corehour_grammar() {\n\tcase $1 in\n");
    g_autoptr(GString) firsts = g_string_new(NULL);

    for (size_t i = 0; i < words->len; i++) {
        g_autoptr(GString) seconds = g_string_new(NULL);
        for (const struct command *command = commands_all(); command->name; command++) {
            if (!command->summary || !command_is_in_group(command, words->pdata[i]))
                continue;
            g_string_append(seconds, strchr(command->name, ' '));
            add_case(script, command->name, "");
        }
        add_case(script, words->pdata[i], seconds->str);
        g_string_append_printf(firsts, " %s", (const char *)words->pdata[i]);
    }
    add_case(script, "", firsts->str);
    g_string_append_printf(script, "\tesac\n}\n\n%s", completer);
    return save(folder, "corehour.bash", script);
}

int main(int argc, char **argv)
{
    g_autoptr(GPtrArray) words = first_words();
    bool is_done = argc == 2 && write_main_page(argv[1]) && write_config_page(argv[1]) &&
                   write_completion(argv[1], words);

    for (size_t i = 0; is_done && i < words->len; i++)
        is_done = write_command_page(argv[1], words->pdata[i]);
    return !is_done;
}
