#include "model/state.h"

#include <glib.h>
#include <string.h>

static const struct spelling {
    enum run_state state;
    const char *name, *letters;
} spellings[] = {
    { STATE_COMPLETED, "COMPLETED", "cd" },
    { STATE_CANCELLED, "CANCELLED", "ca" },
    { STATE_FAILED, "FAILED", "f" },
    { STATE_TIMEOUT, "TIMEOUT", "to" },
    { STATE_PENDING, "PENDING", "pd" },
    { STATE_RUNNING, "RUNNING", "r" },
    { STATE_SUSPENDED, "SUSPENDED", "s" },
    { STATE_OUT_OF_MEMORY, "OUT_OF_MEMORY", "oom" },
    { STATE_NODE_FAIL, "NODE_FAIL", "nf" },
    { STATE_PREEMPTED, "PREEMPTED", "pr" },
    { STATE_REQUEUED, "REQUEUED", "rq" },
    { STATE_RESIZING, "RESIZING", "rs" },
    { STATE_BOOT_FAIL, "BOOT_FAIL", "bf" },
    { STATE_DEADLINE, "DEADLINE", "dl" },
    { STATE_REVOKED, "REVOKED", "rv" },
    { STATE_SPECIAL_EXIT, "SPECIAL_EXIT", "se" },
    /* Other names for the same. */
    { STATE_COMPLETED, "COMPLETE", "" },
    { STATE_CANCELLED, "CANCELED", "" },
    { STATE_RUNNING, "COMPLETING", "cg" },
    { STATE_RUNNING, "CONFIGURING", "cf" },
    { STATE_REQUEUED, "REQUEUE_HOLD", "rh" },
    { STATE_REQUEUED, "REQUEUE_FED", "rf" },
};

const char *state_name(int64_t state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (spellings[i].state == state)
            return spellings[i].name;
    return NULL;
}

enum run_state state_from_log(const char *text)
{
    /* Most runs end so, which spares a log's reader the search. */
    if (strcmp(text, "COMPLETED") == 0)
        return STATE_COMPLETED;
    size_t length = strcspn(text, " +");
    bool is_cut = text[length] == '+' && length >= 4;

    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++)
        if (g_ascii_strncasecmp(spellings[i].name, text, length) == 0 &&
            (is_cut || !spellings[i].name[length]))
            return spellings[i].state;
    return STATE_UNRECOGNISED;
}

enum run_state state_from_person(const char *text)
{
    for (size_t i = 0; *text && i < G_N_ELEMENTS(spellings); i++)
        if (g_ascii_strcasecmp(spellings[i].letters, text) == 0)
            return spellings[i].state;
    return state_from_log(text);
}
