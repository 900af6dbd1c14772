/* Reads the value in one cell of sacct's output, as sacct wrote it or as a spreadsheet saved it again. */
#pragma once

#include "logs/time_spellings.h"
#include "schedulers/slurm/values.h"

/* What a cell holds. Some types set the field of the record that their column names. */
enum cell_type {
    CELL_UNUSED, /* it only has to be passed over */
    CELL_ID,
    CELL_RAW_ID,
    CELL_TEXT,
    CELL_STATE,
    CELL_EXIT,
    CELL_TIME,
    CELL_COUNT,
    CELL_SIZE,
    CELL_RUN_TIME, /* a duration that sacct always writes with its hours */
    CELL_DURATION,
    CELL_SECONDS,
    CELL_LIMIT,
    CELL_MINUTES,
    CELL_CORE_TIME,
    CELL_CORE_SECONDS,
    CELL_ALLOCATED, /* this and the next three are lists of trackable resources */
    CELL_TOTAL_USE,
    CELL_LEAST_USE,
    CELL_PEAK_USE,
    CELL_REQUESTED, /* this list and the next two are read only for the rows that need them */
    CELL_GRES,
    CELL_REQUESTED_GRES,
    CELL_ENERGY,
    CELL_ROUNDED_ENERGY,
    CELL_REQUESTED_MEMORY,
};

/* A cell of AllocTRES that has been read. */
struct known_tres {
    char text[192]; /* empty if it was longer */
    struct tres tres;
};

/* A cell with a time as sacct writes it, which has been read. */
struct known_time {
    char text[sizeof "2025-03-02T01:53:02"];
    int64_t wall; /* 0 until there is one */
};

/* How one export writes its values. */
struct cell_style {
    bool from_spreadsheet;
    char separator; /* 0 unless it is a single byte */
    enum date_order date_order;

    /* AllocTRES is the slowest cell to read, and mostly the same as in the job or the step above. */
    struct known_tres known[2];
    size_t latest_known;
    /* A step's four times are mostly its job's start and end. This has the last of each kind. */
    struct known_time known_end, known_start;
};

/* A row's values, before those that stand in for others are weighed up. */
struct row {
    struct cell_style *style;
    zone_t *zone; /* may be NULL */
    struct run record;
    struct run raw; /* only the id, from JobIDRaw */
    /* These are the sets of the record's times that name no zone, or lack seconds, a clock or a year. */
    fields_t walls, to_the_minute, to_the_day, yearless;
    const char *state;
    const struct tres *allocated;                  /* it is the style's, and NULL if the row has none */
    const char *requested, *gres, *requested_gres; /* the cells, or NULL */
    struct tres_usage total_use;
    int64_t core_ms, requested_memory;
    int64_t rounded_energy;
    int64_t least_memory; /* that a task used */
    char requested_per;   /* 'c' for each core, 'n' for each node, or 0 for the job */
    const char *fault;    /* why the last cell could not be read, where there is more to say than usual */
};

/* Makes every value unknown. The row borrows the style and the zone. */
void row_init(struct row *row, struct cell_style *style, zone_t *zone);

/*
 * Reads a cell that is not empty. Returns false if it is no value of that type. It may change the text, which
 * the row borrows. `field` is an index in the record's numbers. CELL_TEXT needs no reading, and is left
 * alone.
 */
bool row_take_cell(struct row *row, enum cell_type type, size_t field, char *text);
