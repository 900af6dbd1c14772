/* The columns that `jobs` can show. A new one is a row, and perhaps a function. */
#pragma once

#include "base/config.h"
#include "base/table.h"
#include "model/run.h"
#include "store/store.h"

/* One line of a listing. */
struct job_line {
    const struct run *run;  /* with its steps */
    const struct run *item; /* the run, or one of its steps */
    bool is_total;          /* the steps are not shown */
    const config_t *config;
    store_t *store;
    GStringChunk *texts; /* for values that are made on the way */
};

struct job_field {
    struct column column;
    const char *other_names; /* sacct's, separated by blanks */
    struct value (*value)(const struct job_line *line, size_t argument);
    size_t argument;
};

/* Ends with an empty one. */
extern const struct job_field job_fields[];

/* By any of its names in any letter case. NULL if there is none. */
const struct job_field *job_field_named(const char *name);
