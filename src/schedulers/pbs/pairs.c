#include "schedulers/pbs/pairs.h"

#include <string.h>

#define NAME_KEY " jobname="
#define PROJECT_KEY " project="
#define MAX_TRIES 16

const char *const pbs_keys[PBS_KEY_COUNT] = {
    [PBS_USER] = "user",
    [PBS_GROUP] = "group",
    [PBS_ACCOUNT] = "account",
    [PBS_PROJECT] = "project",
    [PBS_NAME] = "jobname",
    [PBS_QUEUE] = "queue",
    [PBS_RESERVATION] = "resvname",
    [PBS_SUBMIT] = "ctime",
    [PBS_ELIGIBLE] = "etime",
    [PBS_START] = "start",
    [PBS_START_COUNT] = "start_count",
    [PBS_OWNER] = "owner",
    [PBS_HOSTS] = "exec_host",
    [PBS_VNODES] = "exec_vnode",
    [PBS_GPU_HOSTS] = "exec_gpus",
    [PBS_ASKED_CORES] = "Resource_List.ncpus",
    [PBS_ASKED_PROCESSORS] = "Resource_List.procs",
    [PBS_ASKED_GPUS] = "Resource_List.ngpus",
    [PBS_SITE_GPUS] = "Resource_List.gpus",
    [PBS_SITE_GPU] = "Resource_List.gpu",
    [PBS_ASKED_MEMORY] = "Resource_List.mem",
    [PBS_ASKED_MEMORY_EACH] = "Resource_List.pmem",
    [PBS_ASKED_VMEM] = "Resource_List.vmem",
    [PBS_ASKED_VMEM_EACH] = "Resource_List.pvmem",
    [PBS_ASKED_NODES] = "Resource_List.nodes",
    [PBS_NEEDED_NODES] = "Resource_List.neednodes",
    [PBS_NODE_COUNT] = "Resource_List.nodect",
    [PBS_SELECT] = "Resource_List.select",
    [PBS_PLACE] = "Resource_List.place",
    [PBS_NODE_ACCESS] = "Resource_List.naccesspolicy",
    [PBS_NODE_EXCLUSIVE] = "Resource_List.node_exclusive",
    [PBS_EXTENSIONS] = "Resource_List.x",
    [PBS_GENERIC] = "Resource_List.gres",
    [PBS_SOFTWARE] = "Resource_List.software",
    [PBS_CRAY_SIZE] = "Resource_List.size",
    [PBS_CRAY_WIDTH] = "Resource_List.mppwidth",
    [PBS_CRAY_DEPTH] = "Resource_List.mppdepth",
    [PBS_CRAY_PER_NODE] = "Resource_List.mppnppn",
    [PBS_CRAY_NODES] = "Resource_List.mppnodect",
    [PBS_CRAY_MEMORY] = "Resource_List.mppmem",
    [PBS_LIMIT] = "Resource_List.walltime",
    [PBS_END] = "end",
    [PBS_EXIT] = "Exit_status",
    [PBS_RUN_COUNT] = "run_count",
    [PBS_ASSIGNED_CORES] = "resource_assigned.ncpus",
    [PBS_ASSIGNED_MEMORY] = "resource_assigned.mem",
    [PBS_ASSIGNED_GPUS] = "resource_assigned.ngpus",
    [PBS_USED_CPU] = "resources_used.cput",
    [PBS_USED_MEMORY] = "resources_used.mem",
    [PBS_USED_VMEM] = "resources_used.vmem",
    [PBS_USED_TIME] = "resources_used.walltime",
    [PBS_USED_KILOWATT_HOURS] = "resources_used.energy",
    [PBS_USED_JOULES] = "resources_used.energy_used",
};

/* Keys differ at their ends, and hashing all of each would take a twentieth of an import. */
static guint hash_key(const void *key)
{
    const size_t length = strlen(key);
    guint end = 0;

    if (length < sizeof end)
        return g_str_hash(key);
    memcpy(&end, (const char *)key + length - sizeof end, sizeof end);
    return end + (guint)length;
}

static void *index_keys(G_GNUC_UNUSED void *unused)
{
    GHashTable *keys = g_hash_table_new(hash_key, g_str_equal);

    for (size_t key = 0; key < PBS_KEY_COUNT; key++)
        g_hash_table_insert(keys, (char *)pbs_keys[key], (void *)&pbs_keys[key]);
    return keys;
}

/* Returns the key whose name ends at `equals_sign`, or PBS_KEY_COUNT for one that is of no interest. */
static enum pbs_key key_named(char *name, char *equals_sign)
{
    static GOnce keys = G_ONCE_INIT;

    *equals_sign = '\0';
    const char *const *found = g_hash_table_lookup(g_once(&keys, index_keys, NULL), name);
    *equals_sign = '=';
    return found ? (enum pbs_key)(found - pbs_keys) : PBS_KEY_COUNT;
}

static void set_value(struct pbs_value *at, char *value, char *end)
{
    bool is_quoted = end - value >= 2 && (*value == '"' || *value == '\'') && end[-1] == *value;

    at->value = is_quoted ? value + 1 : value;
    at->end = is_quoted ? end - 1 : end;
}

/* The server writes a job's resources after its start, and so after its name, which may imitate them. */
static void keep_if_resource(struct pbs_pairs *pairs, char *key, char *value, char *end)
{
    if (!pairs->at[PBS_START].value || pairs->other_count == PBS_MAX_OTHERS ||
        (!g_str_has_prefix(key, PBS_ASKED_PREFIX) && !g_str_has_prefix(key, PBS_ASSIGNED_PREFIX)))
        return;
    pairs->others[pairs->other_count].key = key;
    set_value(&pairs->others[pairs->other_count++].at, value, end);
}

/* Returns NULL if a quote is not closed. A job name is never quoted, but in Torque it may begin with one. */
static char *end_of_value(char *value, enum pbs_key key)
{
    if (key == PBS_NAME || (*value != '"' && *value != '\''))
        return strchrnul(value, ' ');
    char *quote = value;
    do
        quote = strchr(quote + 1, *value);
    while (quote && quote[1] && quote[1] != ' ');
    return quote ? quote + 1 : NULL;
}

static char *after_blanks(char *text)
{
    while (*text == ' ')
        text++;
    return text;
}

/* Reads to the end, or stops at an account that stands before the job's name and sets `account`. */
static enum pbs_verdict read_pairs(char *next, struct pbs_pairs *pairs, char **account)
{
    enum pbs_verdict verdict = PBS_CLEAR;
    enum pbs_key key = PBS_KEY_COUNT;

    for (next = after_blanks(next); *next; next = after_blanks(next)) {
        size_t length = strcspn(next, "= ");
        /* A word with no = goes on with the value before it, if that is one that can hold blanks. */
        if (next[length] != '=') {
            next += length;
            if (key == PBS_NAME || key == PBS_ACCOUNT)
                pairs->at[key].end = next;
            continue;
        }
        char *name = next, *value = next + length + 1;
        key = key_named(next, next + length);
        if (key == PBS_ACCOUNT && account && !pairs->at[PBS_NAME].value) {
            *account = value;
            break;
        }
        /* Torque may put the account last, unquoted. */
        bool is_last = key == PBS_ACCOUNT && pairs->at[PBS_END].value && *value != '"';
        next = is_last ? strchr(value, '\0') : end_of_value(value, key);
        if (!next)
            return PBS_OPEN_QUOTE;
        if (key == PBS_KEY_COUNT)
            keep_if_resource(pairs, name, value, next);
        else if (pairs->at[key].value)
            verdict = PBS_REPEATS;
        /* Of a repeated key, the server's is the first before the users' texts and the last after them. */
        if (key < PBS_KEY_COUNT && (!pairs->at[key].value || key >= PBS_END))
            set_value(&pairs->at[key], value, next);
        else
            key = PBS_KEY_COUNT;
    }
    return verdict;
}

/*
 * Between the account's start and the job's name there is the account, and then perhaps the project. Returns
 * false if the account has an opening quote and no closing one.
 */
static bool read_account(struct pbs_pairs *pairs, char *account, char *end)
{
    char *project = g_strrstr_len(account, end - account, PROJECT_KEY);
    bool is_quoted = *account == '"';

    if (project && (!is_quoted || project[-1] == '"') &&
        !memchr(project + strlen(PROJECT_KEY), '=', (size_t)(end - project) - strlen(PROJECT_KEY))) {
        set_value(&pairs->at[PBS_PROJECT], project + strlen(PROJECT_KEY), end);
        end = project;
    }
    char *other_id = g_strrstr_len(account, end - account, " accounting_id=");
    if (other_id && (!is_quoted || other_id[-1] == '"'))
        end = other_id;
    set_value(&pairs->at[PBS_ACCOUNT], account, end);
    return !is_quoted || pairs->at[PBS_ACCOUNT].value != account;
}

/* The account may hold anything, so each job name after it is tried as the real one. */
static enum pbs_verdict find_end_of_account(struct pbs_pairs *pairs, char *account)
{
    const struct pbs_pairs before = *pairs;
    size_t counts[PBS_AMBIGUOUS] = { 0 }; /* of the tries, by their verdict */
    size_t tries = 0;

    for (char *name = strstr(account, NAME_KEY); name; name = strstr(name + 1, NAME_KEY)) {
        struct pbs_pairs tried = before;
        tries++;
        if (tries > MAX_TRIES)
            return PBS_AMBIGUOUS;
        if (!read_account(&tried, account, name))
            continue;
        enum pbs_verdict verdict = read_pairs(name, &tried, NULL);
        if (verdict != PBS_OPEN_QUOTE && !tried.at[PBS_SUBMIT].value && tries > 1)
            continue;
        if (verdict == PBS_CLEAR || (verdict == PBS_REPEATS && counts[PBS_CLEAR] == 0))
            *pairs = tried;
        counts[verdict]++;
    }
    if (counts[PBS_CLEAR] == 1)
        return PBS_CLEAR;
    if (counts[PBS_CLEAR] > 1 || counts[PBS_REPEATS] > 1)
        return PBS_AMBIGUOUS;
    if (counts[PBS_REPEATS] == 1)
        return PBS_REPEATS;
    if (tries > 0 || *account == '"')
        return PBS_OPEN_QUOTE;
    return read_pairs(account - strlen("account="), pairs, NULL);
}

enum pbs_verdict pbs_find_pairs(char *message, struct pbs_pairs *pairs)
{
    char *account = NULL;

    memset(pairs->at, 0, sizeof pairs->at);
    pairs->other_count = 0;
    enum pbs_verdict verdict = read_pairs(message, pairs, &account);
    return account ? find_end_of_account(pairs, account) : verdict;
}
