/* The least, the median and the greatest of some values. */
#pragma once

#include <glib.h>

struct spread {
    double least, median, greatest; /* NaN if there are no values */
    size_t count;
};

/* Returns the spread of the values that are not NaN. It overwrites the array as it sorts them. */
struct spread spread_of(double *values, size_t count);
