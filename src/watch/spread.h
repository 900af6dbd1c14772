/* The least, the median and the greatest of some values. */
#pragma once

#include <glib.h>

struct spread {
    double least, median, greatest; /* NaN if there are no values */
    size_t count;
};

/* Passes over NaN, and reorders the values. */
struct spread spread_of(double *values, size_t count);
