#include "cli/progress.h"

#include "base/quantity.h"

#include <stdio.h>
#include <unistd.h>

#define BAR_CELLS 30
#define WIPE_LINE "\r\033[K"

static bool is_shown;

void progress_show(int64_t records, double fraction)
{
    if (!isatty(STDERR_FILENO) || g_strcmp0(g_getenv("TERM"), "dumb") == 0)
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
    is_shown = true;
}

void progress_hide(void)
{
    if (is_shown)
        fputs(WIPE_LINE, stderr);
    is_shown = false;
}
