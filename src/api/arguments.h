/* Reads an operation's parameters. Each leaves its result alone if the parameter was not given. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "features/bank/books.h"
#include "store/projects.h"

bool need(const params_t *params, const char *name, GError **error);
bool take_count(const params_t *params, const char *name, int64_t *count, GError **error);
bool take_amount(const params_t *params, const char *name, int64_t *amount, GError **error);
bool take_duration(const params_t *params, const char *name, int64_t *milliseconds, GError **error);

/* Also takes seconds since 1970. */
bool take_time(const params_t *params, const char *name, int64_t *instant, GError **error);

/* The same in another zone than the request's. */
bool take_time_in(zone_t *zone, const params_t *params, const char *name, int64_t *instant, GError **error);

/* The parameter must name one that exists. */
const struct project *take_project(const struct request *request, const char *name, GError **error);

/* The one that "scheduler" names, which must be given. */
const struct history_source *take_scheduler(const params_t *params, GError **error);

/* NULL if it was not given or is empty. */
const char *given(const params_t *params, const char *name);

books_t *open_books(const struct request *request, bool writes);
