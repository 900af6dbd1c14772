/* Runs a command as if nothing stood between it and its caller, and measures it. */
#pragma once

#include "base/error.h"
#include "model/run.h"

#include <signal.h>

/* The statuses with which shells say that a command could not be run, and was not found. */
#define STATUS_NOT_RUN 126
#define STATUS_NOT_FOUND 127

struct child_runner_ending {
    int wait_status;
    int exec_error;       /* why it could not be started; else 0 */
    int64_t left_running; /* processes that outlast it, and whose time is not counted */
};

/*
 * Fills in the record's times, sizes, counts and exit. It samples every `interval_ms`, and more often at
 * first. From here on every signal is blocked, and standard input and output are /dev/null.
 */
bool child_runner_run(char **argv, int64_t interval_ms, struct run *record,
                      struct child_runner_ending *ending, GError **error);

/* Ends this process as the command ended, and returns the exit status if that was no signal. */
int child_runner_end_like_command(int wait_status);
