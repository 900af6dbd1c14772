/* What goes to standard error: messages, and a progress bar if that is a terminal. */
#pragma once

#include <glib.h>
#include <stdint.h>

/* Prints a line, after the program's name, with control characters escaped. */
void say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Does the same with a finished text. It is for callbacks. */
void say_text(const char *text);

/* Draws the bar with the number of records read so far. `fraction` is from 0 to 1, or below 0 if unknown. */
void progress_show(int64_t records, double fraction);

/* Wipes the bar, if one is shown. */
void progress_hide(void);
