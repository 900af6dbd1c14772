/* The store's half of `share apply` chooses the priority overrides to write, and notes that they were. */
#pragma once

/* The columns of "share-plan". It has a row for each job that has an override, or is to lose one. */
enum plan_cell {
    PLAN_HANDLE,    /* what the scheduler's priority control calls the job */
    PLAN_JOB,       /* its number */
    PLAN_LEVEL,     /* 0 if it is to lose its override */
    PLAN_VALUE,     /* what to write */
    PLAN_IS_CHANGE, /* 1 if the scheduler does not have that value yet */
    PLAN_CELLS,
};
