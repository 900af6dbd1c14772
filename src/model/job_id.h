/* Job ids as people, hooks and agents write them, in the spelling of any scheduler. */
#pragma once

#include "base/quantity.h"

/* What an id stands for. Stores hold these numbers. */
enum id_form {
    ID_NONE,      /* the log has no ids; `job` is the record's line, and it matches nothing */
    ID_RAW_ONLY,  /* the log cannot tell a plain job from an array task's raw id */
    ID_PLAIN,     /* a job, or a whole array */
    ID_RANGE,     /* several tasks of an array; `task` is the first */
    ID_ARRAY,     /* one task of an array */
    ID_COMPONENT, /* a component of a heterogeneous job; `task` is its offset */
};

/* Its texts point into the text that it was read from. */
struct job_id {
    int64_t job;
    int64_t task; /* UNKNOWN if the id names none */
    enum id_form form;
    const char *range; /* of ID_RANGE, such as "4-9,11%2"; it ends at a ] or at the end of the text */
    const char *step;  /* such as "0" or "batch"; NULL if the id names none */
};

/* Schedulers disagree on what follows the dot in 12.3, so the caller says which it means. */
enum job_id_dot {
    DOT_IS_STEP, /* Slurm's step: 12.0, 12.batch */
    DOT_IS_TASK, /* Grid Engine's task or range: 12.3, 12.4-9:1; anything else is a PBS server's name */
};

/*
 * Reads a whole text as an id. Returns false if it has none of these forms:
 *
 *   12   12_3   12+1   12_[4-9,11%2]          Slurm; 12_3.0 and 12+1.batch name steps
 *   12[3]   12[]   12[4-9]   12[3].server     PBS and LSF; the server's name is dropped
 *   12.3   12.batch   12.server               as `dot` says
 */
bool job_id_parse(const char *text, enum job_id_dot dot, struct job_id *id);

/*
 * Returns true if the id names this job or task, whatever its step. An id with no task names every task of
 * its array, and also the task that Slurm gave it to as a raw id. `task` and `raw_id` may be UNKNOWN.
 */
bool job_id_names(const struct job_id *id, int64_t job, int64_t task, int64_t raw_id);

/* Compares two of these by their jobs alone, as qsort() gives them. */
int job_id_compare_jobs(const void *first, const void *second);

/*
 * Appends the id without its step. `task_mark` chooses the spelling: '_' gives 12_3, '[' gives 12[3] and '.'
 * gives 12.3. A component is always 12+1.
 */
void job_id_append(GString *out, const struct job_id *id, char task_mark);

/* Returns what job_id_append() would append. The caller frees it. */
char *job_id_text(const struct job_id *id, char task_mark);

/* Returns true for text that could be a job's id or a node's name, and no command takes for an option. */
bool is_plain_word(const char *text);
