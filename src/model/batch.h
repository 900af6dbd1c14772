/* Records on their way from a log to the store. A batch owns them, and comes from one log. */
#pragma once

#include "model/proc.h"
#include "model/run.h"

/* A batch is full at about this many bytes, unless batch_reserve() says otherwise. */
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
    const char *cluster, *host; /* on which the processes ran */
    bool is_archived;           /* it brings back what `expire` took out */
    GPtrArray *series_list;     /* GBytes: an archive's packed job series */

    GStringChunk *texts;               /* holds the records' texts */
    const char *last_texts[RUN_TEXTS]; /* the latest of each field, which the next record may share */
    GPtrArray *owned_memory;           /* the arrays of steps, and other memory to free with the batch */
    struct run *next_step;             /* the unused rest of the last block of steps */
    size_t step_room;
    GHashTable *holders; /* for each run of STATE_STEPS_ONLY, from its id to its index in `runs` plus one */
    size_t size, full_size; /* in bytes */
} batch_t;

/* Returns an empty batch of the log with this name. Free it with batch_free(), which takes NULL too. */
batch_t *batch_new(const char *source);
void batch_free(batch_t *batch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(batch_t, batch_free)

/* Makes room at once in an empty batch that is likely to fill up, and sets the bytes at which it is full. */
void batch_reserve(batch_t *batch, size_t full_size);

/* Copies a run or a step. A step that follows its run is attached to it. */
void batch_add(batch_t *batch, const struct run *record);

/* Gives the batch the processes of one host. It takes over the list, and copies the two names. */
void batch_set_procs(batch_t *batch, proc_list_t *procs, const char *cluster, const char *host);

/* Adds a copy of something that the reader has to say about the log. */
void batch_add_note(batch_t *batch, const char *note);

/* Returns true if the next record should go into a new batch. A run is kept together with its steps. */
bool batch_is_full(const batch_t *batch, const struct run *next);
