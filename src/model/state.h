/* What became of a run, in Slurm's words whichever scheduler ran it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Stores hold these numbers. Where two records of a run disagree, the later one in this list wins. */
enum run_state {
    STATE_STEPS_ONLY, /* no run: it holds steps whose run has not been read */
    STATE_PENDING,
    STATE_RUNNING,
    STATE_SUSPENDED,
    STATE_UNRECOGNISED, /* may or may not have ended, so it has no usage */
    STATE_ENDED,        /* the log does not say how */
    STATE_COMPLETED,
    STATE_FAILED,
    STATE_CANCELLED,
    STATE_TIMEOUT,
    STATE_OUT_OF_MEMORY,
    STATE_BOOT_FAIL,
    STATE_DEADLINE,
    STATE_REVOKED,
    STATE_SPECIAL_EXIT,
    STATE_REQUEUED,
    STATE_NODE_FAIL,
    STATE_PREEMPTED,
    STATE_RESIZING,
    STATE_COUNT,
};

/* Returns true if the state is a way of having ended. */
static inline bool state_has_ended(int64_t state)
{
    return state >= STATE_ENDED;
}

/* Returns the state's name, which is a constant, or NULL if it has none. */
const char *state_name(int64_t state);

/*
 * Reads a name as logs have it: in any letter case, as "CANCELLED by 12", or cut short as "OUT_OF_ME+".
 * Returns STATE_UNRECOGNISED for any other.
 */
enum run_state state_from_log(const char *text);

/* Does the same, but also reads the short forms that people type, such as "cd". */
enum run_state state_from_person(const char *text);
