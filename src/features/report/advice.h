/*
 * Advice on what a job's owner could change, and the rules that running and ended jobs share. Nothing is said
 * that the figures do not support. docs/job.md has the rules.
 */
#pragma once

#include "model/job.h"

/* Jobs start slowly, so their use of cores and GPUs is not judged before this. */
#define ADVICE_AFTER_MS (MINUTE * 1000)

/* A job wastes cores if it uses less than this part of them. Full use of two-way hyperthreads is a half. */
#define LOW_CORE_SHARE 0.4

/* A job wastes memory or time if it uses less than this part of what it asked for. */
#define WASTE_SHARE 0.25

/* Advice asks for this many times what the job needed. */
#define HEADROOM 1.5

/* A job that uses less than this does nothing. */
#define IDLE_MILLICORES 50

struct advice {
    const char *kind;           /* a fixed word, such as idle_nodes */
    char *text;                 /* whole sentences */
    char *directive;            /* the line to put in the job script, if there is one */
    int64_t amount;             /* the cores, bytes on a node or milliseconds that it asks for, or UNKNOWN */
    GPtrArray *jobs;            /* struct job, which it borrows; NULL if it is about all that were judged */
    char *gpu_type, *partition; /* what advice on a smaller GPU asks for; NULL for no change */
};

/* What is being judged, and what has been said of it. */
struct adviser {
    const struct job *job; /* it stands for all that are judged together */
    GPtrArray *advice;     /* struct advice */
};

/* Returns an adviser who has said nothing yet. The caller frees its array. */
struct adviser adviser_for(const struct job *job);

/* Adds a piece of advice, which takes over the directive, and returns it. */
struct advice *advise(struct adviser *adviser, const char *kind, char *directive, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Appends a sentence to a piece of advice. */
void advice_add_sentence(struct advice *advice, const char *sentence);

/* Returns the first of this kind in an array of struct advice, or NULL. */
struct advice *advice_find(const GPtrArray *advice, const char *kind);

/* Returns what append_size() or append_duration() writes for the quantity. The caller frees it. */
char *quantity_text(void (*append)(GString *, int64_t), int64_t quantity);

/* The figures are those of the whole job, less any nodes that are idle. */
struct core_use {
    int64_t millicores, cores, physical_cores;
    bool is_one_node;
    int64_t fewest_cores;   /* on fewer, it might not end within its time limit */
    bool overruns_one_core; /* its CPU time is more than that limit */
};

/* Returns the advice that it adds, or NULL. `opening` is a subject with its verb, such as "It uses". */
struct advice *advise_on_cores(struct adviser *adviser, const char *opening, const struct core_use *use);

/* Does the same for a job that never needed more than `max_bytes` on a node. `subject` has no verb. */
struct advice *advise_on_spare_memory(struct adviser *adviser, const char *subject, int64_t max_bytes,
                                      int64_t limit_bytes, int64_t node_cores);
