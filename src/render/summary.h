/*
 * Turns groups of summed records into a table. It reads --by, --fields, --sort, --reverse and --top, ranks
 * the groups, and adds the row of others and the total. It does no summing, so a feature uses it in this
 * order:
 *
 *   1. summary_new() reads the request.
 *   2. The feature sums its records by the summary's `keys` and `unit`.
 *   3. Unless the user chose the fields, it adds its usual ones with summary_add_measure().
 *   4. summary_fill() makes the table.
 */
#pragma once

#include "base/error.h"
#include "base/params.h"
#include "base/period.h"
#include "base/table.h"

/* What a feature can group by and show. Its groups are opaque here, and `data` is that of summary_new(). */
struct summary_source {
    const char *by_help;      /* what --by takes, for the message when it is given something else */
    const char *default_sort; /* the name of a measure */

    /*
     * These return the column of each dimension and measure, counting from 0, and NULL after the last. A
     * request may have dimensions of its own, after the usual ones. With NULL for `data` there are only
     * those.
     */
    const struct column *(*dimension)(size_t index, const void *data);
    const struct column *(*measure)(size_t index);

    /* These describe a group. The first two are asked only for what is in --by; a label may be NULL. */
    const char *(*label)(const void *group, size_t dimension, const void *data);
    const struct period *(*period)(const void *group, const void *data);
    struct value (*value)(const void *group, size_t measure, const void *data);

    /* Optional: orders two labels as strcmp() does. With 0, it leaves that to their natural order as texts.
     */
    int (*compare_labels)(size_t dimension, const char *a, const char *b, const void *data);

    /* Adds a group's sums to those of `others`. */
    void (*add)(void *others, const void *group);
};

/* A column of the table. */
struct summary_field {
    enum { FIELD_DIMENSION, FIELD_PERIOD, FIELD_MEASURE } kind;
    size_t index; /* of the dimension or measure */
};

typedef struct summary {
    const struct summary_source *source;
    const void *data;
    GArray *keys;          /* struct summary_field, in the order of --by */
    enum period_unit unit; /* PERIOD_NONE if no key is a period */
    GArray *fields;        /* struct summary_field: the columns to show */
    bool has_chosen_fields;
    struct summary_field sort;
    bool has_chosen_sort, is_reversed, is_for_people;
    int64_t top; /* INT64_MAX if all rows are shown */
} summary_t;

/* What the feature has summed. */
struct summary_groups {
    const GPtrArray *groups;
    const void *total;
    void *others; /* an empty group, which takes the sums of those that --top leaves out */

    /*
     * Optional: returns a label's parent, or NULL at the top. The labels of `tree_dimension` are then shown
     * as a tree. Each of its groups holds those below it, so there is no row of others.
     */
    const char *(*parent)(const char *label, const void *data);
    size_t tree_dimension;
};

/*
 * Reads a request. Returns NULL, with ERROR_USAGE, if a name or number is wrong. The caller frees the result
 * with summary_free().
 */
summary_t *summary_new(const struct summary_source *source, const void *data, const params_t *params,
                       GError **error);
void summary_free(summary_t *summary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(summary_t, summary_free)

/* Reads --top, which is INT64_MAX if it is not given. Fails with ERROR_USAGE unless it is 1 or more. */
MUST_CHECK bool summary_read_top(const params_t *params, int64_t *top, GError **error);

/* Returns true if the dimension with this name is in --by. */
bool summary_is_by(const summary_t *summary, const char *dimension);

/* Returns the field of the measure with this name, which must exist. */
struct summary_field summary_measure(const summary_t *summary, const char *name);

/* Adds a column for the measure with this name, which must exist, unless there is one already. */
void summary_add_measure(summary_t *summary, const char *name);

/* Adds the columns, the ranked rows and the footer to an empty table. */
void summary_fill(summary_t *summary, const struct summary_groups *sums, table_t *result);

/* Returns true if the source has a dimension or a measure with this name, in any letter case. */
bool summary_source_has(const struct summary_source *source, const char *name);

/* Adds a row of name and meaning for each dimension, period and measure, for --help-fields. */
void summary_describe_fields(const struct summary_source *source, table_t *description);

/* Returns the field at an index of `keys` or `fields`. */
static inline struct summary_field summary_field_at(const GArray *fields, size_t index)
{
    return g_array_index(fields, struct summary_field, index);
}
