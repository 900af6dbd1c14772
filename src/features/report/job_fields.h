/* The columns that `jobs` can show. A new one is a row in job_fields.c, and perhaps a function. */
#pragma once

#include "base/table.h"
#include "features/report/attribute_fields.h"
#include "model/run.h"

/* One line of a listing. */
struct job_line {
    const struct run *run;  /* with its steps */
    const struct run *item; /* what the line is about: the run, or one of its steps */
    bool is_total;          /* the steps have no lines of their own */
    const struct request *request;
    GArray *attributes;  /* struct attribute_field: those that are among the fields */
    GStringChunk *texts; /* holds the texts that are made for this line */
};

struct job_field {
    struct column column;
    const char *other_names; /* sacct's, separated by blanks */
    struct value (*value)(const struct job_line *line, size_t argument);
    size_t argument; /* for most functions, the index of one of a run's numbers or texts, or a unit */
};

/* All the fields, ending with an empty one. */
extern const struct job_field job_fields[];

/* Returns the field that has this among its names, in any letter case, or NULL if there is none. */
const struct job_field *job_field_named(const char *name);

/* Returns the field of the line's attribute with this index. It has no name of its own. */
struct job_field job_field_of_attribute(size_t index);

/* Adds a row of name and meaning for each field, for --help-fields. */
void job_fields_describe(table_t *description);
