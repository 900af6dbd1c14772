#include "cli/command.h"
#include "core/text.h"

#include <stdio.h>
#include <unistd.h>

void say(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    /* On a terminal, a progress bar may be in the way. */
    bool wipe_line = isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
    g_autoptr(GString) line = g_string_new(wipe_line ? "\r\033[Kcorehour: " : "corehour: ");
    text_append_printable(line, message, NULL);
    fflush(stdout);
    fprintf(stderr, "%s\n", line->str);
}
