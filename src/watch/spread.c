#include "watch/spread.h"

#include <math.h>
#include <stdlib.h>

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;

    if (a == b)
        return 0;
    return a < b ? -1 : 1;
}

struct spread spread_of(double *values, size_t count)
{
    size_t known = 0;

    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = values[i];
    if (known == 0)
        return (struct spread){ .least = NAN, .median = NAN, .greatest = NAN };
    qsort(values, known, sizeof *values, by_value);
    return (struct spread){
        .least = values[0],
        .median = (values[(known - 1) / 2] + values[known / 2]) / 2,
        .greatest = values[known - 1],
        .count = known,
    };
}
