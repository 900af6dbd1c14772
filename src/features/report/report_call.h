/* Asks an operation of the reports from within another one, and so in that one's transaction. */
#pragma once

#include "api/operation.h"
#include "base/zone.h"
#include "client/endpoint.h"

/*
 * Returns what `report` tells the request's caller for these parameters and a window, or NULL on failure. The
 * window is put into the parameters, which must name the zone. The caller frees the table.
 */
table_t *report_call(const struct request *request, params_t *params, zone_t *zone, struct span window,
                     GError **error);

/* Gives `to` the value that `from` has for each name, of a list that ends with NULL. */
void report_pass_on(const params_t *from, params_t *to, const char *const *names);

/* Returns what runs any of those operations for the same caller. It borrows the request. */
struct endpoint report_endpoint(const struct request *request);
