#include "cli/say.h"

#include "base/quantity.h"
#include "base/text.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define BAR_CELLS 30
#define WIPE_LINE "\r\033[K"

static bool is_bar_shown;

static bool is_on_terminal(void)
{
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

/* A message may quote a mistyped option, and that may be a store's address. */
static char *without_passwords(const char *message)
{
    if (!strcasestr(message, "postgres") && !strcasestr(message, "password"))
        return g_strdup(message);
    /* It matches the password of a URL, or that of libpq's key=value form, after the part to keep. */
    g_autoptr(GRegex) password =
        g_regex_new("(postgres\\w*:/+[^:@/ ]*:).*(?=@)|(password ?= ?)('[^']*'|[^\"\\s]+)",
                    G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    return g_regex_replace(password, message, -1, 0, "\\1\\2...", 0, NULL);
}

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *whole = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = without_passwords(whole);

    /* On a terminal, a progress bar may be in the way. */
    g_autoptr(GString) line = g_string_new(is_on_terminal() ? WIPE_LINE "corehour: " : "corehour: ");
    text_append_printable(line, message, NULL);
    fflush(stdout);
    fprintf(stderr, "%s\n", line->str);
}

void say_text(const char *text)
{
    say("%s", text);
}

void progress_show(int64_t records, double fraction)
{
    if (!is_on_terminal())
        return;
    g_autoptr(GString) line = g_string_new(WIPE_LINE);
    if (fraction >= 0) {
        g_string_append_c(line, '[');
        for (int cell = 0; cell < BAR_CELLS; cell++)
            g_string_append_c(line, cell < fraction * BAR_CELLS ? '#' : '.');
        g_string_append_printf(line, "] %3.0f%%  ", 100 * MIN(fraction, 1));
    }
    append_grouped(line, (double)records, 0);
    fprintf(stderr, "%s records", line->str);
    is_bar_shown = true;
}

void progress_hide(void)
{
    if (is_bar_shown)
        fputs(WIPE_LINE, stderr);
    is_bar_shown = false;
}
