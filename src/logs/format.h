/* Reads a log of any known format. A new format is one file that defines a `struct format`, and one row. */
#pragma once

#include "base/zone.h"
#include "logs/input.h"
#include "model/proc.h"
#include "model/run.h"

enum gpu_count { GPUS_NOT_STATED, GPUS_PER_SLOT, GPUS_PER_JOB };

/* What an amount in one of LSF's requests is for. */
enum lsf_scope { LSF_PER_HOST, LSF_PER_SLOT, LSF_PER_JOB };

/* What a log may leave unsaid. All but the zone are optional. */
struct read_options {
    zone_t *zone;
    const char *type;
    const char *cluster;      /* for records that name none */
    bool insists_on_cluster;  /* the user named it, so another name in the log is worth a word */
    const char *columns;      /* of sacct output with no header */
    int year;                 /* of the first date in a log whose dates have none */
    const char *gpu_resource; /* Grid Engine's name for a GPU, and how a request for it counts */
    enum gpu_count gpu_count;
    int64_t lsf_memory_unit;         /* in bytes; 0 if the site has not said */
    enum lsf_scope lsf_memory_scope; /* of a request that does not say */
    bool slurm_counts_gpus; /* AccountingStorageTRES is known to have gres/gpu, so no GPUs listed means 0 */
    const struct pacct_needs *pacct_needs; /* NULL for every single process */
};

/* Where a reader's findings go. */
struct sink {
    /* A run or a step, lent for the call. Returning false stops the reading. */
    bool (*take)(const struct run *record, void *data);
    /* `is_loss` tells a record that was skipped from a warning. */
    void (*note)(size_t line, const char *message, bool is_loss, void *data);
    void *data;
    void (*begin_export)(void *data); /* optional */
    /* Optional. It takes over the list. Returning false stops the reading. */
    bool (*take_procs)(proc_list_t *procs, void *data);
};

typedef struct reading reading_t;

struct format {
    const char *name;                     /* the value of --type */
    bool (*recognises)(const char *line); /* NULL if it has no lines */
    bool (*read)(reading_t *reading, GError **error);
    bool is_from_sacct; /* its records pass through sacct_review.h */
};

/* Ends with NULL. */
extern const struct format *const formats[];

/* Fails with ERROR_USAGE for a name that no format has. */
const struct format *format_named(const char *name, GError **error);

/* Fails with ERROR_INPUT if the log is of no known format or cannot be read to its end. */
bool format_read(input_t *input, const struct read_options *options, const struct sink *sink, GError **error);
