/* Reads --where, the filter by attributes. */
#pragma once

#include "features/report/attribute_fields.h"

/* One attribute must have one of some values. */
struct condition {
    struct attribute_field field;
    GHashTable *values; /* a set, in a form that makes no difference of capitals */
};

/*
 * Returns an array of struct condition, with one for each attribute that --where names. It is empty if there
 * is no --where, and NULL on failure. The caller frees it.
 */
GArray *where_read(const struct request *request, GError **error);

/* Returns true if a condition is on an attribute of this kind of holder. */
bool where_asks_of(const GArray *conditions, enum holder_kind kind);

/* Returns true if the value, or with NULL the lack of one, is among the condition's. */
bool condition_holds(const struct condition *condition, const char *value);
