/*
 * For src/store/ alone: short ways to run a statement on either engine.
 *
 * One text serves both, so it keeps to what SQLite 3.26 and PostgreSQL 13 share. Mind that PostgreSQL takes
 * no number for a condition, sorts NULL last, and wants a subquery in FROM to have a name. In ON CONFLICT DO
 * UPDATE, the old row's columns need their table's name. Both engines also have greatest(a, b), least(a, b)
 * and is_marked(marks, n), which is true unless byte n of a blob is there and is zero.
 */
#pragma once

#include "base/bytes.h"
#include "model/run.h"
#include "store/store.h"

typedef struct sql sql_t;

struct store {
    const struct engine *engine;
    void *connection; /* the engine's own */
    char *name;       /* for messages, so without any password; NULL for a scratch store */
    int64_t deadline; /* on the monotonic clock; 0 for none */
    int64_t format;   /* 0 until it is known to be the current one */
    GError *failure;
    bool is_cut_off; /* the failure is a lost connection */
    int cuts;        /* in a row */
    bool is_writing, is_throwaway;
    bool skips_kinds; /* a throwaway store has no sums at LEVEL_KIND until they are first read */

    /* These last for one transaction. */
    GPtrArray *profiles;     /* by id */
    GHashTable *profile_ids; /* by packed form */
    int64_t last_profile;    /* that was looked up */
    struct run_rows *runs;
    struct run_crowds *crowds;
    struct day_changes *day_changes;
    GHashTable *projects;  /* by name; NULL for one that is not there */
    GHashTable *spellings; /* a project's name in lower case, to its own; "" if several have it */
    GHashTable *cluster_names;
    GHashTable *shelves;      /* of rows that were read ahead */
    GHashTable *claimed_jobs; /* NULL until it is worth reading */
    int claim_searches;
    GStringChunk *texts;
    GPtrArray *deferred;
    int64_t last_entry, entry_day; /* of the journal */
    int64_t first_sampled_job;     /* UNKNOWN until asked for */

    GString *packed, *packed_steps, *packed_profile; /* scratch space */
    GStringChunk *found_bytes;
    size_t found_length;
};

/*
 * Starts a statement whose text is a literal. Each letter of `kinds` binds an argument: i an int64_t, n the
 * same with UNKNOWN as NULL, t a text, b a const struct bytes * with none as NULL. Returns NULL on failure.
 */
sql_t *sql_start(store_t *store, const char *text, const char *kinds, ...);

/* Steps to the next row. After the last, or on failure, it resets the statement. */
bool sql_row(store_t *store, sql_t *statement);

/* Leaves a statement before its last row. It may be NULL. */
void sql_reset(sql_t *statement);

#define sql_run(store, ...) ((void)sql_row(store, sql_start(store, __VA_ARGS__)))

/* Runs an INSERT of one row that leaves out the INTEGER PRIMARY KEY `id`, and returns the id that it got. */
int64_t sql_insert(store_t *store, const char *text, const char *kinds, ...);

/* Runs an INSERT, UPDATE or DELETE, and returns how many rows it changed. */
int64_t sql_count_changes(store_t *store, sql_t *statement);
#define sql_change(store, ...) sql_count_changes(store, sql_start(store, __VA_ARGS__))

/* The first column of the first row; UNKNOWN if there is none or it is NULL. */
int64_t sql_first_number(store_t *store, sql_t *statement);
#define sql_number(store, ...) sql_first_number(store, sql_start(store, __VA_ARGS__))

/* The same as a text, as sql_text() gives it; NULL if there is none. */
const char *sql_first_text(store_t *store, sql_t *statement);

/* 0 for NULL. */
int64_t sql_integer(sql_t *statement, int column);

/* UNKNOWN for NULL. */
int64_t sql_quantity(sql_t *statement, int column);

/* These two last until the next row. NULL gives no bytes, and a text of NULL. */
struct bytes sql_bytes(sql_t *statement, int column);
const char *sql_lent_text(sql_t *statement, int column);

/* Kept with store_keep(); NULL if it is empty. */
const char *sql_text(store_t *store, sql_t *statement, int column);

/* Comes before a statement that gives a row of a partitioned table this time. deferred_add() needs none. */
void sql_make_room(store_t *store, const char *table, int64_t time);

/* Several statements with nothing to bind. */
void sql_script(store_t *store, const char *text);

void sql_note_damage(store_t *store);
