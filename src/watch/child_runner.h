/* Runs a command as if nothing stood between it and its caller, and measures it. */
#pragma once

#include "base/error.h"
#include "model/run.h"

struct child_runner_ending {
    int wait_status;
    int exec_error;       /* the errno with which it could not be started, or 0 */
    int64_t left_running; /* how many processes outlast it; their time is not counted */
};

/*
 * Runs the command to its end, and fills in `ending` and the record's times, sizes, counts and exit. It
 * samples every `interval_ms`, and more often at first. It fails only if no process can be made. From this
 * call on, every signal is blocked, and standard input and output are /dev/null.
 */
MUST_CHECK bool child_runner_run(char **argv, int64_t interval_ms, struct run *record,
                                 struct child_runner_ending *ending, GError **error);

/* Kills this process with the signal that ended the command. If there was none, returns its exit status. */
int child_runner_end_like_command(int wait_status);
