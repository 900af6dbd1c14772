/* Records on their way from a log to the store. A batch owns them, and comes from one log. */
#pragma once

#include "model/proc.h"
#include "model/run.h"

#define BATCH_SIZE ((size_t)(12 * MIB))

typedef struct batch {
    char *source;     /* the log's name, for messages */
    bool starts_log;  /* the first batch of its log */
    bool breaks_off;  /* the log could not be read beyond it */
    GArray *runs;     /* struct run; steps that came without their run are in one of STATE_STEPS_ONLY */
    GPtrArray *notes; /* what the reader has to say about the log */
    size_t skipped;   /* records that the reader could not use */
    double progress;  /* through all the logs, from 0 to 1; below 0 if not known */

    proc_list_t *procs;         /* NULL if it has none */
    const char *cluster, *host; /* of those */
    bool is_archived;           /* it brings back what `expire` took out */
    GPtrArray *series_list;     /* GBytes: an archive's job histories */

    GStringChunk *texts;
    const char *last_texts[RUN_TEXTS];
    GPtrArray *step_arrays;
    GHashTable *holders; /* id to place in `runs`, of those with STATE_STEPS_ONLY */
    size_t size, full_size;
} batch_t;

batch_t *batch_new(const char *source);
void batch_free(batch_t *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_t, batch_free)

/* For an empty batch that is likely to fill up: makes room at once, and sets when it is full. */
void batch_reserve(batch_t *batch, size_t full_size);

/* Copies a run or a step. A step that follows its run is attached to it. */
void batch_add(batch_t *batch, const struct run *record);

/* Takes over the list. */
void batch_set_procs(batch_t *batch, proc_list_t *procs, const char *cluster, const char *host);

void batch_add_note(batch_t *batch, const char *note);

/* True if this record should go into a new batch. A run is kept together with its steps. */
bool batch_is_full(const batch_t *batch, const struct run *next);
