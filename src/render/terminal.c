#include "render/terminal.h"

#include <glib.h>
#include <unistd.h>

bool terminal_has_colour(void)
{
    const char *no_colour = g_getenv("NO_COLOR");

    if (no_colour && *no_colour)
        return false;
    return isatty(STDOUT_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}
