/* A progress bar on standard error, if that is a terminal. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
    int64_t records;
    bool is_shown;
};

/* `fraction` is below 0 if it is not known. */
void progress_show(struct progress *progress, double fraction);
void progress_hide(struct progress *progress);
