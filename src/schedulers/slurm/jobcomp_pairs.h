/* Finds the Key=value pairs of a jobcomp line, where free text is not quoted and may look like pairs. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum jobcomp_key {
    KEY_JOB_ID,
    KEY_USER,
    KEY_GROUP,
    KEY_NAME,
    KEY_STATE,
    KEY_PARTITION,
    KEY_LIMIT,
    KEY_START,
    KEY_END,
    KEY_HOSTS,
    KEY_NODES,
    KEY_CORES,
    KEY_WORK_DIR,
    KEY_RESERVATION,
    KEY_GRES,
    KEY_TRES,
    KEY_ACCOUNT,
    KEY_QOS,
    KEY_WCKEY,
    KEY_CLUSTER,
    KEY_SUBMIT,
    KEY_ELIGIBLE,
    KEY_ARRAY_JOB,
    KEY_ARRAY_TASK,
    KEY_HET_JOB,
    KEY_HET_OFFSET,
    KEY_EXIT,
    KEY_RUN_TIME,
    KEY_COUNT,
};

/* The keys as the log spells them. */
extern const char *const jobcomp_keys[KEY_COUNT];

struct jobcomp_pairs {
    struct {
        char *value, *end; /* NULL if the key is absent */
    } at[KEY_COUNT];
    enum jobcomp_key open_text; /* the free text that runs to the end of the line, or KEY_COUNT */
};

/*
 * Returns in how many ways the line can be read: 0, 1, or 2 for more. It sets `pairs` to the first, which
 * points into the line.
 */
int jobcomp_find_pairs(char *line, struct jobcomp_pairs *pairs);
