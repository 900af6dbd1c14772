/* A progress bar on standard error. It is shown only if that is a terminal. */
#pragma once

#include <stdint.h>

/* Draws the bar with the number of records read so far. `fraction` is from 0 to 1, or below 0 if unknown. */
void progress_show(int64_t records, double fraction);

/* Wipes the bar, if one is shown. */
void progress_hide(void);
