#include "watch/spread.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    return (a > b) - (a < b);
}

struct spread spread_of(double *values, size_t count)
{
    size_t known = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    if (known == 0)
        return (struct spread){ NAN, NAN, NAN, 0 };
    qsort(values, known, sizeof *values, by_value);
    return (struct spread){ values[0], (values[(known - 1) / 2] + values[known / 2]) / 2, values[known - 1],
                            known };
}
