#include "schedulers/slurm/jobcomp_pairs.h"

#include <string.h>

/* Text full of look-alike keys is called ambiguous rather than searched for ever. */
#define MAX_TRIES 200

const char *const jobcomp_keys[KEY_COUNT] = {
    "JobId",        "UserId",     "GroupId",     "Name",     "JobState",     "Partition", "TimeLimit",
    "StartTime",    "EndTime",    "NodeList",    "NodeCnt",  "ProcCnt",      "WorkDir",   "ReservationName",
    "Gres",         "Tres",       "Account",     "QOS",      "WcKey",        "Cluster",   "SubmitTime",
    "EligibleTime", "ArrayJobId", "ArrayTaskId", "HetJobId", "HetJobOffset", "ExitCode",  "RunTime",
};

/* Slurm writes the same key after each free text. Only there can the text end. */
static const char *const followers[KEY_COUNT] = {
    [KEY_NAME] = " JobState=",
    [KEY_WORK_DIR] = " ReservationName=",
    [KEY_WCKEY] = " Cluster=",
};

struct search {
    struct jobcomp_pairs *first;
    int readings, tries;
};

static enum jobcomp_key key_named(const char *word, size_t length)
{
    enum jobcomp_key key = 0;

    while (key < KEY_COUNT && (strncmp(jobcomp_keys[key], word, length) != 0 || jobcomp_keys[key][length]))
        key++;
    return key;
}

static void read_pairs(struct search *search, char *next, struct jobcomp_pairs pairs);

/* A site's own script may write other keys after the text. */
static bool has_other_order(const struct jobcomp_pairs *pairs, enum jobcomp_key key)
{
    if (key == KEY_NAME)
        return pairs->at[KEY_STATE].value != NULL;
    if (key == KEY_WCKEY)
        return pairs->at[KEY_CLUSTER].value != NULL;
    return pairs->at[KEY_RESERVATION].value || !pairs->at[KEY_END].value;
}

static void try_ends_of_text(struct search *search, enum jobcomp_key key, struct jobcomp_pairs pairs)
{
    char *end = strstr(pairs.at[key].value, followers[key]);

    if (!end) {
        pairs.open_text = key;
        pairs.at[key].end = strchr(pairs.at[key].value, '\0');
        read_pairs(search, pairs.at[key].end, pairs);
    }
    for (; end && search->readings < 2; end = strstr(end + 1, followers[key])) {
        pairs.at[key].end = end;
        read_pairs(search, end, pairs);
    }
}

/* Reads up to the next free text. A key that comes twice shows that the text before was cut wrongly. */
static void read_pairs(struct search *search, char *next, struct jobcomp_pairs pairs)
{
    enum jobcomp_key last = KEY_COUNT;

    if (++search->tries > MAX_TRIES) {
        search->readings = 2;
        return;
    }
    for (next += strspn(next, " "); *next; next += strspn(next, " ")) {
        size_t length = strcspn(next, "= ");
        char *end = strchrnul(next, ' ');
        bool is_pair = next[length] == '=';
        if (is_pair)
            last = key_named(next, length);
        if (is_pair && last < KEY_COUNT) {
            if (pairs.at[last].value)
                return;
            pairs.at[last].value = next + length + 1;
            if (followers[last] && !has_other_order(&pairs, last)) {
                try_ends_of_text(search, last, pairs);
                return;
            }
        }
        if (last < KEY_COUNT)
            pairs.at[last].end = end;
        next = end;
    }
    /* A reading that passes over the times took part of a name for keys. */
    if (!pairs.at[KEY_END].value && pairs.at[KEY_WORK_DIR].value && pairs.at[KEY_STATE].value)
        return;
    if (search->readings == 0)
        *search->first = pairs;
    search->readings++;
}

int jobcomp_find_pairs(char *line, struct jobcomp_pairs *pairs)
{
    struct search search = { .first = pairs };

    read_pairs(&search, line, (struct jobcomp_pairs){ .open_text = KEY_COUNT });
    return MIN(search.readings, 2);
}
