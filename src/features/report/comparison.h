/* --compare, which sets each group of a report beside its like in an earlier window. */
#pragma once

#include "features/report/measures.h"

/* The inside of its declaration. */
#define COMPARE_PARAMETER                                                                                    \
    "compare", "WITH", "show the change from the `previous` window, or from the same one a `year` earlier",  \
        .type = PARAMETER_CHOICE, .choices = CHOICES("previous", "year")

/* With --compare, each measure is three fields. A field's index is its measure's, plus one of these. */
enum aspect { ASPECT_NOW, ASPECT_BEFORE, ASPECT_CHANGE, ASPECTS };

static inline size_t compared_index(size_t measure, enum aspect aspect)
{
    return aspect * measure_count + measure;
}

static inline const struct measure *compared_measure(size_t index)
{
    return &measures[index % measure_count];
}

/* Returns the column of such a field, or NULL after the last. */
const struct column *compared_column(size_t index);

/* Returns such a field's figure for a group of a report, whose total is `total`. */
struct value compared_value(size_t index, const struct group *group, const struct group *total);

/* Returns the change of a figure of this type: the difference if it is a ratio, and else the growth. */
struct value compared_change(enum column_type type, struct value now, struct value before);

/* The report's own window, and the earlier one. */
struct compared_windows {
    struct span now, before;
    bool is_cut;      /* the window that was asked for is not over, so both end early */
    bool pairs_dates; /* days go together by date and not by place, which differs after a leap day */
};

/* Reads --compare. Fails with ERROR_USAGE if the window has no start, or its periods cannot be paired. */
MUST_CHECK bool comparison_windows(const selection_t *selection, enum period_unit unit,
                                   struct compared_windows *windows, GError **error);

/*
 * Gives each group and the total its `before`, which belongs to `earlier`. It adds an empty group to either
 * side where only the other has usage. A note in `result` names the earlier window.
 */
void comparison_pair(grouping_t *grouping, grouping_t *earlier, const selection_t *selection,
                     struct compared_windows windows, table_t *result);
