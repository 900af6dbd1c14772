/* The messages on standard error. cli/command.h declares say(), since every command needs it. */
#include "base/text.h"
#include "cli/command.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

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
    bool wipe_line = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    g_autoptr(GString) line = g_string_new(wipe_line ? "\r\033[Kcorehour: " : "corehour: ");
    text_append_printable(line, message, NULL);
    fflush(stdout);
    fprintf(stderr, "%s\n", line->str);
}
