/* Finds the key=value pairs of a PBS record, where users' text is at best quoted and never escaped. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum pbs_key {
    PBS_USER,
    PBS_GROUP,
    PBS_ACCOUNT,
    PBS_PROJECT,
    PBS_NAME,
    PBS_QUEUE,
    PBS_RESERVATION,
    PBS_SUBMIT,
    PBS_ELIGIBLE,
    PBS_START,
    PBS_START_COUNT,
    PBS_OWNER,
    PBS_HOSTS,
    PBS_VNODES,
    PBS_GPU_HOSTS,
    PBS_ASKED_CORES,
    PBS_ASKED_PROCESSORS,
    PBS_ASKED_GPUS,
    PBS_SITE_GPUS,
    PBS_SITE_GPU,
    PBS_ASKED_MEMORY,
    PBS_ASKED_MEMORY_EACH,
    PBS_ASKED_VMEM,
    PBS_ASKED_VMEM_EACH,
    PBS_ASKED_NODES,
    PBS_NEEDED_NODES,
    PBS_NODE_COUNT,
    PBS_SELECT,
    PBS_PLACE,
    PBS_NODE_ACCESS,
    PBS_NODE_EXCLUSIVE,
    PBS_EXTENSIONS,
    PBS_GENERIC,
    PBS_SOFTWARE,
    PBS_CRAY_SIZE,
    PBS_CRAY_WIDTH,
    PBS_CRAY_DEPTH,
    PBS_CRAY_PER_NODE,
    PBS_CRAY_NODES,
    PBS_CRAY_MEMORY,
    PBS_LIMIT,
    /* The server writes these after all that users control. */
    PBS_END,
    PBS_EXIT,
    PBS_RUN_COUNT,
    PBS_ASSIGNED_CORES,
    PBS_ASSIGNED_MEMORY,
    PBS_ASSIGNED_GPUS,
    PBS_USED_CPU,
    PBS_USED_MEMORY,
    PBS_USED_VMEM,
    PBS_USED_TIME,
    PBS_USED_KILOWATT_HOURS,
    PBS_USED_JOULES,
    PBS_KEY_COUNT,
};

/* The name of each key, as the log writes it. */
extern const char *const pbs_keys[PBS_KEY_COUNT];

/* Any resource that a site defines has keys that begin so. A record's first PBS_MAX_OTHERS such are read. */
#define PBS_ASKED_PREFIX "Resource_List."
#define PBS_ASSIGNED_PREFIX "resource_assigned."
#define PBS_MAX_OTHERS 128

struct pbs_value {
    char *value, *end; /* NULL if the key is absent */
};

/* Where each value begins and ends in a record, without its quotes. */
struct pbs_pairs {
    struct pbs_value at[PBS_KEY_COUNT];
    size_t other_count;
    struct {
        char *key; /* an equals sign ends it */
        struct pbs_value at;
    } others[PBS_MAX_OTHERS];
};

enum pbs_verdict {
    PBS_CLEAR,      /* there is just one way to read the record */
    PBS_REPEATS,    /* a key comes twice; the one that the server wrote was taken */
    PBS_OPEN_QUOTE, /* the record may go on in the next line */
    PBS_AMBIGUOUS,  /* there are several ways to read it */
};

/* Finds the values in the text after a record's id, and returns how sure that is. They point into it. */
enum pbs_verdict pbs_find_pairs(char *message, struct pbs_pairs *pairs);
