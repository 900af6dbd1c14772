/* Sees to it that the kernel writes records, to somebody else's file or else to the agent's own. */
#pragma once

#include "agent/pacct_follower.h"
#include "agent/settings.h"
#include "codec/agent_batch.h"

struct accounting {
    const struct agent_settings *settings;
    pacct_follower_t *follower;
    struct problems *problems;
    enum accounting_state state;
    int quiet_rounds;
    bool waits;        /* for somebody who has had it on, and may only be rotating their file */
    bool has_left_old; /* the kernel no longer writes to the agent's rotated file */
};

char *accounting_own_path(const char *state_folder);

/* The trail must have been restored. */
void accounting_begin(struct accounting *accounting);

/* Before each later round. `has_news` says that the last brought records, and `is_kept` that they were
 * spooled. */
void accounting_tend(struct accounting *accounting, bool has_news, bool is_kept);

/* Before the last round. */
void accounting_end(struct accounting *accounting);

/* Once all that has been written is in the spool. */
void accounting_discard_old(const struct accounting *accounting);

/* Switches accounting off if, and only if, the kernel writes to the agent's file. `was_own` says whether it
 * did. */
bool accounting_release(const char *state_folder, bool *was_own, GError **error);

/* The file that the kernel writes to, if it is the agent's, the named one or one of the usual; else NULL. */
char *accounting_find_file(const struct agent_settings *settings);
